import csv
import statistics

import numpy as np
import pytest

import pinnate
from pinnate.networks import NETWORKS
from pinnate.studies import compare, figures

KEYS = {"unknowns": ["u"], "equations": ["u_x = -k*u", "u = 1 on x = 0"], "domain": {"x": [0, 1]}, "define": {"k": 1}}
PROBLEM = pinnate.Problem(**KEYS, exact={"u": "exp(-k*x)"})
SMALL = {"networks": ["plain"], "depths": [1], "seeds": 1, "width": 4, "points": 30, "steps": 3}


@pytest.fixture
def trained(monkeypatch, tmp_path):
    """Runs a comparison in one folder, without its figures, and counts the cells that it had to train."""
    monkeypatch.setattr(figures, "save", lambda *arguments: None)

    def run(problem=PROBLEM, **keys):
        lines = []
        compare(problem, directory=tmp_path, listener=lines.append, **SMALL | keys)
        return sum(not line.endswith("(stored)") for line in lines)

    return run


def test_the_table_holds_medians_and_spread_over_the_seeds():
    found = compare(PROBLEM, **SMALL | {"networks": ["plain", "resnet"], "depths": [1, 2], "seeds": 3, "seed": 5})
    assert [cell.plan.seed for cell in found.cells] == [5, 6, 7] * 4
    assert [row[:2] for row in found.accuracy.rows] == [[1, "plain"], [1, "resnet"], [2, "plain"], [2, "resnet"]]
    errors = [cell.error for cell in found.cells[-3:]]
    assert len(set(errors)) == 3
    assert found.accuracy.rows[-1][2:6] == ["3 completed", statistics.median(errors), min(errors), max(errors)]


def test_the_error_is_the_networks_own_over_the_solutions_norm():
    # A correction would take this far below what three steps reach.
    (cell,) = compare(PROBLEM, **SMALL).cells
    x = pinnate.studies.yardsticks.validation_points(PROBLEM).x[:, 0]
    assert cell.error == pytest.approx(np.linalg.norm(cell.values[0] - np.exp(-x)) / np.linalg.norm(np.exp(-x)))
    assert 1e-5 < cell.error < 0.1


def test_without_an_exact_solution_the_measure_is_named():
    problem = pinnate.Problem(**KEYS)
    short, long = (compare(problem, **SMALL | {"steps": steps}) for steps in (1, 15))
    assert short.accuracy.header[3] == "held-out loss"
    assert "not an error" in short.accuracy.notes[0]
    assert long.cells[0].error < short.cells[0].error / 100


def test_a_reference_solve_stands_in_for_the_exact_solution():
    problem = pinnate.Problem(**KEYS)
    reference = pinnate.solve(problem, tol=1e-7)
    found = compare(problem, reference=reference, **SMALL)
    assert found.accuracy.header[3] == "error against reference"
    assert found.cells[0].error == pytest.approx(compare(PROBLEM, **SMALL).cells[0].error, abs=1e-6)
    with pytest.raises(pinnate.ProblemError, match="another problem.*define"):
        compare(pinnate.Problem(**KEYS | {"define": {"k": 2}}), reference=reference, **SMALL)


def test_a_rerun_trains_only_what_is_missing(trained, tmp_path):
    assert trained(seeds=2) == 2
    before = (tmp_path / "cells.csv").read_text(), (tmp_path / "report.md").read_text()
    assert trained(seeds=2) == 0
    assert ((tmp_path / "cells.csv").read_text(), (tmp_path / "report.md").read_text()) == before
    assert trained(seeds=3) == 1
    assert trained(pinnate.Problem(**KEYS, exact={"u": "exp(-k*x)"}, title="Renamed")) == 0


def test_a_damaged_cell_is_trained_again(trained, tmp_path):
    trained()
    (path,) = (tmp_path / "cells").iterdir()
    for damaged in (path.read_bytes()[:200], b"", b"text"):
        path.write_bytes(damaged)
        assert trained() == 1


def test_any_change_of_settings_or_problem_is_noticed(trained):
    trained()
    changes = {"steps": 4, "width": 5, "points": 31, "optimizer": "adam", "dtype": "float32", "activation": "sin"}
    for key, value in (changes | {"weights": {"1": 2}, "paper": True, "log_every": 2, "time_limit": 99}).items():
        assert trained(**{key: value}) == 1, key
    assert trained(pinnate.Problem(**KEYS | {"define": {"k": 2}}, exact={"u": "exp(-k*x)"})) == 1
    assert trained(pinnate.Problem(**KEYS, exact={"u": "1 - x"})) == 1


def test_a_changed_function_or_rule_is_noticed(trained, monkeypatch):
    problems = [pinnate.Problem(**KEYS | {"define": {"k": k}}) for k in (lambda x: x, lambda x: 2 * x)]
    assert [trained(problem) for problem in [*problems, problems[0]]] == [1, 1, 0]
    for rule in (lambda f, q, h: f.tanh(h) + h, lambda f, q, h: f.tanh(h) - h):
        monkeypatch.setitem(NETWORKS, "mine", rule)
        assert [trained(networks=["mine"]), trained(networks=["mine"])] == [1, 0]


def test_a_failing_cell_stops_no_other_and_is_tried_again(trained, monkeypatch, tmp_path):
    monkeypatch.setitem(NETWORKS, "broken", lambda f, q, h: h**0.5)
    assert [trained(networks=["broken", "plain"]) for _ in range(2)] == [2, 1]
    broken, plain = csv.DictReader((tmp_path / "cells.csv").read_text().splitlines())
    assert (broken["status"], plain["status"]) == ("failed", "completed")
    assert "whole positive powers" in broken["note"]


def test_a_cell_that_runs_out_of_time_says_so():
    found = compare(PROBLEM, **SMALL | {"steps": 10**6, "optimizer": "adam", "time_limit": 1e-6})
    assert "time limit" in found.accuracy.notes[-1]


def test_a_plain_network_is_not_repeated_for_each_skip():
    found = compare(PROBLEM, **SMALL | {"networks": ["plain", "resnet"], "skips": [1, 2], "steps": 0})
    assert [cell.name for cell in found.cells] == ["plain", "resnet, skip 1", "resnet"]


def test_figures_survive_a_blow_up_and_awkward_text(tmp_path):
    title = r"$\oops{$ <b> | 熱"
    problem = pinnate.Problem(
        title=title, unknowns=["u"], equations=["u = x*y"], domain={"x": [0, 1], "y": [0, 1]}, exact={"u": "x*y"}
    )
    keys = {"networks": ["sqr-resnet"], "optimizer": "sgd", "learning_rate": 1e6, "steps": 50}
    assert compare(problem, directory=tmp_path, **SMALL | keys).cells[0].status == "not trained"
    pictures = {path.stem for path in tmp_path.glob("*.png") if path.read_bytes().startswith(b"\x89PNG")}
    assert pictures == {"depths", "steps", "training", "norms", "gradients"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"networks": ["resnt"]}, "resnet"),
        ({"depths": [0]}, "depth"),
        ({"depths": []}, "at least one depth"),
        ({"depth": 3}, "not both"),
        ({"seeds": 10**30}, "too many cells"),
        ({"correct": True}, "no correction"),
        ({"tol": 1e-3}, "no `tol`"),
    ],
)
def test_bad_input_is_refused_before_any_training(keys, message, tmp_path):
    with pytest.raises(pinnate.ProblemError, match=message):
        compare(PROBLEM, directory=tmp_path, **SMALL | keys)
    assert not list(tmp_path.iterdir())

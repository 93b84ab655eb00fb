"""The paper's problems, its reference solution, and its tables."""

import csv
import tomllib
from importlib import resources

import numpy as np
import pytest

import pinnate
from pinnate.residuals import draw
from pinnate.solver import Training
from pinnate.studies import paper
from pinnate.studies.protocol import EXAMPLES
from pinnate.studies.schrodinger import split_step


@pytest.mark.parametrize("number", [1, 2, 3, 5])
def test_the_exact_solution_satisfies_each_equation(number):
    problem = EXAMPLES[number].problem
    keys = tomllib.loads((resources.files("pinnate.studies") / f"problems/{EXAMPLES[number].file}.toml").read_text())
    exact = {"N": "(exp(-t) - 1) * start / (t * (pi^2 - x^2))"} if number == 2 else keys["exact"]
    for equation in problem.equations:
        x = draw(equation.place, 20, np.random.default_rng(0), [0, 0]).points.x
        reads = []
        for read in equation.formula.reads:
            text = exact[problem.unknowns[read.component]]
            for coordinate, order in zip(problem.coordinates, read.orders, strict=True):
                text = f"diff({text}, {coordinate.name}, {order})" if order else text
            reads.append(np.broadcast_to(problem.formulas(text).item()(x), len(x)))
        assert equation.formula.value(np, equation.formula.coefficients(x, None), reads) == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize(
    ("number", "counts"),
    [(1, [500]), (2, [320]), (3, [2540, 80, 160]), (4, [10_000, 200, 20]), (5, [500, 125, 250, 125])],
)
def test_the_points_are_the_papers(number, counts):
    example = EXAMPLES[number]
    assert list(Training(example.problem, example.plan("plain", 5)).counts.values()) == counts


def test_the_spectral_reference_follows_the_two_soliton_and_keeps_its_mass():
    x, t = np.linspace(-5, 5, 256, endpoint=False), np.linspace(0, np.pi / 2, 7)
    u = split_step(x, t, modes=256, step=2.5e-4)
    x = x[:, None]
    waves = 4 * np.exp(0.5j * t) * (np.cosh(3 * x) + 3 * np.exp(4j * t) * np.cosh(x))
    on_the_line = waves / (np.cosh(4 * x) + 4 * np.cosh(2 * x) + 3 * np.cos(4 * t))
    # The periodic ends move it from the solution on the whole line, but only a little.
    assert 2e-3 < np.linalg.norm(u - on_the_line) / np.linalg.norm(u) < 1e-2
    assert np.sum(np.abs(u) ** 2, axis=0) * 10 / 256 == pytest.approx(8 * np.tanh(5), rel=1e-6)


def test_the_schrodinger_file_states_the_same_equation():
    x, t, d = np.array([-1.0, 0.3]), 0.4, 1e-3

    def soliton(x, t):
        return 2 / np.cosh(2 * x) * np.exp(2j * t)

    u = {
        (0, 0): soliton(x, t),
        (0, 1): (soliton(x, t + d) - soliton(x, t - d)) / (2 * d),
        (2, 0): (soliton(x + d, t) - 2 * soliton(x, t) + soliton(x - d, t)) / d**2,
    }
    for formula in (equation.formula for equation in EXAMPLES[4].problem.equations[:2]):
        reads = [(np.real, np.imag)[read.component](u[read.orders]) for read in formula.reads]
        coefficients = formula.coefficients(np.column_stack([x, [t, t]]), None)
        assert formula.value(np, coefficients, reads) == pytest.approx(0, abs=1e-4)


def test_a_table_marks_what_is_shortened_or_missing_and_shows_the_longest_run(tmp_path):
    longer = paper([2], tmp_path, depths=[5], steps=12).cells
    paper([2], tmp_path, depths=[5], steps=2)
    rows = list(csv.DictReader((tmp_path / "table-2.csv").read_text().splitlines()))
    assert [row["note"] for row in rows] == ["shortened to 12 steps"] * 3 + ["not run"] * 12
    assert [float(row["error"]) for row in rows[:3]] == [cell.error for cell in longer]
    assert [row["paper's status"] for row in rows[-3:]] == ["not trained", "not trained", "completed"]
    assert float(rows[-1]["paper's error"]) == 1.1e-4
    assert "](figure-6.png)" in (tmp_path / "report.md").read_text()


def test_the_first_example_gives_three_figures(tmp_path):
    found = paper([1], tmp_path, quick=True, steps=2)
    assert [cell.name for cell in found.cells] == ["plain", "simple-highway", "sqr-resnet"]
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["figure-3.png", "figure-4.png", "figure-5.png"]


@pytest.mark.parametrize("keys", [{"examples": [6]}, {"depths": [7]}, {"skips": [3]}, {"steps": -1}])
def test_only_the_papers_cells_can_be_asked_for(keys, tmp_path):
    with pytest.raises(pinnate.ProblemError):
        paper(directory=tmp_path, **keys)

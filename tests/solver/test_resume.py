"""Checkpoints, and going on from them."""

import numpy as np
import pytest

import pinnate
from pinnate.cli import main
from pinnate.solver import checkpoints
from tests.solving import attempt, notes, true_error

BRATU = {"unknowns": ["u"], "equations": ["u_xx = 2*u^3", "u = 1/(x + 0.2) on boundary"], "domain": {"x": [0, 1]}}
FIT = {"unknowns": ["u"], "equations": ["u_t = -k*u", "u = 1 on t = 0"], "domain": {"t": [0, 1]}, "find": {"k": 1}}
TOML = 'unknowns = ["u"]\nequations = ["u_xx = 2*u^3", "u = 1/(x + 0.2) on boundary"]\n[domain]\nx = [0, 1]\n'


def exact(x):
    return 1 / (x + 0.2)


class Killed(BaseException):
    """Nothing in the solver catches this, so it ends a solve as a kill would."""


class Kill(pinnate.Observer):
    def __init__(self, step=None, note=None):
        self.step, self.note, self.armed = step, note, False

    def on_note(self, text):
        self.armed |= bool(self.note) and self.note in text

    def on_step(self, step):
        if step.number == self.step or (self.armed and step.number % 7 == 0):
            raise Killed


@pytest.fixture
def eager(monkeypatch):
    for name, value in {"FIRST": 0, "EVERY": 0, "MOST_SHARE": np.inf}.items():
        monkeypatch.setattr(checkpoints, name, value)


def test_goes_on_from_a_checkpoint(tmp_path, eager):
    problem, path = pinnate.Problem(**BRATU), tmp_path / "run.checkpoint"
    with pytest.raises(Killed):
        pinnate.solve(problem, tol=1e-8, checkpoint=path, observers=[Kill(step=9)])
    earlier = pinnate.load(path)
    assert (earlier.status, earlier.history[-1]["step"]) == ("interrupted", 8)
    solution = pinnate.solve(problem, resume=path)
    losses = [record["loss"] for record in solution.history if "loss" in record]
    assert losses[9] < 3 * losses[8] < 0.01 * losses[0]
    assert true_error(solution, exact) < 1e-8  # the earlier tolerance still holds


def test_goes_on_from_the_last_window(tmp_path, eager):
    equations = ["u_t = cos(t)*u", "u = 1 on t = 0"]
    problem, path = pinnate.Problem(unknowns=["u"], equations=equations, domain={"t": [0, 1000]}), tmp_path / "run"
    with pytest.raises(Killed):
        pinnate.solve(problem, checkpoint=path, observers=[Kill(note="Window 2 ")])
    solution = pinnate.solve(problem, resume=path)
    assert notes(solution).count("Window 2 ") == 1
    assert true_error(solution, lambda t: np.exp(np.sin(t))) < 1e-4


def test_a_tighter_tolerance_and_never_a_worse_result():
    problem = pinnate.Problem(**BRATU)
    rough = pinnate.solve(problem, tol=1e-2)
    assert pinnate.solve(problem, resume=rough) is rough
    cut = attempt(problem, resume=rough, tol=1e-9, time_limit=1e-9)
    assert (cut.status, cut.error_estimate) == ("completed", rough.error_estimate)
    assert cut.evaluate("u", x=0.3) == rough.evaluate("u", x=0.3)
    assert true_error(pinnate.solve(problem, resume=cut), exact) < 1e-9


def test_a_fixed_number_of_steps_is_finished(tmp_path, eager):
    problem, path = pinnate.Problem(**BRATU), tmp_path / "run"
    with pytest.raises(Killed):
        attempt(problem, optimizer=["adam", "lbfgs"], steps=[10, 10], checkpoint=path, observers=[Kill(step=14)])
    assert attempt(problem, resume=path).history[-1]["step"] == 20


def test_refuses_another_problem_or_other_data():
    data = {"t": [0.5, 1], "u": [0.5, 0.25]}
    earlier = pinnate.solve(pinnate.Problem(**FIT, data=data))
    respaced = pinnate.Problem(**FIT | {"equations": ["u_t=-k * u", "u = 1 on t = 0"]}, data=data, title="again")
    assert pinnate.solve(respaced, resume=earlier, tol=1e-8).found["k"] == pytest.approx(np.log(4), rel=1e-8)
    for keys, settings, says in (
        ({"data": data | {"u": [0.5, 0.26]}}, {}, "its data"),
        ({"data": data, "domain": {"t": [0, 2]}}, {}, "`domain` has changed"),
        ({"data": data}, {"width": 30}, "another `width`"),
    ):
        with pytest.raises(pinnate.ProblemError, match=says):
            pinnate.solve(pinnate.Problem(**FIT | keys), resume=earlier, **settings)


def test_the_command_keeps_the_better_solution(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text(TOML)
    assert main(["solve", "a.toml", "--resume", "-q"]) == 0
    good = (tmp_path / "a.pinn").read_bytes()
    assert main(["solve", "a.toml", "--time-limit", "1e-9", "-q"]) == 1
    assert "holds a better solution" in capsys.readouterr().out
    assert (tmp_path / "a.pinn").read_bytes() == good
    (tmp_path / ".a.pinn.0123456789ab.partial").touch()
    assert main(["solve", "a.toml", "--resume", "--tol", "1e-8", "-q"]) == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.pinn", "a.toml"]
    assert true_error(pinnate.load("a.pinn"), exact) < 1e-8


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_solve(tmp_path, eager):
    class Remove(pinnate.Observer):
        def on_step(self, step):
            if step.number == 0:
                (tmp_path / "gone").rmdir()

    (tmp_path / "gone").mkdir()
    solution = pinnate.solve(pinnate.Problem(**BRATU), checkpoint=tmp_path / "gone" / "run", observers=[Remove()])
    assert notes(solution).count("Cannot write the checkpoint") == 1

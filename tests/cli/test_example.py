"""`pinnate example`, and the problems that it writes."""

from importlib import resources
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq, curve_fit
from scipy.special import mathieu_modsem1

import pinnate
from pinnate import Problem
from tests.solving import assert_solves

FOLDER = Path(str(resources.files("pinnate") / "examples"))
EXAMPLES = sorted(path.stem for path in FOLDER.glob("*.toml"))


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_listed_sound_and_solved_by_its_exact_solution(run, name):
    assert name in run("example").out
    assert run("example", name).status == 0
    status, out, _ = run("check", f"{name}.toml")
    problem = Problem.from_file(f"{name}.toml")
    assert status == 0 and problem.describe() in out
    if not problem.exact or len(problem.partition) > 1:  # across an interface, the solve below is the test
        return
    for equation in problem.equations:
        x, normal = equation.place.sample(20)
        values = [_exact_read(problem, read, x) for read in equation.formula.reads]
        np.testing.assert_allclose(equation.formula(x, values, normal), 0, atol=1e-10)


def _exact_read(problem, read, x):
    text = problem.to_dict()["exact"][problem.components[read.component].unknown]
    moved = x.copy()
    for axis, position in read.at:
        moved[:, axis] = position(x)
    for c, order in zip(problem.coordinates, read.orders, strict=True):
        text = f"diff({text}, {c.name}, {order})" if order else text
    return problem.formulas(text).item()(moved)


def test_an_example_never_overwrites_a_different_file(run):
    assert run("example", "heat").status == run("example", "heat.toml").status == 0
    Path("heat.toml").write_text("mine")
    status, _, err = run("example", "heat")
    assert status == 2 and "differs" in err and Path("heat.toml").read_text() == "mine"
    assert "Did you mean `heat`" in run("example", "haet").err


def test_an_example_is_not_written_beside_other_data(run):
    Path("cooling.csv").write_text("mine")
    status, _, err = run("example", "cooling")
    assert status == 2 and "cooling.csv exists" in err
    assert Path("cooling.csv").read_text() == "mine" and not Path("cooling.toml").exists()


@pytest.mark.parametrize("name", ["inclusion", "parametric", "pipe"])
def test_reaches_its_exact_solution(name):
    assert_solves(Problem.from_file(FOLDER / f"{name}.toml"))


def test_the_plate_is_in_equilibrium():
    solution = pinnate.solve(FOLDER / "plate_with_hole.toml")
    assert solution.evaluate("integral(stress[0][0], on=x = 0) / (S*L)") == pytest.approx(1, rel=1e-3)
    assert solution.evaluate("integral(y*stress[0][0], on=x = 0) - integral(x*stress[1][1], on=y = 0)") == (
        pytest.approx(1e7 * 0.05**2 / 2, rel=1e-3)
    )


def test_the_drum_has_the_eigenvalue_of_mathieus_functions():
    focus = np.sqrt(1.5**2 - 1)
    q = brentq(lambda q: mathieu_modsem1(2, q, np.arccosh(1.5 / focus))[0], 3, 8)
    assert pinnate.solve(FOLDER / "drum.toml").found["lambda"] == pytest.approx(4 * q / focus**2, rel=1e-4)


def test_the_cooling_slab_agrees_with_a_fit_of_its_series():
    t, *sensors = np.loadtxt(FOLDER / "cooling.csv", delimiter=",", skiprows=2, encoding="utf-8").T

    def series(t, alpha, biot):
        roots = np.array([brentq(lambda z: z * np.sin(z) - biot * np.cos(z), a, a + 1.57) for a in np.pi * np.r_[:30]])
        w, rates, at = np.pi / 600, roots**2 * alpha / 0.02**2, t[:, None]
        lags = 35 * w * (rates * np.sin(w * at) - w * np.cos(w * at) + w * np.exp(-rates * at)) / (rates**2 + w**2)
        modes = 4 * np.sin(roots) / (2 * roots + np.sin(2 * roots)) * lags
        return np.ravel(55 + 35 * np.cos(w * t) + [modes.sum(axis=1), modes @ np.cos(roots)])

    best, covariance = curve_fit(series, t, np.ravel(sensors), [8e-7, 2], sigma=np.full(60, 0.2), absolute_sigma=True)
    solution = pinnate.solve(FOLDER / "cooling.toml")
    assert list(solution.found.values()) == pytest.approx(best, rel=1e-4)
    assert list(solution.found_error.values()) == pytest.approx(np.sqrt(covariance.diagonal()), rel=0.03)

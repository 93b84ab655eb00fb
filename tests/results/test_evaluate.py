import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pinnate import NotConverged, Problem, ProblemError
from pinnate.fields import SpectralField
from tests.known_solution import known_solution
from tests.made_solutions import two_materials
from tests.plain_network import random_field

SOLUTION = known_solution()
X, T = np.linspace(-1, 1, 5)[:, None], np.array([0, 0.3, 2])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("u", X**2 * T),
        ("k*u_x + u_xxt", 6 * X * T + 2),
        ("diff(sin(u), x)", np.cos(X**2 * T) * 2 * X * T),
        ("u(x=0.5) + x", 0.25 * T + X),
        ("w^2", (X + 1j * T) ** 2),
        ("abs(w)", np.hypot(X, T)),
        ("k", np.full((5, 3), 3.0)),
        ("[u, w_t]", np.stack([X**2 * T, np.full((5, 3), 1j)], axis=-1)),
        ("[[1, 2], [3, 4]] * u", (X**2 * T)[..., None, None] * [[1, 2], [3, 4]]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_expressions_broadcast(expression, expected):
    assert_allclose(SOLUTION.evaluate(expression, x=X, t=T), expected, atol=1e-14, strict=True)


def test_numbers_give_a_number_and_nothing_gives_nothing():
    value = SOLUTION.evaluate("u", x=0.5, t=2)
    assert isinstance(value, float) and value == pytest.approx(0.5)
    assert SOLUTION.evaluate("grad(u)", x=[], t=1).shape == (0, 1)


def test_more_points_than_one_block(monkeypatch):
    monkeypatch.setattr("pinnate.cores.core_count", lambda: 3)
    x = np.linspace(-1, 1, 70_001)
    assert_allclose(SOLUTION.evaluate("u", x=x, t=2), 2 * x**2, atol=1e-14)


def test_each_point_is_asked_of_its_own_zone_alone(monkeypatch):
    asked, prepare = [], SpectralField.prepare
    monkeypatch.setattr(
        SpectralField, "prepare", lambda self, x, *rest: asked.append(len(x)) or prepare(self, x, *rest)
    )
    assert_allclose(two_materials().evaluate("k*u", x=[0.1, 0.5, 0.8, 1, 1.5], y=0.5), [9.9, 12.5, 14, 9, np.nan])
    assert sum(asked) == 4
    assert_allclose(two_materials().evaluate("jump(u)", x=[0.5, 0.8, 1], y=0.5), [np.nan, 6.4, np.nan])


def test_an_integral_that_many_points_share():
    x = np.linspace(-1, 1, 600)
    assert_allclose(SOLUTION.evaluate("u - integral(u)", x=x, t=1.5), 1.5 * x**2 - 1, atol=1e-13)
    expected = np.where(T < 1, np.nan, 1.5 * X**2 * T / (T - 1))
    assert_allclose(SOLUTION.evaluate("u / integral(u(t=t-1))", x=X, t=T), expected, atol=1e-13)
    assert_allclose(SOLUTION.evaluate("dn(u) * integral(u)", x=[-1, 0, 1], t=1.5), [3, np.nan, 3])
    assert_allclose(SOLUTION.evaluate("u(x=x/2) + integral(u)", x=X, t=T), (X**2 / 4 + 2 / 3) * T, atol=1e-13)
    mean = two_materials().evaluate("k + integral(k)", x=[0.5, 1, 1.5], y=0.5)
    assert_allclose(mean, np.array([5, 1, np.nan]) + 2 + (0.36 - 0.0625) * np.pi)


def test_nan_outside_the_domain():
    x = [-1.001, -1, 1 + 1e-15, np.nan, np.inf]
    assert_allclose(SOLUTION.evaluate("u", x=x, t=1), [np.nan, 1, 1, np.nan, np.nan])
    assert np.isnan(SOLUTION.evaluate("w", x=0, t=[-1, 3])).all()
    assert_allclose(SOLUTION.evaluate("u(t=t-1)", x=1, t=[0.5, 1.5]), [np.nan, 0.5])


def test_a_branch_that_is_not_taken_may_read_outside():
    assert_allclose(SOLUTION.evaluate("where(t < 1, 7, u(t=t-1))", x=1, t=[0.5, 1.5]), [7, 0.5])


def test_a_read_wraps_round_a_periodic_coordinate():
    domain = {"x": [-1, 2], "t": [0, 0.5]}
    problem = Problem(unknowns=["u", "v"], equations=["[u, v] = [t, t]"], periodic=["x"], domain=domain)
    solution = replace(SOLUTION, problem=problem, field=random_field(periodic=True))
    assert solution.evaluate("u(x=x+2)", x=1, t=0) == pytest.approx(solution.evaluate("u", x=0, t=0))


def test_the_normal_derivative_exists_only_on_the_boundary():
    assert_allclose(SOLUTION.evaluate("dn(u)", x=[-1, 0.5, 1], t=1.5), [3, np.nan, 3])


def test_a_coordinate_that_is_not_needed_may_be_left_out():
    assert SOLUTION.evaluate("u(x=0.5)", t=2) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("expression", "at", "says"),
    [
        ("u", {"x": 0}, "depends on t"),
        ("u", {"X": 0, "t": 0}, "Did you mean `x`"),
        ("u", {"x": [0, 1], "t": [0, 1, 2]}, "do not broadcast"),
        ("u", {"x": "left", "t": 0}, "real numbers"),
        ("u", {"x": 1j, "t": 0}, "real numbers"),
        ("u", {"x": None, "t": 0}, "real numbers"),
        ("u", {"x": [[0], [0, 1]], "t": 0}, "real numbers"),
        ("q", {"x": 0, "t": 0}, "`q` is not defined"),
        (3, {"x": 0, "t": 0}, "must be text"),
    ],
)
def test_bad_input(expression, at, says):
    with pytest.raises(ProblemError, match=says):
        SOLUTION.evaluate(expression, **at)


def test_not_converged_crosses_between_processes_with_its_solution():
    error = pickle.loads(pickle.dumps(NotConverged(known_solution("completed"))))  # noqa: S301
    assert str(error) == "completed: A message."
    assert error.solution.evaluate("u", x=1, t=2) == pytest.approx(2)

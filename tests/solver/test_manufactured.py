"""Smooth problems with known solutions reach 1e-6 with default settings."""

from importlib.resources import files

import numpy as np
import pytest
from numpy import cos, exp, pi, sin

import pinnate
from pinnate import Problem
from tests.solving import assert_solves

NONLINEAR = Problem(
    unknowns=["u"],
    equations=["div((1 + u^2) * grad(u)) - exp(u) = div((1 + w^2) * grad(w)) - exp(w)", "u = w on boundary"],
    domain={"x": [0, 2], "y": [-1, 1]},
    define={"w": "sin(2*x + y) / (1 + x*y^2)"},
)
TELEGRAPH = Problem(
    unknowns=["u"],
    equations=[
        "u_tt + 0.6*u_t = 4*u_xx + diff(w, t, 2) + 0.6*diff(w, t) - 4*diff(w, x, 2)",
        "u = w on t = 0 or x = 0",
        "u_t = diff(w, t) on t = 0",
        "u_x = diff(w, x) on x = 1",
    ],
    domain={"x": [0, 1], "t": [0, 2]},
    define={"w": "exp(-t/2) * sin(3*x + 4*t) + x^2 * cos(2*t)"},
)
MIXED = Problem(
    unknowns=["u"],
    equations=[
        "a*u_xx + b*u_xy + c*u_yy + y*u_x = a*diff(w, x, 2) + b*diff(diff(w, x), y) + c*diff(w, y, 2) + y*diff(w, x)",
        "u = w on x = -1 or x = 1 or y = 0",
        "dn(u) + 2*u = diff(w, y) + 2*w on y = 1",
    ],
    domain={"x": [-1, 1], "y": [0, 1]},
    define={"a": "2 + sin(x*y)", "b": "x", "c": "1 + x^2", "w": "exp(x*y) * cos(3*x) + log(2 + x + y)"},
)
COMPLEX = Problem(
    unknowns=["u"],
    complex=["u"],
    periodic=["x"],
    equations=[
        "u_t = (1 + 2j)*u_xx - (1 - 1j)*abs(u)^2*u + diff(w, t) - (1 + 2j)*diff(w, x, 2) + (1 - 1j)*abs(w)^2*w",
        "u = w on t = 0",
    ],
    domain={"x": [0, "2*pi"], "t": [0, 1]},
    define={"w": "exp(1j*(x - 3*t)) * (1 + 0.5*cos(x + t))"},
)
THREE_COORDINATES = Problem(
    unknowns=["u"],
    equations=[
        "u_t + y*u_x - x*u_y - 0.2*lap(u) = diff(w, t) + y*diff(w, x) - x*diff(w, y) - 0.2*lap(w)",
        "u = w on t = 0 or boundary",
    ],
    domain={"x": [0, 1], "y": [0, 1], "t": [0, 1]},
    define={"w": "sin(2*x + t) * cos(3*y - t) * exp(-x*t)"},
)
OWN = {
    "nonlinear": (NONLINEAR, lambda x, y: sin(2 * x + y) / (1 + x * y**2)),
    "second order in time": (TELEGRAPH, lambda x, t: exp(-t / 2) * sin(3 * x + 4 * t) + x**2 * cos(2 * t)),
    "mixed derivatives": (MIXED, lambda x, y: exp(x * y) * cos(3 * x) + np.log(2 + x + y)),
    "complex": (COMPLEX, lambda x, t: exp(1j * (x - 3 * t)) * (1 + 0.5 * cos(x + t))),
    "three coordinates": (THREE_COORDINATES, lambda x, y, t: sin(2 * x + t) * cos(3 * y - t) * exp(-x * t)),
}
PAPER = {
    "fit": lambda x, y: sin(3 * x) * cos(3 * y),
    "heat": lambda x, t: exp(-0.4 * pi**2 * t) * sin(pi * x),
    "diffusion_reaction": lambda x, t: exp(-t) * sum(sin(k * x) / k for k in (1, 2, 3, 4, 8)),
    "elasticity": lambda x, y: cos(2 * pi * x) * sin(pi * y),
}


def example(name):
    return Problem.from_file(files("pinnate") / "examples" / f"{name}.toml")


@pytest.mark.parametrize("name", OWN)
def test_a_manufactured_problem_converges(name):
    assert_solves(*OWN[name], tol=1e-6)


@pytest.mark.parametrize("name", PAPER)
def test_an_example_of_the_paper_converges(name):
    assert_solves(example(name), PAPER[name], tol=1e-6)


@pytest.mark.parametrize("network", ["plain", "simple-highway"])
def test_the_other_networks_converge_without_a_correction(network):
    solution = assert_solves(
        example("heat"), PAPER["heat"], network=network, depth=3, width=16, correct=False, tol=1e-5
    )
    assert {record["corrections"] for record in solution.history if "corrections" in record} == {0}


def test_a_seed_fixes_the_result():
    first, again, other = (pinnate.solve(example("fit"), seed=seed).field.weights for seed in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_exact_solution_is_only_reported():
    keys = {"unknowns": ["u"], "equations": ["u_x = cos(x)", "u = 0 on x = 0"], "domain": {"x": [0, 3]}}
    blind, misled = pinnate.solve(Problem(**keys)), pinnate.solve(Problem(**keys, exact={"u": "x^2"}))
    assert np.array_equal(blind.field.weights, misled.field.weights)
    assert misled.history[-1]["error"]["u"] > 0.5


def test_a_table_of_tolerances_promises_a_flux():
    solution = assert_solves(
        example("heat"), lambda x, t: pi * exp(-0.4 * pi**2 * t) * cos(pi * x), "u_x", tol={"u_x": 1e-7}
    )
    assert solution.error_estimate.keys() == {"u", "u_x"}


def test_a_pressure_that_is_left_out_needs_no_level():
    problem = Problem(
        unknowns=["u", "v", "p"],
        equations=["lap(U) = grad(p)", "div(U) = 0", "U = [y^2, x^2] on boundary"],
        domain={"x": [0, 1], "y": [0, 1]},
        define={"U": "[u, v]"},
        solver={"tol": {"u": 1e-4, "v": 1e-4}},
    )
    assert_solves(problem, lambda x, y: y**2)


def test_a_python_function_is_a_coefficient():
    import jax.numpy as jnp

    problem = Problem(
        unknowns=["u"],
        equations=["diff(k*u_x, x) = 0", "u = 0 on x = 0", "u = 1 on x = 1"],
        domain={"x": [0, 1]},
        define={"k": lambda x: jnp.exp(2 * x)},
    )
    assert_solves(problem, lambda x: (1 - exp(-2 * x)) / (1 - exp(-2)))


def test_an_unknown_may_depend_on_fewer_coordinates():
    problem = Problem(
        unknowns=["u", "g(t)"],
        equations=["u_t = u_xx", "g_t = -g", "g = 1 on t = 0", "u = cos(x) on t = 0", "u = g * cos(x) on boundary"],
        domain={"x": [0, 1], "t": [0, 1]},
    )
    assert_solves(problem, lambda x, t: exp(-t) * cos(x))


def test_a_guess_picks_the_branch():
    """Bratu's problem has two solutions, with θ = √2 cosh(θ / 4)."""
    keys = {"unknowns": ["u"], "equations": ["u_xx + exp(u) = 0", "u = 0 on boundary"], "domain": {"x": [0, 1]}}
    for guess, theta in (({}, 1.5171645990507543), ({"u": "16*x*(1 - x)"}, 10.938702772122106)):
        assert_solves(
            Problem(**keys, guess=guess),
            lambda x, theta=theta: -2 * np.log(np.cosh((x - 0.5) * theta / 2) / np.cosh(theta / 4)),
        )

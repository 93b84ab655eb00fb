"""What must never be called converged."""

import numpy as np
import pytest
from numpy import exp, pi, sin
from scipy.special import erf

import pinnate
from pinnate import NotConverged, Observer, Problem
from tests.solving import assert_solves, attempt, true_error

HEAT = Problem(
    unknowns=["u"],
    equations=["u_t = 0.4 * u_xx", "u = sin(pi*x) on t = 0", "u = 0 on boundary"],
    domain={"x": [0, 1], "t": [0, 1]},
)


def heat(x, t):
    return exp(-0.4 * pi**2 * t) * sin(pi * x)


def unchecked(**keys):
    """A problem that has not been through the checks on its equations, so that only the numbers can refuse it."""
    return Problem.from_dict(keys)


def test_an_undersampled_deep_network_is_not_converged():
    settings = {"network": "simple-highway", "depth": 20, "width": 30, "points": 20, "steps": 40, "correct": False}
    with pytest.raises(NotConverged, match="more `points`") as failure:
        pinnate.solve(HEAT, **settings)
    solution = failure.value.solution
    assert min(record["loss"] for record in solution.history if "loss" in record) < 1e-10
    error = true_error(solution, heat)
    assert error > 1e-3
    assert error / 3 < solution.error_estimate["u"] < 3 * error


@pytest.mark.parametrize(
    ("source", "mass"), [("exp(-((x - 0.37) / 1e-5)^2)", 1e-5 * pi**0.5), ("where(abs(x - 0.37) < 1e-5, 1, 0)", 2e-5)]
)
def test_a_source_between_the_points_is_found(source, mass):
    problem = Problem(
        unknowns=["u"], equations=[f"-u_xx = 1 + 1e5 * {source}", "u = 0 on boundary"], domain={"x": [0, 1]}
    )
    solution = pinnate.solve(problem)
    assert true_error(solution, lambda x: x * (1 - x) / 2 + 1e5 * mass * np.minimum(0.63 * x, 0.37 * (1 - x))) < 1e-4


def test_a_small_fast_oscillation_is_not_dropped():
    """The start is not quite on the slow solution, so a ripple of 1e-3 rides on it."""
    problem = Problem(
        unknowns=["u"],
        equations=["u_tt + w^2 * u = (w^2 - 1) * cos(t)", "u = 1 on t = 0", "u_t = 1e-3 * w on t = 0"],
        domain={"t": [0, 2]},
        define={"w": 600},
    )
    assert_solves(problem, lambda t: np.cos(t) + 1e-3 * sin(600 * t))


def test_a_tiny_solution_is_not_taken_for_zero():
    """The fourth derivative makes the answer 1e-8 of what the source suggests."""
    problem = Problem(
        unknowns=["u"],
        equations=["u_xxxx = sin(60*pi*x)", "u = 0 on boundary", "u_xx = 0 on boundary"],
        domain={"x": [0, 1]},
    )
    solution = attempt(problem, time_limit=20)
    assert solution.status != "converged" or true_error(solution, lambda x: sin(60 * pi * x) / (60 * pi) ** 4) < 1e-4


def test_a_small_ripple_on_a_large_offset_is_not_taken_for_a_constant():
    problem = Problem(unknowns=["u"], equations=["u_t = 4*cos(40*t)", "u = 101325 on t = 0"], domain={"t": [0, 10]})
    assert_solves(problem, lambda t: 101325 + 0.1 * sin(40 * t))


@pytest.mark.parametrize(
    ("equations", "low", "tol", "exact"),
    [
        (["u_x = 20*u", "u = 1 on x = 0"], 0, 1e-9, lambda x: exp(20 * x)),
        (["u_x = where(u > 0.5, 5, 1)", "u = 0 on x = 0"], 0, 2e-3, lambda x: np.maximum(x, 5 * x - 2)),
        (
            ["u_xx = 48*sqrt(max(u, 0))", "u_x = 0 on x = 0", "u = 1 on x = 1"],
            0,
            1e-4,
            lambda x: 16 * np.maximum(x - 0.5, 0) ** 4,
        ),
        (["u^3 = x"], -1, 6e-3, lambda x: np.cbrt(x)),
    ],
    ids=["huge gain", "switch on the unknown", "dead core", "triple root"],
)
def test_where_the_linearisation_misleads_nothing_false_is_claimed(equations, low, tol, exact):
    solution = attempt(Problem(unknowns=["u"], equations=equations, domain={"x": [low, 1]}), tol=tol, time_limit=4)
    assert solution.status != "converged" or true_error(solution, exact) <= tol


def test_an_observer_must_be_one():
    with pytest.raises(pinnate.ProblemError, match="Observer"):
        pinnate.solve(HEAT, observers=[print])


def test_a_free_constant_is_named():
    problem = unchecked(unknowns=["u"], equations=["u_xx = cos(pi*x)", "u_x = 0 on boundary"], domain={"x": [0, 1]})
    with pytest.raises(NotConverged, match="only up to a constant") as failure:
        pinnate.solve(problem)
    assert failure.value.solution.error_estimate == {"u": np.inf}


def test_a_resonance_is_not_unique():
    equations = ["u_xx + pi^2 * u = sin(2*pi*x)", "u = 0 on boundary"]
    with pytest.raises(NotConverged, match=r"not unique.*near x = 0\.5"):
        pinnate.solve(Problem(unknowns=["u"], equations=equations, domain={"x": [0, 1]}))


def test_a_missing_inflow_is_not_unique():
    problem = unchecked(
        unknowns=["u"], equations=["u_t + u_x = 0", "u = sin(x) on t = 0"], domain={"x": [0, 1], "t": [0, 1]}
    )
    with pytest.raises(NotConverged, match="not unique"):
        pinnate.solve(problem)


def test_incompatible_conditions_are_not_converged():
    equations = ["u_x = 1", "u = 0 on x = 0", "u = 2 on x = 1"]
    with pytest.raises(NotConverged, match="incompatible"):
        pinnate.solve(Problem(unknowns=["u"], equations=equations, domain={"x": [0, 1]}), width=6)


def test_blow_up_is_placed_and_the_part_before_it_is_kept():
    problem = Problem(unknowns=["u"], equations=["u_t = u^2", "u = 2 on t = 0"], domain={"t": [0, 3]})
    with pytest.raises(NotConverged, match=r"blows up near t = 0\.5") as failure:
        pinnate.solve(problem)
    solution = failure.value.solution
    assert solution.status == "diverged"
    np.testing.assert_allclose(solution.evaluate("u", t=[0.25, 0.4, 0.6]), [4, 10, np.nan], rtol=1e-5)


def test_a_residual_that_is_nan_never_succeeds():
    problem = unchecked(unknowns=["u"], equations=["u_x = sqrt(-1 - u^2)", "u = 0 on x = 0"], domain={"x": [0, 1]})
    with pytest.raises(NotConverged, match="not finite") as failure:
        pinnate.solve(problem)
    assert failure.value.solution.status == "not trained"


def test_an_interrupt_keeps_the_best_result():
    class Interrupt(Observer):
        def on_estimate(self, estimate):
            raise KeyboardInterrupt

    solution = attempt(HEAT, tol=1e-12, observers=[Interrupt()])
    assert solution.status == "interrupted"
    assert true_error(solution, heat) == pytest.approx(solution.error_estimate["u"], rel=0.5)


def test_a_time_limit_that_has_passed_gives_no_estimate():
    solution = attempt(HEAT, time_limit=1e-9)
    assert solution.status != "converged"
    assert "time limit" in solution.message
    assert solution.error_estimate == {"u": np.inf}


def test_a_tolerance_below_rounding_is_not_claimed():
    problem = Problem(unknowns=["u"], equations=["u_x = exp(-x^2)", "u = 0 on x = 0"], domain={"x": [0, 2]})
    solution = attempt(problem, tol=1e-18)
    assert solution.status == "completed"
    assert true_error(solution, lambda x: erf(x) * pi**0.5 / 2) < 1e-11

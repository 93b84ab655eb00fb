"""Units, singularities and long times, all with default settings."""

import numpy as np
import pytest
from numpy import cos, exp, pi, sin
from scipy.integrate import solve_ivp
from scipy.special import erf, erfc

import pinnate
from pinnate import Problem
from tests.solving import assert_solves, notes, true_error


def rod(metre, second, zero):
    return Problem(
        unknowns=["u"],
        equations=["u_t = D * u_xx", "u = T0 + 0.01*sin(pi*x/L) on t = 0", "u = T0 on boundary"],
        domain={"x": [0, "L"], "t": [0, 20 * second]},
        define={"L": 0.05 * metre, "D": 2e-5 * metre**2 / second, "T0": 20 + zero},
    )


@pytest.mark.parametrize(("metre", "second", "zero"), [(1, 1, 0), (1e9, 1 / 3600, 273.15)])
def test_units_change_nothing(metre, second, zero):
    def exact(x, t):
        return 20 + zero + 0.01 * sin(pi * x / (0.05 * metre)) * exp(-2e-5 * (pi / 0.05) ** 2 * t / second)

    solution = assert_solves(rod(metre, second, zero), exact)
    assert solution.history[-1]["step"] <= 20


def test_an_unknown_that_is_zero_converges():
    problem = Problem(
        unknowns=["u", "v"],
        equations=[
            "u_xx = 1e6 * sin(x) + v",
            "v_x = u_xx - 1e6 * sin(x)",
            "[u, v] = [0, 0] on x = 0",
            "u = 0 on x = pi",
        ],
        domain={"x": [0, "pi"]},
    )
    solution = assert_solves(problem, lambda x: -1e6 * sin(x))
    assert np.abs(solution.evaluate("v", x=np.linspace(0, pi))).max() < 1


@pytest.mark.parametrize("value", [0, 300])
def test_a_constant_solution_converges(value):
    problem = Problem(unknowns=["u"], equations=["u_xx = 0", f"u = {value} on boundary"], domain={"x": [0, 1]})
    np.testing.assert_allclose(pinnate.solve(problem).evaluate("u", x=[0.2, 0.9]), value, atol=1e-6 * (value or 1))


def test_a_cross_flow_that_is_zero_takes_its_scale_from_continuity():
    problem = Problem(
        unknowns=["u", "v", "p"],
        equations=[
            "1000 * dot(grad(U), U) = -grad(p) + 1e-3*lap(U)",
            "div(U) = 0",
            "U = [y*(0.02 - y), 0] on x = 0 or y = 0 or y = 0.02",
            "[v, p] = [0, 0] on x = 0.04",
        ],
        domain={"x": [0, 0.04], "y": [0, 0.02]},
        define={"U": "[u, v]"},
    )
    assert_solves(problem, lambda x, y: 2e-3 * (0.04 - x), "p")


def test_a_clash_between_initial_and_boundary_values():
    problem = Problem(
        unknowns=["u"],
        equations=["u_t = 1e-6 * u_xx", "u = 20 on t = 0", "u = 100 on x = 0", "u_x = 0 on x = 0.2"],
        domain={"x": [0, 0.2], "t": [0, 300]},
    )
    assert "singular at" in notes(assert_solves(problem, lambda x, t: 20 + 80 * erfc(x / (2e-3 * t**0.5))))


def test_a_step_in_the_initial_value():
    problem = Problem(
        unknowns=["u"],
        equations=["u_t + 0.3*u_x = 0.002 * u_xx", "u = sign(x - 0.4) on t = 0", "u = sign(x - 0.4) on boundary"],
        domain={"x": [0, 1], "t": [0, 0.5]},
    )
    assert_solves(problem, lambda x, t: erf((x - 0.4 - 0.3 * t) / (2 * (0.002 * t) ** 0.5)))


def test_a_jump_in_a_boundary_value():
    problem = Problem(
        unknowns=["u"],
        equations=["lap(u) = 0", "u = 1 on x = 0", "u = 0 on y = 0", "u = 2/pi * atan2(y, x) on x = 2 or y = 1"],
        domain={"x": [0, 2], "y": [0, 1]},
    )
    assert_solves(problem, lambda x, y: 2 / pi * np.arctan2(y, x))


def test_a_thin_boundary_layer():
    equations = ["u_x = 1 + 1e-6 * u_xx", "u = 0 on boundary"]
    solution = pinnate.solve(Problem(unknowns=["u"], equations=equations, domain={"x": [0, 1]}))
    x = np.concatenate([np.linspace(0, 1, 20), 1 - np.geomspace(1e-8, 1e-4, 20)])
    np.testing.assert_allclose(solution.evaluate("u", x=x), x - exp((x - 1) / 1e-6), atol=2e-4)


def test_a_load_that_switches():
    equations = ["-u_xx = where(x < 0.5, 8, 0)", "u = 0 on boundary"]
    problem = Problem(unknowns=["u"], equations=equations, domain={"x": [0, 1]})
    assert_solves(problem, lambda x: np.where(x < 0.5, 3 * x - 4 * x**2, 1 - x), tol=1e-7)


def test_a_heated_disk():
    problem = Problem(
        unknowns=["u"],
        equations=["-lap(u) = where(r < 0.2, 100, 0)", "u = -2*log(r/0.2) on boundary"],
        domain={"x": [-1, 1], "y": [-1, 1]},
        define={"r": "sqrt(x^2 + y^2)"},
    )
    solution = pinnate.solve(problem)
    error = true_error(solution, lambda x, y: np.where((s := 25 * (x**2 + y**2)) < 1, 1 - s, -np.log(s)))
    assert error < min(1e-4, 3 * solution.error_estimate["u"])


def test_a_singular_coefficient():
    problem = Problem(unknowns=["u"], equations=["u_rr + 2*u_r/r = 25*u", "u = 1 on r = 1"], domain={"r": [0, 1]})
    assert_solves(problem, lambda r: np.sinh(5 * r) / (r * np.sinh(5)))


def test_growth_from_a_small_seed_does_not_collapse():
    problem = Problem(unknowns=["u"], equations=["u_t = u * (1 - u)", "u = 1e-9 on t = 0"], domain={"t": [0, 40]})
    assert "windows" in notes(assert_solves(problem, lambda t: 1 / (1 + (1e9 - 1) * exp(-t))))


def test_errors_are_carried_through_a_chaotic_orbit():
    problem = Problem(
        unknowns=["u", "v", "w"],
        equations=["u_t = 10*(v - u)", "v_t = u*(28 - w) - v", "w_t = u*v - 8*w/3", "[u, v, w] = [-8, 7, 27] on t = 0"],
        domain={"t": [0, 3]},
    )

    def rates(t, state):
        u, v, w = state
        return 10 * (v - u), u * (28 - w) - v, u * v - 8 * w / 3

    orbit = solve_ivp(rates, (0, 3), (-8, 7, 27), "DOP853", dense_output=True, rtol=1e-13, atol=1e-13).sol
    assert "windows" in notes(assert_solves(problem, lambda t: orbit(t)[0]))


def test_an_unstable_equilibrium_amplifies_the_errors_of_early_windows():
    """Any error grows e²⁰ times, although the solution does not."""
    equations = ["u_t = 20*(u - cos(t)) - sin(t)", "u = 1 on t = 0"]
    solution = pinnate.solve(Problem(unknowns=["u"], equations=equations, domain={"t": [0, 1]}))
    assert true_error(solution, lambda t: cos(t)) < min(1e-4, 3 * solution.error_estimate["u"])


def test_an_orbit_in_metres():
    problem = Problem(
        unknowns=["u", "v"],
        equations=[
            "diff([u, v], t, 2) = -GM*[u, v] / (u^2 + v^2)^1.5",
            "[u, v] = [R, 0] on t = 0",
            "[u_t, v_t] = [0, sqrt(GM/R)] on t = 0",
        ],
        domain={"t": [0, 12000]},
        define={"GM": 4e14, "R": 7e6},
    )
    assert true_error(pinnate.solve(problem), lambda t: 7e6 * cos(t * (4e14 / 7e6**3) ** 0.5)) < 1e-4

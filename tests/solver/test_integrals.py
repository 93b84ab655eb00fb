"""Integral terms, delays, parameters, tables and eigenvalues, against exact solutions."""

import numpy as np
import pytest

import pinnate
from tests.solving import assert_solves, attempt

ROD = {"x": [0, 1]}

PROBLEMS = {
    "a Fredholm equation with a kink in its kernel": {
        "unknowns": ["u"],
        "equations": ["u = sin(pi*x)*(1 - 3/pi^2) + 3*integral(min(x, s)*(1 - max(x, s))*u(x=s), s, 0, 1)"],
        "domain": ROD,
        "exact": {"u": "sin(pi*x)"},
    },
    "Abel's kernel": {
        "unknowns": ["u"],
        "equations": ["u + integral(u(t=s)/sqrt(t - s), s, 0, t) = t^2 + 16/15*t^2.5"],
        "domain": {"t": [0, 2]},
        "exact": {"u": "t^2"},
    },
    "a nested integral": {
        "unknowns": ["u"],
        "equations": ["u = 1 - integral(integral(u(t=r), r, 0, s), s, 0, t)"],
        "domain": {"t": [0, 3]},
        "exact": {"u": "cos(t)"},
    },
    "a coefficient that depends on the whole": {
        "unknowns": ["u"],
        "equations": ["-(1 + integral(u_x^2))*u_xx = (1 + pi^2/2)*pi^2*sin(pi*x)", "u = 0 on boundary"],
        "domain": ROD,
        "exact": {"u": "sin(pi*x)"},
    },
    "a mean that is fixed": {
        "unknowns": ["u"],
        "shape": "disk(0, 0, 1)",
        "equations": ["lap(u) = 4", "dn(u) = 2 on boundary", "integral(u) = 0"],
        "exact": {"u": "x^2 + y^2 - 1/2"},
    },
    "a constraint at each time": {
        "unknowns": ["u"],
        "equations": ["u_t = u_xx", "u = cos(x) on t = 0", "u_x = 0 on x = 0", "integral(u) = sin(1)*exp(-t)"],
        "domain": {"x": [0, 1], "t": [0, 1]},
        "exact": {"u": "cos(x)*exp(-t)"},
    },
    "a delay": {
        "unknowns": ["u"],
        "equations": ["u_t = -where(t < 1, 1, u(t=t - 1))", "u = 1 on t = 0"],
        "domain": {"t": [0, 4]},
        "exact": {"u": "1 - t + max(t - 1, 0)^2/2 - max(t - 2, 0)^3/6 + max(t - 3, 0)^4/24"},
    },
    "a family over decades": {
        "unknowns": ["u"],
        "equations": ["u_xx = m*u", "u = 1 on x = 0", "u_x = 0 on x = 1"],
        "domain": ROD,
        "parameters": {"m": [0.1, 1000]},
        "exact": {"u": "cosh(sqrt(m)*(1 - x))/cosh(sqrt(m))"},
    },
    "an eigenvalue for each parameter": {
        "unknowns": ["u", "E(k)"],
        "equations": ["-k*u_xx = E*u", "u = 0 on boundary", "integral(u^2) = 1"],
        "domain": ROD,
        "parameters": {"k": [1, 2]},
        "guess": {"u": "5*x*(1 - x)", "E": "10*k"},
        "exact": {"u": "sqrt(2)*sin(pi*x)", "E": "pi^2*k"},
    },
    "a coarse table in time": {
        "unknowns": ["u"],
        "equations": ["u_t = q", "u = 0 on t = 0"],
        "domain": {"t": [0, 4]},
        "define": {"q": {"file": {"t": [0, 1, 1.5, 4], "q": [0, 2, 0, 0]}, "column": "q", "by": ["t"]}},
        "exact": {"u": "t^2 - 3*max(t - 1, 0)^2 + 2*max(t - 1.5, 0)^2"},
    },
    "a spike in a table that is read with a delay": {
        "unknowns": ["u"],
        "equations": ["u_t = q(t=t - 1)", "u = 0 on t = 1"],
        "domain": {"t": [1, 11]},
        "define": {"q": {"file": {"t": [0, 4, 4.001, 4.002, 10], "q": [1, 1, 1001, 1, 1]}, "column": "q", "by": ["t"]}},
        "exact": {"u": "t - 1 + 5e5*(max(t - 5, 0)^2 - 2*max(t - 5.001, 0)^2 + max(t - 5.002, 0)^2)"},
    },
    "a table of the unknown": {
        "unknowns": ["T"],
        "equations": ["diff(k*T_x, x) = 0", "T = 0 on x = 0", "T = 1 on x = 1"],
        "domain": ROD,
        "define": {"k": {"file": {"T": [0, 0.5, 1], "k": [1, 2, 3]}, "column": "k", "by": ["T"]}},
        "exact": {"T": "(sqrt(1 + 8*x) - 1)/2"},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_solves(name):
    assert_solves(pinnate.Problem(**PROBLEMS[name]))


def test_derivative_by_a_parameter():
    problem = pinnate.Problem(
        unknowns=["u"], equations=["u_t = -k*u", "u = 1 on t = 0"], domain={"t": [0, 1]}, parameters={"k": [1, 3]}
    )
    solution = pinnate.solve(problem, tol=1e-7)
    assert solution.evaluate("[u_k, diff(u, k, t)]", t=0.5, k=2) == pytest.approx([-0.5 / np.e, 0], abs=1e-5)


@pytest.mark.parametrize(("guess", "mode"), [(8, 1), (42, 2), (85, 3)])
def test_the_nearest_eigenvalue_is_found(guess, mode):
    equations = ["-u_xx = E*u", "u = 0 on boundary", "integral(u^2) = 1"]
    solution = pinnate.solve(pinnate.Problem(unknowns=["u"], equations=equations, domain=ROD, find={"E": guess}))
    assert solution.found["E"] == pytest.approx((mode * np.pi) ** 2, rel=1e-4)


def test_a_drum():
    equations = ["-lap(u) = E*u", "u = 0 on boundary", "integral(u^2) = 1"]
    keys = {"unknowns": ["u"], "shape": "disk(0, 0, 1)", "find": {"E": 4}, "guess": {"u": "1 - x^2 - y^2"}}
    assert pinnate.solve(pinnate.Problem(equations=equations, **keys)).found["E"] == pytest.approx(5.783186, rel=1e-4)


def test_a_narrow_window_in_the_unknown_is_not_missed():
    equations = ["(1 + where(abs(T - 320) < 0.005, 1000, 0))*T_t = 1", "T = 300 on t = 0"]
    solution = attempt(pinnate.Problem(unknowns=["T"], equations=equations, domain={"t": [0, 100]}), steps=30)
    assert solution.status != "converged"
    assert solution.error_estimate["T"] > 0.01  # it is 0.3, if the latent heat is left out


def test_a_table_is_never_extrapolated():
    keys = PROBLEMS["a table of the unknown"]
    short = {"k": {"file": {"T": [0, 0.5], "k": [1, 2]}, "column": "k", "by": ["T"]}}
    solution = attempt(pinnate.Problem(**keys | {"define": short}))
    assert solution.status == "completed"
    assert "never extrapolated" in solution.message
    assert np.isnan(solution.evaluate("k", x=0.9))
    with pytest.raises(pinnate.ProblemError, match=r"`q` is needed at 4\.0001, but its rows go only from 0 to 4"):
        pinnate.Problem(**PROBLEMS["a coarse table in time"] | {"domain": {"t": [0, 4.0001]}})

"""Faces at which an equation is singular, and its solution a fractional power."""

import numpy as np
import pytest
from scipy import optimize, special

import pinnate
from pinnate.solver import singularities
from tests.solving import assert_solves, attempt, true_error

RADIUS = {"unknowns": ["u"], "domain": {"r": [0, 1]}}
ENDS = ["u = 0 on r = 0", "u = 1 on r = 1"]
PROBLEMS = {
    "a third": {"equations": ["u_rr + u_r/r = u/(9*r^2)", *ENDS], "exact": {"u": "r^(1/3)"}},
    "a conductivity that vanishes at the far end": {
        "equations": ["diff(sqrt(1 - r)*u_r, r) = 0", *ENDS],
        "exact": {"u": "1 - sqrt(1 - r)"},
    },
    "a sector": {
        "domain": {"r": [0, 1], "a": [0, "1.5*pi"]},
        "equations": [
            "u_rr + u_r/r + u_aa/r^2 = 0",
            "u = 0 on a = 0",
            "u_a = 0 on a = 1.5*pi",
            "u = sin(a/3) on r = 1",
        ],
        "exact": {"u": "r^(1/3)*sin(a/3)"},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_solves(name):
    assert_solves(pinnate.Problem(**RADIUS | PROBLEMS[name]))


def test_an_eigenvalue_of_fractional_order():
    equations = ["-u_rr - u_r/r + u/(9*r^2) = E*u", "u = 0 on boundary", "integral(u^2) = 1"]
    solution = pinnate.solve(pinnate.Problem(**RADIUS, equations=equations, find={"E": 8}))
    assert solution.found["E"] == pytest.approx(optimize.brentq(lambda k: special.jv(1 / 3, k), 2, 4) ** 2, rel=1e-4)


def test_without_the_power_a_thin_layer_does_not_hide_the_error(monkeypatch):
    monkeypatch.setattr(singularities, "roots_at_ends", lambda *_: [])
    solution = attempt(pinnate.Problem(**RADIUS | PROBLEMS["a third"]), steps=20, tol=5e-4)
    assert solution.error_estimate["u"] > true_error(solution, lambda r: np.cbrt(r)) > 5e-4
    assert solution.status == "completed"


def test_nor_does_it_where_the_singular_term_is_not_linear():
    solution = attempt(pinnate.Problem(**RADIUS, equations=["u_rr + u_r/r = u^3/(4*r^3)", *ENDS]), steps=20)
    assert true_error(solution, lambda r: np.sqrt(r)) < 3 * solution.error_estimate["u"]


def test_the_field_round_a_thin_wire():
    problem = pinnate.Problem(
        unknowns=["u"],
        domain={"r": [1e-4, 4], "z": [0, 1]},
        equations=["u_rr + u_r/r + u_zz = 0", "u = sin(pi*z) on r = 1e-4", "u = 0 on z = 0 or z = 1 or r = 4"],
    )
    r = np.geomspace(1e-4, 1, 9)
    found = pinnate.solve(problem, tol=1e-3).evaluate("u", r=r, z=0.5)
    np.testing.assert_allclose(found, special.k0(np.pi * r) / special.k0(np.pi * 1e-4), atol=1e-3)

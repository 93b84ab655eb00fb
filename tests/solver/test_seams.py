"""A coefficient that differs at the two ends of a periodic coordinate, against exact solutions."""

import numpy as np
import pytest

import pinnate
from pinnate.solver.resumption import change_from
from tests.solving import assert_solves

CELL = {"unknowns": ["u"], "periodic": ["x"], "domain": {"x": [0, 1]}}
# A unit mean gradient drives an even flux, so x + u is the share of the resistance that lies before x.
DRIVEN = CELL | {"equations": ["div(k*grad(x + u)) = 0", "u = 0 on x = 0"]}
RAMP = DRIVEN | {"define": {"k": "1 + 3*x"}, "exact": {"u": "log(1 + 3*x)/log(4) - x"}}

PROBLEMS = {
    "one material": RAMP,
    "two that vary": DRIVEN
    | {
        "define": {"k": "where(x < 0.25, exp(-x), 5*exp(-x))", "R": "exp(min(x, 0.25)) + exp(max(x, 0.25))/5"},
        "exact": {"u": "(R - 1 - exp(0.25)/5)/(0.8*exp(0.25) + exp(1)/5 - 1) - x"},
    },
    "one on both sides of a region": DRIVEN
    | {
        "define": {"k": "1/(1 + x)", "within": "min(max(x, 0.2), 0.4) - 0.2"},
        "regions": {"layer": {"inside": "0.2 < x < 0.4", "k": "1/(6 + x)"}},
        "exact": {"u": "(x + x^2/2 + 5*within)/2.5 - x"},
    },
    "a capacity in time": {
        "unknowns": ["u"],
        "periodic": ["t"],
        "domain": {"t": [0, 1]},
        "equations": ["diff((1 + t)*u, t) + u = 1"],
        "exact": {"u": "(1.5 + t + t^2/2)/(1 + t)^2"},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_flux_is_continuous_across_the_seam(name):
    assert_solves(pinnate.Problem(**PROBLEMS[name]))


@pytest.mark.parametrize(
    "equation",
    [
        "diff((2 + sin(2*pi*x))*u_x, x) + diff(sin(2*pi*x)*u, x) = u - 1",
        "diff(u_x + x, x) = u",
        "(1 + x)*u_xx + x*u_x = u - x",
    ],
)
def test_no_interface_is_made_where_no_coefficient_of_a_flux_jumps(equation):
    assert len(pinnate.Problem(**CELL, equations=[equation]).partition) == 1


def test_a_saved_problem_keeps_the_zones_that_it_had(tmp_path):
    pinnate.solve(problem := pinnate.Problem(**RAMP)).save(tmp_path / "cell.pinn")
    loaded = pinnate.load(tmp_path / "cell.pinn")
    np.testing.assert_allclose(loaded.evaluate("k*(1 + u_x)", x=[0.1, 0.9]), 3 / np.log(4), rtol=1e-3)
    assert not change_from(loaded.problem, problem)
    whole = pinnate.Problem.from_dict({key: own for key, own in problem.to_dict().items() if key != "zones"})
    assert len(whole.partition) == 1
    assert "interface" in change_from(whole, problem)

"""Kinks and jumps that travel, against d'Alembert's solutions."""

import pytest

import pinnate
from tests.solving import assert_solves

LINE = {"unknowns": ["u"], "domain": {"x": [0, 1], "t": [0, 1.5]}}
AT_REST = ["u = 0 on t = 0", "u_t = 0 on t = 0"]
PROBLEMS = {
    "a step that is carried along and decays": {
        "equations": ["u_t + 0.8*u_x = -u", "u = 0 on t = 0", "u = 1 on x = 0"],
        "exact": {"u": "where(x < 0.8*t, exp(-x/0.8), 0)"},
    },
    "a plucked string": {
        "equations": ["u_tt = u_xx", "u = min(x/0.3, (1 - x)/0.7) on t = 0", "u_t = 0 on t = 0", "u = 0 on boundary"],
        "define": {
            f"wave{k}": f"sign(sin(pi*({s})))*min(acos(cos(pi*({s})))/(0.3*pi), (1 - acos(cos(pi*({s})))/pi)/0.7)"
            for k, s in enumerate(["x - t", "x + t"])
        },
        "exact": {"u": "(wave0 + wave1)/2"},
    },
    "a running belt that is shaken at one end": {
        "equations": ["u_tt + u_xt = 2*u_xx", *AT_REST, "u = sin(3*t) on x = 0", "u = 0 on x = 1"],
        "exact": {"u": "sin(3*max(t - x/2, 0)) - sin(3*max(t - 1.5 + x, 0))"},
    },
    "a bar that is pulled, with a mass at its end": {
        "equations": ["u_tt = u_xx", *AT_REST, "u = t on x = 0", "u_tt = -u_x on x = 1"],
        "define": {"s": "max(t + x - 2, 0)"},
        "exact": {"u": "max(t - x, 0) + s - 2*(1 - exp(-s))"},
        "solver": {"tol": 1e-2},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_solves(name):
    assert_solves(pinnate.Problem(**LINE | PROBLEMS[name]))

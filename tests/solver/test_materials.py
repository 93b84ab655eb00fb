"""Regions, jumps and the conditions that they imply, against exact solutions."""

import numpy as np
import pytest

import pinnate
from tests.solving import assert_solves

ROD = {"x": [0, 1]}


def halves(left, right):
    return {"left": {"inside": "x < 0.5", **left}, "right": {"inside": "x > 0.5", **right}}


def inclusion(contrast):
    """A round inclusion in a uniform field."""
    return {
        "unknowns": ["T"],
        "equations": ["div(k*grad(T)) = 0", "T = far on boundary"],
        "domain": {"x": [-1, 1], "y": [-1, 1]},
        "define": {"k": 1, "m": contrast, "far": "x*(1 + (1 - m)/(1 + m)*0.16/(x^2 + y^2))"},
        "regions": {"core": {"inside": "disk(0, 0, 0.4)", "k": "m"}},
        "exact": {"T": "where(core, 2*x/(1 + m), far)"},
    }


PROBLEMS = {
    "a conducting inclusion": inclusion(1e4),
    "an insulating inclusion": inclusion(1e-4),
    "a heated conductor that floats": {
        "unknowns": ["T"],
        "shape": "disk(0, 0, 0.01)",
        "equations": ["div(k*grad(T)) + q = 0", "T = 300 on boundary"],
        "define": {"k": 0.04, "q": 0, "r": "sqrt(x^2 + y^2)"},
        "regions": {"wire": {"inside": "x^2 + y^2 < 0.002^2", "k": 400, "q": 1e6}},
        "exact": {"T": "300 + 50*log(0.01/max(r, 0.002)) + where(wire, 625*(0.002^2 - r^2), 0)"},
    },
    "a wall of three layers": {
        "unknowns": ["T"],
        "equations": ["diff(k*T_x, x) = 0", "T = 20 on x = 0", "T = 0 on x = 0.3"],
        "domain": {"x": [0, 0.3]},
        "define": {"k": 0.03, "flow": "20/(0.001/300 + 0.099/0.03 + 0.2/1)"},
        "regions": {"foil": {"inside": "x < 0.001", "k": 300}, "brick": {"inside": "x > 0.1", "k": 1}},
        "exact": {"T": "20 - flow*(min(x, 0.001)/300 + max(min(x, 0.1) - 0.001, 0)/0.03 + max(x - 0.1, 0))"},
    },
    "contact resistance": {
        "unknowns": ["T"],
        "equations": [
            "diff(k*T_x, x) = 0",
            "T = 0 on x = 0",
            "T = 1 on x = 1",
            "jump(T) = 0.25*inside(k*T_x) on x = 0.5",
        ],
        "domain": ROD,
        "regions": halves({"k": 1}, {"k": 2}),
        "exact": {"T": "where(x < 0.5, x, 0.5 + x/2)"},
    },
    "a sheet source on a circle": {
        "unknowns": ["u"],
        "shape": "disk(0, 0, 2)",
        "equations": ["lap(u) = 0", "u = 0 on boundary", "jump(dn(u)) = -1 on ring"],
        "define": {"ring": "disk(0, 0, 1)"},
        "exact": {"u": "log(2) - log(max(x^2 + y^2, 1))/2"},
    },
    "a stepped beam": {
        "unknowns": ["w"],
        "equations": [
            "diff(EI*w_xx, x, 2) = 0",
            "[w, w_x] = [0, 0] on x = 0",
            "[EI*w_xx, diff(EI*w_xx, x)] = [1, 0] on x = 1",
        ],
        "domain": ROD,
        "regions": halves({"EI": 4}, {"EI": 1}),
        "exact": {"w": "x^2/8 + 0.75*max(x - 0.5, 0)^2/2"},
    },
    "a beam on a support": {
        "unknowns": ["w"],
        "equations": ["w_xxxx = 24", "[w, w_xx] = [0, 0] on boundary", "[inside(w), outside(w)] = [0, 0] on x = 0"],
        "domain": {"x": [-1, 1]},
        "exact": {"w": "x^4 - 2.5*abs(x)^3 + 1.5*x^2"},
    },
    "a dose at one time": {
        "unknowns": ["c"],
        "equations": ["c_t = -c", "c = 1 on t = 0", "jump(c) = 2 on t = 1 or t = 2"],
        "domain": {"t": [0, 3]},
        "exact": {"c": "exp(-t) + where(t > 1, 2*exp(1 - t), 0) + where(t > 2, 2*exp(2 - t), 0)"},
    },
    "two layers in time": {
        "unknowns": ["T"],
        "equations": ["T_t = diff(k*T_x, x)/C", "T = 0 on boundary", "T = mode on t = 0"],
        "domain": {"x": [0, 1], "t": [0, 0.1]},
        "define": {"mode": "where(x < 0.5, 4*sin(2*pi*x), sin(2*pi*x))"},
        "regions": halves({"k": 1, "C": 1}, {"k": 4, "C": 4}),
        "exact": {"T": "mode*exp(-4*pi^2*t)"},
    },
    "one line for each material, with opposite signs": {
        "unknowns": ["T"],
        "equations": ["diff(-k*T_x, x) = 0 in left", "diff(k*T_x, x) = 0 in right", "T = 0 on x = 0", "T = 4 on x = 1"],
        "domain": ROD,
        "regions": halves({"k": 1}, {"k": 3}),
        "exact": {"T": "where(x < 0.5, 6*x, 2 + 2*x)"},
    },
    "a coefficient that is written with where": {
        "unknowns": ["T"],
        "equations": ["diff(k*T_x, x) = 0", "T = 0 on x = 0", "T = 1 on x = 1"],
        "domain": ROD,
        "define": {"k": "where(x < 0.25, 1, where(x < 0.5, 1e4, 2))"},
        "exact": {"T": "(min(x, 0.25) + max(min(x, 0.5) - 0.25, 0)/1e4 + max(x - 0.5, 0)/2) / 0.500025"},
    },
    "a line for each part, with no regions": {
        "unknowns": ["T"],
        "equations": ["diff(2*T_x, x) = 0 in x < 0.5", "0 = diff(6*T_x, x) in x > 0.5", "T = 4*x on boundary"],
        "domain": ROD,
        "exact": {"T": "where(x < 0.5, 6*x, 2 + 2*x)"},
    },
    "a ring between two parts of the rest": {
        "unknowns": ["u"],
        "shape": "disk(0, 0, 3)",
        "equations": ["div(k*grad(u)) = -4", "u = 0 on boundary"],
        "define": {"k": 1, "s": "x^2 + y^2"},
        "regions": {"ring": {"inside": "disk(0, 0, 2) - disk(0, 0, 1)", "k": 1000}},
        "exact": {"u": "9 - max(s, 4) + (4 - min(max(s, 1), 4))/1000 + 1 - min(s, 1)"},
    },
    "a flux with a drift that jumps": {
        "unknowns": ["c"],
        "equations": ["diff(k*c_x, x) - diff(k*c, x) = 0", "c = 2 on x = 0", "k*(c_x - c) = -2 on x = 1"],
        "domain": ROD,
        "regions": halves({"k": 1}, {"k": 2}),
        "exact": {"c": "where(x < 0.5, 2, 1 + exp(x - 0.5))"},
    },
    "a small source that is written with where": {
        "unknowns": ["u"],
        "shape": "disk(0, 0, 1)",
        "equations": ["-lap(u) = where(s < 1e-6, 4e6, 0)", "u = 0 on boundary"],
        "define": {"s": "x^2 + y^2"},
        "exact": {"u": "-log(max(s, 1e-6)) + max(1 - 1e6*s, 0)"},
    },
    "a lossy half": {
        "unknowns": ["V"],
        "complex": ["V"],
        "equations": ["diff(k*V_x, x) = 0", "V = (1 - 1j)*x/2 on boundary"],
        "domain": ROD,
        "regions": halves({"k": 1}, {"k": "1j"}),
        "exact": {"V": "min(x, 0.5) - 1j*max(x - 0.5, 0)"},
    },
    "a polarised half": {
        "unknowns": ["V"],
        "equations": ["diff(2*V_x, x) = diff(P, x)", "V = 0 on boundary"],
        "domain": ROD,
        "regions": halves({"P": 4}, {"P": 0}),
        "exact": {"V": "min(x, 1 - x)"},
    },
    "not in divergence form": {
        "unknowns": ["u"],
        "equations": ["k*u_xx = 2", "u = 0 on x = 0", "u_x = 0 on x = 0"],
        "domain": ROD,
        "regions": halves({"k": 1}, {"k": 2}),
        "exact": {"u": "x^2 - max(x - 0.5, 0)^2/2"},
    },
    "two fluids that slide": {
        "unknowns": ["u", "v", "p"],
        "periodic": ["x"],
        "equations": [
            "div(mu*(grad(U) + transpose(grad(U)))) - grad(p) = [0, rho]",
            "div(U) = 0",
            "U = [0, 0] on y = 0",
            "U = [2, 0] on y = 1",
            "p = 0 on x = 0 and y = 1",
        ],
        "domain": {"x": [0, 1], "y": [0, 1]},
        "define": {"U": "[u, v]"},
        "regions": {"oil": {"inside": "y > 0.5", "mu": 3, "rho": 1}, "water": {"inside": "y < 0.5", "mu": 1, "rho": 2}},
        "exact": {"u": "where(y < 0.5, 3*y, 1 + y)", "p": "1 - y + max(0.5 - y, 0)"},
        "solver": {"tol": {"u": 1e-4, "p": 1e-4}},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_solves(name):
    assert_solves(pinnate.Problem(**PROBLEMS[name]))


def test_evaluates_each_side_and_saves_the_regions(tmp_path):
    pinnate.solve(pinnate.Problem(**PROBLEMS["contact resistance"])).save(tmp_path / "rod.pinn")
    solution = pinnate.load(tmp_path / "rod.pinn")
    values = solution.evaluate("[T, k, inside(T), outside(T), jump(k*T_x)]", x=0.5)
    assert values == pytest.approx([0.5, 1, 0.5, 0.75, 0], abs=1e-3)  # the interface belongs to the first region
    assert np.isnan(solution.evaluate("jump(T)", x=0.25))
    assert solution.evaluate("[integral(k), integral(T, in=right), integral(T, s, 0, 1)/T]", x=0.25) == pytest.approx(
        [1.5, 0.4375, 1], abs=1e-3
    )

"""Shapes, corners and holes, against exact solutions."""

import numpy as np
import pytest

import pinnate
from tests.solving import assert_solves, attempt

SQUARE = {"x": [-1, 1], "y": [-1, 1]}
POLAR = {"r": "sqrt(x^2 + y^2)"}

PROBLEMS = {
    "a small hole": {
        "unknowns": ["u"],
        "shape": "disk(0, 0, 1) - hole",
        "equations": ["lap(u) = 0", "u = 1 on hole", "u = 0 on boundary and not hole"],
        "define": {"hole": "disk(0, 0, 0.002)", **POLAR},
        "exact": {"u": "log(r)/log(0.002)"},
    },
    "torsion of an ellipse": {
        "unknowns": ["u"],
        "shape": "ellipse(3, -2, 2, 0.5)",
        "equations": ["lap(u) = -2", "u = 0 on boundary"],
        "exact": {"u": "(1 - (x - 3)^2/4 - (y + 2)^2/0.25) / 4.25"},
    },
    "an insulated notch": {
        "unknowns": ["u"],
        "shape": "box - notch",
        "equations": ["lap(u) = 0", "dn(u) = 0 on notch", "u = known on boundary and not notch"],
        "domain": SQUARE,
        "define": {"notch": "rectangle(0, -1, 1, 0)", "angle": "3*pi/4 + atan2(-x - y, y - x)", **POLAR}
        | {"known": "r^(2/3) * cos(2*angle/3)"},
        "exact": {"u": "known"},
    },
    "a notch that is held on one side": {
        "unknowns": ["u"],
        "shape": "box - notch",
        "equations": [
            "lap(u) = 0",
            "u = 0 on notch and y = 0",
            "dn(u) = 0 on notch and x = 0",
            "u = known on boundary and not notch",
        ],
        "domain": SQUARE,
        "define": {"notch": "rectangle(0, -1, 1, 0)", "angle": "3*pi/4 + atan2(-x - y, y - x)", **POLAR}
        | {"known": "r^(1/3) * sin(angle/3)"},
        "exact": {"u": "known"},
    },
    "a change of condition on a flat face": {
        "unknowns": ["u"],
        "equations": [
            "lap(u) = 0",
            "u = 0 on y = 0 and x < 0",
            "u_y = 0 on y = 0 and x > 0",
            "u = known on boundary and y > 0",
        ],
        "domain": {"x": [-1, 1], "y": [0, 1]},
        "define": {"known": "sqrt(r) * cos(atan2(y, x)/2) + r^1.5 * cos(1.5*atan2(y, x))", **POLAR},
        "exact": {"u": "known"},
    },
    "a jump in the value on a circle": {
        "unknowns": ["u"],
        "shape": "disk(0, 0, 1)",
        "equations": ["lap(u) = 0", "u = 1 on boundary and y > 0", "u = 0 on boundary and y < 0"],
        "exact": {"u": "1/2 + atan2(2*y, 1 - x^2 - y^2)/pi"},
    },
    "a triangle in time": {
        "unknowns": ["u"],
        "shape": "polygon([0, 0], [0, 1], [1, 0])",
        "equations": ["u_t = 0.02*lap(u)", "u = 0 on boundary", "u = mode on t = 0"],
        "domain": {"t": [0, 1]},
        "define": {"mode": "sin(2*pi*x)*sin(pi*y) + sin(pi*x)*sin(2*pi*y)"},
        "exact": {"u": "mode * exp(-0.1*pi^2*t)"},
        "solver": {"tol": 1e-3},
    },
    "a pipe under pressure": {
        "unknowns": ["u", "v"],
        "shape": "(disk(0, 0, 0.05) - bore) & rectangle(0, 0, 1, 1)",
        "equations": [
            "div(stress) = [0, 0]",
            "dot(stress, normal) = -1e7*normal on bore",
            "dot(stress, normal) = [0, 0] on disk(0, 0, 0.05)",
            "dot([u, v], normal) = 0 on x = 0 or y = 0",
            "stress[0][1] = 0 on x = 0 or y = 0",
        ],
        "define": {
            "bore": "disk(0, 0, 0.03)",
            "strain": "(grad([u, v]) + transpose(grad([u, v])))/2",
            "stress": "2e11/1.3 * (strain + 0.3/0.7*trace(strain)*identity)",
            "radial": "1e7*0.03^2/(0.05^2 - 0.03^2)/2e11 * (0.7 + 1.3*0.05^2/(x^2 + y^2))",
        },
        "exact": {"u": "radial*x", "v": "radial*y"},
    },
    "a slanted cylinder": {
        "unknowns": ["u"],
        "shape": "cylinder([0, 0, 0], [1, 1, 1], 0.5)",
        "equations": ["lap(u) = 0", "dn(u) + u = dn(known) + known on boundary"],
        "define": {"known": "exp(x)*cos(y) + z"},
        "exact": {"u": "known"},
        "solver": {"tol": 1e-3},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_solves(name):
    assert_solves(pinnate.Problem(**PROBLEMS[name]))


def test_a_separate_piece_with_no_level_is_not_converged():
    equations = ["lap(u) = 0", "u = y on x = -1", "dn(u) = 0 on boundary and not x = -1"]
    solution = attempt(
        pinnate.Problem(unknowns=["u"], shape="box - rectangle(0, -1, 0.01, 1)", equations=equations, domain=SQUARE)
    )
    assert "only up to a constant" in solution.message


def test_evaluates_on_the_shape_and_saves_it(tmp_path):
    solution = pinnate.solve(pinnate.Problem(**PROBLEMS["a small hole"]))
    solution.save(tmp_path / "ring.pinn")
    for own in (solution, pinnate.load(tmp_path / "ring.pinn")):
        assert np.isnan(own.evaluate("u", x=[0, 0.9], y=[0, 0.9])).all()
        assert own.evaluate("normal", x=0.002, y=0) == pytest.approx([-1, 0])
        assert own.evaluate("integral(1)") == pytest.approx(np.pi * (1 - 0.002**2))
        flow = 2 * np.pi / np.log(500)
        assert own.evaluate("integral(dn(u), on=hole)") == pytest.approx(flow, rel=1e-3)
        assert own.evaluate("integral(dn(u), on=boundary and not hole)") == pytest.approx(-flow, rel=1e-3)

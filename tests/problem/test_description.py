import pytest

from pinnate import Problem
from pinnate.problem.description import bare_boundary

ROD, SQUARE = {"x": [0, 1]}, {"x": [0, 1], "y": [0, 1]}
CASES = {
    "both ends of one line": (ROD, ["u(x=0) = u(x=1)"], ["x = 0: equation 1", "x = 1: equation 1"]),
    "an integral is on no face": (ROD, ["integral(u) = 1"], ["x = 0: none", "x = 1: none"]),
    "two lines": (ROD, ["u = 0 on boundary", "u_x = 0 on x = 1"], ["x = 0: equation 1", "x = 1: equations 1, 2"]),
    "a point is not a face": (
        SQUARE,
        ["u = 0 on x = 0 and y = 0.5"],
        ["x = 0: none", "x = 1: none", "y = 0: none", "y = 1: none"],
    ),
    "a sliver": (
        SQUARE,
        ["u = 0 on boundary and y > 0", "u = 1 on y = 0 and 0.5 < x < 0.50001"],
        [
            "x = 0: equation 1",
            "x = 1: equation 1",
            "y = 0: equation 2 (in part)",
            "y = 1: equation 1",
            "no condition on y = 0, for x from 0 to 0.5",
            "no condition on y = 0, for x from 0.50001 to 1",
        ],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_conditions_on_each_face(name):
    domain, equations, expected = CASES[name]
    text = Problem.from_dict({"unknowns": ["u"], "equations": equations, "domain": domain}).describe()
    assert sorted(line.strip() for line in text.split("Conditions on each face\n")[1].splitlines()) == sorted(expected)


def test_a_bare_hole_is_named_only_if_the_equation_needs_a_condition_there():
    keys = {"unknowns": ["u"], "shape": "disk(0, 0, 2) - hole", "define": {"hole": "disk(0, 0, 1)"}}
    assert "radius 1 about" in bare_boundary(
        Problem(equations=["lap(u) = 0", "u = x on boundary and not hole"], **keys)
    )
    assert not bare_boundary(Problem(equations=["lap(u) = 0", "u = x on boundary"], **keys))
    assert not bare_boundary(Problem(equations=["x*u_x + y*u_y = 1", "u = x on hole"], **keys))

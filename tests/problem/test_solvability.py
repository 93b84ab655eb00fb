import pytest

from pinnate import Problem, ProblemError


def plate(equation, *conditions, **keys):
    equations = [equation, *conditions, "u = 0 on x = 0 and y = 0"]
    return Problem(unknowns=["u"], equations=equations, domain={"x": [0, 2], "y": [0, 1]}, **keys)


@pytest.mark.parametrize(
    "equations",
    [
        ["-lap(u) = 1", "dn(u) = 0 on boundary"],
        ["3*lap(u) = 0", "2*u_x = y on x = 0", "dn(u) = 0 on x = 2 or y = 0 or y = 1"],
        ["-5*lap(u) = 3", "5*dn(u) = 1 on boundary"],  # the right size, flowing the wrong way
    ],
)
def test_a_net_source_with_no_way_out_is_refused(equations):
    with pytest.raises(ProblemError, match="net flux does not balance"):
        plate(*equations)


@pytest.mark.parametrize(
    "equations",
    [
        ["-5*lap(u) = 3", "-5*dn(u) = 1 on boundary"],
        ["u_xx + 4*u_yy = 10", "u_x = 2*x on x = 0 or x = 2", "u_y = 2*y on y = 0 or y = 1"],
        ["-lap(u) = cos(pi*x)", "dn(u) = 0 on boundary"],
        ["-lap(u) = 1", "dn(u) + u = 0 on boundary"],
        ["-lap(u) = 1 - 2e8/pi * exp(-1e8*((x - 1)^2 + (y - 0.4)^2))", "dn(u) = 0 on boundary"],
    ],
)
def test_a_balance_is_accepted(equations):
    assert len(plate(*equations).equations) == len(equations) + 1


def test_one_dimension():
    with pytest.raises(ProblemError, match="net flux"):
        Problem(unknowns=["u"], equations=["u_xx = 1", "u_x = 0 on boundary"], domain={"x": [0, 1]})

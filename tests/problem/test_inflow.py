import pytest

from pinnate import Problem, ProblemError


def transport(equation, *conditions):
    equations = [equation, "u = sin(x) on t = 0", *conditions]
    return Problem(unknowns=["u"], equations=equations, domain={"x": [0, 1], "t": [0, 1]})


@pytest.mark.parametrize(
    ("equation", "conditions", "face"),
    [("u_t + 0.01*u_x = 0", [], "x = 0"), ("u_t = (1 + x)*u_x - u^2", ["u = 0 on x = 0"], "x = 1")],
)
def test_an_inflow_with_no_condition_is_refused(equation, conditions, face):
    with pytest.raises(ProblemError, match=f"in through {face}"):
        transport(equation, *conditions)


@pytest.mark.parametrize(
    ("equation", "conditions"),
    [("u_t + u_x = 0", ["u = 0 on x = 0"]), ("u_t + x*u_x = 0", []), ("u_t + (x - 0.5)*u_x = 0", [])],
)
def test_an_outflow_needs_none(equation, conditions):
    assert len(transport(equation, *conditions).equations) == 2 + len(conditions)

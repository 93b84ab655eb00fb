"""Integrals of known functions, against their exact values."""

import numpy as np
import pytest

from pinnate import Problem, ProblemError
from pinnate.fields import Constants
from tests.made_solutions import solution_of

PULSE = {"file": {"t": [0, 4, 4.001, 4.002, 10], "q": [1, 1, 1001, 1, 1]}, "column": "q", "by": ["t"]}


def value(text, domain, **at):
    problem = Problem(unknowns=["u"], equations=["u = 1"], domain=domain, define={"q": PULSE} if "t" in domain else {})
    return solution_of(problem, Constants(np.ones(1), np.ones((1, 1)), np.zeros(1))).evaluate(text, **at)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("integral(where(x < 0.123, 1, 0))", 0.123),
        ("integral(abs(x - 0.3))", 0.29),
        ("integral(exp(-((x - 0.6)/0.001)^2))", 0.001 * np.pi**0.5),
        ("integral(1/sqrt(x))", 2),
        ("integral(log(s), s, 0, 1)", -1),
        ("integral(where(abs(s - 0.5) < 0.01, s, 0), s, 1, 0)", -0.01),
        ("integral(integral(r*s, r, 0, s), s, 0, 2)", 2),
        ("integral(x^2, x, 0, 1)", 1 / 3),
        ("integral(x*nx, on=boundary)", 1),
    ],
)
def test_along_a_line(text, wanted):
    assert value(text, {"x": [0, 1]}) == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("integral(where((x - 0.3)^2 + (y - 0.4)^2 < 1e-6, 1, 0))", np.pi * 1e-6),
        ("integral(exp(-((x - 0.3)^2 + (y - 0.4)^2)/1e-6))", np.pi * 1e-6),
        ("integral(exp(-x^2 - y^2))", 0.746824132812427**2),
        ("integral(x, in=x + y < 1)", 1 / 6),
        ("integral(dot([x, y], normal), on=boundary)", 2),
        ("integral(y, on=x = 1 and y > 0.5)", 0.375),
    ],
)
def test_in_the_plane(text, wanted):
    assert value(text, {"x": [0, 1], "y": [0, 1]}) == pytest.approx(wanted, rel=1e-6)


def test_a_table_is_summed_row_by_row():
    t = np.array([0, 4, 4.001, 7])
    assert value("integral(q(t=s), s, 0, t)", {"t": [0, 10]}, t=t) == pytest.approx(t + [0, 0, 0.5, 1])
    assert value("integral(q(t=t - s), s, 0, t)", {"t": [0, 10]}, t=7) == pytest.approx(8)
    assert np.isnan(value("integral(q, t, 0, 11)", {"t": [0, 10]}))


def test_the_derivative_of_an_integral():
    assert value("diff(integral(sin(x*s), s, 0, x), x)", {"x": [0, 1]}, x=1) == pytest.approx(
        2 * np.sin(1) + np.cos(1) - 1
    )


def test_a_fast_oscillation_gets_the_nodes_that_it_needs():
    assert value("integral(cos(1500*s), s, 0, 1)", {"x": [0, 1]}) == pytest.approx(np.sin(1500) / 1500)


def test_a_rough_integrand_gets_a_warning():
    with pytest.warns(UserWarning, match="uncertain by about"):
        value("integral(where(sin(40*s^2) > 0.3, 1, 0), s, 0, 1)", {"x": [0, 1]})


@pytest.mark.parametrize("coefficient", ["abs(x - 0.3)/(x - 0.3)", "atan2(0.5 - x, -1)"])
def test_a_hidden_jump_is_not_differentiated(coefficient):
    with pytest.raises(ProblemError, match="jumps along `x`"):
        value(f"diff({coefficient}*u_x, x)", {"x": [0, 1]}, x=0)

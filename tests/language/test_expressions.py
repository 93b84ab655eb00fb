"""What expressions mean, and what is said about bad ones."""

import math
import re

import numpy as np
import pytest

from pinnate.errors import ProblemError
from pinnate.language import Formula, Read, Scope, Source, Unknown

UNKNOWNS = [Unknown("u", (0, 1, 2), 0), Unknown("v", (0, 1, 2), 1), Unknown("k", (0,), 2)]
POINT = np.array([[0.3, 0.7, 0.2]])


def nodes(text, **define):
    return Scope(["x", "y", "t"], UNKNOWNS, define, [(0, 1)] * 3).expression(Source(text, "test"))


def value(text, **define):
    result = nodes(text, **define)
    return np.reshape([Formula(node)(POINT)[0] for node in result.flat], result.shape)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -0.09),
        ("2^3^2", 512),
        ("2**-1*4", 2),
        ("1/2", 0.5),
        ("8/4/2 - 1 - 1", -1),
        ("2 − 3×π", 2 - 3 * math.pi),
        ("1.5e-1 + .5 + 2.", 2.65),
        ("where(0 < x < 0.2, 1, 2)", 2),
        ("where(not x > 1 and y > 1 or t == 0.2, 1, 2)", 1),
        ("where(not x > 1 and y > 1, 1, 2)", 2),
        ("where(x < 1, 3, log(-1) + 1/0)", 3),
        ("min(x, y, t) + max(x, y)", 0.9),
        ("(1 + 2j)/(x - 1j)", (1 + 2j) / (0.3 - 1j)),
        ("sqrt(-x + 0j)", 1j * math.sqrt(0.3)),
        ("im(conj(exp(1j*x)))", -math.sin(0.3)),
        ("diff(x^3*y^2, x, 2, y)", 12 * 0.3 * 0.7),
        ("grad([x*y, y^2])", [[0.7, 0.3], [0, 1.4]]),
        ("grad([x*y, 0])[0][1]", 0.3),
        ("div([[x, 2*y], [y, 5*y]])", [3, 5]),
        ("lap([x^2*t^2, y^3])", [0.08, 4.2]),
        ("curl([-y, x])", 2),
        ("curl(x*y)", [0.3, -0.7]),
        ("curl([-y, x, x*y])", [0.3, -0.7, 2]),
        ("dot([[1, 2], [3, 4]], [1, 0])", [1, 3]),
        ("dot([1, 0], transpose([[1, 2], [3, 4]]))", [1, 3]),
        ("dot([1j, 0], [1j, 0])", -1),
        ("cross([1, 0, 0], [0, 1, 0])", [0, 0, 1]),
        ("cross([1, 2], [3, 4])", -2),
        ("trace(2*identity) + trace(identity(3))", 7),
    ],
)
def test_value(text, expected):
    np.testing.assert_allclose(value(text), expected, rtol=1e-14)


def test_definitions_come_in_any_order_and_hide_built_in_names():
    assert value("E + I", E="lambda*pi", I="sin", sin="2", pi="3", **{"lambda": "I"}) == 8


def test_a_condition_can_be_named():
    assert value("where(hot, 1, 2)", hot="x < 0.5") == 1


def test_subscripts_and_diff_are_one_read():
    assert Formula(nodes("u_xyx + diff(u, y, x, 2)").item()).reads == (Read(0, (2, 1, 0)),)


def test_an_unknown_is_constant_along_coordinates_that_it_lacks():
    assert Formula(nodes("diff(k*u, t) + k(t=0)").item()).reads == (Read(0, (0, 0, 1)), Read(2, (0, 0, 0)))


def test_other_points_compose_and_follow_the_chain_rule():
    formula = Formula(nodes("diff(w(x=x^2), x)", w="u(x=1 - x)").item())
    (read,) = formula.reads
    ((axis, position),) = read.at
    assert (read.orders, axis) == ((1, 0, 0), 0)
    np.testing.assert_allclose([position(POINT), formula(POINT, [np.ones(1)])], [[0.91], [-0.6]])


def test_equal_mappings_are_one_read():
    assert len(Formula(nodes("u(x=L, t=t) + u(x=2/2)", L="1").item()).reads) == 1


@pytest.mark.parametrize(
    ("text", "linear"),
    [("sin(x)*u_x/y - 3", True), ("where(x < 1, u, v)", True), ("u*v", False), ("1/u", False), ("abs(u)", False)],
)
def test_linear(text, linear):
    assert Formula(nodes(text).item()).linear is linear


@pytest.mark.parametrize(
    "text",
    [
        "diff(where(x < 0.5, 1, 10)*u_x, x)",
        "div(where(abs(x - 0.5) < 1e-6, 2, 1)*grad(u))",
        "div(where((x - 0.3)^2 + (y - 0.6)^2 < 1e-6, 2, 1)*grad(u))",
        "diff(where(u > 273.15, 2e-9, 1e-9)*u_x, x)",
        "diff(where(max(u, 0) > 0, 1, 0), x)",
        "diff(sign(x - 0.5), x)",
        "diff(abs(x - 0.5), x, 2)",
        "diff(max(u, 0), x, 2)",
    ],
)
def test_a_jump_under_a_derivative_is_refused(text):
    with pytest.raises(ProblemError, match="jumps along `x`"):
        nodes(text)


@pytest.mark.parametrize(
    "text",
    [
        "diff(abs(u)*u, x, 2)",
        "diff(abs(x - 0.5), x)",
        "diff(abs(x - 0.5)^3, x, 3)",
        "lap(max(u, 0)^2)",
        "diff(where(x < 0.5, x, 1 - x)*u_x, x)",
        "diff(where(x < 0.5, cos(pi*x), 0), x)",
        "diff(where(y < 0.5, 1, 10)*u_x, x)",
        "diff(where(x > 0, 1, 10)*u_x, x)",
        "where(x < 0.5, 1, 10)*u_xx",
    ],
)
def test_a_continuous_kink_is_differentiated(text):
    nodes(text)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("2x", "`2*x`"),
        ("xy", "`x*y`"),
        ("x(1 - x)", "`x*(...)`"),
        ("u(x, t)", "`u(x=0)`"),
        ("sinn(x)", "Did you mean `sin`"),
        ("ln(x)", "`log`"),
        ("np.sin(x)", "Attributes"),
        ("__import__('os')", "Python code"),
        ("x²", "`x^2`"),
        ("3*i", "`1j`"),
        ("u_z", "one of the coordinates"),
        ("u_x_x", "`diff(u_x, x)`"),
        ("sin(x", "never closed"),
        ("x +", "missing at the end"),
        ("0,5", "Decimals"),
        ("sin(x, y)", "takes 1 argument, not 2"),
        ("[u, v]*[u, v]", "`dot`"),
        ("[u, v] + 1", "one shape"),
        ("[u, v][2]", "from 0 to 1"),
        ("div(u)", "needs a vector of 2"),
        ("abs([u, v])", "sqrt(dot(U, U))"),
        ("(x < 1)*u", "where(condition, 1, 0)"),
        ("where(x, 1, 2)", "a condition is needed"),
        ("where(boundary, 1, 2)", "only in the place"),
        ("where(1j*x < 1, 1, 2)", "must be real"),
        ("diff(u, v)", "a coordinate is needed"),
        ("u(x=v)", "only on coordinates"),
        ("sqrt(-1)", "not a real number"),
        ("x/(1 - 1)", "division by zero"),
        ("9^9^9^9", "too large"),
        ("1e999", "too large"),
        ("integral(u, 0, 1)", "an integral is written"),
        ("disk(0, 0, x)", "made of real numbers"),
        ("u_" + "x" * 13, "the limit is 12"),
        ("diff(u_xxxxxxx, y, 6)", "the limit is 12"),
        pytest.param("(" * 101 + "x" + ")" * 101, "nested too deeply", id="brackets"),
        pytest.param("-" * 5000 + "x", "nested too deeply", id="signs"),
        pytest.param("x^" * 5000 + "x", "nested too deeply", id="powers"),
        pytest.param("x+" * 50_000 + "x", "too long", id="characters"),
    ],
)
def test_message(text, says):
    with pytest.raises(ProblemError, match=re.escape(says)):
        nodes(text)


def test_a_message_points_at_the_fault_in_the_definition_that_holds_it():
    with pytest.raises(ProblemError) as raised:
        nodes("2*a", a="1 + alpah", alpha="1")
    assert str(raised.value).splitlines() == [
        "[define] a: `alpah` is not defined. Did you mean `alpha`?",
        "    1 + alpah",
        "        ^^^^^",
    ]


def test_a_loop_of_definitions_is_shown():
    with pytest.raises(ProblemError, match="a -> b -> a"):
        nodes("c", c="a", a="b + 1", b="2*a")


def test_long_and_deep_input_within_the_limits_needs_no_deep_recursion():
    assert value("+".join(["x"] * 5000)) == pytest.approx(1500)
    assert value("1+2*sin(" * 100 + "x" + ")" * 100) < 3
    assert value("a2000", a0="x", **{f"a{i + 1}": f"a{i} + 1" for i in range(2000)}) == pytest.approx(2000.3)


def test_definitions_cannot_double_without_limit():
    with pytest.raises(ProblemError, match="too large"):
        nodes("a60", a0="x", **{f"a{i + 1}": f"a{i}*a{i}" for i in range(60)})


def test_high_derivatives_stay_small():
    assert len(Formula(nodes("diff(u*v*exp(sin(x)), x, 12)").item()).reads) == 26

"""Formulas against independent evaluation."""

import contextlib

import jax
import jax.numpy as jnp
import numpy as np
import scipy.special
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pinnate.errors import ProblemError
from pinnate.language import Formula, Scope, Source, Unknown

UNKNOWNS = [Unknown("u", (0, 1), 0), Unknown("q", (0, 1), 1, is_complex=True)]
X = np.random.default_rng(0).uniform(0.1, 0.9, (6, 2))
VALUES = np.random.default_rng(1).uniform(-0.9, 0.9, (3, 6))
quick = settings(derandomize=True, deadline=None, database=None, max_examples=120)


def formula(text):
    return Formula(Scope(["x", "t"], UNKNOWNS, {}).expression(Source(text, "test")).item())


def linearise(f, values=VALUES, x=X):
    with np.errstate(all="ignore"):
        return f.linearise(np, f.coefficients(x), [values[read.component] for read in f.reads])


# Each strategy gives text, and a NumPy function of the points and of the components' values.
LEAVES = [("x", lambda x, v: x[:, 0]), ("t", lambda x, v: x[:, 1]), ("0.5", lambda x, v: np.full(6, 0.5))]
READS = [("u", lambda x, v: v[0]), ("q", lambda x, v: v[1] + 1j * v[2]), ("(0.3 + 1j)", lambda x, v: 0.3 + 1j)]
UNARY = {
    "-{}": np.negative,
    "{}^2": np.square,
    "abs({})^3": lambda a: np.abs(a) ** 3,
    "abs({})^2": lambda a: np.abs(a) ** 2,
    "sin({})": np.sin,
    "cos({})": np.cos,
    "tan({}/9)": lambda a: np.tan(a / 9),
    "asin(sin(re({}))/2)": lambda a: np.arcsin(np.sin(np.real(a)) / 2),
    "acos(sin(re({}))/2)": lambda a: np.arccos(np.sin(np.real(a)) / 2),
    "atan(im({}))": lambda a: np.arctan(np.imag(a)),
    "sinh({})": np.sinh,
    "cosh({})": np.cosh,
    "tanh({})": np.tanh,
    "sech({})": lambda a: 1 / np.cosh(a),
    "exp({})": np.exp,
    "log(7 + {})": lambda a: np.log(7 + a),
    "sqrt(7 + {})": lambda a: np.sqrt(7 + a),
    "erf(re({}))": lambda a: scipy.special.erf(np.real(a)),
    "erfc(re({}))": lambda a: scipy.special.erfc(np.real(a)),
    "conj({})": np.conj,
    "sign({} + 0.123)": lambda a: np.sign(a + 0.123),
}
BINARY = {
    "{} + {}": np.add,
    "{} - {}": np.subtract,
    "{}*{}": np.multiply,
    "{}/(7 + {})": lambda a, b: a / (7 + b),
    "(7 + {})^{}": lambda a, b: (7 + a) ** b,
    "atan2(re({}), 7 + re({}))": lambda a, b: np.arctan2(np.real(a), 7 + np.real(b)),
    "min(re({}), re({}) + 0.123)": lambda a, b: np.minimum(np.real(a), np.real(b) + 0.123),
    "max(re({}), re({}) + 0.123)": lambda a, b: np.maximum(np.real(a), np.real(b) + 0.123),
    "where(x < t, {}, {})": lambda a, b: np.where(X[:, 0] < X[:, 1], a, b),
}


def combine(form, *parts):
    function = (UNARY | BINARY)[form]
    return f"({form.format(*(text for text, _ in parts))})", lambda x, v: function(*(f(x, v) for _, f in parts))


def expressions(leaves):
    return st.recursive(
        st.sampled_from(leaves),
        lambda inner: (
            st.builds(combine, st.sampled_from(list(UNARY)), inner)
            | st.builds(combine, st.sampled_from(list(BINARY)), inner, inner)
        ),
        max_leaves=5,
    )


def moderate(function):
    with np.errstate(all="ignore"):
        expected = function(X, VALUES)
    assume(np.all(np.abs(expected) < 100))
    return expected


@quick
@given(expressions(LEAVES + READS))
def test_values_and_partials_agree_with_numpy(expression):
    text, function = expression
    expected = moderate(function)
    f = formula(text)
    value, partials = linearise(f)
    np.testing.assert_allclose(value, expected, rtol=1e-10, atol=1e-12)
    by_component = {read.component: partial for read, partial in zip(f.reads, partials, strict=True)}
    for component, step in enumerate(1e-6 * np.eye(3)[:, :, None]):
        difference = (function(X, VALUES + step) - function(X, VALUES - step)) / 2e-6
        np.testing.assert_allclose(by_component.get(component, 0), difference, rtol=1e-5, atol=1e-6)


@quick
@given(expressions(LEAVES + READS[2:]))
def test_derivatives_agree_with_differences(expression):
    text, function = expression
    moderate(function)
    difference = (function(X + [1e-6, 0], VALUES) - function(X - [1e-6, 0], VALUES)) / 2e-6
    np.testing.assert_allclose(formula(f"diff({text}, x)")(X), difference, rtol=1e-5, atol=1e-6)


WORDS = (
    "u q u_x x t 0 1 2.5 1j 1e308 + - * / ^ ( ) [ ] , = < and not diff( where( grad( dot( sqrt( abs( u( dn( boundary"
)


@settings(quick, max_examples=300)
@given(st.text(max_size=20) | st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join))
def test_any_text_gives_formulas_or_a_problem_error(text):
    with contextlib.suppress(ProblemError):
        for node in Scope(["x", "t"], UNKNOWNS, {}, [(0, 1)] * 2).expression(Source(text, "test")).flat:
            linearise(Formula(node))


def test_jit_agrees_with_numpy_and_both_keep_float32():
    f = formula("re(exp(1j*u*x)*q) + where(u > 0, 1, 2)*erf(u)/t + where(x < 0.5, u^3, 2^u)")
    coefficients = [c.astype(np.float32) for c in f.coefficients(X)]
    values = list(VALUES.astype(np.float32))
    with jax.enable_x64():
        traced = jax.jit(lambda c, v: f.linearise(jnp, c, v))(coefficients, values)
    for result in (traced, f.linearise(np, coefficients, values)):
        for actual, expected in zip(jax.tree.leaves(result), jax.tree.leaves(linearise(f)), strict=True):
            assert actual.dtype == np.float32
            np.testing.assert_allclose(actual, expected, rtol=1e-4)


def test_coefficients_are_the_largest_parts_with_no_reads():
    first, second = formula("(sin(x) + t)*u_x - exp(-t)*2").coefficients(X)
    np.testing.assert_allclose([first, second], [np.sin(X[:, 0]) + X[:, 1], 2 * np.exp(-X[:, 1])])


def test_the_untaken_branch_and_the_origin_give_no_nan():
    for text in ("where(u > 0, sqrt(u), 0)", "where(x > 1, log(x - 1)*u, u)", "sqrt(max(u - 1, 0))"):
        assert np.isfinite(np.hstack(jax.tree.leaves(linearise(formula(text))))).all()
    for text in ("abs(q)^2*q", "abs(q)*q", "abs(u)^1.5", "u^(1 + x)"):
        assert not np.hstack(jax.tree.leaves(linearise(formula(text), 0 * VALUES))).any()


def test_each_part_of_a_complex_expression_reads_only_what_it_needs():
    assert [read.component for read in formula("re(1j*q_t + x*q_xx)").reads] == [1, 2]
    assert [read.orders for read in formula("re(1j*q_t + x*q_xx)").reads] == [(2, 0), (0, 1)]


def test_expression_is_the_sympy_form():
    scope = Scope(["x", "t"], UNKNOWNS, {})
    x, u_t, u = sympy.symbols("x u_t u(x=0)", real=True)
    node = scope.expression(Source("u_t - 2*sin(x)*u(x=0)", "test")).item()
    assert scope.formula(node).expression == u_t - 2 * sympy.sin(x) * u

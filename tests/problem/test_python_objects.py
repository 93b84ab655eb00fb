"""SymPy objects and Python functions in a problem."""

import json
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sympy as sp

from pinnate.errors import ProblemError
from pinnate.problem import Problem

x, t = sp.symbols("x t")
DOMAIN = {"x": [0, 1], "t": [0, 1]}
X = np.array([[0.2, 0.9], [0.7, 0.4]])


def fit(equation="u = f", **define):
    return Problem(unknowns=["u"], domain=DOMAIN, equations=[equation], define=define)


def test_sympy_equations_mean_the_same_as_text():
    u = sp.Function("u")(t, x)
    equations = [
        u.diff(t) - u.diff(x, 2),
        (sp.Eq(u, sp.sin(sp.pi * x)), "on t = 0"),
        sp.Eq(u.subs(x, 0), 0),
        sp.Eq(u.diff(x).subs(x, 1), t),
    ]
    text = ["u_t = u_xx", "u = sin(pi*x) on t = 0", "u = 0 on x = 0", "u_x = t on x = 1"]
    given, expected = (Problem(unknowns=["u"], domain=DOMAIN, equations=lines) for lines in (equations, text))
    assert [(e.formula, e.place) for e in given.equations] == [(e.formula, e.place) for e in expected.equations]


@pytest.mark.parametrize(
    "expression",
    [
        (0.1 + 0.2) * x - sp.Rational(2, 3) / (t - 2) ** 3,
        (x**t) ** sp.Rational(1, 3) * (-2) ** 2 * sp.E**-x - (x + 1) * t,
        sp.Piecewise((sp.Abs(x - 1), (x < 0.5) & (t > 0)), (sp.Max(x, t), True)),
        sp.Heaviside(x - t) + sp.cot(x) + sp.erf(x) + sp.Abs(x + sp.I),
    ],
)
def test_sympy_definitions_keep_their_value(expression):
    expected = [float(expression.subs({x: a, t: b})) for a, b in X]
    np.testing.assert_allclose(fit(f=expression).formulas("f").item()(X), expected, rtol=2e-15)


def test_a_sympy_float_keeps_every_digit():
    assert fit(f=sp.Float(0.1 + 0.2)).number("f") == 0.1 + 0.2


def test_an_unsupported_sympy_function_is_named():
    with pytest.raises(ProblemError, match=r"\[define\] f: SymPy's `besselj`"):
        fit(f=sp.besselj(0, x))


def test_a_function_is_differentiated_in_float64_and_under_jit():
    problem = fit("u = 1", k=lambda x, u, c: c * jnp.sin(x) * u**2, c=0.1)
    given, expected = (problem.formulas(f"diff({k}, x)").item() for k in ("k", "c*sin(x)*u^2"))
    values = [np.array([0.3, 0.5]), np.array([2.0, -1.0])]
    reference = jax.tree.leaves(expected.linearise(np, expected.coefficients(X), values))
    np.testing.assert_allclose(given(X, values), reference[0], rtol=1e-14)
    with jax.enable_x64():
        traced = jax.jit(lambda c, v: given.linearise(jnp, c, v))(given.coefficients(X), values)
    np.testing.assert_allclose(jax.tree.leaves(traced), reference, rtol=1e-14)


def test_a_function_may_take_and_return_complex_vectors():
    problem = fit("u = 1", f=lambda P: 1j * P[::-1], P="[x, 1j*t]")
    np.testing.assert_allclose([f(X) for f in problem.formulas("f")], [-X[:, 1], 1j * X[:, 0]])


def test_a_jump_inside_a_function_is_not_differentiated():
    problem = fit("u = 1", k=lambda x, t: jnp.where(x < 0.37, 1, 10) + jnp.abs(t - 0.5))
    problem.formulas("diff(k*u, t)")
    with pytest.raises(ProblemError, match="jumps along `x`"):
        problem.formulas("diff(k*u, x)")


@pytest.mark.parametrize(
    ("function", "says"),
    [(lambda y: y, "parameter `y`"), (lambda x: math.sin(x), "cannot trace"), (lambda x: "x", "cannot trace")],
)
def test_a_bad_function(function, says):
    with pytest.raises(ProblemError, match=says):
        fit(f=function)


def test_a_function_that_jax_cannot_differentiate():
    with pytest.raises(ProblemError, match="cannot differentiate"):
        fit("u = diff(f, x)", f=lambda x: jax.pure_callback(np.sin, x, x, vmap_method="expand_dims"))


def test_a_saved_problem_lacks_only_its_functions():
    problem = fit(f=lambda x, c: c * x, c=lambda: 2.5)
    rebuilt = Problem.from_dict(json.loads(json.dumps(problem.to_dict())))
    assert len(rebuilt.equations) == 1 and rebuilt.number("c") == 2.5 and rebuilt.describe() == problem.describe()
    with pytest.raises(ProblemError, match="`f` was a Python function"):
        rebuilt.formulas("u - f").item().coefficients(X)

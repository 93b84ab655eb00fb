import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pinnate import ProblemError
from pinnate.results.exports import function
from tests.known_solution import known_solution
from tests.made_solutions import assert_same, every_kind, linear_solution, points_in, two_materials, unchecked

X, T = np.linspace(-1, 1, 5), np.linspace(0.25, 2, 5)


@pytest.fixture(params=[True, False], ids=["float64", "float32"])
def tolerance(request):
    with jax.enable_x64(request.param):
        yield 1e-13 if request.param else 1e-6


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


def test_jit_vmap_and_derivatives_of_any_order(tolerance):
    u = function(known_solution(), "u")
    assert_allclose(jax.jit(u)(X[:, None], t=T), X[:, None] ** 2 * T, atol=tolerance)
    assert_allclose(jax.jit(jax.vmap(jax.grad(u, (0, 1))))(X, T), [2 * X * T, X**2], atol=tolerance)
    assert_allclose(jax.vmap(jax.jacfwd(jax.hessian(u), 1), (0, None))(X, 1.0), 2, atol=tolerance)
    assert_allclose(jax.grad(lambda a: u(a * X, a).sum())(0.5), 0.75 * (X**2).sum(), atol=tolerance)


def test_vectors_complex_values_and_nan(tolerance):
    pair = function(known_solution(), "[w^2, u]")
    assert_allclose(pair(0.5, 2), [(0.5 + 2j) ** 2, 0.5], atol=4 * tolerance)
    assert_allclose(jax.jacfwd(pair)(0.5, 2), [1 + 4j, 2], atol=tolerance)
    assert np.isnan(pair(1.1, 1)).all() and pair(np.zeros(0), 1).shape == (0, 2)


def test_a_branch_that_is_not_taken_leaves_no_nan_in_a_gradient(x64):
    assert_allclose(jax.grad(function(known_solution(), "where(x > 0, sqrt(x), u)"))(-0.5, 2.0), -2)


@pytest.mark.parametrize("name", ["corrections", "windows", "wedge", "onset"])
def test_it_matches_evaluate(x64, name):
    solution = every_kind()[name]
    u, at = function(solution, "u"), points_in(solution.problem)
    values, slopes = jax.jit(jax.vmap(jax.value_and_grad(u)))(*at.values())
    assert_same(np.asarray(values), solution.evaluate("u", **at))
    assert_same(np.asarray(slopes), solution.evaluate("u_x", **at))
    assert "callback" not in str(jax.make_jaxpr(u)(*at.values()))


def test_regions_and_normals(tolerance):
    slopes = jax.vmap(jax.grad(function(two_materials(), "k*u")))(jnp.array([0.5, 1, 1.5]), jnp.full(3, 0.5))
    assert_allclose(slopes, [5, -1, np.nan], atol=tolerance)
    assert_allclose(function(two_materials(), "dn(u)")(jnp.array([0, 1, 2.0]), 0.5), [1, np.nan, -1], atol=tolerance)


def test_parameters_and_coordinates_left_out(tolerance):
    solution = linear_solution(unchecked(domain={"x": [0, 0.1]}, parameters={"a": [0.7, 2]}), [1, 2, 3])
    assert_allclose(jax.grad(lambda a: function(solution, "u^2")(x=0.1, a=a))(0.7), 6 * 3.3, rtol=tolerance)
    assert_allclose(jax.grad(lambda a: function(solution, "integral(u)")(a=a))(1.0), 0.3, rtol=tolerance)
    assert_allclose(function(solution, "u(x=0, a=1)")(), 4, rtol=tolerance)


def test_single_precision_rounds_only_the_result():
    solution = linear_solution(unchecked(domain={"x": [0, 1]}), [1e9, 1])
    with jax.enable_x64(False):
        value = function(solution, "u - 1e9")(0.25)
        assert (value.dtype, value, jax.config.jax_enable_x64) == (np.float32, 0.25, False)


@pytest.mark.parametrize(
    ("positions", "named", "says"),
    [
        ((0,), {}, "depends on t"),
        ((0, 1, 2), {}, "once"),
        ((0, 1), {"x": 0}, "once"),
        ((0, 1), {"y": 0}, "not a coordinate"),
        ((1j, 1), {}, "real"),
    ],
)
def test_bad_calls(positions, named, says):
    with pytest.raises(ProblemError, match=says):
        function(known_solution(), "u")(*positions, **named)

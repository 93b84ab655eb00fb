import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import interpolate

from pinnate import ProblemError
from pinnate.language import lookup
from pinnate.language.lookup import Lookup, LookupFault

KNOTS = np.array([-1.0, -0.7, 0, 0.1, 0.9, 2]), np.array([300.0, 310, 350, 420, 500]), np.array([0, 1, 3, 4]) * 1e-6


def gridded(count, cubic):
    """A table of random values in shuffled rows, those values on the grid, and points within it."""
    rng, knots = np.random.default_rng(count), KNOTS[:count]
    values = rng.normal(size=[len(k) for k in knots])
    order = rng.permutation(values.size)
    by = [axis.ravel()[order] for axis in np.meshgrid(*knots, indexing="ij")]
    points = [np.r_[k[0], k[-1], k[2], rng.uniform(k[0], k[-1], 50)] for k in knots]
    return Lookup.of("k", by, values.ravel()[order], cubic), values, points


def scattered(count, function):
    """A table on the corners of a box and random points in it, those points, and others."""
    rng, size = np.random.default_rng(0), np.array([1.0, 1e3, 1e-3])[:count]
    points = np.r_[list(itertools.product([0, 1], repeat=count)), rng.random((60, count))] * size
    return Lookup.of("k", points.T, function(points / size), False), points, rng.random((200, count)) * size


def differentiated(table, orders):
    for axis, order in enumerate(orders):
        for _ in range(order):
            table = table.derivative(axis)
    return table


def test_linear_in_one_argument():
    table, values, (x,) = gridded(1, False)
    assert_allclose(table.evaluate(np, [x]), np.interp(x, KNOTS[0], values), atol=1e-14)
    middles = (KNOTS[0][1:] + KNOTS[0][:-1]) / 2
    assert_allclose(table.derivative(0).evaluate(np, [middles]), np.diff(values) / np.diff(KNOTS[0]))
    assert differentiated(table, [2]).evaluate(np, [x]).tolist() == [0] * len(x)
    assert (table.name, table.ranges, table.knots[0].tolist()) == ("k", ((-1, 2),), KNOTS[0].tolist())


@pytest.mark.parametrize("order", range(5))
def test_cubic_in_one_argument_is_the_not_a_knot_spline(order):
    table, values, (x,) = gridded(1, True)
    expected = interpolate.CubicSpline(KNOTS[0], values, bc_type="not-a-knot")(x, order)
    assert_allclose(differentiated(table, [order]).evaluate(np, [x]), expected, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("count", [2, 3])
def test_multilinear(count):
    table, values, points = gridded(count, False)
    expected = interpolate.RegularGridInterpolator(KNOTS[:count], values)(np.transpose(points))
    assert_allclose(table.evaluate(np, points), expected, atol=1e-13)


@pytest.mark.parametrize("orders", [(0, 0), (1, 0), (1, 2)])
def test_bicubic(orders):
    table, values, points = gridded(2, True)
    expected = interpolate.RectBivariateSpline(*KNOTS[:2], values).ev(*points, *orders)
    assert_allclose(differentiated(table, orders).evaluate(np, points), expected, rtol=1e-9, atol=1e-13)


def test_tricubic_is_exact_for_a_cubic():
    by = [axis.ravel() for axis in np.meshgrid(*KNOTS)]
    table, (x, y, z) = Lookup.of("k", by, by[0] ** 3 * by[1] ** 2 * by[2] ** 3, True), gridded(3, True)[2]
    assert_allclose(table.evaluate(np, [x, y, z]), x**3 * y**2 * z**3, atol=1e-22)
    assert_allclose(differentiated(table, [1, 1, 2]).evaluate(np, [x, y, z]), 36 * x**2 * y * z, atol=1e-12)


@pytest.mark.parametrize("cubic", [False, True])
def test_beyond_the_range_it_follows_the_end_slope(cubic):
    table, values, _ = gridded(1, cubic)
    slopes = interpolate.make_interp_spline(KNOTS[0], values, 3 if cubic else 1)([-1, 2], 1)
    beyond = [np.array([-3.0, 7.0])]
    assert_allclose(table.evaluate(np, beyond), values[[0, -1]] + slopes * [-2, 5])
    assert_allclose(table.derivative(0).evaluate(np, beyond), slopes)
    assert_allclose(differentiated(table, [2]).evaluate(np, beyond), 0)
    assert table.covers([[-1.001, -1 - 1e-15, 0, 2 + 1e-15, 2.001, np.nan]]).tolist() == [0, 1, 1, 1, 0, 0]


def test_arguments_broadcast_and_keep_their_precision():
    table = Lookup.of("k", [[0, 0, 1, 1], [0, 2, 0, 2]], [0, 2, 1, 3], False)
    x, y = np.float32([[0.25], [0.5]]), np.float32([0, 1, 3])
    assert_allclose(table.evaluate(np, [x, y]), x + y, strict=True)
    assert table.evaluate(np, [1, 0.5]) == 1.5
    assert differentiated(table, [2, 0]).evaluate(np, [x, y]).shape == (2, 3)
    assert table.covers([x, y]).tolist() == [[True, True, False]] * 2


@pytest.mark.parametrize(("count", "cubic"), [(1, False), (1, True), (2, True)])
def test_jax_compiles_it_and_finds_the_same_slope(count, cubic):
    table, _, points = gridded(count, cubic)
    points[0] = np.r_[points[0][:-1], 5]
    with jax.enable_x64():
        value, slope = jax.jit(jax.vmap(jax.value_and_grad(lambda *args: table.evaluate(jnp, args))))(*points)
    assert_allclose(value, table.evaluate(np, points), atol=1e-12)
    assert_allclose(slope, table.derivative(0).evaluate(np, points), atol=1e-11)


def test_derivatives_are_equal_in_any_order_and_less_smooth():
    cubic, linear = gridded(2, True)[0], gridded(2, False)[0]
    mixed = cubic.derivative(0).derivative(1)
    assert len({mixed, cubic.derivative(1).derivative(0)}) == 1
    assert len({cubic, linear, mixed, cubic.derivative(0)}) == 4
    assert [table.smoothness for table in (cubic, mixed, mixed.derivative(0), linear)] == [2, 1, 0, 0]
    assert linear.derivative(1).smoothness == -1


def test_a_grid_with_rounded_coordinates_is_still_a_grid():
    table = Lookup.of("k", [[0, 1e-17, 0.3, 0.1 + 0.2], [0, 1, 0, 1]], [0, 0, 0, 1], False)
    assert_allclose(table.evaluate(np, [0.15, 0.5]), 0.25)


@pytest.mark.parametrize("count", [2, 3])
def test_scattered_points(count):
    def function(points):
        return np.sin(3 * points).prod(axis=1)

    table, points, at = scattered(count, function)
    expected = interpolate.griddata(points, function(points / points.max(axis=0)), at, rescale=True)
    assert_allclose(table.evaluate(np, at.T), expected, atol=1e-12)
    with jax.enable_x64():  # With this many points, JAX calls back from another thread.
        compiled = jax.jit(jax.vmap(lambda *args: table.evaluate(jnp, args)))
        assert_allclose(compiled(*np.tile(at.T, 500)), np.tile(expected, 500), atol=1e-12)
    assert table.covers(at.T).all() and table.covers(points.T).all()
    assert (table.smoothness, table.derivative(0).smoothness) == (0, -1)


def test_scattered_points_of_a_plane_give_that_plane_everywhere():
    table, _, at = scattered(2, lambda points: 1 + points @ [2, 3])
    x, y = (4 * at - [2, 2e3]).T
    assert_allclose(table.evaluate(np, [x, y]), 1 + 2 * x + 3e-3 * y, atol=1e-10)
    assert_allclose(table.derivative(1).evaluate(np, [x, y]), 3e-3)
    assert_allclose(differentiated(table, [1, 1]).evaluate(np, [x, y]), 0)


def test_scattered_points_cover_only_their_hull():
    table = Lookup.of("k", [[0, 1, 0], [0, 0, 1]], [1, 2, 3], False)
    assert table.covers([[0.2, 0.5 + 1e-9, 0.501, np.nan], 0.5]).tolist() == [True, True, False, False]


def test_a_repeated_row_must_agree():
    assert Lookup.of("k", [[1, 0, 1]], [0.3, 0, 0.1 + 0.2], False).knots[0].tolist() == [0, 1]
    with pytest.raises(LookupFault, match=r"`k\(2\)` is 7 here, but 5 in an earlier row") as caught:
        Lookup.of("k", [[2, 0, 1, 2, 0]], [5, 1, 1, 7, 3], False)
    assert caught.value.index == 3


@pytest.mark.parametrize(
    ("by", "cubic", "says"),
    [
        ([[]], False, "at least 2"),
        ([[1, 1]], False, "at least 2"),
        ([[0, 1, 2]], True, "at least 4"),
        ([[0, 1, 2], [5, 5, 5]], False, "at least 2"),
        ([[0, 1, 2, 3], [0, 2, 4, 6]], False, "one line"),
        ([[0, 1, 2, 3], [0, 3, 1, 2]], True, "cannot be cubic"),
        ([[0, 1, 2, 3, 4], [0, 3, 1, 2, 9]], False, "limit for scattered points"),
        ([[0, 1]] * 4, False, "from 1 to 3"),
    ],
)
def test_rows_that_make_no_function(monkeypatch, by, cubic, says):
    monkeypatch.setitem(lookup.MOST_SCATTERED, 2, 4)
    with pytest.raises(ProblemError, match=says):
        Lookup.of("k", by, np.ones(len(by[0])), cubic)

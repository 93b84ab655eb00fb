from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from pinnate.fields import LocalField, Modes, SpectralField, Sum, Wedge, lowest_degrees
from pinnate.networks import Inputs, Ramp, Streams
from pinnate.solver.start import with_inputs
from tests.plain_network import NAMES, assert_close, forward, random_field, random_points

X = random_points()
STREAMS = Streams.covering([(2, 0), (1, 1)])


def complex_step(function, weights, move):
    """A directional derivative with no cancellation, so exact to rounding."""
    return function(weights + 1e-30j * move).imag * 1e30


@pytest.mark.parametrize("most", [1, 40, 10_000])
@pytest.mark.parametrize("name", NAMES)
def test_a_tangent_field_is_the_derivative_along_its_weights(name, most):
    field, rng = random_field(name, 4, periodic=True), np.random.default_rng(2)
    tangent = field.tangent(most)
    assert len(tangent.weights) <= max(most, field.network.layers[-1].size)
    assert (len(tangent.weights) == len(field.weights)) == (most == 10_000)
    tangent = tangent.with_weights(rng.normal(size=len(tangent.weights)))
    move = np.pad(tangent.weights, (len(field.weights) - len(tangent.weights), 0))
    got = tangent.at(X, STREAMS)
    assert_close(got[0], complex_step(partial(forward, field, x=X, xp=np), field.weights, move))
    assert_close(got, complex_step(lambda weights: field.with_weights(weights).at(X, STREAMS), field.weights, move))


@pytest.mark.parametrize("name", NAMES)
def test_a_tangent_fields_rows_are_its_basis_functions(name):
    tangent = random_field(name, 3).tangent(60)
    cotangent = np.random.default_rng(3).normal(size=(len(STREAMS), len(X), 2))
    basis = np.array([tangent.with_weights(unit).at(X, STREAMS) for unit in np.eye(len(tangent.weights))])
    _, pullback = tangent.linearise(np, tangent.weights, tangent.prepare(X, STREAMS), STREAMS)
    assert_close(np.concatenate(pullback(cotangent, True), axis=1), np.einsum("wspc,spc->pw", basis, cotangent))
    assert_close(np.concatenate(pullback(cotangent, False)), np.einsum("wspc,spc->w", basis, cotangent))


@pytest.mark.parametrize("skip_every", [1, 2, 3])
@pytest.mark.parametrize("name", NAMES)
def test_widening_keeps_the_function(name, skip_every):
    narrow, donor = (random_field(name, 4, skip_every=skip_every, width=width, seed=width) for width in (3, 5))
    wide = narrow.enlarged(donor.network, narrow.inputs, donor.weights)
    assert wide.network.width == 5
    assert_close(wide.at(X, STREAMS), narrow.at(X, STREAMS))


def test_a_periodic_field_repeats_with_all_its_derivatives():
    field = random_field(periodic=True)
    assert_close(field.at(X + [3, 0], STREAMS), field.at(X, STREAMS))


def test_a_field_is_constant_along_a_coordinate_that_it_does_not_take():
    field = replace(random_field(), inputs=Inputs((1,), (0.0,), (0.5,), (True,)))
    jets = field.at(X, STREAMS)
    assert_close(jets[0], forward(field, field.weights, X, np))
    assert [bool(jet.any()) for jet in jets] == [orders[0] == 0 for orders in STREAMS.orders]


def test_a_sum_adds_its_parts_and_lines_up_their_weights():
    a, b = random_field(seed=1), random_field("highway", seed=2)
    total = Sum.of(Sum((a,)), b)
    assert total.parts == (a, b)
    moved = total.with_weights(np.concatenate([0.5 * a.weights, -b.weights]))
    assert_close(moved.at(X, STREAMS)[0], forward(a, 0.5 * a.weights, X, np) + forward(b, -b.weights, X, np))
    move = np.random.default_rng(4).normal(size=len(total.weights))
    jets, pullback = total.linearise(np, total.weights, total.prepare(X, STREAMS), STREAMS)
    slope = complex_step(lambda weights: total.with_weights(weights).at(X, STREAMS), total.weights, move)
    assert np.concatenate(pullback(jets, False)) @ move == pytest.approx((slope * jets).sum(), rel=1e-11)


def test_further_inputs_keep_the_function():
    field = Sum((random_field(),))
    extended = with_inputs(field, [Ramp(0, float(X[:, 0].mean()), 1.0, 3)])
    assert len(extended.weights) > len(field.weights)
    assert_close(extended.at(X, STREAMS), field.at(X, STREAMS))


def test_merging_joins_parts_on_the_same_functions_and_no_others():
    rng, network, other = np.random.default_rng(3), random_field(seed=1), random_field(seed=2)
    modes, spread = (Modes(0, -1.0, 2.0, False), Modes(1, 0.0, 0.5, True)), np.ones_like(network.spread)
    wedge = Wedge((0, 1), (-2.0, -1.0), ((0.1, 0.0), (0.0, 0.1)), ((0.6, 0.0),), 0, 0.8)
    parts = [network.tangent(1000), network.tangent(1000), network.tangent(1), other.tangent(1000)]
    for axes, own, reach in ((modes, spread, 1), (modes, spread, 4), (modes[::-1], spread, 1), (modes, 2 * spread, 1)):
        parts.append(SpectralField(axes, lowest_degrees([1, reach], 9), own, np.zeros(9 * len(own))))
    for chart, count in ((wedge, 3), (wedge, 7), (replace(wedge, shift=1), 3)):
        parts.append(LocalField((), np.arange(count)[:, None], spread, np.zeros(count * len(spread)), chart))
    total = Sum((network, *(part.with_weights(rng.normal(size=len(part.weights))) for part in parts)))
    assert len(total.merged().parts) == len(total.parts) - 3
    assert_close(total.merged().at(X, STREAMS), total.at(X, STREAMS))

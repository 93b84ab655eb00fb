import itertools
import math

import numpy as np
import pytest
from numpy.polynomial import Chebyshev

from pinnate.fields import Modes, SpectralField, lowest_degrees
from pinnate.networks import Streams
from tests.plain_network import assert_close

MODES = Modes(0, -1.0, 2.0, False), Modes(1, 0.0, 0.5, True), Modes(2, 1.0, 5.0, False)
X = np.random.default_rng(0).uniform([-1, 0, 1], [2, 0.5, 5], (6, 3))
STREAMS = Streams.covering([(4, 0, 0), (1, 2, 1), (0, 3, 0)])


def mode(modes, degree, order):
    x = X[:, modes.axis]
    if not modes.periodic:
        return Chebyshev.basis(degree, (modes.low, modes.high)).deriv(order)(x)
    rate = (degree + 1) // 2 * 2 * np.pi / (modes.high - modes.low)
    wave = np.sin if degree % 2 else np.cos
    return rate**order * wave(rate * (x - (modes.low + modes.high) / 2) + order * np.pi / 2)


def basis(field):
    """The jets of each weight's function, in the shape (weights, streams, points, components)."""
    functions = np.zeros((len(field.degrees), len(STREAMS), len(X)))
    for (k, degrees), (s, orders) in itertools.product(enumerate(field.degrees), enumerate(STREAMS.orders)):
        if sum(orders) == sum(orders[modes.axis] for modes in field.modes):
            factors = [mode(m, degree, orders[m.axis]) for m, degree in zip(field.modes, degrees, strict=True)]
            functions[k, s] = np.prod(factors, axis=0) / math.prod(map(math.factorial, orders))
    return np.einsum("ksp,oc->okspc", functions, field.spread).reshape(-1, len(STREAMS), len(X), 3)


@pytest.mark.parametrize("axes", [(0,), (1,), (0, 1), (1, 2), (0, 1, 2)])
def test_values_derivatives_and_rows_match_the_series(axes):
    rng, count = np.random.default_rng(1), 15
    degrees = lowest_degrees([1.0] * len(axes), count)
    field = SpectralField(tuple(MODES[a] for a in axes), degrees, rng.normal(size=(2, 3)), rng.normal(size=2 * count))
    functions = basis(field)
    jets, pullback = field.linearise(np, field.weights, field.prepare(X, STREAMS), STREAMS)
    for got, expected in zip(jets, np.tensordot(field.weights, functions, 1), strict=True):
        assert_close(got, expected)
    cotangent = rng.normal(size=jets.shape)
    cotangent[2] = 0
    rows = np.einsum("wspc,spc->pw", functions, cotangent)
    assert_close(np.concatenate(pullback(cotangent, True), axis=1), rows)
    assert_close(np.concatenate(pullback(cotangent, False)), rows.sum(axis=0))
    assert_close(np.concatenate(pullback(0 * cotangent, True), axis=1), 0 * rows)


@pytest.mark.parametrize(("reach", "power"), [([1.0, 3.0], 2), ([2.0, 1.0, 1.5], 2), ([1.0, 1.0, 2.0, 1.0], 1)])
def test_the_lowest_degrees_are_those_that_a_full_search_finds(reach, power):
    def costs(degrees):
        return np.sort(((np.array(degrees) / reach) ** power).sum(axis=1))

    degrees = lowest_degrees(reach, 30)
    assert len(np.unique(degrees, axis=0)) == 30
    assert_close(costs(degrees), costs(list(itertools.product(range(14), repeat=len(reach))))[:30])

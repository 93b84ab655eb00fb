import numpy as np
import pytest

from pinnate.networks import Block, Corner, Decay, Front, Inputs, Onset, Ramp, Rim, Root, Spot, Streams

PERIODIC = [  # along the first axis
    Onset(0, 0.1, 1.0, 1, 0.0, 0.5, 1.0, 1, False, 1.0),
    Onset(0, 0.9, -1.0, 1, 0.0, 0.5, 1.0, 1, False, -1.0, 1 / 3),
    Ramp(0, 0.05, 0.5, 2, 0.0, 1.0),
    Ramp(0, 0.05, 0.5, 1, 0.01, 1.0),
    Corner((0, 1), (0.4, 0.0), (1.0, 2.0), 0.5, 1.0),
    Corner((0, 1), (0.4, 1.0), (1.0, -1.0), 1.0, 1.0, True),
]
FEATURES = [
    Onset(1, 0.0, 1.0, 0, 0.0, 0.5, 1.0, 1, False),
    Onset(1, 0.0, 1.0, 0, 1.0, 0.5, 1.0, -1, False),
    Onset(1, 0.05, 1.0, 0, 0.4, 0.5, 1.0, 0, False),
    Onset(1, 0.0, 1.0, 0, 0.0, 0.5, 1.0, 0, True),
    Corner((0, 1), (1.0, 0.0), (-1.0, 2.0), 1.0),
    Corner((0, 1), (0.5, 1.0), (1.0, -1.0), 0.5),
    Decay(0, 1.0, -0.2),
    Ramp(0, 0.05, 0.5, 2),
    Ramp(0, 0.05, 0.5, 2, 0.01),
    Rim((0, 1), (0.5, 0.5), (1.0, 2.0), ((1.0, 0.1, 0.0), (0.0, -1.0, 0.2), (0.0, 0.0, -1.0)), 2),
    Spot((0, 1), (0.3, 0.6), (0.2, 0.3), (0.0, 1.0), 5.0),
    Onset(1, 1.0, -1.0, 0, 0.4, 0.5, 1.0, 0, False),
    *(Block((0, 1), ((0.05, 0.05, 1.0), (0.9, 0.05, -1.0)), (1.0, 2.0), order) for order in (2, 4)),
    Front(Ramp(0, 0.3, 1.0, 3, 0.0, 2.0), 1, 0.1, -1.7),
    Root(0, 1.0, -1.0, 1 / 3),
    *PERIODIC,
]


def inputs(feature):
    return Inputs((0, 1), (0.0, 0.0), (1.0, 1.0), (False, False), (feature,))


@pytest.mark.parametrize("feature", FEATURES, ids=repr)
def test_each_stream_is_the_slope_of_the_one_below(feature):
    x = np.random.default_rng(0).uniform(0.15, 0.85, (40, 2))
    streams, step = Streams.covering([(3, 1), (0, 2)]), 1e-6

    def derivatives(x):
        return inputs(feature).jets(x, streams) * np.array(streams.factorials)[:, None, None]

    for axis, unit in enumerate(np.eye(2, dtype=int)):
        slopes = (derivatives(x + step * unit) - derivatives(x - step * unit)) / (2 * step)
        for orders, stream in streams.index.items():
            if orders[axis]:
                below = slopes[streams.index[tuple(np.subtract(orders, unit))]]
                np.testing.assert_allclose(derivatives(x)[stream], below, atol=1e-6 * (1 + np.abs(below).max()))


@pytest.mark.parametrize("feature", FEATURES, ids=repr)
def test_values_are_modest_even_at_the_singular_points(feature):
    x = np.stack(np.meshgrid([0, 0.05, 0.4, 0.5, 1], [0, 0.05, 1]), axis=-1).reshape(-1, 2)
    assert np.abs(inputs(feature).jets(x, Streams.covering([(0, 0)]))).max() < 20


def test_a_periodic_onset_joins_smoothly():
    ends, streams = np.array([[0.0, 0.3], [1.0, 0.3]]), Streams.covering([(3, 1)])
    jets = inputs(FEATURES[3]).jets(ends, streams)[..., 2:]
    np.testing.assert_allclose(jets[:, 0], jets[:, 1], atol=1e-10)


@pytest.mark.parametrize("feature", PERIODIC, ids=repr)
def test_a_periodic_input_joins_smoothly(feature):
    jets = inputs(feature).jets(np.array([[0.0, 0.3], [1.0, 0.3]]), Streams.covering([(3, 1)]))[..., 2:]
    np.testing.assert_allclose(jets[:, 0], jets[:, 1], atol=1e-9)


@pytest.mark.parametrize(
    ("order", "operator", "size"),
    [(2, {(2, 0): 2, (0, 2): 2}, np.pi), (4, {(4, 0): 24, (2, 2): 8, (0, 4): 24}, 12 * np.pi)],
)
def test_a_block_is_the_potential_of_its_quadrants(order, operator, size):
    x, streams = np.random.default_rng(0).uniform(-1, 1, (20, 2)), Streams.covering(operator)
    block = Block((0, 1), ((0.0, 0.0, 1.0),), (1.0, 1.0), order)
    (jet,) = block.jets(x, streams)
    source = sum(factor * jet[streams.index[orders]] for orders, factor in operator.items())
    np.testing.assert_allclose(source, size * np.sign(x.prod(axis=1)))
    lower = Streams.covering([(order - 1, 0), (0, order - 1)])
    for axis in range(2):  # and it has no line source on the edges
        sides = (block.jets(np.where(np.arange(2) == axis, step, x), lower)[0] for step in (-1e-9, 1e-9))
        np.testing.assert_allclose(*sides, atol=1e-6)

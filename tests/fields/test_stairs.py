import numpy as np
import pytest

from pinnate.fields import Stairs
from pinnate.networks import Streams


@pytest.mark.parametrize("order", range(5))
def test_each_derivative_is_the_slope_of_the_one_below_and_one_is_a_bell(order):
    stairs, streams = Stairs((0,), np.array([0.5]), np.array([0.04]), 2.0, order), Streams.covering([(5,)])
    x, step = np.linspace(0, 1, 101)[:, None], 1e-7

    def derivatives(x):
        return np.array(stairs.functions(x, streams, 1)) * np.array(streams.factorials)[:, None, None]

    slopes = (derivatives(x + step) - derivatives(x - step)) / (2 * step)
    for own, slope in zip(derivatives(x)[1:], slopes, strict=False):
        np.testing.assert_allclose(own, slope, atol=1e-6 * np.abs(slope).max())
    bell = np.exp(-(((x - 0.5) / 0.04) ** 2)) / (0.02**0.5 * 2.0**order)
    np.testing.assert_allclose(derivatives(x)[order], bell, atol=1e-12)

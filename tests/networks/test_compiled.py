"""JAX's compiled kernels against the same kernels in NumPy."""

import jax
import numpy as np
import pytest

from pinnate.arrays import bind, cast
from pinnate.networks import Streams
from tests.plain_network import NAMES, assert_close, random_field, random_points

STREAMS = Streams.covering([(2, 0), (0, 1)])


def kernel_of(field, streams=STREAMS, per_point=True):
    def kernel(xp, weights, prepared):
        jets, pullback = field.linearise(xp, weights, prepared, streams)
        return jets, xp.concatenate(pullback(jets, per_point), axis=-1)

    return kernel


def assert_compiled_equals_eager(kernel, *arrays):
    eager = bind(kernel, False)(*arrays)
    compiled = bind(kernel, True)(*cast(arrays, np.dtype("float64"), True))
    for got, expected in zip(compiled, eager, strict=True):
        assert got.dtype == np.float64
        assert_close(got, expected)


@pytest.mark.parametrize(("name", "depth", "skip_every"), [("highway", 3, 1), ("resnet", 7, 3), ("sqr-resnet", 6, 2)])
def test_compiled_loops_over_layers_keep_the_order_of_the_weights(name, depth, skip_every):
    field = random_field(name, depth, skip_every=skip_every)
    assert_compiled_equals_eager(kernel_of(field), field.weights, field.prepare(random_points(), STREAMS))


def test_a_network_on_one_batch_above_16384_points():
    field = random_field()
    prepared = field.prepare(random_points(16_500), STREAMS)
    assert_compiled_equals_eager(kernel_of(field, per_point=False), field.weights, prepared)


def test_the_installed_jax_sums_a_large_batch_correctly():
    # JAX 0.10.2 gets this wrong on the CPU from 16,385 rows on.
    rng = np.random.default_rng(0)
    matrix, x = rng.normal(size=(3, 3)), rng.normal(size=(20_000, 3))
    with jax.enable_x64(True):
        jitted = jax.jit(jax.vmap(lambda row: jax.numpy.sum((matrix @ row) ** 2)))(x)
    assert_close(jitted, ((x @ matrix.T) ** 2).sum(axis=1))


def test_the_callers_precision_is_left_alone():
    with jax.enable_x64(False):
        result = bind(lambda xp, x: x + 1e-12, True)(cast(np.ones(1), np.dtype("float64"), True))
        assert jax.numpy.ones(1).dtype == np.float32
    assert result[0] == 1 + 1e-12
    before = jax.config.jax_enable_x64
    bind(lambda xp, x: x, True)(np.ones(1))
    assert jax.config.jax_enable_x64 == before


@pytest.mark.parametrize("name", NAMES)
def test_depth_does_not_lengthen_the_program(name):
    def length(depth):
        field = random_field(name, depth)
        kernel = kernel_of(field, per_point=False)
        arrays = field.weights, field.prepare(random_points(), STREAMS)
        return str(jax.make_jaxpr(lambda *own: kernel(jax.numpy, *own))(*arrays)).count(" = ")

    assert length(30) < 1.5 * length(5)  # an even depth leaves one layer outside the loop

"""The networks written out from their equations, with none of pinnate's numerical code: the tests' reference."""

from types import SimpleNamespace

import jax
import jax.numpy as jnp
import mpmath
import numpy as np

from pinnate.fields import NetworkField
from pinnate.networks import Inputs, Network

NAMES = ["plain", "highway", "resnet", "simple-highway", "sqr-resnet"]
ACTIVATIONS = ["tanh", "sin", "sigmoid", "silu"]
MPMATH = SimpleNamespace(
    **{name: np.vectorize(getattr(mpmath, name), otypes=[object]) for name in ("tanh", "sin", "cos", "exp")},
    stack=np.stack,
)


def random_field(name="sqr-resnet", depth=3, activation="tanh", skip_every=2, periodic=False, seed=0, width=3):
    """Two components of (x, t) on [-1, 2] × [0, 0.5], with no weight, bias or scale at a special value."""
    rng = np.random.default_rng(seed)
    inputs = Inputs((0, 1), (-1.0, 0.0), (2.0, 0.5), (periodic, False))
    network = Network(name, len(inputs), 2, depth, width, activation, skip_every)
    weights = rng.uniform(-0.9, 0.9, network.size) / width**0.5
    return NetworkField(network, inputs, rng.normal(size=2), rng.normal(size=(2, 2)), weights)


def random_points(count=4, seed=0):
    return np.random.default_rng(seed).uniform([-1, 0], [2, 0.5], (count, 2))


def forward(field, weights, x, xp=jnp):
    """The field's components at the points `x`."""
    net, inputs, used = field.network, field.inputs, 0

    def affine(q, fan_out):
        nonlocal used
        start, used = used, used + (q.shape[1] + 1) * fan_out
        matrix = weights[start:used].reshape(-1, fan_out)
        return q @ matrix[:-1] + matrix[-1]

    def sigmoid(h):
        return 1 / (1 + xp.exp(-h))

    sigma = {"tanh": xp.tanh, "sin": xp.sin, "sigmoid": sigmoid, "silu": lambda h: h * sigmoid(h)}[net.activation]
    features = []
    for axis, low, high, periodic in zip(inputs.axes, inputs.low, inputs.high, inputs.periodic, strict=True):
        unit = 2 * (x[:, axis] - low) / (high - low) - 1
        features += [xp.sin(np.pi * unit), xp.cos(np.pi * unit)] if periodic else [unit]
    q = xp.stack(features, axis=1)
    for k in range(net.depth):
        h = affine(q, net.width)
        # The first layer changes the width, so nothing can be carried past it.
        match "plain" if k % net.skip_every or (k == 0 and net.name in ("highway", "resnet")) else net.name:
            case "plain":
                q = sigma(h)
            case "highway":
                q = sigma(h) * sigmoid(affine(q, net.width)) + q * sigmoid(affine(q, net.width))
            case "resnet":
                q = sigma(h) + q
            case "simple-highway":
                q = sigma(h) + h
            case "sqr-resnet":
                q = sigma(h) + h**2
            case "gated":  # the rule that a test adds as a user would
                q = xp.sin(h * affine(q, net.width)) - (1 - h) ** 3 / 4
    outputs = affine(q, net.outputs)
    assert used == len(weights)
    return field.offset + outputs @ field.spread


def derivative(function, orders):
    """A derivative of a function of points, by nested `jax.jvp`."""

    def along(inner, axis):
        return lambda x: jax.jvp(inner, (x,), (jnp.zeros_like(x).at[:, axis].set(1),))[1]

    for axis, order in enumerate(orders):
        for _ in range(order):
            function = along(function, axis)
    return function


def assert_close(got, expected, tolerance=1e-11):
    """Equal but for rounding, relative to the largest entry."""
    expected = np.asarray(expected)
    assert np.shape(got) == expected.shape and np.isfinite(expected).all()
    np.testing.assert_allclose(got, expected, rtol=0, atol=tolerance * np.abs(expected).max())

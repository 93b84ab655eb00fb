"""Taylor-mode derivatives and back-propagation, against a plain forward pass differentiated by other means."""

from functools import partial

import jax
import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pinnate
from pinnate.networks import ACTIVATIONS, NETWORKS, Streams
from tests import plain_network
from tests.plain_network import MPMATH, NAMES, assert_close, derivative, forward, random_field, random_points

X = random_points()
quick = partial(settings, deadline=None, derandomize=True, database=None)


@pytest.fixture(autouse=True, scope="module")
def _double_precision():
    with jax.enable_x64(True):
        yield


def fields(name):
    return st.builds(
        random_field,
        name=st.just(name),
        depth=st.integers(1, 7),
        activation=st.sampled_from(plain_network.ACTIVATIONS),
        skip_every=st.integers(1, 3),
        periodic=st.booleans(),
        seed=st.integers(0, 1000),
    )


def taylor(field, orders, x=X):
    streams = Streams.covering([orders])
    return field.at(x, streams)[streams.index[orders]] * streams.factorials[streams.index[orders]]


def nested(field, orders, weights=None):
    return derivative(partial(forward, field, field.weights if weights is None else weights), orders)(X)


def test_the_reference_covers_every_activation():
    assert sorted(ACTIVATIONS) == sorted(plain_network.ACTIVATIONS)


@pytest.mark.parametrize("activation", plain_network.ACTIVATIONS)
@pytest.mark.parametrize("name", NAMES)
def test_each_network_and_activation_at_each_spacing_of_skips(name, activation):
    for skip_every, orders in ((1, (0, 1)), (2, (2, 0)), (3, (1, 1))):
        field = random_field(name, 4, activation, skip_every, periodic=skip_every == 2)
        assert_close(taylor(field, orders), nested(field, orders))


@pytest.mark.parametrize("name", NAMES)
@quick(max_examples=6)
@given(data=st.data(), orders=st.sampled_from([(2, 1), (0, 0), (3, 0), (1, 2), (0, 3)]))
def test_derivatives_match_nested_jvp(name, data, orders):
    field = data.draw(fields(name))
    assert_close(taylor(field, orders), nested(field, orders))


def test_a_biharmonic_term_matches_nested_jvp():
    field = random_field(periodic=True)
    assert_close(taylor(field, (2, 2)), nested(field, (2, 2)))


@pytest.mark.parametrize("name", NAMES)
@quick(max_examples=6)
@given(data=st.data(), orders=st.sampled_from([(12, 0), (0, 12), (7, 5), (1, 11), (5, 0), (3, 4)]))
def test_high_derivatives_match_differences_in_many_digits(name, data, orders):
    # The work of nested `jax.jvp` triples with each order, so it cannot reach these.
    field = data.draw(fields(name))

    def first_component(*point):
        return forward(field, field.weights, np.array([point], object), MPMATH)[0, 0]

    expected = float(mpmath.diff(first_component, tuple(map(mpmath.mpf, X[0])), orders))
    assert taylor(field, orders, X[:1])[0, 0] == pytest.approx(expected, rel=1e-9)


def assert_pullback_matches_jacrev(field):
    streams = Streams.covering([(2, 0), (0, 1)])
    cotangent = np.random.default_rng(1).normal(size=(len(streams), len(X), 2))

    def per_point(weights):
        terms = zip(streams.orders, streams.factorials, cotangent, strict=True)
        return sum((nested(field, orders, weights) / factorial * own).sum(axis=1) for orders, factorial, own in terms)

    expected = np.asarray(jax.jit(jax.jacrev(per_point))(field.weights))
    jets, pullback = field.linearise(np, field.weights, field.prepare(X, streams), streams)
    assert_close(jets, field.at(X, streams))
    assert_close(np.concatenate(pullback(cotangent, True), axis=1), expected)
    assert_close(np.concatenate(pullback(cotangent, False)), expected.sum(axis=0))


@pytest.mark.parametrize(
    "choices",
    [
        ("plain", 2, "silu", 2),
        ("highway", 2, "tanh", 1),
        ("resnet", 3, "sigmoid", 2),
        ("simple-highway", 4, "sin", 3),
        ("sqr-resnet", 3, "tanh", 2, True),
    ],
    ids=lambda choices: choices[0],
)
def test_jacobian_rows_and_gradients_match_jacrev(choices):
    assert_pullback_matches_jacrev(random_field(*choices))


def test_a_users_rule_gets_derivatives_and_gradients(monkeypatch):
    monkeypatch.setitem(NETWORKS, "gated", lambda f, q, h: h)  # so that the name is forgotten afterwards
    pinnate.add_network("gated", lambda f, q, h, gate: f.sin(h * gate) - (1 - h) ** 3 / 4)
    field = random_field("gated", depth=2)
    assert_close(taylor(field, (2, 1)), nested(field, (2, 1)))
    assert_pullback_matches_jacrev(field)


def test_a_built_in_network_cannot_be_replaced():
    with pytest.raises(ValueError, match="built-in"):
        pinnate.add_network("plain", lambda f, q, h: h)

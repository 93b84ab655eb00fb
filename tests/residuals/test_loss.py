"""A nonlinear system with a mapped read and a normal derivative, against the same residuals written out in JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from pinnate import Problem
from pinnate.fields import Sum
from pinnate.residuals import Loss, Term, draw
from tests.plain_network import assert_close, derivative, forward, random_field

PROBLEM = Problem(
    unknowns=["u", "v"],
    equations=[
        "u_t + v*u_x = 0.1*u_xx",
        "v_t = sin(v) * u_x(x=1-x)",
        "dn(u) + u^3 = t on boundary",
        "[u, v] = [x, 1] on t = 0",
    ],
    domain={"x": [-1, 2], "t": [0, 0.5]},
)
FIELD = random_field(depth=2)
TERMS = [Term(str(k), e.formula, e.place, lambda points: 2 + points.x[:, 0]) for k, e in enumerate(PROBLEM.equations)]
PLACES = INSIDE, WALLS, START = list(dict.fromkeys(term.place for term in TERMS))


def samples_of(count):
    return {place: draw(place, count, np.random.default_rng(0), [0.5, 0.5]) for place in PLACES}


SAMPLES = samples_of(6)


def written_out(weights):
    def d(x, *orders):
        return derivative(partial(forward, FIELD, weights), orders)(x).T

    inside, walls, start = (SAMPLES[place].points.x for place in PLACES)
    mirrored = np.column_stack([1 - inside[:, 0], inside[:, 1]])
    (_, v), (u_t, v_t), (u0, v0) = d(inside), d(inside, 0, 1), d(start)
    rows = {
        INSIDE: [u_t + v * d(inside, 1)[0] - 0.1 * d(inside, 2)[0], v_t - jnp.sin(v) * d(mirrored, 1)[0]],
        WALLS: [np.sign(walls[:, 0]) * d(walls, 1)[0] + d(walls)[0] ** 3 - walls[:, 1]],
        START: [u0 - start[:, 0], v0 - 1],
    }
    factors = {place: (2 + sample.points.x[:, 0]) * np.sqrt(sample.volume) for place, sample in SAMPLES.items()}
    residual = jnp.concatenate([row * factors[place] for place in PLACES for row in rows[place]])
    return residual, residual


@pytest.fixture(scope="module")
def expected():
    with jax.enable_x64(True):
        jacobian, residual = jax.jit(jax.jacrev(written_out, has_aux=True))(FIELD.weights)
    return np.asarray(residual), np.asarray(jacobian)


def jacobian_of(residuals, weights):
    return np.vstack([np.hstack(pieces) for _, pieces in residuals.blocks(weights)])


@pytest.mark.parametrize("compiled", [False, True])
def test_residuals_rows_and_gradient_match_jacrev(expected, compiled):
    residual, jacobian = expected
    residuals = Loss(TERMS, FIELD, compiled).on(SAMPLES)
    assert_close(residuals.residual(FIELD.weights), residual)
    assert_close(jacobian_of(residuals, FIELD.weights), jacobian)
    assert_close(residuals.gradient(FIELD.weights)[1], residual @ jacobian)


def test_the_transposed_jacobian_applies_to_any_vector(expected):
    residual, jacobian = expected
    vector = np.random.default_rng(1).normal(size=len(residual))
    got, product = Loss(TERMS, FIELD).on(SAMPLES).gradient(FIELD.weights, vector)
    assert_close(got, residual)
    assert_close(product, vector @ jacobian)


@pytest.mark.parametrize("compiled", [False, True])
def test_single_precision_stays_single(expected, compiled):
    residual, gradient = Loss(TERMS, FIELD, compiled, "float32").on(SAMPLES).gradient(FIELD.weights)
    assert residual.dtype == gradient.dtype == np.float32
    assert_close(gradient, expected[0] @ expected[1], 1e-4)


def test_a_base_field_counts_in_the_residual_and_has_no_columns():
    base = random_field(seed=5)
    alone, both = Loss(TERMS, FIELD).on(SAMPLES, base), Sum((FIELD, base))
    together = Loss(TERMS, both).on(SAMPLES)
    assert_close(alone.residual(FIELD.weights), together.residual(both.weights))
    assert_close(jacobian_of(alone, FIELD.weights), jacobian_of(together, both.weights)[:, : len(FIELD.weights)])


def test_chunks_and_their_padding_change_no_term():
    samples = samples_of(5003)
    terms = [TERMS[0], TERMS[-1].weighted(9)]
    residuals = Loss(terms, FIELD).on(samples)
    assert residuals.rows == 2 * 5003
    residual, gradient = residuals.gradient(FIELD.weights)
    assert_close(gradient, residual @ jacobian_of(residuals, FIELD.weights))
    x, volume = samples[START].points.x, samples[START].volume
    misfit = (2 + x[:, 0]) * (forward(FIELD, FIELD.weights, x, np)[:, 1] - 1)
    losses = residuals.by_term(residual)
    assert losses[terms[1].name] == pytest.approx(9 * volume @ misfit**2, rel=1e-12)
    assert sum(losses.values()) == pytest.approx(residual @ residual, rel=1e-12)

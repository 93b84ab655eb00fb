"""Gauss-Newton where the Gram matrix does not fit."""

import itertools

import numpy as np
import pytest

import pinnate
from pinnate.arrays import sum_of_squares
from pinnate.hardware import HOST, devices
from pinnate.optimizers import GaussNewton, batches, step_rows
from pinnate.optimizers.dense import dense_numbers
from pinnate.residuals import loss
from pinnate.solver import Plan, Stage, Training
from pinnate.solver.observers import Validation
from tests.hardware.steps import FIELD, objective

PROBLEM = pinnate.Problem(
    unknowns=["u"], equations=["u_x = -u", "u = 1 on x = 0"], domain={"x": [0, 1]}, exact={"u": "exp(-x)"}
)


def test_the_rows_of_a_step_fit_or_are_refused():
    assert step_rows(10**6, 700, HOST) == 10**6
    assert 500 < (rows := step_rows(100_000, 100_000, HOST)) < 100_000
    assert dense_numbers(rows, 100_000) <= HOST.room
    with pytest.raises(pinnate.ProblemError, match="lbfgs"):
        step_rows(100_000, 40_000_000, HOST)


def test_a_batch_stands_for_the_whole():
    whole = objective(4000)
    batch = whole.batch(0.1, np.random.default_rng(0))
    assert batch.rows == pytest.approx(0.1 * whole.rows, rel=0.02)
    expected = whole.by_term(whole.residual(FIELD.weights))
    assert batch.by_term(batch.residual(FIELD.weights)) == pytest.approx(expected, rel=0.2)


def test_training_in_batches_reaches_the_solution(monkeypatch):
    monkeypatch.setattr(devices, "MOST_HOST_NUMBERS", 400_000)
    training = Training(
        PROBLEM, Plan(depth=3, width=20, points={"interior": 3000}, stages=(Stage("gauss-newton", 20),))
    )
    assert step_rows(3001, len(training.field.weights), HOST) < 200
    training.run()
    assert Validation(PROBLEM)(training.best)["u"] < 1e-4


def test_a_batch_too_small_to_resolve_the_loss_is_steered_downhill(monkeypatch):
    monkeypatch.setattr(devices, "MOST_HOST_NUMBERS", 10 * len(FIELD.weights))
    monkeypatch.setattr(batches, "FEWEST_ROWS", 1)
    whole = objective(200)
    losses = [iterate.loss for iterate in itertools.islice(GaussNewton().steps(whole, FIELD.weights), 40)]
    assert len(losses) == 40
    assert all(b < a for a, b in itertools.pairwise([sum_of_squares(whole.residual(FIELD.weights)), *losses]))


def test_chunks_past_the_budget_are_prepared_again_and_give_the_same(monkeypatch):
    expected = objective(3000).gradient(FIELD.weights)
    monkeypatch.setattr(loss, "HELD_BYTES", 0)
    whole = objective(3000)
    assert all(map(np.array_equal, whole.gradient(FIELD.weights), expected))
    assert not any(part._shelf.chunks for part in whole.parts)

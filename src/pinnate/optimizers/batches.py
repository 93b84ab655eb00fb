"""Gauss-Newton steps where no Gram matrix of the whole objective fits in memory.

A new batch B of the rows stands for J in each step, which then needs only BBᵀ. The loss on all the rows decides
whether the step is taken. While the batch resolves the solution, its own step is best. Once it does not, the step is
steered by the whole gradient g, to -(BᵀB + λ)⁻¹g, which leads downhill for a large enough λ, whatever the batch.
"""

import math
from functools import cached_property

import numpy as np

from pinnate.errors import ProblemError
from pinnate.hardware import Hardware
from pinnate.optimizers.dense import Linearisation, Stepper, dense_numbers
from pinnate.optimizers.optimizer import Iterate, Objective

BATCH_SHARE = 0.5  # of the room; padding and the rows under way take more
FEWEST_ROWS, MOST_ROWS = 128, 8192
GOOD_FALL = 0.7  # a step that leaves less than this share of the loss needs no steering
STEERED_BENDS = 3


def step_rows(rows: int, size: int, hardware: Hardware) -> int:
    """How many of the rows a Gauss-Newton step linearises. Raises `ProblemError` if no useful number fits."""
    if dense_numbers(rows, size) <= hardware.room:
        return rows
    fitting = int((math.sqrt(size**2 + 8 * BATCH_SHARE * hardware.room) - size) / 4)
    if fitting < FEWEST_ROWS:
        needed = dense_numbers(FEWEST_ROWS, size) / BATCH_SHARE
        raise ProblemError(
            f"[solver]: a Gauss-Newton step on {size:,} weights needs at least {8 * needed / 1e9:.3g} GB, and there is "
            f'room for {8 * hardware.room / 1e9:.3g} GB. Use a smaller network, or optimizer = "lbfgs".'
        )
    return min(fitting, MOST_ROWS)


class Batch:
    """About `rows` of an objective's rows, for the step of this `number`, from `weights`."""

    def __init__(self, whole: Objective, weights: np.ndarray, rows: int, number: int) -> None:
        self._whole, self._weights = whole, weights
        self.part = whole.batch(rows / whole.rows, np.random.default_rng(number))

    @cached_property
    def _gradient(self) -> np.ndarray:
        return self._whole.gradient(self._weights)[1]

    def judged(self, own: Iterate, loss: float, linear: Linearisation, stepper: Stepper, damping: float) -> Iterate:
        """The batch's `own` step on all the rows, whose loss was `loss`; or the steered one if that is better."""
        plain = self._on_all(own.weights)
        if plain.loss < GOOD_FALL * loss:
            return plain
        missed = self._gradient - linear.transposed(linear.residual)
        steering = (stepper(missed, np.zeros(self.part.rows)) - missed) / damping  # by Woodbury's identity
        step = stepper(np.zeros(len(missed)), linear.residual) + steering
        for _ in range(STEERED_BENDS):
            bent = stepper(step, self.part.residual(self._weights + step)) + steering
            if not np.linalg.norm(bent - step) < np.linalg.norm(step):
                break
            step = bent
        return min(plain, self._on_all(self._weights + step), key=lambda iterate: iterate.loss)

    def _on_all(self, weights: np.ndarray) -> Iterate:
        return Iterate(weights, self._whole.residual(weights))

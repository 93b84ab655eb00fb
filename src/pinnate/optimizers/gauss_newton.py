"""Levenberg-Marquardt with geodesic acceleration.

The plain step v solves (JᵀJ + λ) v = -Jᵀr. It assumes r(w + v) = r + Jv, and the narrow curved valleys of a network's
loss make that fail at once. Solving again for the part that the assumption missed, r(w + v) - r - Jv ≈ ½ r_vv, adds
the geodesic acceleration. Each repeat follows the valley to one more order, for one residual and no new factorisation.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.optimizers.batches import Batch, step_rows
from pinnate.optimizers.dense import Linearisation, Stepper
from pinnate.optimizers.optimizer import Iterate, Objective

FIRST_DAMPING = 1e-3  # relative to the Gram matrix's largest diagonal entry, like the least
LEAST_DAMPING = 1e-15
RELAX, TIGHTEN = 6, 4
BENDS = 20  # the most repeats in one step
TRIES = 14


@dataclass
class GaussNewton:
    pause: Callable[[], None] = lambda: None
    damping: float = FIRST_DAMPING
    batches: int = 0  # how many have been drawn
    second_order: ClassVar[bool] = True

    def steps(self, objective: Objective, weights: np.ndarray) -> Iterator[Iterate]:
        rows = step_rows(objective.rows, len(weights), objective.hardware)
        loss = sum_of_squares(objective.residual(weights)) if rows < objective.rows else np.inf
        while True:
            batch = None
            if rows < objective.rows:
                batch, self.batches = Batch(objective, weights, rows, self.batches), self.batches + 1
            if (iterate := self._step(objective, weights, batch, loss)) is None:
                break
            weights, loss = iterate.weights, iterate.loss
            yield iterate
        self.damping = FIRST_DAMPING

    def _step(self, objective: Objective, weights: np.ndarray, batch: Batch | None, loss: float) -> Iterate | None:
        """`loss` is that of all the rows, which a batch does not show."""
        near = batch.part if batch else objective
        linear = Linearisation(near, weights, self.pause)
        start, size = Iterate(weights, linear.residual), linear.gram.diagonal().max()
        loss = loss if batch else start.loss
        if not (0 < size < np.inf and 0 < loss < np.inf):
            return None
        for _ in range(TRIES):
            if stepper := linear.stepper(self.damping * size):
                trial = _bend(near, start, stepper)
                if batch:
                    trial = batch.judged(trial, loss, linear, stepper, self.damping * size)
                if trial.loss < loss:
                    self.damping = max(self.damping / RELAX, LEAST_DAMPING)
                    return trial
            del stepper  # two factors may not fit
            self.damping *= TIGHTEN
            self.pause()
        return None


def _bend(objective: Objective, start: Iterate, stepper: Stepper) -> Iterate:
    """The damped step, corrected for curvature for as long as that pays."""
    step = stepper(np.zeros(len(start.weights)), start.residual)
    best = Iterate(start.weights + step, objective.residual(start.weights + step))
    for _ in range(BENDS):
        if best.loss == np.inf:
            break
        bent = stepper(step, best.residual)
        if sum_of_squares(bent - step) > sum_of_squares(step):  # the expansion does not hold that far out
            break
        trial = Iterate(start.weights + bent, objective.residual(start.weights + bent))
        if trial.loss >= best.loss:
            break
        settled = trial.loss > 0.95 * best.loss
        step, best = bent, trial
        if settled:
            break
    return best

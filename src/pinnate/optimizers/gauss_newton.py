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
from pinnate.optimizers.dense import Linearisation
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
    second_order: ClassVar[bool] = True

    def steps(self, objective: Objective, weights: np.ndarray) -> Iterator[Iterate]:
        while (iterate := self._step(objective, weights)) is not None:
            weights = iterate.weights
            yield iterate
        self.damping = FIRST_DAMPING

    def _step(self, objective: Objective, weights: np.ndarray) -> Iterate | None:
        linear = Linearisation(objective, weights, self.pause)
        start, size = Iterate(weights, linear.residual), linear.gram.diagonal().max()
        if not (0 < size < np.inf and 0 < start.loss < np.inf):
            return None
        for _ in range(TRIES):
            stepper = linear.stepper(self.damping * size)
            if stepper and (trial := _bend(objective, start, stepper)).loss < start.loss:
                self.damping = max(self.damping / RELAX, LEAST_DAMPING)
                return trial
            self.damping *= TIGHTEN
            self.pause()
        return None


def _bend(objective: Objective, start: Iterate, stepper: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Iterate:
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

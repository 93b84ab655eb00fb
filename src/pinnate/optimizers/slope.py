"""What a first-order optimiser knows at one set of weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.hardware import current_group
from pinnate.optimizers.optimizer import Iterate, Objective


@dataclass(frozen=True)
class Slope:
    """The loss and its gradient. The weights are those that the objective saw: rounded to its precision."""

    weights: np.ndarray
    residual: np.ndarray
    gradient: np.ndarray

    @staticmethod
    def at(objective: Objective, weights: np.ndarray) -> "Slope":
        current_group().meet(weights)
        residual, half = objective.gradient(weights)
        with np.errstate(all="ignore"):
            return Slope(weights.astype(half.dtype, copy=False), residual, 2 * half)

    @cached_property
    def loss(self) -> float:
        return sum_of_squares(self.residual)

    @property
    def iterate(self) -> Iterate:
        return Iterate(self.weights.astype(float, copy=False), self.residual)

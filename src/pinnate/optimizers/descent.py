"""Adam and plain gradient descent: a fixed learning rate, the whole batch, and no check that a step helps."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pinnate.optimizers.optimizer import Iterate, Objective
from pinnate.optimizers.slope import Slope

LEARNING_RATE = 1e-3
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8  # Kingma and Ba's


@dataclass
class _Descent(ABC):
    rate: float = LEARNING_RATE
    second_order: ClassVar[bool] = False

    @abstractmethod
    def _direction(self, gradient: np.ndarray) -> np.ndarray: ...

    def steps(self, objective: Objective, weights: np.ndarray) -> Iterator[Iterate]:
        here = Slope.at(objective, weights)
        # The step that blows up is still yielded, so that the run is seen to have diverged.
        while 0 < here.loss < math.inf:
            with np.errstate(all="ignore"):
                weights = here.weights - self.rate * self._direction(here.gradient)
            here = Slope.at(objective, weights)
            yield here.iterate


class GradientDescent(_Descent):
    def _direction(self, gradient: np.ndarray) -> np.ndarray:
        return gradient


@dataclass
class Adam(_Descent):
    count: int = 0
    mean: np.ndarray | float = 0.0
    square: np.ndarray | float = 0.0

    def _direction(self, gradient: np.ndarray) -> np.ndarray:
        if np.shape(self.mean) != gradient.shape:  # the first step, or the network has been widened
            self.count, self.mean, self.square = 0, 0.0, 0.0
        self.count += 1
        self.mean = MEAN_DECAY * self.mean + (1 - MEAN_DECAY) * gradient
        self.square = SQUARE_DECAY * self.square + (1 - SQUARE_DECAY) * gradient * gradient
        size = np.sqrt(self.square / (1 - SQUARE_DECAY**self.count))
        return self.mean / (1 - MEAN_DECAY**self.count) / (size + EPSILON)

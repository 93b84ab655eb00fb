"""What an optimiser is given, and what it gives back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np

from pinnate.arrays import Array, sum_of_squares
from pinnate.hardware import Group, Hardware


class Objective(Protocol):
    """Residuals r(w) over one flat vector of weights. The loss is their sum of squares, and J is their Jacobian."""

    rows: int
    hardware: Hardware

    def residual(self, weights: np.ndarray) -> np.ndarray: ...

    def gradient(self, weights: np.ndarray, vector: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """r, and Jᵀ times `vector`, or else Jᵀr."""

    def blocks(self, weights: np.ndarray, group: Group | None = None) -> Iterator[tuple[np.ndarray, list[Array]]]:
        """Consecutive parts of r with their rows of J, as blocks that stand side by side.

        With a `group`, only this process's share. A block on a device stays there, and ends in rows of zeros.
        """

    def batch(self, share: float, rng: np.random.Generator) -> "Objective":
        """About this share of the rows, weighted to stand for all."""


@dataclass(frozen=True)
class Iterate:
    weights: np.ndarray
    residual: np.ndarray

    @cached_property
    def loss(self) -> float:
        return sum_of_squares(self.residual)


class Optimizer(Protocol):
    # A second-order method takes few and costly steps, and does not mind new points between them.
    second_order: ClassVar[bool]

    def steps(self, objective: Objective, weights: np.ndarray) -> Iterator[Iterate]:
        """One iterate for each step from `weights` on, until no step helps.

        It is called again when the points move, and may keep what it has learnt. It never changes an array that it
        has yielded or been given.
        """

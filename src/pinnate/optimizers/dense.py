"""Damped linear least squares through a Gram matrix and its Cholesky factor, wherever the objective runs."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pinnate.cores import linalg
from pinnate.hardware import Group, Hardware, current_group
from pinnate.optimizers import blas
from pinnate.optimizers.device import DeviceGram, DeviceJacobian
from pinnate.optimizers.optimizer import Objective

Gram: TypeAlias = Any  # a NumPy array of which only the lower triangle is kept, or a `DeviceGram`
Stepper: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Linearisation:
    """The objective to first order about some weights, with the smaller of JᵀJ and JJᵀ.

    `pause` is called between the long operations, and may raise to abandon them. Gram matrices that are to be added
    must be on the same `hardware`, which is otherwise the objective's.
    """

    def __init__(
        self,
        objective: Objective,
        weights: np.ndarray,
        pause: Callable[[], None],
        dual: bool | None = None,
        hardware: Hardware | None = None,
    ) -> None:
        self._objective, self._weights = objective, weights
        rows, size, hardware = objective.rows, len(weights), hardware or objective.hardware
        self.dual = rows < size if dual is None else dual
        group = Group() if self.dual else current_group(rows * size)  # JJᵀ needs all the rows in one place
        jacobian: DeviceJacobian | blas.HostJacobian = (
            DeviceJacobian(hardware, rows, size, self.dual)
            if hardware.devices
            else blas.HostJacobian(rows, size, self.dual, pause)
        )
        residuals = []
        for residual, pieces in objective.blocks(weights, group):
            jacobian.add(len(residual), pieces)
            residuals.append(residual)
            pause()
        if alone := group.count == 1:
            current_group().meet(weights)
        self.gram: Gram = jacobian.gram(None if alone else partial(group.total, weights=weights))
        self.residual = (np.concatenate(residuals) if alone else objective.residual(weights)).astype(float)
        self._jacobian = jacobian if jacobian.held and alone else None

    def transposed(self, vector: np.ndarray) -> np.ndarray:
        """Jᵀ times a vector."""
        if self._jacobian is None:
            return self._objective.gradient(self._weights, vector)[1]
        return self._jacobian.transposed(vector)

    def least_squares(self, ridge: np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
        """J's damped inverse, for a ridge that the Gram matrix's rounding would hide. None if J is not at hand."""
        return self._jacobian.least_squares(ridge) if isinstance(self._jacobian, blas.HostJacobian) else None

    def stepper(self, damping: float) -> Stepper | None:
        """The map from a step s and the residual r there to the s' that minimises |r + J(s' - s)|² + damping |s'|²."""
        solve = cholesky(self.gram, damping)
        if solve is None:
            return None
        if self.dual and (jacobian := self._jacobian) is not None:
            return lambda s, r: self.transposed(solve(jacobian.times(s) - r))
        return lambda s, r: s - solve(self.transposed(r) + damping * s)


def dense_numbers(rows: int, size: int) -> int:
    """What a `Linearisation` and one factor must hold."""
    return rows * size + 2 * rows**2 if rows < size else 2 * size**2


def symmetric_product(gram: Gram, vector: np.ndarray) -> np.ndarray:
    if isinstance(gram, DeviceGram):
        return gram.times(vector)
    return linalg().blas.dsymv(1.0, gram, vector, lower=True)


def combined(first: Gram, others: Sequence[tuple[Gram, float]]) -> Gram:
    """`first`, plus each of the others times its share."""
    total = first if isinstance(first, DeviceGram) else first.copy(order="F")
    for gram, share in others:
        if isinstance(total, DeviceGram):
            total = total.plus(gram, share)
        else:
            total += share * gram
    return total


def cholesky(gram: Gram, damping: float | np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    """The inverse of a Gram matrix plus a diagonal, or None if rounding leaves that sum indefinite."""
    return gram.inverse(damping) if isinstance(gram, DeviceGram) else blas.inverse(gram, damping)

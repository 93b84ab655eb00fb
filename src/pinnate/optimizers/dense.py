"""Damped linear least squares through a Gram matrix and its Cholesky factor. All dense algebra is here."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from pinnate.cores import core_count, linalg, run_each
from pinnate.optimizers.optimizer import Objective

BUFFER_NUMBERS = 1 << 24  # of Jacobian rows held at once; past that, memory does not grow with the points


class Linearisation:
    """The objective to first order about some weights, with the smaller of JᵀJ and JJᵀ.

    `pause` is called between the long operations, and may raise to abandon them.
    """

    def __init__(
        self, objective: Objective, weights: np.ndarray, pause: Callable[[], None], dual: bool | None = None
    ) -> None:
        self._objective, self._weights, self._pause = objective, weights, pause
        rows, size = objective.rows, len(weights)
        self.dual = rows < size if dual is None else dual
        self.gram = np.zeros((rows, rows) if self.dual else (size, size), order="F")
        buffer = np.empty((rows if self.dual else min(rows, max(BUFFER_NUMBERS // size, 4096)), size))
        residuals, filled = [], 0
        for residual, pieces in objective.blocks(weights):
            if filled + len(residual) > len(buffer):
                self._accumulate(buffer[:filled])
                filled = 0
            np.concatenate(pieces, axis=1, out=buffer[filled : filled + len(residual)])
            filled += len(residual)
            residuals.append(residual)
            pause()
        self._accumulate(buffer[:filled])
        self.residual = np.concatenate(residuals).astype(float)
        self._jacobian = buffer if filled == rows else None

    def _accumulate(self, rows: np.ndarray) -> None:
        """Add to the lower triangle, in tiles that the cores share. NumPy takes a diagonal one as a rank-k update."""
        tall = rows.T if self.dual else rows
        bands = max(core_count(), len(self.gram) // 2500) if len(self.gram) > 200 else 1
        stops = np.linspace(0, len(self.gram), bands + 1).astype(int)
        parts = [slice(start, stop) for start, stop in itertools.pairwise(stops)]

        def add(row: slice, column: slice) -> None:
            with np.errstate(all="ignore"):
                self.gram.T[column, row] += tall[:, column].T @ tall[:, row]

        tiles = [*itertools.combinations(parts[::-1], 2), *zip(parts, parts, strict=True)]
        for _ in run_each([partial(add, *tile) for tile in tiles]):
            self._pause()

    def transposed(self, vector: np.ndarray) -> np.ndarray:
        """Jᵀ times a vector."""
        if self._jacobian is None:
            return self._objective.gradient(self._weights, vector)[1]
        return linalg().blas.dgemv(1.0, self._jacobian.T, vector)

    def stepper(self, damping: float) -> Callable[[np.ndarray, np.ndarray], np.ndarray] | None:
        """The map from a step s and the residual r there to the s' that minimises |r + J(s' - s)|² + damping |s'|²."""
        solve = cholesky(self.gram, damping)
        if solve is None:
            return None
        if self.dual and (jacobian := self._jacobian) is not None:
            return lambda s, r: self.transposed(solve(linalg().blas.dgemv(1.0, jacobian.T, s, trans=True) - r))
        return lambda s, r: s - solve(self.transposed(r) + damping * s)


def symmetric_product(gram: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """A Gram matrix, of which only the lower triangle is kept, times a vector."""
    return linalg().blas.dsymv(1.0, gram, vector, lower=True)


def cholesky(gram: np.ndarray, damping: float | np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    """The inverse of a Gram matrix plus a diagonal, or None if rounding leaves that sum indefinite."""
    blas, lapack = linalg().blas, linalg().lapack
    matrix = gram.copy(order="F")
    matrix[np.diag_indices(len(matrix))] += damping
    lower, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
    if failed or not np.isfinite(lower.diagonal()).all():
        return None
    return lambda vector: blas.dtrsv(lower, blas.dtrsv(lower, vector, lower=True), lower=True, trans=True)

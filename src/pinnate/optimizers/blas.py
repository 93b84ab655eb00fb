"""Dense algebra on the processor."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np

from pinnate.cores import core_count, linalg, run_each

BUFFER_NUMBERS = 1 << 24  # of Jacobian rows held at once; past that, memory does not grow with the points


class HostJacobian:
    """Takes in the rows of J, and keeps them if they are few."""

    def __init__(self, rows: int, size: int, dual: bool, pause: Callable[[], None]) -> None:
        self._dual, self._pause, self._filled = dual, pause, 0
        self._gram = np.zeros((rows, rows) if dual else (size, size), order="F")
        self._buffer = np.empty((rows if dual else min(rows, max(BUFFER_NUMBERS // size, 4096)), size))
        self.held = True

    def add(self, count: int, pieces: list[np.ndarray]) -> None:
        for start in range(0, count, len(self._buffer)):
            part = min(count - start, len(self._buffer))
            if self._filled + part > len(self._buffer):
                self._accumulate()
                self._filled, self.held = 0, False
            out = self._buffer[self._filled : self._filled + part]
            np.concatenate([piece[start : start + part] for piece in pieces], axis=1, out=out)
            self._filled += part

    def gram(self, total: Callable[[np.ndarray], np.ndarray] | None) -> np.ndarray:
        """Its lower triangle. `total` adds those of other processes."""
        self._accumulate()
        if not self.held:
            del self._buffer
        return total(self._gram.T).T if total else self._gram

    def _accumulate(self) -> None:
        """Add to the lower triangle, in tiles that the cores share. NumPy takes a diagonal one as a rank-k update."""
        gram, rows = self._gram, self._buffer[: self._filled]
        tall = rows.T if self._dual else rows
        bands = max(core_count(), len(gram) // 2500) if len(gram) > 200 else 1
        stops = np.linspace(0, len(gram), bands + 1).astype(int)
        parts = [slice(start, stop) for start, stop in itertools.pairwise(stops)]

        def add(row: slice, column: slice) -> None:
            with np.errstate(all="ignore"):
                gram.T[column, row] += tall[:, column].T @ tall[:, row]

        tiles = [*itertools.combinations(parts[::-1], 2), *zip(parts, parts, strict=True)]
        for _ in run_each([partial(add, *tile) for tile in tiles]):
            self._pause()

    def times(self, vector: np.ndarray) -> np.ndarray:
        return linalg().blas.dgemv(1.0, self._buffer.T, vector, trans=True)

    def transposed(self, vector: np.ndarray) -> np.ndarray:
        return linalg().blas.dgemv(1.0, self._buffer.T, vector)


def inverse(gram: np.ndarray, damping: float | np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    blas, lapack = linalg().blas, linalg().lapack
    matrix = gram.copy(order="F")
    matrix[np.diag_indices(len(matrix))] += damping
    lower, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
    if failed or not np.isfinite(lower.diagonal()).all():
        return None
    return lambda vector: blas.dtrsv(lower, blas.dtrsv(lower, vector, lower=True), lower=True, trans=True)


class HostPairs:
    """The history of L-BFGS."""

    def __init__(self, slots: int, like: np.ndarray) -> None:
        self._pairs = np.empty((slots, 2, len(like)), like.dtype)

    def _rows(self, count: int) -> np.ndarray:
        return self._pairs[:count].reshape(-1, self._pairs.shape[2])

    def set(self, slot: int, move: np.ndarray, change: np.ndarray) -> None:
        self._pairs[slot, 0], self._pairs[slot, 1] = move, change

    def products(self, count: int, vector: np.ndarray) -> np.ndarray:
        return (self._rows(count) @ vector).reshape(count, 2)

    def combination(self, shares: np.ndarray) -> np.ndarray:
        return shares.ravel() @ self._rows(len(shares))

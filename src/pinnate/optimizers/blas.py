"""Dense algebra on the processor."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from pinnate.cores import core_count, linalg, run_each

BUFFER_NUMBERS = 1 << 24  # of Jacobian rows held at once; past that, memory does not grow with the points

NARROWEST_TILE, WIDEST_TILE = 100, 2500
SHARED_FACTOR = 4, 2000  # the fewest cores and rows at which sharing a factorisation pays
PANEL = 192

Ranges: TypeAlias = tuple[tuple[int, int], ...]


def _live_columns(pieces: list[np.ndarray]) -> Ranges:
    """All but those of a part of the field that these rows do not read, which come as one zero, broadcast."""
    ranges: list[tuple[int, int]] = []
    stops = itertools.accumulate(piece.shape[1] for piece in pieces)
    for piece, stop in zip(pieces, stops, strict=True):
        start = stop - piece.shape[1]
        if piece.size and (any(piece.strides) or piece[0, 0]):
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, stop))
    return tuple(ranges)


class HostJacobian:
    """Takes in the rows of J, and keeps them if they are few."""

    def __init__(self, rows: int, size: int, dual: bool, pause: Callable[[], None]) -> None:
        self._dual, self._pause, self._filled = dual, pause, 0
        self._gram = np.zeros((rows, rows) if dual else (size, size), order="F")
        self._buffer = np.empty((rows if dual else min(rows, max(BUFFER_NUMBERS // size, 4096)), size))
        self._runs: list[tuple[int, Ranges]] = []  # where rows with other columns of zeros begin
        self.held = True

    def add(self, count: int, pieces: list[np.ndarray]) -> None:
        live = () if self._dual else _live_columns(pieces)
        for start in range(0, count, len(self._buffer)):
            part = min(count - start, len(self._buffer))
            if self._filled + part > len(self._buffer):
                self._accumulate()
                self._filled, self.held = 0, False
            out = self._buffer[self._filled : self._filled + part]
            np.concatenate([piece[start : start + part] for piece in pieces], axis=1, out=out)
            if not self._runs or self._runs[-1][1] != live:
                self._runs.append((self._filled, live))
            self._filled += part

    def gram(self, total: Callable[[np.ndarray], np.ndarray] | None) -> np.ndarray:
        """Its lower triangle. `total` adds those of other processes."""
        self._accumulate()
        if not self.held:
            del self._buffer
        return total(self._gram.T).T if total else self._gram

    def _accumulate(self) -> None:
        for (start, live), (stop, _) in itertools.pairwise([*self._runs, (self._filled, ())]):
            rows = self._buffer[start:stop]
            self._add_square(rows.T if self._dual else rows, ((0, len(rows)),) if self._dual else live)
        self._runs.clear()

    def _add_square(self, tall: np.ndarray, live: Ranges) -> None:
        """Add to the lower triangle, in tiles that the cores share. NumPy takes a diagonal one as a rank-k update."""
        gram, width = self._gram, sum(stop - start for start, stop in live)
        # Half the square of the bands is about twice the cores, so that they end together.
        bands = max(
            min(core_count(), math.ceil(2 * math.sqrt(core_count())), width // NARROWEST_TILE), width // WIDEST_TILE, 1
        )
        parts = [
            slice(*ends)
            for start, stop in live
            for ends in itertools.pairwise(
                np.linspace(start, stop, 2 + (bands * (stop - start) - 1) // width, dtype=int)
            )
        ]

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

    def least_squares(self, ridge: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """The map from r to the s that minimises |r - Js|² + Σ ridge s², by a QR factorisation."""
        lapack, size = linalg().lapack, len(ridge)
        upper, reflectors, blocks, _ = lapack.dtpqrt(0, min(size, 64), np.diag(np.sqrt(ridge)), self._buffer)

        def solve(residual: np.ndarray) -> np.ndarray:
            top = lapack.dtpmqrt(0, reflectors, blocks, np.zeros((size, 1)), residual[:, None], trans="T")[0]
            return linalg().blas.dtrsv(upper, top[:, 0])

        return solve


def inverse(gram: np.ndarray, damping: float | np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    blas, matrix = linalg().blas, gram.copy(order="F")
    matrix[np.diag_indices(len(matrix))] += damping
    shared = core_count() >= SHARED_FACTOR[0] and len(matrix) >= SHARED_FACTOR[1]
    if (lower := _factor_in_panels(matrix) if shared else _factor(matrix)) is None:
        return None
    return lambda vector: blas.dtrsv(lower, blas.dtrsv(lower, vector, lower=True), lower=True, trans=True)


def _factor(matrix: np.ndarray) -> np.ndarray | None:
    lower, failed = linalg().lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
    return None if failed or not np.isfinite(lower.diagonal()).all() else lower


def _factor_in_panels(matrix: np.ndarray) -> np.ndarray | None:
    """The same, with the cores sharing the updates of the columns to the right of each panel."""

    def update(start: int, rows: np.ndarray) -> None:
        with np.errstate(all="ignore"):
            matrix.T[start : start + PANEL, start:] -= rows[:PANEL] @ rows.T

    for start in range(0, len(matrix), PANEL):
        own, stop = slice(start, start + PANEL), start + PANEL
        if (corner := _factor(matrix[own, own])) is None:
            return None
        matrix[own, own] = corner
        if stop < len(matrix):
            panel = linalg().blas.dtrsm(1.0, corner, matrix[stop:, own], side=1, lower=True, trans_a=True)
            matrix[stop:, own] = panel
            list(run_each([partial(update, k, panel[k - stop :]) for k in range(stop, len(matrix), PANEL)]))
    return matrix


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

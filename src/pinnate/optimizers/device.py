"""Dense algebra on JAX's devices, in float64. Matrices stay there, and only vectors come and go."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from pinnate.arrays import Array, Library, fetch, on_device, put
from pinnate.hardware import Hardware

STAGED_ROWS = 1024  # rows from the processor go in blocks of one height, for which one kernel is compiled
HELD_SHARE = 0.4  # of the room, for the rows of J


@cache
def _compiled(kernel: Callable[..., Any], overwrites: int | None = None) -> Callable[..., Any]:
    return on_device(kernel, overwrites)


def _square(xp: Library, block: Array) -> Array:
    return block.astype(float).T @ block.astype(float)


def _add_square(xp: Library, gram: Array, block: Array) -> Array:
    return gram + _square(xp, block)


def _outer(xp: Library, blocks: list[Array]) -> Array:
    rows = xp.concatenate(blocks).astype(float)
    return rows @ rows.T


def _times(xp: Library, blocks: list[Array], vector: Array) -> Array:
    return xp.concatenate([block @ vector for block in blocks])


def _transposed(xp: Library, blocks: list[Array], vector: Array) -> Array:
    parts = xp.split(vector, np.cumsum([len(block) for block in blocks[:-1]], dtype=int))
    return sum(part @ block for part, block in zip(parts, blocks, strict=True))


def _diagonal(xp: Library, matrix: Array) -> Array:
    return matrix.diagonal()


def _plus(xp: Library, a: Array, b: Array, share: float) -> Array:
    return a + share * b


def _inverse_factor(xp: Library, gram: Array, damping: Array) -> tuple[Array, Array]:
    """L⁻¹. A triangular solve is too serial for a GPU, and this is as accurate, as L has half the Gram's condition."""
    from jax.lax import linalg

    lower = linalg.cholesky(gram + xp.diag(damping), symmetrize_input=False)
    inverse = linalg.triangular_solve(lower, xp.eye(len(gram)), left_side=True, lower=True)
    return inverse, xp.isfinite(lower.diagonal()).all()


def _solve(xp: Library, inverse: Array, vector: Array) -> Array:
    return (inverse @ vector) @ inverse


@dataclass(frozen=True, eq=False)
class DeviceGram:
    """A whole symmetric matrix. Only the rows and columns `kept` count; the others are zero."""

    matrix: Array
    kept: np.ndarray

    def __len__(self) -> int:
        return len(self.kept)

    def _spread(self, vector: float | np.ndarray, rest: float = 0.0) -> np.ndarray:
        padded = np.full(len(self.matrix), rest)
        padded[self.kept] = vector
        return padded

    def diagonal(self) -> np.ndarray:
        return fetch(_compiled(_diagonal)(self.matrix))[self.kept]

    def times(self, vector: np.ndarray) -> np.ndarray:
        return fetch(_compiled(_times)([self.matrix], self._spread(vector)))[self.kept]

    def plus(self, other: "DeviceGram", share: float) -> "DeviceGram":
        return DeviceGram(_compiled(_plus)(self.matrix, other.matrix, float(share)), self.kept)

    def inverse(self, damping: float | np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
        factor, finite = _compiled(_inverse_factor)(self.matrix, self._spread(damping, 1.0))
        if not fetch(finite):
            return None
        return lambda vector: fetch(_compiled(_solve)(factor, self._spread(vector)))[self.kept]


class DeviceJacobian:
    """Takes in the rows of J, and keeps them if there is room. Each device adds up the JᵀJ of its own."""

    def __init__(self, hardware: Hardware, rows: int, size: int, dual: bool) -> None:
        self._devices, self._size, self._dual = hardware.devices, size, dual
        self.held = dual or rows * size < HELD_SHARE * hardware.room
        self._blocks: list[Array] = []
        self._counts: list[int] = []  # of the rows in each block that are not padding
        self._grams: dict[Any, Array] = {}
        self._staged, self._filled = np.zeros((0, size)), 0

    def add(self, count: int, pieces: list[Array]) -> None:
        if not isinstance(pieces[0], np.ndarray):
            self._send()
            self._take(pieces[0], count)
            return
        done = 0
        while done < count:
            if not self._filled:
                self._staged = np.empty((STAGED_ROWS, self._size))
            part = min(count - done, STAGED_ROWS - self._filled)
            out = self._staged[self._filled : self._filled + part]
            np.concatenate([piece[done : done + part] for piece in pieces], axis=1, out=out)
            done, self._filled = done + part, self._filled + part
            if self._filled == STAGED_ROWS:
                self._send()

    def _send(self) -> None:
        if self._filled:
            self._staged[self._filled :] = 0
            self._take(put(self._staged, self._devices[len(self._counts) % len(self._devices)]), self._filled)
            self._filled = 0

    def _take(self, block: Array, count: int) -> None:
        if self._dual:
            block = put(block, self._devices[0])
        elif (gram := self._grams.get(block.device)) is None:
            self._grams[block.device] = _compiled(_square)(block)
        else:  # waiting for the last sum keeps blocks from piling up
            self._grams[block.device] = _compiled(_add_square, 0)(gram.block_until_ready(), block)
        self._counts.append(count)
        self._blocks += [block] * self.held

    def gram(self, total: Callable[[np.ndarray], np.ndarray] | None) -> DeviceGram:
        """`total` adds those of other processes."""
        self._send()
        first, kept = self._devices[0], np.arange(self._size)
        if self._dual:
            return DeviceGram(_compiled(_outer)(self._blocks), self._real_rows())
        matrix, *others = [put(own, first) for own in self._grams.values()] or [put(np.zeros((self._size,) * 2), first)]
        self._grams.clear()
        for other in others:
            matrix = _compiled(_plus)(matrix, other, 1.0)
        return DeviceGram(put(total(fetch(matrix)), first) if total else matrix, kept)

    def _real_rows(self) -> np.ndarray:
        real = [np.arange(len(block)) < count for block, count in zip(self._blocks, self._counts, strict=True)]
        return np.flatnonzero(np.concatenate(real))

    def times(self, vector: np.ndarray) -> np.ndarray:
        return fetch(_compiled(_times)(self._blocks, vector))[self._real_rows()]

    def transposed(self, vector: np.ndarray) -> np.ndarray:
        by_device: dict[Any, list[tuple[Array, np.ndarray]]] = {}
        for block, part in zip(self._blocks, np.split(vector, np.cumsum(self._counts[:-1], dtype=int)), strict=True):
            padded = np.zeros(len(block))
            padded[: len(part)] = part
            by_device.setdefault(block.device, []).append((block, padded))
        sums = [
            _compiled(_transposed)([block for block, _ in own], np.concatenate([part for _, part in own]))
            for own in by_device.values()
        ]
        return np.sum(fetch(sums), axis=0)


def _set_pair(xp: Library, pairs: Array, slot: int, move: Array, change: Array) -> Array:
    return pairs.at[slot].set(xp.stack([move, change]))


def _products(xp: Library, pairs: Array, vector: Array) -> Array:
    return (pairs * vector).sum(axis=2)


def _combination(xp: Library, pairs: Array, shares: Array) -> Array:
    return (pairs * shares[:, :, None]).sum(axis=(0, 1))


class DevicePairs:
    """The history of L-BFGS."""

    def __init__(self, hardware: Hardware, slots: int, like: np.ndarray) -> None:
        empty = on_device(
            lambda xp, like: xp.broadcast_to(0 * xp.isnan(like).astype(like.dtype), (slots, 2, len(like)))
        )
        self._pairs = empty(put(like, hardware.devices[0]))

    def set(self, slot: int, move: np.ndarray, change: np.ndarray) -> None:
        self._pairs = _compiled(_set_pair, 0)(self._pairs, slot, move, change)

    def products(self, count: int, vector: np.ndarray) -> np.ndarray:
        return fetch(_compiled(_products)(self._pairs, vector))[:count]

    def combination(self, shares: np.ndarray) -> np.ndarray:
        return fetch(
            _compiled(_combination)(self._pairs, np.pad(shares, ((0, len(self._pairs) - len(shares)), (0, 0))))
        )

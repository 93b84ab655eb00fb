"""A linear field of Chebyshev polynomials, and of sines and cosines along periodic coordinates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.fields.field import Field, fed_by
from pinnate.fields.neural import mix
from pinnate.networks import Pullback, Streams


@dataclass(frozen=True)
class Modes:
    """The basis along one coordinate: T₀, T₁, T₂, ..., or 1, sin θ, cos θ, sin 2θ, ... if it is periodic."""

    axis: int
    low: float
    high: float
    periodic: bool

    def table(self, x: np.ndarray, count: int, order: int) -> np.ndarray:
        """The Taylor coefficients of the first `count` modes, in the shape (order + 1, points, count)."""
        slope = 2 / (self.high - self.low)
        unit = (x[:, self.axis] - (self.low + self.high) / 2) * slope
        table = _fourier(unit, count, order) if self.periodic else _chebyshev(unit, count, order)
        return table * slope ** np.arange(order + 1.0)[:, None, None]


def _fourier(unit: np.ndarray, count: int, order: int) -> np.ndarray:
    rates = np.pi * np.arange(count // 2 + 1)
    waves = np.exp(1j * unit[:, None] * rates)
    series = np.stack([waves * ((1j * rates) ** k / math.factorial(k)) for k in range(order + 1)])
    return np.stack([series.imag, series.real], axis=-1).reshape(order + 1, len(unit), -1)[..., 1 : count + 1]


def _chebyshev(unit: np.ndarray, count: int, order: int) -> np.ndarray:
    unit = np.clip(unit, -1.01, 1.01)  # a zone's field is also asked for far outside it, where this would overflow
    table = np.zeros((max(count, 2), order + 1, len(unit)), like=unit)
    table[0, 0], table[1, 0], table[1, 1:2] = 1, unit, 1
    known = 1
    while more := min(known, len(table) - 1 - known):  # T(m + k) = 2 T(m) T(k) - T(m - k) doubles the table at once
        twice, low = 2 * table[known], table[1 : more + 1]
        block = twice[0] * low - table[known - more : known][::-1]
        for j in range(1, order + 1):
            block[:, j:] += twice[j] * low[:, :-j]
        table[known + 1 : known + more + 1], known = block, known + more
    return np.ascontiguousarray(table[:count].transpose(1, 2, 0), like=unit)


def lowest_degrees(reach: Sequence[float], count: int) -> np.ndarray:
    """The `count` lowest products of modes, one row each, where an axis gets modes in proportion to its `reach`.

    Up to three dimensions they fill an ellipsoid, which resolves all directions alike. Beyond, that leaves no room for
    any high degree, so they fill a simplex.
    """
    power = 2.0 if len(reach) <= 3 else 1.0
    degrees, cost = np.zeros((1, 0), np.int64), np.zeros(1)
    for length in reach:
        own = (np.arange(count) * (max(reach) / length)) ** power
        # The k-th cheapest row with its j-th mode has (k + 1)(j + 1) products before it.
        takes = count // np.arange(1, len(cost) + 1)
        rows = np.repeat(np.arange(len(cost)), takes)
        modes = np.arange(len(rows)) - np.repeat(np.cumsum(takes) - takes, takes)
        kept = np.argsort(cost[rows] + own[modes], kind="stable")[:count]
        degrees, cost = np.column_stack([degrees[rows[kept]], modes[kept]]), cost[rows[kept]] + own[modes[kept]]
    return degrees


# Its axes, its distinct rows of degrees, and which of them each function takes.
Half: TypeAlias = tuple[tuple[Modes, ...], np.ndarray, np.ndarray]


def half_of(modes: tuple[Modes, ...], degrees: np.ndarray) -> Half:
    distinct, which = np.unique(degrees, axis=0, return_inverse=True)
    return modes, distinct, which.ravel()


@dataclass(frozen=True, eq=False)
class SpectralField(Field):
    """Σ weight · Π mode(x), for each output.

    The axes fall into two halves, so that a sum over products is a matrix product between the halves' tables.
    """

    modes: tuple[Modes, ...]
    degrees: np.ndarray  # (functions, axes)
    spread: np.ndarray  # (outputs, components)
    weights: np.ndarray  # (outputs, functions), flat

    @cached_property
    def _halves(self) -> list[Half]:
        cut = (len(self.modes) + 1) // 2
        return [half_of(self.modes[part], self.degrees[:, part]) for part in (slice(cut), slice(cut, None))]

    @cached_property
    def _cells(self) -> np.ndarray:
        """Where each function lies in the flattened grid of the two halves."""
        (_, _, rows), (_, columns, which) = self._halves
        return rows * len(columns) + which

    @cached_property
    def _grid(self) -> np.ndarray:
        """The function in each cell of that grid, or one past the last."""
        grid = np.full([len(distinct) for _, distinct, _ in self._halves], len(self._cells))
        grid.flat[self._cells] = np.arange(len(self._cells))
        return grid

    @property
    def breadth(self) -> int:
        return max(len(distinct) for _, distinct, _ in self._halves)

    @property
    def feeds(self) -> np.ndarray:
        return fed_by(self.spread)

    def plus(self, other: Field) -> Field | None:
        if not isinstance(other, SpectralField) or other._family != self._family:
            return None
        degrees, which = np.unique(np.vstack([self.degrees, other.degrees]), axis=0, return_inverse=True)
        weights = np.hstack([own.weights.reshape(len(self.spread), -1) for own in (self, other)])
        return replace(self, degrees=degrees, weights=np.ravel([np.bincount(which.ravel(), row) for row in weights]))

    @property
    def _family(self) -> tuple[Any, ...]:
        """All that defines its functions, but for their degrees."""
        return self.modes, self.spread.tolist()

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        left, right = (self._products(half, x, streams) for half in self._halves)
        left[np.delete(streams.orders, [modes.axis for modes in self.modes], axis=1).any(axis=1)] = 0
        return [left, right]

    def _products(self, half: Half, x: np.ndarray, streams: Streams) -> np.ndarray:
        product, orders = np.ones((len(streams), len(x), 1)), np.array(streams.orders)
        for modes, degrees in zip(half[0], half[1].T, strict=True):
            own = orders[:, modes.axis]
            product = product * modes.table(x, degrees.max() + 1, own.max()).take(degrees, axis=2)[own]
        return product

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        left, right = prepared
        outputs = []
        for own in weights.reshape(len(self.spread), -1):
            grid = xp.concatenate([own, xp.zeros(1, own.dtype)])[self._grid]
            outputs.append(xp.einsum("snk,snk->sn", mix(left, grid), right))
        return mix(xp.stack(outputs, axis=-1), self.spread)

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        left, right = prepared

        def pull_one(cotangent: Array, per_point: bool) -> Array:
            # A compiled kernel cannot look at the values.
            used = np.flatnonzero(cotangent.any(axis=1)) if xp is np else np.arange(len(cotangent))
            if not len(used):
                return np.zeros((left.shape[1], len(self._cells)) if per_point else len(self._cells), left.dtype)
            a, b = left[used], right[used] * cotangent[used, :, None]
            if per_point and xp is not np:  # one fused pass, with no grid
                return (a[..., self._halves[0][2]] * b[..., self._halves[1][2]]).sum(axis=0)
            if per_point:
                return (a.transpose(1, 2, 0) @ b.transpose(1, 0, 2)).reshape(a.shape[1], -1).take(self._cells, axis=1)
            return (a.reshape(-1, a.shape[2]).T @ b.reshape(-1, b.shape[2])).take(self._cells)

        def pullback(cotangent: Array, per_point: bool) -> list[Array]:
            return [pull_one(own, per_point) for own in xp.moveaxis(mix(cotangent, self.spread.T), -1, 0)]

        return self.jets(xp, weights, prepared, streams), pullback

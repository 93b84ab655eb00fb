"""Definitions that are tables: functions of one to three arguments, interpolated between rows of numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.polynomial import polynomial

from pinnate.arrays import through_numpy
from pinnate.errors import ProblemError
from pinnate.language.operations import Array

MOST_ARGUMENTS = 3
MOST_SCATTERED = {2: 1_000_000, 3: 200_000}  # By arguments. Triangulating takes far longer than reading.
_REACH = 1e-6  # Of a range. A table whose end was printed to seven digits still reaches the end that was meant.
_ROUNDING = 1e-12

# In powers of the position s within a cell: the weights of its two ends' values, or of value, slope, value, slope.
_LINEAR = np.array([[1.0, -1], [0, 1]])
_HERMITE = np.array([[1.0, 0, -3, 2], [0, 1, -2, 1], [0, 0, 3, -2], [0, 0, -1, 1]])


MOST_SPOTS = 8
Spot = tuple[tuple[float, float], ...]  # for each argument, a position and a width


class LookupFault(ProblemError):
    """The rows make no function. `index` is that of the row at fault, or 0 if it is all of them."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True)
class Lookup:
    """The payload of a "table" node: an interpolant, differentiated `orders` times by each argument."""

    name: str
    ranges: tuple[tuple[float, float], ...]
    orders: tuple[int, ...]
    _interpolant: "_Grid | _Triangulation"
    spots: tuple[Spot, ...] = ()  # where it changes much between rows that are close together

    @classmethod
    def of(cls, name: str, by: Sequence[np.ndarray], values: np.ndarray, cubic: bool) -> "Lookup":
        """From columns with no NaN, in any order of rows. A cubic is a not-a-knot spline along each argument."""
        if not 1 <= len(by) <= MOST_ARGUMENTS:
            raise ProblemError(f"The table `{name}` has {len(by)} arguments. Give it from 1 to {MOST_ARGUMENTS}.")
        points, values = _distinct(name, np.array(by, float), np.asarray(values, float))
        fewest = min(len(np.unique(column)) for column in points)
        if fewest < (4 if cubic else 2):
            need = "4 different values of each argument to be cubic" if cubic else "2 different values of each argument"
            raise LookupFault(0, f"the table `{name}` needs at least {need}, and has {fewest}")
        ranges = tuple((float(column.min()), float(column.max())) for column in points)
        interpolant = _Grid.of(points, values, cubic) or _Triangulation(name, points, values, cubic)
        return cls(name, ranges, (0,) * len(by), interpolant, _spots(points, values))

    @property
    def knots(self) -> tuple[np.ndarray, ...]:
        """The grid's lines along each argument. Scattered points have none: each array is then empty."""
        return self._interpolant.knots

    @property
    def smoothness(self) -> int:
        """The highest order of its derivatives that is continuous. It is negative if the value itself jumps."""
        return self._interpolant.smoothness(self.orders)

    def bends(self, most: int) -> np.ndarray:
        """Up to `most` inner knots of a table of one argument at which it is far from straight, in rising order."""
        if len(self.knots) > 1 or len(knots := self.knots[0]) < 3:
            return np.zeros(0)
        turns = np.abs(np.diff(np.diff(self._rows) / np.diff(knots)))
        sharpest = np.argsort(-turns, kind="stable")[:most]
        return knots[1 + np.sort(sharpest[turns[sharpest] * np.ptp(knots) > 1e-6 * np.ptp(self._rows)])]

    @property
    def is_rough(self) -> bool:
        """Whether a table of one argument changes its slope from row to row by as much as the slope itself."""
        slopes = np.diff(self._rows) / np.diff(self.knots[0])
        return bool(np.abs(np.diff(slopes)).sum() > 0.3 * np.abs(slopes).sum())

    @property
    def _rows(self) -> np.ndarray:
        return replace(self, orders=(0,)).evaluate(np, self.knots)

    def derivative(self, index: int) -> "Lookup":
        return replace(self, orders=tuple(order + (axis == index) for axis, order in enumerate(self.orders)))

    def evaluate(self, xp: Any, args: Sequence[Array]) -> Array:
        """Where the table has no data it continues along the slope at its edge, so that training finds its way back."""
        dtype = xp.result_type(*args, 1.0)
        return self._interpolant.evaluate(xp, xp.broadcast_arrays(*(xp.asarray(a, dtype) for a in args)), self.orders)

    def covers(self, args: Sequence[Array]) -> np.ndarray:
        return self._interpolant.covers(np.broadcast_arrays(*(np.multiply(a, 1.0) for a in args)))


def _distinct(name: str, points: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order, without repeats."""
    order = np.lexsort(points[::-1])
    points, values = points[:, order], values[order]
    is_new = np.ones(len(values), bool)
    is_new[1:] = (points[:, 1:] != points[:, :-1]).any(axis=0)
    clashes = np.flatnonzero(~is_new & ~np.isclose(values, np.roll(values, 1), rtol=_ROUNDING, atol=0))
    if len(clashes):
        at = clashes[order[clashes].argmin()]
        where = ", ".join(f"{x:.15g}" for x in points[:, at])
        fault = f"`{name}({where})` is {values[at]:.15g} here, but {values[at - 1]:.15g} in an earlier row"
        raise LookupFault(int(order[at]), f"{fault}. Keep one of the two")
    return points[:, is_new], values[is_new]


def _spots(points: np.ndarray, values: np.ndarray) -> tuple[Spot, ...]:
    """Neighbours along each argument in turn are compared, which on a grid is all of them."""
    spans, found = np.ptp(points, axis=1, keepdims=True), dict[int, float]()
    for first in range(len(points)):
        order = np.lexsort(np.roll(points, -first, axis=0))
        runs = np.abs(np.diff(points[:, order], axis=1) / spans).max(axis=0)
        slopes = np.abs(np.diff(values[order])) / (np.ptp(values) or 1) * (runs < 0.01)
        for k in np.argsort(-slopes)[: 2 * MOST_SPOTS]:
            if slopes[k] > 0.2:
                found[int(max(order[k : k + 2], key=lambda row: abs(values[row] - np.median(values))))] = float(runs[k])
    spots = [
        tuple(zip(points[:, row].tolist(), (run * spans[:, 0]).tolist(), strict=True)) for row, run in found.items()
    ]
    return tuple(spots[:MOST_SPOTS])


def _within(x: Array, knots: np.ndarray) -> Array:
    low, high = float(knots[0]), float(knots[-1])
    slack = _REACH * (high - low) + 4 * float(np.finfo(x.dtype).eps) * max(-low, high)
    return (x >= low - slack) & (x <= high + slack)


@dataclass(frozen=True, eq=False)
class _Grid:
    """A product of piecewise polynomials. For a cubic, values and slopes alternate along each axis of `data`."""

    knots: tuple[np.ndarray, ...]
    data: np.ndarray
    cubic: bool

    @classmethod
    def of(cls, points: np.ndarray, values: np.ndarray, cubic: bool) -> "_Grid | None":
        """None unless the distinct points fill a grid, exactly or but for the rounding of their coordinates."""
        for rounding in 0, _ROUNDING:
            lines = [np.unique(column) for column in points]
            knots = tuple(k[np.diff(k, prepend=-np.inf) > rounding * np.abs(k).max()] for k in lines)
            shape = tuple(map(len, knots))
            if math.prod(shape) != len(values) or min(shape) < 2:
                continue
            data = np.full(shape, np.nan)
            data[tuple(np.searchsorted(k, x, "right") - 1 for k, x in zip(knots, points, strict=True))] = values
            if not np.isnan(data).any():
                return cls(knots, _with_slopes(knots, data) if cubic else data, cubic)
        return None

    def smoothness(self, orders: Sequence[int]) -> int:
        return 2 * self.cubic - max(orders)

    def covers(self, args: Sequence[np.ndarray]) -> np.ndarray:
        return np.stack(list(map(_within, args, self.knots))).all(axis=0)  # type: ignore[return-value]

    def evaluate(self, xp: Any, args: Sequence[Array], orders: Sequence[int]) -> Array:
        data = xp.asarray(self.data, args[0].dtype)
        axes = [self._weights(xp, *along) for along in zip(args, self.knots, orders, strict=True)]

        def total(index: tuple[Array, ...]) -> Array:
            if len(index) == len(axes):
                return data[index]
            first, weights = axes[len(index)]
            return sum(weight * total((*index, first + step)) for step, weight in enumerate(weights))

        return total(())

    def _weights(self, xp: Any, x: Array, knots: np.ndarray, order: int) -> tuple[Array, list[Array]]:
        """Along one axis, the first entry of `data` that counts, and the weights of those from there on."""
        lines = xp.asarray(knots, x.dtype)
        cell = xp.clip(xp.searchsorted(lines, x, side="right") - 1, 0, len(knots) - 2)
        width = lines[cell + 1] - lines[cell]
        width = xp.where(width > 0, width, 1)  # Close knots may be one number in single precision.
        s = (x - lines[cell]) / width
        inside = xp.where(s < 0, 0, xp.where(s > 1, 1, s))
        weights = []
        for step, basis in enumerate(_HERMITE if self.cubic else _LINEAR):
            weight = _horner(basis, order, inside)
            if order == 0:
                weight = weight + (s - inside) * _horner(basis, 1, inside)
            elif order > 1:
                weight = weight * _within(x, knots)
            weights.append(weight * width ** (self.cubic * (step % 2) - order))
        return cell * (1 + self.cubic), weights


def _horner(basis: np.ndarray, order: int, s: Array) -> Array:
    value = 0.0
    for coefficient in polynomial.polyder(basis, order)[::-1].tolist():
        value = value * s + coefficient
    return value


def _with_slopes(knots: Sequence[np.ndarray], data: np.ndarray) -> np.ndarray:
    from scipy.interpolate import make_interp_spline

    for axis, lines in enumerate(knots):
        slopes = make_interp_spline(lines, data, k=3, axis=axis)(lines, nu=1)
        data = np.stack([data, slopes], axis + 1).reshape(*data.shape[:axis], -1, *data.shape[axis + 1 :])
    return data


class _Triangulation:
    """A plane on each Delaunay simplex. The arguments are scaled to one size, so that their units do not matter."""

    def __init__(self, name: str, points: np.ndarray, values: np.ndarray, cubic: bool) -> None:
        from scipy.spatial import ConvexHull, Delaunay, QhullError

        scattered = f"the rows of `{name}` do not fill a rectangular grid"
        if cubic:
            raise LookupFault(0, f"{scattered}, so it cannot be cubic. Give every combination, or interpolate linearly")
        if len(values) > (most := MOST_SCATTERED[len(points)]):
            raise LookupFault(0, f"{scattered}, and the limit for scattered points is {most:,}. Thin them out")
        self.knots = (np.empty(0),) * len(points)
        self._values, self._centre, self._size = values, points.mean(axis=1), np.ptp(points, axis=1)
        scaled = (points.T - self._centre) / self._size
        try:
            faces = np.unique(ConvexHull(scaled).equations, axis=0)
            self._mesh = Delaunay(scaled)
        except QhullError:
            flat = "one line" if len(points) == 2 else "one plane"
            raise LookupFault(0, f"the points of `{name}` all lie on {flat}. Give it fewer arguments") from None
        self._faces = faces[:, :-1] / -faces[:, -1:]  # A point's product with each is at most 1 within the hull.

    def smoothness(self, orders: Sequence[int]) -> int:
        return -sum(orders)

    def covers(self, args: Sequence[np.ndarray]) -> np.ndarray:
        _, simplex, beyond = self._locate(args)
        slack = _REACH + 4 * np.finfo(args[0].dtype).eps * (1 + np.abs(self._centre / self._size).max())
        return ((simplex >= 0) & (beyond <= slack)).reshape(args[0].shape)

    def evaluate(self, xp: Any, args: Sequence[Array], orders: Sequence[int]) -> Array:
        if xp is not np:
            return through_numpy(lambda x: self.evaluate(np, [*x.T], orders)[:, None], xp.stack(args, -1), 1)[..., 0]
        points, simplex, _ = self._locate(args)
        transform, corners = self._mesh.transform[simplex], self._values[self._mesh.simplices[simplex]]
        slopes = np.einsum("nij,ni->nj", transform[:, :-1], corners[:, :-1] - corners[:, -1:])
        if not any(orders):
            result = corners[:, -1] + np.einsum("nj,nj->n", slopes, points - transform[:, -1])
        else:
            result = (slopes / self._size)[:, np.argmax(orders)] * (sum(orders) == 1)
        return np.where(simplex >= 0, result, np.nan).astype(args[0].dtype).reshape(args[0].shape)

    def _locate(self, args: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The scaled points, their simplices, and how far beyond the hull they are.

        A point beyond it takes the simplex where its line to the centre enters the hull.
        """
        points = (np.stack(args, axis=-1).reshape(-1, len(args)) - self._centre) / self._size
        simplex, beyond = np.full(len(points), -1), np.zeros(len(points))
        # The search walks on from the last point's simplex, so neighbours should follow each other.
        finite = np.flatnonzero(np.isfinite(points).all(axis=1))
        finite = finite[np.lexsort(np.floor(points[finite] * len(finite) ** (1 / len(args))).T)]
        simplex[finite] = self._mesh.find_simplex(points[finite])
        outside = finite[simplex[finite] < 0]
        for some in np.array_split(outside, 1 + len(outside) * len(self._faces) // 2**20):
            stretch = (points[some] @ self._faces.T).max(axis=1)
            beyond[some] = (1 - 1 / stretch) * np.linalg.norm(points[some], axis=1)
            simplex[some] = self._mesh.find_simplex(points[some] * ((1 - 1e-9) / stretch[:, None]))
        return points, simplex, beyond

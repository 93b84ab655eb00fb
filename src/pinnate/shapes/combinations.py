"""Unions, intersections and differences of solids."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce

import numpy as np

from pinnate.errors import ProblemError
from pinnate.shapes.pairs import common, meets
from pinnate.shapes.solid import ByValue, Primitive, Solid

_FEW = 8  # With more parts, sorting the points pays.


class Combination(ByValue, Solid):
    def __init__(self, parts: Iterable[Solid]) -> None:
        self.parts = self.key = tuple(parts)
        if not self.parts:
            raise ProblemError("a union or an intersection needs at least one shape")
        if len({part.dimension for part in self.parts}) > 1:
            raise ProblemError("a shape in two dimensions cannot be combined with one in three")

    @cached_property
    def primitives(self) -> Sequence[Primitive]:
        return tuple(dict.fromkeys(primitive for part in self.parts for primitive in part.primitives))

    def touched(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        return Union(*self.parts).touched(x, margin)


def _flattened(kind: type[Combination], solids: Iterable[Solid]) -> Iterable[Solid]:
    return dict.fromkeys(part for solid in solids for part in (solid.parts if isinstance(solid, kind) else [solid]))


class Union(Combination):
    def __init__(self, *solids: Solid) -> None:
        super().__init__(_flattened(Union, solids))
        self._boxes = np.array([part.bounds for part in self.parts])

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.array([self._boxes[:, 0].min(axis=0), self._boxes[:, 1].max(axis=0)])

    def contains(self, x: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(x), bool)
        for part, close in self._close(x, 0.0):
            inside[close] |= part.contains(x[close])
        return inside

    def touched(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        hit, normal = np.zeros(len(x), bool), np.zeros(x.shape)
        for part, close in self._close(x, margin):
            on, outward = part.touched(x[close], margin)
            hit[close[on]], normal[close[on]] = True, outward[on]
        return hit, normal

    def _close(self, x: np.ndarray, margin: float) -> Iterator[tuple[Solid, np.ndarray]]:
        """Each part, with the indices of the points that may be near it."""
        if len(self.parts) <= _FEW:
            yield from ((part, np.arange(len(x))) for part in self.parts)
            return
        axis = np.argmax((self.bounds[1] - self.bounds[0]) / np.ptp(self._boxes, axis=1).mean(axis=0))
        order = np.argsort(x[:, axis])
        first = np.searchsorted(x[order, axis], self._boxes[:, 0, axis] - margin)
        last = np.searchsorted(x[order, axis], self._boxes[:, 1, axis] + margin, side="right")
        for k in np.flatnonzero(first < last):
            close = order[first[k] : last[k]]
            close = close[meets(x[close, None], self._boxes[k], margin)]
            if len(close):
                yield self.parts[k], close

    def near(self, bounds: np.ndarray, known: Mapping[Solid, bool]) -> Solid | bool:
        return union(self.parts[k].near(bounds, known) for k in np.flatnonzero(meets(self._boxes, bounds)))


class Intersection(Combination):
    def __init__(self, *solids: Solid) -> None:
        super().__init__(_flattened(Intersection, solids))

    @cached_property
    def bounds(self) -> np.ndarray:
        low, high = reduce(common, (part.bounds for part in self.parts))
        return np.array([low, np.maximum(low, high)])

    def contains(self, x: np.ndarray) -> np.ndarray:
        inside = np.ones(len(x), bool)
        for part in self.parts:
            inside[inside] = part.contains(x[inside])
        return inside

    def near(self, bounds: np.ndarray, known: Mapping[Solid, bool]) -> Solid | bool:
        return intersection(part.near(bounds, known) for part in self.parts)


class Difference(Combination):
    def __init__(self, a: Solid, b: Solid) -> None:
        # A long run of cuts stays two levels deep.
        super().__init__((a.parts[0], Union(a.parts[1], b)) if isinstance(a, Difference) else (a, b))

    @property
    def bounds(self) -> np.ndarray:
        return self.parts[0].bounds

    def contains(self, x: np.ndarray) -> np.ndarray:
        inside = np.array(self.parts[0].contains(x))
        inside[inside] = ~self.parts[1].contains(x[inside])
        return inside

    def near(self, bounds: np.ndarray, known: Mapping[Solid, bool]) -> Solid | bool:
        a = self.parts[0].near(bounds, known)
        b = a is False or self.parts[1].near(bounds, known)
        if isinstance(b, bool):
            return not b and a
        return Difference(a if isinstance(a, Solid) else _Everything(bounds), b)


class _Everything(ByValue, Solid):
    """All of the box to which a solid has been restricted."""

    def __init__(self, bounds: np.ndarray) -> None:
        self._bounds, self.key = bounds, bounds.tobytes()

    @property
    def bounds(self) -> np.ndarray:
        return self._bounds

    @property
    def primitives(self) -> Sequence[Primitive]:
        return ()

    def contains(self, x: np.ndarray) -> np.ndarray:
        return np.ones(len(x), bool)


def union(parts: Iterable[Solid | bool]) -> Solid | bool:
    """The union, where True stands for everywhere and False for nowhere."""
    return _combined(Union, True, parts)


def intersection(parts: Iterable[Solid | bool]) -> Solid | bool:
    return _combined(Intersection, False, parts)


def _combined(kind: type[Union | Intersection], decisive: bool, parts: Iterable[Solid | bool]) -> Solid | bool:
    solids = []
    for part in parts:
        if part is decisive:
            return decisive
        if isinstance(part, Solid):
            solids.append(part)
    return kind(*solids) if len(solids) > 1 else solids[0] if solids else not decisive


def holds(solid: Solid | bool, x: np.ndarray) -> np.ndarray:
    return solid.contains(x) if isinstance(solid, Solid) else np.full(len(x), solid)

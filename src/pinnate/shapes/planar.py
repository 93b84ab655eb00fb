"""Primitives in two dimensions."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pinnate.errors import ProblemError
from pinnate.shapes.curves import Arc, Chain, Curve, cross, norm, turns
from pinnate.shapes.pairs import box_of, overlapping
from pinnate.shapes.primitive import Charted, corners_of, numbers, point_text, positive

SHARP = math.radians(10)  # A smaller turn is taken for part of a smooth curve.
_FEW_EDGES, _MOST_FACES = 16, 64


class Planar(Charted):
    @property
    def faces(self) -> Sequence[Curve]:
        return self._curves

    _curves: Sequence[Curve]

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        found = (curve.crossings(x[:, 1 - axis], axis) for curve in self.faces)
        line, position = map(np.concatenate, zip(*found, strict=True))
        return line, position


class Ellipse(Planar):
    def __init__(self, cx: float, cy: float, a: float, b: float) -> None:
        self.key = numbers("an ellipse", [cx, cy, a, b])
        self.centre, self.radii = np.array([cx, cy], float), np.array([a, b], float)
        positive("each half-axis of an ellipse", min(a, b))
        self._curves = [Arc(self.centre, np.diag(self.radii))]

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.array([self.centre - self.radii, self.centre + self.radii])

    def contains(self, x: np.ndarray) -> np.ndarray:
        return norm((x - self.centre) / self.radii) <= 1


class Disk(Ellipse):
    def __init__(self, cx: float, cy: float, r: float) -> None:
        numbers("a disk", [cx, cy, r])
        super().__init__(cx, cy, r, positive("the radius of a disk", r))


class Rectangle(Planar):
    def __init__(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self._bounds = corners_of("a rectangle", "area", [x0, y0], [x1, y1])
        self.key = tuple(self._bounds.ravel().tolist())
        ring = self._bounds[[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], [0, 1]]
        self._curves = [Chain(ring[k : k + 2]) for k in range(4)]

    @property
    def bounds(self) -> np.ndarray:
        return self._bounds

    def contains(self, x: np.ndarray) -> np.ndarray:
        return ((x >= self._bounds[0]) & (x <= self._bounds[1])).all(axis=1)


class Polygon(Planar):
    def __init__(self, vertices: Sequence[Sequence[float]]) -> None:
        if any(len(vertex) != 2 for vertex in vertices):
            raise ProblemError("each vertex of a polygon is two numbers, as in `polygon([0, 0], [1, 0], [0, 1])`")
        numbers("a polygon", np.ravel(vertices))
        ring = _ring(np.reshape(np.array(vertices, float), (-1, 2)))
        steps = np.roll(ring, -1, axis=0) - ring
        turn = np.abs(turns(np.roll(steps, 1, axis=0), steps))
        # One face for each edge would make a digitised outline into thousands of patches.
        starts = np.flatnonzero(turn > (SHARP if len(ring) > _FEW_EDGES else 0))
        starts = starts if 0 < len(starts) <= _MOST_FACES else np.argmax(turn, keepdims=True)
        twice = np.vstack([ring, ring])
        self._curves = [
            Chain(twice[a : b + 1]) for a, b in zip(starts, [*starts[1:], starts[0] + len(ring)], strict=True)
        ]
        self._outline = Chain(twice[: len(ring) + 1])
        self.key, self.vertices = self._outline.key, self._outline.vertices  # the first comes again at the end

    @property
    def bounds(self) -> np.ndarray:
        return self._outline.bounds

    def contains(self, x: np.ndarray) -> np.ndarray:
        line, position = self._outline.crossings(x[:, 0], 1)
        return np.bincount(line[position > x[line, 1]], minlength=len(x)) % 2 == 1


def _ring(given: np.ndarray) -> np.ndarray:
    """The vertices anticlockwise from the lowest, with none repeated or in the middle of an edge."""
    margin = 1e-12 * np.ptp(given, axis=0).max() + 4e-16 * np.abs(given).max() if len(given) else 0.0
    ring = given[norm(given - np.roll(given, 1, axis=0)) > margin]
    if len(ring) < 3:
        raise ProblemError("a polygon needs at least three different vertices")
    offsets = ring - ring[0]
    if np.abs(cross(offsets, offsets[norm(offsets).argmax()])).max() <= margin * norm(offsets).max():
        raise ProblemError("this polygon has no area: all its vertices lie on one line")
    _check_simple(Chain(np.vstack([ring, ring[:1]])), margin)
    ring = ring if cross(offsets, np.roll(offsets, -1, axis=0)).sum() > 0 else ring[::-1]
    ring = ring[cross(ring - np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0) - ring) != 0]
    return np.roll(ring, -np.lexsort(ring.T)[0], axis=0)


def _check_simple(outline: Chain, margin: float) -> None:
    starts, steps, count = outline.vertices[:-1], outline.steps, len(outline.steps)
    back = np.flatnonzero(np.abs(turns(np.roll(steps, 1, axis=0), steps)) > math.pi - 1e-12)
    if len(back):
        raise ProblemError(
            f"this polygon crosses itself: it doubles back at {point_text(starts[back[0]])}. "
            "List the vertices in order around the outline"
        )
    i, j = overlapping(outline.boxes, outline.boxes, margin)
    i, j = (index[(j > i + 1) & (j - i < count - 1)] for index in (i, j))

    def straddles(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        heights = ((outline.vertices[[other, other + 1]] - starts[own]) * outline.normals[own]).sum(axis=-1)
        low, high = box_of(heights.T[..., None])[..., 0].T
        return (low <= margin) & (high >= -margin)

    crossed = np.flatnonzero(straddles(i, j) & straddles(j, i))
    if len(crossed):
        first = crossed[np.argmin(i[crossed] * count + j[crossed])]
        a, b = (" to ".join(map(point_text, outline.vertices[k : k + 2])) for k in (i[first], j[first]))
        raise ProblemError(
            f"this polygon crosses itself: the edge from {a} meets the edge from {b}. "
            "List the vertices in order around the outline"
        )

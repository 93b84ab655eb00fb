"""Primitives in three dimensions."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pinnate.errors import ProblemError
from pinnate.shapes.curves import norm
from pinnate.shapes.primitive import Charted, corners_of, numbers, point_text, positive
from pinnate.shapes.solid import Chart, Creases
from pinnate.shapes.surfaces import Flat, Sphere, Tube


def _both(line: np.ndarray, enter: np.ndarray | float, leave: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The crossings of lines that each pass through a convex solid."""
    return np.tile(line, 2), np.concatenate([np.broadcast_to(end, len(line)) for end in (enter, leave)])


class Cuboid(Charted):
    def __init__(self, x0: float, y0: float, z0: float, x1: float, y1: float, z1: float) -> None:
        self._bounds = corners_of("a cuboid", "volume", [x0, y0, z0], [x1, y1, z1])
        self.key = tuple(self._bounds.ravel().tolist())

    @property
    def bounds(self) -> np.ndarray:
        return self._bounds

    @cached_property
    def faces(self) -> Sequence[Chart]:
        ends = itertools.product(range(3), range(2))
        return [Flat.across(axis, self._bounds[end, axis], self._bounds, 2 * end - 1) for axis, end in ends]

    @cached_property
    def creases(self) -> Creases:
        ends, normals = [], []
        for axes, sides in itertools.product([[0, 1], [0, 2], [1, 2]], itertools.product(range(2), repeat=2)):
            ends.append(self._bounds.copy())
            ends[-1][:, axes] = self._bounds[sides, axes]
            normals.append(np.eye(3)[axes] * (2 * np.array(sides)[:, None] - 1))
        return Creases(np.array(ends), np.array(normals), np.full(12, math.pi / 2))

    def contains(self, x: np.ndarray) -> np.ndarray:
        return ((x >= self._bounds[0]) & (x <= self._bounds[1])).all(axis=1)

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        through = np.where(np.arange(3) == axis, self._bounds[0], x)
        return _both(np.flatnonzero(self.contains(through)), *self._bounds[:, axis])


class Ball(Charted):
    def __init__(self, cx: float, cy: float, cz: float, r: float) -> None:
        self.key = numbers("a ball", [cx, cy, cz, r])
        self.sphere = Sphere(np.array([cx, cy, cz], float), float(positive("the radius of a ball", r)))

    @property
    def bounds(self) -> np.ndarray:
        return self.sphere.bounds

    @property
    def faces(self) -> Sequence[Chart]:
        return [self.sphere]

    def contains(self, x: np.ndarray) -> np.ndarray:
        return norm(x - self.sphere.centre) <= self.sphere.radius

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        square = self.sphere.radius**2 - (np.delete(x - self.sphere.centre, axis, axis=1) ** 2).sum(axis=1)
        line = np.flatnonzero(square > 0)
        half = np.sqrt(square[line])
        return _both(line, self.sphere.centre[axis] - half, self.sphere.centre[axis] + half)


class Cylinder(Charted):
    def __init__(self, start: Sequence[float], end: Sequence[float], r: float) -> None:
        if len(start) != 3 or len(end) != 3:
            raise ProblemError("each end of a cylinder is three numbers, as in `cylinder([0, 0, 0], [0, 0, 1], 0.5)`")
        first, last = sorted(numbers("a cylinder", [*point, r])[:3] for point in (start, end))
        if not norm(np.subtract(first, last)):
            raise ProblemError(f"this cylinder has no length: both its ends are at {point_text(start)}")
        self.tube = Tube(np.array(first) + 0.0, np.array(last) + 0.0, float(positive("the radius of a cylinder", r)))
        self.key = self.tube.key

    @property
    def bounds(self) -> np.ndarray:
        return self.tube.bounds

    @cached_property
    def faces(self) -> Sequence[Chart]:
        return [self.tube, *self.tube.lids]

    def contains(self, x: np.ndarray) -> np.ndarray:
        offset = x - self.tube.start
        along = offset @ self.tube.direction
        return (along >= 0) & (along <= self.tube.length) & (norm(offset @ self.tube.frame.T) <= self.tube.radius)

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        tube = self.tube
        offset = np.where(np.arange(3) == axis, 0, x - tube.start)
        radial, drift = offset @ tube.frame.T, tube.frame[:, axis]
        along, climb = offset @ tube.direction, tube.direction[axis]
        # Each line is within the radius over one range, and between the two ends over another.
        if norm(drift) > 1e-12:
            middle = -(radial @ drift) / (drift @ drift)
            half = np.sqrt(np.maximum(tube.radius**2 - norm(radial + np.outer(middle, drift)) ** 2, 0)) / norm(drift)
        else:
            middle, half = np.zeros(len(x)), np.where(norm(radial) < tube.radius, np.inf, 0)
        if abs(climb) > 1e-12:
            centre, reach = (tube.length / 2 - along) / climb, np.full(len(x), tube.length / 2 / abs(climb))
        else:
            centre, reach = np.zeros(len(x)), np.where((along >= 0) & (along <= tube.length), np.inf, 0)
        enter, leave = np.maximum(middle - half, centre - reach), np.minimum(middle + half, centre + reach)
        line = np.flatnonzero(enter < leave)
        return _both(line, tube.start[axis] + enter[line], tube.start[axis] + leave[line])

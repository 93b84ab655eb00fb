"""The sets in which an inequality holds, within a box.

Their faces are where the two sides are equal, and do not include the walls of the box. So the box must reach past
the points of interest wherever the set does.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np

from pinnate.shapes.contours import Function, contours, facets
from pinnate.shapes.curves import Chain, norm, rightward
from pinnate.shapes.pairs import meets
from pinnate.shapes.primitive import Charted
from pinnate.shapes.roots import changes
from pinnate.shapes.solid import ByValue, Chart, Face, Primitive
from pinnate.shapes.surfaces import Flat, frame_across

_SAMPLES = 161  # along a line: four for each cube of the grid that finds the faces


class HalfSpace(Charted):
    """The points with slope · x <= offset."""

    def __init__(self, slope: np.ndarray, offset: float, box: np.ndarray) -> None:
        self.normal, self.offset, self.box = slope / norm(slope) + 0.0, offset / float(norm(slope)) + 0.0, box
        self.key = (self.normal.tobytes(), self.offset, box.tobytes())
        self.axis = int(np.abs(slope).argmax()) if np.count_nonzero(slope) == 1 else None

    @cached_property
    def bounds(self) -> np.ndarray:
        bounds = self.box.copy()
        if self.axis is not None:
            sign = self.normal[self.axis]
            bounds[int(sign > 0), self.axis] = np.clip(sign * self.offset, *self.box[:, self.axis])
        return bounds

    @cached_property
    def faces(self) -> Sequence[Chart]:
        centre, reach = self.box.mean(axis=0), norm(self.box[1] - self.box[0]) / 2
        height = self.offset - centre @ self.normal
        if abs(height) >= reach:
            return []
        foot = centre + height * self.normal
        if self.axis is not None:
            foot[self.axis] = self.normal[self.axis] * self.offset
        if len(centre) == 2:
            return [Chain(foot + np.outer([reach, -reach], rightward(self.normal)))]
        if self.axis is not None:
            return [Flat.across(self.axis, foot[self.axis], self.box, self.normal[self.axis])]
        return [Flat(foot, frame_across(self.normal), reach * np.array([[-1, -1], [1, 1]]), self.normal)]

    def contains(self, x: np.ndarray) -> np.ndarray:
        return (x @ self.normal <= self.offset) & meets(x[:, None], self.box)

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        if not self.normal[axis]:
            return np.zeros(0, int), np.zeros(0)
        rest = np.delete(x, axis, axis=1) @ np.delete(self.normal, axis)
        return np.arange(len(x)), (self.offset - rest) / self.normal[axis]


class Level(ByValue, Primitive):
    """The points at which a function is not positive. Two with the same `key` are equal."""

    def __init__(self, function: Function, bounds: np.ndarray, key: Hashable) -> None:
        self.function, self._bounds, self.key = function, np.array(bounds, float), key

    @property
    def bounds(self) -> np.ndarray:
        return self._bounds

    @cached_property
    def faces(self) -> Sequence[Face]:
        return (contours if self.dimension == 2 else facets)(self.function, self._bounds, self.key)

    def contains(self, x: np.ndarray) -> np.ndarray:
        return (self.function(x)[0] <= 0) & meets(x[:, None], self._bounds)

    def touches(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        value, gradient = self.function(x)
        slope = np.nan_to_num(norm(gradient), posinf=0)
        hit = (np.abs(value) <= margin * slope) & (slope > 0)
        return hit, np.where(hit[:, None], gradient, 0) / np.where(hit, slope, 1)[:, None]

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        def inside(line: np.ndarray, at: np.ndarray) -> np.ndarray:
            return self.function(np.where(np.arange(x.shape[1]) == axis, at[:, None], x[line]))[0] <= 0

        return changes(inside, len(x), np.linspace(self._bounds[0, axis], self._bounds[1, axis], _SAMPLES), bits=40)

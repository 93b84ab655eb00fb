"""The two or three coordinates in which shapes live."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pinnate.geometry.coordinate import Coordinate
from pinnate.shapes import Cuboid, Intersection, Rectangle, Solid
from pinnate.shapes.curves import norm
from pinnate.shapes.pairs import widened
from pinnate.shapes.solid import ByValue

OFF_CENTRE = 0.4637  # A point this far along an interval stands for it. Its middle is too often a special point.
_DIRECTIONS = 64


class Space(ByValue):
    def __init__(self, coordinates: Sequence[Coordinate]) -> None:
        self.axes = [axis for axis, c in enumerate(coordinates) if c.is_space]
        self.coordinates = tuple(coordinates[axis] for axis in self.axes)
        self.key = (tuple(self.axes), self.coordinates)
        self.dimension, self.bits = len(self.axes), sum(1 << axis for axis in self.axes)
        self.bounds = np.array([[c.low for c in self.coordinates], [c.high for c in self.coordinates]], float)
        self.periodic = np.array([c.periodic for c in self.coordinates], bool)
        lengths = self.bounds[1] - self.bounds[0]
        self.size = float(lengths.max(initial=0))
        # Surfaces closer than this are one surface.
        self.margin = float(
            min(2e-9 * self.size, 1e-4 * lengths.min(initial=np.inf)) + 1e-14 * np.abs(self.bounds).max(initial=0)
        )

    @property
    def has_solids(self) -> bool:
        return self.dimension in (2, 3)

    @cached_property
    def surroundings(self) -> np.ndarray:
        """A box somewhat larger than the domain's, whose walls are never mistaken for a surface."""
        return widened(self.bounds, 0.0137 * (self.bounds[1] - self.bounds[0]))

    def clipped(self, solid: Solid | bool, bounds: np.ndarray) -> Solid | bool:
        """The part of a solid in a box. A solid that fits is left as it is, so that its faces need no trimming."""
        if isinstance(solid, bool):
            return solid and block(bounds)
        fits = (solid.bounds[0] >= bounds[0] - self.margin / 2) & (solid.bounds[1] <= bounds[1] + self.margin / 2)
        return solid if fits.all() else Intersection(block(bounds), solid)

    def seamless(self, x: np.ndarray) -> np.ndarray:
        """Points moved just inside the periodic faces, so that a solid seems to go on across them."""
        inner = np.where(self.periodic, widened(self.bounds, -self.margin), [[-np.inf], [np.inf]])
        return np.clip(x, *inner)

    def around(self, x: np.ndarray, margins: float = 4) -> np.ndarray:
        """Points (directions, n, dimension) a few margins from each point, on every side of it."""
        steps = (np.arange(_DIRECTIONS) + OFF_CENTRE) / _DIRECTIONS
        if self.dimension == 2:
            directions = np.stack([np.cos(2 * np.pi * steps), np.sin(2 * np.pi * steps)], axis=1)
        else:  # a spiral at the golden angle
            angle, radius = np.pi * (3 - 5**0.5) * _DIRECTIONS * steps, 2 * np.sqrt(steps * (1 - steps))
            directions = np.stack([radius * np.cos(angle), radius * np.sin(angle), 2 * steps - 1], axis=1)
        return x + margins * self.margin * (directions / norm(directions)[:, None])[:, None]


def block(bounds: np.ndarray) -> Solid:
    return (Rectangle if bounds.shape[1] == 2 else Cuboid)(*bounds.ravel().tolist())

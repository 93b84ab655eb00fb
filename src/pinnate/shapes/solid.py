"""What every shape can do, and what a primitive adds to that."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Solid(ABC):
    """A closed set in space. Solids that were made from the same numbers are equal, and can be hashed."""

    @property
    @abstractmethod
    def bounds(self) -> np.ndarray:
        """The low and the high corner of a box around it, in the shape (2, dimension)."""

    @property
    def dimension(self) -> int:
        return self.bounds.shape[1]

    @abstractmethod
    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, dimension) are inside. Within rounding of the surface, either answer may come."""


class Face(ABC):
    """A piece of a primitive's surface, as a map from the unit interval or the unit square."""

    @abstractmethod
    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From (n, dimension - 1) numbers in [0, 1]: the points, their outward normals, and the area per unit."""

    def rule(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        """Unit points and their weights, which sum to one, for integrals over the whole face."""
        raise NotImplementedError


class Creases(NamedTuple):
    """Straight edges in three dimensions along which a surface folds."""

    ends: np.ndarray  # (edges, 2, 3)
    normals: np.ndarray  # (edges, 2, 3): outward, of the two sides
    angles: np.ndarray  # (edges,): inside the solid, so more than pi where the edge is re-entrant


class Primitive(Solid):
    """A solid that knows its own surface."""

    @property
    @abstractmethod
    def faces(self) -> Sequence[Face]: ...

    @abstractmethod
    def touches(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Which points lie within `margin` of the surface, and the outward normals there."""

    @abstractmethod
    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """Where the lines along `axis` through the points cross the surface: each crossing's line, and its position."""

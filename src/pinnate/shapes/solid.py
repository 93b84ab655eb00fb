"""What every shape can do, and what a primitive adds to that."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pinnate.shapes.gauss import tensor_rule
from pinnate.shapes.pairs import meets

if TYPE_CHECKING:
    from pinnate.shapes.curves import Curve


class ByValue:
    """Equal to another of its class with the same `key`. The hash is found once, since a key may be long."""

    key: Hashable

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._hash == other._hash and self.key == other.key)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash(self.key)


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

    @property
    @abstractmethod
    def primitives(self) -> Sequence["Primitive"]:
        """The primitives on whose surfaces its own surface lies."""

    def near(self, bounds: np.ndarray, known: Mapping["Solid", bool]) -> "Solid | bool":
        """What it comes to within a box, given whether some primitives hold there. True is all of the box."""
        if self in known:
            return known[self]
        return self if meets(self.bounds, bounds) else False

    def touched(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Which points lie within `margin` of a primitive's surface, and the normal of one such surface."""
        hit, normal = np.zeros(len(x), bool), np.zeros(x.shape)
        for primitive in self.primitives:
            close = np.flatnonzero(meets(x[:, None], primitive.bounds, margin) & ~hit)
            if len(close):
                hit[close], normal[close] = primitive.touches(x[close], margin)
        return hit, normal


class Face(ABC):
    """A piece of a primitive's surface, as a map from the unit interval or the unit square."""

    @abstractmethod
    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From (n, dimension - 1) numbers in [0, 1]: the points, their outward normals, and the area per unit."""

    def rule(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        """Unit points and their weights, which sum to one, for integrals over the whole face."""
        return tensor_rule([order, order])

    @property
    def bounds(self) -> np.ndarray:
        """A box around it."""
        return np.array([[-np.inf] * 3, [np.inf] * 3])

    def near(self, bounds: np.ndarray) -> "Face | None":
        """A face that has all of this one's points in a box, and perhaps fewer outside it. None if there are none."""
        return self if meets(self.bounds, bounds) else None

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> "list[Curve] | None":
        """Curves that cover its cut by a plane, along the plane's two orthonormal `frame` vectors. None if unknown."""
        return None

    def outline(self) -> "list[Curve]":
        """Its edges and its silhouette, seen along the third axis, as far as they are known."""
        return []


class Chart(Face):
    """A face whose map can be undone."""

    @abstractmethod
    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Which points lie within `margin` of it, and the unit points that map to them."""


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

    @property
    def primitives(self) -> Sequence["Primitive"]:
        return (self,)

    @property
    def creases(self) -> Creases:
        return Creases(np.zeros((0, 2, 3)), np.zeros((0, 2, 3)), np.zeros(0))

    def near(self, bounds: np.ndarray, known: Mapping[Solid, bool]) -> Solid | bool:
        found = super().near(bounds, known)
        if found is self and not any(meets(face.bounds, bounds) for face in self.faces):
            return bool(self.contains(bounds.mean(axis=0, keepdims=True))[0])
        return found

    @abstractmethod
    def touches(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Which points lie within `margin` of the surface, and the outward normals there."""

    @abstractmethod
    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """Where the lines along `axis` through the points cross the surface: each crossing's line, and its position."""

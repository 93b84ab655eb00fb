"""The part of a face that a place keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pinnate.geometry.space import Space
from pinnate.shapes import Face, Primitive, Solid
from pinnate.shapes.curves import Chain, Curve, norm
from pinnate.shapes.gauss import lattice
from pinnate.shapes.pairs import common, meets, widened
from pinnate.shapes.solid import ByValue, Chart
from pinnate.shapes.surfaces import Flat, Window

# What a judge says of a point. It may also say 1 or -1: keep it, with the face's normal or with the opposite.
DROP, KEEP = 0, 2


class Judge(ByValue, ABC):
    """Says which points of a face, within `bounds`, are wanted. Its verdict changes only across its cutters."""

    bounds: np.ndarray
    primitives: Sequence[Primitive]

    @abstractmethod
    def __call__(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray: ...

    @cached_property
    def cutters(self) -> Sequence[Face]:
        return [face for primitive in self.primitives for face in primitive.faces if meets(face.bounds, self.bounds)]


@dataclass(frozen=True)
class Piece:
    """The points of a face on which each judge gives the verdict paired with it. A curve is cut, and needs none."""

    space: Space
    face: Face
    sign: int = 0  # The normal is the face's times this. With zero there is none.
    clauses: tuple[tuple[Judge, int], ...] = ()
    owner: Primitive | None = field(default=None, compare=False)  # whose face it is, with the same normal
    fill: float = field(default=1.0, compare=False)  # the fraction of the face that is kept

    @cached_property
    def bounds(self) -> np.ndarray:
        bounds = self.face.bounds if self.owner is None else common(self.face.bounds, self.owner.bounds)
        for judge, _ in () if isinstance(self.face, Flat) else self.clauses:
            bounds = common(bounds, judge.bounds)
        return np.clip(bounds, *self.space.bounds)

    @cached_property
    def area(self) -> float:
        """Of the whole face."""
        unit, weights = self.face.rule(16) if isinstance(self.face, Curve) else (lattice(89, 2), np.full(89, 1 / 89))
        return float(weights @ self.face.map(unit)[2])

    @property
    def whole(self) -> Face:
        """The primitive's face, if this one is a window on it."""
        return self.face.whole if isinstance(self.face, Window) else self.face

    @cached_property
    def lengths(self) -> list[float]:
        """Of the two lines through the middle of a face in three dimensions, one along each unit axis."""
        steps, middle = np.linspace(0, 1, 9), np.full(9, 0.5)
        lines = (self.face.map(np.stack(unit, axis=1))[0] for unit in ((steps, middle), (middle, steps)))
        return [float(norm(np.diff(line, axis=0)).sum()) for line in lines]

    @property
    def size(self) -> float:
        return self.area * self.fill

    @cached_property
    def facing(self) -> np.ndarray | None:
        """The face's own normal, if the face is a box that lies along the axes."""
        if isinstance(self.face, Flat):
            return self.face.normal if np.count_nonzero(self.face.frame) == 2 else None
        straight = type(self.face) is Chain and len(self.face.steps) == 1 and not self.face.steps.all()
        return self.face.normals[0] if straight else None  # type: ignore[attr-defined]

    @property
    def cutters(self) -> list[Face]:
        return [cutter for judge, _ in self.clauses for cutter in judge.cutters]

    def keeps(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """Which points of the face it keeps, given the face's own normals."""
        kept = np.ones(len(x), bool)
        for judge, verdict in self.clauses:
            kept[kept] = judge(x[kept], normal[kept]) == verdict
        return kept

    def keeps_unit(self, unit: np.ndarray) -> np.ndarray:
        return self.keeps(*self.face.map(unit)[:2])

    def touches(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which points are on it, to rounding, and its normals there."""
        margin = self.space.margin
        on, normal = meets(x[:, None], self.bounds, margin), np.zeros(x.shape)
        close = np.flatnonzero(on)
        if not len(close):
            return on, normal
        if isinstance(self.face, Chart):
            hit, unit = self.face.locate(x[close], margin)
            at, facing, _ = self.face.map(unit[hit])
        else:
            assert self.owner is not None
            hit, facing = self.owner.touches(x[close], margin)
            at, facing = x[close[hit]], facing[hit]
        on[close[~hit]] = False
        on[close[hit]], normal[close[hit]] = self.keeps(at, facing), self.sign * facing
        return on, normal

    def surroundings(self) -> np.ndarray:
        return widened(self.bounds, 4 * self.space.margin)


class Footprint(ByValue, Solid):
    """The points that lie across from those of a flat piece. It is the mask of a patch."""

    def __init__(self, piece: Piece) -> None:
        assert isinstance(piece.face, Flat)
        self.piece, self.face, self.key = piece, piece.face, (piece.face, piece.clauses)

    @property
    def bounds(self) -> np.ndarray:
        return self.piece.space.surroundings

    @property
    def primitives(self) -> Sequence[Primitive]:
        return [primitive for judge, _ in self.piece.clauses for primitive in judge.primitives]

    def contains(self, x: np.ndarray) -> np.ndarray:
        normal = self.face.normal
        return self.piece.keeps(np.where(normal != 0, self.face.origin, x), np.tile(normal, (len(x), 1)))

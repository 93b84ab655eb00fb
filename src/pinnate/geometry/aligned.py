"""Domains that are unions of boxes along the axes, in any number of dimensions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from pinnate.geometry.cells import Cells
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.logic import TRUE, all_of, any_of, assuming, atoms_of
from pinnate.geometry.patches import encloses, outside, patches_of, shared, size_of
from pinnate.geometry.place import Patch
from pinnate.language import Formula, algebra
from pinnate.language.limits import Budget
from pinnate.language.nodes import BOUNDARY, Node, axes_in, constant, coordinate
from pinnate.language.source import ExpressionError
from pinnate.shapes.roots import changes

_SAMPLES = 16385  # along an axis, to find where an inequality in it alone changes


@dataclass(frozen=True)
class Aligned:
    coordinates: tuple[Coordinate, ...]
    shape: Node | None

    @cached_property
    def boxes(self) -> list[Patch]:
        return _boxes(self.shape or TRUE, self.coordinates, self.coordinates)

    @property
    def is_empty(self) -> bool:
        return not self.boxes

    @cached_property
    def faces(self) -> list[Patch]:
        """Across every axis, with their outward normals."""
        return _faces(self.boxes)

    @cached_property
    def walls(self) -> list[Patch]:
        """The faces that are its boundary."""

        def bounds(face: Patch) -> bool:
            ((axis, at),) = face.fixed
            c = self.coordinates[axis]
            return c.is_space and not (c.periodic and at in (c.low, c.high))

        return list(filter(bounds, self.faces))

    def patches(self, condition: Node, budget: Budget) -> Sequence[Patch]:
        """Where a condition holds in the closed domain."""
        surfaces = [atom for atom in atoms_of(condition) if atom.op == "surface"]
        if self.shape is None and not surfaces:
            return patches_of(Cells(self.coordinates, budget).where(condition), self.coordinates, budget)
        cuts = {atom: surface_of(atom, self.coordinates) for atom in surfaces}
        meanings = {atom: condition_of(faces, self.coordinates) for atom, faces in cuts.items()}
        condition = assuming(condition, meanings | {BOUNDARY: condition_of(self.walls, self.coordinates)})
        cells = Cells(self.coordinates, budget).where(all_of([condition, condition_of(self.boxes, self.coordinates)]))
        found = []
        for patch in patches_of(cells, self.coordinates, budget):
            sets = ({face.normal for face in faces if encloses(face, patch)} for faces in (self.walls, *cuts.values()))
            normals = next(filter(None, sets), set())
            found.append(replace(patch, normal=normals.pop() if len(normals) == 1 else None))
        return found

    def contains(self, x: np.ndarray) -> np.ndarray:
        return reduce(np.logical_or, (self._near(box, x) for box in self.boxes), np.zeros(len(x), bool))

    def normal(self, x: np.ndarray) -> np.ndarray:
        normal = np.full(x.shape, np.nan)
        for wall in sorted(self.walls, key=lambda wall: wall.fixed, reverse=True):
            normal[self._near(wall, x)] = wall.normal
        return normal

    def _near(self, box: Patch, x: np.ndarray) -> np.ndarray:
        margin = np.array([c.margin for c in self.coordinates])
        return np.all((x >= box.low - margin) & (x <= box.high + margin), axis=-1)

    def part_of(self, patch: Patch) -> list[Patch]:
        """What the closed domain holds of a patch, with sizes for shares."""
        found: list[Patch] = []
        for own in filter(None, (shared(patch, box) for box in self.boxes)):
            found += outside(own, [replace(other, mask=None) for other in found], Budget())
        return [replace(own, share=size_of(own, self.coordinates)) for own in found]

    def interface(self, other: "Aligned", where: Node, budget: Budget) -> list[Patch]:
        """The faces that it shares with another, also across a periodic seam. Their shares are their sizes."""
        found = []
        for face in self.faces:
            ((axis, at),) = face.fixed
            c = self.coordinates[axis]
            opposite = c.low + c.high - at if c.periodic and at in (c.low, c.high) else at
            for facing in other.faces:
                if (
                    facing.fixed[0][0] != axis
                    or abs(facing.low[axis] - opposite) > c.margin
                    or facing.normal == face.normal
                ):
                    continue
                if common := shared(face, _moved(facing, axis, at)):
                    condition = all_of([condition_of([common], self.coordinates), where])
                    patches = Aligned(self.coordinates, None).patches(condition, budget)
                    found += [replace(patch, normal=face.normal) for patch in patches if patch.free == face.free]
        return [replace(patch, share=size_of(patch, self.coordinates)) for patch in found]


def _moved(patch: Patch, axis: int, at: float) -> Patch:
    low, high = ((*end[:axis], at, *end[axis + 1 :]) for end in (patch.low, patch.high))
    return replace(patch, low=low, high=high)


def surface_of(surface: Node, coordinates: Sequence[Coordinate]) -> list[Patch]:
    """The faces of a region, with their outward normals. An end of an axis is one only if the region ends there."""
    wider = [replace(c, low=c.low - c.length / 64, high=c.high + c.length / 64) for c in coordinates]
    found = []
    for face in _faces(_boxes(surface.args[0], wider, coordinates)):
        ((axis, at),) = face.fixed
        face = _moved(face, axis, at := coordinates[axis].snap(at))
        seam = coordinates[axis].periodic and at in (coordinates[axis].low, coordinates[axis].high)
        own = shared(face, Patch(tuple(c.low for c in coordinates), tuple(c.high for c in coordinates)))
        found += [own] if own and not seam else []
    return found


def condition_of(boxes: Iterable[Patch], coordinates: Sequence[Coordinate]) -> Node:
    """The condition that a point is in one of some closed boxes."""

    def ranges(box: Patch) -> Iterable[Node]:
        for axis, (c, low, high) in enumerate(zip(coordinates, box.low, box.high, strict=True)):
            if low > c.low:
                yield algebra.compare("le", constant(low), coordinate(axis))
            if high < c.high:
                yield algebra.compare("le", coordinate(axis), constant(high))

    return any_of(all_of(ranges(box)) for box in boxes)


def _boxes(shape: Node, within: Sequence[Coordinate], coordinates: Sequence[Coordinate]) -> list[Patch]:
    budget = Budget()
    cells = Cells(within, budget)
    curved = [a for a in atoms_of(shape) if a.op == "shape" or any(cell.curved for cell in cells.where(a))]
    shape = assuming(shape, {atom: intervals_of(atom, coordinates) for atom in curved})
    return [patch for patch in patches_of(cells.where(shape), within, budget) if not patch.fixed]


def intervals_of(inequality: Node, coordinates: Sequence[Coordinate]) -> Node:
    """An inequality in one coordinate, as the intervals in which it holds."""
    if len(axes := axes_in(inequality)) != 1:
        raise ExpressionError(
            "a curved or slanted shape needs two or three coordinates of space, and cannot move. "
            "Otherwise each inequality must be in one coordinate, as in `x < 0.5`"
        )
    c, x = coordinates[axes[0]], coordinate(axes[0])

    def holds(_: object, at: np.ndarray) -> np.ndarray:
        return Formula(inequality)(np.repeat(at[:, None], len(coordinates), axis=1))

    # Rounded, so that an inequality and its opposite agree on a root, and a round root is exact.
    roots = changes(holds, 1, np.linspace(c.low, c.high, _SAMPLES))[1]
    roots = np.round(roots, 14 - int(np.ceil(np.log10(max(abs(c.low), abs(c.high))))))
    ends = [c.low, *(root for root in roots.tolist() if c.low + c.margin < root < c.high - c.margin), c.high]
    inside = holds(None, np.convolve(ends, [0.5, 0.5], "valid"))
    above = [TRUE, *(algebra.compare("le", constant(end), x) for end in ends[1:-1])]
    below = [*(algebra.compare("le", x, constant(end)) for end in ends[1:-1]), TRUE]
    return any_of(all_of([above[k], below[k]]) for k in np.flatnonzero(inside))


def _faces(boxes: Sequence[Patch]) -> list[Patch]:
    planes: dict[tuple[int, float, float], list[Patch]] = {}
    for box in boxes:
        for axis in box.free:
            for at, sign in ((box.low[axis], -1.0), (box.high[axis], 1.0)):
                normal = tuple(sign if k == axis else 0.0 for k in box.free)
                planes.setdefault((axis, at, sign), []).append(replace(_moved(box, axis, at), normal=normal))
    budget = Budget()
    return [
        rest
        for (axis, at, sign), faces in planes.items()
        for face in faces
        for rest in outside(face, planes.get((axis, at, -sign), []), budget)
    ]

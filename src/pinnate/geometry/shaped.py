"""Domains in two or three coordinates of space, which may have any shape."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pinnate.geometry.aligned import condition_of, intervals_of, surface_of
from pinnate.geometry.body import Body, normals
from pinnate.geometry.cells import Cells, moving_surface
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.logic import FALSE, TRUE, all_of, assuming, atoms_of, bulk
from pinnate.geometry.parts import (
    Part,
    body_of,
    flat_pieces,
    parts_in,
    parts_of,
    patch_of,
    spots_within,
    surfaces_of,
    volume_of,
)
from pinnate.geometry.piece import Footprint, Piece
from pinnate.geometry.place import Patch
from pinnate.geometry.selection import Within
from pinnate.geometry.solids import solid_in
from pinnate.geometry.space import Space
from pinnate.geometry.strata import Stratum, strata
from pinnate.geometry.trimming import trimmed
from pinnate.language import algebra, nodes
from pinnate.language.limits import Budget
from pinnate.language.nodes import BOUNDARY, Node, constant, coordinate
from pinnate.shapes.combinations import intersection
from pinnate.shapes.pairs import common


@dataclass(frozen=True)
class Shaped:
    """Each patch that it gives has its size for a share."""

    coordinates: tuple[Coordinate, ...]
    shape: Node | None

    @cached_property
    def space(self) -> Space:
        return Space(self.coordinates)

    @cached_property
    def others(self) -> list[int]:
        return [axis for axis, c in enumerate(self.coordinates) if not c.is_space]

    @cached_property
    def ends(self) -> np.ndarray:
        return np.transpose([(float(c.low), float(c.high)) for c in self.coordinates])

    @cached_property
    def slabs(self) -> list[tuple[np.ndarray, Body]]:
        """Boxes of times and parameters, each with the body that the domain is throughout it."""
        shape, budget = self.shape or TRUE, Budget()
        timed = [atom for atom in atoms_of(shape) if atom.axes and not atom.axes & self.space.bits]
        curved = [atom for atom in timed if any(cell.curved for cell in Cells(self.coordinates, budget).where(atom))]
        shape = assuming(shape, {atom: intervals_of(atom, self.coordinates) for atom in curved})
        found = []
        for ends, condition, moving in strata(shape, self.coordinates, self.ends, budget):
            if moving:
                raise moving_surface()
            solid = (ends[0] < ends[1]).all() and self.space.clipped(
                solid_in(self.space, bulk(condition)), self.space.bounds
            )
            if body := body_of(self.space, solid):
                found.append((ends, body))
        return found

    @property
    def is_empty(self) -> bool:
        return not self.slabs

    def _strata(self, condition: Node, ends: np.ndarray, budget: Budget) -> list[Stratum]:
        instants = [atom for atom in atoms_of(condition) if atom.op == "surface" and not atom.axes & self.space.bits]
        meanings = {atom: condition_of(surface_of(atom, self.coordinates), self.coordinates) for atom in instants}
        return strata(assuming(condition, meanings), self.coordinates, ends, budget)

    def extruded(self, parts: Iterable[Part], ends: np.ndarray, moving: Sequence[Node] = ()) -> list[Patch]:
        fractions = ((ends[1] - ends[0]) / (self.ends[1] - self.ends[0]))[self.others]
        parts = (tile for part in parts for tile in (part.tiles if isinstance(part, Body) else [part]))
        patches = filter(None, (patch_of(part, self.space, ends, moving) for part in parts))
        return [replace(patch, share=patch.share * float(fractions[fractions > 0].prod())) for patch in patches]

    def patches(self, condition: Node, budget: Budget) -> list[Patch]:
        """Where a condition holds in the closed domain."""
        found: list[Patch] = []
        for slab, body in self.slabs:
            for ends, spatial, moving in self._strata(condition, slab, budget):
                found += self.extruded(parts_of(body, spatial), ends, moving)
        budget.spend(10 * len(found))
        return found

    def _during(self, x: np.ndarray) -> Iterator[tuple[np.ndarray, Body]]:
        """Each body, with the indices of the points whose times and parameters are its own."""
        return ((np.flatnonzero(self.is_during(ends, x)), body) for ends, body in self.slabs)

    def is_during(self, ends: np.ndarray, x: np.ndarray) -> np.ndarray:
        """Which points are in a slab's box, to rounding."""
        margin = np.array([c.margin if not c.is_space else self.space.margin for c in self.coordinates])
        return np.all((x >= ends[0] - margin) & (x <= ends[1] + margin), axis=1)

    def contains(self, x: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(x), bool)
        for own, body in self._during(x):
            inside[own] |= body.contains(x[own][:, self.space.axes])
        return inside

    def normal(self, x: np.ndarray) -> np.ndarray:
        normal = np.full(x.shape, np.nan)
        for own, body in self._during(x):
            on, outward = normals(body.boundary, x[own][:, self.space.axes])
            normal[own[on]] = 0
            normal[own[on, None], self.space.axes] = outward[on] + 0.0
        return normal

    def part_of(self, patch: Patch) -> list[Patch]:
        """What the closed domain holds of a patch."""
        found: list[Patch] = []
        own = np.array([patch.low, patch.high], float)
        parts, moving = parts_in(patch, self.space)
        for slab, body in self.slabs:
            ends = common(own, slab)
            if (np.sign(ends[1] - ends[0]) == np.sign(own[1] - own[0]))[self.others].all():
                found += self.extruded((kept for part in parts for kept in _held(part, body)), ends, moving)
        if patch.normal and not np.take(patch.normal, self.space.axes).any():  # a cut in time
            found = [replace(own, normal=patch.normal) for own in found]
        return found

    def interface(self, other: "Shaped", where: Node, budget: Budget) -> list[Patch]:
        """The faces that it shares with another: in space, across a periodic seam, or at an instant."""
        found: list[Patch] = []
        for (first, a), (second, b) in itertools.product(self.slabs, other.slabs):
            box = common(first, second)
            flat = box[0] == box[1]
            if (box[0] > box[1]).any() or flat.sum() > 1:
                continue
            for ends, condition, moving in self._strata(assuming(where, {BOUNDARY: FALSE}), box, budget):
                if ((ends[0] == ends[1]) != flat).any():
                    continue
                inside = nodes.shape(b.solid, self.space.axes)
                if not flat.any():
                    pieces = surfaces_of(a, all_of([BOUNDARY, nodes.surface(inside), condition]))
                    found += self.extruded([*pieces, *self._seams(a, b, condition)], ends, moving)
                elif volume := volume_of(a, all_of([inside, condition])):
                    normal = tuple((np.where(first[1] == box[1], 1.0, -1.0) * flat + 0.0).tolist())
                    found += [replace(patch, normal=normal) for patch in self.extruded([volume], ends, moving)]
        return found

    def _seams(self, a: Body, b: Body, condition: Node) -> Iterator[Piece]:
        """The parts of a's periodic faces that have b across from them."""
        space = self.space
        for k, end in itertools.product(np.flatnonzero(space.periodic), range(2)):
            here, there = (
                algebra.compare("eq", coordinate(space.axes[k]), constant(space.bounds[e, k])) for e in (end, 1 - end)
            )
            for own, other in itertools.product(surfaces_of(a, all_of([here, condition])), surfaces_of(b, there)):
                bounds = common(own.bounds, other.bounds)
                bounds[:, k] = space.bounds[end, k]
                if (np.delete(bounds[1] - bounds[0], k) > space.margin).all():
                    mask = intersection(Footprint(piece) for piece in (own, other) if piece.clauses)
                    yield from flat_pieces(space, bounds, (2 * end - 1) * np.eye(space.dimension)[k], mask)

    def overlap(self, other: "Shaped") -> np.ndarray | None:
        for (first, a), (second, b) in itertools.product(self.slabs, other.slabs):
            ends = common(first, second)
            if (ends[0] < ends[1]).all() and (both := body_of(self.space, intersection([a.solid, b.solid]))):
                x, weights = both.rule(4)
                if len(x):
                    point = ends.mean(axis=0)
                    point[self.space.axes] = x[weights.argmax()]
                    return point
        return None


def _held(part: Part, body: Body) -> Sequence[Part]:
    if isinstance(part, Piece):
        return trimmed(part, Within(body.solid, part))
    if isinstance(part, Body):
        both = body_of(body.space, intersection([part.solid, body.solid]))
        return [both] if both else []
    return spots_within(part, body.space, body.solid, body.contains)

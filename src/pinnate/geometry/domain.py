"""A product of ranges, or the part of it that a shape holds."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry.aligned import Aligned
from pinnate.geometry.body import Body
from pinnate.geometry.cells import Cell, Cells, Interval
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.corners import Vertex, corners_of
from pinnate.geometry.coverage import bare_pieces, bare_walls, words_for
from pinnate.geometry.holes import Hole, holes_of
from pinnate.geometry.logic import TRUE, all_of, atoms_of
from pinnate.geometry.patches import patches_of, shared
from pinnate.geometry.place import Patch, Place
from pinnate.geometry.quadrature import Rule, rule_of
from pinnate.geometry.rim import points_near
from pinnate.geometry.shaped import Shaped
from pinnate.geometry.triangulation import intervals, simplices
from pinnate.language import algebra
from pinnate.language.limits import Budget
from pinnate.language.nodes import BOUNDARY, Node, axes_in, constant, coordinate, walk
from pinnate.language.source import ExpressionError, shorten


@dataclass(frozen=True)
class Domain:
    """`shape` is a condition on the coordinates. It may bound time or a parameter only by a constant."""

    coordinates: tuple[Coordinate, ...]
    shape: Node | None = None

    @property
    def time(self) -> int | None:
        """The axis of time, unless there is none or it is periodic."""
        return next((axis for axis, c in enumerate(self.coordinates) if c.is_time and not c.periodic), None)

    @cached_property
    def interior(self) -> Place:
        if self.shape is not None and self._form.is_empty:
            raise ExpressionError(f"this shape is empty: none of it lies within {self._ranges(self.coordinates)}")
        return self.slice({})

    @cached_property
    def extent(self) -> np.ndarray:
        """The low and the high corner of a tight box around it."""
        patches = self.interior.patches
        return np.array([np.min([p.low for p in patches], axis=0), np.max([p.high for p in patches], axis=0)], float)

    def slice(self, positions: Mapping[int, float]) -> Place:
        """The place with some coordinates fixed."""
        fixed = sorted(positions.items())
        text = " and ".join(f"{self.coordinates[axis].name} = {at:.12g}" for axis, at in fixed)
        text = f"on {text}" if fixed else "everywhere"
        if self.shape is not None:
            return self.place(
                all_of(algebra.compare("eq", coordinate(k), constant(at)) for k, at in fixed), text, Budget()
            )
        cell = Cell(tuple((axis, Interval((at, 0), (at, 0))) for axis, at in fixed))
        return Place(patches_of([cell], self.coordinates, Budget()), text)

    def place(self, condition: Node, text: str, budget: Budget) -> Place:
        """The points of the closed domain at which a condition holds."""
        try:
            if condition not in self._places:
                if self._is_shaped or (self._shaped.space.has_solids and self._needs_solids(condition)):
                    self._places[condition] = _normalised(self._shaped.patches(condition, budget))
                else:
                    self._places[condition] = tuple(self._aligned.patches(condition, budget))
        except RecursionError:  # Definitions can nest conditions without limit.
            raise ExpressionError("the conditions of this place are nested too deeply") from None
        if self._places[condition]:
            return Place(self._places[condition], text)
        if (
            BOUNDARY in walk([condition])
            and all(c.periodic or not c.is_space for c in self.coordinates)
            and self.shape is None
        ):
            raise ExpressionError(
                "this place holds no point: time and periodic coordinates have no `boundary`. "
                "Name the slice, as in `on t = 0`, or remove the condition"
            )
        ranges = self._ranges([self.coordinates[axis] for axis in axes_in(condition)] or self.coordinates)
        which = "has" if self.shape is None else "is the part that its shape holds of"
        raise ExpressionError(f"this place holds no point: it is empty, or outside the domain, which {which} {ranges}")

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, d) are inside, to rounding. Periodic axes are not wrapped."""
        if self.shape is not None:
            return self._form.contains(x.reshape(-1, x.shape[-1])).reshape(x.shape[:-1])
        low, high, margin = self._ends
        return np.all((x >= low - margin) & (x <= high + margin), axis=-1)

    def normal(self, x: np.ndarray) -> np.ndarray:
        """The outward normal (n, d), and NaN off the spatial boundary. On an edge it is that of the first face."""
        if self.shape is not None:
            return self._form.normal(x.reshape(-1, x.shape[-1])).reshape(x.shape)
        low, high, margin = self._ends
        walls = np.array([c.is_space and not c.periodic for c in self.coordinates])
        signs = walls * ((np.abs(x - high) <= margin).astype(float) - (np.abs(x - low) <= margin))
        signs = np.where(np.cumsum(np.abs(signs), axis=-1) == 1, signs, 0.0)
        return np.where((signs.any(axis=-1) & self.contains(x))[..., None], signs, np.nan)

    def within(self, place: Place, zone: "Domain") -> Place | None:
        """The part of a place in a closed zone, without what is of lower dimension than the patch that it is from."""
        if zone.shape in (None, self.shape):
            return place
        patches = _normalised(part for patch in place.patches for part in zone._form.part_of(patch))
        return Place(patches, place.text) if patches else None

    def between(self, a: "Domain", b: "Domain", where: Node | None, budget: Budget) -> Place | None:
        """The interface of two zones, with normals from a to b. Across a periodic seam it is on a's side."""
        patches = _normalised(a._form.interface(b._form, where or TRUE, budget))  # type: ignore[arg-type]
        return Place(patches, "on the interface") if patches else None

    def overlap(self, a: "Domain", b: "Domain") -> np.ndarray | None:
        """A point inside both zones."""
        if self._shaped.space.has_solids:
            return a._shaped.overlap(b._shaped)
        boxes = (shared(first, second) for first in a._aligned.boxes for second in b._aligned.boxes)
        return next((np.mean([box.low, box.high], axis=0) for box in boxes if box), None)

    def uncovered(self, places: Iterable[Place]) -> list[tuple[str, Place]]:
        """The parts of the spatial boundary that are in none of the places, each with words that say where it is."""
        patches = list(dict.fromkeys(patch for place in places for patch in place.patches))
        plain = not self._is_shaped and all(p.face is None and (p.mask is None or not p.fixed) for p in patches)
        plain |= not self._shaped.space.has_solids
        bare = bare_walls(self._aligned, patches) if plain else bare_pieces(self._shaped, patches)
        named = ((words_for(patch, self.coordinates), replace(patch, share=1.0)) for patch in bare)
        return [(words, Place((patch,), f"on {words}")) for words, patch in named]

    def boundary_parts(self) -> list[tuple[str, Place]]:
        """The smooth pieces of the spatial boundary, each with words that say where it is."""
        return self.uncovered([])

    def near_boundary(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """About `count` points inside, at all depths below each piece of the boundary that is not a wall of the box."""
        pieces = [place.patches[0] for _, place in self.boundary_parts()] if self.shape is not None else []
        return points_near(pieces, self.coordinates, self.interior, count, rng)

    def rule(self, place: Place, order: int) -> Rule:
        """Nodes, normals and weights for integrals over a place in space, with about `order` nodes across the box."""
        if (place, order) not in self._rules:
            self._rules[place, order] = rule_of(place, self._shaped.space, order)
        return self._rules[place, order]

    @cached_property
    def corners(self) -> list[Vertex]:
        """In two dimensions of space each corner of the boundary, and in three each straight edge."""
        return list(dict.fromkeys(vertex for body in self._bodies for vertex in corners_of(body)))

    @cached_property
    def holes(self) -> list[Hole]:
        """Each cavity, and each concave piece of the boundary that is part of an ellipse, a ball or a cylinder."""
        return list(dict.fromkeys(hole for body in self._bodies for hole in holes_of(body)))

    def cells(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Points in space, and about `count` simplices of them that fill the domain as it is at its first time."""
        axes = self._shaped.space.axes
        if len(axes) == 1:
            return intervals(sorted({(p.low[axes[0]], p.high[axes[0]]) for p in self.interior.patches}), count)
        if not self._bodies:
            raise ProblemError("only a domain with one, two or three coordinates of space can be filled with cells")
        return simplices(self._bodies[0], count)

    @property
    def _bodies(self) -> list[Body]:
        return [body for _, body in self._shaped.slabs] if self._shaped.space.has_solids else []

    @cached_property
    def _rules(self) -> dict[tuple[Place, int], Rule]:
        return {}

    @cached_property
    def _places(self) -> dict[Node, tuple[Patch, ...]]:
        return {}

    @cached_property
    def _aligned(self) -> Aligned:
        return Aligned(self.coordinates, self.shape)

    @cached_property
    def _shaped(self) -> Shaped:
        return Shaped(self.coordinates, self.shape)

    @property
    def _form(self) -> Aligned | Shaped:
        return self._shaped if self._shaped.space.has_solids else self._aligned

    @property
    def _is_shaped(self) -> bool:
        return self.shape is not None and self._shaped.space.has_solids

    def _needs_solids(self, condition: Node) -> bool:
        """Whether a place on a box has a shape in it, or a slice that is slanted or curved."""
        cells = Cells(self.coordinates, Budget())
        return any(
            atom.op in ("shape", "surface") or (atom.op == "eq" and not cells.root(algebra.sub(*atom.args)))
            for atom in atoms_of(condition)
        )

    @staticmethod
    def _ranges(coordinates: Sequence[Coordinate]) -> str:
        return shorten(", ".join(f"{c.name} from {c.low:.15g} to {c.high:.15g}" for c in coordinates), 200)

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.transpose([(c.low, c.high, c.margin) for c in self.coordinates])


def _normalised(patches: Iterable[Patch]) -> tuple[Patch, ...]:
    """In a fixed order, with shares that sum to one."""
    distinct = {(p.low, p.high, p.normal, p.mask, p.face): p for p in patches}
    ordered = sorted(distinct.values(), key=lambda patch: (patch.low, patch.high))
    whole = math.fsum(patch.share for patch in ordered)
    return tuple(replace(patch, share=patch.share / whole) for patch in ordered)

"""Which points of the primitives' surfaces belong to a place.

Every question is put to points a margin away on each side. A surface is where the answers differ, so a flush cut
leaves no face, and a face between two parts of a union is none either.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce

import numpy as np

from pinnate.geometry.logic import THIN, Branch, atoms_of, branches, bulk, logic_of
from pinnate.geometry.piece import DROP, KEEP, Judge, Piece
from pinnate.geometry.solids import below, solid_in
from pinnate.geometry.space import Space
from pinnate.language.nodes import BOUNDARY, Node
from pinnate.language.operations import Array, run
from pinnate.shapes import Face, Primitive, Solid
from pinnate.shapes.combinations import holds
from pinnate.shapes.pairs import box_of, common, widened
from pinnate.shapes.solid import ByValue


class Selection(ByValue):
    """The points of a closed solid at which a condition on space holds only because they are on a surface."""

    def __init__(self, space: Space, domain: Solid, condition: Node) -> None:
        self.space, self.domain, self.condition, self.key = space, domain, condition, (space, domain, condition)
        self.steps, self.branches = logic_of(condition), branches(condition)
        self.solids = {atom: self._solid(atom) for atom in (BOUNDARY, *atoms_of(condition))}
        self.named = dict.fromkeys(atom for branch in self.branches for atom in branch.thin)

    def _solid(self, atom: Node) -> Solid | bool:
        if atom.op == "eq":
            return below(self.space, *atom.args)
        return self.domain if atom is BOUNDARY else solid_in(self.space, atom.args[0] if atom.op == "surface" else atom)

    def primitives_of(self, atom: Node) -> Sequence[Primitive]:
        solid = self.solids[atom]
        return solid.primitives if isinstance(solid, Solid) else ()

    @cached_property
    def owners(self) -> list[Primitive]:
        """Primitives whose surfaces hold all the points. Where two coincide the first counts, so a plane is first."""
        atoms = [min(b.thin, key=lambda atom: (atom.op != "eq", len(self.primitives_of(atom)))) for b in self.branches]
        atoms.sort(key=lambda atom: atom.op != "eq")
        return list(dict.fromkeys(primitive for atom in atoms for primitive in self.primitives_of(atom)))

    @cached_property
    def bounds(self) -> np.ndarray:
        def hull(branch: Branch) -> np.ndarray:
            solids = [self.domain, solid_in(self.space, bulk(branch.rest)), *map(self.solids.get, branch.thin)]
            return reduce(common, (solid.bounds for solid in solids if isinstance(solid, Solid)))

        return widened(box_of(np.vstack([hull(branch) for branch in self.branches])), 2 * self.space.margin)

    def verdicts(self, probes: np.ndarray, inside: Callable[[Node, np.ndarray], np.ndarray]) -> np.ndarray:
        """For points with these `probes` (sides, n, k) about them, given which probes are in each atom's solid."""
        seamless = self.space.seamless(probes) if self.space.periodic.any() else probes
        sides = {atom: inside(atom, seamless if atom.op in ("surface", "boundary") else probes) for atom in self.solids}
        on: dict[Node, Array] = {}
        for atom, found in sides.items():
            some, every = found.any(axis=0), found.all(axis=0)
            on[atom] = some & ~every if atom.op in THIN else every if atom.op == "lt" else some
        off = {atom: np.zeros(probes.shape[1], bool) for atom in sides if atom.op in THIN}

        def truth(known: dict[Node, np.ndarray]) -> np.ndarray:
            return np.asarray(run(np, self.steps, known)[self.condition])

        domain = sides[BOUNDARY]
        kept = domain.any(axis=0) & truth(dict(on)) & ~truth(on | off) & ~(domain & truth(sides | off)).any(axis=0)
        verdict = np.full(len(kept), KEEP)
        for atom in [*(atom for atom in self.named if atom.op == "surface"), BOUNDARY][::-1]:
            free = (verdict == KEEP) & on[atom]
            verdict[free] = np.where(sides[atom][0], 1, -1)[free]
        return np.where(kept, verdict, DROP)

    def holds_at(self, x: np.ndarray) -> np.ndarray:
        """Which points it holds, where surfaces may meet."""

        def inside(atom: Node, probes: np.ndarray) -> np.ndarray:
            return holds(self.solids[atom], probes.reshape(-1, x.shape[1])).reshape(probes.shape[:2])

        return self.verdicts(self.space.around(x), inside) != DROP


class _Sides:
    """A solid, as it is just behind and just ahead of a piece. The piece's own primitive need not be asked."""

    def __init__(self, solid: Solid | bool, piece: Piece, bounds: np.ndarray) -> None:
        # Across a periodic face the probes are moved, so that they may not be on the sides that they seem to be.
        owner = None if piece.space.periodic.any() else piece.owner
        self.solids = [
            solid.near(bounds, {} if owner is None else {owner: behind}) if isinstance(solid, Solid) else solid
            for behind in (True, False)
        ]
        found = (primitive for own in self.solids if isinstance(own, Solid) for primitive in own.primitives)
        self.primitives = [primitive for primitive in dict.fromkeys(found) if primitive != piece.owner]

    def __call__(self, probes: np.ndarray) -> np.ndarray:
        return np.array([holds(solid, x) for solid, x in zip(self.solids, probes, strict=True)])


def _probes(x: np.ndarray, normal: np.ndarray, space: Space) -> np.ndarray:
    return np.array([x - space.margin * normal, x + space.margin * normal])


class Selected(Judge):
    """A selection on one face, without the points that an `earlier` primitive has already given."""

    def __init__(self, selection: Selection, piece: Piece, earlier: Sequence[Primitive]) -> None:
        self.selection, self.key = selection, (selection, piece.face)
        self.bounds = common(piece.surroundings(), selection.bounds)
        reach = widened(self.bounds, 2 * piece.space.margin)
        self.sides = {atom: _Sides(solid, piece, reach) for atom, solid in selection.solids.items()}
        self.earlier = [primitive for primitive in earlier if primitive.near(reach, {}) is primitive]
        asked = (primitive for sides in self.sides.values() for primitive in sides.primitives)
        self.primitives = list(dict.fromkeys([*asked, *self.earlier]))

    def __call__(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray:
        space = self.selection.space
        verdict = self.selection.verdicts(_probes(x, normal, space), lambda atom, probes: self.sides[atom](probes))
        verdict[((x < self.bounds[0]) | (x > self.bounds[1])).any(axis=1)] = DROP
        for primitive in self.earlier:
            if len(kept := np.flatnonzero(verdict)):
                hit, other = primitive.touches(x[kept], space.margin)
                verdict[kept[hit & (np.abs((other * normal[kept]).sum(axis=1)) > 0.999)]] = DROP
        return verdict


class Within(Judge):
    """Keeps the points of a piece that are in a closed solid."""

    def __init__(self, solid: Solid, piece: Piece) -> None:
        self.space, self.key = piece.space, (solid, piece.face)
        self.bounds = common(piece.surroundings(), widened(solid.bounds, 2 * piece.space.margin))
        self.sides = _Sides(solid, piece, piece.surroundings())
        self.primitives = self.sides.primitives

    def __call__(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray:
        return np.where(self.sides(_probes(x, normal, self.space)).any(axis=0), KEEP, DROP)


class Beside(Judge):
    """Keeps the points of a piece that are on none of some others."""

    primitives = ()

    def __init__(self, others: Sequence[Piece], piece: Piece) -> None:
        self.others, self.key, self.bounds = others, tuple(others), piece.surroundings()

    @cached_property
    def cutters(self) -> Sequence[Face]:
        return list(dict.fromkeys(face for other in self.others for face in (other.face, *other.cutters)))

    def __call__(self, x: np.ndarray, normal: np.ndarray) -> np.ndarray:
        return KEEP * ~np.any([other.touches(x)[0] for other in self.others], axis=0)

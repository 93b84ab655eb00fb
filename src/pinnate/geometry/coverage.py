"""The pieces of the boundary, and those on which no condition is stated, in words."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pinnate.geometry.aligned import Aligned
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.distances import points_on
from pinnate.geometry.parts import parts_in
from pinnate.geometry.patches import outside
from pinnate.geometry.piece import Piece
from pinnate.geometry.place import Patch
from pinnate.geometry.selection import Beside
from pinnate.geometry.shaped import Shaped
from pinnate.geometry.trimming import trimmed
from pinnate.language.limits import Budget
from pinnate.shapes import Level
from pinnate.shapes.contours import Contour
from pinnate.shapes.curves import Arc, Chain, Curve
from pinnate.shapes.pairs import box_of, meets
from pinnate.shapes.primitive import point_text
from pinnate.shapes.surfaces import Flat, Sphere, Tube


def bare_walls(domain: Aligned, patches: Sequence[Patch]) -> Iterator[Patch]:
    """What none of the patches covers of the boundary."""
    for wall in domain.walls:
        others = [replace(patch, mask=None) for patch in patches if patch.fixed == wall.fixed]
        yield from outside(wall, others, Budget())


def bare_pieces(domain: Shaped, patches: Sequence[Patch]) -> Iterator[Patch]:
    space = domain.space
    lasting = [p for p in patches if set(domain.others) <= set(p.free) and p.dimension == len(p.low) - 1]
    pieces = {patch: [part for part in parts_in(patch, space)[0] if isinstance(part, Piece)] for patch in lasting}
    for slab, body in domain.slabs:
        marks = [
            np.unique(np.clip([*slab[:, k], *(p.low[k] for p in lasting), *(p.high[k] for p in lasting)], *slab[:, k]))
            for k in domain.others
        ]
        for spans in itertools.product(*map(itertools.pairwise, marks)):
            ends = slab.copy()
            ends[:, domain.others] = np.reshape(spans, (-1, 2)).T
            middle = ends.mean(axis=0)
            now = (p for p in pieces if all(p.low[k] < middle[k] < p.high[k] for k in domain.others))
            stated = dict.fromkeys(piece for patch in now for piece in pieces[patch])
            listed, boxes = list(stated), np.reshape([piece.bounds for piece in stated], (-1, 2, space.dimension))
            for piece in (piece for piece in body.boundary if piece not in stated):
                others = [listed[k] for k in np.flatnonzero(meets(boxes, piece.surroundings()))]
                left = trimmed(piece, Beside(others, piece)) if others else [piece]
                yield from domain.extruded((part for part in left if part.size > 1e-6 * piece.size), ends)


def words_for(patch: Patch, coordinates: Sequence[Coordinate]) -> str:
    """Where a patch of the boundary is."""
    lengths = np.array([c.length for c in coordinates])
    low, high = (_tidy(np.array(end, float), lengths) for end in (patch.low, patch.high))
    ranges = [
        f"{c.name} from {low[axis]:.6g} to {high[axis]:.6g}"
        for axis, c in enumerate(coordinates)
        if axis in patch.free and (patch.low[axis], patch.high[axis]) != (c.low, c.high)
    ]
    if patch.face is not None:
        where = _curve(patch.face.face, patch.face) if isinstance(patch.face.face, Curve) else _surface(patch.face)
    else:
        where = " and ".join(f"{coordinates[axis].name} = {low[axis]:.6g}" for axis, _ in patch.fixed)
        where = where if patch.mask is None else f"part of {where}"
    return f"{where}, for {' and '.join(ranges)}" if ranges else where


def _tidy(x: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    return np.where(np.abs(x) < 1e-8 * size, 0.0, x)


def _point(x: np.ndarray, piece: Piece) -> str:
    return point_text(_tidy(x, piece.space.size), 6)


def _curve(curve: Curve, piece: Piece) -> str:
    start, stop = (_point(end, piece) for end in curve.ends)
    if isinstance(curve, Arc):
        a, b = curve.radii
        size = f"circle of radius {a:.6g}" if curve.is_round else f"ellipse with half-axes {a:.6g} and {b:.6g}"
        whole = f"the {size} about {_point(curve.centre, piece)}"
        return whole if curve.is_whole else f"the arc from {start} to {stop} of {whole}"
    assert isinstance(curve, Chain)
    kind = "curve" if isinstance(curve, Contour) else "edge" if len(curve.steps) == 1 else f"{len(curve.steps):,} edges"
    return f"the {kind} from {start} " + ("and back to it" if start == stop else f"to {stop}")


def _surface(piece: Piece) -> str:
    face = piece.whole
    if isinstance(face, Sphere):
        whole = f"the sphere of radius {face.radius:.6g} about {_point(face.centre, piece)}"
    elif isinstance(face, Tube):
        ends = " to ".join(_point(end, piece) for end in (face.start, face.end))
        whole = f"the side of the cylinder of radius {face.radius:.6g} from {ends}"
    elif isinstance(face, Flat):
        middle, facing = _point(piece.bounds.mean(axis=0), piece), point_text(piece.sign * face.normal, 3)
        return f"the flat face about {middle} with the normal {facing}"
    else:
        whole = "the curved surface" if isinstance(piece.owner, Level) else "the surface of the mesh"
        for axis in np.flatnonzero(piece.bounds[0] == piece.bounds[1]):
            whole = f"the face of the mesh at {piece.space.coordinates[axis].name} = {piece.bounds[0, axis]:.6g}"
    if piece.fill == 1 and face is piece.face and isinstance(face, Sphere | Tube):
        return whole
    x = points_on(piece, 1000)[0] if piece.clauses else piece.bounds
    low, high = (point_text(_tidy(end, piece.space.size), 3) for end in box_of(x if len(x) else piece.bounds))
    return f"{'part of ' * (piece.fill < 1 or face is not piece.face)}{whole}, within about {low} to {high}"

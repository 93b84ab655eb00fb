"""The parts of space that a condition holds, and the patches that they make with a box of times and parameters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pinnate.geometry.body import Body, lines_through
from pinnate.geometry.logic import all_of, bulk
from pinnate.geometry.piece import Footprint, Piece
from pinnate.geometry.place import Patch
from pinnate.geometry.selection import Selection, Within
from pinnate.geometry.solids import solid_in
from pinnate.geometry.space import Space
from pinnate.geometry.trimming import pieces_of, trimmed
from pinnate.language import Formula
from pinnate.language.nodes import BOUNDARY, Node, shape
from pinnate.language.source import ExpressionError
from pinnate.shapes import HalfSpace, Solid
from pinnate.shapes.combinations import holds, intersection
from pinnate.shapes.curves import Chain, Curve, norm
from pinnate.shapes.gauss import lattice
from pinnate.shapes.meeting import meetings
from pinnate.shapes.pairs import meets
from pinnate.shapes.surfaces import Flat


class Spot(NamedTuple):
    """A point, or in three dimensions a segment along an axis."""

    bounds: np.ndarray
    normal: np.ndarray | None = None


Part = Body | Piece | Spot


def body_of(space: Space, solid: Solid | bool) -> Body | None:
    """The solid as a body, unless it has no volume."""
    body = Body(space, solid) if isinstance(solid, Solid) else None
    return body if body and body.skin else None


def surfaces_of(domain: Body, condition: Node) -> list[Piece]:
    return domain.boundary if condition is BOUNDARY else pieces_of(Selection(domain.space, domain.solid, condition))


def volume_of(domain: Body, condition: Node) -> Body | None:
    solid = solid_in(domain.space, bulk(condition))
    return domain if solid is True else body_of(domain.space, intersection([domain.solid, solid]))


def parts_of(domain: Body, condition: Node) -> list[Part]:
    """Where a condition on space holds in the closed domain."""
    volume, pieces = volume_of(domain, condition), surfaces_of(domain, condition)
    selection = Selection(domain.space, domain.solid, condition)
    spots: list[Spot] = []
    for branch in selection.branches:
        # Where two surfaces share a face, that face is what is meant, and not the points at which they also touch.
        if len(branch.thin) < 2 or (pieces if len(selection.branches) == 1 else surfaces_of(domain, branch.condition)):
            continue
        for spot in _spots(Selection(domain.space, domain.solid, branch.condition)):
            x = spot.bounds.mean(axis=0, keepdims=True)
            known = any(meets(x, other.bounds, 100 * domain.space.margin) for other in spots)
            if not (known or any(piece.touches(x)[0][0] for piece in pieces) or (volume and volume.contains(x)[0])):
                spots.append(spot._replace(normal=_normal(domain, x)))
    return [*([volume] if volume else []), *pieces, *spots]


def _normal(domain: Body, x: np.ndarray) -> np.ndarray | None:
    """The domain's normal at a point, unless that is off the boundary or on an edge."""
    found = [normal[0] for on, normal in (piece.touches(x) for piece in domain.boundary) if on[0]]
    return found[0] if found and (norm(np.array(found) - found[0]) < 1e-6).all() else None


def _spots(selection: Selection) -> Iterator[Spot]:
    """Where surfaces that share no face meet."""
    space, (branch,) = selection.space, selection.branches
    if space.dimension == 2:
        faces = (face for atom in branch.thin for own in selection.primitives_of(atom) for face in own.faces)
        curves = [face for face in dict.fromkeys(faces) if isinstance(face, Curve) and face.near(selection.bounds)]
        points = _snapped(space, meetings(curves, space.margin))
        yield from (Spot(np.array([x, x])) for x in points[selection.holds_at(points)])
        return
    planes = [
        solid for atom in branch.thin if isinstance(solid := selection.solids[atom], HalfSpace) and atom.op == "eq"
    ]
    fixed = {plane.axis: plane.offset * plane.normal[plane.axis] for plane in planes if plane.axis is not None}
    if len(fixed) < 2:
        if any(surfaces_of(Body(space, selection.domain), atom) == [] for atom in branch.thin):
            return
        raise ExpressionError(
            "these surfaces share no face. In three dimensions a place may be a face, a point, or a line along an axis "
            "such as `x = 0 and y = 0`, but not a curve. Use a narrow band of the surface, as in `abs(z) < 0.01`"
        )
    x = np.array([[fixed.get(axis, 0.0) for axis in range(3)]])
    if len(fixed) == 2:
        axis = 3 - sum(fixed)
        ends = spans_along(space, selection.solids.values(), x[0], axis)
        lines = [Spot(own) for own in joined(ends[selection.holds_at(ends.mean(axis=1))], axis)]
        yield from lines
        x = ends.reshape(-1, 3)
    yield from (Spot(np.array([point, point])) for point in x[selection.holds_at(x)])


def _snapped(space: Space, x: np.ndarray) -> np.ndarray:
    for ends in space.bounds:
        x = np.where(np.abs(x - ends) <= space.margin / 4, ends, x)
    return x


def spans_along(space: Space, solids: Iterable[Solid | bool], x: np.ndarray, axis: int) -> np.ndarray:
    """The ends (n, 2, 3) of the segments into which solids cut a line along an axis, which may lie in their faces."""
    primitives = dict.fromkeys(own for solid in solids if isinstance(solid, Solid) for own in solid.primitives)
    found = lines_through(list(primitives), x[None], axis, space.bounds[:, axis], space.margin)
    exact = np.union1d(found.low, found.high)
    beside = lines_through(list(primitives), space.around(x[None])[::8, 0], axis, space.bounds[:, axis], space.margin)
    cuts = exact.tolist()
    for cut in beside.high:
        if np.abs(np.subtract(cuts, cut)).min() > 1000 * space.margin:
            cuts.append(cut)
    ends = np.tile(x, (len(cuts) - 1, 2, 1))
    ends[:, 0, axis], ends[:, 1, axis] = sorted(cuts)[:-1], sorted(cuts)[1:]
    return ends


def joined(ends: np.ndarray, axis: int) -> list[np.ndarray]:
    """Segments in order along an axis, with those that touch made one."""
    runs = np.split(ends, 1 + np.flatnonzero(ends[1:, 0, axis] > ends[:-1, 1, axis]))
    return [np.array([run[0, 0], run[-1, 1]]) for run in runs if len(run)]


def patch_of(part: Part, space: Space, ends: np.ndarray, moving: Sequence[Node] = ()) -> Patch | None:
    """The part, over the ranges that `ends` gives the other axes. Its share is its size in space."""
    ends = ends.copy()
    ends[:, space.axes] = part.bounds
    sides = (part.bounds[1] - part.bounds[0]) / space.size
    face, solid, normal, fill, size = None, None, None, 1.0, float(sides[sides > 0].prod())
    if isinstance(part, Spot):
        normal = part.normal
    elif isinstance(part, Body):
        solid, fill = (None, 1.0) if part.is_box else (part.solid, part.fill)
    elif part.facing is None:
        face, fill, size = part, part.fill, part.area / space.size ** (space.dimension - 1)
    else:
        normal = part.sign * part.facing if part.sign else None
        solid, fill = Footprint(part) if part.clauses else None, part.fill
    masks = [*([] if solid is None else [shape(solid, space.axes)]), *moving]
    low, high = map(tuple, ends.tolist())
    patch = Patch(low, high, mask=Formula(all_of(masks)) if masks else None, face=face)
    if normal is not None:
        whole = np.zeros(ends.shape[1])
        whole[space.axes] = normal
        patch = replace(patch, normal=tuple((whole + 0.0).tolist()))
    if moving:
        fill = float(patch.map(lattice(4181, patch.dimension))[2].mean())
    return replace(patch, share=size * fill, fill=fill) if fill else None


def parts_in(patch: Patch, space: Space) -> tuple[list[Part], tuple[Node, ...]]:
    """A patch's points in space, and the masks that depend on other axes too."""
    masks = [] if patch.mask is None else patch.mask.node.args if patch.mask.node.op == "and" else [patch.mask.node]
    moving = tuple(mask for mask in masks if mask.axes & ~space.bits)
    if patch.face is not None:
        return [patch.face], moving
    spatial = all_of(mask for mask in masks if mask not in moving)
    solid = solid_in(space, spatial)
    bounds = np.array([patch.low, patch.high], float)[:, space.axes]
    normal = None if patch.normal is None else np.array(patch.normal)[space.axes]
    fixed = np.flatnonzero(bounds[0] == bounds[1])
    if not len(fixed):
        inside = space.clipped(solid, bounds)
        return [Body(space, inside)] if isinstance(inside, Solid) else [], moving
    if len(fixed) == 1:
        return list(flat_pieces(space, bounds, normal, solid)), moving
    return list(spots_within(Spot(bounds, normal), space, solid, lambda x: holds(solid, x))), moving


def flat_pieces(space: Space, bounds: np.ndarray, normal: np.ndarray | None, solid: Solid | bool) -> list[Piece]:
    """What a solid holds of a box that is flat along one axis."""
    axis = int(np.flatnonzero(bounds[0] == bounds[1])[0])
    face = Chain(bounds) if space.dimension == 2 else Flat.across(axis, bounds[0, axis], bounds, 1)
    piece = Piece(space, face)
    piece = replace(piece, sign=0 if normal is None else round(normal @ piece.facing))
    return trimmed(piece, Within(solid, piece)) if isinstance(solid, Solid) else [piece] * solid


def spots_within(
    spot: Spot, space: Space, solid: Solid | bool, contains: Callable[[np.ndarray], np.ndarray]
) -> list[Spot]:
    """What a solid holds of a point or a segment."""
    if (spot.bounds[0] == spot.bounds[1]).all():
        return [spot] * int(contains(spot.bounds[:1])[0])
    axis = int(np.argmax(spot.bounds[1] - spot.bounds[0]))
    ends = np.clip(spans_along(space, [solid], spot.bounds[0], axis), *spot.bounds)
    kept = contains(ends.mean(axis=1)) & (ends[:, 1, axis] - ends[:, 0, axis] > space.margin)
    return [spot._replace(bounds=own) for own in joined(ends[kept], axis)]

"""A solid within the domain's box: its surface, its extent and its volume."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.piece import Piece
from pinnate.geometry.selection import Selection
from pinnate.geometry.space import OFF_CENTRE, Space, block
from pinnate.geometry.sweep import Strips, Sweep, strips
from pinnate.geometry.trimming import pieces_of
from pinnate.language.nodes import BOUNDARY
from pinnate.shapes import Intersection, Primitive, Solid
from pinnate.shapes.curves import Curve, segments
from pinnate.shapes.gauss import lattice
from pinnate.shapes.pairs import box_of, meets, widened
from pinnate.shapes.surfaces import Flat, Lid, Sphere, Tube

_SAMPLES = 4181
_SPARSE = 0.02  # Below this fill, drawing points in the bounding box is too wasteful.
_MOST_HALVINGS = 5
_MOST_OUTLINES = 150  # Slabs grow as the square of this. Past it, an even grid of lines does as well.


@dataclass(frozen=True)
class Body:
    space: Space
    solid: Solid

    @cached_property
    def skin(self) -> list[Piece]:
        """All of its surface, periodic faces too."""
        return pieces_of(Selection(_walled(self.space), self.solid, BOUNDARY))

    @cached_property
    def boundary(self) -> list[Piece]:
        return pieces_of(Selection(self.space, self.solid, BOUNDARY)) if self.space.periodic.any() else self.skin

    @cached_property
    def bounds(self) -> np.ndarray:
        bounds = np.clip(box_of(np.vstack([piece.bounds for piece in self.skin])), *self.solid.bounds)
        bounds = np.clip(bounds, *self.space.bounds)
        return np.where(np.abs(bounds - self.space.bounds) <= self.space.margin, self.space.bounds, bounds)

    @cached_property
    def is_box(self) -> bool:
        def is_wall(piece: Piece) -> bool:
            if piece.facing is None:
                return False
            across = piece.facing != 0
            return bool(np.abs(piece.bounds[0, across] - self.bounds[:, across]).min() <= self.space.margin)

        return all(map(is_wall, self.skin))

    @cached_property
    def fill(self) -> float:
        """The fraction of its bounding box that it takes."""
        sides = self.bounds[1] - self.bounds[0]
        inside = self.solid.contains(self.bounds[0] + sides * lattice(_SAMPLES, len(sides)))
        return float(inside.mean() if inside.sum() > 100 else max(self.rule(4)[1].sum() / sides.prod(), 1e-12))

    @cached_property
    def tiles(self) -> list["Body"]:
        """Itself; or, if it is thin or in distant parts, pieces of it that fill their own boxes far better."""
        tiles = [self]
        for _ in range(_MOST_HALVINGS if self.fill < _SPARSE else 0):
            tiles = [half for tile in tiles for half in (tile._halves() if tile.fill < 4 * _SPARSE else [tile])]
        taken = sum(np.ptp(tile.bounds, axis=0).prod() for tile in tiles)
        return tiles if 0 < taken < np.ptp(self.bounds, axis=0).prod() / 3 else [self]

    def _halves(self) -> list["Body"]:
        axis = np.argmax(self.bounds[1] - self.bounds[0])
        boxes = np.array([widened(self.bounds, 0.01 * (self.bounds[1] - self.bounds[0]))] * 2)
        boxes[0, 1, axis] = boxes[1, 0, axis] = self.bounds[0, axis] + OFF_CENTRE * np.ptp(self.bounds[:, axis])
        return [half for box in boxes if (half := Body(self.space, Intersection(block(box), self.solid))).skin]

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which points are inside, or on its surface to rounding."""
        margin, solid = self.space.margin, self.solid
        inside = np.array(solid.contains(x))
        touched, normal = solid.touched(x, margin)
        if isinstance(solid, Primitive):
            return inside | touched
        # A primitive's surface may bound nothing, so what counts is whether any point close by is inside.
        doubt = np.flatnonzero(touched)
        inside[doubt] = False
        for side in (-2 * margin, 2 * margin):
            probes = x[doubt] + side * normal[doubt]
            inside[doubt] = solid.contains(probes) & ~solid.touched(probes, margin / 4)[0]
            doubt = doubt[~inside[doubt]]
        if len(doubt):
            around = self.space.around(x[doubt])
            inside[doubt] = solid.contains(around.reshape(-1, x.shape[1])).reshape(around.shape[:2]).any(axis=0)
            doubt = doubt[~inside[doubt]]
            inside[doubt] = normals(self.skin, x[doubt])[0]  # such as the tip of a cusp
        return inside

    def rule(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        """Nodes and weights for its volume. There are about `order` nodes across the domain's box."""
        sizes, margin = self.space.bounds[1] - self.space.bounds[0], self.space.margin
        sizes = np.sqrt(sizes * (self.bounds[1] - self.bounds[0]))  # A small body is resolved more finely.
        if self.space.dimension == 2:
            curves = [piece.face for piece in self.skin if isinstance(piece.face, Curve)]
            return Sweep(curves, self.bounds, margin, crossing=False).rule(self.solid.contains, order, sizes)
        outlines, exact, rounded = self._outlines
        sweep = Sweep(outlines, self.bounds[:, :2], margin)
        plan, area = sweep.rule(lambda x: np.ones(len(x), bool), order if exact else 3 * order, sizes, rounded)
        x = np.column_stack([plan, np.zeros(len(plan))])
        found = lines_through(self.solid.primitives, x, 2, self.bounds[:, 2], margin)
        inside = self.solid.contains(np.column_stack([plan[found.line], found.inner]))
        line, z, length = found.only(inside).rule(order if exact else order // 2, sizes[2], False)
        return np.column_stack([plan[line], z]), area[line] * length

    @cached_property
    def _outlines(self) -> tuple[list[Curve], bool, bool]:
        """Seen along z: the curves across which its depth is not smooth; whether those are all; whether it is round."""
        faces = list(dict.fromkeys(piece.whole for piece in self.skin))
        curved = [face for face in faces if isinstance(face, Sphere | Tube)]
        rounded = any(isinstance(face, Sphere) or np.abs(face.direction[:2]).any() for face in curved)
        curves = [curve for face in faces for curve in face.outline()]
        curves += [curve for face in curved if isinstance(face, Tube) for lid in face.lids for curve in lid.outline()]
        for flat in (face for face in faces if isinstance(face, Flat) and face.normal[2]):
            for other in (face for face in faces if face is not flat and meets(face.bounds, flat.bounds)):
                for curve in other.section(flat.origin, flat.frame, self.space.margin) or []:
                    curves += curve.moved(flat.origin[:2], flat.frame[:, :2])
        exact = all(isinstance(face, Flat | Lid | Sphere | Tube) for face in faces)
        for primitive in () if exact else self.solid.primitives:
            curves += segments(primitive.creases.ends[: _MOST_OUTLINES + 1, :, :2], self.space.margin)
        curves = [
            curve for curve in dict.fromkeys(curves) if meets(curve.bounds, self.bounds[:, :2], self.space.margin)
        ]
        return (curves, exact, rounded) if len(curves) <= _MOST_OUTLINES else ([], False, False)


def _walled(space: Space) -> Space:
    """The same space with no periodic axis."""
    if not space.periodic.any():
        return space
    coordinates = [Coordinate("", 0, 1, is_parameter=True)] * (space.axes[-1] + 1)
    for axis, c in zip(space.axes, space.coordinates, strict=True):
        coordinates[axis] = replace(c, periodic=False)
    return Space(coordinates)


def lines_through(primitives: Sequence[Primitive], x: np.ndarray, axis: int, ends: np.ndarray, margin: float) -> Strips:
    """The intervals into which surfaces cut the lines along an axis through some points."""
    cuts = [(np.zeros(0, int), np.zeros(0))]
    across = np.delete(x, axis, axis=1)[:, None]
    for primitive in primitives:
        close = np.flatnonzero(meets(across, np.delete(primitive.bounds, axis, axis=1)))
        for some in np.array_split(close, 1 + len(close) // 4096):  # A search along each line takes memory.
            line, position = primitive.crossings(x[some], axis)
            cuts.append((some[line], position))
    line, position = map(np.concatenate, zip(*cuts, strict=True))
    return strips(line, position, len(x), ends, margin)


def normals(pieces: Sequence[Piece], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which points are on one of the pieces, and the normal of the first such piece."""
    found, normal = np.zeros(len(x), bool), np.zeros(x.shape)
    for piece in pieces if len(x) else ():
        on, outward = piece.touches(x)
        normal[on & ~found] = outward[on & ~found]
        found |= on
    return found, normal

"""The cavities of a domain and the concave curved pieces of its boundary, each with a point outside the domain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pinnate.geometry.body import Body
from pinnate.geometry.distances import Distances, points_on
from pinnate.geometry.piece import Piece
from pinnate.shapes.curves import Arc, norm
from pinnate.shapes.gauss import lattice
from pinnate.shapes.pairs import box_of, components, meets, overlapping
from pinnate.shapes.surfaces import Sphere, Tube


@dataclass(frozen=True)
class Hole:
    """Vectors have a component for each coordinate of space."""

    centre: tuple[float, ...]  # outside the domain
    radius: float  # the centre's distance from the domain
    along: tuple[float, ...] | None = None  # the unit direction of a cylinder, whose whole axis is outside


def holes_of(body: Body) -> list[Hole]:
    candidates = {tuple(centre.tolist()): along for piece in body.boundary for centre, along in _centres(body, piece)}
    cavities = [
        box
        for box in _cavities(body)
        if not meets(np.reshape(list(candidates), (-1, 1, body.space.dimension)), box).any()
    ]
    if not candidates and not cavities:
        return []
    distances = Distances(body)
    candidates |= {tuple(centre.tolist()): None for box in cavities for centre in _deepest(body, box, distances)}
    centres = np.reshape(list(candidates), (-1, body.space.dimension))
    found = zip(candidates.items(), distances(centres).tolist(), body.contains(centres), strict=True)
    return [Hole(centre, radius, along) for (centre, along), radius, inside in found if not inside]


def _centres(body: Body, piece: Piece) -> Iterator[tuple[np.ndarray, tuple[float, ...] | None]]:
    """The centre of an exact face that is concave."""
    face = piece.whole
    if piece.sign > 0:
        return
    if isinstance(face, Arc | Sphere):
        yield face.centre, None
    elif isinstance(face, Tube):
        # A field that is singular on the axis is so along all of it, which past the end of a blind hole is solid.
        middle = face.start + (piece.bounds.mean(axis=0) - face.start) @ face.direction * face.direction
        axis = middle + np.linspace(-1, 1, 513)[:, None] * norm(np.ptp(body.bounds, axis=0)) * face.direction
        yield middle, None if body.solid.contains(axis).any() else tuple(face.direction.tolist())


def _cavities(body: Body) -> Iterator[np.ndarray]:
    """The box around each connected part of the surface that has the domain outside it."""
    pieces, margin = body.skin, 100 * body.space.margin
    if body.space.dimension == 2:
        ends = np.concatenate([piece.face.ends for piece in pieces])[:, None]  # type: ignore[attr-defined]
        i, j = (index // 2 for index in overlapping(ends, ends, margin))
    else:
        # Pieces that face the same way and whose boxes meet are taken to be joined, unless one box holds the other.
        boxes = np.array([piece.bounds for piece in pieces])
        i, j = overlapping(boxes, boxes, margin)
        nested = ((boxes[i, 0] < boxes[j, 0] - margin) & (boxes[j, 1] + margin < boxes[i, 1])).all(axis=1)
        around = ((boxes[j, 0] < boxes[i, 0] - margin) & (boxes[i, 1] + margin < boxes[j, 1])).all(axis=1)
        i, j = i[~nested & ~around], j[~nested & ~around]
    group = components(len(pieces), i, j)
    for leader in np.unique(group):
        own = [pieces[index] for index in np.flatnonzero(group == leader)]
        box = box_of(np.vstack([piece.bounds for piece in own]))
        if (box[0] > body.bounds[0]).all() and (box[1] < body.bounds[1]).all() and _enclosed(own, box.mean(axis=0)) < 0:
            yield box


def _enclosed(pieces: list[Piece], origin: np.ndarray) -> float:
    """A multiple of the volume within a closed surface, by the divergence theorem. It is negative for a cavity."""
    sampled = ((piece.size, *points_on(piece, 233)) for piece in pieces)
    return sum(size * float(((x - origin) * normal).sum()) / max(len(x), 1) for size, x, normal in sampled)


def _deepest(body: Body, box: np.ndarray, distances: Distances) -> Iterator[np.ndarray]:
    """The point of a cavity that is farthest from the domain. Of several, it is the one nearest the middle."""
    best, sides = box.mean(axis=0), box[1] - box[0]
    for shrink in (1, 0.2, 0.04):
        x = np.vstack([best, np.clip(best + shrink * sides * (lattice(233, len(sides)) - 0.5), *box)])
        x = x[~body.solid.contains(x)]
        if not len(x):
            return
        best = x[np.argmax(distances(x) - 0.01 * norm(x - box.mean(axis=0)))]
    yield best

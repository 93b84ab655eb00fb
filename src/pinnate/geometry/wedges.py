"""Where two pieces of the boundary join, and at what angle."""

import math
from typing import NamedTuple

import numpy as np

from pinnate.geometry.body import Body
from pinnate.geometry.space import OFF_CENTRE
from pinnate.geometry.sweep import strips
from pinnate.shapes import Primitive
from pinnate.shapes.curves import TURN, Chain, Curve, norm, rightward, turns
from pinnate.shapes.pairs import box_of, components, overlapping, widened
from pinnate.shapes.roots import changes
from pinnate.shapes.surfaces import Flat

_LEAN = 1e-4  # How far along a curve its direction is read, which tells two tangent curves apart.
_RING = 24  # probes round an edge


class Wedges(NamedTuple):
    ends: np.ndarray  # (n, 2, k): of an edge, or the same point twice
    angle: np.ndarray  # inside
    outward: np.ndarray  # (n, k)


def joints_of(body: Body) -> Wedges:
    """In two dimensions: each curve's end, with the curve that goes on from there with the domain on its left."""
    points, rays, leans, kinks = [], [], [], []
    for piece in body.boundary:
        curve = piece.face
        assert isinstance(curve, Curve)
        unit = np.array([0, _LEAN, 1 - _LEAN, 1])[:: piece.sign]
        tangents = -piece.sign * rightward(curve.map(unit[:, None])[1]) * [[1], [1], [-1], [-1]]
        points.append(curve.ends[:: piece.sign])
        rays.append(tangents[[0, 3]])  # away from its start, and back from its end
        leans.append(tangents[[1, 2]])
        if len(curve.kinks[0]) and isinstance(curve, Chain):
            ahead = curve.steps[1:] if piece.sign > 0 else -curve.steps[:-1]
            kinks.append((curve.kinks[0], ahead / norm(ahead)[:, None], math.pi - piece.sign * curve.kinks[1]))
    x, ray, lean = (np.reshape(column, (-1, 2, 2)) for column in (points, rays, leans))
    leaving, arriving = overlapping(x[:, :1], x[:, 1:], 100 * body.space.margin)
    # The domain fills the wedge from a leaving curve anticlockwise to the first arriving one.
    rough = turns(lean[leaving, 0], lean[arriving, 1]) % TURN
    order = np.lexsort((rough, leaving))
    first = order[np.diff(leaving[order], prepend=-1) > 0]
    leaving, arriving, rough = leaving[first], arriving[first], rough[first]
    angle = turns(ray[leaving, 0], ray[arriving, 1])
    angle = np.clip(angle + TURN * np.round((rough - angle) / TURN), 0, TURN)
    position, ahead, angle = map(np.concatenate, zip((x[leaving, 0], ray[leaving, 0], angle), *kinks, strict=True))
    outward = np.sin(angle / 2)[:, None] * rightward(ahead) - np.cos(angle / 2)[:, None] * ahead
    return Wedges(np.stack([position, position], axis=1), angle, outward)


def edges_of(body: Body) -> Wedges:
    """In three dimensions: the primitives' creases and the lines in which flat faces meet, where they are edges."""
    ends, normals = _candidates(body)
    ends, normals = _divided(body, ends, normals)
    direction = (ends[:, 1] - ends[:, 0]) / norm(ends[:, 1] - ends[:, 0])[:, None]
    frame = np.stack([normals[:, 0], np.cross(direction, normals[:, 0])], axis=1)
    # The two planes part the space round the line into four sectors. An edge has one inside, or three.
    second = np.arctan2(*(normals[:, 1, None] * frame).sum(axis=2).T[::-1])
    walls = np.sort(np.stack([0 * second, second % math.pi], axis=1), axis=1) + math.pi / 2
    walls = np.hstack([walls, walls + math.pi, walls[:, :1] + TURN])
    widths, middles = np.diff(walls), (walls[:, :-1] + walls[:, 1:]) / 2
    rays = np.stack([np.cos(middles), np.sin(middles)], axis=-1) @ frame
    centre = ends[:, :1] + OFF_CENTRE * (ends[:, 1:] - ends[:, :1])
    depth = 1000 * body.space.margin

    def inside(directions: np.ndarray) -> np.ndarray:
        probes = body.space.seamless((centre + depth * directions).reshape(-1, 3))
        return body.solid.contains(probes).reshape(directions.shape[:2])

    full = inside(rays)
    count = full.sum(axis=1)
    odd = np.argmax(full == (count == 1)[:, None], axis=1)
    outward = np.where(count == 1, -1, 1)[:, None] * rays[np.arange(len(odd)), odd]
    # Where three planes share the line, only the two that bound the wedge account for every side of it.
    ring = (np.arange(_RING) + OFF_CENTRE) * TURN / _RING + walls[:, :1]
    expected = np.take_along_axis(full, (ring[..., None] >= walls[:, None, 1:4]).sum(axis=2), axis=1)
    seen = inside(np.stack([np.cos(ring), np.sin(ring)], axis=-1) @ frame)
    kept = (count % 2 == 1) & (seen == expected).all(axis=1)
    return _merged(Wedges(ends[kept], (widths * full).sum(axis=1)[kept], outward[kept]), body.space.margin)


def _candidates(body: Body) -> tuple[np.ndarray, np.ndarray]:
    """Segments, each with the normals of two planes through it."""
    owners = dict.fromkeys(piece.owner for piece in body.skin if piece.owner is not None)
    ends, normals = [np.zeros((0, 2, 3))], [np.zeros((0, 2, 3))]
    for creases in (owner.creases for owner in owners):
        ends.append(creases.ends)
        normals.append(creases.normals)
    flats = [piece.face for piece in body.skin if isinstance(piece.face, Flat)]
    boxes = np.reshape([flat.bounds for flat in flats], (-1, 2, 3))
    for a, b in (
        (flats[i], flats[j]) for i, j in zip(*overlapping(boxes, boxes, body.space.margin), strict=True) if i < j
    ):
        for curve in b.section(a.origin, a.frame, body.space.margin) if abs(a.normal @ b.normal) < 0.999 else []:
            ends.append(a.lift(curve.ends)[None])
            normals.append(np.array([[a.normal, b.normal]]))
    return np.concatenate(ends), np.concatenate(normals)


def _divided(body: Body, ends: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The segments, cut where they pass into or out of a primitive."""
    primitives, margin = body.solid.primitives, body.space.margin
    if len(primitives) == 1 or not len(ends):
        return ends, normals
    steps = ends[:, 1] - ends[:, 0]
    cuts = [(np.zeros(0, int), np.zeros(0))]
    near, which = overlapping(box_of(ends), np.array([widened(own.bounds, margin) for own in primitives]))
    for index, primitive in enumerate(primitives):
        own = near[which == index]
        line, at = _passages(primitive, ends[own], margin)
        cuts.append((own[line], at))
    line, at = map(np.concatenate, zip(*cuts, strict=True))
    found = strips(line, at, len(ends), np.array([0.0, 1.0]), 1e-6)
    along = np.stack([found.low, found.high], axis=1)[..., None]
    return ends[found.line, :1] + along * steps[found.line, None], normals[found.line]


def _passages(primitive: Primitive, ends: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
    def closed(line: np.ndarray, at: np.ndarray) -> np.ndarray:
        x = ends[line, 0] + at[:, None] * (ends[line, 1] - ends[line, 0])
        return primitive.contains(x) | primitive.touches(x, margin)[0]

    return changes(closed, len(ends), np.linspace(0, 1, 129), bits=24)


def _merged(wedges: Wedges, margin: float) -> Wedges:
    """Join the edges that lie on one line and overlap or touch, if their wedges are the same."""
    ends, angle, outward = wedges
    direction = (ends[:, 1] - ends[:, 0]) / norm(ends[:, 1] - ends[:, 0])[:, None]
    i, j = overlapping(box_of(ends), box_of(ends), 1000 * margin)
    offset = norm(np.cross(ends[j] - ends[i, :1], direction[i, None])).max(axis=1)
    same = (offset <= 1000 * margin) & (np.abs(angle[i] - angle[j]) + norm(outward[i] - outward[j]) < 1e-4)
    group = components(len(angle), i[same], j[same])
    leaders = np.flatnonzero(group == np.arange(len(group)))
    along = ((ends - ends[group, :1]) * direction[group, None]).sum(axis=2)
    span = np.tile([np.inf, -np.inf], (len(group), 1))
    np.minimum.at(span[:, 0], group, along.min(axis=1))
    np.maximum.at(span[:, 1], group, along.max(axis=1))
    return Wedges(
        ends[leaders, :1] + span[leaders, :, None] * direction[leaders, None], angle[leaders], outward[leaders]
    )

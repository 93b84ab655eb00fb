"""Segments, triangles or tetrahedra that fill the spatial domain, for pictures and export. No solve uses them."""

import math
from collections.abc import Sequence

import numpy as np

from pinnate.geometry.body import Body
from pinnate.geometry.distances import points_on
from pinnate.geometry.piece import Piece
from pinnate.geometry.scan import edges_along
from pinnate.geometry.wedges import edges_of
from pinnate.shapes.curves import Arc, Curve, norm
from pinnate.shapes.planar import SHARP
from pinnate.shapes.solid import Chart

_CELLS_PER_POINT = {2: 2.0, 3: 7.5}
_LEAST_AROUND = 16  # vertices on a circle, however small
_MOST_GRID = 1 << 22


def intervals(ends: Sequence[tuple[float, float]], count: int) -> tuple[np.ndarray, np.ndarray]:
    """In one dimension."""
    spacing = sum(high - low for low, high in ends) / count
    runs = [np.linspace(low, high, 1 + max(round((high - low) / spacing), 1)) for low, high in ends]
    points, index = np.unique(np.concatenate([np.stack([run[:-1], run[1:]], 1) for run in runs]), return_inverse=True)
    return points[:, None], index.reshape(-1, 2)


def simplices(body: Body, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The Delaunay cells of points on the boundary and inside, less those that are outside. All are wound alike."""
    from scipy.spatial import Delaunay, KDTree

    dimension, sides = body.space.dimension, body.bounds[1] - body.bounds[0]
    spacing = float(body.fill * sides.prod() * _CELLS_PER_POINT[dimension] / count) ** (1 / dimension)
    spacing = max(spacing, float(sides.prod() / _MOST_GRID) ** (1 / dimension))
    # Edges come first, and a point that would crowd an earlier kind is left out.
    kinds = [_on_curves(body.skin, spacing)] if dimension == 2 else _on_faces(body, spacing)
    axes = (np.linspace(low, high, 1 + math.ceil((high - low) / spacing))[1:-1] for low, high in body.bounds.T)
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, dimension)
    grid += np.random.default_rng(0).uniform(-0.1, 0.1, grid.shape) * spacing  # A true grid has many Delaunay meshes.
    points = np.zeros((0, dimension))
    for x, room in [*kinds, (grid[body.solid.contains(grid)], 0.6 * spacing)]:
        room = np.broadcast_to(room, len(x))
        points = np.vstack([points, x[KDTree(points).query(x)[0] > room] if len(points) else x])
    twins = KDTree(points).query_pairs(1e-6 * spacing + 100 * body.space.margin, output_type="ndarray")
    points = np.delete(points, twins[:, 1], axis=0)
    cells = Delaunay((points - body.bounds.mean(axis=0)) / spacing).simplices
    steps = points[cells[:, 1:]] - points[cells[:, :1]]
    volumes = np.linalg.det(steps / norm(steps).max(axis=1)[:, None, None])
    kept = (np.abs(volumes) > 1e-7) & body.solid.contains(points[cells].mean(axis=1))
    cells[volumes < 0, :2] = cells[volumes < 0, 1::-1]
    used, index = np.unique(cells[kept], return_inverse=True)
    return points[used], index.reshape(-1, dimension + 1)


def _on_curves(pieces: Sequence[Piece], spacing: float) -> tuple[np.ndarray, float]:
    points = []
    for piece in pieces:
        curve = piece.face
        assert isinstance(curve, Curve)
        least = _LEAST_AROUND * (curve.stop - curve.start) / (2 * math.pi) if isinstance(curve, Arc) else 1
        steps = math.ceil(max(piece.area / spacing, least, _LEAST_AROUND * (len(curve.knots) > 2)))
        points += [curve.ends, curve.kinks[0][np.abs(curve.kinks[1]) > SHARP], curve.at(np.arange(1, steps) / steps)]
    return np.vstack(points), 0.0


def _on_faces(body: Body, spacing: float) -> list[tuple[np.ndarray, np.ndarray | float]]:
    """Points on straight edges, on the other edges, and on the faces, each with the room that it needs."""
    straight = [np.linspace(a, b, 1 + math.ceil(norm(b - a) / spacing)) for a, b in edges_of(body).ends]
    rims, faces = [], []
    for piece in body.skin:
        fine = min(spacing, 2 * norm(np.ptp(piece.bounds, axis=0)) / _LEAST_AROUND)
        x = points_on(piece, math.ceil(piece.size / fine**2))[0]
        faces.append((x, np.full(len(x), fine / 2)))
        if isinstance(piece.face, Chart):
            x = _rim(piece, fine)
            rims.append((x, np.full(len(x), fine / 3)))
    x, room = map(np.concatenate, zip(*faces, strict=True))
    return [(np.vstack([np.zeros((0, 3)), *straight]), 0.0), *rims, (x, room)]


def _rim(piece: Piece, spacing: float) -> np.ndarray:
    """Points on the sides of a face's unit square that are kept, and on the edges of its trim."""
    found = []
    for axis, length in enumerate(piece.lengths):
        steps = np.linspace(0, 1, 1 + max(math.ceil(length / spacing), 4))
        for end in (0.0, 1.0):
            unit = np.stack([steps, np.full(len(steps), end)][:: 1 - 2 * axis], axis=1)
            found.append(unit[piece.keeps_unit(np.clip(unit, 1e-6, 1 - 1e-6))])
        if piece.clauses:
            found.append(edges_along(piece, np.clip(steps, 1e-6, 1 - 1e-6), 1 - axis))
    x = piece.face.map(np.vstack(found))[0]
    # One point in each small cube, so that two sets of lines do not crowd each other.
    return x[np.unique(np.floor((x - piece.bounds[0]) / (spacing / 2) + 0.5), axis=0, return_index=True)[1]]

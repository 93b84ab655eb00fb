"""Some of a mesh's triangles, as a map from the unit square."""

import hashlib
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from pinnate.shapes.curves import Curve, segments
from pinnate.shapes.gauss import gauss
from pinnate.shapes.mesh_tree import halve, middles
from pinnate.shapes.mesh_triangles import area_vectors, lengths, sides
from pinnate.shapes.pairs import box_of, meets
from pinnate.shapes.solid import ByValue, Face

ALONE, GROUPS = 24, 8  # the most pieces that are faces by themselves, and the most faces that the rest share
_MOST_SEGMENTS = 128  # A finer cut is found sooner by sampling than segment by segment.


def group_pieces(areas: np.ndarray) -> np.ndarray:
    """The face of each smooth piece. Small pieces share one with those of like size, so that none is outweighed."""
    ranks = np.argsort(np.argsort(-areas, kind="stable"))
    if len(areas) <= ALONE + GROUPS:
        return ranks
    smallness = np.log2(areas[ranks == ALONE] / np.maximum(areas, 1e-12 * areas.max()))
    classes = (smallness / max(smallness.max() / GROUPS, 1)).astype(int).clip(0, GROUPS - 1)
    return np.where(ranks < ALONE, ranks, ALONE + classes)


class _Tiling(NamedTuple):
    cuts: list[tuple[np.ndarray, np.ndarray]]  # at each level, the axis and the position at which each tile is cut
    low: np.ndarray  # (tiles, 2)
    widths: np.ndarray  # (tiles, 2)
    triangles: np.ndarray  # (tiles,)


class Facets(ByValue, Face):
    """The triangles are halved again and again in space, and the square is cut alongside in the ratio of their areas.

    Each triangle ends up with a rectangular tile. So the map is uniform by area, and a small cell of the square covers
    neighbouring triangles. Within a tile, the first number leads from the sharpest corner to the shortest side, and
    the second runs across.
    """

    def __init__(self, corners: np.ndarray, normals: np.ndarray, size: float) -> None:
        sharpest = lengths(sides(corners)).argmin(axis=1) + 2
        self._corners = corners[np.arange(len(corners))[:, None], (sharpest[:, None] + np.arange(3)) % 3]
        self._normals, self._size = normals, size
        self._areas = lengths(area_vectors(corners))
        self._area, self._boxes = float(self._areas.sum()), box_of(corners)
        self.key = hashlib.sha256(self._corners.tobytes()).digest()

    @cached_property
    def bounds(self) -> np.ndarray:
        return box_of(self._boxes.reshape(-1, 3))

    def near(self, bounds: np.ndarray) -> Face | None:
        if not meets(self.bounds, bounds) or not (kept := meets(self._boxes, bounds)).any():
            return None
        return self if kept.all() else Facets(self._corners[kept], self._normals[kept], self._size)

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> list[Curve] | None:
        offsets = self._corners - origin
        height = offsets @ np.cross(*frame)
        height[np.abs(height) <= margin] = 0
        crosses = np.sign(height) * np.sign(np.roll(height, -1, axis=1)) < 0
        # A cut runs between two points, each at a corner or on a side. A triangle in the plane has three, and needs
        # no cut, as its neighbours give the outline.
        found = np.hstack([height == 0, crosses])
        cut = found.sum(axis=1) == 2
        if cut.sum() > _MOST_SEGMENTS:
            return None
        local, height = offsets[cut] @ frame.T, height[cut]
        along = height / np.where(crosses[cut], height - np.roll(height, -1, axis=1), 1)
        points = np.hstack([local, local + along[..., None] * (np.roll(local, -1, axis=1) - local)])
        return segments(points[found[cut]].reshape(-1, 2, 2), margin)

    @cached_property
    def _tiling(self) -> _Tiling:
        levels = (len(self._corners) - 1).bit_length()
        triangles, is_first = halve(middles(self._corners), 2**levels, levels)
        areas = self._areas[triangles] * is_first
        low, high, cuts = np.zeros((1, 2)), np.ones((1, 2)), []
        for level in range(levels):
            left, right = areas.reshape(2**level, 2, -1).sum(axis=2).T
            share = left / np.maximum(left + right, np.finfo(float).tiny)
            tile, axis = np.arange(2**level), (high - low).argmax(axis=1)
            cut = low[tile, axis] * (1 - share) + high[tile, axis] * share
            low, high = low.repeat(2, axis=0), high.repeat(2, axis=0)
            high[2 * tile, axis] = low[2 * tile + 1, axis] = cut
            cuts.append((axis, cut))
        return _Tiling(cuts, low, (high - low) * is_first[:, None], triangles)

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        tiling, unit = self._tiling, unit.clip(0, np.nextafter(1, 0))
        row, tile = np.arange(len(unit)), np.zeros(len(unit), int)
        for axis, cut in tiling.cuts:
            tile = 2 * tile + (unit[row, axis[tile]] >= cut[tile])
        swept, across = ((unit - tiling.low[tile]) / tiling.widths[tile]).T[..., None]
        triangle = tiling.triangles[tile]
        a, b, c = self._corners[triangle].transpose(1, 0, 2)
        points = a + np.sqrt(swept) * (b - a + across * (c - b))
        return points, self._normals[triangle], np.full(len(unit), self._area)

    def rule(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        """A Gauss rule on each triangle, with nodes along it and across it in proportion to its length and width."""
        tiling = self._tiling
        tiles = np.flatnonzero(tiling.widths.min(axis=1) > 0)
        edges = lengths(sides(self._corners))[tiling.triangles[tiles]]
        shares = order * np.column_stack([edges.max(axis=1), edges[:, 1]]) / self._size
        # Many short rules converge more slowly than one long one, so each gets more than its share.
        along, across = np.ceil(shares + 2 * np.sqrt(shares)).astype(int).T
        kinds = along << 32 | across
        units, weights = [], []
        for kind in np.unique(kinds).tolist():
            nodes, parts = _triangle_rule(*divmod(kind, 2**32))
            alike = tiles[kinds == kind]
            units.append((tiling.low[alike, None] + tiling.widths[alike, None] * nodes).reshape(-1, 2))
            weights.append(np.outer(self._areas[tiling.triangles[alike]] / self._area, parts).ravel())
        return np.concatenate(units), np.concatenate(weights)


@cache
def _triangle_rule(along: int, across: int) -> tuple[np.ndarray, np.ndarray]:
    """In a tile's own coordinates. The width of a triangle grows from its corner, which is Jacobi's weight."""
    from scipy.special import roots_jacobi

    (r, r_weights), (s, s_weights) = roots_jacobi(along, 0, 1), gauss(across)
    nodes = np.stack(np.meshgrid(((r + 1) / 2) ** 2, s, indexing="ij"), axis=-1)
    return nodes.reshape(-1, 2), np.outer(r_weights, s_weights).ravel() / 2

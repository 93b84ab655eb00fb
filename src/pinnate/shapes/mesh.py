"""The solid inside a closed surface of triangles."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pinnate.shapes.mesh_edges import components, find_creases, find_edges, find_normals, is_folded
from pinnate.shapes.mesh_face import Facets, group_pieces
from pinnate.shapes.mesh_tree import Tree
from pinnate.shapes.mesh_triangles import area_vectors, distances, lengths
from pinnate.shapes.pairs import box_of, meets
from pinnate.shapes.solid import ByValue, Creases, Face, Primitive


@dataclass(frozen=True, eq=False, repr=False)
class Mesh(ByValue, Primitive):
    """The surface must be closed, wound outward and must not cross itself, as `read_mesh` leaves it."""

    vertices: np.ndarray  # (n, 3)
    triangles: np.ndarray  # (m, 3): indices of vertices

    def __repr__(self) -> str:
        return f"Mesh({len(self.triangles)} triangles, {self.key[:8]})"

    @cached_property
    def key(self) -> str:  # type: ignore[override]
        return hashlib.sha256(self._corners.data).hexdigest()

    @cached_property
    def bounds(self) -> np.ndarray:
        return box_of(self.vertices)

    def contains(self, x: np.ndarray) -> np.ndarray:
        boxed = np.flatnonzero(meets(x[:, None], self.bounds))
        inside, points = np.zeros(len(x), bool), x[boxed]
        for lines, _, positions in self._tree.crossings(points, 2):
            np.logical_xor.at(inside, boxed[lines[positions > points[lines, 2]]], True)
        return inside

    def crossings(self, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        lines, _, positions = map(np.concatenate, zip(*self._tree.crossings(x, axis), strict=True))
        order = np.lexsort([positions, lines])
        return lines[order], positions[order]

    def touches(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """The normal is that of the nearest triangle, and zero where none is within the margin."""
        gaps, nearest = np.full(len(x), np.inf), np.zeros(len(x), int)
        for points, triangles in self._tree.near(x, margin):
            found = distances(self._corners[triangles], x[points])
            np.minimum.at(gaps, points, found)
            is_best = found == gaps[points]
            nearest[points[is_best]] = triangles[is_best]
        touching = gaps <= margin
        return touching, self._normals[nearest] * touching[:, None]

    @cached_property
    def faces(self) -> Sequence[Face]:
        """The smooth pieces between creases, the largest first."""
        pieces = components(len(self.triangles), self._pairs[~self._folded] // 3)
        areas = lengths(area_vectors(self._corners))
        owners = np.where(areas > 0, group_pieces(np.bincount(pieces, areas))[pieces], -1)
        members = (owners == face for face in np.unique(owners[owners >= 0]))
        return tuple(Facets(self._corners[member], self._normals[member], self._size) for member in members)

    @cached_property
    def creases(self) -> Creases:
        return find_creases(self.vertices, self.triangles, self._normals, self._pairs[self._folded], self._size)

    @cached_property
    def _corners(self) -> np.ndarray:
        return np.asarray(self.vertices, float).take(self.triangles, axis=0)

    @property
    def _size(self) -> float:
        return float(np.ptp(self.bounds, axis=0).max())

    @cached_property
    def _tree(self) -> Tree:
        return Tree(self._corners)

    @cached_property
    def _pairs(self) -> np.ndarray:
        return find_edges(self.triangles).pairs

    @cached_property
    def _normals(self) -> np.ndarray:
        return find_normals(self._corners, self._pairs, self._size)

    @cached_property
    def _folded(self) -> np.ndarray:
        return is_folded(self._normals, self._pairs)

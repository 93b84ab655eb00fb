"""How triangles join: shared edges, smooth pieces and creases.

Half-edge 3 t + k is the side of triangle t from its corner k to the next.
"""

from typing import NamedTuple

import numpy as np

from pinnate.shapes.mesh_triangles import NEXT, area_vectors, lengths, sides
from pinnate.shapes.solid import Creases

RESOLUTION = 2e-7  # of the size of a part: mesh files hold single precision, so a shorter length is noise
FOLD = np.radians(20.5)  # gentler folds are the facets of a curved surface, which often turn by just 20 degrees


class Edges(NamedTuple):
    pairs: np.ndarray  # (edges, 2): the half-edges of each edge that joins exactly two triangles
    unpaired: np.ndarray  # one half-edge of each edge that has an odd number of triangles


def find_edges(triangles: np.ndarray) -> Edges:
    start, end = triangles.ravel().astype(np.int64), triangles[:, NEXT].ravel()
    keys = np.minimum(start, end) << 32 | np.maximum(start, end)
    order = np.argsort(keys)
    first = np.flatnonzero(np.diff(keys[order], prepend=-1))
    counts = np.diff(first, append=len(keys))
    return Edges(np.sort(order[first[counts == 2, None] + np.arange(2)], axis=1), order[first[counts % 2 == 1]])


def edge_ends(triangles: np.ndarray, half_edges: np.ndarray) -> np.ndarray:
    triangle, corner = np.divmod(half_edges, 3)
    return np.stack([triangles[triangle, corner], triangles[triangle, (corner + 1) % 3]], axis=-1)


def components(count: int, links: np.ndarray) -> np.ndarray:
    """A label for each of `count` things, shared by those that a chain of links (n, 2) joins."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def find_slivers(corners: np.ndarray, size: float) -> np.ndarray:
    """Which triangles are too thin to have a direction of their own."""
    return 2 * lengths(area_vectors(corners)) <= RESOLUTION * size * lengths(sides(corners)).max(axis=1)


def find_normals(corners: np.ndarray, pairs: np.ndarray, size: float) -> np.ndarray:
    """Unit normals. A sliver, which closes the seam where a vertex lies on an edge, continues the triangle there."""
    areas = area_vectors(corners)
    normals = areas / np.maximum(lengths(areas), np.finfo(float).tiny)[:, None]
    slivers = np.flatnonzero(find_slivers(corners, size))
    opposite = np.arange(3 * len(corners))
    opposite[pairs] = pairs[:, ::-1]
    source = np.arange(len(corners))
    source[slivers] = opposite[3 * slivers + lengths(sides(corners[slivers])).argmax(axis=1)] // 3
    for _ in range(len(slivers).bit_length()):  # follows chains of slivers, twice as far each time
        source[slivers] = source[source[slivers]]
    return normals[source]


def is_folded(normals: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return np.einsum("ni,ni->n", normals[pairs[:, 0] // 3], normals[pairs[:, 1] // 3]) < np.cos(FOLD)


def find_creases(
    vertices: np.ndarray, triangles: np.ndarray, normals: np.ndarray, folds: np.ndarray, size: float
) -> Creases:
    """From the pairs of half-edges along which the surface folds."""
    joints, normals = edge_ends(triangles, folds[:, 0]), normals[folds // 3]
    ends = vertices[joints]
    directions = ends[:, 1] - ends[:, 0]
    directions /= lengths(directions)[:, None]
    sines = np.einsum("ni,ni->n", np.cross(normals[:, 0], normals[:, 1]), directions)
    angles = np.pi - np.arctan2(sines, np.einsum("ni,ni->n", normals[:, 0], normals[:, 1]))
    runs = _runs(joints, directions, normals.sum(axis=1))
    first, merged, strays = _merge(ends, directions, runs)
    is_straight = strays <= 10 * RESOLUTION * size  # a fine arc turns too little at each joint to be told apart there
    whole, apart = first[is_straight], np.flatnonzero(~is_straight[runs])
    kept = np.concatenate([whole, apart])
    return Creases(np.concatenate([merged[is_straight], ends[apart]]), normals[kept], angles[kept])


def _runs(joints: np.ndarray, directions: np.ndarray, bisectors: np.ndarray) -> np.ndarray:
    """Label the segments that continue each other, with the same sides."""
    order = np.argsort(joints.ravel(), kind="stable")
    meeting = np.flatnonzero(np.diff(joints.ravel()[order]) == 0)
    links = order[meeting[:, None] + np.arange(2)] // 2
    a, b = links.T
    change = lengths(np.cross(directions[a], directions[b])) + lengths(bisectors[a] - bisectors[b])
    return components(len(joints), links[change < 1e-3])


def _merge(ends: np.ndarray, directions: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each run's first segment, its two outermost points, and how far it strays from the line between those."""
    first, counts = np.unique(runs, return_index=True, return_counts=True)[1:]
    points, owners = ends.reshape(-1, 3), runs.repeat(2)
    order = np.lexsort([np.einsum("ni,ni->n", points, directions[first[owners]]), owners])
    stops = 2 * counts.cumsum()
    merged = points[order[np.column_stack([stops - 2 * counts, stops - 1])]]
    chords = (merged[:, 1] - merged[:, 0])[owners]
    strays = np.zeros(len(first))
    np.maximum.at(strays, owners, lengths(np.cross(points - merged[owners, 0], chords)) / lengths(chords))
    return first, merged, strays

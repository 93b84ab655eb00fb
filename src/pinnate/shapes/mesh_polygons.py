"""Mend flat faces whose triangles lie over each other.

Polygons reach us cut into fans. Where one is not convex, its fan reaches outside it and doubles back.
"""

import numpy as np

from pinnate.shapes.mesh_edges import components, edge_ends, find_edges, find_normals
from pinnate.shapes.mesh_triangles import area_vectors

FLAT = 1 - 1e-8  # the cosine between triangles of one plane, after single precision has rounded their corners


def unfold(vertices: np.ndarray, triangles: np.ndarray, pairs: np.ndarray, size: float) -> np.ndarray:
    """The same triangles, but with each flat face that doubles back cut anew within its outline."""
    normals, starts = find_normals(vertices[triangles], pairs, size), triangles.ravel()[pairs]
    cosines = np.einsum("ni,ni->n", normals[pairs[:, 0] // 3], normals[pairs[:, 1] // 3])
    cosines[starts[:, 0] == starts[:, 1]] *= -1  # these neighbours are merely wound in different ways
    if not (doubled := pairs[cosines < -FLAT, 0] // 3).size:
        return triangles
    faces = components(len(triangles), pairs[np.abs(cosines) > FLAT] // 3)
    is_faulty = np.isin(faces, faces[doubled])
    faulty = np.flatnonzero(is_faulty)[np.argsort(faces[is_faulty])]
    groups = np.split(triangles[faulty], np.flatnonzero(np.diff(faces[faulty])) + 1)
    return np.concatenate([triangles[~is_faulty], *(_cut_anew(vertices, group) for group in groups)])


def _outline(triangles: np.ndarray) -> np.ndarray:
    return np.sort(edge_ends(triangles, find_edges(triangles).unpaired), axis=1)


def _cut_anew(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """An outline that crosses itself has no such cut, and keeps its triangles."""
    import shapely

    if not len(outline := _outline(triangles)):
        return triangles
    axis = np.abs(area_vectors(vertices[triangles])).sum(axis=0).argmax()
    ends = np.delete(vertices[outline], axis, axis=2)
    area = shapely.build_area(shapely.multilinestrings(ends))
    if not area.is_valid:
        return triangles
    numbers = dict(zip(map(tuple, ends.reshape(-1, 2)), outline.ravel(), strict=True))
    rings = shapely.get_coordinates(shapely.constrained_delaunay_triangles(area))
    cut = np.array([numbers[tuple(point)] for point in rings], triangles.dtype).reshape(-1, 4)[:, :3]
    return cut if np.array_equal(_outline(cut), outline) else triangles

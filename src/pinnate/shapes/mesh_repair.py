"""From loose triangles to a closed surface that is wound outward, or to the reason why they make none."""

import numpy as np

from pinnate.errors import ProblemError
from pinnate.shapes.mesh_edges import RESOLUTION, Edges, components, edge_ends, find_edges, find_slivers
from pinnate.shapes.mesh_polygons import unfold
from pinnate.shapes.mesh_tree import Tree
from pinnate.shapes.mesh_triangles import NEXT, area_vectors, lengths
from pinnate.shapes.primitive import point_text

SEAM = 5 * RESOLUTION  # the widest gap that rounding explains, over the size of the part
PROBES = 10_000  # spread by area, and as many again by triangle, so that fine features are looked at too


def make_solid(corners: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and triangles from the corners (m, 3, 3). Errors speak of the mesh by `name`."""
    points = corners.reshape(-1, 3)
    first, labels = _distinct(points)
    vertices, loose = points[first].astype(float) + 0.0, labels.reshape(-1, 3)  # adding zero turns -0.0 into 0.0
    size = float(np.ptp(vertices, axis=0).max())
    triangles, edges = _join(vertices, loose, size)
    if len(edges.unpaired):
        seams = np.unique(edge_ends(triangles, edges.unpaired))
        triangles, edges = _join(vertices, _weld(vertices, seams, SEAM * size)[loose], size)
    if count := len(edges.unpaired):
        start, end = vertices[edge_ends(triangles, edges.unpaired[0])]
        raise ProblemError(
            f"{name} is not closed, so it has no inside: {count:,} edges are open, such as the one from "
            f"{point_text(start, 6)} to {point_text(end, 6)}. Export the part as a watertight solid, or fill its holes "
            "in a mesh editor."
        )
    if (unfolded := unfold(vertices, triangles, edges.pairs, size)) is not triangles:
        triangles, edges = unfolded, find_edges(unfolded)
    triangles = _wind_outward(vertices, triangles, edges.pairs, size, name)
    used = np.bincount(triangles.ravel(), minlength=len(vertices)) > 0
    return vertices[used], (used.cumsum() - 1)[triangles].astype(np.int32)


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and each row's kind. Several times as fast as `np.unique` along an axis."""
    order = np.lexsort(rows.T)
    ordered, is_new = rows[order], np.ones(len(rows), bool)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    labels = np.empty(len(rows), np.int32)
    labels[order] = is_new.cumsum() - 1
    return order[is_new], labels


def _join(vertices: np.ndarray, loose: np.ndarray, size: float) -> tuple[np.ndarray, Edges]:
    """Drop the triangles that add nothing to the surface, and find the edges of the others."""
    loose = loose[(loose != loose[:, NEXT]).all(axis=1)]
    first, labels = _distinct(np.sort(loose, axis=1))
    triangles = loose[first]
    edges = find_edges(triangles)
    if len(edges.unpaired):
        # A triangle that came twice may be no slip but a wall between two bodies, which is inside their union.
        outer = triangles[np.bincount(labels) % 2 == 1]
        if len(outer) and len((joined := find_edges(outer)).unpaired) < len(edges.unpaired):
            triangles, edges = outer, joined
    if len(edges.unpaired):
        # A sliver with neighbours all round closes a seam, and must stay. One with a free side is litter.
        is_paired = np.bincount(edges.pairs.ravel() // 3, minlength=len(triangles)) == 3
        is_open = np.isin(triangles, edge_ends(triangles, edges.unpaired)).all(axis=1)
        triangles = triangles[is_paired | ~is_open | ~find_slivers(vertices[triangles], size)]
        edges = find_edges(triangles)
    return triangles, edges


def _weld(vertices: np.ndarray, seams: np.ndarray, gap: float) -> np.ndarray:
    """The vertex that replaces each. Exporters mesh a part face by face, and may round a shared vertex differently."""
    from scipy.spatial import KDTree

    # A few neighbours each are enough to link a cluster, and all pairs of a large one would not fit in memory.
    near = KDTree(vertices[seams]).query(vertices[seams], k=8, distance_upper_bound=gap)[1]
    row, column = np.nonzero(near < len(seams))
    clusters = components(len(seams), np.column_stack([row, near[row, column]]))
    replacements = np.arange(len(vertices))
    replacements[seams] = seams[np.unique(clusters, return_index=True)[1]][clusters]
    return replacements


def _wind_outward(vertices: np.ndarray, triangles: np.ndarray, pairs: np.ndarray, size: float, name: str) -> np.ndarray:
    """A triangle faces outward if a ray from its front crosses the surface an even number of times.

    That needs no trust in the file's winding, and turns a shell within another into a cavity. Where a surface dips
    into another, or into itself, rays from one shell disagree.
    """
    corners = vertices[triangles]
    areas = np.where(find_slivers(corners, size), 0, lengths(area_vectors(corners)))
    if not areas.any():
        raise ProblemError(f"{name} encloses no volume. Export the part as a solid, not as lines or a sheet.")
    shells, is_reversed = _shells(triangles, pairs)
    probes = _choose_probes(areas, shells)
    points = np.einsum("nk,nki->ni", np.random.default_rng(0).dirichlet([2, 2, 2], len(probes)), corners[probes])
    is_inward, is_covered = _cast_rays(corners, probes, points, RESOLUTION * size)
    is_inward ^= is_reversed[probes]
    votes = np.bincount(shells[probes], np.where(is_inward, 1, -1), minlength=shells.max() + 1)
    if (faults := is_covered | (is_inward != (votes > 0)[shells[probes]])).any():
        raise ProblemError(
            f"The surface of {name} runs into itself near {point_text(points[faults.argmax()], 6)}, so its inside is "
            "unclear. If it holds bodies that overlap or touch, unite them before exporting, or save each by itself "
            'and add them: mesh("a.stl") + mesh("b.stl").'
        )
    return np.where((is_reversed ^ (votes > 0)[shells])[:, None], triangles[:, ::-1], triangles)


def _shells(triangles: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's shell, and which to reverse for each shell to be wound one way.

    Every triangle has a front and a back. Neighbours that run along their edge in opposite directions join front to
    front, and others front to back, which leaves two sheets for each shell.
    """
    count = len(triangles)
    (a, b), starts = (pairs // 3).T, triangles.ravel()[pairs]
    twist = count * (starts[:, 0] == starts[:, 1])
    links = np.column_stack([np.concatenate([a, a + count]), np.concatenate([b + twist, b + count - twist])])
    front, back = components(2 * count, links).reshape(2, count)
    return np.minimum(front, back), front > back


def _choose_probes(areas: np.ndarray, shells: np.ndarray) -> np.ndarray:
    """Triangles from which to cast rays, at least one of each shell."""
    sound, steps = np.flatnonzero(areas), (np.arange(PROBES) + 0.5) / PROBES
    by_area = np.searchsorted(areas.cumsum(), steps * areas.sum())
    by_count = sound[(steps * len(sound)).astype(int)]
    return np.concatenate([by_area, by_count, sound[np.unique(shells[sound], return_index=True)[1]]])


def _cast_rays(
    corners: np.ndarray, probes: np.ndarray, points: np.ndarray, gap: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which probes face into the solid, and which have another triangle lying on them."""
    tree, directions = Tree(corners), area_vectors(corners[probes])
    axes = np.abs(directions).argmax(axis=1)
    is_inward, is_covered = directions[np.arange(len(probes)), axes] < 0, np.zeros(len(probes), bool)
    for axis in range(3):
        rays = np.flatnonzero(axes == axis)
        for lines, crossed, positions in tree.crossings(points[rays], axis):
            ray = rays[lines]
            ahead, is_other = positions - points[ray, axis], crossed != probes[ray]
            np.logical_xor.at(is_inward, ray[is_other & (ahead > 0)], True)
            is_covered[ray[is_other & (np.abs(ahead) <= gap)]] = True
    return is_inward, is_covered

"""A tree of boxes that finds the few triangles near a point or a line.

Each box is turned to fit what it holds. The long thin triangles of CAD exports lie in every direction, and would fill
upright boxes, or the bins of a grid, by the thousand. Here each is stored once, whatever its shape.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from pinnate.shapes.mesh_triangles import pierce

BRANCHES = 4
BATCH = 4096  # pairs of a point and a box that are tested at once: few enough to stay in the cache

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]


def halve(points: np.ndarray, slots: int, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Order points so that each half, quarter and so on of the list is compact.

    Some are repeated to fill the slots. Returns the point in each slot, and which slots are not repeats.
    """
    source = np.arange(slots) * len(points) // slots
    order, x = np.arange(slots), np.ascontiguousarray(points[source].T)
    for level in range(levels):
        groups = x.reshape(3, 2**level, -1)
        count, size = groups.shape[1:]
        widest = groups[np.ptp(groups, axis=2).argmax(axis=0), np.arange(count)]
        moves = (np.argpartition(widest, size // 2, axis=1) + size * np.arange(count)[:, None]).ravel()
        order, x = order[moves], x.take(moves, axis=1)
    return source[order], (np.diff(source, prepend=-1) > 0)[order]


def middles(corners: np.ndarray) -> np.ndarray:
    """Of the triangles' bounds. Unlike their centroids, those of the two halves of a long strip coincide."""
    a, b, c = corners.transpose(1, 0, 2)
    return (np.minimum(np.minimum(a, b), c) + np.maximum(np.maximum(a, b), c)) / 2


class Tree:
    """Over triangles (m, 3 corners, 3). A search yields batches, so that its memory is bounded."""

    def __init__(self, corners: np.ndarray) -> None:
        self._corners = corners
        depth = 1
        while BRANCHES ** (depth + 1) * 2 <= len(corners):
            depth += 1
        leaves = BRANCHES**depth
        order, is_first = halve(middles(corners), leaves * -(-len(corners) // leaves), 2 * depth)
        self._leaves = np.where(is_first, order, -1).reshape(leaves, -1)
        points = corners[order].reshape(-1, 3)
        rounding = 1e-13 * np.abs(points).max()
        self._boxes = [_fit(points.reshape(BRANCHES**level, -1, 3), rounding) for level in range(1, depth + 1)]
        self._slabs = [_table(*box) for box in self._boxes]
        self._shadows: dict[int, list[np.ndarray]] = {}

    def near(self, x: np.ndarray, margin: float) -> Pairs:
        """Pairs of a point's index and a triangle's: all that lie within `margin` of each other, and a few more."""
        return self._search(self._slabs, x, margin)

    def crossings(self, x: np.ndarray, axis: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Of the lines along `axis` through the points: each crossing's line, its triangle and its position."""
        if axis not in self._shadows:
            self._shadows[axis] = [_table(*_shadow(*box, axis)) for box in self._boxes]
        for lines, triangles in self._search(self._shadows[axis], np.delete(x, axis, axis=1), 0.0):
            hits, positions = pierce(self._corners.take(triangles, axis=0), x.take(lines, axis=0), axis)
            yield lines[hits], triangles[hits], positions

    def _search(self, tables: Sequence[np.ndarray], x: np.ndarray, margin: float) -> Pairs:
        columns = np.ascontiguousarray(x.T)
        finite = np.flatnonzero(np.isfinite(columns).all(axis=0))
        stack = [(0, finite, np.zeros_like(finite))]
        while stack:
            level, points, nodes = stack.pop()
            if len(points) > BATCH:
                half = len(points) // 2
                stack += [(level, points[half:], nodes[half:]), (level, points[:half], nodes[:half])]
            elif level == len(tables):
                triangles = self._leaves[nodes]
                pair, slot = np.nonzero(triangles >= 0)
                yield points[pair], triangles[pair, slot]
            else:
                *directions, offset, reach = tables[level].take(nodes, axis=-1)
                for direction, column in zip(directions, columns, strict=True):
                    direction *= column[points]
                    offset -= direction
                branch, pair = np.nonzero((np.abs(offset, out=offset) - margin <= reach).all(axis=0))
                stack.append((level + 1, points[pair], nodes[pair] * BRANCHES + branch))


def _fit(groups: np.ndarray, rounding: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A box along the principal axes of each group of points: its axes as rows, its centre and its half-widths."""
    mean = np.einsum("gpi->gi", groups) / groups.shape[1]
    spread = groups - mean[:, None]
    axes = np.linalg.eigh(spread.mT @ spread)[1].mT
    along = axes @ spread.mT
    low, high = along.min(axis=2), along.max(axis=2)
    return axes, mean + np.einsum("gs,gsi->gi", (low + high) / 2, axes), (high - low) / 2 + rounding


def _shadow(axes: np.ndarray, centre: np.ndarray, reach: np.ndarray, axis: int) -> tuple[np.ndarray, ...]:
    """Seen along an axis, a box is a hexagon: three slabs, each parallel to one of its edges."""
    across = np.cross(axes, np.eye(3)[axis])
    widths = np.einsum("gst,gt->gs", np.abs(across @ axes.mT), reach)
    return np.delete(across, axis, axis=2), np.delete(centre, axis, axis=1), widths


def _table(directions: np.ndarray, centre: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """The slabs |direction . x - offset| <= reach, in the shape (numbers of a slab, 3 slabs, branches, parents)."""
    numbers = np.dstack([directions, np.einsum("gsi,gi->gs", directions, centre), reach])
    return np.ascontiguousarray(numbers.reshape(-1, BRANCHES, *numbers.shape[1:]).T)

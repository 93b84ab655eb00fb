"""Cells that fill the domain, zone by zone, along the coordinates of space that are left free."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Coordinate, Domain
from pinnate.geometry.place import Patch
from pinnate.problem import Problem

# The corners of a segment, a rectangle and a cuboid, in the order that VTK wants.
_SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
_CORNERS: dict[int, Sequence[tuple[int, ...]]] = {
    1: [(0,), (1,)],
    2: _SQUARE,
    3: [(*corner, k) for k in (0, 1) for corner in _SQUARE],
}
_SIMPLICES_PER_POINT = {2: 2, 3: 6}
MOST_SIMPLICES, _MOST_TO_CUT = 5_000_000, 300_000  # tetrahedra take about a second for each 100,000


@dataclass(frozen=True)
class Block:
    """Cells of one kind in one zone. Blocks share no points, so a value may jump from one to the next."""

    zone: int
    points: np.ndarray  # (points, free coordinates of space)
    cells: np.ndarray  # (cells, corners)
    extent: np.ndarray  # the low and the high corner of its zone, along every coordinate


def blocks_of(problem: Problem, counts: Mapping[Coordinate, int], fixed: Mapping[str, float]) -> list[Block]:
    """With about as many points along each free coordinate of space as `counts` gives it."""
    blocks = []
    for index, zone in enumerate(problem.partition.zones):
        domain, patches = zone.domain, zone.domain.interior.patches
        if all(patch.mask is None for patch in patches):
            for patch in patches:
                ends = np.array([patch.low, patch.high])
                if holds(domain.coordinates, ends, fixed):
                    blocks.append(Block(index, *_boxes(domain, patch, counts), ends))
        elif holds(domain.coordinates, domain.extent, fixed):
            blocks.append(Block(index, *_simplices(domain, counts, fixed), domain.extent))
    return [block for block in blocks if len(block.cells)]


def holds(coordinates: tuple[Coordinate, ...], ends: np.ndarray, fixed: Mapping[str, float]) -> bool:
    """Whether a box meets a slice. One between two boxes goes to the lower, so that it is not covered twice."""
    return all(
        low < fixed[c.name] <= high or fixed[c.name] == low == c.low
        for c, low, high in zip(coordinates, *ends, strict=True)
        if c.name in fixed
    )


def _boxes(domain: Domain, patch: Patch, counts: Mapping[Coordinate, int]) -> tuple[np.ndarray, np.ndarray]:
    lines = [
        np.linspace(low, high, 1 + max(1, round((counts[c] - 1) * (high - low) / c.length)))
        for c, low, high in zip(domain.coordinates, patch.low, patch.high, strict=True)
        if c in counts
    ]
    points = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
    index = np.arange(points[..., 0].size).reshape(points.shape[:-1])
    corners = (index[tuple(slice(k, k - 1 or None) for k in corner)].ravel() for corner in _CORNERS[len(lines)])
    return points.reshape(-1, len(lines)), np.stack(list(corners), axis=1)


def _simplices(
    domain: Domain, counts: Mapping[Coordinate, int], fixed: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The whole zone's cells, cut by each plane that is fixed."""
    space = [(axis, c) for axis, c in enumerate(domain.coordinates) if c.is_space]
    share = math.prod(np.ptp(domain.extent[:, axis]) / c.length for axis, c in space)
    count = _SIMPLICES_PER_POINT[len(space)] * math.prod(counts.values()) ** (len(space) / len(counts)) * share
    if (count := count if len(counts) == len(space) else min(count, _MOST_TO_CUT)) > MOST_SIMPLICES:
        raise ProblemError(f"This grid needs too many cells: the limit is {MOST_SIMPLICES:,}. Use a smaller --grid.")
    points, cells = domain.cells(max(200, round(count)))
    for column, (_, c) in reversed(list(enumerate(space))):
        if c.name in fixed:
            heights = points[:, column] - fixed[c.name]
            heights[np.abs(heights) < 1e-9 * c.length] = 0
            points, cells = _cut(np.delete(points, column, axis=1), cells, heights, fixed[c.name] == c.low)
    return points, cells


def _cut(points: np.ndarray, cells: np.ndarray, heights: np.ndarray, from_above: bool) -> tuple[np.ndarray, np.ndarray]:
    """The simplices in which others meet the plane of height zero. A face in it counts for the cell on one side."""
    above = heights > 0 if from_above else heights >= 0
    cells = np.take_along_axis(cells, np.argsort(above[cells], axis=1), axis=1)
    corners, below = cells.shape[1], (~above[cells]).sum(axis=1)
    edges = np.concatenate(
        [cells[below == count][:, path] for count in range(1, corners) for path in _staircases(count, corners)]
    )
    # Edges that end in the plane at the same vertex meet it at the same point.
    for end in (0, 1):
        edges = np.where(heights[edges[..., [end]]] == 0, edges[..., [end]], edges)
    edges, cells = np.unique(edges.reshape(-1, 2), axis=0, return_inverse=True)
    (low, high), (a, b) = heights[edges.T], points[edges.T]
    points = a + (b - a) * (low / np.where(low == high, 1, low - high))[:, None]
    cells = cells.reshape(-1, corners - 1)
    cells = cells[(np.diff(np.sort(cells, axis=1), axis=1) > 0).all(axis=1)]
    turned = np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]]) < 0
    cells[turned, :2] = cells[turned, 1::-1]
    used, index = np.unique(cells, return_inverse=True)
    return points[used], index.reshape(-1, corners - 1)


def _staircases(below: int, corners: int) -> Iterator[np.ndarray]:
    """A cut has a vertex for each pair of a corner below and one above. Each rising path through these is a simplex."""
    for rises in itertools.combinations(range(corners - 2), below - 1):
        steps = [(1, 0) if k in rises else (0, 1) for k in range(corners - 2)]
        yield np.cumsum([(0, below), *steps], axis=0)

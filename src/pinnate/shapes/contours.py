"""The faces on which a function is zero: found on a grid, and then moved onto the exact surface."""

import itertools
from collections.abc import Callable, Hashable
from functools import cached_property

import numpy as np

from pinnate.shapes.curves import Chain, Curve, norm
from pinnate.shapes.gauss import tensor_rule
from pinnate.shapes.pairs import box_of, meets, spanned, widened
from pinnate.shapes.roots import bisect, changes
from pinnate.shapes.solid import ByValue, Face

# From points (n, k): the values (n,), which are negative inside, and the gradients (n, k).
Function = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
_SQUARES, _CUBES = 255, 39  # along each axis; odd, so that a surface in the middle of the box meets no node
_NEWTON_STEPS = 12


def project(
    function: Function, x: np.ndarray, facing: np.ndarray, reach: np.ndarray, straight: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Nearby points of the surface and its normals there, by Newton's method: along `facing`, or down the gradient.

    Where the function jumps across zero there is no root within `reach`, and the flat element is the surface.
    """
    moved = x
    with np.errstate(all="ignore"):
        for _ in range(_NEWTON_STEPS):
            value, gradient = function(moved)
            direction = facing if straight else gradient
            step = (value / (gradient * direction).sum(axis=1))[:, None] * direction
            moved = moved - step
            if not (norm(step) > 1e-11 * reach).any():
                break
        found = ((norm(moved - x) <= reach) & (norm(step) <= 1e-6 * reach))[:, None]
        return np.where(found, moved, x), np.where(found, gradient / norm(gradient)[:, None], facing)


def _grid(function: Function, bounds: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    nodes = np.stack(np.meshgrid(*np.linspace(bounds[0], bounds[1], cells + 1).T, indexing="ij"), axis=-1)
    return nodes, (function(nodes.reshape(-1, bounds.shape[1]))[0] <= 0).reshape(nodes.shape[:-1])


def _zeros(function: Function, a: np.ndarray, b: np.ndarray, bits: int) -> np.ndarray:
    def inside(own: np.ndarray, at: np.ndarray) -> np.ndarray:
        return function(a[own] + at[:, None] * (b - a)[own])[0] <= 0

    return a + bisect(inside, np.zeros(len(a)), np.ones(len(a)), bits)[:, None] * (b - a)


class Contour(Chain):
    """A smooth curve through a chain's vertices. Each point of a chord moves across it onto the curve."""

    def __init__(self, vertices: np.ndarray, function: Function, key: Hashable) -> None:
        super().__init__(vertices)
        self.function, self.name, self.key = function, key, (self.key, key)

    @property
    def kinks(self) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((0, 2)), np.zeros(0)

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chord, facing, speed = super().map(unit)
        x, normal = project(self.function, chord, facing, np.full(len(chord), self.lengths.max()), straight=True)
        return x, normal, speed / np.maximum((normal * facing).sum(axis=1), 0.1)

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        distance, unit = self.nearest(x, self.lengths.max() / 2 + margin)
        on = np.isfinite(distance)
        on[on] = norm(self.at(unit[on]) - x[on]) <= margin
        return on, unit[:, None]

    @cached_property
    def _turning(self) -> list[np.ndarray]:
        """For each axis, the unit points at which that coordinate turns back."""
        axis, unit = changes(
            lambda own, at: self.map(at[:, None])[1][np.arange(len(at)), 1 - own] > 0, 2, self.knots, bits=32
        )
        return [unit[axis == 0], unit[axis == 1]]

    def extremes(self, axis: int) -> np.ndarray:
        return self.at(self._turning[axis])

    def crossings(self, positions: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        knots = np.union1d(self.knots, self._turning[1 - axis])
        across = self.at(knots)[:, 1 - axis]
        line, own = spanned(positions, across[:-1], across[1:])
        unit = bisect(lambda i, at: self.at(at)[:, 1 - axis] > positions[line[i]], knots[own], knots[own + 1], 40)
        return line, self.at(unit)[:, axis]

    def onto(self, ends: np.ndarray, own: np.ndarray) -> np.ndarray:
        return ends

    def part(self, start: float, stop: float, ends: np.ndarray) -> Curve:
        return Contour(self.vertices_between(start, stop, ends), self.function, self.name)


def contours(function: Function, bounds: np.ndarray, key: Hashable) -> list[Face]:
    import contourpy

    nodes, inside = _grid(function, bounds, _SQUARES)
    found: list[Face] = []
    for line in contourpy.contour_generator(z=inside.T.astype(float), line_type="Separate").lines(0.5):
        # Each vertex is halfway along an edge of the grid, and the higher side is on the left of the line.
        a, b = (nodes[tuple(end(np.round(2 * np.asarray(line)) / 2).astype(int).T)] for end in (np.floor, np.ceil))
        vertices = _zeros(function, a, b, 48)
        apart = np.concatenate([[True], norm(np.diff(vertices, axis=0)) > 1e-3 * norm(b - a).min()])
        if apart.sum() > 1:
            found.append(Contour(np.vstack([vertices[apart][:-1], vertices[-1]]), function, key))
    return found


class Facets(ByValue, Face):
    """A smooth surface through triangles' corners. The first unit number picks a triangle, by area."""

    def __init__(self, corners: np.ndarray, function: Function, key: Hashable) -> None:
        self.corners, self.function, self.name, self.key = corners, function, key, (corners.tobytes(), key)
        self.sides = corners[:, 1:] - corners[:, :2]
        self.facing = np.cross(self.sides[:, 0], self.sides[:, 1])
        self.areas = norm(self.facing) / 2
        self.knots = np.concatenate([[0], np.cumsum(self.areas)]) / self.areas.sum()
        self.reach = float(norm(self.sides).max())

    @cached_property
    def bounds(self) -> np.ndarray:
        return widened(box_of(self.corners.reshape(-1, 3)), self.reach / 8)

    def near(self, bounds: np.ndarray) -> Face | None:
        close = meets(box_of(self.corners), bounds, self.reach / 8)
        return Facets(self.corners[close], self.function, self.name) if close.any() else None

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own = np.searchsorted(self.knots[1:-1], unit[:, 0], side="right")
        depth = np.sqrt(np.clip((unit[:, 0] - self.knots[own]) / np.diff(self.knots)[own], 0, 1))[:, None]
        first, second = self.sides[own, 0], self.sides[own, 1]
        flat = self.corners[own, 0] + depth * (first + unit[:, 1:] * second)
        # Following the gradient moves neighbouring triangles alike. Two more points give the stretch of that move.
        facing, along = self.facing[own] / (2 * self.areas[own, None]), first / norm(first)[:, None]
        step = 1e-5 * self.reach
        starts = np.vstack([flat, flat + step * along, flat + step * np.cross(facing, along)])
        moved, normal = project(self.function, starts, np.tile(facing, (3, 1)), np.full(len(starts), self.reach), False)
        x, a, b = np.split(moved, 3)
        return x, normal[: len(x)], self.areas.sum() * np.minimum(norm(np.cross(a - x, b - x)) / step**2, 4)

    def rule(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        nodes, weights = tensor_rule([2 + order // (2 * _CUBES)] * 2)
        widths = np.diff(self.knots)[:, None]
        first = self.knots[:-1, None] + widths * nodes[:, 0] ** 2
        unit = np.stack([first.ravel(), np.tile(nodes[:, 1], len(widths))], axis=1)
        return unit, (widths * 2 * nodes[:, 0] * weights).ravel()


def facets(function: Function, bounds: np.ndarray, key: Hashable) -> list[Face]:
    """Marching tetrahedra: each cube is six of them, one for each order in which the axes can be stepped along."""
    nodes, inside = _grid(function, bounds, _CUBES)
    x, inside, strides = nodes.reshape(-1, 3), inside.ravel(), (_CUBES + 1) ** np.arange(3)[::-1]
    cubes = np.indices([_CUBES] * 3).reshape(3, -1).T @ strides
    paths = np.array([np.cumsum([0, *order]) for order in itertools.permutations(strides)])
    cells = (cubes[:, None, None] + paths).reshape(-1, 4)
    cells = cells[inside[cells].any(axis=1) & ~inside[cells].all(axis=1)]
    cells = np.take_along_axis(cells, np.argsort(~inside[cells], axis=1, kind="stable"), axis=1)
    # With the corners that are inside first: for each count of them, the triangles, as edges from inside to outside.
    cuts = [
        (1, [[0, 1], [0, 2], [0, 3]]),
        (2, [[0, 2], [0, 3], [1, 3]]),
        (2, [[0, 2], [1, 3], [1, 2]]),
        (3, [[0, 3], [1, 3], [2, 3]]),
    ]
    edges = np.concatenate([cells[inside[cells].sum(axis=1) == count][:, cut] for count, cut in cuts])
    distinct, index = np.unique(edges[..., 0] * len(x) + edges[..., 1], return_inverse=True)
    corners = _zeros(function, x[distinct // len(x)], x[distinct % len(x)], 32)[index.reshape(-1, 3)]
    facing = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1])
    inward = (facing * (x[edges[:, 0, 1]] - x[edges[:, 0, 0]])).sum(axis=1) < 0
    corners[inward] = corners[inward, ::-1]
    corners = corners[norm(facing) > 1e-8 * norm(facing).max(initial=0)]
    return [Facets(corners, function, key)] if len(corners) else []

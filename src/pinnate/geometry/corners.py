"""The points, and in three dimensions the straight edges, at which the boundary is not smooth."""

import math
from dataclasses import dataclass

import numpy as np

from pinnate.geometry.body import Body
from pinnate.geometry.distances import Distances
from pinnate.geometry.wedges import Wedges, edges_of, joints_of
from pinnate.shapes.curves import norm
from pinnate.shapes.pairs import overlapping
from pinnate.shapes.planar import SHARP

_STEPS = 64  # along a ray, to find how far it stays outside


@dataclass(frozen=True)
class Vertex:
    """A corner, or the middle of a straight edge. Vectors have a component for each coordinate of space."""

    position: tuple[float, ...]
    angle: float  # inside the domain, so more than pi where it is re-entrant
    outward: tuple[float, ...]  # the unit bisector of the wedge outside
    reach: float  # how far along `outward` to go, outside all the way, to be clearest of the domain
    size: float  # the distance to the nearest other corner or unrelated piece of the boundary
    along: tuple[float, ...] | None = None  # the unit direction of an edge
    length: float = 0.0


def corners_of(body: Body) -> list[Vertex]:
    wedges = joints_of(body) if body.space.dimension == 2 else edges_of(body)
    wedges = Wedges(*(column[np.abs(wedges.angle - math.pi) >= SHARP] for column in wedges))
    if not len(wedges.angle):
        return []
    distances = Distances(body)
    middle, steps = wedges.ends.mean(axis=1), wedges.ends[:, 1] - wedges.ends[:, 0]
    sizes = _sizes(body, wedges, distances)
    columns = (middle, wedges.angle, wedges.outward, _reaches(body, middle, wedges.outward, sizes, distances), sizes)
    return [
        Vertex(_vector(x), float(angle), _vector(outward), float(reach), float(size), *_direction(step))
        for x, angle, outward, reach, size, step in zip(*columns, steps, strict=True)
    ]


def _vector(values: np.ndarray) -> tuple[float, ...]:
    return tuple((values + 0.0).tolist())


def _direction(step: np.ndarray) -> tuple[tuple[float, ...] | None, float]:
    return (_vector(step / norm(step)), float(norm(step))) if step.any() else (None, 0.0)


def _reaches(body: Body, x: np.ndarray, outward: np.ndarray, sizes: np.ndarray, distances: Distances) -> np.ndarray:
    """Walk out along each bisector, never by as much as the distance to the domain, and keep the clearest point."""
    farthest = float(np.ptp(body.bounds, axis=0).max())
    at, walking = sizes / 16, np.arange(len(x))
    best, clearest = at.copy(), np.zeros(len(x))
    for _ in range(_STEPS):
        here = x[walking] + at[walking, None] * outward[walking]
        clear = np.minimum(distances(here), at[walking]) * ~body.solid.contains(here)
        better = clear > 1.001 * clearest[walking]
        best[walking[better]], clearest[walking[better]] = at[walking[better]], clear[better]
        going = (clear > clearest[walking] / 2) & (at[walking] < farthest)
        at[walking] = np.minimum(at[walking] + clear / 2, farthest)
        if not len(walking := walking[going]):
            break
    return best


def _sizes(body: Body, wedges: Wedges, distances: Distances) -> np.ndarray:
    """The distance to the nearest other corner, or to a piece of the boundary that does not pass through this one."""
    middle = wedges.ends.mean(axis=1)
    sizes = np.minimum(distances.apart(middle), np.ptp(body.bounds, axis=0).max())
    margin = 100 * body.space.margin
    previous = norm(middle - np.roll(middle, 1, axis=0))  # a bound that keeps the search among many corners short
    sizes = np.where(previous > margin, np.minimum(sizes, previous), sizes)
    start, step = wedges.ends[:, 0], wedges.ends[:, 1] - wedges.ends[:, 0]
    boxes = np.stack([middle - sizes[:, None], middle + sizes[:, None]], axis=1)
    own, other = overlapping(boxes, np.sort(wedges.ends, axis=1))
    along = ((middle[own] - start[other]) * step[other]).sum(axis=1) / np.maximum(norm(step[other]), margin) ** 2
    gap = norm(start[other] + np.clip(along, 0, 1)[:, None] * step[other] - middle[own])
    np.minimum.at(sizes, own, np.where(gap > margin, gap, np.inf))
    return sizes

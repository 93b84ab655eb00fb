"""Faces in two dimensions. The solid lies to the left of a curve, so its outward normal points to the right."""

import math
from abc import abstractmethod
from functools import cached_property

import numpy as np

from pinnate.shapes.gauss import spread
from pinnate.shapes.pairs import box_of, overlapping, spanned
from pinnate.shapes.solid import ByValue, Chart

TURN = 2 * math.pi


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def rightward(direction: np.ndarray) -> np.ndarray:
    return direction[..., ::-1] * (1, -1) + 0.0


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors * vectors).sum(axis=-1))


class Curve(ByValue, Chart):
    knots = np.array([0.0, 1.0])  # The map is smooth between these.

    def at(self, unit: np.ndarray) -> np.ndarray:
        return self.map(unit[:, None])[0]

    @cached_property
    def ends(self) -> np.ndarray:
        return self.at(np.array([0.0, 1.0]))

    @property
    def kinks(self) -> tuple[np.ndarray, np.ndarray]:
        """The corners between its ends, and the angle by which it turns left at each."""
        return np.zeros((0, 2)), np.zeros(0)

    @cached_property
    def bounds(self) -> np.ndarray:
        return box_of(np.vstack([self.ends, self.kinks[0], self.extremes(0), self.extremes(1)]))

    def rule(self, order: int) -> tuple[np.ndarray, np.ndarray]:
        counts = np.ceil(order * np.diff(self.knots)).astype(int) + (2 if len(self.knots) > 2 else 0)
        _, unit, weights = spread(self.knots[:-1], self.knots[1:], counts)
        return unit[:, None], weights

    def extremes(self, axis: int) -> np.ndarray:
        """The points at which a coordinate turns back smoothly."""
        return np.zeros((0, 2))

    @abstractmethod
    def crossings(self, positions: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """Where it crosses the lines along `axis` on which the other coordinate has these values: line and position."""

    @abstractmethod
    def part(self, start: float, stop: float, ends: np.ndarray) -> "Curve":
        """The part between two unit points, which map to `ends` up to rounding."""

    @abstractmethod
    def moved(self, origin: np.ndarray, frame: np.ndarray) -> list["Curve"]:
        """Its image under x -> origin + x frame, in either direction."""


class Chain(Curve):
    """Straight segments end to end, mapped by length."""

    def __init__(self, vertices: np.ndarray) -> None:
        self.vertices = np.asarray(vertices, float) + 0.0
        self.key = self.vertices.tobytes()
        self.steps = self.vertices[1:] - self.vertices[:-1]
        self.lengths = norm(self.steps)
        travelled = np.concatenate([[0], np.cumsum(self.lengths)])
        self.length, self.knots = travelled[-1], travelled / travelled[-1]
        self.normals = rightward(self.steps) / self.lengths[:, None]

    @cached_property
    def ends(self) -> np.ndarray:
        return self.vertices[[0, -1]]

    @cached_property
    def boxes(self) -> np.ndarray:
        return box_of(np.stack([self.vertices[:-1], self.vertices[1:]], axis=1))

    @property
    def kinks(self) -> tuple[np.ndarray, np.ndarray]:
        return self.vertices[1:-1], turns(self.steps[:-1], self.steps[1:])

    def segment(self, unit: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.knots[1:-1], unit, side="right")

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own = self.segment(unit[:, 0])
        along = (unit[:, 0] - self.knots[own]) * self.length / self.lengths[own]
        return self.vertices[own] + along[:, None] * self.steps[own], self.normals[own], np.full(len(own), self.length)

    def nearest(self, x: np.ndarray, reach: float | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's distance, which may be given as infinite past `reach`, and its nearest unit point."""
        point, own = overlapping(x[:, None] + np.multiply.outer(reach, [[-1], [1]]), self.boxes)
        offset = x[point] - self.vertices[own]
        along = np.clip((offset * self.steps[own]).sum(axis=1) / self.lengths[own] ** 2, 0, 1)
        gap = norm(offset - along[:, None] * self.steps[own])
        distance, unit, last = np.full(len(x), np.inf), np.zeros(len(x)), np.argsort(-gap)
        distance[point[last]] = gap[last]
        unit[point[last]] = (self.knots[own] * (1 - along) + self.knots[own + 1] * along)[last]
        return distance, unit

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        distance, unit = self.nearest(x, margin)
        return distance <= margin, unit[:, None]

    def crossings(self, positions: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        across = self.vertices[:, 1 - axis]
        line, own = spanned(positions, across[:-1], across[1:])
        along = (positions[line] - across[own]) / self.steps[own, 1 - axis]
        return line, self.vertices[own, axis] + along * self.steps[own, axis]

    def part(self, start: float, stop: float, ends: np.ndarray) -> Curve:
        return Chain(self.vertices_between(start, stop, ends))

    def moved(self, origin: np.ndarray, frame: np.ndarray) -> list[Curve]:
        vertices = origin + self.vertices @ frame
        return segments(np.stack([vertices[:-1], vertices[1:]], axis=1), 1e-12 * self.length)

    def vertices_between(self, start: float, stop: float, ends: np.ndarray) -> np.ndarray:
        inner = np.flatnonzero((self.knots > start + 1e-11) & (self.knots < stop - 1e-11))
        own = self.segment(np.array([start + 1e-11, stop - 1e-11]))
        return np.insert(self.onto(ends, own), 1, self.vertices[inner], axis=0)

    def onto(self, ends: np.ndarray, own: np.ndarray) -> np.ndarray:
        """New ends, such that a segment along an axis stays exactly so."""
        return np.clip(ends, self.boxes[own, 0], self.boxes[own, 1])


def turns(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.arctan2(cross(before, after), (before * after).sum(axis=-1))


def segments(ends: np.ndarray, margin: float) -> list[Curve]:
    """A curve for each pair of points that are apart. It is the same curve whichever of the two is first."""
    return [Chain(np.array(sorted(pair))) for pair in ends[norm(ends[:, 1] - ends[:, 0]) > margin].tolist()]


class Arc(Curve):
    """The points centre + cos(angle) arms[0] + sin(angle) arms[1], from one angle to another: part of an ellipse."""

    def __init__(self, centre: np.ndarray, arms: np.ndarray, start: float = 0.0, stop: float = TURN) -> None:
        self.centre, self.arms, self.start, self.stop = centre + 0.0, arms + 0.0, start, stop
        self.key = (self.centre.tobytes(), self.arms.tobytes(), start, stop)
        self.inverse = np.linalg.inv(arms)  # takes the ellipse to the unit circle
        self.radii = norm(arms)
        self.is_round = bool(max(np.ptp(self.radii), abs(arms[0] @ arms[1]) / self.radii[0]) < 1e-14 * self.radii[0])

    @property
    def is_whole(self) -> bool:
        return self.stop - self.start >= TURN - 1e-12

    def _radial(self, angle: np.ndarray) -> np.ndarray:
        return np.cos(angle)[:, None] * self.arms[0] + np.sin(angle)[:, None] * self.arms[1]

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        angle = self.start + (self.stop - self.start) * unit[:, 0]
        tangent = np.cos(angle)[:, None] * self.arms[1] - np.sin(angle)[:, None] * self.arms[0]
        speed = norm(tangent)
        return self.centre + self._radial(angle), rightward(tangent) / speed[:, None], speed * (self.stop - self.start)

    def distance(self, x: np.ndarray) -> np.ndarray:
        """The signed distance from the whole ellipse, to first order."""
        local = (x - self.centre) @ self.inverse
        size = norm(local)
        direction = np.where(size[:, None] > 0, local, 1.0)
        return (size - 1) * norm(direction) / norm(direction @ self.inverse.T)

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        local, sweep = (x - self.centre) @ self.inverse, self.stop - self.start
        unit = ((np.arctan2(local[:, 1], local[:, 0]) - self.start - sweep / 2 + math.pi) % TURN - math.pi) / sweep
        on = (np.abs(self.distance(x)) <= margin) & (np.abs(unit) <= 0.5)
        on |= (norm(x[:, None] - self.ends) <= margin).any(axis=1)
        return on, np.clip(unit + 0.5, 0, 1)[:, None]

    def _holds(self, angle: np.ndarray) -> np.ndarray:
        return (angle - self.start) % TURN <= self.stop - self.start

    def extremes(self, axis: int) -> np.ndarray:
        angle = math.atan2(self.arms[1, axis], self.arms[0, axis]) + np.array([0, math.pi])
        return self.centre + self._radial(angle[self._holds(angle)])

    def crossings(self, positions: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
        a, b = self.arms[:, 1 - axis]
        cosine = (positions - self.centre[1 - axis]) / math.hypot(a, b)
        line = np.flatnonzero(np.abs(cosine) < 1)
        angle = (math.atan2(b, a) + np.arccos(cosine[line]) * [[1], [-1]]).ravel()
        held = self._holds(angle)
        return np.tile(line, 2)[held], self.centre[axis] + self._radial(angle[held])[:, axis]

    def part(self, start: float, stop: float, ends: np.ndarray) -> Curve:
        sweep = self.stop - self.start
        return Arc(self.centre, self.arms, self.start + start * sweep, self.start + stop * sweep)

    def moved(self, origin: np.ndarray, frame: np.ndarray) -> list[Curve]:
        return ellipse(origin + self.centre @ frame, self.arms @ frame)


def ellipse(centre: np.ndarray, arms: np.ndarray) -> list[Curve]:
    """An ellipse from any two conjugate radii, or the segment to which it has collapsed."""
    _, radii, directions = np.linalg.svd(arms)
    major = radii[0] * directions[0]
    if radii[1] <= 1e-9 * radii[0]:
        return [Chain(np.array([centre - major, centre + major]))]
    return [Arc(centre, np.array([major, -radii[1] * rightward(directions[0])]))]

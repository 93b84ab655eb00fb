"""Exact faces in three dimensions."""

import math
from functools import cached_property

import numpy as np

from pinnate.shapes.curves import TURN, Arc, Curve, ellipse, norm, rightward, segments
from pinnate.shapes.pairs import box_of
from pinnate.shapes.solid import ByValue, Chart


def frame_across(direction: np.ndarray) -> np.ndarray:
    """Two orthonormal vectors whose cross product is a unit direction. They lie along axes if it does."""
    first = np.eye(3)[np.abs(direction).argmin()]
    first = first - (first @ direction) * direction
    first /= norm(first)
    return np.array([first, np.cross(direction, first)]) + 0.0


class Surface(ByValue, Chart):
    def _within(self, x: np.ndarray, unit: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        unit = np.clip(unit, 0, 1)
        return norm(self.map(unit)[0] - x) <= margin, unit


class Flat(Surface):
    """The rectangle origin + s frame[0] + t frame[1], for (s, t) in a box `span`."""

    def __init__(self, origin: np.ndarray, frame: np.ndarray, span: np.ndarray, normal: np.ndarray) -> None:
        self.origin, self.frame, self.span, self.normal = origin + 0.0, frame + 0.0, span + 0.0, normal + 0.0
        self.key = np.concatenate([self.origin, self.frame, self.span, self.normal], axis=None).tobytes()
        self.ring = origin + span[[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], [0, 1]] @ frame

    @staticmethod
    def across(axis: int, at: float, bounds: np.ndarray, sign: float) -> "Flat":
        """The cut of a box at a position on an axis. Its own two coordinates are the other axes, so none is rounded."""
        others, unit = [k for k in range(3) if k != axis], np.eye(3)
        return Flat(at * unit[axis], unit[others], bounds[:, others], sign * unit[axis])

    @cached_property
    def bounds(self) -> np.ndarray:
        return box_of(self.ring)

    def lift(self, local: np.ndarray) -> np.ndarray:
        return self.origin + local @ self.frame

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sides = self.span[1] - self.span[0]
        x = self.lift(self.span[0] + unit * sides)
        return x, np.tile(self.normal, (len(x), 1)), np.full(len(x), sides.prod())

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        local = (x - self.origin) @ self.frame.T
        return self._within(x, (local - self.span[0]) / (self.span[1] - self.span[0]), margin)

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> list[Curve]:
        local, height = (self.ring - origin) @ frame.T, (self.ring - origin) @ _across(frame)
        height[np.abs(height) <= margin] = 0
        if not height.any():
            return segments(np.stack([local[:-1], local[1:]], axis=1), margin)
        cut = np.flatnonzero(np.sign(height[:-1]) * np.sign(height[1:]) < 0)
        along = (height[cut] / (height[cut] - height[cut + 1]))[:, None]
        points = np.vstack([local[:-1][height[:-1] == 0], local[cut] + along * (local[cut + 1] - local[cut])])
        return segments(points[None, :2], margin) if len(points) > 1 else []

    def outline(self) -> list[Curve]:
        return segments(np.stack([self.ring[:-1, :2], self.ring[1:, :2]], axis=1), 1e-12 * np.ptp(self.span, 0).max())


def _across(frame: np.ndarray) -> np.ndarray:
    (a, b, c), (d, e, f) = frame.tolist()
    return np.array([b * f - c * e, c * d - a * f, a * e - b * d])


class Lid(Surface):
    """A flat disk."""

    def __init__(self, centre: np.ndarray, normal: np.ndarray, radius: float) -> None:
        self.centre, self.normal, self.radius = centre, normal, radius
        self.key, self.frame = (centre.tobytes(), normal.tobytes(), radius), frame_across(normal)

    @cached_property
    def bounds(self) -> np.ndarray:
        return self.centre + np.outer([-self.radius, self.radius], norm(self.frame.T))

    @cached_property
    def square(self) -> Flat:
        """The square around it."""
        if np.count_nonzero(self.normal) == 1:
            axis = int(np.abs(self.normal).argmax())
            return Flat.across(axis, self.centre[axis], self.bounds, self.normal[axis])
        return Flat(self.centre, self.frame, self.radius * np.array([[-1, -1], [1, 1]]), self.normal)

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        x = self.centre + self.radius * unit[:, 1:] * (_circle(unit[:, 0]) @ self.frame)
        return x, np.tile(self.normal, (len(x), 1)), TURN * self.radius**2 * unit[:, 1]

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        local = (x - self.centre) @ self.frame.T
        return self._within(x, np.stack([_azimuth(local), norm(local) / self.radius], axis=1), margin)

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> list[Curve]:
        return self.square.section(origin, frame, margin)

    def outline(self) -> list[Curve]:
        return ellipse(self.centre[:2], self.radius * self.frame[:, :2])


def _circle(unit: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(TURN * unit), np.sin(TURN * unit)], axis=1)


def _azimuth(local: np.ndarray) -> np.ndarray:
    return np.arctan2(local[:, 1], local[:, 0]) / TURN % 1


class Sphere(Surface):
    """Mapped by azimuth and height, which keeps areas in proportion."""

    def __init__(self, centre: np.ndarray, radius: float) -> None:
        self.centre, self.radius, self.key = centre, radius, (centre.tobytes(), radius)

    @cached_property
    def bounds(self) -> np.ndarray:
        return self.centre + np.array([[-self.radius], [self.radius]])

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        up = unit[:, 1:]
        normal = np.hstack([2 * np.sqrt(up * (1 - up)) * _circle(unit[:, 0]), 2 * up - 1])
        return self.centre + self.radius * normal, normal, np.full(len(unit), 2 * TURN * self.radius**2)

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        local = x - self.centre
        up = np.sin(np.arctan2(norm(local[:, :2]), -local[:, 2]) / 2) ** 2
        return np.abs(norm(local) - self.radius) <= margin, np.stack([_azimuth(local), up], axis=1)

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> list[Curve]:
        height = abs((self.centre - origin) @ _across(frame))
        if height >= self.radius - margin:
            return []
        return [Arc((self.centre - origin) @ frame.T, math.sqrt(self.radius**2 - height**2) * np.eye(2))]

    def outline(self) -> list[Curve]:
        return [Arc(self.centre[:2], self.radius * np.eye(2))]


class Tube(Surface):
    """The side of a cylinder, mapped by azimuth and by the distance along it."""

    def __init__(self, start: np.ndarray, end: np.ndarray, radius: float) -> None:
        self.start, self.end, self.radius, self.key = start, end, radius, (start.tobytes(), end.tobytes(), radius)
        self.length = float(norm(end - start))
        self.direction = (end - start) / self.length
        self.frame = frame_across(self.direction)
        self.lids = Lid(start, -self.direction, radius), Lid(end, self.direction, radius)

    @cached_property
    def bounds(self) -> np.ndarray:
        return box_of(np.array([self.start, self.end])) + np.outer([-self.radius, self.radius], norm(self.frame.T))

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        normal = _circle(unit[:, 0]) @ self.frame
        x = self.start + unit[:, 1:] * (self.end - self.start) + self.radius * normal
        return x, normal, np.full(len(x), TURN * self.radius * self.length)

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        offset = x - self.start
        unit = np.stack([_azimuth(offset @ self.frame.T), offset @ self.direction / self.length], axis=1)
        return self._within(x, unit, margin)

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> list[Curve]:
        normal, ends = _across(frame), np.array([self.start, self.end]) - origin
        slope, height = self.direction @ normal, ends[0] @ normal
        if abs(slope) > 1e-7:  # Each point of the first end slides along the tube into the plane.
            centre, arms = ends[0] - height / slope * self.direction, self.radius * self.frame
            return ellipse(centre @ frame.T, (arms - np.outer(arms @ normal / slope, self.direction)) @ frame.T)
        if abs(height) >= self.radius - margin:
            return []
        return self._sides(ends @ frame.T, math.sqrt(self.radius**2 - height**2))

    def outline(self) -> list[Curve]:
        return self._sides(np.array([self.start, self.end])[:, :2], self.radius)

    def _sides(self, axis: np.ndarray, distance: float) -> list[Curve]:
        """The two segments beside the image of the axis in a plane."""
        length = norm(axis[1] - axis[0])
        if length <= 1e-12 * self.length:
            return []
        return segments(axis + np.outer([-distance, distance], rightward(axis[1] - axis[0]) / length)[:, None], 0)


class Window(Surface):
    """The part of a chart whose unit points lie in a box."""

    def __init__(self, whole: Chart, span: np.ndarray) -> None:
        self.whole, self.span, self.key = whole, span, (whole, span.tobytes())

    @cached_property
    def bounds(self) -> np.ndarray:
        steps = np.linspace(0, 1, 17)
        x = self.map(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2))[0].reshape(17, 17, 3)
        # Between samples a smooth face bulges by much less than their second differences.
        bulge = sum(np.abs(np.diff(x, 2, axis)).max(axis=(0, 1)) for axis in (0, 1))
        return np.clip(box_of(x.reshape(-1, 3)) + np.outer([-1, 1], bulge), *self.whole.bounds)

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sides = self.span[1] - self.span[0]
        x, normal, area = self.whole.map(np.minimum(self.span[0] + unit * sides, self.span[1]))
        return x, normal, area * sides.prod()

    def locate(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        on, unit = self.whole.locate(x, margin)
        unit = (unit - self.span[0]) / (self.span[1] - self.span[0])
        unit[:, 0] += np.round((0.5 - unit[:, 0]) * np.ptp(self.span[:, 0])) / np.ptp(self.span[:, 0])  # an azimuth
        close, clipped = self._within(x, unit, margin)
        return close | (on & (unit == clipped).all(axis=1)), clipped

    def section(self, origin: np.ndarray, frame: np.ndarray, margin: float) -> list[Curve] | None:
        return self.whole.section(origin, frame, margin)

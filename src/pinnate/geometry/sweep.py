"""A plane region as slabs, within which its curves neither end, meet nor turn back; and Gauss rules on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pinnate.geometry.space import OFF_CENTRE
from pinnate.shapes.curves import Chain, Curve
from pinnate.shapes.gauss import spread
from pinnate.shapes.meeting import meetings

_KINKS_PER_ORDER = 32  # A finely digitised outline is nearly smooth, and only its sharpest vertices bound slabs.


class Strips(NamedTuple):
    """Intervals, each on one of some parallel lines."""

    line: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def inner(self) -> np.ndarray:
        return self.low + OFF_CENTRE * (self.high - self.low)

    def only(self, kept: np.ndarray) -> "Strips":
        return Strips(self.line[kept], self.low[kept], self.high[kept])

    def rule(self, order: float, size: float, cosine: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each node's line, position and weight. An interval of length `size` gets about `order` nodes."""
        # Even a short interval needs more nodes as the order grows, and a substitution needs a few of its own.
        least = 4 + order // 6 if cosine else 2 + order // 16
        crowding = min(1.0, 64 * (self.line.max(initial=0) + 1) / max(len(self.line), 1))
        counts = np.ceil(order * (self.high - self.low) / size + max(least * crowding**0.5, 1 + 2 * cosine))
        strip, position, weight = spread(self.low, self.high, counts.astype(int), cosine)
        return self.line[strip], position, weight


def strips(line: np.ndarray, position: np.ndarray, count: int, ends: np.ndarray, margin: float) -> Strips:
    """The intervals into which cuts divide `count` lines that all run between the same two ends."""
    inner = (position > ends[0] + margin) & (position < ends[1] - margin)
    line = np.concatenate([line[inner], np.arange(count), np.arange(count)])
    position = np.concatenate([position[inner], np.repeat(ends, count)])
    order = np.lexsort((position, line))
    line, position = line[order], position[order]
    found = Strips(line[1:], position[:-1], position[1:])
    return found.only((line[1:] == line[:-1]) & (found.high - found.low > margin))


def divided(positions: np.ndarray, ends: np.ndarray, margin: float) -> Strips:
    """The intervals into which cuts divide one line."""
    return strips(np.zeros(len(positions), int), positions, 1, ends, margin)


@dataclass(frozen=True)
class Sweep:
    curves: Sequence[Curve]
    bounds: np.ndarray
    margin: float
    crossing: bool = True  # whether curves may meet other than at their ends

    @property
    def is_curved(self) -> bool:
        return any(type(curve) is not Chain for curve in self.curves)

    @cached_property
    def _landmarks(self) -> np.ndarray:
        own = [points for curve in self.curves for points in (curve.ends, curve.extremes(0), curve.extremes(1))]
        return np.vstack([*own, meetings(self.curves if self.crossing else [], self.margin)])

    def slabs(self, axis: int, order: int) -> Strips:
        kinks = [(np.zeros((0, 2)), np.zeros(0)), *(curve.kinks for curve in self.curves)]
        points, turns = map(np.concatenate, zip(*kinks, strict=True))
        points = np.vstack([self._landmarks, points[np.argsort(-np.abs(turns))[: _KINKS_PER_ORDER * order]]])
        return divided(points[:, axis], self.bounds[:, axis], self.margin)

    def across(self, positions: np.ndarray, axis: int) -> tuple[Strips, np.ndarray]:
        """The strips on the lines at these positions on an axis, and a point in each."""
        cuts = [(np.zeros(0, int), np.zeros(0)), *(curve.crossings(positions, 1 - axis) for curve in self.curves)]
        line, position = map(np.concatenate, zip(*cuts, strict=True))
        found = strips(line, position, len(positions), self.bounds[:, 1 - axis], self.margin)
        return found, np.stack([positions[found.line], found.inner], axis=1)[:, :: 1 - 2 * axis]

    def rule(
        self, keeps: Callable[[np.ndarray], np.ndarray], order: int, sizes: np.ndarray, rounded: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Nodes and weights on the cells that are kept. With `rounded` the integrand may end in a square root."""
        _, x, outer = self.slabs(0, order).rule(order, sizes[0], self.is_curved or rounded)
        found, inner = self.across(x, 0)
        line, y, weight = found.only(keeps(inner)).rule(order, sizes[1], rounded)
        return np.stack([x[line], y], axis=1), outer[line] * weight

"""Inputs in which a derivative jumps, where a source switches or a front passes.

Their order and their formulas are part of the saved format.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.networks.features import Feature, distance_along, in_period, quadric
from pinnate.networks.jets import Jet, Streams, add, times
from pinnate.networks.series import (
    TINY,
    bernoulli_series,
    composed,
    log_series,
    scaled,
)


@dataclass(frozen=True)
class Ramp(Feature):
    """Where a source or a coefficient switches, so that the derivative of order `power` jumps.

    With a `gap`, it switches back that much further on, and the input is the difference of the two ramps. With a
    `period`, the ramps are Bernoulli's polynomials, whose other derivatives do not jump where the period starts anew.
    """

    axis: int
    position: float
    length: float
    power: int
    gap: float = 0.0
    period: float = 0.0

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.axis: (self.position, 0.1 * self.length)}

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        rising = self._from(self.position, x, streams)
        if not self.gap:
            return rising
        pairs = zip(rising, self._from(self.position + self.gap, x, streams), strict=True)
        return [scaled(add(a, scaled(b, -1)), self.length / self.gap if self.power else 1) for a, b in pairs]

    def _from(self, position: float, x: np.ndarray, streams: Streams) -> list[Jet]:
        if not self.period:
            return _ramps(streams, distance_along(x, streams, self.axis, position, self.length), self.power)
        phase = distance_along(
            in_period(x, self.axis, position, self.period), streams, self.axis, position, self.period
        )
        return [composed(streams, partial(bernoulli_series, self.power + k), phase) for k in (1, 2)]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {}


@dataclass(frozen=True)
class Front(Feature):
    """A ramp that travels, as a kink does in a wave. It is where it stands at the time `start`."""

    ramp: Ramp
    time: int
    start: float
    speed: float

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        own = self.ramp
        return {own.axis: (own.position, own.length), self.time: (self.start, own.length / abs(self.speed))}

    def away(self, x: np.ndarray) -> np.ndarray:
        """How far each point is from it, or from the nearest of its repeats, in the ramp's lengths."""
        own = self.ramp
        offset = self._moved(x)[:, own.axis] - own.position
        return np.abs(offset - own.period * np.round(offset / own.period) if own.period else offset) / own.length

    def _moved(self, x: np.ndarray) -> np.ndarray:
        """Where the wave at each point was at the start."""
        return x - self.speed * (x[:, [self.time]] - self.start) * (np.arange(x.shape[1]) == self.ramp.axis)

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        axis, timed = self.ramp.axis, [orders[self.time] for orders in streams.orders]
        along = [
            tuple(k + later if own == axis else k * (own != self.time) for own, k in enumerate(orders))
            for orders, later in zip(streams.orders, timed, strict=True)
        ]
        still = Streams.covering(along)
        factors = [math.comb(own[axis], k) * (-self.speed) ** k for own, k in zip(along, timed, strict=True)]
        return [
            [times(jet[still.index[own]], factor) for own, factor in zip(along, factors, strict=True)]
            for jet in self.ramp.jets(self._moved(x), still)
        ]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {}


@dataclass(frozen=True)
class Block(Feature):
    """The potential of a source that fills rectangles: a sum over its `corners`, each with a position and a strength.

    The Laplacian of one corner's term, or with `order` four that taken twice, is a constant times sign(x y).
    """

    axes: tuple[int, int]
    corners: tuple[tuple[float, float, float], ...]
    lengths: tuple[float, float]  # in the ratio that makes the equation isotropic
    order: int

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        ranges = zip(self.axes, np.transpose(self.corners), self.lengths, strict=False)
        return {axis: (float(own.mean()), max(float(np.ptp(own)) / 2, 0.01 * size)) for axis, own, size in ranges}

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        return [add(*(scaled(self._corner(x, streams, at), strength) for *at, strength in self.corners))]

    def _corner(self, x: np.ndarray, streams: Streams, at: Sequence[float]) -> Jet:
        a, b = (distance_along(x, streams, *each) for each in zip(self.axes, at, self.lengths, strict=True))
        side, above = (np.where(own[0] < 0, -1.0, 1.0) for own in (a, b))
        log = composed(streams, log_series, add(scaled(add(a, scaled(b, 1j)), side), streams.constant(TINY)))
        mixed, a, b = streams.multiply(a, b), streams.multiply(a, a), streams.multiply(b, b)
        if self.order == 4:
            mixed, a, b = streams.multiply(mixed, add(a, b)), streams.multiply(a, a), streams.multiply(b, b)
        return add(
            streams.multiply(mixed, [2 * np.real(entry) for entry in log]),
            streams.multiply(add(a, scaled(b, -1)), [np.imag(entry) for entry in log]),
            scaled(b, math.pi / 2 * side * above),
        )

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {}


@dataclass(frozen=True)
class Rim(Feature):
    """The same across a circle or any quadric: ramps of zᵀ form z, with z = (1, (x - centre) / size)."""

    axes: tuple[int, ...]
    centre: tuple[float, ...]
    sizes: tuple[float, ...]
    form: tuple[tuple[float, ...], ...]
    power: int

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return dict(zip(self.axes, zip(self.centre, self.sizes, strict=True), strict=True))

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        offsets = zip(self.axes, self.centre, self.sizes, strict=True)
        return _ramps(streams, quadric(x, streams, offsets, self.form), self.power)

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {}


def _ramps(streams: Streams, level: Jet, power: int) -> list[Jet]:
    """This power and the next of the level where it is positive, and zero elsewhere."""
    ramps = [streams.constant(1.0 * (level[0] > 0))]
    for _ in range(power + 1):
        ramps.append(streams.multiply(ramps[-1], level))
    return ramps[-2:]

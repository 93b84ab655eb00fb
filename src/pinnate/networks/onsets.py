"""Inputs for diffusion that sets out from a clash or a kink.

Their order and their formulas are part of the saved format.
"""

import math
from dataclasses import dataclass

import numpy as np

from pinnate.networks.features import Feature, distance_along, in_period, quadric
from pinnate.networks.jets import Jet, Streams, add, times
from pinnate.networks.series import (
    TINY,
    bell_series,
    composed,
    erf_series,
    power_series,
    scaled,
)


@dataclass(frozen=True)
class Onset(Feature):
    """Diffusion from a clash or a kink that is there at the time `start`: functions of distance / 2√(Dt).

    Any axis may serve as time, such as the way down a pipe. With a negative `duration` it runs backwards.
    """

    time: int
    start: float
    duration: float
    axis: int
    position: float
    depth: float  # 2√(D · duration)
    length: float  # of the axis
    side: int  # which way the domain lies from a face, or 0 inside
    periodic: bool
    period: float = 0.0  # of time, within which the inputs then fade away; only on a face
    power: float = 0.5  # of the time, as which the depth grows

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.time: (self.start, 1e-4 * abs(self.duration)), self.axis: (self.position, 1e-2 * self.depth)}

    def _similarity(self, x: np.ndarray, streams: Streams) -> tuple[Jet, Jet, Jet]:
        """The distance in depths, the root of the time in durations, and their ratio."""
        distance = distance_along(
            x, streams, self.axis, self.position, self.depth * (self.side or 1), self.periodic * self.length
        )
        x = in_period(x, self.time, self.start, self.period)
        # Before the start, a face has the values of the inside.
        distance[0] = distance[0] + 1e-8 * (distance[0] == 0) * ((x[:, self.time] - self.start) / self.duration < 0)
        return distance, *_similar(x, streams, distance, self.time, self.start, self.duration, self.power)

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        distance, root, eta = self._similarity(x, streams)
        step, bell, rise = _diffused(streams, distance, root, eta)
        if self.period:
            cycle, end = in_period(x, self.time, self.start, self.period), self.start + self.period
            fading = distance_along(cycle, streams, self.time, end, 2 * self.period / math.pi, 2 * self.period)
            for _ in range(3):  # a cosine to the eighth power, so that seven derivatives are periodic
                fading = streams.multiply(fading, fading)
            return [streams.multiply(own, fading) for own in (add(step, streams.constant(-1)), bell, rise)]
        if self.side:
            return [step, bell, rise]
        kink = scaled(streams.multiply(distance, step), min(1.0, 2 * self.depth / self.length))
        if self.periodic:  # the chord changes sign over one period, and so does this cosine
            phase = distance_along(
                x, streams, self.axis, self.position - self.length / 2, self.length / math.pi, self.length
            )
            step = streams.multiply(step, phase)
        return [step, bell, kink]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        _, (root,), (eta,) = self._similarity(x, Streams.value_only(x.shape[1]))
        near = np.exp(-(eta**2) / 4)
        return {
            self.time: near / (root ** (1 / self.power) * abs(self.duration)),
            self.axis: 2 * near / (root * self.depth),
        }


@dataclass(frozen=True)
class Soak(Feature):
    """The same from a plane or a quadric. Near that, zᵀ form z is the distance in depths, with z as for a `Rim`."""

    time: int
    start: float
    duration: float
    axes: tuple[int, ...]
    centre: tuple[float, ...]
    size: float
    depth: float
    form: tuple[tuple[float, ...], ...]

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.time: (self.start, self.duration)} | {
            a: (at, self.size) for a, at in zip(self.axes, self.centre, strict=True)
        }

    def _level(self, x: np.ndarray, streams: Streams) -> Jet:
        return quadric(x, streams, zip(self.axes, self.centre, [self.size] * len(self.axes), strict=True), self.form)

    def depths(self, x: np.ndarray) -> np.ndarray:
        return self._level(x, Streams.value_only(x.shape[1]))[0]

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        distance = self._level(x, streams)
        return _diffused(streams, distance, *_similar(x, streams, distance, self.time, self.start, self.duration))

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        age = np.maximum(x[:, self.time] - self.start, 0) + TINY * self.duration
        near = np.exp(-(self.depths(x) ** 2) * self.duration / (4 * age))
        return {self.time: near / age} | dict.fromkeys(
            self.axes, 2 * near / (np.sqrt(age / self.duration) * self.depth)
        )


def _similar(
    x: np.ndarray, streams: Streams, distance: Jet, time: int, start: float, duration: float, power: float = 0.5
) -> tuple[Jet, Jet]:
    """The root of the time in durations, and the distance over that."""
    age = [
        times(entry, (x[:, time] - start) / duration > 0) for entry in distance_along(x, streams, time, start, duration)
    ]
    age[0] = age[0] + TINY
    return composed(streams, power_series(power), age), streams.multiply(
        distance, composed(streams, power_series(-power), age)
    )


def _diffused(streams: Streams, distance: Jet, root: Jet, eta: Jet) -> list[Jet]:
    """What spreads from a jump in the value, and the two parts of what spreads from one in the flux."""
    step, bell = composed(streams, erf_series, eta), streams.multiply(root, composed(streams, bell_series, eta))
    return [step, bell, scaled(streams.multiply(distance, add(step, streams.constant(-1))), 4)]

"""Extra inputs that hold the shape of a singularity or of a thin layer, which smooth neurons take long to build.

Each is smooth enough inside the domain for the equations to be checked point by point. Their order and their formulas
are part of the saved format.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.networks.jets import Jet, Streams, add
from pinnate.networks.series import (
    TINY,
    composed,
    exp_series,
    log_series,
    power_series,
    scaled,
)
from pinnate.networks.taylor import sine_series


class Feature(ABC):
    @property
    @abstractmethod
    def core(self) -> dict[int, tuple[float, float]]:
        """For each axis that it depends on: its position, and the finest length on which it is worth sampling."""

    @abstractmethod
    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        """Its inputs, each of size about one."""

    @abstractmethod
    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        """For some axes, one over the length on which it varies at each point."""


@dataclass(frozen=True)
class Corner(Feature):
    """A point of the boundary where the conditions change or clash: the angle, and powers and logarithms of the radius.

    The second axis points into the domain.
    """

    axes: tuple[int, int]
    position: tuple[float, float]
    lengths: tuple[float, float]  # signed, and in the ratio that makes the equation isotropic
    power: float  # of the radius in the leading singular term, where the kind of condition changes
    period: float = 0.0  # of the first axis
    loose: bool = False  # only fluxes are stated there, so powers of the radius could hide a point source

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {a: (p, 1e-3 * abs(size)) for a, p, size in zip(self.axes, self.position, self.lengths, strict=True)}

    def _offset(self, x: np.ndarray, streams: Streams) -> Jet:
        along, across = (
            distance_along(x, streams, *each) for each in zip(self.axes, self.position, self.lengths, strict=True)
        )
        across[0] = np.abs(across[0]) + TINY
        z = add(along, scaled(across, 1j))
        if not self.period:
            return z
        turn = 2j * math.pi * abs(self.lengths[0]) / self.period  # this conformal map is z near the corner
        wound = add(composed(streams, exp_series, scaled(z, turn)), streams.constant(-1))
        return add(scaled(wound, 1 / turn), streams.constant(1j * TINY))

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        z = self._offset(x, streams)
        log = composed(streams, log_series, z)
        wave = composed(streams, power_series(self.power), z) if self.power < 1 else streams.multiply(z, log)
        if self.loose:
            waves = wave, scaled(streams.multiply(z, wave), 0.5)
            return [[part(entry) for entry in own] for own in waves for part in (np.real, np.imag)]
        radius = composed(streams, exp_series, scaled([np.real(entry) for entry in log], 0.2))
        return [
            scaled([np.imag(entry) for entry in log], 0.8),
            radius,
            *([part(e) for e in wave] for part in (np.real, np.imag)),
        ]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        radius = np.abs(self._offset(x, Streams.value_only(x.shape[1]))[0])
        return {axis: 0.5 / (radius * abs(size)) for axis, size in zip(self.axes, self.lengths, strict=True)}


@dataclass(frozen=True)
class Decay(Feature):
    """A boundary layer: exp(-distance / thickness)."""

    axis: int
    position: float
    thickness: float  # negative at an upper face

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.axis: (self.position, abs(self.thickness))}

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        distance = distance_along(x, streams, self.axis, self.position, -self.thickness)
        # The thickness may vary along the face, or with the solution, so a wider layer is given too.
        return [composed(streams, exp_series, scaled(distance, share)) for share in (1.0, 0.25)]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {self.axis: np.exp(-(x[:, self.axis] - self.position) / (8 * self.thickness)) / abs(self.thickness)}


@dataclass(frozen=True)
class Root(Feature):
    """A fractional power of the distance from a face at which the equation is singular, as at r = 0."""

    axis: int
    position: float
    length: float  # negative at an upper face
    power: float

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.axis: (self.position, 1e-3 * abs(self.length))}

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        distance = distance_along(x, streams, self.axis, self.position, self.length)
        value, *slopes = composed(streams, power_series(self.power), [np.abs(distance[0]) + TINY, *distance[1:]])
        return [[value * (distance[0] != 0), *slopes]]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {self.axis: 0.5 / (np.abs(x[:, self.axis] - self.position) + TINY * abs(self.length))}


@dataclass(frozen=True)
class Spot(Feature):
    """A narrow source, and the far fields that one has: functions of 1 + (distance / width)²."""

    axes: tuple[int, ...]
    position: tuple[float, ...]
    widths: tuple[float, ...]
    periods: tuple[float, ...]  # 0 along an axis that is not periodic
    reach: float  # the size of the domain, in widths

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {a: (p, width) for a, p, width in zip(self.axes, self.position, self.widths, strict=True)}

    def _offsets(self, x: np.ndarray, streams: Streams) -> tuple[list[Jet], Jet]:
        offsets = [
            distance_along(x, streams, *each)
            for each in zip(self.axes, self.position, self.widths, self.periods, strict=True)
        ]
        return offsets, add(streams.constant(1), *(streams.multiply(offset, offset) for offset in offsets))

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        offsets, square = self._offsets(x, streams)
        near = composed(streams, power_series(-0.5), square)
        far = scaled(composed(streams, power_series(0.5), square), 2 / self.reach)
        inputs = [near, scaled(composed(streams, log_series, square), 1 / math.log(self.reach)), far]
        return inputs + [
            streams.multiply(o, near) for o, period in zip(offsets, self.periods, strict=True) if not period
        ]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        square = self._offsets(x, Streams.value_only(x.shape[1]))[1][0]
        # Far from a sheet the field is smooth again. Around a point it varies on the scale of the distance.
        near = 1 / np.sqrt(square) if len(self.axes) > 1 else 10 / (10 + square)
        return {axis: near / width for axis, width in zip(self.axes, self.widths, strict=True)}


def distance_along(x: np.ndarray, streams: Streams, axis: int, position: float, unit: float, period: float = 0) -> Jet:
    """The jet of (x - position) / unit; on a periodic axis, of the chord in place of the arc."""
    offset = x[:, axis] - position
    jet: Jet = [offset, *(int(sum(orders) == orders[axis] == 1) for orders in streams.orders[1:])]
    if period:
        jet = scaled(
            composed(streams, lambda h, order: sine_series(np, h, order), scaled(jet, math.pi / period)),
            period / math.pi,
        )
    return scaled(jet, 1 / unit)


def in_period(x: np.ndarray, axis: int, start: float, period: float) -> np.ndarray:
    """The points, moved by whole periods to the one that begins at `start`, if there is a period."""
    if not period:
        return x
    return x - period * np.floor((x[:, [axis]] - start) / period) * (np.arange(x.shape[1]) == axis)


def quadric(
    x: np.ndarray, streams: Streams, offsets: Iterable[tuple[int, float, float]], form: Sequence[Sequence[float]]
) -> Jet:
    z = [streams.constant(1), *(distance_along(x, streams, *each) for each in offsets)]
    return add(*map(streams.multiply, z, (add(*map(scaled, z, row)) for row in form)))

"""Extra inputs that hold the shape of a singularity or of a thin layer, which smooth neurons take long to build.

Each is smooth enough inside the domain for the equations to be checked point by point. Their order and their formulas
are part of the saved format.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.networks.jets import Jet, Streams, add, times
from pinnate.networks.series import (
    TINY,
    bell_series,
    bernoulli_series,
    composed,
    erf_series,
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
        distance = _distance(
            x, streams, self.axis, self.position, self.depth * (self.side or 1), self.periodic * self.length
        )
        x = _after(x, self.time, self.start, self.period)
        # Before the start, a face has the values of the inside.
        distance[0] = distance[0] + 1e-8 * (distance[0] == 0) * ((x[:, self.time] - self.start) / self.duration < 0)
        return distance, *_similar(x, streams, distance, self.time, self.start, self.duration, self.power)

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        distance, root, eta = self._similarity(x, streams)
        step, bell, rise = _diffused(streams, distance, root, eta)
        if self.period:
            cycle, end = _after(x, self.time, self.start, self.period), self.start + self.period
            fading = _distance(cycle, streams, self.time, end, 2 * self.period / math.pi, 2 * self.period)
            for _ in range(3):  # a cosine to the eighth power, so that seven derivatives are periodic
                fading = streams.multiply(fading, fading)
            return [streams.multiply(own, fading) for own in (add(step, streams.constant(-1)), bell, rise)]
        if self.side:
            return [step, bell, rise]
        kink = scaled(streams.multiply(distance, step), min(1.0, 2 * self.depth / self.length))
        if self.periodic:  # the chord changes sign over one period, and so does this cosine
            phase = _distance(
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
        return _quadric(x, streams, zip(self.axes, self.centre, [self.size] * len(self.axes), strict=True), self.form)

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
            _distance(x, streams, *each) for each in zip(self.axes, self.position, self.lengths, strict=True)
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
        distance = _distance(x, streams, self.axis, self.position, -self.thickness)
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
        distance = _distance(x, streams, self.axis, self.position, self.length)
        value, *slopes = composed(streams, power_series(self.power), [np.abs(distance[0]) + TINY, *distance[1:]])
        return [[value * (distance[0] != 0), *slopes]]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {self.axis: 0.5 / (np.abs(x[:, self.axis] - self.position) + TINY * abs(self.length))}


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
            return _ramps(streams, _distance(x, streams, self.axis, position, self.length), self.power)
        phase = _distance(_after(x, self.axis, position, self.period), streams, self.axis, position, self.period)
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
        a, b = (_distance(x, streams, *each) for each in zip(self.axes, at, self.lengths, strict=True))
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
        return _ramps(streams, _quadric(x, streams, offsets, self.form), self.power)

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {}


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
            _distance(x, streams, *each)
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


def _distance(x: np.ndarray, streams: Streams, axis: int, position: float, unit: float, period: float = 0) -> Jet:
    """The jet of (x - position) / unit; on a periodic axis, of the chord in place of the arc."""
    offset = x[:, axis] - position
    jet: Jet = [offset, *(int(sum(orders) == orders[axis] == 1) for orders in streams.orders[1:])]
    if period:
        jet = scaled(
            composed(streams, lambda h, order: sine_series(np, h, order), scaled(jet, math.pi / period)),
            period / math.pi,
        )
    return scaled(jet, 1 / unit)


def _after(x: np.ndarray, axis: int, start: float, period: float) -> np.ndarray:
    """The points, moved by whole periods to the one that begins at `start`, if there is a period."""
    if not period:
        return x
    return x - period * np.floor((x[:, [axis]] - start) / period) * (np.arange(x.shape[1]) == axis)


def _similar(
    x: np.ndarray, streams: Streams, distance: Jet, time: int, start: float, duration: float, power: float = 0.5
) -> tuple[Jet, Jet]:
    """The root of the time in durations, and the distance over that."""
    age = [times(entry, (x[:, time] - start) / duration > 0) for entry in _distance(x, streams, time, start, duration)]
    age[0] = age[0] + TINY
    return composed(streams, power_series(power), age), streams.multiply(
        distance, composed(streams, power_series(-power), age)
    )


def _diffused(streams: Streams, distance: Jet, root: Jet, eta: Jet) -> list[Jet]:
    """What spreads from a jump in the value, and the two parts of what spreads from one in the flux."""
    step, bell = composed(streams, erf_series, eta), streams.multiply(root, composed(streams, bell_series, eta))
    return [step, bell, scaled(streams.multiply(distance, add(step, streams.constant(-1))), 4)]


def _quadric(
    x: np.ndarray, streams: Streams, offsets: Iterable[tuple[int, float, float]], form: Sequence[Sequence[float]]
) -> Jet:
    z = [streams.constant(1), *(_distance(x, streams, *each) for each in offsets)]
    return add(*map(streams.multiply, z, (add(*map(scaled, z, row)) for row in form)))


def _ramps(streams: Streams, level: Jet, power: int) -> list[Jet]:
    """This power and the next of the level where it is positive, and zero elsewhere."""
    ramps = [streams.constant(1.0 * (level[0] > 0))]
    for _ in range(power + 1):
        ramps.append(streams.multiply(ramps[-1], level))
    return ramps[-2:]

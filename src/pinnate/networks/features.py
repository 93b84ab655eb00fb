"""Extra inputs that hold the shape of a singularity or of a thin layer, which smooth neurons take long to build.

Each is smooth enough inside the domain for the equations to be checked point by point. Their order and their formulas
are part of the saved format.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pinnate.networks.jets import Jet, Streams, add, times
from pinnate.networks.taylor import sine_series

TINY = 1e-20  # keeps a distance from a singular point above zero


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
    """Diffusion from a clash or a kink that is there at the time `start`: functions of distance / 2√(Dt)."""

    time: int
    start: float
    duration: float
    axis: int
    position: float
    depth: float  # 2√(D · duration)
    length: float  # of the axis
    side: int  # which way the domain lies from a face, or 0 inside
    periodic: bool

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.time: (self.start, 1e-4 * self.duration), self.axis: (self.position, 1e-2 * self.depth)}

    def _similarity(self, x: np.ndarray, streams: Streams) -> tuple[Jet, Jet, Jet]:
        """The distance in depths, the root of the time in durations, and their ratio."""
        distance = _distance(
            x, streams, self.axis, self.position, self.depth * (self.side or 1), self.periodic * self.length
        )
        # Before the start, a face has the values of the inside.
        distance[0] = distance[0] + 1e-8 * (distance[0] == 0) * (x[:, self.time] < self.start)
        return distance, *_similar(x, streams, distance, self.time, self.start, self.duration)

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        distance, root, eta = self._similarity(x, streams)
        step, bell, rise = _diffused(streams, distance, root, eta)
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
        return {self.time: near / (root**2 * self.duration), self.axis: 2 * near / (root * self.depth)}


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

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {a: (p, 1e-3 * abs(size)) for a, p, size in zip(self.axes, self.position, self.lengths, strict=True)}

    def _offset(self, x: np.ndarray, streams: Streams) -> Jet:
        along, across = (
            _distance(x, streams, *each) for each in zip(self.axes, self.position, self.lengths, strict=True)
        )
        across[0] = np.abs(across[0]) + TINY
        return add(along, scaled(across, 1j))

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        z = self._offset(x, streams)
        log = composed(streams, log_series, z)
        wave = composed(streams, power_series(self.power), z) if self.power < 1 else streams.multiply(z, log)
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
class Ramp(Feature):
    """Where a source or a coefficient switches, so that the derivative of order `power` jumps.

    With a `gap`, it switches back that much further on, and the input is the difference of the two ramps.
    """

    axis: int
    position: float
    length: float
    power: int
    gap: float = 0.0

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
        return _ramps(streams, _distance(x, streams, self.axis, position, self.length), self.power)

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


def _similar(
    x: np.ndarray, streams: Streams, distance: Jet, time: int, start: float, duration: float
) -> tuple[Jet, Jet]:
    """The root of the time in durations, and the distance over that."""
    age = [times(entry, x[:, time] > start) for entry in _distance(x, streams, time, start, duration)]
    age[0] = age[0] + TINY
    return composed(streams, power_series(0.5), age), streams.multiply(
        distance, composed(streams, power_series(-0.5), age)
    )


def _diffused(streams: Streams, distance: Jet, root: Jet, eta: Jet) -> list[Jet]:
    """What spreads from a jump in the value, and the two parts of what spreads from one in the flux."""
    step, bell = composed(streams, _erf_series, eta), streams.multiply(root, composed(streams, _bell_series, eta))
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


def scaled(jet: Jet, factor: Any) -> Jet:
    return [times(entry, factor) for entry in jet]


def composed(streams: Streams, expansion: Callable[[Any, int], list[Any]], jet: Jet) -> Jet:
    return streams.compose(expansion(jet[0], streams.order), streams.powers(jet))


def power_series(exponent: float) -> Callable[[Any, int], list[Any]]:
    def expansion(h: Any, order: int) -> list[Any]:
        series = [h**exponent]
        for k in range(order):
            series.append(series[-1] * ((exponent - k) / (k + 1)) / h)
        return series

    return expansion


def exp_series(h: Any, order: int) -> list[Any]:
    value = _flushed(h)
    return [value / math.factorial(k) for k in range(order + 1)]


def _flushed(h: Any) -> Any:
    """exp(h), and zero where that is negligible. Products of tiny numbers go subnormal, which is very slow."""
    return np.exp(np.where(np.real(h) > -80, h, -np.inf))


def log_series(h: Any, order: int) -> list[Any]:
    return [np.log(h), *(entry / (k + 1) for k, entry in enumerate(power_series(-1)(h, order)[:order]))]


def _bell_series(h: Any, order: int) -> list[Any]:
    series = [0, _flushed(-h * h)]
    for k in range(order):  # y' = -2 h y
        series.append(-2 * (h * series[-1] + series[-2]) / (k + 1))
    return series[1:]


def _erf_series(h: Any, order: int) -> list[Any]:
    from scipy.special import erf  # slow to import, and most problems never need it

    return [
        erf(h),
        *(entry * (2 / math.sqrt(math.pi) / (k + 1)) for k, entry in enumerate(_bell_series(h, order)[:order])),
    ]

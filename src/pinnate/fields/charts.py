"""Families of functions that are singular at a corner or in a hole, where networks and polynomials converge slowly.

The functions of a family are listed from the likeliest on. Their order and their formulas are part of the saved format.
"""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from pinnate.networks import Jet, Streams
from pinnate.networks.jets import NUMBERS, add
from pinnate.networks.series import TINY, composed, exp_series, log_series, power_series, scaled

MOST_FUNCTIONS = 600


@dataclass(frozen=True)
class Chart(ABC):
    """Local coordinates `frame @ (x - position)` along the axes of space. The first two span the singular plane."""

    axes: tuple[int, ...]
    position: tuple[float, ...]
    frame: tuple[tuple[float, ...], ...]

    @abstractmethod
    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        """The jet of the first `count` functions, with entries of shape (points, count)."""

    @property
    @abstractmethod
    def _terms(self) -> np.ndarray:
        """A row of numbers for each function. The first is its level: about the power of the radius that it mends."""

    def count(self, level: float) -> int:
        """How many functions there are up to a level."""
        return int(np.searchsorted(self._terms[:, 0], level, "right"))

    def radius(self, x: np.ndarray) -> np.ndarray:
        """The distance from the singular point or line, in local coordinates."""
        return np.linalg.norm((x[:, self.axes] - self.position) @ np.transpose(self.frame[: self.rank]), axis=1) + TINY

    @property
    def rank(self) -> int:
        """How many of the local coordinates measure that distance."""
        return 2

    def rate(self, x: np.ndarray) -> np.ndarray:
        """One over the length on which the functions vary."""
        return 0.5 * np.linalg.norm(self.frame[0]) / self.radius(x)

    def _local(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        values = (x[:, self.axes] - self.position) @ np.transpose(self.frame)
        firsts = [self.axes.index(k.index(1)) if sum(k) == 1 else None for k in streams.orders[1:]]
        return [
            [values[:, [i]], *(0 if axis is None else row[axis] for axis in firsts)] for i, row in enumerate(self.frame)
        ]


@dataclass(frozen=True)
class Wedge(Chart):
    """A corner, or an edge in three dimensions, with a branch cut outside the domain from z = 0 to z = -1.

    The functions are powers of w = z / (z + 1): the corner's own `exponents`, these raised by whole numbers, and whole
    powers with a logarithm. Up to `turns` factors of conj(z) / z belong to the leading terms, and of either sign if it
    is negative. With `shift` they are all divided by z, as a pressure is beside a velocity.
    """

    exponents: tuple[tuple[float, float], ...]  # real and imaginary parts
    turns: int
    top: float  # the largest |w| in the domain
    shift: int = 0
    jumps: bool = False  # whether a stated value does, which takes functions of the angle alone

    @cached_property
    def _terms(self) -> np.ndarray:
        """Columns: level, the exponent's two parts, turns, logarithms, degree along an edge, real or imaginary."""
        own = 0 if self.shift else abs(self.turns)
        roots = [(re, sign * im, 0, 0.0) for re, im in self.exponents for sign in (1, -1)]
        # Logarithms beside the first exponent make up for an error in it. Poles at the cut's end bridge a gap.
        roots += [(re, im, 1, 3.0) for re, im in self.exponents[:1]] + [(1.0, 0.0, 1, 0.2)]
        roots += [(1.0, 0.0, 0, 1.5)] * (self.top > 1)
        waves = [(turn, 0, 0, part) for turn in range(1 - self.shift, own + 1) for part in (0, 1)]
        angular = dict.fromkeys([(0, 1 - self.shift, 0, 1), *waves] if self.jumps else [])
        terms: dict[tuple[float, ...], float] = {(0.0, 0.0, *key): 0.0 for key in angular}
        lengths = range(12 if len(self.frame) > 2 else 1)
        for (re, im, logs, extra), rise, length in itertools.product(roots, range(8), lengths):
            for turn, part in itertools.product(range(min(self.turns, 0), own + rise + 1), (0, 1)):
                key = round(re + rise, 8), round(im, 8) + 0.0, turn, logs, length, part
                level = re + rise + extra + max(turn - own, 0) + 0.4 * length
                terms[key] = min(level, terms.get(key, level))
        return _ranked(terms)

    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        along, across, *axial = self._local(x, streams)
        z = add(along, scaled(across, 1j))
        z[0] = z[0] + TINY
        (re, im, turns, logs, length), columns = _complex_terms(self, count)
        radial, beyond = (composed(streams, log_series, own) for own in (z, add(z, streams.constant(1))))
        log = add(radial, scaled(beyond, -1), streams.constant(-math.log(self.top)))
        powers = np.array([re + 1j * im, -self.shift - turns, turns])
        pairs = zip(log, radial, strict=True)
        exponent = [
            b if isinstance(b, NUMBERS) else np.concatenate([a, b, b.conjugate()], 1) @ powers for a, b in pairs
        ]
        jet = streams.multiply(composed(streams, exp_series, exponent), _monomials(streams, scaled(log, 0.5), logs))
        return _parts(_with_axial(streams, jet, axial, length), columns)


@dataclass(frozen=True)
class Cavity(Chart):
    """A hole of unit radius: multipoles, with other powers of the radius beside them. With `is_ball`, in space."""

    reach: float  # the largest radius in the domain
    is_ball: bool

    @property
    def rank(self) -> int:
        return 2 + self.is_ball

    @property
    def _terms(self) -> np.ndarray:
        return _cavity_terms(len(self.frame) > 2, self.is_ball)

    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        local = self._local(x, streams)
        square = add(*(streams.multiply(own, own) for own in local[: self.rank]))
        square[0] = np.maximum(square[0], 0.25)  # another zone may fill the hole
        inverse, log = composed(streams, power_series(-0.5), square), scaled(composed(streams, log_series, square), 0.5)
        (waves, length, decay, logs), columns = _complex_terms(self, count)
        jet = _monomials(streams, streams.multiply(add(local[0], scaled(local[1], 1j)), inverse), waves)
        radial = scaled(composed(streams, exp_series, scaled(log, -decay)), self.reach ** np.minimum(decay, 0.0))
        jet = streams.multiply(jet, streams.multiply(radial, _monomials(streams, scaled(log, 0.5), logs)))
        axial = [streams.multiply(own, inverse) if self.is_ball else own for own in local[2:]]
        return _parts(_with_axial(streams, jet, axial, length), columns)


@cache
def _cavity_terms(has_third: bool, is_ball: bool) -> np.ndarray:
    """Columns: level, waves round it, degree along the third axis, decay, logarithms, real or imaginary."""
    terms: dict[tuple[float, ...], float] = {}
    for waves, length in itertools.product(range(30), range(1 + 15 * has_third)):
        order = waves + length * is_ball
        base = waves + length * (1 if is_ball else 1.5)
        radial = {(order + is_ball + more, 0): 2.5 * k for k, more in enumerate((0, -2, 1, -1, *range(2, 12)))}
        radial = {key: cost for key, cost in radial.items() if key[0] > 0 or (key[0] == 0 and order)}
        if not is_ball:  # a source in the plane, and what a lower term of the equation makes of it
            radial |= {(-order - 2 * k, 1): 2.5 * (order + 1.5 * k) for k in range(4)}
        for (decay, logs), cost in radial.items():
            terms |= {(waves, length, decay, logs, part): 0.4 * (base + cost) for part in range(1 + (waves > 0))}
    return _ranked(terms)


@lru_cache(maxsize=1024)
def _complex_terms(chart: Chart, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct complex functions behind the first `count`, and where each of those is among their parts."""
    distinct, which = np.unique(chart._terms[:count, 1:-1], axis=0, return_inverse=True)
    return distinct.T, which.ravel() + len(distinct) * chart._terms[:count, -1].astype(int)


def _ranked(terms: Mapping[tuple[float, ...], float]) -> np.ndarray:
    return np.array(sorted((round(level, 6), *key) for key, level in terms.items())[:MOST_FUNCTIONS])


def _monomials(streams: Streams, jet: Jet, degrees: np.ndarray) -> Jet:
    if not degrees.any():
        return streams.constant(1)
    degrees = degrees.astype(int)
    powers = np.cumprod(np.column_stack([np.ones_like(jet[0]), np.repeat(jet[0], degrees.max(), axis=1)]), axis=1)
    series = [
        powers[:, np.maximum(degrees - k, 0)] * [math.comb(degree, k) for degree in degrees]
        for k in range(streams.order + 1)
    ]
    return streams.compose(series, streams.powers(jet))


def _with_axial(streams: Streams, jet: Jet, axial: list[Jet], degrees: np.ndarray) -> Jet:
    return streams.multiply(jet, _monomials(streams, axial[0], degrees)) if axial else jet


def _parts(jet: Jet, columns: np.ndarray) -> Jet:
    filled = (np.broadcast_to(entry, jet[0].shape) for entry in jet)
    return [np.concatenate([np.real(entry), np.imag(entry)], axis=1)[:, columns] for entry in filled]

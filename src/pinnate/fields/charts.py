"""Families of functions that are singular at a corner or in a hole, where networks and polynomials converge slowly.

The functions of a family are listed from the likeliest on. Their order and their formulas are part of the saved format.
"""

import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from pinnate.networks import Jet, Streams
from pinnate.networks.features import TINY, composed, exp_series, log_series, power_series, scaled
from pinnate.networks.jets import add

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

    def radius(self, x: np.ndarray) -> np.ndarray:
        """The distance from the singular point or line, in local coordinates."""
        return np.linalg.norm((x[:, self.axes] - self.position) @ np.transpose(self.frame[: self.rank]), axis=1) + TINY

    @property
    def rank(self) -> int:
        """How many of the local coordinates measure that distance."""
        return 2

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        """For each axis, one over the length on which the functions vary."""
        slopes, radius = np.linalg.norm(self.frame[: self.rank], axis=0), self.radius(x)
        return {axis: 0.5 * slope / radius for axis, slope in zip(self.axes, slopes, strict=True)}

    def _local(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        values = (x[:, self.axes] - self.position) @ np.transpose(self.frame)
        firsts = [self.axes.index(k.index(1)) if sum(k) == 1 else None for k in streams.orders[1:]]
        return [
            [values[:, [i]], *(0 if axis is None else row[axis] for axis in firsts)] for i, row in enumerate(self.frame)
        ]


@dataclass(frozen=True)
class Wedge(Chart):
    """A corner, or an edge in three dimensions, with a branch cut outside the domain from z = 0 to z = -1.

    The functions are polynomials in w^`power`, where w = z / (z + 1), which hold every harmonic singular term of this
    angle and come very close to those of any other exponent. Factors of conj(w) / w extend them to other operators.
    With `shift` they are all divided by w, as a pressure is beside a velocity.
    """

    power: float
    top: float  # the largest |w| in the domain
    shift: int = 0

    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        along, across, *axial = self._local(x, streams)
        z = add(along, scaled(across, 1j))
        z[0] = z[0] + TINY
        w = streams.multiply(z, composed(streams, power_series(-1), add(z, streams.constant(1))))
        log = composed(streams, log_series, scaled(w, 1 / self.top))
        root = composed(streams, exp_series, scaled(log, self.power))
        degree, turns, logs, length, imaginary = _wedge_terms(self.power, bool(axial), self.shift)[:count].T
        # Powers about the middle of the sector that the root fills are far better conditioned than those about its tip.
        jet = _monomials(streams, scaled(add(root, streams.constant(-0.6)), 1.4), np.maximum(degree - 1, 0))
        exponent = add(scaled(log, (degree > 0) * self.power - self.shift - turns), scaled(_conjugate(log), turns))
        jet = streams.multiply(jet, composed(streams, exp_series, exponent))
        jet = streams.multiply(jet, _monomials(streams, scaled(log, 0.3), logs))
        return _parts(_with_axial(streams, jet, axial, length), imaginary)


@dataclass(frozen=True)
class Cavity(Chart):
    """A hole of unit radius: multipoles, with other powers of the radius beside them. With `is_ball`, in space."""

    reach: float  # the largest radius in the domain
    is_ball: bool

    @property
    def rank(self) -> int:
        return 2 + self.is_ball

    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        local = self._local(x, streams)
        square = add(*(streams.multiply(own, own) for own in local[: self.rank]))
        square[0] = np.maximum(square[0], 0.25)  # another zone may fill the hole
        inverse, log = composed(streams, power_series(-0.5), square), scaled(composed(streams, log_series, square), 0.5)
        waves, length, decay, logs, imaginary = _cavity_terms(len(local) > 2, self.is_ball)[:count].T
        jet = _monomials(streams, streams.multiply(add(local[0], scaled(local[1], 1j)), inverse), waves)
        radial = scaled(composed(streams, exp_series, scaled(log, -decay)), self.reach ** np.minimum(decay, 0.0))
        jet = streams.multiply(jet, streams.multiply(radial, _monomials(streams, scaled(log, 0.5), logs)))
        axial = [streams.multiply(own, inverse) if self.is_ball else own for own in local[2:]]
        return _parts(_with_axial(streams, jet, axial, length), imaginary)


@cache
def _wedge_terms(power: float, is_edge: bool, shift: int) -> np.ndarray:
    """Rows of: the degree in the root, the turns, the power of the logarithm, the degree along an edge, and the part."""
    terms = {}
    for degree, turns, logs, length in itertools.product(range(25), range(-6, 9), (0, 1), range(1 + 15 * is_edge)):
        cost = power * degree + (turns if turns > 0 else -2 * turns) + 1.5 * logs + 0.7 * length + 1.2 * (not degree)
        # Of degree zero only what is bounded: the angle itself, which is a jump in a stated value, and its waves.
        parts = (0, 1) if degree else () if shift else (1,) if logs and not turns else (0, 1) * (turns > 0 and not logs)
        terms |= {(degree, turns, logs, length, part): cost - 1.5 * (logs and not degree) for part in parts}
    return np.array(sorted(terms, key=terms.__getitem__)[:MOST_FUNCTIONS])


@cache
def _cavity_terms(has_third: bool, is_ball: bool) -> np.ndarray:
    """Rows of: the waves round it, the degree along the third axis, the decay, the power of the logarithm, the part."""
    terms = {}
    for waves, length in itertools.product(range(30), range(1 + 15 * has_third)):
        order = waves + length * is_ball
        base = waves + length * (1 if is_ball else 1.5)
        radial = {(order + is_ball + more, 0): 2.5 * k for k, more in enumerate((0, -2, 1, -1, *range(2, 12)))}
        radial = {key: cost for key, cost in radial.items() if key[0] > 0 or (key[0] == 0 and order)}
        if not is_ball:  # a source in the plane, and what a lower term of the equation makes of it
            radial |= {(-order - 2 * k, 1): 2.5 * (order + 1.5 * k) for k in range(4)}
        for (decay, logs), cost in radial.items():
            terms |= {(waves, length, decay, logs, part): base + cost for part in range(1 + (waves > 0))}
    return np.array(sorted(terms, key=terms.__getitem__)[:MOST_FUNCTIONS])


def _monomials(streams: Streams, jet: Jet, degrees: np.ndarray) -> Jet:
    if not degrees.any():
        return streams.constant(1)
    powers = np.cumprod(np.column_stack([np.ones_like(jet[0]), np.repeat(jet[0], degrees.max(), axis=1)]), axis=1)
    series = [
        powers[:, np.maximum(degrees - k, 0)] * [math.comb(degree, k) for degree in degrees]
        for k in range(streams.order + 1)
    ]
    return streams.compose(series, streams.powers(jet))


def _with_axial(streams: Streams, jet: Jet, axial: list[Jet], degrees: np.ndarray) -> Jet:
    return streams.multiply(jet, _monomials(streams, axial[0], degrees)) if axial else jet


def _conjugate(jet: Jet) -> Jet:
    return [np.conj(entry) if isinstance(entry, np.ndarray) else entry for entry in jet]


def _parts(jet: Jet, imaginary: np.ndarray) -> list[Any]:
    return [np.broadcast_to(np.where(imaginary, np.imag(entry), np.real(entry)), jet[0].shape) for entry in jet]

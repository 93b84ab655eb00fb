"""Elementary functions of a jet. Each series maps a value and an order to the Taylor coefficients there."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pinnate.networks.jets import Jet, Streams, times

TINY = 1e-20  # keeps a distance from a singular point above zero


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


def bell_series(h: Any, order: int) -> list[Any]:
    series = [0, _flushed(-h * h)]
    for k in range(order):  # y' = -2 h y
        series.append(-2 * (h * series[-1] + series[-2]) / (k + 1))
    return series[1:]


def erf_series(h: Any, order: int) -> list[Any]:
    from scipy.special import erf  # slow to import, and most problems never need it

    return [
        erf(h),
        *(entry * (2 / math.sqrt(math.pi) / (k + 1)) for k, entry in enumerate(bell_series(h, order)[:order])),
    ]


def bernoulli_series(degree: int, h: Any, order: int) -> list[Any]:
    return [np.polynomial.polynomial.polyval(h, _bernoulli(degree, k)) for k in range(order + 1)]


@cache
def _bernoulli(degree: int, order: int) -> np.ndarray:
    """A Taylor coefficient of the polynomial times (2π)ⁿ / 2n!, which is about a wave of size one."""
    own = np.polynomial.Polynomial([0.5])
    for _ in range(degree):
        own = 2 * math.pi * own.integ()
        own -= own.integ()(1.0)
    return np.asarray(own.deriv(order).coef, float) / math.factorial(order)

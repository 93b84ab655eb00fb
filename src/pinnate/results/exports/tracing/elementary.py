"""NumPy's entrywise functions, real and complex, from the few that a program has. All keep float64's accuracy."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from pinnate.results.exports.tracing.graph import ENTRYWISE, Untraceable

Value: TypeAlias = Any  # a `Symbol`, which NumPy's type stubs would not accept
_ERFC_SCALE, _ERFC_DEGREE = 3.0, 26


def apply(name: str, *args: Value) -> Value:
    if name == "power" and (simple := _simple_power(*args)) is not None:
        return simple
    if any(map(np.iscomplexobj, args)):
        if name in _COMPLEX:
            return _COMPLEX[name](*args)
    elif name in ENTRYWISE:
        return args[0].entrywise(name, *args)
    elif name in _REAL:
        return _REAL[name](*args)
    raise Untraceable(f"it uses `{name}`" + " of a complex number" * any(map(np.iscomplexobj, args)))


def _simple_power(base: Value, exponent: Value) -> Value | None:
    """Products are faster than a general power, and exact for a complex base."""
    known = exponent.graph.values(exponent.addresses) if exponent.shape == () and exponent.dtype == float else None
    if known is None or not float(known).is_integer() or abs(known) > 64:
        return None
    if (count := int(known)) < 2:
        return base if count == 1 else np.ones_like(base) if count == 0 else 1 / base**-count
    half = base ** (count // 2)
    return half * half * base if count % 2 else half * half


def _cos(x: Value) -> Value:
    return 1 - 2 * np.sin(x / 2) ** 2


def _cosh(x: Value) -> Value:
    growth = np.exp(abs(x))
    return (growth + 1 / growth) / 2


def _hypot(a: Value, b: Value) -> Value:
    size = np.maximum(abs(a), abs(b))
    return np.where((size == 0) | (size == np.inf), size, size * np.sqrt((a / size) ** 2 + (b / size) ** 2))


def _arctan(x: Value) -> Value:
    """From a rough angle: what is left of it is so small that it equals its tangent."""
    x = np.clip(x, -1e30, 1e30)
    rough = x.entrywise("rough_arctan", x)
    sine, cosine = np.sin(rough), np.cos(rough)
    return rough + (x * cosine - sine) / (cosine + x * sine)


def _arctan2(y: Value, x: Value) -> Value:
    """The sign of a zero counts, as in NumPy."""
    angle = np.arctan(np.where(y == 0, 0 * np.sign(x), y / x))
    return np.where((x < 0) | (1 / x < 0), angle + np.where((y < 0) | (1 / y < 0), -math.pi, math.pi), angle)


@cache
def _erfc_series() -> np.ndarray:
    """(x + s) exp(x²) erfc(x) is a smooth function of (x - s) / (x + s), from x = 0 all the way to infinity."""
    from scipy.special import erfcx

    def smooth(unit: np.ndarray) -> np.ndarray:
        x = _ERFC_SCALE * (1 + unit) / (1 - unit)
        return (x + _ERFC_SCALE) * erfcx(x)

    return chebyshev.chebinterpolate(smooth, _ERFC_DEGREE)


def _erfc(x: Value) -> Value:
    shifted = abs(x) + _ERFC_SCALE
    tail = chebyshev.chebval(1 - 2 * _ERFC_SCALE / shifted, _erfc_series()) / shifted * np.exp(-x * x)
    return np.where(x < 0, 2 - tail, tail)


def _erf(x: Value) -> Value:
    """Near zero by its Taylor series, as 1 - erfc(x) would cancel."""
    taylor = [2 / math.sqrt(math.pi) * (-1) ** k / (math.factorial(k) * (2 * k + 1)) for k in range(10)]
    return np.where(abs(x) < 0.3, x * np.polynomial.polynomial.polyval(x * x, taylor), 1 - _erfc(x))


_REAL: dict[str, Callable[..., Value]] = {
    "conjugate": lambda x: x.copy(),
    "square": lambda x: x * x,
    "remainder": lambda a, b: a - b * np.floor(a / b),
    "sign": lambda x: np.where(x > 0, 1, np.where(x < 0, -1, x)),
    "greater": lambda a, b: b < a,
    "greater_equal": lambda a, b: b <= a,
    "not_equal": lambda a, b: ~(a == b),  # noqa: SIM201
    "isnan": lambda x: x != x,
    "isfinite": lambda x: abs(x) < np.inf,
    **dict.fromkeys(("logical_not", "invert"), lambda x: x == 0),
    **dict.fromkeys(("logical_and", "bitwise_and"), lambda a, b: a * b),
    **dict.fromkeys(("logical_or", "bitwise_or"), lambda a, b: a + b > 0),
    "minimum": lambda a, b: np.where((a < b) | np.isnan(a), a, b),
    "maximum": lambda a, b: np.where((a > b) | np.isnan(a), a, b),
    "fmin": lambda a, b: np.where((a < b) | np.isnan(b), a, b),
    "hypot": _hypot,
    "cos": _cos,
    "tan": lambda x: np.sin(x) / _cos(x),
    "cosh": _cosh,
    "sinh": lambda x: np.tanh(x) * _cosh(x),
    "arctan": _arctan,
    "arctan2": _arctan2,
    "arcsin": lambda x: _arctan2(x, np.sqrt((1 - x) * (1 + x))),
    "arccos": lambda x: _arctan2(np.sqrt((1 - x) * (1 + x)), x),
    "erf": _erf,
    "erfc": _erfc,
}


def _complex_product(a: Value, b: Value) -> Value:
    if not np.iscomplexobj(a) or not np.iscomplexobj(b):
        z, factor = (a, b) if np.iscomplexobj(a) else (b, a)
        return z.pair(z.real * factor, z.imag * factor)
    return a.pair(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _complex_quotient(a: Value, b: Value) -> Value:
    if not np.iscomplexobj(b):
        return a.pair(a.real / b, a.imag / b)
    size = abs(b)
    return a * (b.conjugate() / size) / size


def _complex_power(z: Value, exponent: Value) -> Value:
    at_zero = np.where(abs(exponent) == 0, 1, np.where(exponent.real > 0, 0, np.nan))
    return np.where(abs(z) == 0, at_zero, np.exp(exponent * np.log(z + 0j)))


def _complex_tan(z: Value) -> Value:
    z = z.pair(z.real, np.clip(z.imag, -300, 300))  # further out it is ±i, and the two parts would overflow
    return np.sin(z) / np.cos(z)


_COMPLEX: dict[str, Callable[..., Value]] = {
    "add": lambda a, b: a.pair(a.real + b.real, a.imag + b.imag),
    "subtract": lambda a, b: a.pair(a.real - b.real, a.imag - b.imag),
    "negative": lambda z: z.pair(-z.real, -z.imag),
    "conjugate": lambda z: z.pair(z.real, -z.imag),
    "multiply": _complex_product,
    "divide": _complex_quotient,
    "absolute": lambda z: _hypot(z.real, z.imag),
    "exp": lambda z: np.exp(z.real) * z.pair(np.cos(z.imag), np.sin(z.imag)),
    "log": lambda z: z.pair(np.log(abs(z)), np.arctan2(np.where(z.imag == 0, 0, z.imag), z.real)),
    "power": _complex_power,
    "sqrt": lambda z: z**0.5,
    "sin": lambda z: z.pair(np.sin(z.real) * np.cosh(z.imag), np.cos(z.real) * np.sinh(z.imag)),
    "cos": lambda z: z.pair(np.cos(z.real) * np.cosh(z.imag), -np.sin(z.real) * np.sinh(z.imag)),
    "tan": _complex_tan,
    "sinh": lambda z: -1j * np.sin(1j * z),
    "cosh": lambda z: np.cos(1j * z),
    "tanh": lambda z: -1j * np.tan(1j * z),
}

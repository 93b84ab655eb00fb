"""The solution of each problem, from NumPy and SciPy alone.

The constants are typed again here, not read from the problem files, so that a misread file shows as an error.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from scipy import integrate, optimize, special

Array = np.ndarray
Fields = dict[str, Array]


@dataclass(frozen=True)
class Reference:
    """`values` takes the coordinates by name, and broadcasts them.

    `rougher` is a less accurate computation, whose distance bounds the error of `values`; a closed form has none.
    `sharp` lists the positions of thin features, by coordinate, for the quadrature to resolve.
    """

    values: Callable[..., Fields]
    rougher: Callable[..., Fields] | None = None
    sharp: Mapping[str, Sequence[float]] = field(default_factory=dict)


def _initial_value(names: str, rates: Callable[..., list[float]], start: list[float], end: float) -> Reference:
    @cache
    def trajectory(method: str, rtol: float) -> integrate.OdeSolution:
        result = integrate.solve_ivp(
            lambda _, y: rates(*y), (0, end), start, method, dense_output=True, rtol=rtol, atol=1e-6 * rtol
        )
        assert result.success, result.message
        return result.sol

    def values(t: Array, method: str, rtol: float) -> Fields:
        rows = trajectory(method, rtol)(t.ravel())
        return {name: row.reshape(t.shape) for name, row in zip(names, rows, strict=True)}

    return Reference(
        partial(values, method="Radau", rtol=1e-11), partial(values, method="LSODA", rtol=1e-11), {"t": [0]}
    )


def _robertson(a: float, b: float, c: float) -> list[float]:
    return [-0.04 * a + 1e4 * b * c, 0.04 * a - 3e7 * b**2 - 1e4 * b * c, 3e7 * b**2]


def _epidemic(s: float, e: float, i: float, r: float) -> list[float]:
    infections = 0.4 * s * i / 1e6
    return [per_day / 86400 for per_day in (-infections, infections - e / 5, e / 5 - i / 7, i / 7)]


def _neuron(volts: float, m: float, h: float, n: float) -> list[float]:
    v = 1000 * volts  # The classical form: mV, ms and microamperes per square centimetre.
    return [
        10 - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.4),
        1000 * ((1 - m) / special.exprel(-(v + 40) / 10) - 4 * np.exp(-(v + 65) / 18) * m),
        1000 * (0.07 * np.exp(-(v + 65) / 20) * (1 - h) - special.expit((v + 35) / 10) * h),
        1000 * (0.1 * (1 - n) / special.exprel(-(v + 55) / 10) - 0.125 * np.exp(-(v + 65) / 80) * n),
    ]


def orbit(t: Array, iterations: int = 10) -> Fields:
    """Newton's method on Kepler's equation."""
    gm, perigee, speed = 3.986004e14, 7.2e6, 8150
    e = perigee * speed**2 / gm - 1
    a = perigee / (1 - e)
    anomaly = mean = np.sqrt(gm / a**3) * t
    for _ in range(iterations):
        anomaly = anomaly - (anomaly - e * np.sin(anomaly) - mean) / (1 - e * np.cos(anomaly))
    return {"x": a * (np.cos(anomaly) - e), "y": a * np.sqrt(1 - e**2) * np.sin(anomaly)}


def put_option(S: Array, t: Array) -> Fields:
    """The formula for unbounded prices. At the file's cut-off it is under 1e-10."""
    strike, rate, spread = 100, 0.05, 0.2 * np.sqrt(np.maximum(t, 1e-300))
    d = (np.log(np.maximum(S, 1e-300) / strike) + rate * t) / spread + spread / 2
    return {"V": strike * np.exp(-rate * t) * special.ndtr(spread - d) - S * special.ndtr(-d)}


def well(x: Array, y: Array, modes: int = 260) -> Fields:
    """A double sine series. The sink is 30 widths from any edge, so its coefficients are a Gaussian's transform."""
    kx, ky = (np.pi * np.arange(1, modes + 1) / side for side in (1000, 800))
    k2 = kx[:, None] ** 2 + ky**2
    sink = 4 * 0.02 / (1000 * 800) * np.outer(np.sin(600 * kx), np.sin(300 * ky)) * np.exp(-k2 * 10**2 / 2)
    along_x = np.sin(x[..., None] * kx) @ (sink / (5e-3 * k2))
    return {"h": 120 - np.einsum("...n,...n", along_x, np.sin(y[..., None] * ky))}


def electrode(x: Array, y: Array, images: int = 14) -> Fields:
    """The sine series, summed in closed form for each image of the lid, so that it has no ripple at the jumps."""
    width, height = 0.04, 0.02

    def half_strip(depth: Array) -> Array:
        q, total = np.exp(-np.pi * depth / width), np.zeros(())
        for edge, sign in (0.01, 1), (-0.01, 1), (0.03, -1), (-0.03, -1):
            angle = np.pi * (x + edge) / width
            total = total + sign * np.arctan2(q * np.sin(angle), 1 - q * np.cos(angle))
        return 100 / np.pi * total

    lids = height * (1 + 2 * np.arange(images))
    return {"V": np.sum([half_strip(lid - y) - half_strip(lid + y) for lid in lids], axis=0)}


def hartmann(y: Array) -> Fields:
    half, mu, sigma = 0.05, 1.9e-3, 7.5e5
    number, s = half * np.sqrt(sigma / mu), y / half
    core = 50 * half**2 / (mu * number)
    # At a Hartmann number of 993, exp(-2*number) is 0 and the two layers do not meet.
    upper, lower = np.exp(number * (s - 1)), np.exp(-number * (s + 1))
    return {"u": core * (1 - upper - lower), "b": 4e-7 * np.pi * np.sqrt(sigma * mu) * core * (upper - lower - s)}


def fin(x: Array) -> Fields:
    c = 2 * 120 * 0.05 / (45 * 0.003)
    return {"T": 295 + 155 * special.i0(2 * np.sqrt(c * x)) / special.i0(2 * np.sqrt(c * 0.05))}


def plate(x: Array, y: Array, modes: int = 200) -> Fields:
    """Levy's series: the bending of a strip, less a correction that dies away from the short edges."""
    a, b, load = 1.2, 1.8, 5000 * 12 * (1 - 0.3**2) / (200e9 * 0.012**3)
    k = np.pi * np.arange(1, 2 * modes, 2) / a
    edge, s = k * b / 2, k * np.abs(y[..., None] - b / 2)
    # cosh(s) and sinh(s) over cosh(edge), in a form that cannot overflow.
    cosh, sinh = (np.exp(s - edge) * (1 + sign * np.exp(-2 * s)) / (1 + np.exp(-2 * edge)) for sign in (1, -1))
    across = 4 / (a * k**5) * (s * sinh / 2 - (1 + edge * np.tanh(edge) / 2) * cosh)
    strip = x * (x**3 - 2 * a * x**2 + a**3) / 24
    return {"w": load * (strip + np.einsum("...n,...n", np.sin(x[..., None] * k), across))}


@cache
def _blasius_shot(rtol: float) -> integrate.OdeSolution:
    def shoot(shear: float) -> integrate.OdeSolution:
        return integrate.solve_ivp(
            lambda _, f: [f[1], f[2], -f[0] * f[2] / 2],
            (0, 15),
            [0, 0, shear],
            "DOP853",
            dense_output=True,
            rtol=rtol,
            atol=rtol / 10,
        ).sol

    return shoot(optimize.brentq(lambda shear: shoot(shear)(15)[1] - 1, 0.3, 0.4, xtol=1e-15))


def blasius(eta: Array, rtol: float = 1e-13) -> Fields:
    return {"f": _blasius_shot(rtol)(eta.ravel())[0].reshape(eta.shape)}


def horn(x: Array) -> Fields:
    omega = 2 * np.pi * 4000
    k = omega / 343
    rates = np.roots([1, 7, k**2])
    amplitudes = np.linalg.solve([rates, (rates + 1j * k) * np.exp(0.8 * rates)], [-1j * omega * 1.2 * 0.01, 0])
    return {"p": np.exp(x[..., None] * rates) @ amplitudes}


REFERENCES = {
    "robertson": _initial_value("ABC", _robertson, [1, 0, 0], 40),
    "orbit": Reference(orbit, partial(orbit, iterations=3)),
    "epidemic": _initial_value("SEIR", _epidemic, [1e6 - 10, 0, 10, 0], 240 * 86400),
    "neuron": _initial_value("Vmhn", _neuron, [-0.065, 0.053, 0.596, 0.318], 0.025),
    "put_option": Reference(put_option, sharp={"S": [100], "t": [0]}),
    "well": Reference(well, partial(well, modes=180), {"x": [600], "y": [300]}),
    "electrode": Reference(electrode, partial(electrode, images=7), {"x": [0.01, 0.03], "y": [0.02]}),
    "hartmann": Reference(hartmann, sharp={"y": [-0.05, 0.05]}),
    "fin": Reference(fin, sharp={"x": [0]}),
    "plate": Reference(plate, partial(plate, modes=50)),
    "blasius": Reference(blasius, partial(blasius, rtol=1e-10)),
    "horn": Reference(horn),
}

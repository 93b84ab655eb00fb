"""The six problems, in a form that every library can take. This file needs only NumPy and SciPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import pi

GRID = 512, 50  # the error is measured at the middles of so many cells


@dataclass(frozen=True)
class Race:
    """`operator(u) = source` on a rectangle of x and s, where s is time unless the problem is `steady`.

    The operator reads `value`, `x`, `t` and `lap` from its argument. `source` and `stated`, the initial and boundary
    value, take an array library and the two coordinates. `truth` takes the grid's two axes, and `stated` stands in.
    """

    equations: tuple[str, ...]
    box: tuple[tuple[float, float], tuple[float, float]]
    operator: Callable[[Any], Any]
    stated: Callable[..., Any]
    source: Callable[..., Any] = lambda xp, x, s: 0 * x
    truth: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    steady: bool = False
    periodic: bool = False
    fourier: bool = False  # whether the spectral solver takes Fourier's modes, and not Chebyshev's

    @property
    def axes(self) -> list[np.ndarray]:
        return [low + (high - low) * (np.arange(n) + 0.5) / n for (low, high), n in zip(self.box, GRID, strict=True)]

    @property
    def points(self) -> np.ndarray:
        return np.stack(np.meshgrid(*self.axes, indexing="ij"), axis=-1).reshape(-1, 2)

    def solution(self) -> np.ndarray:
        return self.truth(*self.axes).ravel() if self.truth else self.stated(np, *self.points.T)

    def problem_file(self) -> str:
        lines = ['unknowns = ["u"]', f"equations = {list(self.equations)}", 'periodic = ["x"]' * self.periodic]
        ranges = (f"{name} = {list(ends)}" for name, ends in zip("xy" if self.steady else "xt", self.box, strict=True))
        return "\n".join([*lines, "[domain]", *ranges])


def relative_error(values: np.ndarray, solution: np.ndarray) -> float:
    """As pinnate measures it: in L2, against the solution's variation about its mean."""
    return float(np.linalg.norm(np.ravel(values) - solution) / np.linalg.norm(solution - solution.mean()))


def cole_hopf(x: np.ndarray, t: np.ndarray) -> np.ndarray:
    """Burgers' solution is a ratio of two integrals against a Gaussian, for which the trapezoid rule is exact."""
    viscosity, z = 0.01 / pi, np.linspace(-13, 13, 651)
    columns = []
    for time in t:
        y = pi * (x[:, None] - np.sqrt(4 * viscosity * time) * z)
        kernel = np.exp(-np.cos(y) / (2 * pi * viscosity) - z**2)
        columns.append(-(np.sin(y) * kernel).sum(axis=1) / kernel.sum(axis=1))
    return np.transpose(columns)


def phases(x: np.ndarray, t: np.ndarray, count: int = 4096) -> np.ndarray:
    """Allen-Cahn's solution as a Fourier series. Twice the count changes it by under 1e-9."""
    from scipy.integrate import solve_ivp

    k, fine = pi * np.arange(count // 2 + 1), np.linspace(-1, 1, 256 * count, endpoint=False)

    def rate(time: float, waves: np.ndarray) -> np.ndarray:
        u = np.fft.irfft(waves, norm="forward")
        return 5 * np.fft.rfft(u - u**3, norm="forward").real - 1e-4 * k**2 * waves

    first = np.fft.rfft(fine**2 * np.cos(pi * fine), norm="forward")[: len(k)].real
    waves = solve_ivp(rate, (0, 1), first, "DOP853", t, rtol=1e-12, atol=1e-14).y
    return 2 * np.cos((x[:, None] + 1) * k) @ waves - waves[0]


def _waves(xp: Any, x: Any, weight: Callable[[int], float]) -> Any:
    return sum(weight(k) * xp.sin(k * x) for k in (1, 2, 3, 4, 8))


RACES = {
    "heat": Race(
        ("u_t = 0.4*u_xx", "u = sin(pi*x) on t = 0", "u = 0 on boundary"),
        ((0, 1), (0, 1)),
        lambda u: u.t - 0.4 * u.lap,
        lambda xp, x, t: xp.exp(-0.4 * pi**2 * t) * xp.sin(pi * x),
    ),
    "diffusion-reaction": Race(
        (
            "u_t = u_xx + exp(-t) * (3/2*sin(2*x) + 8/3*sin(3*x) + 15/4*sin(4*x) + 63/8*sin(8*x))",
            "u = sin(x) + sin(2*x)/2 + sin(3*x)/3 + sin(4*x)/4 + sin(8*x)/8 on t = 0",
            "u = 0 on boundary",
        ),
        ((-pi, pi), (0, 1)),
        lambda u: u.t - u.lap,
        lambda xp, x, t: xp.exp(-t) * _waves(xp, x, lambda k: 1 / k),
        source=lambda xp, x, t: xp.exp(-t) * _waves(xp, x, lambda k: k - 1 / k),
    ),
    "burgers": Race(
        ("u_t + u*u_x = 0.01/pi * u_xx", "u = -sin(pi*x) on t = 0", "u = 0 on boundary"),
        ((-1, 1), (0, 1)),
        lambda u: u.t + u.value * u.x - 0.01 / pi * u.lap,
        lambda xp, x, t: -xp.sin(pi * x),
        truth=cole_hopf,
        fourier=True,
    ),
    "allen-cahn": Race(
        ("u_t = 1e-4*u_xx + 5*(u - u^3)", "u = x^2 * cos(pi*x) on t = 0"),
        ((-1, 1), (0, 1)),
        lambda u: u.t - 1e-4 * u.lap + 5 * (u.value**3 - u.value),
        lambda xp, x, t: x**2 * xp.cos(pi * x),
        truth=phases,
        periodic=True,
        fourier=True,
    ),
    "helmholtz": Race(
        ("lap(u) + u = (1 - 17*pi^2) * sin(pi*x) * sin(4*pi*y)", "u = 0 on boundary"),
        ((-1, 1), (-1, 1)),
        lambda u: u.lap + u.value,
        lambda xp, x, y: xp.sin(pi * x) * xp.sin(4 * pi * y),
        source=lambda xp, x, y: (1 - 17 * pi**2) * xp.sin(pi * x) * xp.sin(4 * pi * y),
        steady=True,
    ),
    # A front of Fisher's equation, in the closed form of Ablowitz and Zeppetella.
    "fisher": Race(
        (
            "u_t = u_xx + 6*u*(1 - u)",
            "u = (1 + exp(x))^-2 on t = 0",
            "u = (1 + exp(x - 5*t))^-2 on boundary",
        ),
        ((-5, 10), (0, 1)),
        lambda u: u.t - u.lap + 6 * (u.value**2 - u.value),
        lambda xp, x, t: (1 + xp.exp(x - 5 * t)) ** -2,
    ),
}

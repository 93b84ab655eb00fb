"""A classical solver for comparison: Chebyshev or Fourier collocation in space, and SciPy's integrators in time.

Usage: spectral.py RACE POINTS TOL OUTPUT.npy
"""

import sys
from types import SimpleNamespace

import numpy as np
from numpy.polynomial import chebyshev
from races import RACES, Race


def collocation(low: float, high: float, size: int, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chebyshev's nodes, the matrix that differentiates on them, and the one that interpolates to `wanted`."""
    unit = -np.cos(np.linspace(0, np.pi, size))
    weights = (-1.0) ** np.arange(size) / np.where(np.abs(unit) == 1, 2, 1)
    slope = weights / weights[:, None] / (unit[:, None] - unit + np.eye(size))
    slope -= np.diag(slope.sum(axis=1))
    at = chebyshev.chebvander(2 * (wanted - low) / (high - low) - 1, size - 1)
    interpolation = np.linalg.solve(chebyshev.chebvander(unit, size - 1).T, at.T).T
    return low + (high - low) * (unit + 1) / 2, 2 / (high - low) * slope, interpolation


def steady(race: Race, size: int) -> np.ndarray:
    """For an operator that is the Laplacian plus a constant, on a square with zero on its sides."""
    from scipy.linalg import solve_sylvester

    x, slope, interpolation = collocation(*race.box[0], size, race.axes[0])
    second = (slope @ slope)[1:-1, 1:-1]
    shift = race.operator(SimpleNamespace(value=np.eye(size - 2), lap=0))
    inside = solve_sylvester(second + shift, second.T, race.source(np, x[1:-1, None], x[1:-1]))
    return interpolation @ np.pad(inside, 1) @ collocation(*race.box[1], size, race.axes[1])[2].T


def between_walls(race: Race, size: int, tol: float) -> np.ndarray:
    from scipy.integrate import solve_ivp

    x, slope, interpolation = collocation(*race.box[0], size, race.axes[0])
    second = slope @ slope

    def whole(t: float, inside: np.ndarray) -> np.ndarray:
        return np.insert(inside, [0, len(inside)], race.stated(np, x[[0, -1], None], t), axis=0)

    def rate(t: float, inside: np.ndarray) -> np.ndarray:
        u = whole(t, inside)
        reads = SimpleNamespace(value=u, t=0, x=slope @ u, lap=second @ u)
        return (race.source(np, x[:, None], t) - race.operator(reads))[1:-1]

    first, times = race.stated(np, x[1:-1], 0.0), race.axes[1]
    found = solve_ivp(rate, race.box[1], first, "Radau", times, vectorized=True, rtol=tol / 3, atol=tol / 30).y
    return interpolation @ np.hstack([whole(t, column[:, None]) for t, column in zip(times, found.T, strict=False)])


def periodic(race: Race, size: int, tol: float) -> np.ndarray:
    from scipy.integrate import solve_ivp

    (low, high), (wanted, times) = race.box[0], race.axes
    x, k = np.linspace(low, high, size, endpoint=False), 2j * np.pi / (high - low) * np.arange(size // 2 + 1)

    def rate(t: float, u: np.ndarray) -> np.ndarray:
        slope, second = np.fft.irfft(np.fft.rfft(u) * [k, k**2])
        return race.source(np, x, t) - race.operator(SimpleNamespace(value=u, t=0, x=slope, lap=second))

    found = solve_ivp(rate, race.box[1], race.stated(np, x, 0.0), "DOP853", times, rtol=tol / 3, atol=tol / 30).y
    waves = np.fft.rfft(found, axis=0, norm="forward")
    waves[1:-1] *= 2
    return (np.exp((wanted - low)[:, None] * k) @ waves).real


if __name__ == "__main__":
    race, size, tol = RACES[sys.argv[1]], int(sys.argv[2]), max(float(sys.argv[3]), 1e-13)
    method = periodic if race.fourier else between_walls
    np.save(sys.argv[4], steady(race, size) if race.steady else method(race, size, tol))

"""Sources and conditions that switch or clash, on periodic axes and on axes that serve as time."""

import numpy as np
import pytest
from scipy import special

import pinnate
from tests.solving import assert_solves

ROD, SQUARE = {"x": [0, 1]}, {"x": [0, 1], "y": [0, 1]}
PROBLEMS = {
    "a source that jumps at the seam": {
        "periodic": ["x"],
        "domain": ROD,
        "equations": ["-u_xx + u = x"],
        "exact": {"u": "x - sinh(x - 0.5)/sinh(0.5)/2"},
    },
    "a source with a kink at the seam": {
        "periodic": ["x"],
        "domain": {"x": [-1, 1]},
        "equations": ["-u_xx + u = x^2"],
        "exact": {"u": "x^2 + 2 - 2*cosh(x)/sinh(1)"},
        "solver": {"tol": 1e-7},
    },
    "a coil under pulses": {
        "periodic": ["t"],
        "domain": {"t": [0, 1]},
        "equations": ["u_t + u = where(t < 0.3, 12, 0)"],
        "define": {"least": "12*(1 - exp(-0.3))*exp(-0.7)/(1 - exp(-1))"},
        "exact": {"u": "where(t < 0.3, 12 + (least - 12)*exp(-t), least*exp(1 - t))"},
    },
    "a layer that grows downstream": {
        "domain": {"x": [0, 1], "y": [0, 8]},
        "equations": ["u_x = u_yy", "u = 0 on x = 0", "u = 1 on y = 0", "u = 0 on y = 8"],
        "exact": {"u": "erfc(y/(2*sqrt(x)))"},
    },
    "a value that is stated at the end of time": {
        "domain": {"x": [-8, 8], "t": [0, 1]},
        "equations": ["u_t + u_xx = 0", "u = sign(x) on t = 1", "u_x = 0 on boundary"],
        "exact": {"u": "erf(x/(2*sqrt(1 - t)))"},
        "solver": {"tol": 1e-3},
    },
    "a source with a root at an end": {
        "domain": ROD,
        "equations": ["-u_xx = x^(-1/4)", "u = 0 on boundary"],
        "exact": {"u": "16/21*(x - x^1.75)"},
    },
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_against_a_closed_form(name):
    assert_solves(pinnate.Problem(unknowns=["u"], **PROBLEMS[name]))


def pulse(x, count):
    """The Fourier terms of what is one for x < 0.3 in each period, but for the mean; and their wavenumbers."""
    k = 2 * np.pi * np.arange(1, count)[:, None]
    return 2 * (1 - np.exp(-0.3j * k)) / (1j * k) * np.exp(1j * k * x), k


def from_face(depth, rate):
    """What a unit flux at depth 0 drives, where depth 1 is held at zero."""
    return (np.exp(-rate * depth) - np.exp(rate * (depth - 2))) / (1 + np.exp(-2 * rate)) / rate


def pulsed_wall(x, t):
    terms, k = pulse(t, 2000)
    return 0.3 * (1 - x) + (terms * from_face(x, np.sqrt(1j * k))).real.sum(axis=0)


def heated_strips(x, y):
    terms, k = pulse(x, 4000)
    return 0.3 * (1 - y) + (terms * from_face(y, k)).real.sum(axis=0)


def loaded_plate(x, y):
    k = np.pi * np.arange(1, 80)[:, None]
    along, across = (
        2 * (np.cos(low * k) - np.cos(high * k)) / k * np.sin(k * own)
        for own, low, high in ((x, 0.2, 0.5), (y, 0.4, 0.7))
    )
    return np.einsum("mp,np,mn->p", along, across, 1 / (k**2 + k.T**2) ** 2)


SERIES = {
    "a wall under a pulsed flux": (
        pulsed_wall,
        {"periodic": ["t"], "domain": ROD | {"t": [0, 1]}},
        ["u_t = u_xx", "-u_x = where(t < 0.3, 1, 0) on x = 0", "u = 0 on x = 1"],
    ),
    "a row of heated strips": (
        heated_strips,
        {"periodic": ["x"], "domain": SQUARE},
        ["lap(u) = 0", "-u_y = where(x < 0.3, 1, 0) on y = 0", "u = 0 on y = 1"],
    ),
    "a plate with a load on a rectangle": (
        loaded_plate,
        {"domain": SQUARE},
        ["lap(lap(u)) = where(0.2 < x < 0.5 and 0.4 < y < 0.7, 1, 0)", "[u, lap(u)] = [0, 0] on boundary"],
    ),
    "a layer in a shear flow": (
        lambda x, y: special.gammaincc(1 / 3, y**3 / (9 * x)),
        {"domain": {"x": [0, 1], "y": [0, 5]}},
        ["y*u_x = u_yy", "u = 0 on x = 0", "u = 1 on y = 0", "u = 0 on y = 5"],
    ),
    "an equation of Abel's": (
        lambda t: special.erfcx(np.sqrt(np.pi * t)),
        {"domain": {"t": [0, 5]}},
        ["u = 1 - integral(u(t=s)/sqrt(t - s), s, 0, t)"],
    ),
}


@pytest.mark.parametrize("name", SERIES)
def test_against_a_series_or_a_special_function(name):
    reference, keys, equations = SERIES[name]
    solution = pinnate.solve(pinnate.Problem(unknowns=["u"], equations=equations, **keys), tol=2e-4, time_limit=120)
    rng = np.random.default_rng(0)
    at = {axis: low + (high - low) * (rng.permutation(500) + 0.5) / 500 for axis, (low, high) in keys["domain"].items()}
    true = reference(**at)
    assert np.linalg.norm(solution.evaluate("u", **at) - true) < 2e-4 * np.linalg.norm(true - true.mean())

"""Manufactured solutions of size about 1 on the unit box.

Each is written twice, in the problem language and in NumPy, so that the true error owes nothing to pinnate.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

UnitPoints = dict[str, np.ndarray]

# By the number of coordinates: a feature that is routine on a line is a research problem in four dimensions.
SHARPEST = {1: 60.0, 2: 16.0, 3: 6.0, 4: 3.0}


@dataclass(frozen=True)
class Profile:
    text: str
    value: Callable[[UnitPoints], np.ndarray]


def rounded(value: float) -> float:
    """Three digits, so that a printed problem can be read."""
    return float(f"{value:.3g}")


def uniform(rng: Generator, low: float, high: float) -> float:
    return rounded(rng.uniform(low, high))


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return rounded(low * (high / low) ** rng.random())


def draw_profile(rng: Generator, axes: str, periodic: str) -> tuple[str, Profile]:
    """A feature on a gentle wave, which keeps every boundary value alive; and the feature's name."""
    inputs = [_input(rng, axis, axis in periodic) for axis in axes]
    name = str(rng.choice(list(FEATURES)))
    sharpest = SHARPEST[len(axes)]
    feature = FEATURES[name](rng, inputs, log_uniform(rng, sharpest**0.4, sharpest))
    ground, weight = _ridge(rng, inputs, 2.5), uniform(rng, 0.1, 0.4)
    return name, Profile(
        f"{feature.text} + {weight}*cos({ground.text} + 1)",
        lambda p: feature.value(p) + weight * np.cos(ground.value(p) + 1),
    )


def with_phase(rng: Generator, modulus: Profile, axes: str, periodic: str) -> Profile:
    phase = _ridge(rng, [_input(rng, axis, axis in periodic) for axis in axes], uniform(rng, 2, 8))
    return Profile(f"({modulus.text})*exp(1j*{phase.text})", lambda p: modulus.value(p) * np.exp(1j * phase.value(p)))


def _input(rng: Generator, axis: str, periodic: bool) -> Profile:
    """The unit coordinate, or a periodic function of it. Any feature of the latter is periodic."""
    if not periodic:
        return Profile(axis.upper(), lambda p: p[axis])
    phase = uniform(rng, 0, 6)
    return Profile(
        f"(0.5 + 0.3*sin(2*pi*{axis.upper()} + {phase}))", lambda p: 0.5 + 0.3 * np.sin(2 * np.pi * p[axis] + phase)
    )


def _ridge(rng: Generator, inputs: Sequence[Profile], slope: float) -> Profile:
    """A linear function that vanishes on an oblique plane near the middle."""
    direction = rng.uniform(0.3, 1, len(inputs)) * rng.choice([-1, 1], len(inputs))
    terms = [(rounded(slope * d), q, uniform(rng, 0.35, 0.65)) for d, q in zip(_unit(direction), inputs, strict=True)]
    return Profile(
        "(" + " + ".join(f"({a})*({q.text} - {c})" for a, q, c in terms) + ")",
        lambda p: np.sum([a * (q.value(p) - c) for a, q, c in terms], axis=0),
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _square_distance(rng: Generator, inputs: Sequence[Profile], slope: float) -> Profile:
    terms = [(rounded(slope * rng.uniform(0.5, 1)), q, uniform(rng, 0.25, 0.75)) for q in inputs]
    return Profile(
        "(" + " + ".join(f"({a}*({q.text} - {c}))^2" for a, q, c in terms) + ")",
        lambda p: np.sum([(a * (q.value(p) - c)) ** 2 for a, q, c in terms], axis=0),
    )


def _waves(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    a, b = _ridge(rng, inputs, 2 + sharpness), _ridge(rng, inputs, 1 + sharpness / 3)
    return Profile(f"sin({a.text})*cos({b.text})", lambda p: np.sin(a.value(p)) * np.cos(b.value(p)))


def _chirp(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    s, k = _ridge(rng, inputs, 1), rounded(1 + sharpness / 2)
    return Profile(f"sin({k}*({s.text} + 0.6)^2)", lambda p: np.sin(k * (s.value(p) + 0.6) ** 2))


def _bump(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    r2 = _square_distance(rng, inputs, sharpness)
    return Profile(f"exp(-{r2.text})", lambda p: np.exp(-r2.value(p)))


def _rational(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    r2 = _square_distance(rng, inputs, 0.7 * sharpness)
    return Profile(f"1/(1 + {r2.text})", lambda p: 1 / (1 + r2.value(p)))


def _front(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    s = _ridge(rng, inputs, sharpness)
    return Profile(f"tanh({s.text})", lambda p: np.tanh(s.value(p)))


def _layer(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    plain = [q for q in inputs if q.text.isalpha()]
    if not plain:
        return _front(rng, inputs, sharpness)
    q, k, along = plain[rng.integers(len(plain))], rounded(2 * sharpness), _ridge(rng, inputs, 1.5)
    # A layer in time is a transient at the start.
    side = 0 if q.text == "T" else int(rng.integers(2))
    rate = k if side else -k
    return Profile(
        f"exp(({rate})*({q.text} - {side}))*cos({along.text})",
        lambda p: np.exp(rate * (q.value(p) - side)) * np.cos(along.value(p)),
    )


def _near_root(rng: Generator, inputs: Sequence[Profile], sharpness: float) -> Profile:
    """A rounded crease: branch points close to the domain."""
    s, gap = _ridge(rng, inputs, 2), rounded(4 / sharpness**2)
    return Profile(f"sqrt({gap} + {s.text}^2)", lambda p: np.sqrt(gap + s.value(p) ** 2))


FEATURES = {
    "waves": _waves,
    "chirp": _chirp,
    "bump": _bump,
    "rational": _rational,
    "front": _front,
    "layer": _layer,
    "crease": _near_root,
}

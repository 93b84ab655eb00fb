"""A line search for the strong Wolfe conditions, by bracketing and cubic interpolation.

In float32, rounding moves a small loss by more than a good step lowers it, long before it spoils the gradient. So
where the two agree to within rounding, the change in the loss is taken from the derivatives, by the trapezoid rule.
These are the approximate Wolfe conditions of Hager and Zhang.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pinnate.optimizers.optimizer import Objective
from pinnate.optimizers.slope import Slope

DECREASE, CURVATURE = 1e-4, 0.9
TRIALS = 25
ROUNDING = 10  # the loss's relative noise, in square roots of the machine epsilon
NARROWEST = 1e-3  # a bracket this narrow, relative to its distance, holds only rounding noise


@dataclass(frozen=True)
class _Trial:
    length: float
    loss: float  # infinite if it or its gradient overflowed, so that the search backs away
    derivative: float
    slope: Slope


def wolfe_search(
    objective: Objective, start: Slope, direction: np.ndarray, length: float, pause: Callable[[], None]
) -> Slope | None:
    """A point along `direction` that meets both conditions; else one that lowers the loss enough; else None."""
    with np.errstate(all="ignore"):
        origin = _Trial(0.0, start.loss, float(start.gradient @ direction), start)
    low = origin  # the best point so far; a minimum lies between it and `high`
    high: _Trial | None = None
    if not (-math.inf < origin.derivative < 0 and origin.loss < math.inf):
        return None
    for _ in range(TRIALS):
        trial, last = _try(objective, origin, direction, length), low
        if trial.loss >= low.loss or trial.loss > origin.loss + DECREASE * length * origin.derivative:
            high = trial
        elif abs(trial.derivative) <= -CURVATURE * origin.derivative:
            return trial.slope
        else:
            low, high = trial, low if trial.derivative * (length - low.length) >= 0 else high
        if high is None:
            length = min(max(_cubic_minimum(last, low, math.inf), 2 * length), 10 * length)
        else:
            near, far = sorted((low.length, high.length))
            if far - near < NARROWEST * far or np.array_equal(low.slope.weights, high.slope.weights):
                break
            margin = 0.1 * (far - near)
            length = min(max(_cubic_minimum(low, high, low.length), near + margin), far - margin)
        pause()
    return low.slope if low.slope.loss < start.loss else None


def _try(objective: Objective, origin: _Trial, direction: np.ndarray, length: float) -> _Trial:
    with np.errstate(all="ignore"):
        slope = Slope.at(objective, origin.slope.weights + length * direction)
        derivative = float(slope.gradient @ direction)
    if not math.isfinite(derivative):
        return _Trial(length, math.inf, derivative, slope)
    integrated = origin.loss + length * (origin.derivative + derivative) / 2
    noise = ROUNDING * math.sqrt(np.finfo(direction.dtype).eps) * origin.loss
    return _Trial(length, integrated if abs(slope.loss - integrated) <= noise else slope.loss, derivative, slope)


def _cubic_minimum(a: _Trial, b: _Trial, otherwise: float) -> float:
    """Where the cubic through two trials, with their derivatives, has its minimum."""
    with np.errstate(all="ignore"):
        gap = np.float64(b.length - a.length)
        bend = a.derivative + b.derivative - 3 * (b.loss - a.loss) / gap
        root = np.sign(gap) * np.sqrt(bend * bend - a.derivative * b.derivative)
        length = b.length - gap * (b.derivative + root - bend) / (b.derivative - a.derivative + 2 * root)
    return float(length) if np.isfinite(length) else otherwise

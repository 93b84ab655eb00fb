"""Limits and colours that suit the values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize

DECADES = 3  # of an error; below that there are only the lines on which it changes sign
_TAIL = 30  # how far the scale of an error goes above all but the worst half per cent
LARGEST = 1e150  # the ticks of an axis that went further would overflow
_POLE, _MOST_POLES = 100, 1000  # how many times its neighbours a pole is, and how many are sought in one array
_OTHER_SIGN = 0.1  # Less than this share of the other sign is an overshoot, and not worth half of the colours.


@dataclass(frozen=True, eq=False)
class Scale:
    """`extend` says, in Matplotlib's words, at which ends there are values beyond it."""

    low: float
    high: float
    is_log: bool = False
    extend: str = "neither"

    @property
    def diverges(self) -> bool:
        return min(-self.low, self.high) > _OTHER_SIGN * max(-self.low, self.high)

    def colours(self) -> ScalarMappable:
        if self.is_log:
            return ScalarMappable(LogNorm(self.low, self.high, clip=True), "magma")
        if self.diverges:
            reach = max(-self.low, self.high)
            return ScalarMappable(Normalize(-reach, reach), "RdBu_r")
        return ScalarMappable(Normalize(self.low, self.high), "viridis")


def scale_of(samples: Sequence[np.ndarray], is_error: bool) -> Scale:
    """One scale for several arrays, in which neighbouring entries are neighbouring points."""
    samples = [own.clip(-LARGEST, LARGEST) for own in samples]
    every = _finite(samples)
    lower, middle, upper = np.percentile(every, [0.5, 50, 99.5])
    span = upper - lower
    samples = [_without_poles(own, middle, span) for own in samples] if span > 0 else samples
    values = _finite(samples)
    if is_error and values.any():
        sizes = np.abs(values[values != 0])
        high = min(sizes.max(), _TAIL * np.percentile(sizes, 99.5))
        low = max(min(high / 10**DECADES, np.percentile(sizes, 25)), high * 1e-16)
        return Scale(low, high, True, "min" if high == np.abs(every).max() else "both")
    low, high = values.min(), values.max()
    if high - low <= 1e-12 * abs(high):
        return Scale(low - 0.05 * (abs(low) or 1), high + 0.05 * (abs(high) or 1))
    if 0 < span < 2 * (lower - low) and _is_spike([middle - own for own in samples]):
        low = lower
    if 0 < span < 2 * (high - upper) and _is_spike([own - middle for own in samples]):
        high = upper
    return Scale(low, high, extend=("neither", "min", "max", "both")[(low > every.min()) + 2 * (high < every.max())])


def _finite(samples: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([own[np.isfinite(own)] for own in samples])


def _around(values: np.ndarray, index: Sequence[int], reach: int = 1) -> np.ndarray:
    return values[tuple(slice(max(k - reach, 0), k + reach + 1) for k in index)]


def _without_poles(values: np.ndarray, middle: float, span: float) -> np.ndarray:
    """A point that falls right on a corner may have any value at all. That should not cost a true peak its colours."""
    sizes, kept = np.nan_to_num(np.abs(values - middle)), values.copy()
    for index in np.argwhere(sizes > _POLE * span)[:_MOST_POLES]:
        if np.count_nonzero(_POLE * _around(sizes, index) > sizes[*index]) == 1:
            kept[*index] = np.nan
    return kept


def _is_spike(samples: Sequence[np.ndarray]) -> bool:
    """Whether the highest value towers over one close by. A singularity does on any grid; a smooth peak does not."""
    values = max((own for own in samples if np.isfinite(own).any()), key=np.nanmax)
    peak = np.unravel_index(np.nanargmax(values), values.shape)
    return bool(np.nanmin(_around(values, list(map(int, peak)), 2)) < 0.7 * values[peak])

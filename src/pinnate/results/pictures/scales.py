"""Limits and colours that suit the values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize

DECADES = 3  # of an error; below that there are only the lines on which it changes sign
LARGEST = 1e150  # the ticks of an axis that went further would overflow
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
    values = np.concatenate([own[np.isfinite(own)] for own in samples]).clip(-LARGEST, LARGEST)
    if is_error and values.any():
        sizes = np.abs(values[values != 0])
        high = sizes.max()
        return Scale(max(min(high / 10**DECADES, np.percentile(sizes, 25)), high * 1e-16), high, True, "min")
    low, high = values.min(), values.max()
    if high - low <= 1e-12 * abs(high):
        return Scale(low - 0.05 * (abs(low) or 1), high + 0.05 * (abs(high) or 1))
    lower, middle, upper = np.percentile(values, [0.5, 50, 99.5])
    span = upper - lower
    cuts_low = 0 < span < 2 * (lower - low) and _is_spike([middle - own for own in samples])
    cuts_high = 0 < span < 2 * (high - upper) and _is_spike([own - middle for own in samples])
    extend = ("neither", "min", "max", "both")[cuts_low + 2 * cuts_high]
    return Scale(lower if cuts_low else low, upper if cuts_high else high, extend=extend)


def _is_spike(samples: Sequence[np.ndarray]) -> bool:
    """Whether the highest value towers over a neighbour. A singularity does on any grid, and a smooth peak does not."""
    values = max((own for own in samples if np.isfinite(own).any()), key=np.nanmax)
    peak = np.unravel_index(np.nanargmax(values), values.shape)
    return bool(np.nanmin(values[tuple(slice(max(k - 1, 0), k + 2) for k in peak)]) < 0.7 * values[peak])

"""From what an error solve finds, and what it leaves, to an estimate. docs/method.md gives the calibration."""

import math
from dataclasses import dataclass

HIDDEN_SHARE = 0.03  # of `worst`: the leftover is rough, and the weakest mode is smooth


@dataclass(frozen=True)
class Evidence:
    """L2 norms for one quantity, in its own units."""

    found: float  # the correction
    noise: float  # how far other points would move it
    worst: float  # the error if all the leftover residual lay along the weakest mode
    mismatch: float  # what the corrected field still misses of stated values; a wave carries that inside undamped
    fall: float  # the share of the residual that the correction leaves

    @property
    def hidden(self) -> float:
        """The error that the correction does not account for."""
        return math.hypot(self.noise, max(HIDDEN_SHARE * self.worst, self.mismatch))

    @property
    def error(self) -> float:
        return math.hypot(self.found, self.hidden)

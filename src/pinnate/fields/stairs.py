"""Smooth steps at many scales along one axis. Their formulas are part of the saved format."""

import math
from dataclasses import dataclass

import numpy as np

from pinnate.networks import Jet, Streams

FLAT = 9.0  # widths from a centre, beyond which a bell is below rounding


@dataclass(frozen=True, eq=False)
class Stairs:
    """Functions whose derivative of this `order` is a bell, so that an equation of that order sees each in one place.

    The bells have the same mean square over the `length`.
    """

    axes: tuple[int]
    centres: np.ndarray
    widths: np.ndarray
    length: float
    order: int

    def __len__(self) -> int:
        return len(self.centres)

    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        """The jet of all the functions, with entries of shape (points, count)."""
        from scipy.special import erfc

        s = (x[:, self.axes] - self.centres) / self.widths
        near, reached = np.clip(s, -FLAT, FLAT), s > -FLAT
        # By how often the bell is integrated. One recurrence leads up from it, and down to its derivatives.
        family = {0: np.exp(-(near**2)) * (np.abs(s) < FLAT), 1: math.sqrt(math.pi) / 2 * erfc(-near) * reached}
        for n in range(1, self.order):
            family[n + 1] = (s * family[n] + family[n - 1] / 2) / n
        for n in range(0, self.order - streams.order, -1):
            family[n - 1] = 2 * (n * family[n + 1] - s * family[n])
        size = (self.widths / self.length) ** (self.order - 0.5)
        return [family[self.order - k] * (size / self.widths**k / math.factorial(k)) for k in map(sum, streams.orders)]

"""Fundamental solutions about points outside the domain. Their order and formulas are part of the saved format."""

import itertools
from dataclasses import dataclass

import numpy as np

from pinnate.networks import Jet, Streams
from pinnate.networks.jets import add
from pinnate.networks.series import TINY, composed, power_series, scaled


@dataclass(frozen=True, eq=False)
class Poles:
    """Dipoles in the plane, and point sources in space, each of size one at its `depths` from the boundary.

    With `turns`, also the biharmonic functions that a system such as elasticity has beside them.
    """

    axes: tuple[int, ...]
    positions: np.ndarray  # (poles, axes)
    depths: np.ndarray
    turns: int

    def __len__(self) -> int:
        return len(self.depths) * (2 + 2 * self.turns if len(self.axes) == 2 else 1 + 5 * self.turns)

    def functions(self, x: np.ndarray, streams: Streams, count: int) -> Jet:
        """The jet of all the functions, with entries of shape (points, count)."""
        offsets = [
            [
                (x[:, [axis]] - own) / self.depths,
                *(1 / self.depths if sum(k) == k[axis] == 1 else 0 for k in streams.orders[1:]),
            ]
            for axis, own in zip(self.axes, self.positions.T, strict=True)
        ]
        if len(offsets) == 2:
            z = add(offsets[0], scaled(offsets[1], 1j), streams.constant(TINY))
            jets = [composed(streams, power_series(-1), z)]
            if self.turns:
                mirrored = add(offsets[0], scaled(offsets[1], -1j))
                jets.append(streams.multiply(mirrored, streams.multiply(jets[0], jets[0])))
            jets = [[part(entry) for entry in jet] for jet in jets for part in (np.real, np.imag)]
        else:
            square = add(*(streams.multiply(own, own) for own in offsets), streams.constant(TINY))
            jets = [composed(streams, power_series(-0.5), square)]
            if self.turns:
                cube, pairs = (
                    composed(streams, power_series(-1.5), square),
                    itertools.combinations_with_replacement(offsets, 2),
                )
                jets += [streams.multiply(streams.multiply(a, b), cube) for a, b in list(pairs)[:5]]
        return [np.concatenate(entries, axis=1) for entries in zip(*jets, strict=True)]

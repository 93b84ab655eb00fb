"""What a network sees of the coordinates."""

import math
from dataclasses import dataclass

import numpy as np

from pinnate.networks.jets import Streams
from pinnate.networks.taylor import sine_series


@dataclass(frozen=True)
class Inputs:
    """Maps each range to [-1, 1]. A periodic one becomes a sine and a cosine, so periodicity holds exactly."""

    axes: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    periodic: tuple[bool, ...]

    @property
    def sources(self) -> list[int]:
        """The axis that each input comes from."""
        return [axis for axis, wraps in zip(self.axes, self.periodic, strict=True) for _ in range(1 + wraps)]

    def __len__(self) -> int:
        return len(self.sources)

    def jets(self, x: np.ndarray, streams: Streams) -> np.ndarray:
        jets = np.zeros((len(streams), len(x), len(self)))
        column = 0
        for axis, low, high, wraps in zip(self.axes, self.low, self.high, self.periodic, strict=True):
            slope = 2 / (high - low)
            unit = (x[:, axis] - (low + high) / 2) * slope
            features = [[unit, 1]]
            if wraps:
                slope *= math.pi
                features = [sine_series(np, math.pi * (unit + turn), streams.order) for turn in (0, 0.5)]
            for series in features:
                for stream, orders in enumerate(streams.orders):
                    if sum(orders) == orders[axis] < len(series):
                        jets[stream, :, column] = series[orders[axis]] * slope ** orders[axis]
                column += 1
        return jets

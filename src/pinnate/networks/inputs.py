"""What a network sees of the coordinates."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pinnate.networks.features import Feature
from pinnate.networks.jets import Jet, Streams
from pinnate.networks.taylor import sine_series


@dataclass(frozen=True)
class Inputs:
    """Maps each range to [-1, 1]. A periodic one becomes a sine and a cosine, so periodicity holds exactly."""

    axes: tuple[int, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    periodic: tuple[bool, ...]
    features: tuple[Feature, ...] = ()

    @cached_property
    def count(self) -> int:
        x = np.zeros((1, max(self.axes) + 1))
        x[:, list(self.axes)] = self.high
        return self.jets(x, Streams.value_only(x.shape[1])).shape[2]

    def __len__(self) -> int:
        return self.count

    def jets(self, x: np.ndarray, streams: Streams) -> np.ndarray:
        columns: list[Jet] = []
        for axis, low, high, wraps in zip(self.axes, self.low, self.high, self.periodic, strict=True):
            slope = 2 / (high - low)
            unit = (x[:, axis] - (low + high) / 2) * slope
            expansions = [[unit, 1]]
            if wraps:
                slope *= math.pi
                expansions = [sine_series(np, math.pi * (unit + turn), streams.order) for turn in (0, 0.5)]
            for series in expansions:
                along = (k[axis] if sum(k) == k[axis] < len(series) else None for k in streams.orders)
                columns.append([0 if k is None else series[k] * slope**k for k in along])
        columns += [jet for feature in self.features for jet in feature.jets(x, streams)]
        jets = np.empty((len(streams), len(x), len(columns)), like=x)
        for column, jet in enumerate(columns):
            for stream, entry in enumerate(jet):
                jets[stream, :, column] = entry
        return jets

"""What suits a parameter or a radius that spans decades: its logarithm, as an input and as the variable of modes."""

import math
from dataclasses import dataclass

import numpy as np

from pinnate.fields.spectral import Modes
from pinnate.networks import Feature, Jet, Streams
from pinnate.networks.jets import add
from pinnate.networks.series import composed, log_series, scaled


@dataclass(frozen=True)
class Logarithm(Feature):
    """From -1 at `near`, the end of the range that is nearer to zero, to 1 at `far`."""

    axis: int
    near: float
    far: float

    @property
    def core(self) -> dict[int, tuple[float, float]]:
        return {self.axis: (self.near, abs(self.near))}

    def jets(self, x: np.ndarray, streams: Streams) -> list[Jet]:
        ratio = [x[:, self.axis], *(int(sum(k) == k[self.axis] == 1) for k in streams.orders[1:])]
        log = composed(streams, log_series, scaled(ratio, 1 / self.near))
        return [add(scaled(log, 2 / math.log(self.far / self.near)), streams.constant(-1))]

    def rates(self, x: np.ndarray) -> dict[int, np.ndarray]:
        return {self.axis: 2 / (np.abs(x[:, self.axis]) * math.log(self.far / self.near))}


@dataclass(frozen=True)
class LogModes(Modes):
    """Chebyshev polynomials of the logarithm."""

    def table(self, x: np.ndarray, count: int, order: int) -> np.ndarray:
        line, near, far = Streams.covering([(order,)]), *sorted((self.low, self.high), key=abs)
        (unit,) = Logarithm(0, near, far).jets(x[:, [self.axis]], line)
        series = Modes(0, -1, 1, False).table(unit[0][:, None], count, order)
        return np.stack(line.compose(list(series), line.powers([entry[:, None] for entry in unit])))

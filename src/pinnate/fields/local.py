"""A linear field of the singular functions of a corner or a hole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pinnate.fields.charts import Chart
from pinnate.fields.poles import Poles
from pinnate.fields.spectral import Half, SpectralField, half_of
from pinnate.fields.stairs import Stairs
from pinnate.networks import Streams


@dataclass(frozen=True, eq=False)
class LocalField(SpectralField):
    """A chart's functions, which the first column of `degrees` numbers, times `modes` in time and the parameters."""

    chart: Chart | Poles | Stairs

    @cached_property
    def _halves(self) -> list[Half]:
        return [half_of((), self.degrees[:, :1]), half_of(self.modes, self.degrees[:, 1:])]

    @property
    def _family(self) -> tuple[Any, ...]:
        return *super()._family, self.chart

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        axes = self.chart.axes
        spatial = [tuple(k * (axis in axes) for axis, k in enumerate(orders)) for orders in streams.orders]
        own, numbers = Streams.covering(spatial), self._halves[0][1][:, 0]
        with np.errstate(all="ignore"):
            jet = self.chart.functions(x, own, numbers.max() + 1)
        left = np.array([jet[own.index[orders]] for orders in spatial], like=x)
        left[np.delete(streams.orders, [*axes, *(modes.axis for modes in self.modes)], axis=1).any(axis=1)] = 0
        # Where another zone lies, the functions need not be finite, and must not spoil that zone's components.
        left = np.clip(left, -1e150, 1e150, out=left)
        return [np.where(left == left, left, 0), self._products(self._halves[1], x, streams)]

"""Unknown constants, as a field that is the same everywhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.fields.field import Field, fed_by
from pinnate.networks import Pullback, Streams


@dataclass(frozen=True, eq=False)
class Constants(Field):
    """`offset + weights @ spread`, where `spread` gives each weight its component and its scale."""

    offset: np.ndarray  # (components,)
    spread: np.ndarray  # (constants, components)
    weights: np.ndarray

    @property
    def breadth(self) -> int:
        return 1

    @property
    def feeds(self) -> np.ndarray:
        return fed_by(self.spread)

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        value = np.zeros((len(streams), len(x), 1))
        value[0] = 1
        return value

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        return prepared * (self.offset.astype(weights.dtype) + weights @ self.spread.astype(weights.dtype))

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        def pullback(cotangent: Array, per_point: bool) -> list[Array]:
            rows = cotangent[0] @ self.spread.T.astype(weights.dtype)
            return [rows if per_point else rows.sum(axis=0)]

        return self.jets(xp, weights, prepared, streams), pullback

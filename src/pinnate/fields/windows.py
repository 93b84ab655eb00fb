"""Fields that follow one another in time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.fields.field import Field
from pinnate.networks import Pullback, Streams


@dataclass(frozen=True, eq=False)
class Windows(Field):
    """`parts[k]` holds up to `ends[k]` along the axis, and nothing holds after the last. They are no longer trained."""

    axis: int
    ends: tuple[float, ...]
    parts: tuple[Field, ...]

    @property
    def weights(self) -> np.ndarray:  # type: ignore[override]
        return np.zeros(0)

    @property
    def breadth(self) -> int:
        return 1  # a chunk is shared out among the windows, so it may be large

    def only(self, components: frozenset[int]) -> Field:
        return replace(self, parts=tuple(part.only(components) for part in self.parts))

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        ends = np.array(self.ends)
        ends[-1] += 1e-11 * np.abs(ends).max()  # the domain takes in points that are outside it by rounding
        if not isinstance(x, np.ndarray):  # symbols, in an export: every window is worked out, and one is chosen
            chosen: Any = np.nan
            for end, part in zip(ends[::-1], self.parts[::-1], strict=True):
                chosen = np.where(x[:, [self.axis]] <= end, part.at(x, streams), chosen)
            return chosen
        window = np.searchsorted(ends, x[:, self.axis])
        found = {k: self.parts[k].at(x[window == k], streams) for k in np.unique(window[window < len(ends)])}
        like = next(iter(found.values())) if found else self.parts[-1].at(x[:1], streams)
        jets = np.full((len(streams), len(x), like.shape[2]), np.nan)
        for k, own in found.items():
            jets[:, window == k] = own
        return jets

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        return prepared

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        return prepared, lambda cotangent, per_point: []

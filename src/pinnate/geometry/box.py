"""A domain that is a product of ranges."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pinnate.geometry.cells import Cell, Cells, Interval
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.patches import patches_of
from pinnate.geometry.place import Place
from pinnate.language.limits import Budget
from pinnate.language.nodes import BOUNDARY, Node, axes_in, walk
from pinnate.language.source import ExpressionError, shorten


@dataclass(frozen=True)
class Box:
    coordinates: tuple[Coordinate, ...]

    @cached_property
    def interior(self) -> Place:
        return self.slice({})

    def slice(self, positions: Mapping[int, float]) -> Place:
        """The place with some coordinates fixed."""
        fixed = sorted(positions.items())
        cell = Cell(tuple((axis, Interval((at, 0), (at, 0))) for axis, at in fixed))
        text = " and ".join(f"{self.coordinates[axis].name} = {at:.12g}" for axis, at in fixed)
        return Place(patches_of([cell], self.coordinates, Budget()), f"on {text}" if fixed else "everywhere")

    def place(self, condition: Node, text: str, budget: Budget) -> Place:
        """The points at which a condition holds."""
        try:
            patches = patches_of(Cells(self.coordinates, budget).where(condition), self.coordinates, budget)
        except RecursionError:  # Definitions can nest conditions without limit.
            raise ExpressionError("the conditions of this place are nested too deeply") from None
        if patches:
            return Place(patches, text)
        if BOUNDARY in walk([condition]) and all(c.periodic or c.is_time for c in self.coordinates):
            raise ExpressionError(
                "this place holds no point: time and periodic coordinates have no `boundary`. "
                "Name the slice, as in `on t = 0`, or remove the condition"
            )
        named = [self.coordinates[axis] for axis in axes_in(condition)] or self.coordinates
        ranges = shorten(", ".join(f"{c.name} from {c.low:.15g} to {c.high:.15g}" for c in named), 200)
        raise ExpressionError(f"this place holds no point: it is empty, or outside the domain, which has {ranges}")

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, d) are inside, to rounding. Periodic axes are not wrapped."""
        low, high, margin = self._ends
        return np.all((x >= low - margin) & (x <= high + margin), axis=-1)

    def normal(self, x: np.ndarray) -> np.ndarray:
        """The outward normal (n, d), and NaN off the spatial boundary. On an edge it is that of the first face."""
        low, high, margin = self._ends
        walls = np.array([not c.is_time and not c.periodic for c in self.coordinates])
        signs = walls * ((np.abs(x - high) <= margin).astype(float) - (np.abs(x - low) <= margin))
        signs = np.where(np.cumsum(np.abs(signs), axis=-1) == 1, signs, 0.0)
        return np.where((signs.any(axis=-1) & self.contains(x))[..., None], signs, np.nan)

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.transpose([(c.low, c.high, c.margin) for c in self.coordinates])

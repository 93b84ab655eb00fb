"""A condition on the coordinates, as a union of axis-aligned cells."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pinnate.geometry.coordinate import Coordinate
from pinnate.language import algebra
from pinnate.language.calculus import differentiate, replace
from pinnate.language.limits import Budget
from pinnate.language.nodes import ZERO, Node, axes_in, constant, coordinate, walk
from pinnate.language.source import ExpressionError

MOST_CELLS = 1024
# A constant slope makes these affine. It would not make `x + sign(x)` so.
_RATIONAL = ("add", "sub", "neg", "mul", "div", "const", "coordinate")


class Interval(NamedTuple):
    """Each end is a position and a nudge. An open end is nudged inward, so that ends compare as tuples."""

    low: tuple[float, int]
    high: tuple[float, int]


class Cell(NamedTuple):
    """The points within `intervals`, by axis, where every inequality in `curved` holds. Other axes are whole."""

    intervals: tuple[tuple[int, Interval], ...] = ()
    curved: tuple[Node, ...] = ()


def too_intricate() -> ExpressionError:
    return ExpressionError(f"this place has too many pieces: the limit is {MOST_CELLS:,}")


def moving_surface() -> ExpressionError:
    return ExpressionError(
        "a surface cannot move or depend on a parameter. Unless it lies in two or three coordinates of space, where it "
        "may be slanted or curved, a slice must fix one coordinate at a constant, as in `x = 1`"
    )


class Cells:
    """Splits conditions into cells, which may overlap."""

    def __init__(self, coordinates: Sequence[Coordinate], budget: Budget) -> None:
        self.coordinates = coordinates
        self.budget = budget
        self.known: dict[tuple[Node, bool], list[Cell]] = {}

    def where(self, condition: Node, holds: bool = True) -> list[Cell]:
        """The cells in which the condition holds, or fails."""
        if (condition, holds) not in self.known:
            self.known[condition, holds] = self._split(condition, holds)
        return self.known[condition, holds]

    def _split(self, condition: Node, holds: bool) -> list[Cell]:
        op, args = condition.op, condition.args
        if op == "truth":
            return [Cell()] if condition.payload == holds else []
        if op == "not":
            return self.where(args[0], not holds)
        if op == "boundary":
            op, args = "or", self._faces()
        if op == "eq":
            return self._slice(algebra.sub(*args), holds)
        if op in ("lt", "le"):
            a, b = args if holds else args[::-1]
            return self._below(a, b, strict=(op == "lt") == holds)
        parts = [self.where(arg, holds) for arg in args]
        return self._intersection(parts) if (op == "and") == holds else _union(parts)

    def _faces(self) -> tuple[Node, ...]:
        return tuple(
            algebra.compare("eq", coordinate(axis), constant(end))
            for axis, c in enumerate(self.coordinates)
            if c.is_space and not c.periodic
            for end in (c.low, c.high)
        )

    def root(self, level: Node) -> tuple[int, float, float] | None:
        """The axis, the zero and the slope of an expression that is linear in one coordinate."""
        if len(axes := axes_in(level)) != 1 or any(node.op not in _RATIONAL for node in walk([level])):
            return None
        slope = differentiate(level, axes[0], self.budget)
        offset = replace(level, {coordinate(axes[0]): ZERO})
        if not slope.is_literal or slope is ZERO or not math.isfinite(slope.payload + offset.payload):
            return None
        return axes[0], self.coordinates[axes[0]].snap(-offset.payload / slope.payload + 0.0), slope.payload

    def _clipped(self, axis: int, low: tuple[float, int] | None, high: tuple[float, int] | None) -> list[Cell]:
        first, last = (self.coordinates[axis].low, 0), (self.coordinates[axis].high, 0)
        interval = Interval(max(low or first, first), min(high or last, last))
        return [Cell(((axis, interval),))] if interval.low <= interval.high else []

    def _slice(self, level: Node, holds: bool) -> list[Cell]:
        if level.is_literal:
            return [Cell()] if (level is ZERO) == holds else []
        root = self.root(level)
        if root is None:
            raise moving_surface()
        axis, at, _ = root
        if holds:
            return self._clipped(axis, (at, 0), (at, 0))
        return self._clipped(axis, None, (at, -1)) + self._clipped(axis, (at, 1), None)

    def _below(self, a: Node, b: Node, strict: bool) -> list[Cell]:
        """The cells in which a < b. A magnitude is unfolded, so that a narrow strip gets a cell of its own."""
        if a.op == "abs" and b.is_literal:
            return self._intersection([self._below(side, b, strict) for side in (a.args[0], algebra.neg(a.args[0]))])
        if b.op == "abs" and a.is_literal:
            return _union([self._below(a, side, strict) for side in (b.args[0], algebra.neg(b.args[0]))])
        inequality = algebra.compare("lt" if strict else "le", a, b)
        if inequality.is_literal:
            return self.where(inequality)
        root = self.root(algebra.sub(a, b))
        if root is None:
            return [Cell((), (inequality,))]
        axis, at, slope = root
        return self._clipped(axis, None, (at, -strict)) if slope > 0 else self._clipped(axis, (at, +strict), None)

    def _intersection(self, parts: list[list[Cell]]) -> list[Cell]:
        cells = [Cell()]
        for part in parts:
            self.budget.spend(len(cells) * len(part) * (2 + len(self.coordinates) // 8))
            cells = _union([_common(a, b) for a in cells for b in part])
        return cells


def _common(a: Cell, b: Cell) -> list[Cell]:
    intervals = dict(a.intervals)
    for axis, interval in b.intervals:
        other = intervals.get(axis, interval)
        intervals[axis] = Interval(max(interval.low, other.low), min(interval.high, other.high))
        if intervals[axis].low > intervals[axis].high:
            return []
    return [Cell(tuple(sorted(intervals.items())), tuple(dict.fromkeys(a.curved + b.curved)))]


def _union(parts: list[list[Cell]]) -> list[Cell]:
    cells = list(dict.fromkeys(cell for part in parts for cell in part))
    if len(cells) > MOST_CELLS:
        raise too_intricate()
    return cells

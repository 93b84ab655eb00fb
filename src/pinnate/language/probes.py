"""Numerical answers to what the form of an expression does not show: whether it cancels, and whether it jumps.

Coordinates and reads are taken as independent variables. Samples are seeded, so a verdict never varies.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.language import algebra
from pinnate.language.formula import at_points
from pinnate.language.limits import Budget
from pinnate.language.nodes import Node, reads_in, walk
from pinnate.language.operations import Array

Bounds = Sequence[tuple[float, float]]

_ROUNDING = 1e-13
_READ_SCALES = (1.0, 1e3, 1e6, 1e12, 1e-6)
_EDGE = 1e-9  # A switch this close to the edge of the domain has only one side.


def rounding(steps: list[Node], known: dict[Node, Array]) -> Array:
    """A generous bound on the rounding error of the last step, from the sizes of the terms that it sums."""
    size: dict[Node, Array] = {}
    with np.errstate(all="ignore"):
        for node in steps:
            args = [size[arg] for arg in node.args]
            if node.op in ("add", "sub", "neg", "complex"):
                size[node] = sum(args)
            elif node.op == "mul":
                size[node] = args[0] * args[1]
            elif node.op == "div":
                size[node] = args[0] / np.abs(known[node.args[1]])
            elif node.op == "where":
                size[node] = np.where(known[node.args[0]], args[1], args[2])
            else:
                size[node] = np.abs(known[node])
        return _ROUNDING * size[steps[-1]]


def seek_positive(function: Callable[[np.ndarray], np.ndarray], size: int) -> np.ndarray:
    """Points of the open unit cube at which the function is positive. It closes in on the largest value if need be."""
    generator = np.random.default_rng(0)
    points = generator.uniform(_EDGE, 1 - _EDGE, (256, size))
    for radius in 0.6 ** np.arange(1, 42):
        values = np.nan_to_num(function(points), nan=-np.inf)
        if (values > 0).any():
            return points[values > 0]
        best = points[values.argmax()]
        points = np.clip(np.vstack([best, best + radius * generator.uniform(-1, 1, (63, size))]), _EDGE, 1 - _EDGE)
    return points[:0]


@dataclass(frozen=True)
class _Variables:
    """Maps the unit cube to the coordinates, the normal and the values of the reads."""

    bounds: Bounds
    leaves: list[Node]
    scale: float = 1.0

    @property
    def size(self) -> int:
        return 2 * len(self.bounds) + len(self.leaves)

    def evaluate(self, steps: list[Node], unit: np.ndarray) -> dict[Node, Array]:
        low, high = np.transpose(self.bounds)
        x, normal, values = np.split(unit, [len(low), 2 * len(low)], axis=1)
        values = self.scale * (4 * values.T - 2)
        return at_points(steps, low + (high - low) * x, 2 * normal - 1, self.leaves, list(values))

    def value(self, steps: list[Node], unit: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.evaluate(steps, unit)[steps[-1]], len(unit))


def cancels(node: Node, bounds: Bounds) -> bool:
    """Whether the terms of a smooth expression cancel, to rounding, whatever the point and the reads."""
    steps = walk([node])
    if any(step.op in ("where", "min", "max", "call") for step in steps):  # Samples could miss a narrow piece.
        return False
    variables = _Variables(bounds, reads_in(node))
    known = variables.evaluate(steps, np.random.default_rng(0).random((64, variables.size)))
    value, error = np.atleast_1d(np.abs(known[node])), np.atleast_1d(rounding(steps, known))
    finite = np.isfinite(value) & np.isfinite(error)
    return bool((error[finite] > 0).any() and (value[finite] <= error[finite]).all())


def jumps(node: Node, axis: int, bounds: Bounds, budget: Budget) -> bool:
    """Whether the expression is discontinuous across a switch that moving along `axis` can cross."""
    steps = walk([node], lambda step: step.axes >> axis & 1)
    levels = [_level(step) for step in steps if step.op in ("lt", "le", "sign") and step.axes >> axis & 1]
    if not levels:
        return False
    steps, leaves = walk([node]), reads_in(node)
    for level in dict.fromkeys(levels):
        level_steps = walk([level])
        budget.spend(len(steps) + 100 * len(level_steps))
        for scale in _READ_SCALES if level.degree else _READ_SCALES[:2]:
            variables = _Variables(bounds, leaves, scale)
            crossing = _crossing(level_steps, variables)
            if crossing is not None:
                if _differs(steps, variables, *crossing):
                    return True
                break
    return False


def _level(switch: Node) -> Node:
    """What changes sign at the switch."""
    return switch.args[0] if switch.op == "sign" else algebra.sub(*switch.args)


def _crossing(level: list[Node], variables: _Variables) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Pairs of points just either side of the level's zero, and the direction from one to the other."""
    above = seek_positive(lambda unit: variables.value(level, unit), variables.size)
    below = seek_positive(lambda unit: -variables.value(level, unit), variables.size)
    if not len(above) or not len(below):
        return None
    above, below = (points[np.arange(64) % len(points)] for points in (above, below))
    direction = above - below
    for _ in range(52):
        middle = (above + below) / 2
        positive = variables.value(level, middle)[:, None] > 0
        above, below = np.where(positive, middle, above), np.where(positive, below, middle)
    return below, above, direction


def _differs(
    steps: list[Node], variables: _Variables, below: np.ndarray, above: np.ndarray, direction: np.ndarray
) -> bool:
    # Across the tiny gap a continuous function changes far less than over the much longer steps beside it.
    known = variables.evaluate(steps, below)
    left, right = known[steps[-1]], variables.value(steps, above)
    far_left, far_right = (variables.value(steps, end) for end in (below - 1e-4 * direction, above + 1e-4 * direction))
    with np.errstate(all="ignore"):
        nearby = np.nan_to_num(np.abs(far_left - left)) + np.nan_to_num(np.abs(far_right - right))
        return bool((np.abs(right - left) > 1e-2 * nearby + rounding(steps, known)).any())

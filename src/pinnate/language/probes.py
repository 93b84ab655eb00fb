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
Region = Callable[[np.ndarray], np.ndarray]
_Gap = tuple[np.ndarray, np.ndarray, np.ndarray]  # Pairs of points a rounding error apart, and a direction across.

_ROUNDING = 1e-13
_READ_SCALES = (1.0, 1e3, 1e6, 1e12, 1e-6)
_EDGE = 1e-9  # A switch this close to the edge of the domain has only one side.


def rounding(steps: list[Node], known: dict[Node, Array]) -> Array:
    """A generous bound on the rounding error of the last step."""
    return _ROUNDING * magnitude(steps, known)


def magnitude(steps: list[Node], known: dict[Node, Array]) -> Array:
    """What the last step would be if none of the terms that it sums cancelled."""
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
        return size[steps[-1]]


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
    if any(
        step.op in ("where", "min", "max", "call", "table", "sum") for step in steps
    ):  # Samples could miss a narrow piece.
        return False
    variables = _Variables(bounds, reads_in(node))
    known = variables.evaluate(steps, np.random.default_rng(0).random((64, variables.size)))
    value, error = np.atleast_1d(np.abs(known[node])), np.atleast_1d(rounding(steps, known))
    finite = np.isfinite(value) & np.isfinite(error)
    return bool((error[finite] > 0).any() and (value[finite] <= error[finite]).all())


def jumps(node: Node, axis: int, bounds: Bounds, budget: Budget, within: Region | None = None) -> bool:
    """Whether the expression is discontinuous somewhere that moving along `axis` can cross, `within` the bounds."""
    varying = [step for step in walk([node], lambda step: step.axes >> axis & 1) if step.axes >> axis & 1]
    if any(step.op == "table" and step.payload.smoothness < 0 for step in varying):
        return True
    if any(step.bound and step.degree and step.op in ("lt", "le", "sign") for step in varying):
        return True  # Under an integral, a switch on the unknown moves between the nodes unseen.
    if any(step.op == "shape" for step in varying):  # Samples could miss a small shape.
        return True
    suspects = {suspect: None for step in varying if not step.bound for suspect in _suspects(step)}
    if not suspects:
        return False
    steps, leaves = walk([node]), reads_in(node)
    if any(step.op == "call" and step.payload.function.function is None for step in steps):
        return False  # Saved without its Python function, so it can never be evaluated.
    for suspect, is_level in suspects:
        suspect_steps = walk([suspect])
        budget.spend(4 * len(steps) + 100 * len(suspect_steps))
        for scale in _READ_SCALES if suspect.degree else _READ_SCALES[:2]:
            variables = _Variables(bounds, leaves, scale)
            gap = _crossing(suspect_steps, variables) if is_level else _steepest(suspect_steps, variables, axis)
            if gap is not None and within is not None:
                low, high = np.transpose(bounds)
                ends = (gap[0] + side * gap[2] for side in (-1e-6, 1e-6))
                kept = np.all([within(low + (high - low) * end[:, : len(low)]) for end in ends], axis=0)
                gap = gap[0][kept], gap[1][kept], gap[2][kept]
            if gap is not None and len(gap[0]) and _differs(steps, variables, *gap):
                return True
            if (gap is not None and is_level) or not (suspect.degree or leaves):
                break
    return False


def _suspects(step: Node) -> list[tuple[Node, bool]]:
    """Levels, which are positive on just one side of a switch, and Python functions, whose switches are hidden."""
    if step.op in ("lt", "le"):
        return [(algebra.sub(*(step.args if step.op == "le" else step.args[::-1])), True)]
    if step.op == "sign":
        return [(step.args[0], True), (algebra.neg(step.args[0]), True)]
    if step.op in ("div", "atan2") and not step.degree:  # as in abs(x)/x, and across a branch cut
        return [(step.args[step.op == "div"], True)] if step.args[step.op == "div"].axes else []
    return [(step, False)] if step.op == "call" else []


def _crossing(level: list[Node], variables: _Variables) -> _Gap | None:
    """Where the level turns positive, by bisection."""
    above = seek_positive(lambda unit: variables.value(level, unit), variables.size)
    below = seek_positive(lambda unit: 1e-300 - variables.value(level, unit), variables.size)
    if not len(above) or not len(below):
        return None
    above, below = (points[np.arange(64) % len(points)] for points in (above, below))
    direction = above - below
    for _ in range(52):
        middle = (above + below) / 2
        positive = variables.value(level, middle)[:, None] > 0
        above, below = np.where(positive, middle, above), np.where(positive, below, middle)
    return below, above, direction


def _steepest(steps: list[Node], variables: _Variables, axis: int) -> _Gap:
    """Cut lines along the axis into short pieces, and halve each again and again toward the larger change."""
    generator = np.random.default_rng(0)
    lines, pieces = 16, 128
    start = generator.uniform(_EDGE, 1 - _EDGE, (lines, 1, variables.size))
    span = np.zeros_like(start)
    for variable in (axis, *range(2 * len(variables.bounds), variables.size)):
        start[..., variable] = generator.choice([_EDGE, 1 - _EDGE], (lines, 1))
        span[..., variable] = 1 - 2 * start[..., variable]
    points = start + span * np.linspace(0, 1, pieces + 1)[:, None]
    below, above = (ends.reshape(lines * pieces, -1) for ends in (points[:, :-1], points[:, 1:]))
    direction = above - below
    left, right = variables.value(steps, below), variables.value(steps, above)
    for _ in range(45):
        middle = (above + below) / 2
        centre = variables.value(steps, middle)
        with np.errstate(all="ignore"):
            first = np.abs(centre - left) > np.abs(right - centre)
        below, above = np.where(first[:, None], below, middle), np.where(first[:, None], middle, above)
        left, right = np.where(first, left, centre), np.where(first, centre, right)
    return below, above, direction


def _differs(
    steps: list[Node], variables: _Variables, below: np.ndarray, above: np.ndarray, direction: np.ndarray
) -> bool:
    # Across the tiny gap a continuous function changes far less than over the much longer steps beside it.
    known = variables.evaluate(steps, below)
    left, right = np.broadcast_to(known[steps[-1]], len(below)), variables.value(steps, above)
    far_left, far_right = (variables.value(steps, end) for end in (below - 1e-4 * direction, above + 1e-4 * direction))
    with np.errstate(all="ignore"):
        nearby = np.nan_to_num(np.abs(far_left - left)) + np.nan_to_num(np.abs(far_right - right))
        noise = rounding(steps, known) + 1e-9 * np.abs(left[np.isfinite(left)]).max(initial=0)
        return bool((np.abs(right - left) > 1e-2 * nearby + noise).any())

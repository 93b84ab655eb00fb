"""Shrink a box round its curved inequalities, so that a small disk is not starved of points."""

from collections.abc import Sequence

import numpy as np

from pinnate.language.nodes import Node, axes_in, walk
from pinnate.language.operations import OPERATIONS

_SLABS = 32
_ROUNDS = 8
_INCREASING = ("exp", "log", "sqrt", "tanh", "atan", "sinh")

_Range = tuple[np.ndarray, np.ndarray]


def enclose(box: np.ndarray, inequalities: Sequence[Node]) -> np.ndarray | None:
    """Cut off the slabs at each end in which interval arithmetic proves an inequality false. None if all are."""
    low, high = np.array(box, float)
    steps = walk(side for inequality in inequalities for side in inequality.args)
    axes = sorted({axis for inequality in inequalities for axis in axes_in(inequality) if low[axis] < high[axis]})
    for _ in range(_ROUNDS if len(axes) * len(steps) < 2000 else 0):
        before = high - low
        for axis in axes:
            cuts = np.linspace(low[axis], high[axis], _SLABS + 1)
            lows, highs = np.tile(low, (_SLABS, 1)), np.tile(high, (_SLABS, 1))
            lows[:, axis], highs[:, axis] = cuts[:-1], cuts[1:]
            ranges = _ranges(steps, lows, highs)
            false = np.any([ranges[node.args[0]][0] > ranges[node.args[1]][1] for node in inequalities], axis=0)
            if false.all():
                return None
            possible = np.flatnonzero(~false)
            if cuts[possible[0]] < cuts[possible[-1] + 1]:
                low[axis], high[axis] = cuts[possible[0]], cuts[possible[-1] + 1]
        if (high - low >= 0.8 * before).all():
            break
    return np.array([low, high])


def _ranges(steps: list[Node], lows: np.ndarray, highs: np.ndarray) -> dict[Node, _Range]:
    """Bounds on each step over each box. NaN, which proves nothing, stands for no bound."""
    ranges: dict[Node, _Range] = {}
    unknown = np.full(len(lows), np.nan)
    with np.errstate(all="ignore"):
        for node in steps:
            if node.op == "const":
                ranges[node] = (np.full(len(lows), node.payload),) * 2
            elif node.op == "coordinate":
                ranges[node] = lows[:, node.payload], highs[:, node.payload]
            else:
                ranges[node] = _range(node, [ranges[arg] for arg in node.args]) or (unknown, unknown)
    return ranges


def _range(node: Node, args: list[_Range]) -> _Range | None:
    op = node.op
    if op in ("add", "sub", "mul", "min", "max") or (op == "div" and node.args[1].is_literal):
        corners = [OPERATIONS[op](np, a, b) for a in args[0] for b in args[1]]
        return np.min(corners, axis=0), np.max(corners, axis=0)
    if op in _INCREASING:
        return OPERATIONS[op](np, args[0][0]), OPERATIONS[op](np, args[0][1])
    if op == "neg":
        return -args[0][1], -args[0][0]
    exponent = 1 if op == "abs" else node.args[1].payload if op == "pow" and node.args[1].is_literal else 0
    if exponent <= 0:
        return None
    low, high = args[0]
    if op == "abs" or exponent % 2 == 0:
        low, high = np.maximum(0, np.maximum(low, -high)), np.maximum(-low, high)
    return low**exponent, high**exponent

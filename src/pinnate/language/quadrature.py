"""The variables that integrals sum over.

An integral is a "sum" node over its integrand times a weight. The nodes and weights are "variable" leaves, whose
values have an array axis of their own ahead of the points' axis, so all other operations simply broadcast. An integral
of height h, which has h levels of integrals inside it, owns the axis -2 - h.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

NODES = 24  # along one axis, unless a formula asks for another number


class Rule(Protocol):
    def table(self, nodes: int) -> np.ndarray:
        """One row for each node. The last column is its weight."""


class SpatialRule(Rule, Protocol):
    """Its columns are the positions along the axes of space, the normal along them, and the weight."""

    @property
    def intervals(self) -> list[tuple[float, float]]:
        """The pieces of its place, if that is a length of the only axis of space."""


class Variable(NamedTuple):
    """The payload of a "variable" leaf."""

    rule: Rule
    column: int
    height: int

    def values(self, nodes: int) -> np.ndarray:
        return self.rule.table(nodes)[:, self.column].reshape(-1, *[1] * (self.height + 1))


@dataclass(frozen=True)
class Line:
    """Gauss's rule from 0 to 1. If `graded`, the nodes crowd to the ends, which takes up a weak singularity there."""

    graded: bool

    def table(self, nodes: int) -> np.ndarray:
        return _line(nodes, self.graded)


@dataclass(frozen=True)
class Panels:
    """Gauss's rule between each two `breaks`. The columns are the two, the fraction of the way, and the weight."""

    breaks: tuple[float, ...]

    @lru_cache(maxsize=16)  # noqa: B019
    def table(self, nodes: int) -> np.ndarray:
        lengths, rows = np.diff(self.breaks), []
        for low, high, share in zip(self.breaks, self.breaks[1:], lengths / lengths.sum(), strict=False):
            rule = _line(2 + nodes // 12 + int(nodes * share), False)
            rows.append(np.column_stack([np.tile([low, high], (len(rule), 1)), rule]))
        # Two more reach beyond the ends, so that a range that does is not cut short in silence.
        return np.vstack([*rows, [-1e300, self.breaks[0], 0.5, 1], [self.breaks[-1], 1e300, 0.5, 1]])


@lru_cache(maxsize=64)
def _line(nodes: int, graded: bool) -> np.ndarray:
    roots, weights = np.polynomial.legendre.leggauss(2 * nodes if graded else nodes)
    x, weights = (roots + 1) / 2, weights / 2
    for _ in range(2 * graded):  # each pass squares the distance from an end
        x, weights = np.sin(np.pi / 2 * x) ** 2, weights * np.pi / 2 * np.sin(np.pi * x)
    return np.column_stack([np.clip(x, 1e-13, 1 - 1e-13), weights])


def sum_over(values: Any, height: int) -> Any:
    total = values.sum(axis=-2 - height, keepdims=True)
    while total.ndim > 1 and len(total) == 1:
        total = total[0]
    return total


def over_nodes(values: Any, count: int) -> np.ndarray:
    """A slope by a read at each of `count` points, where that read takes one value at all the nodes."""
    return np.broadcast_to(np.sum(values, axis=tuple(range(np.ndim(values) - 1))), count)

"""The equations of the interior, with their coefficients frozen at a point."""

from collections.abc import Iterator

import numpy as np

from pinnate.language import Formula
from pinnate.problem import Problem
from pinnate.solver.scales import Scales


def operators(
    problem: Problem, scales: Scales, position: dict[int, float], inset: float, zone: int | None = None
) -> Iterator[dict[tuple[int, int], float]]:
    """For each interior equation and component, the coefficients of pure derivatives near a point, by (axis, order).

    The value itself has the key (-1, 0).
    """
    x = np.array([[c.low + 0.45 * c.length for c in problem.coordinates]])
    for axis, at in position.items():
        x[0, axis] += (1 - inset) * (at - x[0, axis])
    inside = [e for e in problem.equations if e.place.is_interior and (zone is None or e.zones == (zone,))]
    for formula in (equation.formula.with_nodes(8) for equation in inside):
        slopes = [float(np.ravel(slope)[0]) for slope in resting_slopes(formula, scales, x)]
        for component in dict.fromkeys(read.component for read in formula.reads if read.axes):
            terms = {}
            for read, value in zip(formula.reads, slopes, strict=True):
                axes = np.flatnonzero(read.orders)
                if read.component == component and not read.at and len(axes) < 2 and value and np.isfinite(value):
                    terms[int(axes[0]) if len(axes) else -1, sum(read.orders)] = value
            yield terms


def resting_slopes(formula: Formula, scales: Scales, x: np.ndarray) -> tuple[np.ndarray, ...]:
    """The coefficient of each read at these points, with every component at its offset."""
    values = [np.full(len(x), scales.resting(read)) for read in formula.reads]
    return formula.linearise(np, formula.coefficients(x), values)[1]


def order_in(terms: dict[tuple[int, int], float], axis: int) -> int:
    return max((order for along, order in terms if along == axis), default=0)

"""A problem on one window of time, with its initial values handed over from the window before."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pinnate.arrays import Array
from pinnate.fields import Field
from pinnate.geometry import Place
from pinnate.language import Formula
from pinnate.language.nodes import Leaf, read
from pinnate.networks import Streams
from pinnate.problem import Equation, Problem


@dataclass(frozen=True, eq=False)
class Handover(Formula):
    """One read, less its value in an earlier field."""

    earlier: Field = field(kw_only=True)

    def coefficients(self, x: np.ndarray, normal: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        (own,) = self.reads
        streams = Streams.covering([own.orders])
        return (self.earlier.at(x, streams)[-1, :, own.component] * streams.factorials[-1],)

    def value(self, xp: Any, coefficients: Sequence[Array], values: Sequence[Array]) -> Array:
        return values[0] - coefficients[0]

    def linearise(
        self, xp: Any, coefficients: Sequence[Array], values: Sequence[Array]
    ) -> tuple[Array, tuple[Array, ...]]:
        return self.value(xp, coefficients, values), (1.0,)

    def __call__(self, x: np.ndarray, values: Sequence[Array] = (), normal: np.ndarray | None = None) -> np.ndarray:
        return self.value(np, self.coefficients(x), values)


def time_axis(problem: Problem) -> int | None:
    """The time axis, if the future does not act on the past: every condition at one time is at the first.

    A lone coordinate counts as time whatever its name.
    """
    for axis, c in enumerate(() if problem.data else problem.coordinates):
        timelike = axis not in problem.partition.axes and (c.is_time or len(problem.coordinates) == 1 and c.is_space)
        if timelike and not c.periodic and all(axis in component.axes for component in problem.components):
            patches = [patch for equation in problem.equations for patch in equation.place.patches]
            moved = [own for equation in problem.equations for r in equation.formula.reads for own, _ in r.at]
            if axis not in moved and all(axis in patch.free or patch.low[axis] == c.low for patch in patches):
                return axis if any(_time_orders(problem, axis)) else None
    return None


def _time_orders(problem: Problem, axis: int) -> list[int]:
    reads = [
        r for e in problem.equations if any(axis in patch.free for patch in e.place.patches) for r in e.formula.reads
    ]
    return [max((r.orders[axis] for r in reads if r.component == c), default=0) for c in range(len(problem.components))]


def window(problem: Problem, axis: int, start: float, end: float, earlier: Field | None) -> Problem:
    """The problem from `start` to `end`. With no `earlier` field, it has its own initial conditions."""
    coordinates = list(problem.coordinates)
    coordinates[axis] = replace(coordinates[axis], low=start, high=end)
    partition = problem.partition.on(tuple(coordinates))
    equations = []
    for equation in problem.equations:
        patches = []
        for patch in equation.place.patches:
            low, high = max(patch.low[axis], start), min(patch.high[axis], end)
            if low < high or (axis not in patch.free and earlier is None):
                ends = ((*own[:axis], at, *own[axis + 1 :]) for own, at in ((patch.low, low), (patch.high, high)))
                patches.append(replace(patch, low=next(ends), high=next(ends)))
        if patches:
            equations.append(replace(equation, place=Place(tuple(patches), equation.place.text)))
    for index, (component, order) in enumerate(zip(problem.components, _time_orders(problem, axis), strict=True)):
        for k in range(order if earlier else 0):
            assert earlier is not None
            orders = tuple(k * (own == axis) for own in range(len(coordinates)))
            formula = Handover(read(Leaf(index, component.axes, orders)), earlier=earlier)
            primes = "′" * k
            text = f"{component.name}{primes} goes on from the window before"
            home = partition.domain if component.zone is None else partition.zones[component.zone].domain
            equations.append(Equation(formula, home.slice({axis: start}), -1, 0, text, text))
    return problem.restated(tuple(equations), partition)

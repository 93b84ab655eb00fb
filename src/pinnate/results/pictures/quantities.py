"""What a picture shows: real functions of the point, each with a label."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pinnate.errors import ProblemError
from pinnate.fields import Field, Sum
from pinnate.language import Formula
from pinnate.problem import Equation, Problem
from pinnate.residuals import Points, Reader
from pinnate.results.evaluation import evaluate

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

Function: TypeAlias = Callable[[np.ndarray], np.ndarray]  # of points (n, d)


@dataclass(frozen=True, eq=False)
class Quantity:
    """It varies along `axes`. As curves, the parts of one `whole` share a panel."""

    label: str
    whole: str
    axes: tuple[int, ...]
    values: Function
    is_error: bool = False  # so that only its order of magnitude matters
    on_boundary: bool = False
    only_inside: bool = False
    has_integrals: bool = False  # so that each point is costly
    vector: Function | None = None  # if it is the length of one in space


def _axes(problem: Problem, formulas: Iterable[Formula]) -> tuple[int, ...]:
    nodes = [formula.node for formula in formulas]
    return tuple(
        axis
        for axis, c in enumerate(problem.coordinates)
        if any(node.axes >> axis & 1 or (node.has_normal and c.is_space) for node in nodes)
    )


def _function(problem: Problem, field: Field, text: str) -> Function:
    """Only the coordinates that it needs are named, so that `k(x)` has a value beside the shape too."""
    names = {problem.coordinates[axis].name: axis for axis in _axes(problem, problem.formulas(text).flat)}
    return lambda x: evaluate(problem, field, text, {name: x[:, axis] for name, axis in names.items()})


def _quantity(problem: Problem, text: str, label: str, whole: str, values: Function, **facts: Any) -> Quantity:
    formulas = list(problem.formulas(text).flat)
    on_boundary = any(formula.node.has_normal for formula in formulas)
    facts |= {"on_boundary": on_boundary, "has_integrals": any(formula.node.height for formula in formulas)}
    return Quantity(label, whole, _axes(problem, formulas), values, **facts)


def _size(values: np.ndarray) -> np.ndarray:
    """A real scalar keeps its sign, for it is then smooth and takes fewer points."""
    if values.ndim == 1 and not np.iscomplexobj(values):
        return values
    return np.hypot.reduce(np.abs(values).reshape(len(values), math.prod(values.shape[1:])), axis=1)


def values_of(solution: "Solution", text: str) -> Iterator[Quantity]:
    """A vector in space gives its length and arrows; any other gives its entries; a complex value, its parts."""
    problem, formulas = solution.problem, solution.problem.formulas(text)
    space = sum(c.is_space for c in problem.coordinates)
    if formulas.shape == (space,) and space in (2, 3) and not any(own.is_complex for own in formulas):
        vector = _function(problem, solution.field, text)
        yield _quantity(problem, text, f"|{text}|", text, lambda x: _size(vector(x)), vector=vector)
        return
    for index, formula in np.ndenumerate(formulas):
        entry = (f"({text})" if index and not text.isidentifier() else text) + "".join(f"[{i}]" for i in index)
        for part in [f"{name}({entry})" for name in ("abs", "re", "im")] if formula.is_complex else [entry]:
            yield _quantity(problem, part, part, text, _function(problem, solution.field, part))


def errors_of(solution: "Solution", text: str) -> Iterator[Quantity]:
    """The estimate is what the next correction would change. With `[exact]`, the true error follows it."""
    problem, value = solution.problem, _function(solution.problem, solution.field, text)
    if solution.correction is None:
        raise ProblemError(
            "This solution holds no field of estimated errors: its solve ended before the error was measured, or an "
            "older pinnate saved it. Solve it again."
        )
    better = {"estimated": _function(problem, Sum.of(solution.field, solution.correction), text)}
    if text in problem.exact:
        better["true"] = problem.exact[text]
    for kind, other in better.items():
        gap = partial(lambda x, other: _size(value(x) - other(x)), other=other)
        yield _quantity(problem, text, f"{kind} error of {text}", f"error of {text}", gap, is_error=True)


def residual(field: Field, equation: Equation, x: np.ndarray, normal: np.ndarray | None = None) -> np.ndarray:
    """Its left side less its right, in its own units."""
    return Reader([equation.formula]).evaluate(field, Points(x, normal))[0]


def residuals_of(solution: "Solution") -> Iterator[Quantity]:
    """One for each line that holds inside the domain: the length of its entries and parts, in whichever zone."""
    problem = solution.problem

    def values(parts: list[Equation], x: np.ndarray) -> np.ndarray:
        columns = {own.label: np.full(len(x), np.nan) for own in parts}
        for own in reversed(parts):  # A point on an interface belongs to the first zone.
            here = own.place.contains(x)
            columns[own.label][here] = residual(solution.field, own, x[here])
        first, *rest = columns.values()
        return _size(np.column_stack([first, *rest]) if rest else first)

    inside = (own for own in problem.equations if own.place.is_interior)
    for source, parts in groupby(inside, lambda own: own.source):
        label, axes = f"residual of equation {source + 1}", tuple(range(len(problem.coordinates)))
        yield Quantity(label, label, axes, partial(values, list(parts)), is_error=True, only_inside=True)


def vectors_in(problem: Problem) -> list[str]:
    """Runs of unknowns that are a vector in space, such as a velocity or a displacement.

    Names do not tell: `u` and `v` may be two species. The mark of a vector is that an equation holds its divergence,
    or a derivative of that. Its terms may share a factor that holds an unknown, as a density is.
    """
    space = [axis for axis, c in enumerate(problem.coordinates) if c.is_space]
    runs = [problem.unknowns[start : start + len(space)] for start in range(len(problem.unknowns) - len(space) + 1)]

    def has_divergence(formula: Formula, run: tuple[str, ...]) -> bool:
        rests = (
            {
                (*(order - (k == axis) for k, order in enumerate(read.orders)), slope if slope.node.degree else None)
                for read, slope in zip(formula.reads, formula.slopes, strict=True)
                if problem.components[read.component].name == name and read.orders[axis]
            }
            for name, axis in zip(run, space, strict=True)
        )
        return bool(set.intersection(*rests))

    return [
        f"[{', '.join(run)}]"
        for run in (runs if len(space) in (2, 3) else ())
        if any(has_divergence(own.formula, run) for own in problem.equations)
    ]

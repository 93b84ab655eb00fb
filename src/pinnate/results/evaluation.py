"""Expressions of a solution at the user's points."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pinnate.cores import own_threads
from pinnate.errors import ProblemError
from pinnate.fields import Field
from pinnate.geometry import Domain
from pinnate.language import Formula
from pinnate.language.nodes import axes_in, walk
from pinnate.language.source import did_you_mean
from pinnate.problem import Problem
from pinnate.problem.values import reads_outside
from pinnate.residuals import Points, Reader

BLOCK = 1 << 16  # points at a time, so that memory beyond the result does not grow with them
NODES = 24, 36, 54, 81, 120, 180  # tried in turn for integrals, of which the first three in three dimensions
SETTLED = 1e-9


def evaluate(problem: Problem, field: Field, expression: str, at: Mapping[str, ArrayLike]) -> np.ndarray:
    formulas, domain = problem.formulas(expression), problem.domain
    columns = _columns(problem, expression, formulas, at)
    with_normal, flat = any(formula.node.has_normal for formula in formulas.flat), list(formulas.flat)
    # An integral over the shape, or a function of x alone, has a value without a point of the shape being named.
    located = domain.shape is None or all(domain.coordinates[axis].name in at for axis in axes_in(domain.shape))
    limits = domain if located else Domain(domain.coordinates)
    result = np.full((columns[0].size, len(flat)), np.nan, complex if any(f.is_complex for f in flat) else float)
    size = BLOCK if not any(formula.node.height for formula in flat) else 256
    with own_threads(with_scipy=False):
        for start in range(0, len(result), size):
            x = np.stack([column.flat[start : start + size] for column in columns], axis=1)
            inside, block = limits.contains(x), result[start : start + size]
            points = Points(x, domain.normal(x) if with_normal else None)[inside]
            values = _values(problem, field, flat, points)
            for own, formula in zip(values, flat, strict=True):
                own[_undefined(domain, field, formula.with_nodes(6), points)] = np.nan
            block[inside] = values.T
    return result.reshape(columns[0].shape + formulas.shape)[()]


def _values(problem: Problem, field: Field, formulas: list[Formula], points: Points) -> np.ndarray:
    """Integrals take ever finer rules, until two agree."""
    values = Reader(formulas).evaluate(field, points)
    rules = NODES[1 : 3 if sum(c.is_space for c in problem.coordinates) > 2 else None]
    for nodes in rules if any(formula.node.height for formula in formulas) else ():
        earlier, values = values, Reader([formula.with_nodes(nodes) for formula in formulas]).evaluate(field, points)
        if not (np.abs(values - earlier) > SETTLED * np.abs(values).max(initial=0)).any():
            break
    return values


def _undefined(domain: Domain, field: Field, formula: Formula, points: Points) -> np.ndarray:
    """Where it needs an unknown outside the domain, or a table beyond its rows."""
    undefined = reads_outside(domain, formula, points.x, points.normal)
    for table in (node for node in walk([formula.node]) if node.op == "table" and node.degree and not node.bound):
        undefined = undefined | ~table.payload.covers(
            list(Reader(list(map(Formula, table.args))).evaluate(field, points))
        )
    return undefined


def _columns(problem: Problem, expression: str, formulas: np.ndarray, at: Mapping[str, ArrayLike]) -> list[np.ndarray]:
    names = [c.name for c in problem.coordinates]
    for name in at.keys() - names:
        raise ProblemError(
            f"`{name}` is not a coordinate.{did_you_mean(name, names)} The problem has {', '.join(names)}."
        )
    columns = []
    for axis, c in enumerate(problem.coordinates):
        if c.name not in at and any(
            f.node.axes >> axis & 1 or (f.node.has_normal and c.is_space) for f in formulas.flat
        ):
            raise ProblemError(f"`{expression}` depends on {c.name}: give it a value from {c.low:g} to {c.high:g}.")
        try:
            columns.append(np.asarray(at.get(c.name, c.low)).astype(float, casting="same_kind", copy=False))
        except (TypeError, ValueError):
            raise ProblemError(f"The values of {c.name} must be real numbers.") from None
    try:
        return list(np.broadcast_arrays(*columns))
    except ValueError:
        shapes = ", ".join(f"{name} {column.shape}" for name, column in zip(names, columns, strict=True))
        raise ProblemError(
            f"The coordinates' shapes do not broadcast: {shapes}. For a grid, use `x[:, None]`."
        ) from None

"""Refuse an equation that has no value at some of its points, whatever the unknowns are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain, Place
from pinnate.language import Formula, Read
from pinnate.language.formula import at_points
from pinnate.language.nodes import Node, axes_in, reads_in, walk
from pinnate.language.operations import Array
from pinnate.language.quadrature import sum_over
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation
from pinnate.problem.zones import point_text

_POINTS = 256
_CARRY_INFINITY = ("add", "sub", "neg", "mul")


def check_values(domain: Domain, equations: Sequence[Equation]) -> None:
    sample = cache(Place.sample)
    for equation in equations:
        coarse = replace(equation, formula=equation.formula.with_nodes(8))
        _check_equation(domain, coarse, *sample(equation.place, _POINTS))


def check_guess(domain: Domain, components: Sequence[Component], guess: Mapping[int, Formula]) -> None:
    for index, formula in guess.items():
        x, _ = domain.interior.sample(_POINTS)
        if (undefined := np.isnan(formula(x))).any():
            point = point_text(domain, x[undefined.argmax()])
            raise ProblemError(f"[guess] {components[index].unknown}: this is NaN (not a number) at {point}.")


def _check_equation(domain: Domain, equation: Equation, x: np.ndarray, normal: np.ndarray | None) -> None:
    low, high = (np.array([getattr(c, end) for c in domain.coordinates]) for end in ("low", "high"))
    ends = np.where(x - low < 1e-3 * (high - low), low, np.where(high - x < 1e-3 * (high - low), high, x))
    if fault := uncovered_table(equation.formula, np.where(domain.contains(ends)[:, None], ends, x), normal):
        raise equation.error(fault)
    faults = _faults(equation.formula, x, normal, lambda own: 0.0)
    # Close to a singular edge a sound coefficient may overflow, but only there.
    if np.isnan(faults).any() or np.isinf(faults).sum() > len(x) / 8 or _on_whole_patch(equation, x, faults):
        worst = int(np.isnan(faults).argmax() if np.isnan(faults).any() else faults.argmax())
        cause = (
            "is NaN (not a number) at {}. Look for a root or a logarithm of a negative number, or 0/0"
            if np.isnan(faults[worst])
            else "is infinite at {}. Look for a division by zero, or an overflow"
        ).format(point_text(domain, x[worst]))
        raise equation.error(f"a coefficient or source term {cause}. `where(...)` can give it another value there")
    if (outside := reads_outside(domain, equation.formula, x, normal)).any():
        raise equation.error(
            f"at {point_text(domain, x[outside.argmax()])}, this takes an unknown at a point outside the domain. "
            "Restrict its place, or give the value outside with `where`, as in `where(t < 1, 0, u(t=t-1))`"
        )


def reads_outside(domain: Domain, formula: Formula, x: np.ndarray, normal: np.ndarray | None) -> np.ndarray:
    """At which points the formula needs an unknown outside the domain. A branch that is not taken does not count."""
    if not any(read.at for read in formula.reads):
        return np.zeros(len(x), bool)
    return np.isnan(_faults(formula, x, normal, lambda own: np.where(_lands(domain, own, x, normal), 0, np.nan)))


def _on_whole_patch(equation: Equation, x: np.ndarray, faults: np.ndarray) -> bool:
    infinite = np.isinf(faults)
    on_patches = (infinite[patch.contains(x)] for patch in equation.place.patches)
    return bool(infinite.any()) and any(len(points) and points.all() for points in on_patches)


def _lands(domain: Domain, own: Read, x: np.ndarray, normal: np.ndarray | None) -> np.ndarray:
    """Whether the point that a read names is in the domain. A periodic coordinate wraps round."""
    moved, cube = own.points(x, normal), Domain(domain.coordinates)
    for axis, c in enumerate(domain.coordinates):
        if c.periodic and own.at:
            moved[..., axis] = c.low + (moved[..., axis] - c.low) % c.length
    # A constraint stands at any point, and a field of fewer coordinates has a value beside the shape too.
    is_whole = domain.shape is not None and all(axis in own.axes for axis in axes_in(domain.shape))
    return (
        (domain if is_whole and own.at else cube).contains(moved.reshape(-1, moved.shape[-1])).reshape(moved.shape[:-1])
    )


def uncovered_table(formula: Formula, x: np.ndarray, normal: np.ndarray | None, values: Sequence[Array] = ()) -> str:
    """What to say if the formula needs a table beyond its rows. With no `values`, only tables of the point count."""
    tables = [node for node in walk([formula.node]) if node.op == "table" and bool(node.degree) == bool(values)]
    for table in tables:
        leaves = reads_in(formula.node) if values else []
        known = at_points(walk(table.args), x, normal, leaves, values)
        args = np.broadcast_arrays(*(known[arg] for arg in table.args), x[:, 0])[:-1]
        beyond = ~table.payload.covers(args)
        if not values:  # a branch that is not taken does not count
            beyond &= np.isnan(_faults(formula, x, normal, lambda own: 0.0))
        if beyond.any():
            ranges = " and ".join(f"from {low:.6g} to {high:.6g}" for low, high in table.payload.ranges)
            needed = ", ".join(f"{arg[beyond][0]:.6g}" for arg in args)
            return (
                f"the table `{table.payload.name}` is needed at {needed}, but its rows go only {ranges}. A table is "
                "never extrapolated: add rows, or keep within them"
            )
    return ""


def _faults(formula: Formula, x: np.ndarray, normal: np.ndarray | None, of_read: Callable[[Read], Array]) -> np.ndarray:
    """At each point NaN or inf if the formula is surely so, and otherwise 0."""
    steps = walk([formula.node], lambda node: node.degree)
    known = at_points(walk(node for node in steps if not node.degree), x, normal, nodes=formula.nodes)
    faults: dict[Node, Array] = {}
    reads = dict(zip(reads_in(formula.node), formula.reads, strict=True))
    for node in steps:
        if not node.degree:
            faults[node] = np.where(np.isfinite(known[node]), 0.0, np.abs(known[node]))
            continue
        args = [faults[arg] for arg in node.args]
        if node.op == "read":
            fault = of_read(reads[node])
        elif node.op == "where" and not node.args[0].degree:
            fault = np.where(known[node.args[0]], args[1], args[2])
        elif node.op == "where":
            fault = np.fmin(args[1], args[2])
        elif node.op == "sum":
            fault = sum_over(args[0], node.payload)
        elif node.op in _CARRY_INFINITY:
            fault = sum(args)
        else:  # An infinite argument can give a finite value, as in u/cosh(1000*x).
            fault = np.where(np.isnan(sum(args)), np.nan, 0.0)
            if node.op == "div":
                fault = fault + args[0] + np.where(known.get(node.args[1], 1) == 0, np.inf, 0.0)
        faults[node] = fault
    return np.broadcast_to(faults[steps[-1]], len(x))

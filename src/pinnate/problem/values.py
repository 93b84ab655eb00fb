"""Refuse an equation that has no value at some of its points, whatever the unknowns are."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Box, Place
from pinnate.language import Formula
from pinnate.language.formula import at_points
from pinnate.language.nodes import Leaf, Node, walk
from pinnate.language.operations import Array
from pinnate.language.source import shorten
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation

_POINTS = 256
_CARRY_INFINITY = ("add", "sub", "neg", "mul")


def point_text(box: Box, point: np.ndarray) -> str:
    named = zip(box.coordinates, point, strict=True)
    return shorten(", ".join(f"{c.name} = {value:.6g}" for c, value in named), 200)


def check_values(box: Box, equations: Sequence[Equation]) -> None:
    sample = cache(Place.sample)
    for equation in equations:
        _check_equation(box, equation, *sample(equation.place, _POINTS))


def check_guess(box: Box, components: Sequence[Component], guess: Mapping[int, Formula]) -> None:
    for index, formula in guess.items():
        x, _ = box.interior.sample(_POINTS)
        if (undefined := np.isnan(formula(x))).any():
            point = point_text(box, x[undefined.argmax()])
            raise ProblemError(f"[guess] {components[index].unknown}: this is NaN (not a number) at {point}.")


def _check_equation(box: Box, equation: Equation, x: np.ndarray, normal: np.ndarray | None) -> None:
    faults = _faults(equation.formula, x, normal, lambda leaf: 0.0)
    # Close to a singular edge a sound coefficient may overflow, but only there.
    if np.isnan(faults).any() or np.isinf(faults).sum() > len(x) / 8 or _on_whole_patch(equation, x, faults):
        worst = int(np.isnan(faults).argmax() if np.isnan(faults).any() else faults.argmax())
        cause = (
            "is NaN (not a number) at {}. Look for a root or a logarithm of a negative number, or 0/0"
            if np.isnan(faults[worst])
            else "is infinite at {}. Look for a division by zero, or an overflow"
        ).format(point_text(box, x[worst]))
        raise equation.error(f"a coefficient or source term {cause}. `where(...)` can give it another value there")
    if (outside := reads_outside(box, equation.formula, x, normal)).any():
        raise equation.error(
            f"at {point_text(box, x[outside.argmax()])}, this takes an unknown at a point outside the domain. "
            "Restrict its place, or give the value outside with `where`, as in `where(t < 1, 0, u(t=t-1))`"
        )


def reads_outside(box: Box, formula: Formula, x: np.ndarray, normal: np.ndarray | None) -> np.ndarray:
    """At which points the formula needs an unknown outside the domain. A branch that is not taken does not count."""
    if not any(read.at for read in formula.reads):
        return np.zeros(len(x), bool)
    return np.isnan(_faults(formula, x, normal, lambda leaf: np.where(_lands(box, leaf, x), 0, np.nan)))


def _on_whole_patch(equation: Equation, x: np.ndarray, faults: np.ndarray) -> bool:
    infinite = np.isinf(faults)
    on_patches = (infinite[patch.contains(x)] for patch in equation.place.patches)
    return bool(infinite.any()) and any(len(points) and points.all() for points in on_patches)


def _lands(box: Box, leaf: Leaf, x: np.ndarray) -> np.ndarray:
    """Whether the point that a read names is in the domain. A periodic coordinate wraps round."""
    moved = x.copy()
    for axis, position in leaf.at:
        if not box.coordinates[axis].periodic:
            moved[:, axis] = Formula(position)(x)
    return box.contains(moved)


def _faults(formula: Formula, x: np.ndarray, normal: np.ndarray | None, of_read: Callable[[Leaf], Array]) -> np.ndarray:
    """At each point NaN or inf if the formula is surely so, and otherwise 0."""
    steps = walk([formula.node], lambda node: node.degree)
    known = at_points(walk(node for node in steps if not node.degree), x, normal)
    faults: dict[Node, Array] = {}
    for node in steps:
        if not node.degree:
            faults[node] = np.where(np.isfinite(known[node]), 0.0, np.abs(known[node]))
            continue
        args = [faults[arg] for arg in node.args]
        if node.op == "read":
            fault = of_read(node.payload)
        elif node.op == "where" and not node.args[0].degree:
            fault = np.where(known[node.args[0]], args[1], args[2])
        elif node.op == "where":
            fault = np.fmin(args[1], args[2])
        elif node.op in _CARRY_INFINITY:
            fault = sum(args)
        else:  # An infinite argument can give a finite value, as in u/cosh(1000*x).
            fault = np.where(np.isnan(sum(args)), np.nan, 0.0)
            if node.op == "div":
                fault = fault + args[0] + np.where(known.get(node.args[1], 1) == 0, np.inf, 0.0)
        faults[node] = fault
    return np.broadcast_to(faults[steps[-1]], len(x))

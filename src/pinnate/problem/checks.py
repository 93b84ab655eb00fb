"""Refuse, before training, a problem whose equations show that it has no solution or many.

A wrong refusal blocks a sound problem, while a missed one is still caught by the solver, which measures how well the
solution is determined. So every check keeps silent unless it is sure.
"""

from collections.abc import Sequence

from pinnate.errors import ProblemError
from pinnate.geometry import Box
from pinnate.language import algebra
from pinnate.language.calculus import partials
from pinnate.language.nodes import ZERO, Node, reads_in
from pinnate.language.source import shorten
from pinnate.problem.clashes import check_clashes
from pinnate.problem.conditions import check_conditions
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation
from pinnate.problem.inflow import check_inflow
from pinnate.problem.solvability import check_solvability
from pinnate.problem.values import check_values, point_text

_REGIONS = 8


def check(box: Box, components: Sequence[Component], equations: Sequence[Equation], wanted: Sequence[Node]) -> None:
    """`wanted` holds the expressions of a table of tolerances, and is empty if every unknown is wanted."""
    check_values(box, equations)
    _check_used(components, equations)
    _check_enough(box, components, equations)
    check_clashes(box, equations)
    check_conditions(box, components, equations)
    check_inflow(box, components, equations)
    check_solvability(box, equations)
    _check_levels(box, components, equations, wanted)


def _check_used(components: Sequence[Component], equations: Sequence[Equation]) -> None:
    used = {read.component for equation in equations for read in equation.formula.reads}
    for index, component in enumerate(components):
        if index not in used:
            key = "unknowns" if component.name == component.unknown else "complex"
            raise ProblemError(
                f"`{component.name}` appears in no equation, so it is not determined. "
                f"Add an equation for it, or remove `{component.unknown}` from `{key}`."
            )


def _check_enough(box: Box, components: Sequence[Component], equations: Sequence[Equation]) -> None:
    """Throughout the domain, each field of all the coordinates needs an equation of its own."""
    fields = [i for i, component in enumerate(components) if len(component.axes) == len(box.coordinates)]
    inside = [equation for equation in equations if equation.place.is_interior]
    partial = list({equation.place: None for equation in inside if equation.place != box.interior})
    if any(read.at for equation in inside for read in equation.formula.reads):
        partial = []  # An equation in one part may then govern another.
    x, _ = box.interior.sample(64)
    holds = {place: place.contains(x) for place in partial}
    regions = {tuple(mask[i] for mask in holds.values()): i for i in range(len(x))}
    for i in list(regions.values())[:_REGIONS]:
        here = [equation for equation in inside if equation.place not in holds or holds[equation.place][i]]
        if short := _unmatched(fields, here):
            names = shorten(", ".join(f"`{components[field].name}`" for field in short), 200)
            count = {1: "no equation holds", 2: "only one equation holds"}.get(len(short))
            where = f"near {point_text(box, x[i])}" if partial else "inside the domain"
            raise ProblemError(
                f"too few equations: {count or f'only {len(short) - 1} equations hold'} {where} for {names}, so the "
                "solution is not determined. Each unknown needs one equation that holds everywhere."
            )


def _unmatched(fields: list[int], equations: list[Equation]) -> list[int]:
    """Some fields that appear in one equation fewer than their number, by augmenting paths; empty if none do."""
    appears: dict[int, set[int]] = {field: set() for field in fields}
    for index, equation in enumerate(equations):
        for read in equation.formula.reads:
            appears.get(read.component, set()).add(index)
    field_of: dict[int, int] = {}
    equation_of: dict[int, int] = {}
    for start in fields:
        reached_from: dict[int, int] = {}
        queue = [start]
        for field in queue:
            new = appears[field] - reached_from.keys()
            reached_from |= dict.fromkeys(new, field)
            if (free := min(new - field_of.keys(), default=None)) is not None:
                break
            queue += [field_of[index] for index in new]
        else:
            return sorted(queue)
        while free is not None:
            field = field_of[free] = reached_from[free]
            equation_of[field], free = free, equation_of.get(field)
    return []


def _check_levels(
    box: Box, components: Sequence[Component], equations: Sequence[Equation], wanted: Sequence[Node]
) -> None:
    """Refuse an unknown to which any constant can be added, unless nothing that the user wants depends on that."""
    pinned: set[int] = set()
    for equation in equations:
        pinned |= _levels_in(equation.formula.node, pinned)
    felt = {index for node in wanted for index in _levels_in(node, set())}
    for index, component in enumerate(components):
        if index not in pinned and (index in felt or not wanted):
            space = [c for axis in component.axes if not (c := box.coordinates[axis]).is_time]
            pin = " and ".join(f"{c.name} = {c.low:.12g}" for c in space or [box.coordinates[component.axes[0]]])
            raise ProblemError(
                f"`{component.name}` is determined only up to a constant: adding any constant to it changes no "
                f"equation, so the solution is not unique. Fix its level, as in `{component.name} = 0 on "
                f"{shorten(pin)}`."
            )


def _levels_in(node: Node, skip: set[int]) -> set[int]:
    """The components whose level may change the value. That of `u` leaves `u(x=0) - u(x=1)` as it is."""
    values: dict[int, list[Node]] = {}
    for leaf in reads_in(node):
        if not any(leaf.payload.orders) and leaf.payload.component not in skip:
            values.setdefault(leaf.payload.component, []).append(leaf)
    if node.degree > 1 or all(len(leaves) == 1 for leaves in values.values()):
        return set(values)
    slopes = partials(node)
    return {index for index, leaves in values.items() if algebra.total(slopes[leaf] for leaf in leaves) is not ZERO}

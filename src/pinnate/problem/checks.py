"""Refuse, before training, a problem whose equations show that it has no solution or many.

A wrong refusal blocks a sound problem, while a missed one is still caught by the solver, which measures how well the
solution is determined. So every check keeps silent unless it is sure.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.language import Formula, algebra
from pinnate.language.calculus import partials
from pinnate.language.nodes import ZERO, Node, reads_in
from pinnate.language.source import shorten
from pinnate.problem.clashes import check_clashes
from pinnate.problem.conditions import check_conditions
from pinnate.problem.equations import Equation
from pinnate.problem.identifiability import check_combinations, check_switches
from pinnate.problem.inflow import check_inflow
from pinnate.problem.solvability import check_solvability
from pinnate.problem.values import check_values
from pinnate.problem.zones import point_text

if TYPE_CHECKING:
    from pinnate.problem.problem import Problem

_REGIONS = 8


def check(problem: "Problem", wanted: Sequence[Node]) -> None:
    """`wanted` holds the expressions of a table of tolerances, and is empty if every unknown is wanted."""
    domain, components, equations = problem.domain, problem.components, problem.equations
    check_values(domain, equations)
    _check_seams(problem)
    _check_used(problem)
    check_clashes(domain, equations)
    if not problem.data:  # Measurements can stand in for equations and conditions.
        _check_enough(problem)
        _check_driven(problem)
        check_conditions(domain, components, equations)
        check_inflow(domain, components, equations)
    check_solvability(domain, equations)
    _check_levels(problem, wanted)
    if problem.constants:
        check_switches(domain, equations)
        check_combinations(problem.constants, equations, problem.data)


def _formulas(problem: "Problem") -> list[Formula]:
    return [*(equation.formula for equation in problem.equations), *(series.formula for series in problem.data)]


def _check_seams(problem: "Problem") -> None:
    """A shape must be the same at the two ends of a periodic coordinate."""
    domain = problem.domain
    for axis, c in enumerate(domain.coordinates):
        if c.periodic and domain.shape:
            x = Domain(domain.coordinates).slice({axis: c.low}).sample(4096)[0]
            ends = [
                np.where(np.arange(x.shape[1]) == axis, at, x)
                for at in (c.low + 1e-7 * c.length, c.high - 1e-7 * c.length)
            ]
            if (unlike := domain.contains(ends[0]) != domain.contains(ends[1])).sum() > 2:
                raise ProblemError(
                    f"`shape`: it differs at the two ends of the periodic `{c.name}`, as at "
                    f"{point_text(domain, x[unlike.argmax()])}. A hole that crosses one end needs a copy at the other."
                )


def _check_used(problem: "Problem") -> None:
    used = {read.component for formula in _formulas(problem) for read in formula.reads}
    for index, component in enumerate(problem.components):
        if index in used:
            continue
        if component.zone is not None and any(problem.components[k].name == component.name for k in used):
            zone = problem.partition.zones[component.zone]
            place = f" in {zone.region}" if zone.region else " in ..."
            raise ProblemError(
                f"`{component.name}` appears in no equation in {zone.name}, so it is not determined there. Add one, "
                f"such as `{component.unknown} = 0{place}`."
            )
        key = "[find]" if not component.axes else "`unknowns`" if component.name == component.unknown else "`complex`"
        raise ProblemError(
            f"`{component.name}` appears in no equation, so it is not determined. "
            f"Add an equation for it, or remove `{component.unknown}` from {key}."
        )


def _check_driven(problem: "Problem") -> None:
    """Refuse constants to find in equations that zero satisfies, as in an eigenvalue problem with no normalisation."""
    guesses = {constant.index: constant.guess or 1.0 for constant in problem.constants}
    for equation in problem.equations if guesses else ():
        x, normal = equation.place.sample(64)
        values = [np.full(len(x), guesses.get(read.component, 0.0)) for read in equation.formula.reads]
        if equation.formula.with_nodes(8)(x, values, normal).any():
            return
    if guesses:
        name, constant = problem.unknowns[0], problem.constants[0].name
        raise ProblemError(
            f"{name} = 0 satisfies every equation whatever `{constant}` is, so the solution is not unique. For an "
            f"eigenvalue, add a normalisation such as `integral({name}^2) = 1`. Otherwise add measurements."
        )


def _check_enough(problem: "Problem") -> None:
    """Throughout the domain, each field of all the coordinates needs an equation of its own."""
    domain, components = problem.domain, problem.components
    inside = [equation for equation in problem.equations if equation.place.is_interior]
    partial = list({equation.place: None for equation in inside if equation.place != domain.interior})
    if any(read.at for equation in inside for read in equation.formula.reads):
        partial = []  # An equation in one part may then govern another.
    for number, zone in enumerate(problem.partition.zones):
        whole = [len(c.axes) == len(domain.coordinates) and c.zone in (None, number) for c in components]
        x, _ = zone.domain.interior.sample(64)
        holds = {place: place.contains(x) for place in partial}
        regions = {tuple(mask[i] for mask in holds.values()): i for i in range(len(x))}
        for i in list(regions.values())[:_REGIONS]:
            here = [equation for equation in inside if equation.place not in holds or holds[equation.place][i]]
            if short := unmatched(np.flatnonzero(whole).tolist(), here):
                names = shorten(", ".join(f"`{components[field].name}`" for field in short), 200)
                count = {1: "no equation holds", 2: "only one equation holds"}.get(len(short))
                where = f"near {point_text(domain, x[i])}" if partial else "inside the domain"
                raise ProblemError(
                    f"too few equations: {count or f'only {len(short) - 1} equations hold'} {where} for {names}, so "
                    "the solution is not determined. Each unknown needs one equation that holds everywhere, or data."
                )


def unmatched(fields: list[int], equations: list[Equation]) -> list[int]:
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


def _check_levels(problem: "Problem", wanted: Sequence[Node]) -> None:
    """Refuse an unknown to which any constant can be added, unless nothing that the user wants depends on that."""
    names, pinned = [component.name for component in problem.components], set[str]()
    for formula in _formulas(problem):
        pinned |= _levels_in(formula.node, names, pinned)
    felt = {name for node in wanted for name in _levels_in(node, names, set())}
    for component in problem.components:
        if component.name not in pinned and (component.name in felt or not wanted):
            along = [c for axis in component.axes if not (c := problem.coordinates[axis]).is_parameter]
            pin = " and ".join(f"{c.name} = {c.low:.12g}" for c in [c for c in along if c.is_space] or along)
            fix = (
                f"{component.name} = 0 on {shorten(pin)}"
                if not problem.domain.shape
                else f"integral({component.name}) = 0"
            )
            raise ProblemError(
                f"`{component.name}` is determined only up to a constant: adding any constant to it changes no "
                f"equation, so the solution is not unique. Fix its level, as in `{fix}`."
            )


def _levels_in(node: Node, names: Sequence[str], skip: set[str]) -> set[str]:
    """The unknowns whose level may change the value. That of `u` leaves `u(x=0) - u(x=1)` as it is."""
    values: dict[str, list[Node]] = {}
    for leaf in reads_in(node):
        if not any(leaf.payload.orders) and (name := names[leaf.payload.component]) not in skip:
            values.setdefault(name, []).append(leaf)
    if node.degree > 1 or all(len(leaves) == 1 for leaves in values.values()):
        return set(values)
    slopes = partials(node)
    return {name for name, leaves in values.items() if algebra.total(slopes[leaf] for leaf in leaves) is not ZERO}

"""The problem as understood, in plain text."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from pinnate.geometry import Coordinate, Domain, Place
from pinnate.language import Scope
from pinnate.language.callables import PythonFunction
from pinnate.language.definitions import Tabulated
from pinnate.language.nodes import reads_in
from pinnate.language.shapes import is_shape
from pinnate.language.source import shorten
from pinnate.language.tensors import kind
from pinnate.problem.declarations import Constant
from pinnate.problem.equations import Equation
from pinnate.problem.measurements import Series

if TYPE_CHECKING:
    from pinnate.problem.problem import Problem

MOST_PARTS = 40  # of the boundary, listed one by one


def describe(problem: "Problem", scope: Scope, shape: str) -> str:
    domain, equations = problem.domain, problem.equations
    own = [equation for equation in equations if equation.source >= 0]
    regional = [name for name in scope.definitions if name.startswith("[regions.")]
    sections = {
        "Coordinates": [_coordinate(c) for c in domain.coordinates] + [f"within {shorten(shape, 200)}"] * bool(shape),
        "Unknowns": [
            f"{unknown.name}({_names(domain, unknown.axes)})" + ", complex" * unknown.is_complex
            for unknown in scope.declared
            if unknown.axes
        ],
        "Constants to find": [_constant(constant) for constant in problem.constants],
        "Definitions": [
            line for name in scope.definitions if name not in regional for line in _definition(name, scope)
        ],
        "Regions": [line for name in regional for line in _definition(name, scope)],
        "Equations": [line for _, parts in groupby(own, lambda e: e.source) for line in _line(domain, list(parts))],
        "Implied on interfaces": list(dict.fromkeys(e.text for e in equations if e.source < 0)),
        "Data": [_series(series) for series in problem.data],
        "Conditions on each face": [*_boundary(problem), *_other_faces(domain, own)],
    }
    blocks = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    return "\n\n".join([problem.title, *blocks] if problem.title else blocks)


def _names(domain: Domain, axes: Sequence[int]) -> str:
    return ", ".join(domain.coordinates[axis].name for axis in axes)


def _coordinate(c: Coordinate) -> str:
    kinds = ", time" * c.is_time + ", periodic" * c.periodic + ", parameter" * c.is_parameter
    return f"{c.name} from {c.low:.12g} to {c.high:.12g}{kinds}"


def _constant(own: Constant) -> str:
    bounds = [f", at {side} {end:.12g}" for side, end in (("least", own.low), ("most", own.high)) if math.isfinite(end)]
    return f"{own.name}, first guess {own.guess:.12g}{''.join(bounds)}"


def _definition(key: str, scope: Scope) -> Iterator[str]:
    definition, name = scope.definitions[key], key.removeprefix("[define] ").replace("[regions.", "").replace("]", ":")
    if isinstance(definition, PythonFunction):
        yield f"{name} = a Python function of ({', '.join(definition.parameters)})"
    elif isinstance(definition, Tabulated):
        ranges = zip(definition.parameters, definition.lookup.ranges, strict=True)
        yield f"{name} = a table by " + " and ".join(f"{by} from {low:.6g} to {high:.6g}" for by, (low, high) in ranges)
    elif isinstance(definition, str):
        scope.resolve(key)
        value, text = scope.lookup(key), shorten(definition, 200)
        node = value.flat[0]
        if value.ndim or node.is_condition:
            yield f"{name} = {text}, {'a shape' if is_shape(node) else kind(value)}"
        else:
            is_worked_out = node.is_literal and text.strip("0123456789.e+-") != ""
            yield f"{name} = {text}" + (f" = {node.payload:.12g}" if is_worked_out else "")


def _line(domain: Domain, parts: list[Equation]) -> list[str]:
    """One line of the user's, from its real scalar parts."""
    nodes = [part.formula.node for part in parts]
    leaves = [leaf.payload for leaf in reads_in(*nodes)]
    facts = list({shorten(part.place.text): None for part in parts})
    order = max(sum(leaf.orders) for leaf in leaves)
    by_axis = [(c.name, max(leaf.orders[axis] for leaf in leaves)) for axis, c in enumerate(domain.coordinates)]
    detail = shorten(", ".join(f"{highest} in {name}" for name, highest in by_axis if highest))
    facts.append(f"order {order} ({detail})" if order else "no derivatives")
    facts.append("linear" if all(part.formula.linear for part in parts) else "nonlinear")
    if (count := len({part.label for part in parts})) > 1:
        facts.append(f"{count} real equations")
    return [f"{parts[0].source + 1}. {shorten(parts[0].text, 200)}", "     " + "; ".join(facts)]


def _series(series: Series) -> str:
    facts = [f"{len(series.values):,} values", f"noise {series.noise:.3g}" if series.noise else "noise to be estimated"]
    facts += [f"{series.blanks:,} blank"] * bool(series.blanks)
    facts += [f"columns not used: {shorten(', '.join(series.ignored))}"] * bool(series.ignored)
    return f"{series.label}: {'; '.join(facts)}"


def conditions_on(problem: "Problem", part: Place) -> dict[int, bool]:
    """The user's lines that hold on a part of the boundary, by number, each with whether it holds on all of it."""
    x, held = part.sample(128)[0], dict[int, list[Place]]()
    for equation in problem.equations:
        if equation.source >= 0 and not equation.place.is_interior:
            held.setdefault(equation.source + 1, []).append(equation.place)
    reached = {
        number: [any(own) for own in zip(*(p.contains(x) for p in places), strict=True)]
        for number, places in held.items()
    }
    small = {
        n
        for n, places in held.items()
        for p in places
        for own in p.patches
        if own.dimension == part.patches[0].dimension and part.contains(Place((own,)).sample(8)[0]).any()
    }
    return {number: all(own) for number, own in reached.items() if any(own) or number in small}


def _listed(sources: dict[int, bool]) -> list[str]:
    return [f"equation {source}" + " (in part)" * (not whole) for source, whole in sources.items()]


def _boundary(problem: "Problem") -> Iterator[str]:
    parts = problem.domain.boundary_parts()
    sources = {
        words: conditions_on(problem, part)
        for words, part in parts[: MOST_PARTS if len(problem.equations) < 200 else 0]
    }
    yield from (f"{words}: {', '.join(_listed(own)) or 'none'}" for words, own in sources.items())
    if len(parts) > len(sources):
        yield f"and {len(parts) - len(sources):,} more parts"
    faces = [equation.place for equation in problem.equations if not equation.place.is_interior]
    bare = [words for words, _ in problem.domain.uncovered(faces) if sources.get(words, True)]
    yield from (f"no condition on {words}" for words in bare[:MOST_PARTS])


def _other_faces(domain: Domain, equations: Sequence[Equation]) -> Iterator[str]:
    """The ends of time and of periodic coordinates."""
    for axis, c in enumerate(domain.coordinates):
        for end in (c.low, c.high) if c.periodic or c.is_time else ():
            faces = [e for e in equations if any(patch.fixed == ((axis, end),) for patch in e.place.patches)]
            listed = [f"equation {source + 1}" for source in dict.fromkeys(e.source for e in faces)]
            if listed or not (c.is_time and end == c.high):
                yield f"{c.name} = {end:.12g}: {', '.join(['periodic'] * c.periodic + listed) or 'none'}"

"""The problem as understood, in plain text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, groupby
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
from pinnate.problem.placement import lines_on, places_by_line

if TYPE_CHECKING:
    from pinnate.problem.problem import Problem

MOST_PARTS = 40  # of the boundary, listed one by one


def describe(problem: "Problem", scope: Scope, shape: str) -> str:
    domain, places = problem.domain, places_by_line(problem.equations)
    own = [equation for equation in problem.equations if equation.source >= 0]
    regional = [name for name in scope.definitions if name.startswith("[regions.")]
    sections = {
        "Coordinates": [coordinate_text(c) for c in domain.coordinates]
        + [f"within {shorten(shape, 200)}"] * bool(shape),
        "Unknowns": [
            f"{unknown.name}({_names(domain, unknown.axes)})" + ", complex" * unknown.is_complex
            for unknown in scope.declared
            if unknown.axes
        ],
        "Constants to find": [constant_text(constant) for constant in problem.constants],
        "Definitions": [
            line for name in scope.definitions if name not in regional for line in _definition(name, scope)
        ],
        "Regions": [line for name in regional for line in _definition(name, scope)],
        "Equations": [line for _, parts in groupby(own, lambda e: e.source) for line in _line(domain, list(parts))],
        "Implied on interfaces": implied(problem),
        "Data": [series_text(series) for series in problem.data],
        "Conditions on each face": [*_boundary(domain, places), *_other_faces(domain, places)],
    }
    blocks = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    return "\n\n".join([problem.title, *blocks] if problem.title else blocks)


def bare_boundary(problem: "Problem") -> str:
    """A sentence on a part of the boundary that has no condition, if the equations are of a kind that needs one."""
    space = [c.is_space for c in problem.coordinates]
    reads = (read for equation in problem.equations for read in equation.formula.reads)
    if problem.data or all(sum(compress(read.orders, space)) < 2 for read in reads):
        return ""
    for words, _ in problem.domain.uncovered(places_by_line(problem.equations).values()):
        return f" No condition holds on {words}, so the solution may not be determined."
    return ""


def implied(problem: "Problem") -> list[str]:
    """The conditions that join the zones, which the user did not write."""
    return list(dict.fromkeys(equation.text for equation in problem.equations if equation.source < 0))


def _names(domain: Domain, axes: Sequence[int]) -> str:
    return ", ".join(domain.coordinates[axis].name for axis in axes)


def coordinate_text(c: Coordinate) -> str:
    kinds = ", time" * c.is_time + ", periodic" * c.periodic + ", parameter" * c.is_parameter
    return f"{c.name} from {c.low:.12g} to {c.high:.12g}{kinds}"


def constant_text(own: Constant) -> str:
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


def series_text(series: Series) -> str:
    facts = [f"{len(series.values):,} values", f"noise {series.noise:.3g}" if series.noise else "noise to be estimated"]
    facts += [f"{series.blanks:,} blank"] * bool(series.blanks)
    facts += [f"columns not used: {shorten(', '.join(series.ignored))}"] * bool(series.ignored)
    return f"{series.label}: {'; '.join(facts)}"


def _numbered(lines: Mapping[int, bool]) -> str:
    numbers = [f"{number}" + " (in part)" * (not is_whole) for number, is_whole in lines.items()]
    return f"equation{'s' * (len(numbers) > 1)} {', '.join(numbers)}" if numbers else ""


def _boundary(domain: Domain, places: Mapping[int, Place]) -> Iterator[str]:
    """Each part with its lines; and then what has none, unless that is a whole part already listed."""
    parts = domain.boundary_parts()
    listed = parts[:MOST_PARTS]
    lines = lines_on([part.patches[0] for _, part in listed], places)
    held = {words: own for (words, _), own in zip(listed, lines, strict=True)}
    yield from (f"{words}: {_numbered(own) or 'none'}" for words, own in held.items())
    if len(parts) > len(listed):
        yield f"and {len(parts) - len(listed):,} more parts"
    bare = [words for words, _ in domain.uncovered(places.values()) if held.get(words, True)]
    yield from (f"no condition on {words}" for words in bare[:MOST_PARTS])
    if len(bare) > MOST_PARTS:
        yield f"and none on {len(bare) - MOST_PARTS:,} more parts"


def _other_faces(domain: Domain, places: Mapping[int, Place]) -> Iterator[str]:
    """The ends of time and of periodic coordinates."""
    for axis, c in enumerate(domain.coordinates):
        for end in (c.low, c.high) if c.periodic or c.is_time else ():
            lines = {n: True for n, place in places.items() if any(p.fixed == ((axis, end),) for p in place.patches)}
            if lines or not (c.is_time and end == c.high):
                facts = ["periodic"] * c.periodic + [_numbered(lines)] * bool(lines)
                yield f"{c.name} = {end:.12g}: {', '.join(facts) or 'none'}"

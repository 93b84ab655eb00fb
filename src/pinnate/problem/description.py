"""The problem as understood, in plain text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from pinnate.geometry import Box, Coordinate
from pinnate.language import Scope
from pinnate.language.nodes import reads_in
from pinnate.language.source import shorten
from pinnate.language.tensors import kind
from pinnate.problem.equations import Equation


def describe(title: str, box: Box, scope: Scope, equations: Sequence[Equation]) -> str:
    sections = {
        "Coordinates": [_coordinate(c) for c in box.coordinates],
        "Unknowns": [
            f"{unknown.name}({_names(box, unknown.axes)})" + ", complex" * unknown.is_complex
            for unknown in scope.unknowns.values()
        ],
        "Definitions": [_definition(name, scope) for name in scope.definitions],
        "Equations": [line for _, parts in groupby(equations, lambda e: e.source) for line in _line(box, list(parts))],
        "Conditions on each face": list(_faces(box, equations)),
    }
    blocks = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    return "\n\n".join([title, *blocks] if title else blocks)


def _names(box: Box, axes: Sequence[int]) -> str:
    return ", ".join(box.coordinates[axis].name for axis in axes)


def _coordinate(c: Coordinate) -> str:
    return f"{c.name} from {c.low:.12g} to {c.high:.12g}" + ", time" * c.is_time + ", periodic" * c.periodic


def _definition(name: str, scope: Scope) -> str:
    definition = scope.definitions[name]
    if not isinstance(definition, str):
        return f"{name} = a Python function of ({', '.join(definition.parameters)})"
    scope.resolve(name)
    value, text = scope.lookup(name), shorten(definition, 200)
    node = value.flat[0]
    if value.ndim or node.is_condition:
        return f"{name} = {text}, {kind(value)}"
    is_worked_out = node.is_literal and text.strip("0123456789.e+-") != ""
    return f"{name} = {text}" + (f" = {node.payload:.12g}" if is_worked_out else "")


def _line(box: Box, parts: list[Equation]) -> list[str]:
    """One line of the user's, from its real scalar parts."""
    nodes = [part.formula.node for part in parts]
    leaves = [leaf.payload for leaf in reads_in(*nodes)]
    facts = list({shorten(part.place.text): None for part in parts})
    order = max(sum(leaf.orders) for leaf in leaves)
    by_axis = [(c.name, max(leaf.orders[axis] for leaf in leaves)) for axis, c in enumerate(box.coordinates)]
    detail = shorten(", ".join(f"{highest} in {name}" for name, highest in by_axis if highest))
    facts.append(f"order {order} ({detail})" if order else "no derivatives")
    facts.append("linear" if all(part.formula.linear for part in parts) else "nonlinear")
    if len(parts) > 1:
        facts.append(f"{len(parts)} real equations")
    return [f"{parts[0].source + 1}. {shorten(parts[0].text, 200)}", "     " + "; ".join(facts)]


def _faces(box: Box, equations: Sequence[Equation]) -> Iterator[str]:
    on_face: dict[tuple[tuple[int, float], ...], dict[int, bool]] = {}
    for equation in equations:
        for patch in equation.place.patches:
            if len(patch.fixed) == 1:
                free = [(axis, box.coordinates[axis]) for axis in patch.free]
                whole = not patch.mask and all((patch.low[i], patch.high[i]) == (c.low, c.high) for i, c in free)
                on_face.setdefault(patch.fixed, {})[equation.source + 1] = whole
    for axis, c in enumerate(box.coordinates):
        for end in (c.low, c.high):
            sources = on_face.get(((axis, end),), {})
            listed = [f"equation {source}" + " (in part)" * (not whole) for source, whole in sources.items()]
            if listed or not (c.is_time and end == c.high):
                yield f"{c.name} = {end:.12g}: {', '.join(['periodic'] * c.periodic + listed) or 'none'}"

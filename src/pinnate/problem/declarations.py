"""The names that a problem declares: its coordinates, unknowns and definitions."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from pinnate.errors import ProblemError
from pinnate.geometry import Box, Coordinate
from pinnate.language import Scope, Source, Unknown
from pinnate.language.source import did_you_mean, shorten
from pinnate.language.tokens import NAME
from pinnate.problem.keys import Keys

_DECLARATION = re.compile(rf"({NAME})\s*(?:\((.*)\))?", re.DOTALL)


@dataclass(frozen=True)
class Component:
    """A real scalar field: an unknown, or one part of a complex one. It varies along `axes`."""

    name: str
    unknown: str
    axes: tuple[int, ...]


def declare(keys: Keys) -> tuple[Box, Scope]:
    unknowns = _unknowns(keys)
    names = list(keys.domain)
    _require_listed("complex", keys.complex, [unknown.name for unknown in unknowns], "unknowns")
    _require_listed("periodic", keys.periodic, names, "coordinates")
    constants = Scope(names, unknowns, keys.define)
    _check_names(constants, {"[domain]": names, "`unknowns`": [u.name for u in unknowns], "[define]": keys.define})
    box = Box(tuple(_coordinate(name, ends, name in keys.periodic, constants) for name, ends in keys.domain.items()))
    return box, Scope(names, unknowns, keys.define, [(c.low, c.high) for c in box.coordinates])


def components_of(unknowns: Iterable[Unknown]) -> tuple[Component, ...]:
    return tuple(Component(name, unknown.name, unknown.axes) for unknown in unknowns for name in unknown.components)


def _require_listed(key: str, given: Iterable[str], known: list[str], what: str) -> None:
    for name in given:
        if name not in known:
            hint = did_you_mean(name, known) or f" They are {shorten(', '.join(known))}."
            raise ProblemError(f"`{key}`: `{shorten(name)}` is not one of the {what}.{hint}")


def _unknowns(keys: Keys) -> list[Unknown]:
    coordinates = list(keys.domain)
    unknowns, first = [], 0
    for text in keys.unknowns:
        match = _DECLARATION.fullmatch(text)
        if match is None:
            raise Source(text, "`unknowns`").error('each entry is one name, as in ["u", "v"] or ["k(x)"]')
        name, listed = match.groups()
        if listed is not None and not listed.strip():
            raise Source(text, "`unknowns`").error("name a coordinate: this version does not support unknown constants")
        names = coordinates if listed is None else [part.strip() for part in listed.split(",")]
        _require_listed("unknowns", names, coordinates, "coordinates")
        if len(set(names)) < len(names):
            raise Source(text, "`unknowns`").error("a coordinate is named twice")
        unknowns.append(Unknown(name, tuple(sorted(map(coordinates.index, names))), first, name in keys.complex))
        first += 1 + unknowns[-1].is_complex
    return unknowns


def _check_names(scope: Scope, sections: dict[str, Iterable[str]]) -> None:
    seen: dict[str, str] = {}
    for section, names in sections.items():
        for name in names:
            if not re.fullmatch(NAME, name) or name == "not":
                raise ProblemError(
                    f"{section}: `{shorten(name)}` cannot be a name. Use letters, digits and `_`, with a letter first "
                    "and no arguments."
                )
            if name in seen:
                raise ProblemError(f"`{name}` is declared twice, in {seen[name]} and in {section}. Rename one.")
            if derivative := scope.subscripts(name):
                raise ProblemError(
                    f"{section}: `{name}` also reads as a derivative of `{derivative[0].name}`. Rename it."
                )
            seen[name] = section


def _coordinate(name: str, ends: list[str], periodic: bool, scope: Scope) -> Coordinate:
    low, high = (scope.number(Source(end, f"[domain] {name}")) for end in ends)
    if low >= high:
        fix = f"Its ends are reversed: write [{high:.15g}, {low:.15g}]." if low > high else "This one is empty."
        raise ProblemError(f"[domain] {name}: a range is [low, high], with low less than high. {fix}")
    if not math.isfinite(high - low):
        raise ProblemError(f"[domain] {name}: the length of this range is not finite in float64.")
    if high - low < max(1e-14 * max(abs(low), abs(high)), 1e-300):
        raise ProblemError(f"[domain] {name}: this range is too narrow for float64. Measure it from its low end.")
    return Coordinate(name, low, high, periodic)

"""The names that a problem declares: its coordinates, unknowns, constants to find, definitions and regions."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pinnate.errors import ProblemError
from pinnate.geometry import Coordinate, Domain
from pinnate.language import TIME, Scope, Source, Unknown, algebra, limits
from pinnate.language.definitions import Definition, Extent, Regional
from pinnate.language.nodes import Node, axes_in, reads_in, walk
from pinnate.language.shapes import volume
from pinnate.language.source import ExpressionError, did_you_mean, shorten
from pinnate.language.tensors import Tensor, kind
from pinnate.language.tokens import NAME
from pinnate.language.zones import is_sided
from pinnate.problem.entries import TableEntry
from pinnate.problem.files import Files
from pinnate.problem.fluxes import UnexpandedScope
from pinnate.problem.keys import Keys
from pinnate.problem.seams import jumps_at_seam
from pinnate.problem.zones import Partition

MOST_SWITCHES = 5  # in one equation, that each get a zone
_DECLARATION = re.compile(rf"({NAME})\s*(?:\((.*)\))?", re.DOTALL)


@dataclass(frozen=True)
class Component:
    """A real scalar field: an unknown, or a part of a complex one, in one `zone` or all. It varies along `axes`."""

    name: str
    unknown: str
    axes: tuple[int, ...]
    zone: int | None = None


@dataclass(frozen=True)
class Constant:
    """A constant to find, which is the component `index`."""

    name: str
    index: int
    guess: float
    low: float = -math.inf
    high: float = math.inf


def declare(keys: Keys, files: Files, saved: Mapping[str, Any] | None = None) -> tuple[Partition, Scope]:
    """Each step needs the one before: the ranges, then the shape, the regions, and the cuts that carry a jump.

    A `saved` problem gets the zones that it had.
    """
    definitions = _definitions(keys, files)
    ranges = _with_defaults(keys, definitions, files) | keys.parameters
    names, unknowns = list(ranges), _unknowns(keys, list(ranges))
    _require_listed("complex", keys.complex, [own.name for own in unknowns if own.axes], "unknowns")
    _require_listed("periodic", keys.periodic, [name for name in names if name not in keys.parameters], "coordinates")
    scope = Scope(names, unknowns, definitions, parameters=keys.parameters, meshes=files.mesh)
    _check_names(scope, keys)
    domain = Domain(tuple(_coordinate(name, ends, keys, scope) for name, ends in ranges.items()))
    scope = replace(scope, bounds=[(c.low, c.high) for c in domain.coordinates])
    if keys.shape:
        domain = replace(domain, shape=_outline(scope, Source(keys.shape, "`shape`"), domain))
        try:
            domain.interior  # noqa: B018
        except ExpressionError:
            raise Source(keys.shape, "`shape`").error("this is empty, or lies outside the ranges of [domain]") from None
    regions = {name: _outline(scope, Source(name, f"[regions.{name}] inside"), domain) for name in keys.regions}
    partition = _with_cuts(keys, Partition.of(domain, regions), scope, saved)
    for axis in _seams(keys, partition, scope) if saved is None else saved.get("seams", ()):
        partition = partition.halved(axis)
    partition = partition.parted(None if saved is None else saved.get("partings", ()))
    return partition, _in_zones(scope, keys, partition)


def _with_cuts(keys: Keys, partition: Partition, plain: Scope, saved: Mapping[str, Any] | None) -> Partition:
    """Cut the zones where an equation states a jump, and where a coefficient that is differentiated has one."""
    texts = " ".join([*keys.equations, *(text for text in plain.definitions.values() if isinstance(text, str))])
    called = set(re.findall(r"\b(\w+)\s*\(", texts))
    has_parts = any(re.search(r"\b(in|on)\b.*[<>≤≥]|\bin\b", line) for line in keys.equations)
    is_format_2 = saved is not None and "seams" not in saved
    may_jump = saved != {} and ("where" in called or has_parts)
    scope, has_fluxes = _in_zones(plain, keys, partition), bool(called & {"diff", "div"})
    for number, line in enumerate(keys.equations if may_jump or called & {"jump", "inside", "outside"} else (), 1):
        while True:
            try:
                difference, place, _ = scope.equation(Source(line, f"equation {number}"))
                break
            except ProblemError:
                if partition is (partition := partition.switched(scope.switches)):
                    raise
                scope = _in_zones(plain, keys, partition)
        if place and is_sided(*difference.flat):
            partition = partition.cut(place)
            scope = _in_zones(plain, keys, partition)
        elif may_jump and (parts := _parts(place, difference, has_fluxes, partition.domain, is_format_2)):
            before, partition = partition, partition.switched(parts)
            scope = scope if partition is before else _in_zones(plain, keys, partition)
    return partition


def _seams(keys: Keys, partition: Partition, plain: Scope) -> list[int]:
    """The periodic axes at whose ends a flux jumps."""
    if not (axes := [axis for axis, c in enumerate(partition.domain.coordinates) if c.periodic]):
        return []
    scope, lines = UnexpandedScope.like(_in_zones(plain, keys, partition)), []
    for number, line in enumerate(keys.equations, 1):
        with suppress(ProblemError):  # it is reported when the equations are read
            difference, place, _ = scope.equation(Source(line, f"equation {number}"))
            if _is_volume(place) and not is_sided(*difference.flat):
                lines += [part(node) for node in difference.flat for part in (algebra.re, algebra.im)]
    return [axis for axis in axes if jumps_at_seam(partition, lines, axis)]


def _is_volume(place: Node | None) -> bool:
    return place is None or not any(node.op in ("eq", "surface", "boundary") for node in walk([place]))


def _parts(place: Node | None, difference: Tensor, has_fluxes: bool, domain: Domain, is_format_2: bool) -> list[Node]:
    """For an equation of the interior, of second order or more: the conditions across which it is better in zones.

    Where it ends, its flux may differ from the next equation's. And one smooth field is very slow to follow a steady
    source that ends on a curve or at a corner.
    """
    if not _is_volume(place) or all(sum(leaf.payload.orders) < 2 for leaf in reads_in(*difference.flat)):
        return []
    is_steady = len(domain.coordinates) <= 3 and all(c.is_space and not c.periodic for c in domain.coordinates)
    switches = [*filter(None, [place]), *(node.args[0] for node in walk(difference.flat) if node.op == "where")]
    # Above second order, an input serves a rectangle better. A solution of format 2 has zones there too.
    if not is_format_2 and any(sum(leaf.payload.orders) > 2 for leaf in reads_in(*difference.flat)):
        switches = [own for own in switches if own is place or not _is_aligned(own)]
    kept = [
        own
        for own in switches
        if not own.zoned and ((is_steady and len(axes_in(own)) > 1) or (has_fluxes and own is place))
    ]
    return kept if len(kept) <= MOST_SWITCHES else []


def _is_aligned(condition: Node) -> bool:
    return all(len(axes_in(node)) == 1 for node in walk([condition]) if node.op in ("lt", "le", "shape"))


def components_of(unknowns: Iterable[Unknown]) -> tuple[Component, ...]:
    return tuple(
        Component(name, own.name, own.axes, k // (1 + own.is_complex) if own.pieces > 1 else None)
        for own in unknowns
        for k, name in enumerate(own.components)
    )


def constants_of(keys: Keys, scope: Scope) -> tuple[Constant, ...]:
    constants = []
    for name, entry in keys.find.items():
        given = {key: scope.number(Source(text, f"[find] {name}")) for key, text in entry.items()}
        low, high = given.get("min", -math.inf), given.get("max", math.inf)
        guess = given.get("guess", math.sqrt(low) * math.sqrt(high) if low > 0 < high else (low + high) / 2)
        if not (low < high and low <= guess <= high):
            raise ProblemError(f"[find] {name}: `min` must be less than `max`, and `guess` must lie between them.")
        constants.append(Constant(name, scope.unknowns[name].first, guess, low, high))
    return tuple(constants)


def _definitions(keys: Keys, files: Files) -> dict[str, Definition]:
    """Those of [define] by name, and those of regions under their origins."""
    given = dict(keys.define) | {f"[define] {name}": keys.define[name] for name in _regional(keys) & keys.define.keys()}
    given |= {
        f"[regions.{region}] {name}": own for region, table in keys.regions.items() for name, own in table.items()
    }
    read = {id(own): own.definition(name, files) for name, own in given.items() if isinstance(own, TableEntry)}
    definitions: dict[str, Definition] = {
        name: read[id(own)] if isinstance(own, TableEntry) else own for name, own in given.items()
    }
    return definitions | {name: Extent((f"[regions.{name}] inside",)) for name in keys.regions}


def _regional(keys: Keys) -> set[str]:
    return {name for table in keys.regions.values() for name in table} - {"inside"}


def _in_zones(scope: Scope, keys: Keys, partition: Partition) -> Scope:
    """An unknown comes in pieces if it varies along every axis on which the zones do."""
    unknowns, first, definitions = [], 0, dict(scope.definitions)
    for own in scope.declared:
        pieces = len(partition) if own.axes and partition.axes <= set(own.axes) else 1
        unknowns.append(replace(own, first=first, pieces=pieces))
        first += len(unknowns[-1].components)
    for name in sorted(_regional(keys)):
        sources = ([f"[regions.{zone.region}] {name}", f"[define] {name}"] for zone in partition.zones)
        definitions[name] = Regional(name, tuple(next(filter(definitions.__contains__, own), None) for own in sources))
    return replace(scope, declared=unknowns, definitions=definitions, world=partition)


def _outline(scope: Scope, source: Source, domain: Domain | None = None) -> Node:
    node = scope.expression(source, conditions=True)
    if kind(node) != "a condition" or node.item().degree or any(step.op == "boundary" for step in walk(node.flat)):
        raise source.error('this must be a shape such as "disk(0, 0, 1)", or an inequality in the coordinates')
    if domain and any(not c.is_space and node.item().axes >> axis & 1 for axis, c in enumerate(domain.coordinates)):
        raise source.error("this may depend only on the space coordinates. It cannot move, or vary with a parameter")
    return volume(node.item())


def _with_defaults(keys: Keys, definitions: Mapping[str, Definition], files: Files) -> dict[str, list[str]]:
    """The ranges of [domain], and the bounds of the shape for those of x, y and z that it leaves out."""
    space = [name for name in keys.domain if name != TIME]
    if not keys.shape or len(space) > 2 or set(space) - set("xyz"):
        return keys.domain
    scope = Scope(list(keys.domain), (), definitions, meshes=files.mesh)
    if len(space) == 2:  # `box` then has a meaning
        ends = ((scope.number(Source(end, f"[domain] {name}")) for end in ends) for name, ends in keys.domain.items())
        bounds = [(low, high) for low, high in ends]
        try:
            _outline(replace(scope, bounds=bounds), Source(keys.shape, "`shape`"))
            return keys.domain
        except ProblemError as error:
            if "has 3 dimensions" not in str(error):
                raise
    if (outline := _outline(scope, Source(keys.shape, "`shape`"))).op != "shape":
        return keys.domain
    ranges = zip("xyz", outline.payload.bounds.T.tolist(), strict=False)
    return {name: keys.domain.get(name) or list(map(repr, ends)) for name, ends in ranges} | keys.domain


def _require_listed(key: str, given: Iterable[str], known: Sequence[str], what: str) -> None:
    for name in given:
        if name not in known:
            hint = did_you_mean(name, known) or f" They are {shorten(', '.join(known))}."
            raise ProblemError(f"`{key}`: `{shorten(name)}` is not one of the {what}.{hint}")


def _unknowns(keys: Keys, coordinates: list[str]) -> list[Unknown]:
    """The fields, which all vary with the parameters, and then the constants to find."""
    if len(coordinates) > limits.COORDINATES or not coordinates:
        raise ProblemError(f"There must be from 1 to {limits.COORDINATES} coordinates and parameters in all.")
    unknowns, first = [], 0
    for text in keys.unknowns:
        match = _DECLARATION.fullmatch(text)
        if match is None:
            raise Source(text, "`unknowns`").error('each entry is one name, as in ["u", "v"] or ["k(x)"]')
        name, listed = match.groups()
        if listed is not None and not listed.strip():
            raise Source(text, "`unknowns`").error("name a coordinate. An unknown constant goes under [find]")
        names = coordinates if listed is None else [part.strip() for part in listed.split(",")]
        _require_listed("unknowns", names, coordinates, "coordinates")
        if len(set(names)) < len(names):
            raise Source(text, "`unknowns`").error("a coordinate is named twice")
        axes = tuple(sorted(map(coordinates.index, {*names, *keys.parameters})))
        unknowns.append(Unknown(name, axes, first, name in keys.complex))
        first += len(unknowns[-1].components)
    return unknowns + [Unknown(name, (), first + k) for k, name in enumerate(keys.find)]


def _check_names(scope: Scope, keys: Keys) -> None:
    sections: dict[str, Iterable[str]] = {
        "[domain]": scope.coordinates[: len(scope.coordinates) - len(keys.parameters.keys() - keys.domain.keys())],
        "[parameters]": keys.parameters,
        "`unknowns`": [own.name for own in scope.declared if own.axes],
        "[find]": keys.find,
        "[define]": keys.define,
        "[regions]": [*keys.regions, *sorted(_regional(keys) - keys.define.keys())],
    }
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
    texts = [
        *keys.equations,
        *keys.define.values(),
        *(own for table in keys.regions.values() for own in table.values()),
    ]
    used = set(re.findall(NAME, " ".join(text for text in texts if isinstance(text, str))))
    for name in sorted(_regional(keys) - used):
        if meant := next(
            (own for own in seen if own in used and own.casefold() == name.casefold() and own in keys.define), None
        ):
            raise ProblemError(
                f"[regions]: `{name}` is used nowhere, and names are case-sensitive. Did you mean `{meant}`?"
            )


def _coordinate(name: str, ends: list[str], keys: Keys, scope: Scope) -> Coordinate:
    origin = f"[{'parameters' if name in keys.parameters else 'domain'}] {name}"
    low, high = (scope.number(Source(end, origin)) for end in ends)
    if low >= high:
        fix = f"Its ends are reversed: write [{high:.15g}, {low:.15g}]." if low > high else "This one is empty."
        raise ProblemError(f"{origin}: a range is [low, high], with low less than high. {fix}")
    if not math.isfinite(high - low):
        raise ProblemError(f"{origin}: the length of this range is not finite in float64.")
    if high - low < max(1e-14 * max(abs(low), abs(high)), 1e-300):
        raise ProblemError(f"{origin}: this range is too narrow for float64. Measure it from its low end.")
    return Coordinate(name, low, high, name in keys.periodic, name in keys.parameters)

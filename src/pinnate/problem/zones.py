"""The domain in zones: one for each material, and for each side of a cut that carries a jump."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import combinations

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Coordinate, Domain, Place
from pinnate.language import Formula, algebra, limits
from pinnate.language.calculus import differentiate
from pinnate.language.limits import Budget
from pinnate.language.nodes import Node, axes_in, constant, coordinate, shape, truth, walk
from pinnate.language.quadrature import SpatialRule
from pinnate.language.shapes import volume
from pinnate.language.source import ExpressionError, shorten
from pinnate.problem.islands import Parting, one_side, partings

MOST_PARTS = 12


@dataclass(frozen=True)
class Zone:
    name: str
    region: str | None
    condition: Node
    domain: Domain

    def is_in(self, condition: Node) -> bool:
        return bool(np.mean(Formula(condition)(self.domain.interior.sample(16)[0])) > 0.5)


@dataclass(frozen=True)
class _Closure:
    """A zone with its surface, to rounding, as seen along the axes that set it apart."""

    domain: Domain
    axes: tuple[int, ...]

    @property
    def bounds(self) -> np.ndarray:
        return self.domain.extent[:, self.axes]

    def contains(self, x: np.ndarray) -> np.ndarray:
        whole = np.tile(self.domain.extent.mean(axis=0), (len(x), 1))
        whole[:, self.axes] = x
        return self.domain.contains(whole)


@dataclass(frozen=True)
class _Over:
    """The rule for an integral over a place: positions in space, normals and weights."""

    domain: Domain
    place: Place

    @property
    def intervals(self) -> list[tuple[float, float]]:
        space = [axis for axis, c in enumerate(self.domain.coordinates) if c.is_space]
        patches = self.place.patches
        if len(space) > 1 or any(patch.mask or space[0] not in patch.free for patch in patches):
            return []
        return [(patch.low[space[0]], patch.high[space[0]]) for patch in patches]

    @lru_cache(maxsize=64)  # noqa: B019
    def table(self, nodes: int) -> np.ndarray:
        x, normal, weights = self.domain.rule(self.place, nodes)
        space = [c.is_space for c in self.domain.coordinates]
        return np.column_stack([x[:, space], (0 * x if normal is None else normal)[:, space], weights])


def point_text(domain: Domain, point: np.ndarray) -> str:
    named = zip(domain.coordinates, point, strict=False)
    return shorten(", ".join(f"{c.name} = {value:.6g}" for c, value in named), 200)


@dataclass(frozen=True, eq=False)
class Partition:
    """The zones in order: regions as listed, then the rest; and within each, inside a cut before outside it."""

    domain: Domain
    zones: tuple[Zone, ...]
    switches: frozenset[Node] = frozenset()  # the conditions of `where` that the zones were cut by
    cuts: tuple[Node, ...] = ()  # the places of the equations that have sides
    partings: tuple[tuple[int, Parting], ...] = ()  # each zone that was then split into separate parts, and by what
    seams: tuple[int, ...] = ()  # the periodic axes that were cut in the middle, so that their seams are interfaces

    @staticmethod
    def of(domain: Domain, regions: Mapping[str, Node]) -> "Partition":
        whole = Partition(domain, (Zone("the domain", None, truth(True), domain),))
        if not regions:
            return whole
        zones = []
        for name, condition in regions.items():
            if (zone := whole._zone(f"`{name}`", name, condition)) is None:
                raise ProblemError(f"[regions.{name}]: this region holds no point: it is empty, or outside the domain.")
            zones.append(zone)
        for a, b in combinations(zones, 2):
            if (point := domain.overlap(a.domain, b.domain)) is not None:
                raise ProblemError(
                    f"[regions]: {a.name} and {b.name} overlap, as at {point_text(domain, point)}. Take one out of the "
                    f'other, as in inside = "... - {a.region}".'
                )
        rest = whole._zone("the rest", None, algebra.logical("not", algebra.logical("or", *regions.values())))
        return Partition(domain, (*zones, rest) if rest else tuple(zones))

    def _zone(self, name: str, region: str | None, condition: Node) -> Zone | None:
        outline = [] if self.domain.shape is None else [self.domain.shape]
        domain = replace(self.domain, shape=algebra.logical("and", *outline, condition))
        try:
            return Zone(name, region, condition, domain) if domain.interior.is_interior else None
        except ExpressionError:
            return None

    def cut(self, place: Node) -> "Partition":
        """With each zone split by the surfaces that a place names."""
        return replace(self._split(_insides(place)), cuts=(*self.cuts, place))

    def switched(self, conditions: Iterable[Node]) -> "Partition":
        """With each zone split where a coefficient switches, if that depends on space alone."""
        space = sum(1 << axis for axis, c in enumerate(self.domain.coordinates) if c.is_space)
        new = [
            own
            for own in conditions
            if not (own.degree or own.has_normal or own.bound or own.zoned or own.axes & ~space)
        ]
        new = [own for own in new if own not in self.switches and not any(n.op in ("eq", "call") for n in walk([own]))]
        split = self._split(map(volume, new))
        # A condition that divides no zone from another may hold in a part that is too fine to have been seen.
        seen = {own for own in new if len({zone.is_in(own) for zone in split.zones}) > 1}
        return replace(split, switches=self.switches | seen) if seen else self

    def halved(self, axis: int) -> "Partition":
        c = self.domain.coordinates[axis]
        below = algebra.compare("lt", coordinate(axis), constant((c.low + c.high) / 2))
        return replace(self._split([below]), seams=(*self.seams, axis))

    def parted(self, known: Iterable[tuple[int, Parting]] | None) -> "Partition":
        """With separate parts of a zone as zones of their own. A saved problem has these `known`."""
        partition, index = self, 0
        for index, plane in known or ():
            partition = partition._parted(index, plane)
        # Many small inclusions are better off sharing one field.
        while known is None and index < len(partition) < MOST_PARTS:
            split = (partition._parted(index, plane) for plane in partings(partition.zones[index].domain))
            apart = next(
                (own for own in split if own is not partition and not own.between(index, index + 1, None)), None
            )
            partition, index = apart or partition, index + (apart is None)
        return partition

    def _parted(self, index: int, plane: Parting) -> "Partition":
        halves = (
            Partition(self.domain, self.zones[index : index + 1])
            ._split([one_side(self.zones[index].domain, plane)])
            .zones
        )
        zones = (*self.zones[:index], *halves, *self.zones[index + 1 :])
        return replace(self, zones=zones, partings=(*self.partings, (index, plane))) if len(halves) > 1 else self

    def sides(self, condition: Node) -> list[bool]:
        return [zone.is_in(condition) for zone in self.zones] if condition in self.switches else []

    def _split(self, insides: Iterable[Node]) -> "Partition":
        zones = self.zones
        for inside in insides:
            halves = []
            for zone in zones:
                sides = [inside, algebra.logical("not", inside)]
                conditions = sides if zone.condition.is_literal else [_both(zone.condition, side) for side in sides]
                parts = [self._zone(zone.name, zone.region, condition) for condition in conditions]
                halves += [part for part in parts if part] if all(parts) else [zone]
            zones = tuple(halves)
        if len(zones) > limits.REGIONS + 1:
            raise ProblemError(
                f"Regions and cuts divide the domain into too many parts: the limit is {limits.REGIONS}."
            )
        return replace(self, zones=zones)

    def on(self, coordinates: tuple[Coordinate, ...]) -> "Partition":
        """The same zones over another span of time."""
        zones = tuple(replace(zone, domain=replace(zone.domain, coordinates=coordinates)) for zone in self.zones)
        return Partition(replace(self.domain, coordinates=coordinates), zones)

    def __len__(self) -> int:
        return len(self.zones)

    @cached_property
    def axes(self) -> frozenset[int]:
        """Those along which the zones differ."""
        return frozenset(axis for zone in self.zones for axis in axes_in(zone.condition) if len(self) > 1)

    def membership(self, zone: int) -> Node:
        domain = self.zones[zone].domain
        assert domain.shape is not None
        return shape(_Closure(domain, axes_in(domain.shape)), axes_in(domain.shape))

    def within(self, place: Place) -> Iterator[tuple[int, Place]]:
        """The zones that a place reaches into, each with its part of the place."""
        for index, zone in enumerate(self.zones):
            if len(self) == 1:
                yield index, place
            elif place == self.domain.interior:
                yield index, zone.domain.interior
            elif part := self.domain.within(place, zone.domain):
                yield index, replace(part, text=place.text)

    @cached_property
    def neighbours(self) -> list[tuple[int, int]]:
        pairs = combinations(range(len(self)), 2)
        return [(a, b) for a, b in pairs if self.between(a, b, None)]

    def between(self, a: int, b: int, where: Node | None) -> Place | None:
        return self.domain.between(self.zones[a].domain, self.zones[b].domain, where, Budget())

    def interfaces(self, place: Node | None) -> Iterator[tuple[int, int, Place]]:
        """The interfaces in a place, each with the zone inside it and the one outside."""
        for pair in self.neighbours:
            sides = ([self.zones[k].is_in(inside) for k in pair] for inside in (_insides(place) if place else ()))
            a, b = pair[::-1] if next((b for a, b in sides if a != b), False) else pair
            if part := self.between(a, b, place):
                yield a, b, part

    def contains(self, zone: int | None) -> Callable[[np.ndarray], np.ndarray]:
        return (self.domain if zone is None else self.zones[zone].domain).contains

    def oriented(self) -> list[tuple[int, int]]:
        """As an equation there has them; otherwise the lower of two layers, or else the region that is listed first."""
        pairs = {frozenset(pair): pair for pair in self.neighbours}
        if len(self.axes) == 1 and not any(n.op == "shape" for zone in self.zones for n in walk([zone.condition])):
            for a, b, place in self.interfaces(None):
                pairs[frozenset((a, b))] = (b, a) if sum(place.patches[0].normal or ()) < 0 else (a, b)
        pairs |= {frozenset((a, b)): (a, b) for place in self.cuts[::-1] for a, b, _ in self.interfaces(place)}
        return list(pairs.values())

    def rules(self, place: Node | None, required: bool) -> list[tuple[SpatialRule, int | None, int | None, bool]]:
        domain = self.domain
        if any(not domain.coordinates[axis].is_space for axis in (axes_in(place) if place else ())):
            raise ExpressionError("the place of an integral may depend only on the space coordinates")
        try:
            whole = domain.interior if place is None else domain.place(place, "", Budget())
        except ExpressionError as error:
            if required or "holds no point" not in str(error):
                raise
            return []
        if not required and not whole.is_interior:
            return []
        parts: Sequence[tuple[int | None, int | None, Place]] = [(None, None, whole)]
        if all(domain.coordinates[axis].is_space for axis in self.axes):
            parts = list(self.interfaces(place)) if not whole.is_interior else []
            shared = [
                _both(self.membership(a), self.membership(b)) for a, b, _ in parts if a is not None and b is not None
            ]
            if not shared or not Formula(algebra.logical("or", *shared))(whole.sample(64)[0]).all():
                # An interface is reached from both sides, and must count once.
                parts = [(None, None, whole)] if shared else [(k, None, part) for k, part in self.within(whole)]
        return [(_Over(domain, part), a, b, all(p.has_normal for p in part.patches)) for a, b, part in parts]


def _both(a: Node, b: Node) -> Node:
    return algebra.logical("and", a, b)


def _insides(place: Node) -> Iterator[Node]:
    """For each surface that a place names, the condition of being inside it, or below it."""
    for node in walk([place], lambda node: node.is_condition and node.op != "surface"):
        if node.op == "surface":
            yield node.args[0]
        elif node.op == "eq" and node.axes:
            left, right = node.args
            slope = differentiate(algebra.sub(left, right), axes_in(node)[-1], Budget())
            falls = slope.payload < 0 if slope.is_literal else left.is_literal
            yield algebra.compare("lt", *((right, left) if falls else (left, right)))

"""The conditions at one interface: the lower derivatives of each unknown are continuous, and so are the fluxes."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pinnate.geometry import Domain
from pinnate.language import Scope, Source, algebra
from pinnate.language.calculus import differentiate, partials
from pinnate.language.formula import at_points
from pinnate.language.limits import Budget
from pinnate.language.nodes import ZERO, Leaf, Node, normal_component, read, reads_in, walk
from pinnate.language.zones import settled
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation
from pinnate.problem.fluxes import FluxTerm, expanded, flux, flux_terms, normal_outermost, order_of
from pinnate.problem.seams import seen_across

NO_DIVERGENCE = "is not in divergence form"

_Origins = dict[Node, Node]  # for what is differentiated in one zone, what was written for all of them


class Condition(NamedTuple):
    node: Node
    order: int
    text: str


@dataclass(frozen=True)
class Joint:
    """One interface: its two zones, the axes that its normal has a part along, and some points on it."""

    components: Sequence[Component]
    zones: tuple[int, int]
    axes: list[int]
    x: np.ndarray
    normal: np.ndarray
    beyond: Domain  # the second zone

    def conditions(self, scope: Scope, governing: Sequence[Equation]) -> list[Condition]:
        sides = [[e for e in governing if e.zones == (zone,)] for zone in self.zones]
        orders = [self._orders(side) for side in sides]
        conditions = [
            self._slope(name, k) for name in orders[0] | orders[1] for k in range(max(o[name] for o in orders) // 2)
        ]
        for first, second in self._pairs(*sides):
            conditions += self._fluxes(scope, first, second)
        return list({own.node: own for own in conditions if own.node is not ZERO and own.node.degree}.values())

    def _name(self, leaf: Node) -> str:
        return self.components[leaf.payload.component].name

    def _keys(self, node: Node) -> list[tuple[str, tuple[int, ...]]]:
        return [(self._name(leaf), leaf.payload.orders) for leaf in reads_in(node)]

    def _orders(self, equations: Sequence[Equation]) -> Counter[str]:
        """The order of each unknown that comes in pieces."""
        orders: Counter[str] = Counter()
        for leaf in reads_in(*(equation.formula.node for equation in equations)):
            if self.components[leaf.payload.component].zone is not None:
                orders[self._name(leaf)] = max(orders[self._name(leaf)], order_of(leaf, self.axes))
        return orders

    def _leaders(self, equation: Equation) -> tuple[int, frozenset[str]]:
        orders = self._orders([equation])
        top = max(orders.values(), default=0)
        return top, frozenset(name for name, order in orders.items() if order == top)

    def _pairs(self, first: list[Equation], second: list[Equation]) -> Iterator[tuple[Equation, Equation]]:
        """Equations from the same line, and then in turn those that are for the same unknowns."""
        first, second = list(first), list(second)
        for key in (lambda equation: equation.label, self._leaders):
            for equation in list(first):
                if other := next((own for own in second if key(own) == key(equation)), None):
                    first.remove(equation)
                    second.remove(other)
                    yield equation, other

    def _slope(self, name: str, order: int) -> Condition:
        """That a normal derivative of an unknown is continuous."""
        index = {c.zone: k for k, c in enumerate(self.components) if c.name == name}
        a, b = (
            read(Leaf(index[zone], self.components[index[zone]].axes, (0,) * self.x.shape[1])) for zone in self.zones
        )
        node = algebra.sub(b, a)
        for _ in range(order):
            node = algebra.total(algebra.mul(normal_component(k), differentiate(node, k, Budget())) for k in self.axes)
        return Condition(node, order, "dn(" * order + name + ")" * order)

    def _fluxes(self, scope: Scope, *pair: Equation) -> list[Condition]:
        """The upper half of the conditions: the flux, the flux of that, and so on."""
        (order, names), conditions = self._leaders(pair[0]), []
        lines, kept = [self._unexpanded(scope, equation) for equation in pair], set[Node]()
        sides = [settled(line, zone) for line, zone in zip(lines, self.zones, strict=True)]
        origins = [
            {settled(node.args[0], zone): node.args[0] for node in walk([line]) if node.op == "d"}
            for line, zone in zip(lines, self.zones, strict=True)
        ]
        for k in reversed(range(order // 2, order if order == self._leaders(pair[1])[0] else 0)):
            terms = self._common(sides, origins, lines[0] is lines[1], names, k + 1)
            sides, kept = list(map(flux, terms)), kept | {term.carried for own in terms for term in own}
            if not sides:
                conditions += [self._slope(name, k) for name in sorted(names)]
                continue
            a, b = map(expanded, sides)
            # Two lines may write one flux with opposite signs.
            flipped = pair[0].source != pair[1].source and self._sign(a, k) != self._sign(b, k)
            numbers = " and ".join(dict.fromkeys(str(equation.source + 1) for equation in pair))
            text = f"the flux of {'the flux of ' * (order - 1 - k)}equation {numbers}{pair[0].part}"
            if k == order - 1 > 0 and self._same_values(a, b) and not self._same_values(*map(self._lead, pair)):
                text = f"the slope, as equation {numbers} {NO_DIVERGENCE},"
            b = seen_across(b, self.beyond, self.axes)
            conditions.append(Condition(algebra.add(b, a) if flipped else algebra.sub(b, a), k, text))
        if lines[0] is lines[1]:
            self._require_smooth(pair[0], lines[0], kept)
        return conditions

    def _require_smooth(self, equation: Equation, line: Node, fluxes: set[Node]) -> None:
        """Only a flux may jump under a derivative. Anything else would put a spike on the interface that we drop."""
        for node in (node for node in walk([line]) if node.op == "d" and node.payload in self.axes):
            sides = [settled(node.args[0], zone) for zone in self.zones]
            if fluxes.isdisjoint(sides) and not self._same_values(*map(expanded, sides)):
                raise equation.error(
                    "a coefficient that jumps is differentiated here, and not as part of a flux, so the equation has "
                    "no meaning on the interface. Write it in divergence form, as in `div(k*grad(u))`"
                )

    def _unexpanded(self, scope: Scope, equation: Equation) -> Node:
        node = scope.equation(Source(equation.text, f"equation {equation.source + 1}"))[0].flat[equation.entry]
        return normal_outermost((algebra.im if "imaginary" in equation.part else algebra.re)(node), self.axes)

    def _common(
        self, sides: list[Node], origins: list[_Origins], is_one_line: bool, names: frozenset[str], order: int
    ) -> list[list[FluxTerm]]:
        """The terms of the flux on each side; nothing if the equation is not in divergence form.

        A term belongs only if its share is the same on both sides. Plain advection, such as `v*u_x`, never does.
        """
        keyed: list[dict[tuple[object, ...], FluxTerm]] = [{}, {}]
        bare = set()
        for side, own, written in zip(sides, keyed, origins, strict=False):
            seen: Counter[object] = Counter()
            for term in flux_terms(side, self.axes):
                origin = written.get(term.carried, term.carried)
                kind = term.axis, term.order, origin if is_one_line else self._foremost(expanded(term.carried))
                seen[kind] += 1
                if all(node.op in ("where", "zone", "read") for node in walk([origin])):
                    bare.add((*kind, seen[kind]))
                    if term.order < order and term.carried.op == "read" and self._name(term.carried) in names:
                        continue
                own[*kind, seen[kind]] = term
        first, second = keyed
        alike = {key for key in first if key in second and self._same(first[key].share, second[key].share)}
        leading = [{key for key, term in own.items() if term.order >= order} for own in keyed]
        # What only one side carries, such as a polarisation, is zero on the other.
        alone = {key for key in (first.keys() ^ second.keys()) - bare if not (first | second)[key].share.degree}
        if not leading[0] & leading[1] & alike or not leading[0] | leading[1] <= alike | alone:
            return []
        return [[term for key, term in own.items() if key in alike | alone] for own in keyed]

    def _foremost(self, node: Node) -> frozenset[str]:
        """The unknowns with the highest derivative. Others may be in a coefficient on one side only."""
        leaves = [leaf for leaf in reads_in(node) if leaf.payload.axes]
        top = max((sum(leaf.payload.orders) for leaf in leaves), default=0)
        return frozenset(self._name(leaf) for leaf in leaves if sum(leaf.payload.orders) == top)

    def _value(self, node: Node) -> np.ndarray:
        leaves = reads_in(node)
        # Each derivative of each unknown has a value of its own, which is the same in both zones.
        values = [np.full(len(self.x), 0.5 + zlib.crc32(repr(key).encode()) / 2**33) for key in self._keys(node)]
        return np.broadcast_to(at_points(walk([node]), self.x, self.normal, leaves, values)[node], len(self.x))

    def _same_values(self, a: Node, b: Node) -> bool:
        return np.allclose(self._value(a), self._value(b), rtol=1e-9, atol=0, equal_nan=True)

    def _lead(self, equation: Equation) -> Node:
        """The coefficient of its highest derivative."""
        slopes = partials(equation.formula.node)
        return slopes[max(slopes, key=lambda leaf: (order_of(leaf, self.axes), leaf.payload.orders))]

    def _same(self, a: Node, b: Node) -> bool:
        a, b = expanded(a), expanded(b)
        return not (a.degree or b.degree) and self._same_values(a, b)

    def _sign(self, node: Node, order: int) -> bool:
        """Whether the flux grows with the normal derivative."""
        rises = 0.0
        for leaf, slope in partials(node).items():
            if order_of(leaf, self.axes) == order:
                rises += float(np.nansum(self._value(slope) * np.prod(self.normal**leaf.payload.orders, axis=1)))
        return rises > 0

    def unreplaced(self, conditions: Sequence[Condition], stated: Sequence[Equation]) -> list[Condition]:
        """Each of the user's equations replaces the likeliest condition of its order, or else the highest."""
        left = list(conditions)
        for gap in (equation.stated[1] for equation in stated if equation.stated):
            counts = Counter(self._keys(gap))
            keys = {key for key, count in counts.items() if count > 1} or set(counts)
            order = max((sum(orders[axis] for axis in self.axes) for _, orders in keys), default=0)
            ranks = {}
            for own in left:
                theirs = set(self._keys(own.node))
                if {name for name, _ in theirs} & {name for name, _ in keys}:
                    ranks[own] = own.order == order, len(keys & theirs) / len(keys | theirs), own.order
            if ranks:
                left.remove(max(ranks, key=ranks.__getitem__))
        return left

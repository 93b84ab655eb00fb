"""Expressions that differ from zone to zone of a domain.

A zone is a material, or one side of a cut. Each has its own components for the unknowns and its own values for some
names. Such an expression is a chain of `where` over "zone" leaves, which are labels and not functions of the point. So
a derivative acts within each zone, and the side of an interface is chosen by name and never by nudging a point.
"""

from collections.abc import Sequence
from typing import Protocol

from pinnate.language import algebra
from pinnate.language.calculus import replace
from pinnate.language.nodes import Node, intern, truth, walk
from pinnate.language.probes import Region
from pinnate.language.quadrature import SpatialRule
from pinnate.language.source import ExpressionError


class World(Protocol):
    """What the language needs to know of the geometry."""

    def __len__(self) -> int:
        """The number of zones."""

    def membership(self, zone: int) -> Node:
        """The condition that the point is in a zone, or on its surface."""

    def sides(self, condition: Node) -> list[bool]:
        """Whether a condition holds in each zone, if it is one that the zones were cut by; otherwise empty."""

    def contains(self, zone: int | None) -> Region:
        """The test of whether points are in a zone, or in the domain."""

    def oriented(self) -> list[tuple[int, int]]:
        """The zones that meet, each pair with the one first that counts as inside."""

    def rules(self, place: Node | None, required: bool) -> list[tuple[SpatialRule, int | None, int | None, bool]]:
        """For each part of a place: its rule, the zones inside and outside, and whether it has a normal."""


def by_zone(*values: Node) -> Node:
    """One value for each zone."""
    result = values[-1]
    for index in reversed(range(len(values) - 1)):
        result = algebra.where(intern("zone", (), (index, "here")), values[index], result)
    return result


def missing(name: str) -> Node:
    """Stands for a name in a zone that gives it no value."""
    return intern("missing", (), name)


def _labels(root: Node) -> list[Node]:
    return [node for node in walk([root], lambda node: node.zoned) if node.op == "zone"]


def on_side(root: Node, side: str) -> Node:
    """The value as seen from "inside" or "outside". A "side" node keeps the record, should both give the same."""
    labels = {node: intern("zone", (), (node.payload[0], side)) for node in _labels(root) if node.payload[1] == "here"}
    return algebra.marked(replace(root, labels), "side", side)


def jump(root: Node) -> Node:
    return algebra.marked(algebra.sub(on_side(root, "outside"), on_side(root, "inside")), "jump", "")


def is_sided(*roots: Node) -> bool:
    return any(node.op == "side" for node in walk(roots, lambda node: node.zoned))


def settled(root: Node, here: int, inside: int | None = None, outside: int | None = None) -> Node:
    """The expression in one zone, or on the interface between two."""
    if not root.zoned:
        return root
    zones = {"here": here, "inside": here if inside is None else inside, "outside": outside}
    if outside is None and any(node.payload == "outside" for node in walk([root]) if node.op == "side"):
        raise ExpressionError(
            "`jump` and `outside` have a value only on an interface: a cut such as `on x = 0.5`, or the surface of a "
            "shape or a region inside the domain"
        )
    labels = {node: truth(zones[node.payload[1]] == node.payload[0]) for node in _labels(root)}
    return replace(root, labels, unwrap=("side", "jump"))


def anywhere(root: Node, world: World | None) -> Node:
    """The expression as a function of the point. One that needs two sides is NaN off the interfaces."""
    if not root.zoned or world is None:
        return root
    zones, nothing = range(len(world)), missing("")
    if is_sided(root):
        pairs = world.oriented()
        tests = [algebra.logical("and", *map(world.membership, pair)) for pair in pairs]
        return _first(tests, [*(settled(root, a, a, b) for a, b in pairs), nothing])
    return _first([world.membership(zone) for zone in zones[:-1]], [settled(root, zone) for zone in zones])


def _first(tests: Sequence[Node], values: Sequence[Node]) -> Node:
    result = values[-1]
    for test, value in reversed(list(zip(tests, values, strict=False))):
        result = algebra.where(test, value, result)
    return result

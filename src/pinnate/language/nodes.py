"""The expression graph.

Nodes are interned: equal expressions are one object. So shared subexpressions cost nothing, equality is identity, and
repeated derivatives grow as polynomials where a tree would grow exponentially. Every traversal is iterative.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol
from weakref import WeakValueDictionary

import numpy as np

CONDITIONS = frozenset(
    {"lt", "le", "eq", "and", "or", "not", "truth", "boundary", "shape", "region", "surface", "zone"}
)
_COMMUTATIVE = frozenset({"add", "mul"})
_ADDITIVE = frozenset({"add", "sub", "neg", "complex", "sum", "side", "jump", "d"})


class Node:
    """One operation on earlier nodes, or a leaf. Build nodes with `algebra`, which simplifies.

    The leaves, with their `payload`: "const" (a float), "truth" (a bool), "coordinate" and "normal" (an axis),
    "read" (a `Leaf`), "boundary", "variable" (see `quadrature`), and "zone" and "missing" (see `zones`).
    """

    __slots__ = ("__weakref__", "args", "axes", "bound", "degree", "has_normal", "height", "op", "payload", "zoned")

    def __init__(self, op: str, args: tuple["Node", ...], payload: Any) -> None:
        self.op, self.args, self.payload = op, args, payload
        self.axes: int = 0  # A bit for each coordinate that the value depends on.
        self.has_normal: bool = op == "normal"
        self.degree: int = 0  # In the reads: 0 for none, 1 for affine, 2 for anything else.
        self.bound: int = 0  # A bit for each height of integral whose variable the value depends on.
        self.height: int = 0  # How deeply integrals are nested in it.
        self.zoned: bool = op in ("zone", "side")
        for arg in args:
            self.bound |= arg.bound
            self.height = max(self.height, arg.height)
            self.zoned |= arg.zoned
            self.axes |= arg.axes
            self.has_normal |= arg.has_normal
            self.degree = max(self.degree, arg.degree)
        if op == "coordinate":
            self.axes = 1 << payload
        elif op == "variable":
            self.bound = 1 << payload.height
        elif op == "sum":
            self.bound, self.height = self.bound & ~(1 << payload), max(self.height, payload + 1)
        elif op == "read":
            self.degree = 1
            self.axes = sum(1 << axis for axis in payload.axes) - sum(1 << axis for axis, _ in payload.at)
            for _, position in payload.at:
                self.axes |= position.axes
                self.bound |= position.bound
        elif self.degree == 1 and not _keeps_affine(op, args):
            self.degree = 2

    @property
    def is_condition(self) -> bool:
        return self.op in CONDITIONS

    @property
    def is_complex(self) -> bool:
        return self.op == "complex"

    @property
    def is_literal(self) -> bool:
        return self.op in ("const", "truth")


class Leaf(NamedTuple):
    """A derivative of a real component, which varies along `axes`, at the point with the coordinates `at` replaced."""

    component: int
    axes: tuple[int, ...]
    orders: tuple[int, ...]
    at: tuple[tuple[int, Node], ...] = ()


def _keeps_affine(op: str, args: tuple[Node, ...]) -> bool:
    if op == "mul":
        return args[0].degree + args[1].degree == 1
    if op == "div":
        return args[1].degree == 0
    if op == "where":
        return args[0].degree == 0
    return op in _ADDITIVE


# A node keeps its arguments alive, so their ids are safe in its key.
_interned: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def intern(op: str, args: tuple[Node, ...] = (), payload: Any = None) -> Node:
    ids = map(id, args)
    key = (op, payload, *(sorted(ids) if op in _COMMUTATIVE else ids))
    node = _interned.get(key)
    if node is None:
        node = _interned[key] = Node(op, args, payload)
    return node


def constant(value: float) -> Node:
    return intern("const", (), float(value) + 0.0)  # The sum turns -0.0 into 0.0.


def coordinate(axis: int) -> Node:
    return intern("coordinate", (), axis)


def normal_component(axis: int) -> Node:
    return intern("normal", (), axis)


def read(leaf: Leaf) -> Node:
    return intern("read", (), leaf)


class Extended(Protocol):
    """What a "shape" node needs of its payload."""

    @property
    def bounds(self) -> np.ndarray: ...

    def contains(self, x: np.ndarray) -> np.ndarray: ...


def shape(solid: Extended, axes: Iterable[int]) -> Node:
    """The condition that the point, seen along the axes of space, is in a solid."""
    return intern("shape", tuple(map(coordinate, axes)), solid)


def surface(inside: Node) -> Node:
    """The condition that the point is on the surface of a shape. Only a place may hold it."""
    return intern("surface", (inside,))


def truth(value: bool) -> Node:
    return intern("truth", (), bool(value))


ZERO, ONE, TWO = constant(0), constant(1), constant(2)
BOUNDARY = intern("boundary")


def walk(roots: Iterable[Node], enter: Callable[[Node], object] = lambda node: True) -> list[Node]:
    """Each node once, arguments first. A node that fails `enter` is listed, but its arguments are not visited."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack = [(root, False) for root in roots][::-1]
    while stack:
        node, finished = stack.pop()
        if finished:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            if node.args and enter(node):
                stack.extend((arg, False) for arg in reversed(node.args))
    return order


def reads_in(*roots: Node) -> list[Node]:
    """The read leaves under the roots, by component and then by order of derivative."""
    found = [node for node in walk(roots, lambda node: node.degree) if node.op == "read"]
    return sorted(found, key=lambda node: (node.payload.component, sum(node.payload.orders), node.payload.orders))


def axes_in(node: Node) -> tuple[int, ...]:
    return tuple(axis for axis in range(node.axes.bit_length()) if node.axes >> axis & 1)

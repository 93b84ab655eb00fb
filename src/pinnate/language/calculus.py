"""Derivatives and substitution on the expression graph."""

import math
from collections.abc import Callable, Container, Mapping

from pinnate.language import limits
from pinnate.language.algebra import (
    MARKS,
    add,
    compare,
    div,
    elementary,
    im,
    mul,
    neg,
    pair,
    power,
    re,
    rebuild,
    sign,
    sub,
    total,
    where,
)
from pinnate.language.limits import Budget
from pinnate.language.nodes import ONE, TWO, ZERO, Leaf, Node, constant, coordinate, intern, read, walk
from pinnate.language.source import ExpressionError

_NODES_PER_RULE = 4


def _square(a: Node) -> Node:
    return power(a, TWO)


def _bell(a: Node) -> Node:
    return mul(constant(2 / math.sqrt(math.pi)), elementary("exp", neg(_square(a))))


def _arc(a: Node) -> Node:
    return div(ONE, elementary("sqrt", sub(ONE, _square(a))))


# The smooth functions of one argument, each with its derivative.
SLOPES: dict[str, Callable[[Node], Node]] = {
    "sin": lambda a: elementary("cos", a),
    "cos": lambda a: neg(elementary("sin", a)),
    "tan": lambda a: add(ONE, _square(elementary("tan", a))),
    "asin": _arc,
    "acos": lambda a: neg(_arc(a)),
    "atan": lambda a: div(ONE, add(ONE, _square(a))),
    "sinh": lambda a: elementary("cosh", a),
    "cosh": lambda a: elementary("sinh", a),
    "tanh": lambda a: _square(elementary("sech", a)),
    "sech": lambda a: neg(mul(elementary("sech", a), elementary("tanh", a))),
    "exp": lambda a: elementary("exp", a),
    "log": lambda a: div(ONE, a),
    "sqrt": lambda a: div(constant(0.5), elementary("sqrt", a)),
    "erf": _bell,
    "erfc": lambda a: neg(_bell(a)),
}


def _chain(node: Node, d: list[Node]) -> Node:
    """The derivative of a node, given those of its arguments."""
    op, args = node.op, node.args
    if op == "sign" or node.is_condition or all(change is ZERO for change in d):
        return ZERO
    if op in ("add", "sub", "neg", "complex", "re", "im", *MARKS):
        return rebuild(node, d)
    if op in SLOPES:
        return _through(SLOPES[op](args[0]), d[0])
    if op == "abs":
        return mul(sign(args[0]), d[0])
    if op == "where":  # Selecting, never multiplying by zero, keeps the other branch's NaN out.
        return where(args[0], d[1], d[2])
    if op in ("call", "table"):
        return total(mul(intern(op, args, node.payload.derivative(i)), change) for i, change in enumerate(d))
    (a, b), (da, db) = args, d
    if op == "mul":
        return add(mul(da, b), mul(a, db))
    if op == "div":
        return div(sub(da, mul(node, db)), b)
    if op == "pow":
        by_base = _through(mul(b, power(a, sub(b, ONE))), da)
        if db is ZERO:
            return by_base
        growth = mul(power(a, b), elementary("log", a))
        # As a goes to zero so does a^b log(a), for b > 0.
        return add(by_base, mul(growth if a.is_complex else where(compare("eq", a, ZERO), ZERO, growth), db))
    if op == "hypot":
        direction = sign(pair(a, b))
        return add(mul(re(direction), da), mul(im(direction), db))
    if op == "atan2":
        return div(sub(mul(b, da), mul(a, db)), add(_square(a), _square(b)))
    return where(compare("le", a, b) if op == "min" else compare("le", b, a), da, db)


def _through(slope: Node, change: Node) -> Node:
    """Slope times change. Where a clipped argument is flat the slope may be infinite, as in sqrt(max(u, 0))."""
    if change.op == "where" and ZERO in change.args:
        return where(change.args[0], mul(slope, change.args[1]), mul(slope, change.args[2]))
    return mul(slope, change)


def differentiate(root: Node, axis: int, budget: Budget) -> Node:
    """The total derivative along a coordinate. It takes every switch as fixed; `jumps` says when that is wrong."""
    d: dict[Node, Node] = {}
    steps = walk([root], lambda node: node.axes >> axis & 1)
    budget.spend(_NODES_PER_RULE * sum(node.axes >> axis & 1 for node in steps) + 1)
    for node in steps:
        if not node.axes >> axis & 1:
            d[node] = ZERO
        elif node.op == "coordinate":
            d[node] = ONE
        elif node.op == "read":
            d[node] = _differentiate_read(node.payload, axis, budget)
        else:
            d[node] = _chain(node, [d[arg] for arg in node.args])
    return d[root]


def _differentiate_read(leaf: Leaf, axis: int, budget: Budget) -> Node:
    if sum(leaf.orders) >= limits.ORDER:
        raise ExpressionError(f"this derivative's order is too high: the limit is {limits.ORDER}")
    budget.spend(len(leaf.orders) // 8)
    rates = {axis: ONE} if axis in leaf.axes else {}
    rates |= {moved: differentiate(position, axis, budget) for moved, position in leaf.at}
    return total(
        mul(rate, read(leaf._replace(orders=(*leaf.orders[:i], leaf.orders[i] + 1, *leaf.orders[i + 1 :]))))
        for i, rate in rates.items()
    )


def partials(root: Node) -> dict[Node, Node]:
    """The partial derivative with respect to each read, in one forward pass."""
    gradients: dict[Node, dict[Node, Node]] = {}
    for node in walk([root], lambda node: node.degree):
        if not node.degree or node.op == "read":
            gradients[node] = {node: ONE} if node.degree else {}
            continue
        known = [gradients[arg] for arg in node.args]
        if node.op == "sum":  # A read that varies from node to node of the integral has a slope at each.
            own = known[0].items()
            gradients[node] = {leaf: d if leaf.bound >> node.payload & 1 else rebuild(node, [d]) for leaf, d in own}
            continue
        # In a long sum, only the last term's reads change.
        kept, changing = (known[0], known[1:]) if node.op in ("add", "sub") else ({}, known)
        leaves = {leaf: None for gradient in changing for leaf in gradient}
        gradients[node] = kept | {leaf: _chain(node, [g.get(leaf, ZERO) for g in known]) for leaf in leaves}
    return gradients[root]


def replace(root: Node, leaves: Mapping[Node, Node], unwrap: Container[str] = ()) -> Node:
    """The expression with some leaves replaced, and with each operation in `unwrap` replaced by its argument."""
    new: dict[Node, Node] = {}
    for node in walk([root]):
        args = [new[arg] for arg in node.args]
        if node.op in unwrap:
            new[node] = args[0]
        else:
            new[node] = leaves.get(node, node) if tuple(args) == node.args else rebuild(node, args)
    return new[root]


def move(root: Node, positions: Mapping[int, Node], budget: Budget) -> Node:
    """The expression at another point, whose coordinates on some axes are given."""
    coordinates = {coordinate(axis): position for axis, position in positions.items()}
    leaves = dict(coordinates)
    steps = walk([root])
    budget.spend(2 * len(steps))
    for node in steps:
        if node.op == "read":
            leaf: Leaf = node.payload
            at = {axis: positions[axis] for axis in leaf.axes if axis in positions}
            at |= {axis: move(position, positions, budget) for axis, position in leaf.at}
            moved = tuple((axis, at[axis]) for axis in sorted(at) if at[axis] is not coordinate(axis))
            leaves[node] = read(leaf._replace(at=moved))
    return replace(root, leaves)

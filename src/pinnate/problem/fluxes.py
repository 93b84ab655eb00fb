"""Read the flux off an equation's divergence form.

The text is translated again with each derivative kept as a "d" node, so that an equation shows as Σ c · d(F, axis) and
a rest. Across an interface, Σ c · n[axis] · F is what must not jump.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pinnate.language import Scope, algebra
from pinnate.language.calculus import differentiate, partials, replace
from pinnate.language.limits import Budget
from pinnate.language.nodes import ONE, Leaf, Node, normal_component, read, reads_in, walk


@dataclass(eq=False)
class UnexpandedScope(Scope):
    @staticmethod
    def like(scope: Scope) -> "UnexpandedScope":
        return UnexpandedScope(*(getattr(scope, name) for name in scope.__dataclass_fields__))

    def derivative(self, node: Node, axis: int) -> Node:
        return algebra.marked(node, "d", axis) if node.degree or node.zoned else differentiate(node, axis, self.budget)

    subscript = derivative


class FluxTerm(NamedTuple):
    """`share` · d(`carried`, axis), where the share is relative to the equation's leading term."""

    axis: int
    share: Node
    carried: Node
    order: int


def expanded(root: Node) -> Node:
    """With its derivatives worked out."""
    new: dict[Node, Node] = {}
    for node in walk([root]):
        args = [new[arg] for arg in node.args]
        if node.op == "d":
            new[node] = differentiate(args[0], node.payload, Budget())
        else:
            new[node] = node if tuple(args) == node.args else algebra.rebuild(node, args)
    return new[root]


def normal_outermost(root: Node, axes: Sequence[int]) -> Node:
    """With each mixed derivative taken along one of these axes last."""
    new: dict[Node, Node] = {}
    for node in walk([root]):
        args = [new[arg] for arg in node.args]
        if node.op == "d" == args[0].op and node.payload not in axes and args[0].payload in axes:
            new[node] = algebra.marked(algebra.marked(args[0].args[0], "d", node.payload), "d", args[0].payload)
        else:
            new[node] = node if tuple(args) == node.args else algebra.rebuild(node, args)
    return new[root]


def order_of(node: Node, axes: Sequence[int], only: Callable[[Leaf], bool] = lambda leaf: True) -> int:
    """The highest derivative along these axes that it reads at the point itself; -1 if it reads nothing there."""
    leaves = [leaf.payload for leaf in reads_in(node) if not leaf.payload.at and leaf.payload.axes]
    return max((sum(leaf.orders[axis] for axis in axes) for leaf in leaves if only(leaf)), default=-1)


def flux_terms(root: Node, axes: Sequence[int]) -> list[FluxTerm]:
    """The terms that are derivatives along these axes. The leading one is first, and its share is one."""
    outermost = [node for node in walk([root], lambda node: node.op not in ("d", "sum")) if node.op == "d"]
    stand_ins = {node: read(Leaf(-1 - k, (), ())) for k, node in enumerate(outermost)}
    slopes = partials(_standing_in(root, stand_ins))
    restored = {stand_in: node for node, stand_in in stand_ins.items()}
    terms = [
        FluxTerm(node.payload, replace(slopes[own], restored), node.args[0], 1 + order_of(expanded(node.args[0]), axes))
        for node, own in stand_ins.items()
        if node.payload in axes and own in slopes
    ]
    terms.sort(key=lambda term: (-term.order, term.axis))
    if not terms:
        return []
    lead = terms[0].share
    unit = replace(lead, {normal_component(axis): ONE for axis in axes})
    return [term._replace(share=ONE if term.share is unit else algebra.div(term.share, unit)) for term in terms]


def _standing_in(root: Node, stand_ins: dict[Node, Node]) -> Node:
    new: dict[Node, Node] = {}
    for node in walk([root], lambda node: node.op not in ("d", "sum")):
        is_leaf = node.op in ("d", "sum") or not node.args
        new[node] = stand_ins.get(node, node) if is_leaf else algebra.rebuild(node, [new[arg] for arg in node.args])
    return new[root]


def flux(terms: Sequence[FluxTerm]) -> Node:
    return algebra.total(algebra.mul(algebra.mul(t.share, normal_component(t.axis)), t.carried) for t in terms)

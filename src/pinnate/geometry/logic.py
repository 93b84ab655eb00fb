"""Conditions as logic on their atoms: the comparisons, shapes and surfaces from which they are built."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pinnate.geometry.cells import MOST_CELLS, too_intricate
from pinnate.language.nodes import Node, intern, truth, walk

TRUE, FALSE = truth(True), truth(False)
CONNECTIVES = ("and", "or", "not")
THIN = ("eq", "surface", "boundary")  # These hold only on surfaces.


def logic_of(condition: Node) -> list[Node]:
    """Its atoms and connectives, arguments first."""
    return walk([condition], lambda node: node.op in CONNECTIVES)


def atoms_of(condition: Node) -> list[Node]:
    return [node for node in logic_of(condition) if node.op not in (*CONNECTIVES, "truth")]


def negation(condition: Node) -> Node:
    if condition.is_literal:
        return truth(not condition.payload)
    return condition.args[0] if condition.op == "not" else intern("not", (condition,))


def all_of(conditions: Iterable[Node]) -> Node:
    return _joined("and", conditions, TRUE)


def any_of(conditions: Iterable[Node]) -> Node:
    return _joined("or", conditions, FALSE)


def _joined(op: str, conditions: Iterable[Node], neutral: Node) -> Node:
    flat = (part for condition in conditions for part in (condition.args if condition.op == op else [condition]))
    parts = tuple(dict.fromkeys(part for part in flat if part is not neutral))
    if negation(neutral) in parts:
        return negation(neutral)
    return intern(op, parts) if len(parts) > 1 else parts[0] if parts else neutral


def assuming(condition: Node, meanings: Mapping[Node, Node]) -> Node:
    """The condition with some atoms replaced, also within a `surface`, and then simplified."""
    new: dict[Node, Node] = {}
    for node in walk([condition], lambda node: node.op in (*CONNECTIVES, "surface") and node not in meanings):
        if node in meanings or node.op not in (*CONNECTIVES, "surface"):
            new[node] = meanings.get(node, node)
        elif node.op == "surface":
            new[node] = FALSE if new[node.args[0]].is_literal else intern("surface", (new[node.args[0]],))
        elif node.op == "not":
            new[node] = negation(new[node.args[0]])
        else:
            new[node] = (all_of if node.op == "and" else any_of)(new[arg] for arg in node.args)
    return new[condition]


def bulk(condition: Node) -> Node:
    """The condition as it is off every surface."""
    return assuming(condition, {atom: FALSE for atom in atoms_of(condition) if atom.op in THIN})


class Branch(NamedTuple):
    """One way for a condition to hold: on all of some surfaces at once, wherever `rest` holds."""

    thin: tuple[Node, ...]
    rest: Node

    @property
    def condition(self) -> Node:
        return all_of([*self.thin, self.rest])


def branches(condition: Node) -> list[Branch]:
    """The ways in which a condition holds on a surface or a part of one."""
    ways: dict[tuple[Node, bool], list[Branch]] = {}
    for node in logic_of(condition):
        for holds in (True, False):
            if node.op == "not":
                ways[node, holds] = ways[node.args[0], not holds]
                continue
            parts = [ways[arg, holds] for arg in node.args] if node.op in CONNECTIVES else []
            if holds and node.op in THIN:
                ways[node, holds] = [Branch((node,), TRUE)]
            elif not any(branch.thin for part in parts for branch in part):
                ways[node, holds] = [Branch((), node if holds else negation(node))]
            elif (node.op == "or") == holds:
                ways[node, holds] = [branch for part in parts for branch in part][: MOST_CELLS + 1]
            else:
                ways[node, holds] = _products(parts)
    if len(ways[condition, True]) > MOST_CELLS:
        raise too_intricate()
    return [branch for branch in ways[condition, True] if branch.thin]


def _products(parts: list[list[Branch]]) -> list[Branch]:
    found = [Branch((), TRUE)]
    for part in parts:
        pairs = zip(((a, b) for a in found for b in part), range(MOST_CELLS + 1), strict=False)
        found = [Branch(tuple(dict.fromkeys(a.thin + b.thin)), all_of([a.rest, b.rest])) for (a, b), _ in pairs]
    return found

"""The conditions that join one zone to the next: field and flux are continuous, unless the user says otherwise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pinnate.geometry import Place
from pinnate.language import Scope, algebra
from pinnate.language.nodes import Node
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation
from pinnate.problem.fluxes import UnexpandedScope
from pinnate.problem.joints import Joint
from pinnate.problem.zones import Partition


def interface_equations(
    partition: Partition, scope: Scope, components: Sequence[Component], equations: Sequence[Equation]
) -> list[Equation]:
    derived = []
    unexpanded = UnexpandedScope.like(scope)
    for a, b, whole in partition.interfaces(None):
        x, normal = whole.sample(32)
        assert normal is not None
        axes = np.flatnonzero(np.abs(normal).max(axis=0) > 1e-9).tolist()
        joint = Joint(components, (a, b), axes, x, normal, partition.zones[b].domain)
        conditions = joint.conditions(unexpanded, [e for e in equations if e.place.is_interior])
        stated = [e for e in equations if e.stated and set(e.zones) == {a, b}]
        names = " and ".join(dict.fromkeys(partition.zones[k].name for k in (a, b)))
        where = f"between {names}" if partition.zones[a].name != partition.zones[b].name else "across the cut"
        for place, holding in _parts(partition, a, b, whole, stated):
            for own in joint.unreplaced(conditions, holding):
                text = f"{own.text} is continuous {where}"
                derived.append(Equation(scope.formula(own.node), replace(place, text=where), -1, 0, text, text, (a, b)))
    return derived


def _parts(
    partition: Partition, a: int, b: int, whole: Place, stated: Sequence[Equation]
) -> list[tuple[Place, list[Equation]]]:
    """The interface in parts, each with the user's equations that hold all over it."""
    parts: list[tuple[list[Node], Place, list[Equation]]] = [([], whole, [])]
    for condition in dict.fromkeys(e.stated[0] for e in stated if e.stated):
        own = [e for e in stated if e.stated and e.stated[0] is condition]
        sides = (condition, own), (algebra.logical("not", condition), own[:0])
        parts = [
            ([*tests, test], place, holding + more)
            for tests, _, holding in parts
            for test, more in sides
            if (place := partition.between(a, b, algebra.logical("and", *tests, test)))
        ]
    return [(place, holding) for _, place, holding in parts]

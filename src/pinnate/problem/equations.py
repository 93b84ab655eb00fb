"""The user's lines as real scalar equations, each with its place."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain, Place
from pinnate.language import Formula, Scope, Source, algebra, limits, probes
from pinnate.language.calculus import replace
from pinnate.language.nodes import ZERO, Node, constant, read, reads_in, walk
from pinnate.language.source import ExpressionError, shorten
from pinnate.language.tensors import Tensor, each
from pinnate.language.zones import is_sided, settled
from pinnate.problem.zones import Partition


@dataclass(frozen=True)
class Equation:
    """`formula` = 0 at every point of `place`.

    It comes from the line `text`, number `source` in the user's list, and from that line's vector entry `entry`. Both
    count from 0, and an equation that the user did not write has the source -1. The two parts of a complex equation
    share them, and differ in `label`.
    """

    formula: Formula
    place: Place
    source: int
    entry: int
    text: str
    label: str
    zones: tuple[int, ...] = ()  # the one that it holds in, or the two that it joins
    stated: tuple[Node, Node] | None = None  # if the user wrote it for an interface: its place, and what jumps

    @property
    def part(self) -> str:
        """Which entry and which part of its line it is, if the line has several."""
        return self.label.removeprefix(self.text)

    @property
    def mention(self) -> str:
        """How a message refers to it."""
        return f"equation {self.source + 1} (`{shorten(self.text)}`)" if self.source >= 0 else f"`{self.text}`"

    def error(self, message: str) -> ProblemError:
        return Source(self.text, f"equation {self.source + 1}" if self.source >= 0 else "an interface").error(message)


def read_equations(lines: Sequence[str], scope: Scope, partition: Partition) -> tuple[Equation, ...]:
    equations: list[Equation] = []
    place_of, before = cache(partial(partition.domain.place, budget=scope.budget)), 0
    parts_of = cache(lambda place, text: list(partition.within(place)))
    for index, line in enumerate(lines):
        source = Source(line, f"equation {index + 1}")
        difference, condition, place_text = scope.equation(source)
        try:
            place = None if condition is None else place_of(condition, place_text)
        except ExpressionError as error:
            raise source.error(str(error), line.rindex(place_text), len(line)) from None
        parts: Sequence[tuple[tuple[int, ...], Place | None]]
        try:
            if condition is not None and is_sided(*difference.flat):
                interfaces = partition.interfaces(condition)
                parts = [((a, b), dataclasses.replace(own, text=place_text)) for a, b, own in interfaces]
            elif any(node.zoned for node in difference.flat):
                whole = place or partition.domain.interior
                parts = [((zone,), own) for zone, own in parts_of(whole, whole.text)]
            else:
                parts = []
            for zones, own in parts or [((), place)]:
                equations += _in_zones(difference, zones, own, condition, index, line, scope, partition)
                if len(equations) > limits.EQUATIONS:
                    raise ExpressionError(
                        f"too many equations once vectors are expanded: the limit is {limits.EQUATIONS:,}"
                    )
        except ExpressionError as error:
            raise source.error(str(error)) from None
        if before == (before := len(equations)):
            raise source.error("this says nothing about the unknowns: its two sides are always equal")
    return tuple(equations)


def _in_zones(
    difference: Tensor,
    zones: tuple[int, ...],
    place: Place | None,
    condition: Node | None,
    index: int,
    line: str,
    scope: Scope,
    partition: Partition,
) -> Iterator[Equation]:
    """The real scalar equations of one line, in one zone or on one interface."""
    here = partial(settled, here=(*zones, 0)[0], outside=zones[1] if len(zones) > 1 else None)
    for entry, suffix, node in _real_parts(each(here, difference), scope):
        for step in walk([node]):
            if step.op == "missing":
                raise ExpressionError(
                    f"`{step.payload}` has no value in {partition.zones[(*zones, 0)[0]].name}. Give it one there, or "
                    "under [define] for wherever a region leaves it out"
                    if step.payload
                    else "`jump`, `inside` and `outside` cannot be taken at another point"
                )
        node, own = _unplaced(node, partition.domain) if place is None else (node, place)
        if node.has_normal and not all(patch.has_normal for patch in own.patches):
            raise ExpressionError(
                "`dn` and the normal exist only on a face of the spatial boundary or on an interface, and this "
                "equation also holds inside, on an edge or at one time. Give it a place such as `on boundary`, or "
                "write `u_x`"
            )
        # Each equation is checked and evaluated in full, however much it shares with others.
        scope.budget.spend(2 * len(walk([node])) + len(own.patches) * len(scope.axes) // 8)
        stated = None
        if len(zones) > 1 and condition is not None:
            part = (algebra.im if "imaginary" in suffix else algebra.re)(difference.flat[entry])
            stated = condition, next((here(step) for step in walk([part]) if step.op == "jump"), node)
        yield Equation(scope.formula(node), own, index, entry, line, line + suffix, zones, stated)


def _real_parts(difference: Tensor, scope: Scope) -> Iterator[tuple[int, str, Node]]:
    """Each part that is not 0 = 0: its entry, what its label adds, and its node."""
    assert scope.bounds is not None
    for entry, (index, node) in enumerate(np.ndenumerate(difference)):
        parts = {"real part": algebra.re(node), "imaginary part": algebra.im(node)} if node.is_complex else {"": node}
        for name, part in parts.items():
            if part is ZERO or (node.is_complex and probes.cancels(part, scope.bounds)):
                continue
            which = ", ".join(filter(None, ["entry " + "".join(f"[{i}]" for i in index) if index else "", name]))
            if not part.degree:
                hint = " List an unknown that is complex under `complex`." if node.is_complex else ""
                raise ExpressionError(f"{f'its {which}' if which else 'this'} holds no unknown to solve for.{hint}")
            yield entry, f" ({which})" if which else "", part


def _unplaced(node: Node, domain: Domain) -> tuple[Node, Place]:
    """An equation with no place holds over the coordinates that remain in it.

    Any position would do for the others. Taking the one that a read names makes `u(x=0) = 1` the same equation as
    `u = 1 on x = 0`.
    """
    fixed = {axis: c.low for axis, c in enumerate(domain.coordinates) if not node.axes >> axis & 1}
    if not fixed:
        return node, domain.interior
    leaves = reads_in(node)
    named: dict[int, list[float]] = {}
    for axis, position in (moved for leaf in leaves for moved in leaf.payload.at):
        c = domain.coordinates[axis]
        if axis in fixed and position.is_literal and c.low <= c.snap(position.payload) <= c.high:
            named.setdefault(axis, []).append(position.payload)
    chosen = {axis: min(positions) for axis, positions in named.items()}
    implied = {(axis, constant(at)) for axis, at in chosen.items()}
    here = {
        leaf: read(leaf.payload._replace(at=tuple(m for m in leaf.payload.at if m not in implied))) for leaf in leaves
    }
    # What does not depend on the point may be asked for at one outside the shape.
    domain = domain if chosen.keys() == fixed.keys() else Domain(domain.coordinates)
    place = domain.slice(fixed | {axis: domain.coordinates[axis].snap(at) for axis, at in chosen.items()})
    if absent := ", ".join(domain.coordinates[axis].name for axis in fixed if axis not in chosen):
        place = Place(place.patches, f"{place.text}, as it does not depend on {absent}")
    return replace(node, here), place

"""The user's lines as real scalar equations, each with its place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Box, Place
from pinnate.language import Formula, Scope, Source, algebra, limits, probes
from pinnate.language.calculus import replace
from pinnate.language.nodes import ZERO, Node, constant, read, reads_in, walk
from pinnate.language.source import ExpressionError, shorten


@dataclass(frozen=True)
class Equation:
    """`formula` = 0 at every point of `place`.

    It comes from the line `text`, number `source` in the user's list, and from that line's vector entry `entry`. Both
    count from 0. The two parts of a complex equation share them, and differ in `label`.
    """

    formula: Formula
    place: Place
    source: int
    entry: int
    text: str
    label: str

    @property
    def mention(self) -> str:
        """How a message refers to it."""
        return f"equation {self.source + 1} (`{shorten(self.text)}`)"

    def error(self, message: str) -> ProblemError:
        return Source(self.text, f"equation {self.source + 1}").error(message)


def read_equations(lines: Sequence[str], scope: Scope, box: Box) -> tuple[Equation, ...]:
    equations: list[Equation] = []
    places: dict[tuple[Node, str], Place] = {}
    for index, line in enumerate(lines):
        source = Source(line, f"equation {index + 1}")
        difference, condition, place_text = scope.equation(source)
        if condition is not None and (condition, place_text) not in places:
            try:
                places[condition, place_text] = box.place(condition, place_text, scope.budget)
            except ExpressionError as error:
                raise source.error(str(error), line.rindex(place_text), len(line)) from None
        before = len(equations)
        for entry, suffix, node in _real_parts(difference, source, scope):
            node, place = _unplaced(node, box) if condition is None else (node, places[condition, place_text])
            if node.has_normal and any(patch.normal is None for patch in place.patches):
                raise source.error(
                    "`dn` and the normal exist only on a face of the spatial boundary, and this equation also holds "
                    "inside, on an edge or at one time. Give it a place such as `on boundary`, or write `u_x`"
                )
            try:  # Each equation is checked and evaluated in full, however much it shares with others.
                scope.budget.spend(2 * len(walk([node])) + len(place.patches) * len(box.coordinates) // 8)
            except ExpressionError as error:
                raise source.error(str(error)) from None
            equations.append(Equation(scope.formula(node), place, index, entry, line, line + suffix))
            if len(equations) > limits.EQUATIONS:
                raise source.error(f"too many equations once vectors are expanded: the limit is {limits.EQUATIONS:,}")
        if len(equations) == before:
            raise source.error("this says nothing about the unknowns: its two sides are always equal")
    return tuple(equations)


def _real_parts(difference: np.ndarray, source: Source, scope: Scope) -> Iterator[tuple[int, str, Node]]:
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
                raise source.error(f"{f'its {which}' if which else 'this'} holds no unknown to solve for.{hint}")
            yield entry, f" ({which})" if which else "", part


def _unplaced(node: Node, box: Box) -> tuple[Node, Place]:
    """An equation with no place holds over the coordinates that remain in it.

    Any position would do for the others. Taking the one that a read names makes `u(x=0) = 1` the same equation as
    `u = 1 on x = 0`.
    """
    fixed = {axis: c.low for axis, c in enumerate(box.coordinates) if not node.axes >> axis & 1}
    if not fixed:
        return node, box.interior
    leaves = reads_in(node)
    named: dict[int, list[float]] = {}
    for axis, position in (moved for leaf in leaves for moved in leaf.payload.at):
        c = box.coordinates[axis]
        if axis in fixed and position.is_literal and c.low <= c.snap(position.payload) <= c.high:
            named.setdefault(axis, []).append(position.payload)
    chosen = {axis: min(positions) for axis, positions in named.items()}
    implied = {(axis, constant(at)) for axis, at in chosen.items()}
    here = {
        leaf: read(leaf.payload._replace(at=tuple(m for m in leaf.payload.at if m not in implied))) for leaf in leaves
    }
    place = box.slice(fixed | {axis: box.coordinates[axis].snap(at) for axis, at in chosen.items()})
    if absent := ", ".join(box.coordinates[axis].name for axis in fixed if axis not in chosen):
        place = Place(place.patches, f"{place.text}, as it does not depend on {absent}")
    return replace(node, here), place

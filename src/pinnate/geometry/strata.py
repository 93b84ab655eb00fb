"""A condition as conditions on space alone, each of which holds over a box of times and parameters."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pinnate.geometry.cells import MOST_CELLS, Cell, Cells, moving_surface, too_intricate
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.logic import CONNECTIVES, FALSE, all_of, assuming, negation
from pinnate.language.limits import Budget
from pinnate.language.nodes import Node, truth, walk

_Span = tuple[float, float]


class Stratum(NamedTuple):
    ends: np.ndarray  # (2, d). The ranges in space are left as they were given.
    condition: Node
    moving: tuple[Node, ...]  # Inequalities that mix space and time, which can only be masks.


def strata(condition: Node, coordinates: Sequence[Coordinate], ends: np.ndarray, budget: Budget) -> list[Stratum]:
    """Strata within `ends` that share no point, but for the closed ends of their ranges."""
    others = sum(1 << axis for axis, c in enumerate(coordinates) if not c.is_space)
    if not condition.axes & others:
        return [Stratum(ends, condition, ())]
    steps = walk([condition], lambda node: node.op in (*CONNECTIVES, "surface") and node.axes & others)
    atoms = [node for node in steps if node.op not in (*CONNECTIVES, "surface") and node.axes & others]
    splitter = Cells(coordinates, budget)
    cells = {atom: [Cell((), (atom,))] if atom.op == "shape" else splitter.where(atom) for atom in atoms}
    moving = [atom for atom in atoms if any(cell.curved for cell in cells[atom])]
    if set(moving) & set(walk(node for node in steps if node.op == "surface")):
        raise moving_surface()
    plain = {atom: cells[atom] for atom in atoms if atom not in moving}
    marks: dict[int, set[float]] = {}
    for axis, interval in (item for own in plain.values() for cell in own for item in cell.intervals):
        marks.setdefault(axis, set()).update((interval.low[0], interval.high[0]))
    axes = sorted(marks)
    spans = [_spans(marks[axis], *ends[:, axis]) for axis in axes]
    if math.prod(map(len, spans)) * 2 ** len(moving) > MOST_CELLS:
        raise too_intricate()
    found = []
    for truths in itertools.product((True, False), repeat=len(moving)):
        given = dict(zip(moving, map(truth, truths), strict=True))
        table = {}
        for box in itertools.product(*spans):
            budget.spend(len(steps))
            middle = {axis: sum(span) / 2 for axis, span in zip(axes, box, strict=True)}
            table[box] = assuming(condition, given | {atom: truth(_holds(plain[atom], middle)) for atom in plain})
        for box, spatial in _merged(_uncovered(table)).items():
            own = ends.copy()
            own[:, axes] = np.reshape(box, (-1, 2)).T
            found.append(
                Stratum(own, spatial, tuple(a if t else negation(a) for a, t in zip(moving, truths, strict=True)))
            )
    return found


def _spans(marks: set[float], low: float, high: float) -> list[_Span]:
    """Each mark and each end as a span of no length, and the open spans between them."""
    points = sorted({low, high, *(mark for mark in marks if low < mark < high)})
    return [(point, point) for point in points] + list(itertools.pairwise(points))


def _holds(cells: list[Cell], at: dict[int, float]) -> bool:
    return any(all(span.low <= (at[axis], 0) <= span.high for axis, span in cell.intervals) for cell in cells)


def _uncovered(table: dict[tuple[_Span, ...], Node]) -> dict[tuple[_Span, ...], Node]:
    """What holds in each box and not in one at whose edge it lies."""
    table, found = {box: condition for box, condition in table.items() if condition is not FALSE}, {}
    for box, condition in table.items():
        larger = [
            other
            for outer, other in table.items()
            if outer != box and all(c <= a and b <= d for (a, b), (c, d) in zip(box, outer, strict=True))
        ]
        if condition not in larger:
            found[box] = all_of([condition, *map(negation, larger)])
    return {box: condition for box, condition in found.items() if condition is not FALSE}


def _merged(table: dict[tuple[_Span, ...], Node]) -> dict[tuple[_Span, ...], Node]:
    """Join neighbouring boxes in which the same holds."""
    for k in range(len(next(iter(table), ()))):
        joined: dict[tuple[_Span, ...], Node] = {}
        for box, condition in sorted(table.items(), key=lambda item: item[0][k]):
            low, high = box[k]
            for before in [other for other in joined if other[k][0] < other[k][1] == low < high]:
                if joined[before] is condition and before[:k] + before[k + 1 :] == box[:k] + box[k + 1 :]:
                    low = before[k][0]
                    del joined[before]
                    break
            joined[(*box[:k], (low, high), *box[k + 1 :])] = condition
        table = joined
    return table

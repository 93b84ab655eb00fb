"""Cells that may overlap, to patches that do not."""

import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from pinnate.geometry.cells import MOST_CELLS, Cell, too_intricate
from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.enclosure import enclose
from pinnate.geometry.place import Patch
from pinnate.language import Formula, algebra
from pinnate.language.limits import Budget
from pinnate.language.nodes import Node, constant, coordinate, walk
from pinnate.language.probes import seek_positive

_SAMPLES = 2048


def patches_of(cells: Sequence[Cell], coordinates: Sequence[Coordinate], budget: Budget) -> tuple[Patch, ...]:
    """Patches in a fixed order, with their normals and shares. There are none if the cells hold no point."""
    closed = [patch for cell in cells if (patch := _closure(cell, coordinates, budget))]
    closed.sort(key=lambda patch: (-len(patch.free), patch.mask is not None, patch.low, patch.high))
    # Patches overlap in more than an edge only if they lie in the same plane, or one is of lower dimension.
    planes: dict[tuple[tuple[int, float], ...], list[Patch]] = defaultdict(list)
    larger: list[Patch] = []
    dimension = len(coordinates)
    for patch in closed:
        if len(patch.free) < dimension:
            dimension, larger = len(patch.free), [kept for plane in planes.values() for kept in plane]
        if any(encloses(other, patch) for other in larger):
            continue
        plane = planes[patch.fixed]
        plane += outside(patch, plane, budget)
        if len(plane) > MOST_CELLS:
            raise too_intricate()
    patches = sorted((patch for plane in planes.values() for patch in plane), key=lambda p: (p.low, p.high))
    patches = [patch if patch.mask is None else replace(patch, fill=_fill(patch, budget)) for patch in patches]
    # In many dimensions a product of small fractions can underflow.
    sizes = [max(size_of(patch, coordinates), 1e-300) for patch in patches]
    whole = math.fsum(sizes)
    return tuple(
        replace(patch, share=size / whole, normal=_normal(patch, coordinates))
        for patch, size in zip(patches, sizes, strict=True)
    )


def _closure(cell: Cell, coordinates: Sequence[Coordinate], budget: Budget) -> Patch | None:
    budget.spend(len(coordinates) + 50 * len(walk(cell.curved)))
    low, high = [c.low for c in coordinates], [c.high for c in coordinates]
    for axis, interval in cell.intervals:
        low[axis], high[axis] = interval.low[0], interval.high[0]
    if not cell.curved:
        return Patch(tuple(low), tuple(high))
    box = enclose(np.array([low, high]), cell.curved)
    if box is None:
        return None
    patch = Patch(tuple(box[0].tolist()), tuple(box[1].tolist()))
    masked = replace(patch, mask=Formula(algebra.logical("and", *cell.curved)))
    if _samples(masked, budget).any():
        return masked
    margins = (algebra.sub(inequality.args[1], inequality.args[0]) for inequality in cell.curved)
    margin = Formula(reduce(partial(algebra.real_function, "min"), margins, constant(1)))
    found = seek_positive(lambda unit: margin(patch.map(unit)[0]), len(patch.free))
    return masked if masked.map(found)[2].any() else None


def _samples(patch: Patch, budget: Budget) -> np.ndarray:
    assert patch.mask is not None
    budget.spend(20 * (len(walk([patch.mask.node])) + len(patch.low)))
    return patch.map(np.random.default_rng(0).random((_SAMPLES, len(patch.free))))[2]


def encloses(outer: Patch, inner: Patch) -> bool:
    ends = zip(outer.low, inner.low, inner.high, outer.high, strict=True)
    return outer.mask in (None, inner.mask) and all(a <= b and c <= d for a, b, c, d in ends)


def shared(patch: Patch, box: Patch) -> Patch | None:
    """The part of a patch in a closed box, unless that is of lower dimension."""
    part = replace(patch, low=tuple(map(max, patch.low, box.low)), high=tuple(map(min, patch.high, box.high)))
    return part if part.free == patch.free and all(map(operator.le, part.low, part.high)) else None


def outside(patch: Patch, others: Sequence[Patch], budget: Budget) -> list[Patch]:
    """What is left of a patch outside others in the same plane."""
    pieces = [patch]
    for other in others:
        pieces = [rest for piece in pieces for rest in _without(piece, other, budget)]
    return pieces


def _without(patch: Patch, other: Patch, budget: Budget) -> list[Patch]:
    budget.spend(1)
    if any(patch.high[axis] <= other.low[axis] or other.high[axis] <= patch.low[axis] for axis in patch.free):
        return [patch]
    if other.mask not in (None, patch.mask):
        beyond = algebra.logical("not", _membership(other))
        rest = replace(patch, mask=Formula(algebra.logical("and", beyond, *([patch.mask.node] if patch.mask else []))))
        return [rest] if _samples(rest, budget).any() else []
    pieces = []
    for axis in patch.free:
        if patch.low[axis] < other.low[axis]:
            pieces.append(replace(patch, high=_with(patch.high, axis, other.low[axis])))
            patch = replace(patch, low=_with(patch.low, axis, other.low[axis]))
        if other.high[axis] < patch.high[axis]:
            pieces.append(replace(patch, low=_with(patch.low, axis, other.high[axis])))
            patch = replace(patch, high=_with(patch.high, axis, other.high[axis]))
    return pieces


def _membership(patch: Patch) -> Node:
    assert patch.mask is not None
    above = [algebra.compare("le", constant(patch.low[axis]), coordinate(axis)) for axis in patch.free]
    below = [algebra.compare("le", coordinate(axis), constant(patch.high[axis])) for axis in patch.free]
    return algebra.logical("and", patch.mask.node, *above, *below)


def _with(values: tuple[float, ...], axis: int, value: float) -> tuple[float, ...]:
    return (*values[:axis], value, *values[axis + 1 :])


def _fill(patch: Patch, budget: Budget) -> float:
    return max(float(_samples(patch, budget).mean()), 1 / _SAMPLES)


def size_of(patch: Patch, coordinates: Sequence[Coordinate]) -> float:
    """In coordinates scaled to the unit box."""
    return patch.fill * math.prod(
        (patch.high[axis] - patch.low[axis]) / coordinates[axis].length for axis in patch.free
    )


def _normal(patch: Patch, coordinates: Sequence[Coordinate]) -> tuple[float, ...] | None:
    normal = tuple(
        0.0 if not c.is_space or c.periodic or low < high else float((low == c.high) - (low == c.low))
        for c, low, high in zip(coordinates, patch.low, patch.high, strict=True)
    )
    return normal if sum(map(abs, normal)) == 1 else None

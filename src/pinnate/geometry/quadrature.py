"""Nodes and weights for integrals over space, in true units. No node is outside the closed domain."""

import math
from typing import NamedTuple

import numpy as np

from pinnate.geometry.body import Body
from pinnate.geometry.parts import Part, parts_in
from pinnate.geometry.piece import Piece
from pinnate.geometry.place import Patch, Place
from pinnate.geometry.scan import searched_rule
from pinnate.geometry.space import Space
from pinnate.geometry.trimming import sweep_of
from pinnate.language import Formula
from pinnate.shapes.curves import Curve
from pinnate.shapes.gauss import lattice, tensor_rule
from pinnate.shapes.solid import Chart
from pinnate.shapes.surfaces import Flat

_MOST_NODES = 1 << 18  # for a box of many dimensions


class Rule(NamedTuple):
    x: np.ndarray  # (q, d). Time and parameters are at the low end of their patch.
    normal: np.ndarray | None
    weights: np.ndarray


def rule_of(place: Place, space: Space, order: int) -> Rule:
    """Patches that differ only in time count once, and those of lower dimension in space than the rest not at all."""
    distinct: dict[object, Patch] = {}
    for patch in place.patches:
        distinct.setdefault(
            (*(tuple(end[k] for k in space.axes) for end in (patch.low, patch.high)), patch.mask, patch.face), patch
        )
    dimensions = [patch.dimension - len(set(patch.free) - set(space.axes)) for patch in distinct.values()]
    rules = [
        _patch_rule(patch, space, order)
        for patch, dimension in zip(distinct.values(), dimensions, strict=True)
        if dimension == max(dimensions)
    ]
    normals = [rule.normal for rule in rules if rule.normal is not None]
    return Rule(
        np.vstack([rule.x for rule in rules]),
        np.vstack(normals) if len(normals) == len(rules) else None,
        np.concatenate([rule.weights for rule in rules]),
    )


def _patch_rule(patch: Patch, space: Space, order: int) -> Rule:
    ends = np.array([patch.low, patch.high], float)[:, space.axes]
    masks: tuple[Formula, ...]
    if patch.face is None and (patch.mask is None or not space.has_solids):
        found, masks = (
            [_box_rule(ends, space, order, patch.mask is not None)],
            () if patch.mask is None else (patch.mask,),
        )
    else:
        parts, moving = parts_in(patch, space)
        found, masks = [_part_rule(part, space, order) for part in parts], tuple(map(Formula, moving))
    x = np.tile(np.array(patch.low, float), (sum(len(rule.x) for rule in found), 1))
    x[:, space.axes] = np.clip(np.vstack([ends[:0], *(rule.x for rule in found)]), *space.bounds)
    normal = np.tile(patch.normal or np.zeros(x.shape[1]), (len(x), 1))
    if patch.face is not None:
        normal[:, space.axes] = found[0].normal
    kept = np.all([np.ones(len(x), bool), *(mask(x) for mask in masks)], axis=0)
    weights = np.concatenate([np.zeros(0), *(rule.weights for rule in found)])
    return Rule(x[kept], normal[kept] if patch.has_normal else None, weights[kept])


def _box_rule(ends: np.ndarray, space: Space, order: int, masked: bool = False) -> Rule:
    sides = ends[1] - ends[0]
    free = np.flatnonzero(sides)
    if len(free) > 3 or (masked and len(free)):
        count = min(order**3, _MOST_NODES)
        unit, weights = lattice(count, len(free)), np.full(count, 1 / count)
        # Folding the cube makes any integrand continuous across its walls, which a lattice integrates far better.
        unit = unit if len(free) == 1 else 1 - np.abs(2 * unit - 1)
    else:
        fractions = sides[free] / np.ptp(space.bounds, axis=0)[free]
        unit, weights = tensor_rule([_count(order, fraction) for fraction in fractions])
    x = np.tile(ends[0], (len(unit), 1))
    x[:, free] += unit * sides[free]
    return Rule(x, None, weights * sides[free].prod())


def _count(order: int, fraction: float) -> int:
    """Nodes for some fraction of the domain's size. A small piece gets more than its share, as fields vary near it."""
    return max(math.ceil(order * max(fraction, math.sqrt(fraction), 0.25)), 2)


def _part_rule(part: Part, space: Space, order: int) -> Rule:
    if isinstance(part, Body):
        x, weights = part.rule(order)
        return Rule(x, None, weights)
    if not isinstance(part, Piece):
        return _box_rule(part.bounds, space, order)
    unit, weights = _unit_rule(part, order)
    x, normal, area = part.face.map(unit)
    return Rule(x, part.sign * normal, weights * area)


def _unit_rule(piece: Piece, order: int) -> tuple[np.ndarray, np.ndarray]:
    face, size = piece.face, piece.space.size
    if isinstance(face, Curve):
        return face.rule(8 + _count(order, piece.area / size) + order // 4)
    if not isinstance(face, Chart):
        unit, weights = face.rule(2 * order if piece.fill < 1 else order)
        kept = piece.keeps_unit(unit)
        return unit[kept], weights[kept]
    counts = [_count(order, length / size) + 8 * (not isinstance(face, Flat)) for length in piece.lengths]
    if not piece.clauses:
        return tensor_rule(counts)
    if isinstance(face, Flat) and (sweep := sweep_of(piece, piece.cutters)):
        sides = face.span[1] - face.span[0]
        local, weights = sweep.rule(
            lambda at: piece.keeps_unit((at - face.span[0]) / sides), order, sides * order / counts
        )
        return (local - face.span[0]) / sides, weights / sides.prod()
    return searched_rule(piece, order, counts)

"""Surfaces that pass between separate parts of a zone.

One smooth field cannot be free on both sides of a narrow gap, nor round a point at which two parts touch. It would
fit badly, and could hide that one part has no condition to fix its level.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from pinnate.geometry import Domain
from pinnate.language import Formula, algebra
from pinnate.language.nodes import Node, constant, coordinate, shape, walk

MOST_PARTS, MOST_OUTLINES = 64, 16  # of the boundary and of the shape, that are tried
_BESIDE = 1e-7  # of the domain's size
_PROBES = 3000

# A plane, as its normal's entry for each coordinate and then its offset; or the number of one of the zone's outlines.
Parting: TypeAlias = list[float] | int


def one_side(domain: Domain, plane: Parting) -> Node:
    if isinstance(plane, int):
        return _outlines(domain)[plane]
    terms = (algebra.mul(constant(entry), coordinate(axis)) for axis, entry in enumerate(plane[:-1]))
    return algebra.compare("lt", algebra.total(terms), constant(plane[-1]))


def _outlines(domain: Domain) -> list[Node]:
    """The inequalities and the primitives that its shape is made of."""
    outlines = []
    for node in walk([domain.shape] if domain.shape else [], lambda node: node.op in ("and", "or", "not")):
        if node.op == "shape":
            outlines += [shape(own, [arg.payload for arg in node.args]) for own in node.payload.primitives]
        elif node.op in ("lt", "le"):
            outlines.append(node)
    return outlines


def partings(domain: Domain) -> Iterator[Parting]:
    """The surfaces that may pass between parts of the domain."""
    if domain.shape is None or any(c.periodic for c in domain.coordinates):
        return
    x = domain.interior.sample(400)[0]
    if len(outlines := _outlines(domain)) <= MOST_OUTLINES:
        yield from (number for number, own in enumerate(outlines) if 0 < Formula(own)(x).mean() < 1)
    yield from _planes(domain)


def _planes(domain: Domain) -> Iterator[Parting]:
    """Those with some of the domain on each side, and none at any of many points just beside them on both sides."""
    space = np.array([c.is_space for c in domain.coordinates])
    if space.sum() == 1:
        ends = sorted((patch.low[space.argmax()], patch.high[space.argmax()]) for patch in domain.interior.patches)
        yield from ([*(1.0 * space).tolist(), (a + b) / 2] for (_, a), (b, _) in pairwise(ends) if a < b)
    if space.sum() not in (2, 3):
        return
    parts = [place for _, place in domain.boundary_parts()[:MOST_PARTS]]
    samples = [part.sample(32) for part in parts]
    outline, near = np.vstack([x for x, _ in samples]), _BESIDE * np.linalg.norm(np.ptp(domain.extent, axis=0)[space])
    planes = [
        [*normal[0], x[0] @ normal[0]]
        for x, normal in samples
        if normal is not None and np.ptp(normal, axis=0).max() < 1e-12
    ]
    for axis in np.flatnonzero(space):
        spans = np.array(sorted((patch.low[axis], patch.high[axis]) for part in parts for patch in part.patches))
        gaps = zip(np.maximum.accumulate(spans[:-1, 1]), spans[1:, 0], strict=True)
        planes += [[*np.eye(len(space))[axis], (a + b) / 2] for a, b in gaps if a < b]
    scattered = np.random.default_rng(0).uniform(domain.extent[0], domain.extent[1], (_PROBES, len(space)))
    for *normal, offset in planes:
        heights = outline @ normal - offset
        if heights.min() < -near and heights.max() > near:
            on = scattered - np.outer(scattered @ normal - offset, normal)
            if not (
                domain.contains(on - near * np.array(normal)) & domain.contains(on + near * np.array(normal))
            ).any():
                yield [float(entry) for entry in (*normal, offset)]

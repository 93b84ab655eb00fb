"""A coefficient of a flux that differs at the two ends of a periodic coordinate jumps there, which makes an interface.

What is only added to an unknown may differ, as `x` does in `grad(x + u)`: that is how a mean gradient is written.
"""

from collections.abc import Sequence

import numpy as np

from pinnate.geometry import Domain
from pinnate.language import algebra
from pinnate.language.calculus import partials, replace
from pinnate.language.formula import at_points
from pinnate.language.nodes import Node, constant, coordinate, reads_in, walk
from pinnate.language.zones import settled
from pinnate.problem.fluxes import expanded, flux_terms
from pinnate.problem.zones import Partition


def jumps_at_seam(partition: Partition, lines: Sequence[Node], axis: int) -> bool:
    """Whether a flux of these unexpanded equations jumps within a zone, which must then be cut in two."""
    c = partition.domain.coordinates[axis]
    return any(
        _differs(expanded(term.carried), zone.domain, axis)
        for index, zone in enumerate(partition.zones)
        if np.ptp(zone.domain.extent[:, axis]) > c.length - c.margin
        for line in lines
        for term in flux_terms(settled(line, index), [axis])
    )


def seen_across(flux: Node, domain: Domain, axes: Sequence[int]) -> Node:
    """A flux in this zone, for points of an interface that lie at the other end where it is a seam."""
    for axis in axes:
        if (c := domain.coordinates[axis]).periodic and _differs(flux, domain, axis):
            here = coordinate(axis)
            at_low = algebra.compare("lt", here, constant(c.low + c.margin))
            at_high = algebra.compare("lt", constant(c.high - c.margin), here)
            there = algebra.where(at_low, constant(c.high), algebra.where(at_high, constant(c.low), here))
            flux = replace(flux, {here: there})
    return flux


def _differs(flux: Node, domain: Domain, axis: int) -> bool:
    c, inside = domain.coordinates[axis], domain.interior.sample(64)[0]
    x = np.tile(inside, (3, 1))
    x[:128, axis] = np.repeat([c.low, c.high], 64)
    normal = np.broadcast_to(np.eye(x.shape[1])[axis], x.shape)
    for slope in partials(flux).values():
        leaves = reads_in(slope)
        values = [np.full(len(x), 0.5 + 0.4 / (k + 1)) for k in range(len(leaves))]
        ends = np.broadcast_to(at_points(walk([slope]), x, normal, leaves, values)[slope], len(x)).reshape(3, -1)
        size = np.abs(ends[np.isfinite(ends)]).max(initial=0)
        if not np.allclose(ends[0], ends[1], rtol=0, atol=1e-9 * size, equal_nan=True):
            return True
    return False

"""Faces at which an equation is singular, as one in polar coordinates is at r = 0, or nearly so."""

import itertools
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Polynomial

from pinnate.fields import Logarithm
from pinnate.networks import Root
from pinnate.problem import Problem
from pinnate.residuals import Points, Residuals, Term
from pinnate.solver.frozen import operators, order_in, resting_slopes
from pinnate.solver.scales import Scales

PROBES = 1e-7, 1e-8  # of the axis
STEEP = 20  # from one probe to the next, the fall in a residual's scale that a term like 1 / r does not explain
SLENDER = 30  # the outer radius over the inner one
MOST_POWER = 2.5  # a higher one is smooth enough
CLOSE, SENSITIVITY = 1e-3, 0.75  # of the axis; and as 1 - ν for the lowest power r^ν that a sector can have


class End(NamedTuple):
    """Near it the equation is Σ `terms`[k] rᵏ ∂ᵏu, with `across` for derivatives along other axes, by (axis, order)."""

    axis: int
    position: float
    length: float  # negative at an upper face
    terms: list[float]
    across: dict[tuple[int, int], float]


def singular_ends(problem: Problem, scales: Scales) -> Iterator[End]:
    """Those at which, in an equation of second order or more, lower terms keep up with the highest at every scale."""
    for axis, position, length in _faces(problem):
        frozen = (operators(problem, scales, {axis: position + own * length}, 0.0) for own in PROBES)
        for pair in zip(*frozen, strict=True):
            if (order := order_in(pair[0], axis)) < 2 or order_in(pair[1], axis) != order:
                continue
            far, near = (_relative(terms, axis, order, own * length) for terms, own in zip(pair, PROBES, strict=True))
            kept = {key: own for key, own in near.items() if math.isclose(own, far.get(key, 0), rel_tol=0.01)}
            if len(kept) > 1:
                along = [kept.pop((axis if k else -1, k), 0.0) for k in range(order + 1)]
                yield End(axis, position, length, along, kept)


def _faces(problem: Problem) -> Iterator[tuple[int, float, float]]:
    for axis, c in enumerate(problem.coordinates if len(problem.coordinates) <= 4 else ()):
        if c.is_space and not c.periodic:
            yield from ((axis, c.low, c.length), (axis, c.high, -c.length))


def _relative(terms: dict[tuple[int, int], float], axis: int, order: int, r: float) -> dict[tuple[int, int], float]:
    return {
        (along, k): value / terms[axis, order] * r ** (order - k * (along == axis))
        for (along, k), value in terms.items()
    }


def roots_at_ends(problem: Problem, scales: Scales) -> Iterator[Root]:
    """The fractional powers of r that solve an equation there. In a sector, those of a quarter and a half wave."""
    found = {}
    for end in singular_ends(problem, scales):
        angles = [(problem.coordinates[along], own) for (along, k), own in end.across.items() if k == 2]
        waves = [own * (math.pi * share / c.length) ** 2 for c, own in angles if not c.periodic for share in (0.5, 1)]
        is_sector = len(end.terms) == 3 and math.isclose(end.terms[1], 1, rel_tol=1e-3)
        falling = (Polynomial.fromroots(range(k)) if k else 1 for k in range(len(end.terms)))
        indicial = sum(map(operator.mul, end.terms, falling), Polynomial([0.0]))
        for wave in (0, *waves[:2] * is_sector):
            for power in (indicial - wave).roots().tolist():
                if not power.imag and 0 < power.real < MOST_POWER and abs(power.real - round(power.real)) > 1e-3:
                    found[end.axis, end.position, round(power.real, 4)] = Root(*end[:3], power.real)
    yield from found.values()


def logarithms(problem: Problem, scales: Scales) -> Iterator[Logarithm]:
    """For a radius that starts close to zero, as at a well or a wire: the terms keep their ratio over a decade."""
    for axis, c in enumerate(problem.coordinates):
        if c.is_space and not c.periodic and 0 < SLENDER * c.low < c.high:
            radii = c.low, 10 * c.low
            for pair in zip(*(operators(problem, scales, {axis: r}, 0.0) for r in radii), strict=True):
                if (order := order_in(pair[0], axis)) >= 2 and order_in(pair[1], axis) == order:
                    near, far = (_relative(terms, axis, order, r) for terms, r in zip(pair, radii, strict=True))
                    if math.isclose(near.get((axis, order - 1), math.nan), far.get((axis, order - 1), 0), rel_tol=0.2):
                        yield Logarithm(axis, c.low, c.high)


def residual_at_ends(problem: Problem, scales: Scales, residuals: Residuals, residual: np.ndarray) -> float:
    """The error, in the unknowns' scales, that the residual close to a singular face can stand for.

    A term such as u / r² has the residual scaled by r², so a thin layer there costs next to nothing. Yet it can switch
    on the solution that is infinite at the face, with a strength of the integral of r^(ν - 1) times the residual.
    """
    total, inside = 0.0, [(place, rows) for place, rows in residuals.by_place(residual).items() if place.is_interior]
    for (axis, position, length), (place, rows) in itertools.product(_faces(problem), inside):
        sample = residuals.samples[place]
        r = np.abs((sample.points.x[:, axis] - position) / length)
        if not (close := (r < CLOSE) & (r > 0)).any():
            continue
        points, r = sample.points[close], r[close]
        probes = np.repeat(sample.points.x[[len(sample) // 2]], len(PROBES), axis=0)
        probes[:, axis] = position + length * np.array(PROBES)
        for term, row in zip(residuals.loss.kernels[place].terms, rows, strict=True):
            far, near = np.broadcast_to(term.factor(Points(probes)), len(PROBES))
            if far > STEEP * near:
                sizes = np.abs(row[close]) * _understated(scales, term, points, axis, r * length)
                total += float(sizes @ (np.sqrt(sample.volume[close]) / r**SENSITIVITY))
    return total


def _understated(scales: Scales, term: Term, points: Points, axis: int, r: np.ndarray) -> np.ndarray | float:
    """By how much the residual is scaled below r² u_rr, as it is if a term is sized for an unknown that vanishes."""
    formula = term.formula
    lead = max(formula.reads, key=lambda read: read.orders[axis])
    if lead.orders[axis] != 2 or formula.node.height:
        return 1.0
    slope = resting_slopes(formula, scales, points.x)[formula.reads.index(lead)]
    ratio = r**2 / np.abs(slope * scales.scale[lead.component] * term.factor(points))
    return np.where(np.isfinite(ratio), np.maximum(ratio, 1), 1)

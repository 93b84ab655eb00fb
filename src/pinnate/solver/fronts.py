"""Inputs for the kinks that a wave of constant speed carries along a line, and back from its ends."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pinnate.networks import Front, Ramp
from pinnate.problem import Problem
from pinnate.solver.landmarks import FEW_BENDS, Switch
from pinnate.solver.scales import Scales

STRIP = 0.02  # of the axis, on each side of a front
CROWDED = 2.0  # times the strips' share of the area: the share of the loss in them that confirms the suspicion
TRIALS = 8


def suspected_fronts(
    problem: Problem, scales: Scales, switches: Sequence[Switch], x: np.ndarray, loss: np.ndarray
) -> Iterator[tuple[float, Front]]:
    """Those from each corner and switch along which the `loss` at the points `x` gathers, with their share of it."""
    time = problem.domain.time
    if len(problem.coordinates) != 2 or len(problem.partition) > 1 or time is None or problem.domain.shape:
        return
    axis = 1 - time
    if (waves := _waves(problem, scales, axis, time)) is None:
        return
    c, start = problem.coordinates[axis], problem.coordinates[time].low
    places, instants = ([s.position for s in switches if s.axis == own][:FEW_BENDS] for own in (axis, time))
    ends = [c.low] if c.periodic else [c.low, c.high]
    even = problem.domain.interior.sample(4096)[0]
    found = []
    for position, instant in [*itertools.product([*ends, *places], [start]), *itertools.product(ends, instants)]:
        fronts = _fronts(problem, axis, time, *waves, position, instant)
        near, area = (np.any([front.away(own) < STRIP for front in fronts], axis=0) for own in (x, even))
        if area.any():
            found.append((share := loss @ near / loss.sum(), share / area.mean(), fronts))
    if any(crowding > CROWDED for _, crowding, _ in found):  # one front outshines the others
        yield from ((share, front) for share, crowding, fronts in found if crowding > 1 for front in fronts)


def _waves(problem: Problem, scales: Scales, axis: int, time: int) -> tuple[list[float], int] | None:
    """One speed or two opposite ones, if they are constant; and the lowest derivative that may jump at a front.

    A jump in a lower one would put a spike on the front, which no point sees.
    """
    formulas = [equation.formula for equation in problem.equations if equation.place.is_interior]
    fields = [k for k, component in enumerate(problem.components) if component.axes]
    order = max((sum(read.orders) for formula in formulas for read in formula.reads), default=0)
    if len(formulas) != len(fields) or len(fields) * order not in (1, 2) or any(own.node.height for own in formulas):
        return None
    rng, x = np.random.default_rng(0), problem.domain.interior.sample(TRIALS)[0]
    symbol = np.zeros((len(fields), len(fields), order + 1, len(x)))  # by the power of minus the speed
    for row, formula in zip(symbol, formulas, strict=True):
        values = [scales.resting(read) * rng.uniform(0.5, 2, len(x)) + rng.random(len(x)) for read in formula.reads]
        for read, slope in zip(formula.reads, formula.linearise(np, formula.coefficients(x), values)[1], strict=True):
            if sum(read.orders) == order and not read.at:
                row[fields.index(read.component), read.orders[time]] += slope
    if not np.allclose(symbol, symbol[..., :1], rtol=1e-12, atol=0):
        return None
    (a, *b), *rest = symbol[..., 0]
    determinant = np.convolve(a, rest[0][1]) - np.convolve(b[0], rest[0][0]) if rest else a
    speeds = -np.roots(determinant[::-1])
    if len(speeds) < len(fields) * order or np.iscomplexobj(speeds) or not speeds.all():
        return None
    if len(speeds) > 1 and speeds.prod() > 0:
        return None
    reads = [read for e in problem.equations if not e.place.is_interior for read in e.formula.reads]
    return sorted(speeds.tolist()), max([order - (len(fields) == 1), *(sum(read.orders) for read in reads)])


def _fronts(
    problem: Problem, axis: int, time: int, speeds: list[float], power: int, position: float, instant: float
) -> list[Front]:
    """Those that set out from a point. All the later reflections of one lie a period apart."""
    c = problem.coordinates[axis]
    ramp = Ramp(axis, position, c.length, power, period=c.periodic * c.length)
    if c.periodic or len(speeds) == 1:
        return [Front(ramp, time, instant, speed) for speed in speeds]
    trip, fronts = sum(c.length / abs(speed) for speed in speeds), []
    for out, back in (speeds, speeds[::-1]):
        wall = c.high if out > 0 else c.low
        if position != wall:
            for speed, at, start in ((out, position, instant), (back, wall, instant + (wall - position) / out)):
                fronts.append(Front(replace(ramp, position=at, period=abs(speed) * trip), time, start, speed))
    return fronts

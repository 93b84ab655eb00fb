"""The scales of an unknown that comes in pieces, one for each zone."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pinnate.geometry import Place
from pinnate.problem import Problem
from pinnate.residuals import Sample
from pinnate.solver.scales import Scales, mean_size

LEAST_EVENNESS = 1e-7


def across_materials(
    problem: Problem, scales: Scales, own: np.ndarray, anchored: np.ndarray, probes: Mapping[Place, Sample]
) -> Scales:
    """`own` is the variation that each piece's own sources and values ask for, and `anchored` whether it has a value.

    A piece with no value sheds its load through its neighbours, which raises the level of all. And a good conductor
    is nearly even, since only what its neighbours let through can flow in it. Measuring its slopes by that gives the
    flux across an interface one size on both sides, whatever the contrast.
    """
    links, load = list(_conductances(problem, scales, probes)), own.copy()
    for _ in range(len(problem.partition)):
        for a, b, ratio in links:
            load[b] = load[b] if anchored[a] else max(load[b], load[a] * ratio)
    scale = pooled(problem, np.maximum(scales.scale, load))
    evenness = np.ones(len(scale))
    for _ in range(len(problem.partition)):
        for b in {b for _, b, _ in links}:
            through = max(evenness[a] * ratio for a, other, ratio in links if other == b)
            evenness[b] = np.clip(max(own[b] / scale[b], through), LEAST_EVENNESS, 1)
    # Halfway, since a guess that is too small would let this piece's residual drown all the others.
    return replace(scales, scale=scale, evenness=np.where(evenness < 0.1, 3 * evenness, 1.0))


def pooled(problem: Problem, sizes: np.ndarray) -> np.ndarray:
    """The pieces of an unknown share the largest size. So do its two parts, as a phase means nothing to the error."""
    names = np.array([component.unknown for component in problem.components])
    return np.array([sizes[names == name].max() for name in names])


def _conductances(problem: Problem, scales: Scales, probes: Mapping[Place, Sample]) -> Iterator[tuple[int, int, float]]:
    """For two pieces whose fluxes meet: how much the second varies to carry the flux of a unit change in the first."""
    unit, names = replace(scales, scale=np.ones(len(scales.scale))), [c.name for c in problem.components]
    for equation in (equation for equation in problem.equations if len(equation.zones) > 1):
        sample, flows = probes[equation.place], dict[int, float]()
        for read, slope in zip(equation.formula.reads, unit.slopes(equation.formula, sample.points), strict=True):
            if sum(k for k, c in zip(read.orders, problem.coordinates, strict=True) if c.is_space) == 1:
                flows[read.component] = flows.get(read.component, 0.0) + mean_size(slope, sample.volume)
        for a, b in ((a, b) for a in flows for b in flows if a != b and names[a] == names[b]):
            if flows[a] and flows[b]:
                yield a, b, flows[a] / flows[b]

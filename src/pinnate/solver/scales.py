"""Sizes read off the equations, so that the solver sees the same problem in any units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.language import Formula, Read, algebra
from pinnate.problem import Equation, Problem
from pinnate.residuals import Points, Sample, Term, draw

PROBE_POINTS = 512
CONDITION_WEIGHT = 3.0  # a mismatch in a condition harms the answer more than a rough residual inside
FLAT = 1e-6  # what varies by less than this share of its size counts as constant


@dataclass(frozen=True, eq=False)
class Scales:
    """Each component is about `offset ± scale`, and each coordinate matters over 1 / `rate`."""

    offset: np.ndarray
    scale: np.ndarray
    rate: np.ndarray

    def size(self, read: Read) -> float:
        return self.scale[read.component] * math.prod(self.rate**read.orders)

    def slopes(self, formula: Formula, points: Points) -> np.ndarray:
        """How much the formula changes with each read over that read's size, in the shape (reads, points).

        A nonlinear formula is probed in a few typical states, since it may be flat or undefined in any one.
        """
        coefficients = formula.coefficients(points.x, points.normal)
        sizes = np.array([self.size(read) for read in formula.reads])
        probes = []
        for level in (0.0,) if formula.linear else (-0.6, 0.1, 0.8):
            values = [
                np.full(len(points), self.resting(r) + level * s) for r, s in zip(formula.reads, sizes, strict=True)
            ]
            with np.errstate(all="ignore"):
                partials = formula.linearise(np, coefficients, values)[1]
                probes.append(np.abs([np.broadcast_to(slope, len(points)) for slope in partials]) * sizes[:, None])
        # The median ignores the state in which an exponential runs away.
        return np.median(np.nan_to_num(probes, nan=0, posinf=np.finfo(float).max / 1e3), axis=0)

    def resting(self, read: Read) -> float:
        return 0.0 if any(read.orders) else self.offset[read.component]

    def imbalance(self, formula: Formula, points: Points) -> np.ndarray:
        """The formula's value when every component rests at its offset: what drives the solution."""
        return formula(points.x, [np.full(len(points), self.resting(read)) for read in formula.reads], points.normal)


def rms(values: np.ndarray, volume: np.ndarray) -> float:
    """The root mean square of the finite values, without overflow."""
    sizes = np.abs(np.where(np.isfinite(values), values, 0))
    peak = sizes.max(initial=0)
    return float(peak * np.sqrt(np.sum((sizes / peak) ** 2 * volume))) if peak else 0.0


def probe(problem: Problem, equations: Sequence[Equation]) -> list[Sample]:
    rng, even = np.random.default_rng(0), [0.0] * len(problem.coordinates)
    samples = {place: draw(place, PROBE_POINTS, rng, even) for place in dict.fromkeys(e.place for e in equations)}
    return [samples[equation.place] for equation in equations]


def estimate_scales(problem: Problem) -> Scales:
    """Offsets from the stated values; scales from their spread, or else from the balance of terms."""
    count = len(problem.components)
    rate = np.array([2 / (c.high - c.low) for c in problem.coordinates])
    samples = probe(problem, problem.equations)
    stated: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in range(count)]
    for equation, sample in zip(problem.equations, samples, strict=True):
        if (found := _stated_value(equation.formula, sample.points)) is not None:
            stated[found[0]].append((found[1], sample.volume))
    inside = draw(problem.domain.interior, PROBE_POINTS, np.random.default_rng(0), [0.0] * len(rate))
    for component, formula in problem.guess.items():
        stated[component].append((formula(inside.points.x), inside.volume))
    offset, scale = np.zeros(count), np.zeros(count)
    for component, own in enumerate(stated):
        if own:
            values, volume = np.concatenate([v for v, _ in own]), np.concatenate([w for _, w in own]) / len(own)
            offset[component] = np.sum(np.nan_to_num(values, posinf=0, neginf=0) * volume)
            spread = rms(values - offset[component], volume)
            scale[component] = spread if spread > 1e-13 * abs(offset[component]) else 0
    return Scales(offset, _balanced(problem.equations, samples, Scales(offset, scale, rate)), rate)


def _stated_value(formula: Formula, points: Points) -> tuple[int, np.ndarray] | None:
    """The component and the value that a linear equation in one component sets it to, or draws it towards."""
    plain = [k for k, read in enumerate(formula.reads) if not any(read.orders)]
    if not formula.linear or len(plain) != 1 or len({read.component for read in formula.reads}) != 1:
        return None
    if len(formula.reads) > 1 and points.normal is None:  # of equations with derivatives, only a Robin condition
        return None
    zeros = [np.zeros(len(points))] * len(formula.reads)
    with np.errstate(all="ignore"):
        value, partials = formula.linearise(np, formula.coefficients(points.x, points.normal), zeros)
        return formula.reads[0].component, np.broadcast_to(-value / partials[plain[0]], len(points))


def _balanced(equations: Sequence[Equation], samples: Sequence[Sample], start: Scales) -> np.ndarray:
    """Give each component the size at which its terms match the rest of an equation."""
    scale = start.scale.copy()
    fallback = np.where(start.offset != 0, np.abs(start.offset), 1.0)
    for first in (True, *[False] * len(scale)):
        # A component without a scale is probed at a small one, so that its nonlinear terms do not count yet.
        trial = Scales(start.offset, np.where(scale > 0, scale, 1e-9 * fallback), start.rate)
        found: dict[int, list[float]] = {}
        for equation, sample in zip(equations, samples, strict=True):
            formula = equation.formula
            owners = np.array([read.component for read in formula.reads])
            if not first and scale[owners].all():
                continue
            sizes = np.array([rms(slope, sample.volume) for slope in trial.slopes(formula, sample.points)])
            source = rms(trial.imbalance(formula, sample.points), sample.volume)
            for component in np.unique(owners):
                own, known = sizes[owners == component].sum(), scale[component] > 0
                if known and (owners != component).any():
                    continue
                rest = source + (0 if known else sizes[scale[owners] > 0].sum())
                if own > 0 and 0 < (size := rest / own * trial.scale[component]) < np.inf:
                    found.setdefault(component, []).append(size)
        for component, own_sizes in found.items():
            scale[component] = max(scale[component], *own_sizes)
        if scale.all() or not found:
            break
    return np.where(scale > 0, scale, fallback)


def scaled_terms(problem: Problem, scales: Scales) -> list[Term]:
    """The equations, each divided by the size of its own terms."""
    terms = []
    for equation, sample in zip(problem.equations, probe(problem, problem.equations), strict=True):
        sizes = scales.slopes(equation.formula, sample.points).sum(axis=0)
        typical = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        weight = 1.0 if equation.place.is_interior else CONDITION_WEIGHT
        factor = partial(_factor, scales, equation.formula, typical, weight)
        terms.append(Term(equation.label, equation.formula, equation.place, factor))
    return terms


def _factor(scales: Scales, formula: Formula, typical: float, weight: float, points: Points) -> np.ndarray:
    # Point by point where a coefficient is large, since the square of one such as 2/r has no finite integral.
    return weight / np.maximum(scales.slopes(formula, points).sum(axis=0), typical)


def guess_terms(problem: Problem, scales: Scales) -> list[Term]:
    """`component = guess`, for each component that has one."""
    terms = []
    for index, guess in problem.guess.items():
        name = problem.components[index].name
        difference = Formula(algebra.sub(problem.formulas(name).item().node, guess.node))
        terms.append(Term(name, difference, problem.domain.interior, partial(_factor, scales, difference, 0.0, 1.0)))
    return terms

"""Sizes read off the equations, so that the solver sees the same problem in any units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pinnate.geometry import Place
from pinnate.language import Formula, Read, algebra
from pinnate.networks import Feature
from pinnate.problem import Equation, Problem
from pinnate.residuals import Focus, Points, Sample, Term
from pinnate.solver.collocation import draw_all

PROBE_POINTS = 512
CONDITION_WEIGHT = 3.0  # a mismatch in a condition harms the answer more than a rough residual inside
# Dividing by the full local rate would let a point source hide in a corner; by none, the loss would have no integral.
SHARPNESS_POWER = 0.65
FLAT = 1e-6  # what varies by less than this share of its size counts as constant


@dataclass(frozen=True, eq=False)
class Scales:
    """Each component is about `offset ± scale`, and each coordinate matters over 1 / `rate`."""

    offset: np.ndarray
    scale: np.ndarray
    rate: np.ndarray
    features: tuple[Feature, ...] = ()  # where the solution varies faster than that

    def sharpness(self, points: Points) -> dict[int, np.ndarray]:
        """For some axes, the factor on the rate at each point."""
        factors: dict[int, np.ndarray] = {}
        for feature in self.features:
            for axis, rate in feature.rates(points.x).items():
                factors[axis] = np.maximum(factors.get(axis, 1.0), (rate / self.rate[axis]) ** SHARPNESS_POWER)
        return factors

    def size(self, read: Read, sharpness: Mapping[int, np.ndarray]) -> Any:
        local = math.prod(factor ** read.orders[axis] for axis, factor in sharpness.items())
        return self.scale[read.component] * math.prod(self.rate**read.orders) * local

    def slopes(self, formula: Formula, points: Points) -> np.ndarray:
        """How much the formula changes with each read over that read's size, in the shape (reads, points).

        A nonlinear formula is probed in a few typical states, since it may be flat or undefined in any one.
        """
        coefficients = formula.coefficients(points.x, points.normal)
        sharpness = self.sharpness(points)
        sizes = np.array([np.broadcast_to(self.size(read, sharpness), len(points)) for read in formula.reads])
        probes = []
        for level in (0.0,) if formula.linear else (-0.6, 0.1, 0.8):
            values = [self.resting(read) + level * size for read, size in zip(formula.reads, sizes, strict=True)]
            with np.errstate(all="ignore"):
                partials = formula.linearise(np, coefficients, values)[1]
                probes.append(np.abs([np.broadcast_to(slope, len(points)) for slope in partials]) * sizes)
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


def mean_size(values: np.ndarray, volume: np.ndarray) -> float:
    return float(np.abs(np.where(np.isfinite(values), values, 0)) @ volume)


def probe(problem: Problem, *foci: Mapping[Place, Focus]) -> dict[Place, Sample]:
    """The same few points each time, on the interior and on every equation's place."""
    places = [problem.domain.interior, *(equation.place for equation in problem.equations)]
    return draw_all(problem, dict.fromkeys(places, PROBE_POINTS), np.random.default_rng(0), 0.0, *foci)


def estimate_scales(problem: Problem, *foci: Mapping[Place, Focus]) -> Scales:
    """Offsets from the stated values; scales from their spread, or else from the balance of terms."""
    count = len(problem.components)
    rate = np.array([2 / (c.high - c.low) for c in problem.coordinates])
    probes = probe(problem, *foci)
    samples, inside = [probes[equation.place] for equation in problem.equations], probes[problem.domain.interior]
    stated: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in range(count)]
    for equation, sample in zip(problem.equations, samples, strict=True):
        if (found := _stated_value(equation.formula, sample.points)) is not None:
            stated[found[0]].append((found[1], sample.volume))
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
            sizes = np.array([mean_size(slope, sample.volume) for slope in trial.slopes(formula, sample.points)])
            source = mean_size(trial.imbalance(formula, sample.points), sample.volume)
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
    probes, smooth = probe(problem), replace(scales, features=())
    for equation in problem.equations:
        sizes = smooth.slopes(equation.formula, probes[equation.place].points).sum(axis=0)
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

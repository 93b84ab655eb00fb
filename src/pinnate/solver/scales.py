"""The sizes by which equations are divided, so that the solver sees the same problem in any units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pinnate.geometry import Place
from pinnate.language import Formula, Read, algebra
from pinnate.networks import Feature
from pinnate.problem import Problem
from pinnate.residuals import Focus, Points, Sample, Term
from pinnate.solver.collocation import draw_all

PROBE_POINTS = 512
CONDITION_WEIGHT = 3.0  # a mismatch in a condition harms the answer more than a rough residual inside
# Dividing by the full local rate would let a point source hide in a corner; by none, the loss would have no integral.
SHARPNESS_POWER = 0.65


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

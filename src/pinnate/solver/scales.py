"""The sizes by which equations are divided, so that the solver sees the same problem in any units."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from pinnate.fields import Chart
from pinnate.geometry import Place
from pinnate.language import Formula, Read
from pinnate.language.quadrature import NODES, over_nodes
from pinnate.networks import Feature
from pinnate.problem import Problem
from pinnate.residuals import Focus, Points, Sample, Term
from pinnate.solver.collocation import draw_all, places_of
from pinnate.solver.landmarks import Peak

PROBE_POINTS = 512
CONDITION_WEIGHT = 3.0  # a mismatch in a condition harms the answer more than a rough residual inside
# Dividing by the full local rate would let a point source hide in a corner; by none, the loss would have no integral.
SHARPNESS_POWER = 0.65
# At a corner, residuals are weighed as in a Sobolev norm of this order above the energy's. Any at all keeps a point
# source from hiding there, and less than the first exponent keeps the singular functions' own norms finite.
EXCESS = 0.3


@dataclass(frozen=True, eq=False)
class Enrichment:
    """Singular functions for the components of one zone, or of all; and where they need points."""

    chart: Chart
    zone: int | None
    peak: Peak


@dataclass(frozen=True, eq=False)
class Scales:
    """Each component is about `offset ± scale`, and along each coordinate it changes over 1 / `rate`."""

    problem: Problem
    offset: np.ndarray
    scale: np.ndarray
    evenness: np.ndarray  # the share of its scale by which it varies in space
    features: tuple[Feature, ...] = ()  # where the solution varies faster than that
    enrichments: tuple[Enrichment, ...] = ()

    @cached_property
    def rate(self) -> np.ndarray:
        """By component and axis."""
        return _rates(self.problem)

    @cached_property
    def spatial_orders(self) -> np.ndarray:
        """The highest derivative in space of each component in the equations of the interior."""
        return _spatial_orders(self.problem)

    @cached_property
    def steepness(self) -> np.ndarray:
        """One for a component of first order beside those of second, which is like their slope; otherwise zero."""
        return ((self.spatial_orders == 1) & (self.spatial_orders.max() > 1)).astype(int)

    def sizes(self, reads: Sequence[Read], points: Points) -> np.ndarray:
        """The usual size of each read at each point."""
        sizes, local = np.ones((len(reads), len(points))), dict[int, np.ndarray]()
        for axis, own in (pair for feature in self.features for pair in feature.rates(points.x).items()):
            local[axis] = np.maximum(local.get(axis, 0.0), own)
        nearness = cache(partial(self._nearness, points))
        for size, read in zip(sizes, reads, strict=True):
            c, spatial = read.component, _spatial(self.problem, read)
            size *= self.scale[c] * math.prod(self.rate[c] ** read.orders) * self.evenness[c] ** bool(spatial)
            if any(position.node.bound for _, position in read.at) or not read.axes:
                continue
            for axis, own in local.items():
                size *= np.maximum(own / self.rate[c, axis], 1) ** (SHARPNESS_POWER * read.orders[axis])
            energy = 0 if self.steepness[c] else (self.spatial_orders[c] + 1) // 2
            if self.enrichments and (power := spatial - energy - EXCESS + 0.5 * (points.normal is not None)) > 0:
                size *= nearness(c) ** power
        return sizes

    def _nearness(self, points: Points, component: int) -> np.ndarray:
        """The domain's size over the distance from the nearest singular corner or hole, and at least one."""
        nearness = np.ones(len(points))
        for own in self.enrichments:
            if own.zone == self.problem.components[component].zone:
                rate = self.rate[component, own.chart.axes].min()
                nearness = np.maximum(nearness, own.chart.rate(points.x) / rate)
        return nearness

    def slopes(self, formula: Formula, points: Points, constants: bool = False) -> np.ndarray:
        """How much the formula changes with each read over that read's size, in the shape (reads, points).

        A nonlinear formula is probed in a few typical states, since it may be flat or undefined in any one. Constants
        to find are factors of terms, and count as terms themselves only with `constants`.
        """
        formula = formula.with_nodes(8)
        coefficients, sizes = formula.coefficients(points.x, points.normal), self.sizes(formula.reads, points)
        moves = sizes * np.array([bool(read.axes) for read in formula.reads])[:, None]
        sizes, probes = sizes if constants or not moves.any() else moves, []
        for level in (0.0,) if formula.linear else (-0.6, 0.1, 0.8):
            values = [self.resting(read) + level * move for read, move in zip(formula.reads, moves, strict=True)]
            with np.errstate(all="ignore"):
                partials = formula.linearise(np, coefficients, values)[1]
                probes.append(np.array([over_nodes(np.abs(slope), len(points)) for slope in partials]) * sizes)
        # The median ignores the state in which an exponential runs away.
        return np.sort(np.minimum(np.fmax(probes, 0), np.finfo(float).max / 1e3), axis=0)[len(probes) // 2]

    def resting(self, read: Read) -> float:
        return 0.0 if any(read.orders) else self.offset[read.component]

    def imbalance(self, formula: Formula, points: Points) -> np.ndarray:
        """The formula's value when every component rests at its offset: what drives the solution."""
        formula = formula.with_nodes(8)
        return formula(points.x, [np.full(len(points), self.resting(read)) for read in formula.reads], points.normal)


def _spatial(problem: Problem, read: Read) -> int:
    return sum(order for order, c in zip(read.orders, problem.coordinates, strict=True) if c.is_space)


# These are kept by problem, as finding the scales tries several for each component.
@lru_cache(maxsize=2)
def _rates(problem: Problem) -> np.ndarray:
    return np.array([2 / np.ptp(problem.home(c).extent, axis=0) for c in range(len(problem.components))])


@lru_cache(maxsize=2)
def _spatial_orders(problem: Problem) -> np.ndarray:
    orders = np.zeros(len(problem.components), int)
    for read in (read for e in problem.equations if e.place.is_interior for read in e.formula.reads):
        orders[read.component] = max(orders[read.component], _spatial(problem, read))
    return orders


def rms(values: np.ndarray, volume: np.ndarray) -> float:
    """The root mean square of the finite values, without overflow."""
    sizes = np.abs(np.where(np.isfinite(values), values, 0))
    peak = sizes.max(initial=0)
    return float(peak * np.sqrt(np.sum((sizes / peak) ** 2 * volume))) if peak else 0.0


def mean_size(values: np.ndarray, volume: np.ndarray) -> float:
    return float(np.abs(np.where(np.isfinite(values), values, 0)) @ volume)


def probe(problem: Problem, *foci: Mapping[Place, Focus]) -> dict[Place, Sample]:
    """The same few points each time, on the interior and on every equation's place."""
    return draw_all(problem, dict.fromkeys(places_of(problem), PROBE_POINTS), np.random.default_rng(0), 0.0, *foci)


def scaled_terms(problem: Problem, scales: Scales) -> list[Term]:
    """The equations, each divided by the size of its own terms."""
    terms = []
    probes, smooth = probe(problem), replace(scales, features=(), enrichments=())
    for equation in problem.equations:
        points = probes[equation.place].points
        sizes = smooth.slopes(equation.formula, points).sum(axis=0)
        typical = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        usual = points[[np.abs(sizes - typical).argmin()]] if sizes.any() else None
        weight = 1.0 if equation.place.is_interior else CONDITION_WEIGHT
        factor = partial(_factor, scales, equation.formula, typical, usual, weight)
        terms.append(Term(equation.label, with_rule(equation.formula, NODES), equation.place, factor))
    return terms


def with_rule(formula: Formula, nodes: int) -> Formula:
    """Nested integrals share out the nodes, since their cost is the product."""
    return formula.with_nodes(nodes // max(formula.node.height, 1))


def _factor(
    scales: Scales, formula: Formula, typical: float, usual: Points | None, weight: float, points: Points
) -> np.ndarray:
    """Point by point where a coefficient is large, since the square of one such as 2/r has no finite integral."""
    coordinates, floor, share = scales.problem.coordinates, np.full(len(points), typical), np.ones(len(points))
    if usual is not None and any(parameters := [c.is_parameter for c in coordinates]):  # each member has its own sizes
        alike = usual[np.zeros(len(points), int)]
        alike.x[:, parameters] = points.x[:, parameters]
        floor = np.maximum(
            replace(scales, features=(), enrichments=()).slopes(formula, alike).sum(axis=0), 1e-8 * floor
        )
    for column, c in zip(points.x.T, coordinates, strict=True):
        if c.spans_decades:  # the lowest decade is a sliver of the range, and matters to the user as much as any
            share *= 0.5 + 0.5 * c.length / np.abs(column * math.log(c.high / c.low))
    return weight * np.sqrt(share) / np.maximum(scales.slopes(formula, points).sum(axis=0), floor)

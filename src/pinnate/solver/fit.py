"""Measurements, and the roughness of unknown fields, as residuals that need not vanish.

With N measurements the data's loss is ν² χ² / N, where ν is their noise over their natural scale. So it is the mean
square misfit in natural units, like every other term, and the columns are weighed by their noise.
"""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pinnate.fields import Field
from pinnate.geometry import Place
from pinnate.language import Formula, algebra
from pinnate.language.nodes import Leaf, constant, coordinate, read
from pinnate.problem import Problem, Series
from pinnate.problem.checks import unmatched
from pinnate.residuals import Loss, Points, Residuals, Sample, Term
from pinnate.solver.scales import Scales

FIRST_NOISE = 1e-2  # in natural units, until it has been estimated
NOISY_WEIGHT = 0.2  # on data that are known to be noisy, so that the network does not learn the noise
FIRST_SMOOTHING = 0.02  # about one over the roughness of a single wave
MOST_CONTRAST = 1e3  # between the estimated noises of two columns, in natural units
ROUGHNESS_NODES = 1, 200, 44, 12, 7  # along each axis, by the number of axes
_NOWHERE = Place(())


@dataclass(eq=False)
class Fit:
    """`smoothed` lists the components whose roughness counts, and `smoothing` is its weight beside the data's loss."""

    problem: Problem
    scales: Scales
    weight: float = 1.0  # on the data's residuals in training
    smoothing: float = 0.0
    smoothed: list[int] = field(default_factory=list)
    noise: np.ndarray = field(default_factory=lambda: np.zeros(0))  # of each series, stated or estimated

    @staticmethod
    def of(problem: Problem, scales: Scales) -> "Fit":
        fit = Fit(problem, scales, smoothed=_free_components(problem) if problem.data else [])
        stated = [own.noise / size for own, size in zip(problem.data, fit.sizes, strict=True) if own.noise]
        usual = min(stated, default=FIRST_NOISE)
        fit.noise = np.array([own.noise or usual * size for own, size in zip(problem.data, fit.sizes, strict=True)])
        fit.weight = NOISY_WEIGHT if stated and min(stated) > 1e-3 else 1.0
        fit.smoothing = FIRST_SMOOTHING * fit.level**2 / fit.count if problem.data else 0.0
        return fit

    @cached_property
    def sizes(self) -> np.ndarray:
        """The natural scale of each series."""
        sizes = []
        for series in self.problem.data:
            points = Points(series.x, series.normal)[:: 1 + len(series.x) // 256]
            sizes.append(float(self.scales.slopes(series.formula, points, constants=True).sum(axis=0).mean()))
        return np.array([size or 1.0 for size in sizes])

    @cached_property
    def counts(self) -> np.ndarray:
        return np.array([len(series.values) for series in self.problem.data])

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    @property
    def level(self) -> float:
        """ν: the noise in natural units, with the more exact columns counting for more."""
        return math.sqrt(self.count / (self.counts @ (self.sizes / self.noise) ** 2))

    def misfits(self, own: Field, base: Field | None, most: float, rng: np.random.Generator) -> list[Residuals]:
        """One part for each series, on about `most` of all the rows at most."""
        parts = []
        for series, noise in zip(self.problem.data, self.noise.tolist(), strict=True):
            count = len(series.values)
            kept = int(min(count, max(most * count / self.count, most / 4 / len(self.noise))))
            rows = slice(None) if kept == count else rng.choice(count, kept, replace=False)
            factor = self.level / noise * math.sqrt(count / self.count)
            parts.append(
                _residuals({series.label: misfit_of(series)}, factor, points_of(series, rows), None, own, base)
            )
        return parts

    def roughness(self, own: Field, base: Field | None, most: float, rng: np.random.Generator) -> list[Residuals]:
        """The mean square of the third and first derivatives along each axis, with each range scaled to [-1, 1]."""
        parts, problem = [], self.problem
        for (axes, _), group in itertools.groupby(
            self.smoothed, lambda c: (problem.components[c].axes, problem.home(c))
        ):
            formulas, components = {}, list(group)
            for c, axis, order in itertools.product(components, axes, (3, 1)[: 1 + (len(axes) < 3)]):
                orders = tuple(order * (k == axis) for k in range(len(problem.coordinates)))
                size = self.scales.scale[c] * self.scales.rate[c, axis] ** order
                node = algebra.div(read(Leaf(c, axes, orders)), constant(size))
                formulas[f"roughness {c} {orders}"] = Formula(node)
            x, volume = _nodes(problem, components[0])
            rows = (
                slice(None) if len(x) * len(formulas) <= most else rng.integers(len(x), size=int(most // len(formulas)))
            )
            parts.append(_residuals(formulas, 1.0, Points(x[rows]), volume[rows], own, base))
        return parts

    def bounds(self, own: Field) -> list[Residuals]:
        """How far each constant lies beyond its bounds."""
        formulas = {}
        for found in self.problem.constants:
            value = self.problem.value_of(found.index).node
            if math.isfinite(found.low) or math.isfinite(found.high):
                nearest = algebra.real_function("min", value, constant(found.high))
                beyond = algebra.sub(value, algebra.real_function("max", nearest, constant(found.low)))
                formulas[f"bounds of {found.name}"] = Formula(
                    algebra.div(beyond, constant(self.scales.scale[found.index]))
                )
        point = Points(self.problem.domain.extent[:1])
        return [_residuals(formulas, 3.0, point, None, own, None)] if formulas else []

    def estimate_noise(self, misfits: np.ndarray) -> bool:
        """Take these root mean squares for the noises that were not stated. Returns whether the weights stay alike."""
        before, stated = self.level / self.noise, np.array([series.noise is not None for series in self.problem.data])
        relative = np.where(stated, self.noise, misfits) / self.sizes
        least = max(relative.max() / MOST_CONTRAST, 1e-14)
        # Exact data differ only in how well they have been fitted so far, which is no reason to weigh them apart.
        relative = (
            np.maximum(relative, least) if relative.max() > 1e-5 else np.full(len(relative), max(relative.max(), 1e-14))
        )
        earlier, self.noise = self.noise, np.where(stated, self.noise, relative * self.sizes)
        if alike := bool(np.abs(np.log(self.level / self.noise / before)).max() < 0.05):
            self.noise = earlier if stated.any() else earlier * np.mean(self.noise / earlier)
        return alike

    def smooth_all(self) -> bool:
        """Let roughness decide what the data leave open of any field. Returns whether that is a change."""
        fields = [k for k, c in enumerate(self.problem.components) if len(c.axes) > 1 or k in self.smoothed]
        changed, self.smoothed = bool(self.problem.data) and fields != self.smoothed, fields
        return changed


def misfit_of(series: Series) -> Formula:
    """The expression less its measured value, which the points carry as one more coordinate."""
    return Formula(algebra.sub(series.formula.node, coordinate(series.x.shape[1])))


def points_of(series: Series, rows: slice | np.ndarray) -> Points:
    x = np.column_stack([series.x[rows], series.values[rows]])
    return Points(x, None if series.normal is None else series.normal[rows])


def _residuals(
    formulas: dict[str, Formula],
    factor: float,
    points: Points,
    volume: np.ndarray | None,
    own: Field,
    base: Field | None,
) -> Residuals:
    terms = [Term(name, formula, _NOWHERE, lambda points: factor) for name, formula in formulas.items()]
    volume = np.ones(len(points)) if volume is None else volume
    return Loss(terms, own).on({_NOWHERE: Sample(points, volume / volume.sum(), np.zeros(0), np.zeros(0))}, base)


def _nodes(problem: Problem, component: int) -> tuple[np.ndarray, np.ndarray]:
    """Always the same points, so that every error solve seeks the same smoothest field."""
    axes, home = problem.components[component].axes, problem.home(component)
    if len(axes) >= len(ROUGHNESS_NODES):
        return (x := home.interior.sample(3000)[0]), np.ones(len(x))
    roots, weights = np.polynomial.legendre.leggauss(ROUGHNESS_NODES[len(axes)])
    index = np.array(list(itertools.product(range(len(roots)), repeat=len(axes))))
    x = np.tile(home.extent.mean(axis=0), (len(index), 1))
    x[:, axes] += roots[index] * np.ptp(home.extent, axis=0)[list(axes)] / 2
    inside = home.contains(x) if len(axes) == len(problem.coordinates) else slice(None)
    return x[inside], weights[index].prod(axis=1)[inside]


def _free_components(problem: Problem) -> list[int]:
    """The fields that no equation is for, such as a conductivity or a boundary flux that is to be found."""
    components, dimensions = problem.components, len(problem.coordinates)
    orders, named = np.zeros(len(components), int), set()
    for equation in problem.equations:
        top = max(sum(own.orders) for own in equation.formula.reads)
        named.add(equation.text.partition("=")[0].strip() if not equation.place.is_interior or not top else "")
        for own in equation.formula.reads:
            leads = sum(own.orders) == top and (equation.place.is_interior or len(own.axes) < dimensions)
            orders[own.component] = max(orders[own.component], sum(own.orders) * leads)
    free = [
        k for k, c in enumerate(components) if 0 < len(c.axes) < dimensions and not orders[k] and c.name not in named
    ]
    inside, governed = [equation for equation in problem.equations if equation.place.is_interior], list[int]()
    for k in sorted((k for k, c in enumerate(components) if len(c.axes) == dimensions), key=lambda k: -orders[k]):
        (free if unmatched([*governed, k], inside) else governed).append(k)
    # A field of several coordinates that no condition mentions is known only through the data.
    faces = [e for e in problem.equations if any(p.dimension == dimensions - 1 for p in e.place.patches)]
    held = {own.component for equation in faces for own in equation.formula.reads}
    return sorted(free + (governed if dimensions > 1 and not held and orders.any() else []))

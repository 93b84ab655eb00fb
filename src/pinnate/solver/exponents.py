"""The powers of the radius that the solution has at a corner.

Near enough, only the highest derivatives matter, with frozen coefficients. Solutions of an isotropic equation are then
sums of z^(λ-q) conj(z)^q and their mirror images, with q = 0, or q = 1 too for a system. The exponents λ are those for
which such a sum meets the homogeneous equations, conditions and interface conditions of every sector round the corner.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from pinnate.geometry import Place
from pinnate.language.quadrature import over_nodes
from pinnate.problem import Equation
from pinnate.residuals import Points
from pinnate.solver.scales import Scales

HIGHEST = 4.2  # beyond this, polynomials converge fast enough
JUMP = 2e-4  # of an unknown's scale
MOMENTS = np.array([[0.13], [0.5], [0.91]])  # of time and the parameters, at which to look for one
ROOT = 1e-8  # the least singular value at a root, of a matrix whose rows have size one


@dataclass(frozen=True)
class Sector:
    """One zone at a corner. Its local coordinate is z = `frame` · (x - position), with the branch cut along z < 0."""

    zone: int | None
    inward: np.ndarray  # the unit bisector, over the axes of space
    across: np.ndarray
    angle: float
    frame: np.ndarray

    def ray(self, share: float) -> np.ndarray:
        """The direction at this share of the way from the bisector to a side."""
        return np.cos(share * self.angle / 2) * self.inward + np.sin(share * self.angle / 2) * self.across


class _Term(NamedTuple):
    row: int
    component: int
    coefficient: float
    orders: tuple[int, ...]  # along the axes of space
    ray: np.ndarray


class Pencil:
    """The equations on those sums, as a matrix that depends on λ."""

    def __init__(self, scales: Scales, point: np.ndarray, sectors: Sequence[Sector], nearby: float) -> None:
        problem = scales.problem
        self.scales, self.point, self.nearby = scales, point, nearby
        self._stating: list[tuple[Equation, np.ndarray, np.ndarray]] = []  # conditions on values, with their points
        self.space = [axis for axis, c in enumerate(problem.coordinates) if c.is_space]
        served = [
            (k, c) for k, c in enumerate(problem.components) if scales.spatial_orders[k] and len(c.axes) == len(point)
        ]
        self.sectors = {k: own for own in sectors for k, c in served if c.zone == own.zone}
        inside = [e for e in problem.equations if e.place.is_interior]
        rows = [self._row(e, own, share) for own in sectors for share in (-0.9, -0.37, 0.2, 0.71) for e in inside]
        self.inner = sum(map(bool, rows))
        faces = [e for e in problem.equations if all(patch.has_normal for patch in e.place.patches)]
        rows += [self._row(e, own, side) for own in sectors for side in (-1, 1) for e in faces]
        self.terms = [_Term(k, *term) for k, row in enumerate(filter(None, rows)) for term in row]
        # Only a coupled system, or an equation of higher order, has the second kind of sum.
        coupled = {term.row: term.component for term in self.terms if term.row < self.inner}
        self.turns = int(any(coupled.get(t.row, t.component) != t.component or sum(t.orders) > 2 for t in self.terms))

    def _row(
        self, equation: Equation, sector: Sector, share: float
    ) -> list[tuple[int, float, tuple[int, ...], np.ndarray]]:
        """The leading terms of an equation along one ray, if it holds there."""
        x, normal, ray = self.point[None].copy(), np.zeros((1, len(self.point))), sector.ray(share)
        x[0, self.space] += self.nearby * ray
        normal[0, self.space] = sector.ray(share + np.sign(share) * np.pi / sector.angle)
        if (sector.zone is not None and equation.zones[:1] != (sector.zone,)) or not _holds(
            equation.place, x, self.nearby
        ):
            return []
        formula, terms = equation.formula.with_nodes(2), []
        values = [np.full(1, self.scales.resting(read)) for read in formula.reads]
        for read, slope in zip(
            formula.reads, formula.linearise(np, formula.coefficients(x, normal), values)[1], strict=True
        ):
            orders, coefficient = tuple(read.orders[axis] for axis in self.space), float(over_nodes(slope, 1)[0])
            if read.component in self.sectors and not read.at and sum(orders) == sum(read.orders) and coefficient:
                terms.append((read.component, coefficient, orders, ray))
        if abs(share) == 1 and not any(any(read.orders) or read.at for read in formula.reads):
            low, high = self.scales.problem.domain.extent
            moments = np.where(np.isin(np.arange(len(low)), self.space), x, low + (high - low) * MOMENTS)
            self._stating.append((equation, moments, normal.repeat(len(moments), axis=0)))
        ranks = [sum(orders) + self.scales.steepness[component] for component, _, orders, _ in terms]
        return [term for term, rank in zip(terms, ranks, strict=True) if rank == max(ranks) and np.isfinite(term[1])]

    def matrices(self, exponents: np.ndarray) -> np.ndarray:
        """In the shape (exponents, rows, sums)."""
        numbers = {component: k for k, component in enumerate(dict.fromkeys(term.component for term in self.terms))}
        turns, rows = np.arange(self.turns + 1.0), 1 + self.terms[-1].row
        matrices, sizes = (
            np.zeros((len(exponents), rows, len(numbers), 2 * len(turns)), complex),
            np.zeros((rows, len(numbers))),
        )
        for row, component, coefficient, orders, ray in self.terms:
            frame, degree = self.sectors[component].frame, exponents[:, None] - self.scales.steepness[component]
            a = np.concatenate([degree - turns, turns + 0 * degree], axis=1)
            matrices[:, row, numbers[component]] += coefficient * _derivative(a, degree - a, frame, frame @ ray, orders)
            sizes[row, numbers[component]] += abs(coefficient)
        by_row, by_column = np.ones((rows, 1)), np.ones(len(numbers))
        for _ in range(8):  # units must not decide
            by_column = 1 / (sizes * by_row).max(axis=0)
            by_row = 1 / (sizes * by_column).max(axis=1, keepdims=True)
        return (matrices * (by_row * by_column)[:, :, None]).reshape(len(exponents), rows, -1)

    def _is_singular(self, rows: slice) -> bool:
        """Whether these rows have solutions for any exponent at all."""
        (matrix,) = self.matrices(np.array([0.77 + 0.1j]))[:, rows]
        return len(matrix) < matrix.shape[1] or bool(np.linalg.svd(matrix, compute_uv=False)[-1] < ROOT)

    @property
    def is_posed(self) -> bool:
        """Whether there are equations here, and conditions enough."""
        return bool(self.inner) and not self._is_singular(slice(None))

    @property
    def is_isotropic(self) -> bool:
        return self._is_singular(slice(self.inner))

    @property
    def jumps(self) -> bool:
        """Whether no one value of each unknown at the corner meets all the conditions that state values there."""
        rows, count = [], len(self.scales.scale)
        for equation, x, normal in self._stating:
            formula, row = equation.formula, np.zeros((len(x), count + 1))
            if not formula.linear or any(read.component not in self.sectors for read in formula.reads):
                return True
            row[:, -1] = self.scales.imbalance(formula, Points(x, normal))
            for read, slope in zip(formula.reads, formula.slopes, strict=True):
                row[:, read.component] += slope(x, normal=normal) * self.scales.scale[read.component]
            rows.append(np.nan_to_num(row / np.abs(row[:, :-1]).max(axis=1, keepdims=True), posinf=0, neginf=0))
        systems = np.reshape(rows, (-1, len(MOMENTS), count + 1)).swapaxes(0, 1)
        misses = (own[:, -1] - own[:, :-1] @ np.linalg.lstsq(own[:, :-1], own[:, -1], 1e-3)[0] for own in systems)
        return any(np.abs(miss).max(initial=0) > JUMP for miss in misses)

    def roots(self) -> list[complex]:
        """Those that are not whole numbers, by Newton's method on the least singular value from many starts."""
        starts = np.concatenate([[0.02, 0.07], np.arange(0.17, HIGHEST, 0.125)])
        exponents = np.concatenate(
            [starts + 0j, starts[2::3] + 0.25j, starts[6::3] + 0.9j] if self.turns else [starts + 0j]
        )
        for _ in range(9):
            here, beside = np.split(self.matrices(np.concatenate([exponents, exponents + 1e-7])), 2)
            left, strengths, right = np.linalg.svd(here, full_matrices=False)
            slopes = np.einsum("nr,nrc,nc->n", left[..., -1].conj(), (beside - here) / 1e-7, right[:, -1].conj())
            steps = np.nan_to_num(strengths[:, -1] / slopes)
            exponents = exponents - steps * np.minimum(1, 0.3 / (np.abs(steps) + 1e-300))
        return list(_distinct(exponents[strengths[:, -1] < ROOT]))


def _distinct(roots: np.ndarray) -> Iterator[complex]:
    last = np.inf
    for root in np.sort(roots.real + 1j * np.abs(roots.imag) * (np.abs(roots.imag) > 1e-6)):
        if abs(root - last) > 1e-6 and abs(root - round(root.real)) > 1e-3 and 0 < root.real < HIGHEST:
            yield complex(last := root)


def _derivative(a: np.ndarray, b: np.ndarray, frame: np.ndarray, z: complex, orders: Sequence[int]) -> np.ndarray:
    """Of z^a conj(z)^b. Along each axis the derivative is frame × ∂/∂z + conj(frame) × ∂/∂conj(z)."""
    factors = [[own, own.conjugate()] for own, order in zip(frame, orders, strict=True) for _ in range(order)]
    total, log = np.zeros_like(a), np.log(z)
    for j, share in enumerate(reduce(np.convolve, factors, np.ones(1))):
        i = sum(orders) - j
        falling = np.prod([a - k for k in range(i)] + [b - k for k in range(j)] + [1 + 0 * a], axis=0)
        total += share * falling * np.exp((a - i) * log + (b - j) * log.conjugate())
    return total


def _holds(place: Place, x: np.ndarray, nearby: float) -> bool:
    """Whether a point that is on a ray to rounding is in a place."""
    snapped = ((patch, np.clip(x, patch.low, patch.high)) for patch in place.patches)
    return any(np.abs(own - x).max() < 1e-3 * nearby and patch.contains(own)[0] for patch, own in snapped)

"""Whether a reference satisfies the equations in its problem file, by finite differences."""

import itertools
import math

import numpy as np
from quadrature import Grid
from references import Reference

import pinnate
from pinnate.problem.equations import Equation

NODES = 9
# As shares of each range. No one step suits both a thin layer and a fourth derivative, so each point takes its best.
STEPS = 10.0 ** -np.arange(2, 8, 0.5)


def worst_residual(problem: pinnate.Problem, reference: Reference, grid: Grid) -> float:
    """The largest residual of any equation or condition, over the size of its terms."""
    worst = []
    for equation in problem.equations:
        x, normal = equation.place.sample(60)
        by_step = [_residual(problem, equation, reference, grid, x, normal, step) for step in STEPS]
        worst.append(np.min(by_step, axis=0)[~_at_corner(problem, x)].max())
    return float(np.max(worst))


def _at_corner(problem: pinnate.Problem, x: np.ndarray) -> np.ndarray:
    """High derivatives are singular there, as a plate's are, and no difference can follow them."""
    low, high = np.transpose([(c.low, c.high) for c in problem.coordinates])
    return np.sum(np.minimum(x - low, high - x) < 0.03 * (high - low), axis=1) > 1


def _residual(
    problem: pinnate.Problem,
    equation: Equation,
    reference: Reference,
    grid: Grid,
    x: np.ndarray,
    normal: np.ndarray | None,
    step: float,
) -> np.ndarray:
    formula, lengths = equation.formula, np.array([c.high - c.low for c in problem.coordinates])
    values, sizes = [], []
    for read in formula.reads:
        unknown = problem.components[read.component].unknown
        is_imaginary = any(c.unknown == unknown for c in problem.components[: read.component])
        value = _derivative(problem, reference, unknown, read.orders, x, step)
        values.append(value.imag if is_imaginary else value.real)
        # The second part gives a size to terms that should vanish, as in `u = 0`.
        sizes.append(np.abs(value) + grid.variation(unknown) / np.prod(lengths**read.orders))
    _, slopes = formula.linearise(np, formula.coefficients(x, normal), values)
    size = sum(np.abs(slope) * size for slope, size in zip(slopes, sizes, strict=True))
    return np.abs(formula(x, values, normal)) / size


def _derivative(
    problem: pinnate.Problem, reference: Reference, unknown: str, orders: tuple[int, ...], x: np.ndarray, step: float
) -> np.ndarray:
    stencils = [
        _stencil(column, c.low, c.high, order, step)
        for column, c, order in zip(x.T, problem.coordinates, orders, strict=True)
    ]
    total = np.zeros(len(x))
    for choice in itertools.product(*stencils):
        at = {c.name: positions for c, (positions, _) in zip(problem.coordinates, choice, strict=True)}
        total = total + math.prod(weights for _, weights in choice) * reference.values(**at)[unknown]
    return total


def _stencil(x: np.ndarray, low: float, high: float, order: int, step: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """Positions and weights. Near an edge they shift inwards, since a series need not converge outside."""
    if not order:
        return [(x, np.ones(len(x)))]
    h, reach = step * (high - low), NODES // 2
    shift = (np.clip(x, low + reach * h, high - reach * h) - x) / h
    offsets = shift[:, None] + np.arange(-reach, reach + 1)
    powers = offsets[:, None, :] ** np.arange(NODES)[:, None]
    weights = np.linalg.solve(powers, math.factorial(order) * np.eye(NODES)[order]) / h**order
    return list(zip(np.clip(x + h * offsets.T, low, high), weights.T, strict=True))

"""Where training starts: on the branch of `[guess]`, through the data, and with constants of the right size."""

import itertools
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.fields import Sum
from pinnate.geometry import Domain, Place
from pinnate.language import Formula, algebra
from pinnate.language.formula import at_points
from pinnate.language.nodes import constant, reads_in, walk
from pinnate.language.probes import magnitude
from pinnate.language.quadrature import over_nodes
from pinnate.optimizers import GaussNewton
from pinnate.problem import Constant, Problem
from pinnate.residuals import Loss, Points, Reader, Stack, Term
from pinnate.solver.collocation import draw_all
from pinnate.solver.fit import Fit, misfit_of, points_of
from pinnate.solver.scales import Scales, probe, scaled_terms

GUESS_STEPS, DATA_STEPS = 10, 30
CLOSE_ENOUGH = 1e-4  # a loss; any closer, and the slopes of the fit would follow the noise
POINTS = 600
FACTORS = 10 ** (np.arange(-60, 61) / 3)  # by which a guess may be off


def follow_guesses(
    fit: Fit, field: Sum, rng: np.random.Generator, pause: Callable[[], None], trusted: bool = True
) -> Sum:
    """The field fitted to the guesses and the data, with the constants as they are.

    Unless those are `trusted`, measurements of what depends on them are left out.
    """
    problem, scales = fit.problem, fit.scales
    if not (problem.guess or problem.data or problem.constants):
        return field
    starts = {own.index: constant(scales.offset[own.index]) for own in problem.constants}
    anywhere = Domain(problem.coordinates).slice(dict(enumerate(problem.domain.extent[0].tolist())))
    terms = [
        _setting(problem, scales, index, guess, problem.home(index).interior) for index, guess in problem.guess.items()
    ]
    if problem.data:
        terms += [
            t for t in scaled_terms(problem, scales) if not t.place.is_interior and not _reads_any(t.formula, starts)
        ]
    elif not problem.guess:  # With an eigenvalue held, the least residual is that of the nearest mode.
        terms += scaled_terms(problem, scales)
    terms += [_setting(problem, scales, index, Formula(at), anywhere).weighted(1e4) for index, at in starts.items()]
    samples = draw_all(
        problem, {term.place: POINTS // (1 if term.place.is_interior else 6) for term in terms}, rng, 0.5
    )
    misfits = zip(problem.data, fit.misfits(field, None, 2 * POINTS, rng), strict=True)
    parts = [Loss(terms, field).on(samples)] * bool(terms)
    parts += [part for series, part in misfits if trusted or not _reads_any(series.formula, starts)]
    enough = max(CLOSE_ENOUGH, 2 * fit.level**2) if any(series.noise for series in problem.data) else CLOSE_ENOUGH
    steps = GaussNewton(pause).steps(Stack(parts), field.weights)
    for iterate in itertools.islice(steps, GUESS_STEPS if problem.guess and not problem.data else DATA_STEPS):
        field = field.with_weights(iterate.weights)
        if iterate.loss < enough:
            break
    return field


def _setting(problem: Problem, scales: Scales, index: int, value: Formula, place: Place) -> Term:
    difference = Formula(algebra.sub(problem.value_of(index).node, value.node))
    return Term(problem.components[index].name, difference, place, lambda points: 1 / scales.scale[index])


def _reads_any(formula: Formula, components: Container[int]) -> bool:
    return any(read.component in components for read in formula.reads)


def matched_constants(problem: Problem, field: Sum, values: np.ndarray) -> np.ndarray:
    """The offsets, with the constants moved to where a field that fits the data comes closest to its equations.

    Each is tried over forty orders of magnitude, and moved only for a clear gain. Closeness is the residual over the
    size of the terms that it sums, which is one wherever a constant is far too large or far too small.
    """
    values, probes, indices = values.copy(), probe(problem), {own.index for own in problem.constants}
    stated = [(equation.formula, probes[equation.place].points[::4]) for equation in problem.equations]
    measured = [
        (misfit_of(series), points_of(series, slice(None, None, 1 + len(series.x) // 200))) for series in problem.data
    ]
    frozen = [_Frozen.of(*pair, field) for pair in stated + measured if _reads_any(pair[0], indices)]
    for own in problem.constants * (3 if len(problem.constants) > 1 else 1):
        concerned = [formula for formula in frozen if _reads_any(formula.formula, {own.index})]
        trials = [np.where(np.arange(len(values)) == own.index, value, values) for value in _trials(own, values)]
        distances = np.array([np.mean([formula.distance(trial) for formula in concerned]) for trial in trials])
        best = int(np.flatnonzero(distances <= distances.min() + 0.01)[0])  # of equals, the nearest to the guess
        if distances[best] < 0.7 * distances[0] or (distances[0] > 0.97 and distances[best] < 0.95):
            values = trials[best]
    return _polished(problem, frozen, values) if len(problem.constants) > 1 else values


@dataclass(frozen=True)
class _Frozen:
    """A formula at some points, with the fields' values fixed."""

    formula: Formula
    coefficients: Sequence[np.ndarray]
    reads: Sequence[np.ndarray]
    points: Points

    @property
    def count(self) -> int:
        return len(self.points)

    @staticmethod
    def of(formula: Formula, points: Points, field: Sum) -> "_Frozen":
        reader = Reader([formula := formula.with_nodes(8)])
        prepared = reader.prepare(points, field)
        (reads,) = reader.reads(reader.jets(np, field, field.weights, prepared), prepared)
        return _Frozen(formula, prepared.coefficients[0], reads, points)

    def misses(self, constants: np.ndarray) -> tuple[np.ndarray, float]:
        """Its values, and the mean size of the terms that they are the sum of."""
        pairs = list(zip(self.formula.reads, self.reads, strict=True))
        reads = [own if read.axes else np.full(self.count, constants[read.component]) for read, own in pairs]
        value, slopes = self.formula.linearise(np, self.coefficients, reads)
        # Slopes overstate a high power, and the parts of the sum overstate a difference from a large level.
        terms = [
            over_nodes(slope * own, self.count) for slope, (read, own) in zip(slopes, pairs, strict=True) if read.axes
        ]
        by_slopes = np.sum(np.abs(terms), axis=0) + np.abs(value - np.sum(terms, axis=0))
        steps = walk([self.formula.node])
        known = at_points(
            steps, self.points.x, self.points.normal, reads_in(self.formula.node), reads, self.formula.nodes
        )
        return value, min(float(by_slopes.mean()), float(np.mean(magnitude(steps, known))))

    def distance(self, constants: np.ndarray) -> float:
        value, size = self.misses(constants)
        return float(np.nan_to_num(np.abs(value).mean() / size, nan=np.inf, posinf=np.inf))


def _polished(problem: Problem, frozen: Sequence[_Frozen], values: np.ndarray) -> np.ndarray:
    """Move the constants together, each by a factor, along valleys that one at a time cannot follow."""
    from scipy.optimize import least_squares

    which = [own.index for own in problem.constants]
    low, high = np.transpose([(own.low, own.high) for own in problem.constants])

    def moved(logs: np.ndarray) -> np.ndarray:
        trial = values.copy()
        trial[which] = np.clip(values[which] * np.exp(logs), low, high)
        return trial

    def misses(logs: np.ndarray) -> np.ndarray:
        parts = [(value / size) / math.sqrt(len(value)) for value, size in (own.misses(moved(logs)) for own in frozen)]
        return np.nan_to_num(np.concatenate([*parts, 1e-3 * logs]), nan=1, posinf=1, neginf=1)

    first = np.linalg.norm(misses(np.zeros(len(which))))
    best = least_squares(misses, np.zeros(len(which)), max_nfev=60)
    return moved(best.x) if np.linalg.norm(best.fun) < min(0.7 * first, 0.15) else values


def _trials(own: Constant, values: np.ndarray) -> Sequence[float]:
    factors = FACTORS[np.argsort(np.abs(np.log(FACTORS)), kind="stable")]
    now = values[own.index]
    # A constant in an exponent matters over a few per cent of its value.
    near = np.outer(1 + 0.02 * np.arange(25), [1, 0]) + np.outer(1 / (1 + 0.02 * np.arange(25)), [0, 1])
    trials = (
        now * np.concatenate([near.ravel(), factors, -factors]) if now else np.append(0, np.outer(factors, [1, -1]))
    )
    return list(dict.fromkeys(np.clip(trials, own.low, own.high).tolist()))

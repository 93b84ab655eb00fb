"""Where training starts: on the branch of `[guess]`, through the data, and with constants of the right size."""

import itertools
import math
from collections.abc import Callable, Container, Sequence

import numpy as np

from pinnate.fields import Sum
from pinnate.geometry import Domain, Place
from pinnate.language import Formula, algebra
from pinnate.language.nodes import constant
from pinnate.language.quadrature import over_nodes
from pinnate.optimizers import GaussNewton
from pinnate.problem import Constant, Problem
from pinnate.residuals import Loss, Reader, Stack, Term
from pinnate.solver.collocation import draw_all
from pinnate.solver.fit import Fit
from pinnate.solver.scales import Scales, probe, scaled_terms

GUESS_STEPS, DATA_STEPS = 10, 30
CLOSE_ENOUGH = 1e-4  # a loss; any closer, and the slopes of the fit would follow the noise
POINTS = 600
FACTORS = 10 ** (np.arange(-80, 81) / 4)  # by which a guess may be off


def follow_guesses(fit: Fit, field: Sum, rng: np.random.Generator, pause: Callable[[], None]) -> Sum:
    """The field fitted to the guesses and the data, with the constants as they are."""
    problem, scales = fit.problem, fit.scales
    if not (problem.guess or problem.data or problem.constants):
        return field
    starts = {own.index: constant(scales.offset[own.index]) for own in problem.constants}
    anywhere = Domain(problem.coordinates).slice(dict(enumerate(problem.domain.extent[0].tolist())))
    terms = [
        _setting(problem, scales, index, guess, problem.home(index).interior) for index, guess in problem.guess.items()
    ]
    if problem.data:
        terms += [t for t in scaled_terms(problem, scales) if not t.place.is_interior and not _constants_in(t, starts)]
    elif not problem.guess:  # With an eigenvalue held, the least residual is that of the nearest mode.
        terms += scaled_terms(problem, scales)
    terms += [_setting(problem, scales, index, Formula(at), anywhere).weighted(1e4) for index, at in starts.items()]
    samples = draw_all(
        problem, {term.place: POINTS // (1 if term.place.is_interior else 6) for term in terms}, rng, 0.5
    )
    parts = [Loss(terms, field).on(samples)] * bool(terms) + fit.misfits(field, None, 2 * POINTS, rng)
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


def _constants_in(term: Term, indices: Container[int]) -> bool:
    return any(read.component in indices for read in term.formula.reads)


def matched_constants(problem: Problem, field: Sum, values: np.ndarray) -> np.ndarray:
    """The offsets, with the constants moved to where a field that fits the data comes closest to its equations.

    Each is tried over forty orders of magnitude, and moved only for a clear gain. Closeness is the residual over the
    size of the terms that it sums, which is one wherever a constant is far too large or far too small.
    """
    values, probes, indices = values.copy(), probe(problem), {own.index for own in problem.constants}
    frozen = []
    for equation in problem.equations:
        if any(read.component in indices for read in equation.formula.reads):
            reader, points = Reader([equation.formula]), probes[equation.place].points[::4]
            prepared = reader.prepare(points, field)
            (reads,) = reader.reads(reader.jets(np, field, field.weights, prepared), prepared)
            frozen.append((equation.formula, prepared.coefficients[0], reads, len(points)))

    def distance(trial: np.ndarray) -> float:
        total = 0.0
        for formula, coefficients, reads, count in frozen:
            fixed = [read.component in indices for read in formula.reads]
            own = [
                np.full(count, trial[r.component]) if f else v
                for r, f, v in zip(formula.reads, fixed, reads, strict=True)
            ]
            value, slopes = formula.linearise(np, coefficients, own)
            shares = [
                over_nodes(slope * read, count) for slope, read, f in zip(slopes, own, fixed, strict=True) if not f
            ]
            size = np.sum(np.abs(shares), axis=0) + np.abs(value - np.sum(shares, axis=0))
            total += np.abs(value).mean() / size.mean() / len(frozen)
        return total if math.isfinite(total) else math.inf

    nearest = distance(values)
    for own in problem.constants * 3 if frozen else ():
        trials = [np.where(np.arange(len(values)) == own.index, value, values) for value in _trials(own, values)]
        distances = np.array([distance(trial) for trial in trials])
        best = int(np.flatnonzero(distances <= distances.min() + 0.01)[0])  # of equals, the nearest to the guess
        if distances[best] < 0.7 * nearest or (nearest > 0.97 and distances[best] < 0.95):
            values, nearest = trials[best], distances[best]
    return values


def _trials(own: Constant, values: np.ndarray) -> Sequence[float]:
    factors = FACTORS[np.argsort(np.abs(np.log(FACTORS)), kind="stable")]
    now = values[own.index]
    # A constant in an exponent matters over a few per cent of its value.
    near = np.outer(1 + 0.02 * np.arange(25), [1, 0]) + np.outer(1 / (1 + 0.02 * np.arange(25)), [0, 1])
    trials = np.concatenate([now * near.ravel(), now * factors]) if now else np.outer(factors, [1, -1]).ravel()
    return list(dict.fromkeys(np.clip(trials, own.low, own.high).tolist()))

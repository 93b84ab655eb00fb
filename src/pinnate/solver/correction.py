"""The error solve: find the error of a field by solving the equations for it, at fresh points in a richer basis."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.fields import Field, Sum
from pinnate.geometry import Place
from pinnate.optimizers import Iterate, Linearisation, refine
from pinnate.residuals import Focus, Loss, Sample, Term
from pinnate.solver.collocation import draw_all, focus_on, interior_equations, point_counts
from pinnate.solver.targets import Targets, norm, yardstick
from pinnate.solver.training import Training, dense_work

GRADING = 0.85  # polynomials need points as dense near the faces as their own roots are
RIDGES = 1e-13, 1e-11, 1e-9, 1e-7  # relative to the Gram matrix's diagonal; the least that factors is taken
NORM_POINTS = 2000
HIDDEN_SHARE = 0.02  # of the worst error that the leftover residual could stand for; see docs/method.md


@dataclass(frozen=True)
class Measurement:
    """What an error solve shows about `field`. Residuals are norms at points that the solve did not see."""

    field: Field
    corrected: Field
    errors: dict[str, float]
    losses: dict[str, float]  # of `field`, by term
    before: float  # the residual of `field`
    after: float  # the residual of `corrected`
    overfit: float  # `after`, over the residual at the solve's own points
    gain: float  # the most error, in the unknowns' scales, that a unit residual can stand for
    undetermined: bool  # `mode` changes the residual by no more than rounding
    mode: Field  # the change to the field that shows least in the residual
    focus: dict[Place, Focus]
    work: float
    debug: dict


def measure(
    training: Training,
    targets: Targets,
    field: Field,
    basis: Sum,
    rows: float,
    focus: dict[Place, Focus],
    rng: np.random.Generator,
) -> Measurement | None:
    """Solve for the error of `field` on about `rows` residuals. None if they or their slopes are not finite."""
    problem, scales, zero = training.problem, training.scales, basis.weights
    loss = Loss(training.terms, basis)
    counts = point_counts(problem, int(rows / interior_equations(problem)))
    fitted = loss.on(draw_all(problem, counts, rng, GRADING, focus), field)
    linear = Linearisation(fitted, zero, training.clock.check, dual=False)
    start = Iterate(zero, linear.residual)
    if start.loss == math.inf or (factored := _factor(linear)) is None:
        return None
    solve, ridge = factored

    def step_for(residual: np.ndarray) -> np.ndarray:
        training.clock.check()
        return -solve(linear.transposed(residual))

    fit = refine(fitted, start, step_for, 10)
    held_out = loss.on(draw_all(problem, counts, rng, GRADING, focus), field)
    left = Iterate(fit.weights, held_out.residual(fit.weights))
    losses = held_out.by_term(held_out.residual(zero))
    before, after = math.sqrt(sum(losses.values())), math.sqrt(left.loss)
    if max(before, after) == math.inf:
        return None
    # How far other points would move the correction shows how much of it is sampling noise.
    other = refine(held_out, left, lambda residual: -solve(held_out.gradient(fit.weights, residual)[1]), 1)

    sample = draw_all(problem, {problem.domain.interior: NORM_POINTS}, rng, 0.5, focus)[problem.domain.interior]
    mode = _weakest_mode(training, basis, sample, solve, rng)
    shown, damped = max(linear.quadratic(mode), 0), float(ridge @ mode**2)
    gain = 1 / math.sqrt(shown + damped)

    nudge = 1e-6
    now, better, second, nudged = targets.values(field, basis, [zero, fit.weights, other.weights, nudge * mode], sample)
    explained = math.sqrt(max(1 - (after / before) ** 2, 1e-2)) if before else 1.0
    errors, debug = {}, {}
    for name in now:
        found, noise = norm(better[name] - now[name], sample), norm(second[name] - better[name], sample)
        worst = gain * after * norm(nudged[name] - now[name], sample) / nudge
        error = max(math.hypot(found / explained, noise), HIDDEN_SHARE * worst)
        ys = yardstick(better[name], error, targets.natural_scale(name, scales, sample), sample)
        errors[name] = error / ys
        debug[name] = found / ys, noise / ys, worst / ys
    debug["P"] = len(zero), fitted.rows
    corrected = Sum.of(field, basis.with_weights(fit.weights))
    return Measurement(
        field=field,
        corrected=corrected,
        errors=errors,
        losses=losses,
        before=before,
        after=after,
        overfit=after / math.sqrt(fit.loss + 1e-300),
        gain=gain,
        undetermined=gain > 1e3 and damped > shown,
        mode=basis.with_weights(mode),
        focus=focus_on(held_out, left.residual, corrected, scales),
        work=1.5 * dense_work(fitted.rows, len(zero)),
        debug=debug,
    )


def _factor(linear: Linearisation) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray] | None:
    for least in RIDGES:
        ridge = least * (linear.gram.diagonal() + 1e-3)
        if solve := linear.factor(ridge):
            return solve, ridge
    return None


def _weakest_mode(
    training: Training, basis: Sum, sample: Sample, solve: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """The function of unit norm with the least linearised residual, by inverse iteration."""
    problem, interior = training.problem, training.problem.domain.interior
    sizes = [
        Term(c.name, problem.formulas(c.name).item(), interior, lambda points: 1.0).weighted(scale**-2)
        for c, scale in zip(problem.components, training.scales.scale, strict=True)
    ]
    mass = Loss(sizes, basis).on({interior: sample})
    pull = mass.gradient(basis.weights, rng.standard_normal(mass.rows))[1]
    for _ in range(3):
        mode = solve(pull)
        values, pull = mass.gradient(mode)
        size = math.sqrt(sum_of_squares(values))
        mode, pull = mode / size, pull / size
    return mode

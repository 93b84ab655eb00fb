"""The error solve: find the error of a field by solving the equations for it, at fresh points in a richer basis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.fields import Field, Sum
from pinnate.geometry import Place
from pinnate.optimizers import Iterate, Linearisation, refine
from pinnate.residuals import Focus, Loss, Residuals, Sample, Term
from pinnate.solver.collocation import draw_all, interior_equations, point_counts
from pinnate.solver.evidence import Evidence
from pinnate.solver.focus import focus_on
from pinnate.solver.scales import CONDITION_WEIGHT
from pinnate.solver.targets import Targets, norm
from pinnate.solver.training import Training, dense_work

GRADING = 0.85  # polynomials need points as dense near the faces as their own roots are
RIDGES = 1e-13, 1e-11, 1e-9, 1e-7  # relative to the Gram matrix's diagonal; the least that factors is taken
NORM_POINTS = 2000
NUDGE = 1e-5  # in the unknowns' scales, for slopes along the weakest mode


@dataclass(frozen=True)
class Measurement:
    """What an error solve shows about `field`. Residuals are mean sizes at points that the solve did not see."""

    field: Field
    corrected: Field
    evidence: dict[str, Evidence]
    yardsticks: dict[str, float]
    losses: dict[str, float]  # of `field`, by term
    before: float  # the residual of `field`
    after: float  # the residual of `corrected`
    overfit: float  # `after`, over the residual at the solve's own points
    leftover: tuple[np.ndarray, np.ndarray]  # points, and their shares of the loss of `corrected`
    gain: float  # the most error, in the unknowns' scales, that a unit residual can stand for
    undetermined: bool  # `mode` changes the residual by no more than rounding
    mode: Field  # the change to the field that shows least in the residual
    focus: dict[Place, Focus]
    work: float

    @property
    def errors(self) -> dict[str, float]:
        relative = {name: own.error / self.yardsticks[name] for name, own in self.evidence.items()}
        return {name: math.inf if math.isnan(error) else error for name, error in relative.items()}

    @property
    def fall(self) -> float:
        """The share of the residual that the correction leaves."""
        return self.after / self.before if self.before else 1.0


def measure(
    training: Training,
    terms: Sequence[Term],
    targets: Targets,
    field: Field,
    basis: Sum,
    rows: float,
    focus: dict[Place, Focus],
    rng: np.random.Generator,
) -> Measurement | None:
    """Solve for the error of `field` on about `rows` residuals. None if they or their slopes are not finite."""
    problem, scales, zero = training.problem, training.scales, basis.weights
    loss, interior = Loss(terms, basis), problem.domain.interior
    counts = point_counts(problem, int(rows / interior_equations(problem)))
    fitted = loss.on(draw_all(problem, counts, rng, GRADING, focus, training.landmarks), field)
    linear = Linearisation(fitted, zero, training.clock.check, dual=False)
    start = Iterate(zero, linear.residual)
    if start.loss == math.inf or (factored := _factor(linear)) is None:
        return None
    solve, ridge = factored

    def step_for(residual: np.ndarray) -> np.ndarray:
        training.clock.check()
        return -solve(linear.transposed(residual))

    fit = refine(fitted, start, step_for, 10)
    held_out = loss.on(draw_all(problem, counts, rng, GRADING, focus, training.landmarks), field)
    first, left = (Iterate(weights, held_out.residual(weights)) for weights in (zero, fit.weights))
    if max(first.loss, left.loss) == math.inf:
        return None
    before, after = held_out.mean_size(first.residual), held_out.mean_size(left.residual)
    # How far other points would move the correction shows how much of it is sampling noise.
    other = refine(held_out, left, lambda residual: -solve(held_out.gradient(fit.weights, residual)[1]), 1)
    training.clock.check()

    sample = draw_all(problem, {interior: NORM_POINTS}, rng, 0.5, focus, training.landmarks)[interior]
    mode = _weakest_mode(training, basis, sample, solve, rng)
    shown, damped = max(linear.quadratic(mode), 0), float(ridge @ mode**2)
    gain = 1 / math.sqrt(shown + damped)
    # A mode that only slips between the solve's own points shows at the others.
    undetermined = gain > 1e3 and damped > shown
    undetermined = (
        undetermined and sum_of_squares(held_out.residual(NUDGE * mode) - first.residual) < 100 * damped * NUDGE**2
    )

    now, better, second, nudged = targets.values(field, basis, [zero, fit.weights, other.weights, NUDGE * mode], sample)
    evidence, yardsticks, mismatch = {}, {}, _mismatch(held_out, left.residual)
    for name in now:
        evidence[name] = own = Evidence(
            found=norm(better[name] - now[name], sample),
            noise=norm(second[name] - better[name], sample),
            worst=gain * after * norm(nudged[name] - now[name], sample) / NUDGE,
            mismatch=mismatch * targets.natural_scale(name, scales, sample),
            fall=after / before if before else 1.0,
        )
        yardsticks[name] = targets.yardstick(name, better[name], own.error, scales, sample)
    corrected, by_place = Sum.of(field, basis.with_weights(fit.weights)), held_out.by_place(left.residual)
    return Measurement(
        field=field,
        corrected=corrected,
        evidence=evidence,
        yardsticks=yardsticks,
        losses=held_out.by_term(first.residual),
        before=before,
        after=after,
        overfit=after / max(fitted.mean_size(fit.residual), 1e-14),
        leftover=(
            np.concatenate([held_out.samples[place].points.x for place in by_place]),
            np.concatenate([(own**2).sum(axis=0) for own in by_place.values()]),
        ),
        gain=gain,
        undetermined=undetermined,
        mode=basis.with_weights(mode),
        focus=focus_on(held_out, left.residual, corrected, scales),
        work=1.5 * dense_work(fitted.rows, len(zero)),
    )


def _mismatch(residuals: Residuals, residual: np.ndarray) -> float:
    """By how much, in the unknowns' scales, the field misses the values that the conditions state."""
    loss = 0.0
    for place, rows in residuals.by_place(residual).items():
        for term, row in zip(residuals.loss.kernels[place].terms, rows, strict=True):
            if not any(any(read.orders) for read in term.formula.reads):
                loss += sum_of_squares(row) / (1 if place.is_interior else CONDITION_WEIGHT**2)
    return math.sqrt(loss)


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

"""The error solve: find the error of a field by solving the equations for it, at fresh points in a richer basis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.fields import Field, Sum
from pinnate.geometry import Place
from pinnate.optimizers import Iterate, Linearisation, refine
from pinnate.residuals import Focus, Loss, Term
from pinnate.solver.balance import measured_scales
from pinnate.solver.collocation import draw_all, interior_equations, point_counts
from pinnate.solver.evidence import Evidence, impulse, is_smooth, mismatch, worst_share
from pinnate.solver.focus import focus_on
from pinnate.solver.gain import NUDGE, weakest_mode
from pinnate.solver.scales import Scales
from pinnate.solver.targets import Targets, norm
from pinnate.solver.training import Training, dense_work

GRADING = 0.98  # polynomials need points as dense near the faces as their own roots are
RIDGES = 1e-13, 1e-11, 1e-9, 1e-7  # relative to the Gram matrix's diagonal; the least that factors is taken
NORM_POINTS = 2000
EPSILON = 3e-16  # the rounding of a field's values


@dataclass(frozen=True)
class Measurement:
    """What an error solve shows about `field`. Residuals are mean sizes at points that the solve did not see."""

    field: Field
    corrected: Field
    evidence: dict[str, Evidence]
    yardsticks: dict[str, float]
    scales: Scales  # those of `corrected`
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
        return self.relative("error")

    def relative(self, part: str) -> dict[str, float]:
        """One attribute of each target's evidence, over its yardstick."""
        relative = {name: getattr(own, part) / self.yardsticks[name] for name, own in self.evidence.items()}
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
    solve, _ = factored

    def step_for(residual: np.ndarray) -> np.ndarray:
        training.clock.check()
        return -solve(linear.transposed(residual))

    newton, fit = step_for(start.residual), refine(fitted, start, step_for, 10)
    held_out = loss.on(draw_all(problem, counts, rng, GRADING, focus, training.landmarks), field)
    first, left = (Iterate(weights, held_out.residual(weights)) for weights in (zero, fit.weights))
    if max(first.loss, left.loss) == math.inf:
        return None
    before, after = held_out.mean_size(first.residual), held_out.mean_size(left.residual)
    # How far other points would move the correction shows how much of it is sampling noise.
    other = refine(held_out, left, lambda residual: -solve(held_out.gradient(fit.weights, residual)[1]), 1)
    training.clock.check()

    sample = draw_all(problem, {interior: NORM_POINTS}, rng, 0.5, focus, training.landmarks)[interior]
    weakest = weakest_mode(training, targets.components, basis, sample, linear, factored, held_out, rng)
    mode, gain = weakest.weights, weakest.gain
    changes = [zero, newton, fit.weights, other.weights, NUDGE * mode]
    now, linearly, better, second, nudged = targets.values(field, basis, changes, sample)
    evidence, smooth = {}, is_smooth(held_out, first, [newton, 3 * worst_share(gain) * gain * after * mode])
    missed, kicked = mismatch(held_out, left.residual), impulse(problem, scales, basis, held_out, left.residual)
    for name in now:
        natural = targets.natural_scale(name, scales, sample)
        amplification = gain * norm(nudged[name] - now[name], sample) / NUDGE
        rounding = EPSILON * max(norm(now[name], sample), amplification)
        evidence[name] = Evidence(
            # Far from the solution no step may lower the residual, but the linearised one still shows the distance.
            found=max(norm(own[name] - now[name], sample) for own in (linearly, better)),
            noise=max(norm(second[name] - better[name], sample), rounding),
            worst=amplification * after,
            gain=gain,
            mismatch=missed * natural,
            impulse=kicked * natural,
            smooth=smooth,
        )
    corrected, by_place = Sum.of(field, basis.with_weights(fit.weights)), held_out.by_place(left.residual)
    values = corrected.values(sample.points.x).T
    errors = np.array([evidence[component.unknown].error for component in problem.components])
    measured = measured_scales(problem, scales, values, errors, sample)
    yardsticks = {name: targets.yardstick(name, better[name], evidence[name].error, measured, sample) for name in now}
    return Measurement(
        field=field,
        corrected=corrected,
        evidence=evidence,
        yardsticks=yardsticks,
        scales=measured,
        losses=held_out.by_term(first.residual),
        before=before,
        after=after,
        overfit=after / max(fitted.mean_size(fit.residual), 1e-14),
        leftover=(
            np.concatenate([held_out.samples[place].points.x for place in by_place]),
            np.concatenate([(own**2).sum(axis=0) for own in by_place.values()]),
        ),
        gain=gain,
        undetermined=weakest.undetermined,
        mode=basis.with_weights(mode),
        focus=focus_on(held_out, left.residual, corrected, scales),
        work=1.5 * dense_work(fitted.rows, len(zero)),
    )


def _factor(linear: Linearisation) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray] | None:
    for least in RIDGES:
        ridge = least * (linear.gram.diagonal() + 1e-3)
        if solve := linear.factor(ridge):
            return solve, ridge
    return None

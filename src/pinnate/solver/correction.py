"""The error solve: find the error of a field by solving the equations for it, at fresh points in a richer basis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pinnate.fields import Field, SpectralField, Sum
from pinnate.geometry import Place
from pinnate.language.quadrature import NODES
from pinnate.optimizers import Iterate, Linearisation, refine
from pinnate.problem import Problem
from pinnate.residuals import Focus, Loss, Residuals, Term
from pinnate.solver.balance import measured_scales
from pinnate.solver.basis import waves_of
from pinnate.solver.best_fit import ridged
from pinnate.solver.collocation import draw_all, draw_inside, interior_equations, point_counts
from pinnate.solver.crossings import missed_residual
from pinnate.solver.ends import residual_at_ends
from pinnate.solver.evidence import WAVE_SHARE, Evidence, impulse, is_smooth, mismatch, worst_share
from pinnate.solver.focus import focus_on
from pinnate.solver.gain import NUDGE, Mass, Mode, weakest_mode
from pinnate.solver.inversion import Inversion, Report
from pinnate.solver.scales import Scales, with_rule
from pinnate.solver.targets import Targets, norm
from pinnate.solver.training import COMPILE_ABOVE, Training, dense_work

GRADING = 0.98  # polynomials need points as dense near the faces as their own roots are
NORM_POINTS = 2000
EPSILON = 3e-16  # the rounding of a field's values
# From this tolerance down, the ridge limits a correction. QR allows this share of the ridge, for twice the work.
FINE_TOL, FINE_RIDGE = 1e-8, 1e-9


@dataclass(frozen=True)
class Measurement:
    """What an error solve shows about `field`. Residuals are mean sizes at points that the solve did not see."""

    field: Field
    correction: Field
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
    report: Report | None  # if there are data or constants

    @property
    def corrected(self) -> Field:
        return Sum.of(self.field, self.correction).merged()

    @property
    def errors(self) -> dict[str, float]:
        return self.relative("error")

    def relative(self, part: str) -> dict[str, float]:
        """One attribute of each target's evidence, over its yardstick."""
        relative = {name: getattr(own, part) / self.yardsticks[name] for name, own in self.evidence.items()}
        return {name: math.inf if math.isnan(error) else error for name, error in relative.items()}

    @property
    def smooth(self) -> bool:
        return all(own.smooth for own in self.evidence.values())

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
    fineness: float,
    focus: dict[Place, Focus],
    rng: np.random.Generator,
) -> Measurement | None:
    """Solve for the error of `field` on about `rows` residuals, with `fineness` times the usual nodes in integrals.

    None if the residuals or their slopes are not finite.
    """
    problem, scales, zero = training.problem, training.scales, basis.weights
    counts, nodes = point_counts(problem, int(rows / interior_equations(problem))), _nodes_for(problem, basis, fineness)
    ahead = dense_work(int(rows), len(zero))
    hardware = training.plan.hardware_for_one(training.work, ahead)
    compiled = bool(hardware.devices) and ahead > COMPILE_ABOVE

    def residuals(nodes: int) -> Residuals:
        own = [replace(term, formula=with_rule(term.formula, nodes)) for term in terms]
        return Loss(own, basis, compiled, hardware=hardware).on(
            draw_all(problem, counts, rng, GRADING, focus, training.landmarks), field
        )

    fitted = residuals(nodes)
    inverse = Inversion(training, fitted, field, basis, rng) if problem.data or problem.constants else None
    method = inverse or _Forward(training, fitted, zero, rng)
    if (solved := method.solve(min(targets.tol.values()))) is None:
        return None
    newton, fit = solved
    if inverse is None:
        fitted.forget()
    held_out = residuals(nodes + nodes // 3 + 1)  # another rule too, so that the error of its integrals shows
    first, left = (Iterate(weights, held_out.residual(weights)) for weights in (zero, fit.weights))
    if max(first.loss, left.loss) == math.inf:
        return None
    before, after = held_out.mean_size(first.residual), held_out.mean_size(left.residual)
    corrected = Sum.of(field, basis.with_weights(fit.weights)).merged()
    missed = missed_residual(held_out, corrected, problem.domain.extent)
    before, after = before + missed, after + missed
    training.clock.check()
    doubts = method.doubts(held_out)
    training.clock.check()
    sample = draw_inside(problem, NORM_POINTS, rng, focus, training.landmarks)
    mass = Mass(scales, targets.components, basis, sample)
    weakest = method.weakest(mass, held_out)
    training.clock.check()
    mode, gain = weakest.weights, weakest.gain
    changes = [zero, newton, fit.weights, NUDGE * mode, *(fit.weights + doubt for doubt in doubts)]
    now, linearly, better, nudged, *others = targets.values(field, basis, changes, sample)
    moves, pull = [newton, 3 * worst_share(gain) * gain * after * mode], mass.norm(newton) / gain if problem.data else 0
    evidence, smooth = {}, is_smooth(held_out, first, moves, pull)
    missed, kicked = mismatch(held_out, left.residual), impulse(problem, scales, basis, held_out, left.residual)
    missed = math.hypot(missed, residual_at_ends(problem, scales, held_out, left.residual))
    if waves_of(problem, scales, min(targets.tol.values())):  # the shortest waves are missed, and the next are kicked
        missed = math.hypot(missed, WAVE_SHARE * kicked)
    for name in now:
        natural = targets.natural_scale(name, scales, sample)
        amplification = gain * norm(nudged[name] - now[name], sample) / NUDGE
        rounding = EPSILON * max(norm(now[name], sample), amplification)
        evidence[name] = Evidence(
            # Far from the solution no step may lower the residual, but the linearised one still shows the distance.
            found=max(norm(own[name] - now[name], sample) for own in (linearly, better)),
            noise=max(math.hypot(*(norm(own[name] - better[name], sample) for own in others)), rounding),
            worst=amplification * after,
            gain=gain,
            mismatch=missed * natural,
            impulse=kicked * natural,
            smooth=smooth,
        )
    by_place = held_out.by_place(left.residual)
    values = corrected.values(sample.points.x).T
    errors = np.array([evidence[component.unknown].error for component in problem.components])
    measured = measured_scales(problem, scales, values, errors, sample)
    yardsticks = {name: targets.yardstick(name, better[name], evidence[name].error, measured, sample) for name in now}
    if (
        report := inverse.report() if inverse else None
    ):  # what the data leave uncertain need not be pinned down any closer
        for own, error in zip(problem.constants, report.errors.tolist(), strict=True):
            yardsticks[own.name] = max(
                yardsticks[own.name], min(error, 1e300) if error > 10 * evidence[own.name].error else 0
            )
    return Measurement(
        field=field,
        correction=basis.with_weights(fit.weights),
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
        focus=focus_on(held_out, left.residual, fit.weights, scales),
        work=1.5 * dense_work(fitted.rows, len(zero)),
        report=report,
    )


def _nodes_for(problem: Problem, basis: Sum, fineness: float) -> int:
    """Enough nodes for integrals to tell the basis's functions apart."""
    degree = max(int(part.degrees.max()) for part in basis.parts if type(part) is SpectralField)
    space = sum(c.is_space for c in problem.coordinates)
    return min(round(fineness * max(NODES, degree // 2 + 12)), (1000, 1000, 160, 36)[min(space, 3)])


class _Forward:
    """The error solve of a problem with no data and no constants. Call `solve` first."""

    def __init__(self, training: Training, fitted: Residuals, zero: np.ndarray, rng: np.random.Generator) -> None:
        self.clock, self.fitted, self.zero, self.rng = training.clock, fitted, zero, rng
        self.linear = Linearisation(fitted, zero, training.clock.check, dual=False)

    def solve(self, tol: float) -> tuple[np.ndarray, Iterate] | None:
        """Newton's step, and the correction with the residual there. None if nothing can be factored."""
        start = Iterate(self.zero, self.linear.residual)
        if start.loss == math.inf or (factored := ridged(self.linear.gram)) is None:
            return None
        self.factored = factored
        precise = self.linear.least_squares(FINE_RIDGE * factored[1]) if tol <= FINE_TOL else None

        def step_for(residual: np.ndarray) -> np.ndarray:
            self.clock.check()
            return -(precise(residual) if precise else factored[0](self.linear.transposed(residual)))

        self.fit = refine(self.fitted, start, step_for, 10)
        return step_for(start.residual), self.fit

    def doubts(self, held_out: Residuals) -> list[np.ndarray]:
        """How far other points would move the correction, which shows how much of it is sampling noise."""
        weights, solve = self.fit.weights, self.factored[0]
        residual, gradient = held_out.gradient(weights)
        return [refine(held_out, Iterate(weights, residual), lambda _: -solve(gradient), 1).weights - weights]

    def weakest(self, mass: Mass, held_out: Residuals) -> Mode:
        return weakest_mode(mass, self.linear.gram, self.factored, held_out, self.rng)

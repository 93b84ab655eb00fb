"""The one loop, through which every optimiser trains every network."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.cores import own_threads
from pinnate.fields import Sum
from pinnate.geometry import Place
from pinnate.hardware import Sizes
from pinnate.networks import Feature
from pinnate.optimizers import OPTIMIZERS, GaussNewton, Iterate, Optimizer, step_rows
from pinnate.problem import Problem
from pinnate.residuals import Focus, Loss, Sample, Stack, Term
from pinnate.solver.balance import estimate_scales
from pinnate.solver.collocation import draw_all, interior_equations, places_of, point_counts
from pinnate.solver.enrichment import evident_enrichments
from pinnate.solver.fit import Fit
from pinnate.solver.focus import focus_on
from pinnate.solver.guesses import follow_guesses, matched_constants
from pinnate.solver.landmarks import Peak, cloud, find_landmarks
from pinnate.solver.observers import Clock, Observer, Step
from pinnate.solver.plan import Plan, Stage, names_of
from pinnate.solver.poles import Shore
from pinnate.solver.scales import Enrichment, Scales, scaled_terms
from pinnate.solver.singularities import cores, evident_features
from pinnate.solver.start import first_field, trained_locals, widened, with_inputs

LEG = 5  # steps; a second-order optimiser gets new points after each leg
GRADING = 0.5
# While the damping is large, a step moves in few directions, and this share of the points pins those down.
SKETCH, SKETCH_DAMPING = 0.35, 1e-6
COMPILE_ABOVE = 3e11  # planned flops in the kernels; below, compiling them takes longer than it saves


def dense_work(rows: int, size: int) -> float:
    """About how many flops a Gauss-Newton step is worth. Plans count work, not time, so a seed fixes the result."""
    small = min(rows, size)
    return rows * size * (small + 1500) + small**3 / 2 + 3e8


def sweep_work(rows: int, size: int) -> float:
    """The same for one gradient."""
    return 25.0 * rows * size + 5e7


class Training:
    """Trains one field, a leg of a few steps at a time. `field` is the latest iterate and `best` the best so far."""

    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        observers: Sequence[Observer] = (),
        clock: Clock | None = None,
        step: int = 0,
    ) -> None:
        self.problem, self.plan, self.observers, self.clock = problem, plan, observers, clock or Clock()
        self.rng = np.random.default_rng([plan.seed, step] if step else plan.seed)
        self.step, self.work = step, 0.0
        self.density = 1.0  # how many times more points there are than the network's size alone asks for
        self.error_weight = 1.0  # on the data in the latest error solve
        with np.errstate(all="ignore"), own_threads():
            found = find_landmarks(problem)
            self._peaks, self.switches = found.peaks, found.switches
            clouds = self._clouds(self._peaks)
            scales = estimate_scales(problem, clouds)
            if problem.data and problem.constants:
                fit, field = Fit.of(problem, scales), first_field(problem, plan, scales, self.rng)
                fitted = follow_guesses(fit, field, self.rng, lambda: None, trusted=False)
                scales = estimate_scales(problem, clouds, constants=matched_constants(problem, fitted, scales.offset))
            if not plan.raw:
                features, enrichments = (
                    evident_features(problem, scales, found),
                    evident_enrichments(problem, scales, self.switches),
                )
                scales = replace(scales, features=features, enrichments=enrichments)
            self.restart(scales)

    def restart(self, scales: Scales, field: Sum | None = None) -> None:
        """Begin again with these scales and input features, from new weights or from those of an earlier solve."""
        self._adopt(scales)
        self.fit = Fit.of(self.problem, scales)
        self.field = self.best = field or first_field(self.problem, self.plan, scales, self.rng)
        self.focus: dict[Place, Focus] = {}
        self.first_loss = self.last_loss = self.best_loss = math.inf
        self.residual_size = 1.0  # of the equations, at new points
        self.overfit = 1.0  # the residual at new points over that at the training points, smoothed
        self.first_step, self.finished = self.step, False
        self._sketching = self.plan.free and field is None
        self._legs = self._all_legs()

    def _adopt(self, scales: Scales) -> None:
        self.scales = scales
        self.terms, self.shores = self._terms(self.problem), Shore.all_of(scales)
        peaks = [*self._peaks, *cores(self.problem, scales.features), *(own.peak for own in scales.enrichments)]
        self.landmarks = self._clouds(peaks)

    def enrich(self, enrichments: Sequence[Enrichment]) -> None:
        """Go on from the present weights, with more singular functions."""
        self._adopt(replace(self.scales, enrichments=(*self.scales.enrichments, *enrichments)))
        self.field, self.best_loss = Sum.of(self.field, *trained_locals(self.scales, enrichments)), math.inf

    def add_inputs(self, features: Sequence[Feature]) -> None:
        """Go on from the present weights, with more input features."""
        self._adopt(replace(self.scales, features=(*self.scales.features, *features)))
        self.field, self.best_loss = with_inputs(self.field, features), math.inf

    def ease(self, problem: Problem) -> None:
        """Go on from the present weights with other equations on the same places."""
        self.terms, self.best_loss = self._terms(problem), math.inf

    def run(self, until: float = math.inf, enough: float = 0.0, seconds: float = math.inf) -> None:
        """Train to the plan's end, or until a step, a loss or a time is reached. May raise `OutOfTime`."""
        with own_threads():
            for _ in self._legs:
                good = self.best is self.field and self.best_loss < enough
                if self.step >= until or good or self.clock.seconds > seconds:
                    return
        self.finished = True

    @property
    def outcome(self) -> str:
        """The paper's three outcomes, as rules on the loss."""
        if not self.best_loss < 0.5 * self.first_loss and self.best_loss > 0:
            return "not trained"
        blown_up = self.last_loss > max(100 * self.best_loss, math.sqrt(self.best_loss * self.first_loss))
        return "diverged" if blown_up else "completed"

    @property
    def leans_on_shape(self) -> bool:
        """Whether the problem is linear and steady, on a plane shape whose own functions may do most of the work.

        In space it takes so many of them that training costs less.
        """
        return bool(self.shores) and self.problem.linear and len(self.problem.coordinates) == 2

    def note(self, text: str) -> None:
        for observer in self.observers:
            observer.on_note(text)

    def widen(self, factor: float) -> None:
        self.plan = replace(self.plan, width=round(factor * self.plan.width))
        self.field = widened(self.field, factor, self.rng)

    @property
    def sizes(self) -> Sizes:
        return self.plan.hardware(self.work).sizes

    @property
    def counts(self) -> dict[Place, int]:
        size = len(self.field.weights)
        # A large network is pinned down by far fewer rows than it has weights, and those keep JJᵀ small.
        rows = max(self.sizes.rows_per_weight * size, 600) if size < self.sizes.most_weights else 500
        rows = max(SKETCH * rows, 500) if self._sketching else rows
        equations = interior_equations(self.problem)
        inside = self.density * max(rows * min(equations, 1.5) / equations, 64 * len(self.problem.coordinates))
        return point_counts(self.problem, int(inside), self.plan.points)

    def _terms(self, problem: Problem) -> list[Term]:
        terms = []
        for equation, term in zip(problem.equations, scaled_terms(problem, self.scales), strict=True):
            names = names_of(problem, equation)
            weight = next((self.plan.weights[name] for name in names if name in self.plan.weights), 1.0)
            terms.append((replace(term, factor=lambda points: 1.0) if self.plan.raw else term).weighted(weight))
        return terms

    def _clouds(self, peaks: Sequence[Peak]) -> dict[Place, Focus]:
        clouds = {
            place: cloud(self.problem, place, peaks, np.random.default_rng(0)) for place in places_of(self.problem)
        }
        return {place: focus for place, focus in clouds.items() if focus}

    def _draw(self) -> dict[Place, Sample]:
        if self.plan.raw:
            return draw_all(self.problem, self.counts, self.rng, 0.0)
        return draw_all(self.problem, self.counts, self.rng, GRADING, self.focus, self.landmarks)

    def _all_legs(self) -> Iterator[None]:
        if not (taken := self.step - self.first_step):
            self.field = self.best = follow_guesses(self.fit, self.field, self.rng, self.clock.check)
        samples = self._draw()
        for stage in self.plan.stages:
            if (steps := stage.steps) is not None:  # a resumed solve has taken some already
                stage, taken = replace(stage, steps=max(steps - taken, 0)), max(taken - steps, 0)
            self.field = self.best
            yield from self._stage(stage, samples)

    def _stage(self, stage: Stage, samples: dict[Place, Sample]) -> Iterator[None]:
        optimizer = OPTIMIZERS[stage.optimizer](stage.learning_rate, self.clock.check)
        moving = optimizer.second_order and not self.plan.raw
        end = sys.maxsize if stage.steps is None else self.step + stage.steps
        residuals = self._residuals(self._loss(stage, optimizer), samples)
        iterate = Iterate(self.field.weights, residuals.residual(self.field.weights))
        if self.step == self.first_step:
            self._record(residuals, iterate, judge=True)
            self.first_loss = self.last_loss
        elif self.best_loss == self.last_loss == math.inf:
            self.last_loss = self.best_loss = iterate.loss
        iterates, idle = optimizer.steps(residuals, self.field.weights), 0
        while self.step < end and self.last_loss < math.inf and idle < (2 if moving else 1):
            size, idle = len(self.field.weights), idle + 1
            rows = step_rows(residuals.rows, size, residuals.hardware) if optimizer.second_order else residuals.rows
            for iterate in itertools.islice(iterates, min(LEG, end - self.step)):
                self.step, idle = self.step + 1, 0
                self.work += dense_work(rows, size) if optimizer.second_order else sweep_work(rows, size)
                self._record(residuals, iterate, judge=not moving)
                self.clock.check()
            if moving and not idle:
                self._judge_held_out(residuals, iterate)
            damped = isinstance(optimizer, GaussNewton) and optimizer.damping > SKETCH_DAMPING
            self._sketching &= damped and self.overfit < 1.3
            yield
            if moving:
                residuals = self._residuals(self._loss(stage, optimizer), self._draw())
                iterates = optimizer.steps(residuals, self.field.weights)

    def _residuals(self, loss: Loss, samples: dict[Place, Sample]) -> Stack:
        """The equations; then the data, of which a step takes no more rows than it needs; the roughness; the bounds."""
        field, fit, most = self.field, self.fit, max(2 * len(self.field.weights), 2000)
        data, roughness = fit.misfits(field, None, most, self.rng), fit.roughness(field, None, most / 3, self.rng)
        parts = [loss.on(samples), *data, *roughness, *fit.bounds(field)]
        factors = [1.0, *[fit.weight] * len(data), *[fit.weight * fit.smoothing**0.5] * len(roughness)]
        return Stack(parts, factors + [1.0] * (len(parts) - len(factors)))

    def _loss(self, stage: Stage, optimizer: Optimizer) -> Loss:
        """On the hardware, and with the kernels, that the work so far and that just ahead repay."""
        rows, size, dense = sum(self.counts.values()), len(self.field.weights), optimizer.second_order
        steps = 10_000 if stage.steps is None else stage.steps
        ahead = min(LEG, steps) * dense_work(rows, size) if dense else steps * sweep_work(rows, size)
        hardware = self.plan.hardware(self.work + ahead)
        # By the time that a network repays compiling for the processor, a second-order step is spent in BLAS.
        compiled = bool(hardware.devices) or (not dense and ahead > COMPILE_ABOVE)
        return Loss(self.terms, self.field, compiled, self.plan.dtype, hardware, with_rows=dense)

    def _judge_held_out(self, stack: Stack, iterate: Iterate) -> None:
        """Judge the weights at points that they were not trained on, and aim the next points by what that shows."""
        trained = stack.parts[0]
        held_out = trained.loss.on(self._draw())
        residual = held_out.residual(self.field.weights)
        ratio = held_out.mean_size(residual) / max(trained.mean_size(iterate.residual), 1e-15)
        self.residual_size = held_out.mean_size(residual)
        self.overfit = math.sqrt(self.overfit * min(ratio, 1e4))
        self.focus = focus_on(held_out, residual, self.field.weights, self.scales)
        self._keep(sum_of_squares(residual) + sum_of_squares(iterate.residual[trained.rows :]))

    def _record(self, residuals: Stack, iterate: Iterate, judge: bool) -> None:
        self.field, self.last_loss = self.field.with_weights(iterate.weights), iterate.loss
        if judge:
            self._keep(iterate.loss)
        step = Step(self.step, self.clock.seconds, self.field, residuals, iterate)
        for observer in self.observers:
            observer.on_step(step)

    def _keep(self, loss: float) -> None:
        if loss < self.best_loss:
            self.best, self.best_loss = self.field, loss

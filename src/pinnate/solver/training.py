"""The one loop, through which every optimiser trains every network."""

import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.cores import own_threads
from pinnate.errors import ProblemError
from pinnate.geometry import Place
from pinnate.optimizers import OPTIMIZERS, GaussNewton, Iterate, Optimizer
from pinnate.problem import Problem
from pinnate.residuals import Focus, Loss, Residuals, Sample, Term
from pinnate.solver.balance import estimate_scales
from pinnate.solver.collocation import draw_all, interior_equations, point_counts
from pinnate.solver.focus import focus_on
from pinnate.solver.landmarks import Peak, cloud, find_landmarks
from pinnate.solver.observers import Clock, Observer, Step
from pinnate.solver.plan import Plan, Stage, names_of
from pinnate.solver.scales import Scales, guess_terms, scaled_terms
from pinnate.solver.singularities import cores, evident_features
from pinnate.solver.start import first_field, widened

LEG = 5  # steps; a second-order optimiser gets new points after each leg
GRADING = 0.5
COMPILE_ABOVE = 3e11  # planned flops in the kernels; below, compiling them takes longer than it saves
MOST_DENSE_NUMBERS = 600_000_000  # in a Gauss-Newton step
GUESS_STEPS = 10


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
        with np.errstate(all="ignore"):
            found = find_landmarks(problem)
            self._peaks, self.switches = found.peaks, found.switches
            scales = estimate_scales(problem, self._clouds(self._peaks))
            features = () if plan.raw else evident_features(problem, scales, found)
            self.restart(replace(scales, features=features))

    def restart(self, scales: Scales) -> None:
        """Begin again from new weights, with these scales and input features."""
        self.scales = scales
        self.terms = self._terms(self.problem)
        self.landmarks = self._clouds([*self._peaks, *cores(self.problem, scales.features)])
        self.field = self.best = first_field(self.problem, self.plan, scales, self.rng)
        self.focus: dict[Place, Focus] = {}
        self.first_loss = self.last_loss = self.best_loss = math.inf
        self.overfit = 1.0  # the residual at new points over that at the training points, smoothed
        self.first_step, self.finished = self.step, False
        self._legs = self._all_legs()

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

    def note(self, text: str) -> None:
        for observer in self.observers:
            observer.on_note(text)

    def widen(self, width: int) -> None:
        self.plan = replace(self.plan, width=width)
        self.field = widened(self.field, width, self.rng)

    @property
    def counts(self) -> dict[Place, int]:
        size = len(self.field.weights)
        # A large network is pinned down by far fewer rows than it has weights, and those keep JJᵀ small.
        rows = max(2 * size, 600) if size < 6000 else 500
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
        places = dict.fromkeys([self.problem.domain.interior, *(equation.place for equation in self.problem.equations)])
        clouds = {place: cloud(self.problem, place, peaks, np.random.default_rng(0)) for place in places if peaks}
        return {place: focus for place, focus in clouds.items() if focus}

    def _draw(self) -> dict[Place, Sample]:
        if self.plan.raw:
            return draw_all(self.problem, self.counts, self.rng, 0.0)
        return draw_all(self.problem, self.counts, self.rng, GRADING, self.focus, self.landmarks)

    def _all_legs(self) -> Iterator[None]:
        self._follow_guess()
        samples = self._draw()
        for stage in self.plan.stages:
            self.field = self.best
            yield from self._stage(stage, samples)

    def _stage(self, stage: Stage, samples: dict[Place, Sample]) -> Iterator[None]:
        optimizer = OPTIMIZERS[stage.optimizer](stage.learning_rate, self.clock.check)
        moving = optimizer.second_order and not self.plan.raw
        end = sys.maxsize if stage.steps is None else self.step + stage.steps
        residuals = Loss(self.terms, self.field, self._compiles(stage, optimizer), self.plan.dtype).on(samples)
        iterate = Iterate(self.field.weights, residuals.residual(self.field.weights))
        if self.step == self.first_step:
            self._record(residuals, iterate, judge=True)
            self.first_loss = self.last_loss
        iterates, idle = optimizer.steps(residuals, self.field.weights), 0
        while self.step < end and self.last_loss < math.inf and idle < (2 if moving else 1):
            size, idle = len(self.field.weights), idle + 1
            if optimizer.second_order:
                _require_room(residuals.rows, size)
            for iterate in itertools.islice(iterates, min(LEG, end - self.step)):
                self.step, idle = self.step + 1, 0
                self.work += (
                    dense_work(residuals.rows, size) if optimizer.second_order else sweep_work(residuals.rows, size)
                )
                self._record(residuals, iterate, judge=not moving)
                self.clock.check()
            if moving and not idle:
                self._judge_held_out(residuals, iterate)
            yield
            if moving:
                residuals = Loss(self.terms, self.field, dtype=self.plan.dtype).on(self._draw())
                iterates = optimizer.steps(residuals, self.field.weights)

    def _compiles(self, stage: Stage, optimizer: Optimizer) -> bool:
        if optimizer.second_order:  # by the time that a network repays compiling, the step is spent in BLAS
            return False
        steps = 10_000 if stage.steps is None else stage.steps
        return steps * sweep_work(sum(self.counts.values()), len(self.field.weights)) > COMPILE_ABOVE

    def _judge_held_out(self, trained: Residuals, iterate: Iterate) -> None:
        """Judge the weights at points that they were not trained on, and aim the next points by what that shows."""
        held_out = trained.loss.on(self._draw())
        residual = held_out.residual(self.field.weights)
        ratio = held_out.mean_size(residual) / max(trained.mean_size(iterate.residual), 1e-15)
        self.overfit = math.sqrt(self.overfit * min(ratio, 1e4))
        self.focus = focus_on(held_out, residual, self.field, self.scales)
        self._keep(sum_of_squares(residual))

    def _record(self, residuals: Residuals, iterate: Iterate, judge: bool) -> None:
        self.field, self.last_loss = self.field.with_weights(iterate.weights), iterate.loss
        if judge:
            self._keep(iterate.loss)
        step = Step(self.step, self.clock.seconds, self.field, residuals, iterate)
        for observer in self.observers:
            observer.on_step(step)

    def _keep(self, loss: float) -> None:
        if loss < self.best_loss:
            self.best, self.best_loss = self.field, loss

    def _follow_guess(self) -> None:
        """Fit the guessed components first, so that training starts on the branch that the user means."""
        terms = guess_terms(self.problem, self.scales)
        if terms:
            inside = {self.problem.domain.interior: 600}
            residuals = Loss(terms, self.field).on(draw_all(self.problem, inside, self.rng, GRADING))
            for iterate in itertools.islice(
                GaussNewton(self.clock.check).steps(residuals, self.field.weights), GUESS_STEPS
            ):
                self.field = self.best = self.field.with_weights(iterate.weights)
                if iterate.loss < 1e-4:
                    break


def _require_room(rows: int, size: int) -> None:
    numbers = rows * size + 2 * rows**2 if rows < size else 2 * size**2
    if numbers > MOST_DENSE_NUMBERS:
        raise ProblemError(
            f"[solver]: a Gauss-Newton step on {size:,} weights and {rows:,} residuals needs "
            f"{8 * numbers / 1e9:.0f} GB, and the limit is {8 * MOST_DENSE_NUMBERS / 1e9:.0f} GB. Use fewer `points`, "
            'a smaller network, or optimizer = "lbfgs".'
        )

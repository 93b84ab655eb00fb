"""Rounds of training and of error solves, each with twice the work of the last, until the error is within `tol`."""

import math
from dataclasses import dataclass

import numpy as np

from pinnate.solver.basis import error_basis, reach_of
from pinnate.solver.correction import Measurement, measure
from pinnate.solver.observers import Estimate
from pinnate.solver.targets import Targets
from pinnate.solver.training import Training, dense_work

FIRST_ROUND = 3.5e10  # in flops: about ten steps of a first network
LONGEST_ROUND = 2e12
FIRST_MODES, MORE_MODES = 300, 1.6
MOST_BASIS = 9000  # functions; the Gram matrix and its factor then take 1.3 GB
MOST_WIDENED = 5500  # weights
MODEST_GAIN = 100  # a larger one is believed only if a richer basis does not raise it


@dataclass(frozen=True)
class Rung:
    """A measurement of the network with so many corrections added."""

    measurement: Measurement
    corrections: int
    shortfall: float  # the estimate over the tolerance, with its margin; it has converged at one or less


class Search:
    """`best` is the most accurate field whose error has been measured."""

    def __init__(self, training: Training, targets: Targets, correct: bool) -> None:
        self.training, self.targets, self.correct = training, targets, correct
        self.best: Rung | None = None
        self.converged = False
        self.undetermined: Measurement | None = None
        self._rng = np.random.default_rng([training.plan.seed, 1])
        self._last: Measurement | None = None
        self._rows_per_function = 2.5

    def run(self) -> None:
        """Returns when it has converged or cannot. Raises `OutOfTime` at the clock's limit."""
        training, clock = self.training, self.training.clock
        budget, loss, idle = FIRST_ROUND, math.inf, 0
        while True:
            started, work, record = clock.seconds, training.work, self.best
            training.run(work + budget)
            rate = (training.work - work) / (clock.seconds - started)
            self._climb(max(budget, training.work - work) * (4 if training.finished else 1))
            if self.converged or self.undetermined or training.finished:
                return
            improved = record is None or self.best is None or self.best.shortfall < 0.7 * record.shortfall
            changed = self._replan(stalled=training.best_loss > loss / 10)
            idle, loss = 0 if improved or changed else idle + 1, training.best_loss
            if idle > 3 and all(stage.steps is None for stage in training.plan.stages):
                return
            # The last round leaves time to measure what it has gained.
            budget = min(2 * budget, LONGEST_ROUND, 0.5 * rate * (clock.limit - clock.seconds))

    def _replan(self, stalled: bool) -> bool:
        training, plan = self.training, self.training.plan
        if training.overfit > 4 and "interior" not in plan.points and training.density < 8:
            training.density *= 1.5
            training.note(f"The fit does not hold between the points: going on with {sum(training.counts.values()):,}.")
            return True
        wider = round(1.35 * plan.width)
        if stalled and plan.may_widen and training.step > 30 and len(training.field.weights) * 1.8 < MOST_WIDENED:
            training.widen(wider)
            training.note(f"Progress has slowed: going on with a network of {plan.depth} × {wider}.")
            return True
        return False

    def _climb(self, budget: float) -> None:
        """Measure the network, correct it, measure that, and so on in ever richer bases, for as long as it pays."""
        training, problem = self.training, self.training.problem
        network = training.best if training.finished else training.field
        components, tangents = (
            len(problem.components),
            min(len(network.weights), MOST_WIDENED if training.plan.may_widen else 1000),
        )
        affordable = (budget / 12) ** (1 / 3) - tangents
        modes = max(min(FIRST_MODES, 1500 // components), affordable / components / 2, 8)
        field, focus, level, corrections, spent = network, training.focus, 1e-3, 0, 0.0
        while (size := tangents + components * modes) <= MOST_BASIS:
            reach = reach_of(problem, field, training.scales, level, self._rng)
            basis = error_basis(problem, network, training.scales, reach, int(modes), tangents)
            rows = self._rows_per_function * len(basis.weights)
            found = measure(training, self.targets, field, basis, rows, focus, self._rng)
            if found is None:
                return
            rung = self._judge(found, corrections)
            if self.converged or self.undetermined:
                return
            spent, modes, focus = spent + found.work, modes * MORE_MODES, found.focus
            if found.overfit > 1.4:
                self._rows_per_function = min(1.4 * self._rows_per_function, 8)
            fall = found.after / found.before if found.before else 1.0
            if rung.shortfall <= 1:  # only its gain is left to confirm
                continue
            if not self.correct or fall > 1:
                return
            size = tangents + components * modes
            cost = 1.5 * dense_work(int(self._rows_per_function * size), int(size))
            # What the next rungs would reach if the error fell with the residual, as it has in this one.
            promising = rung.shortfall * fall <= 1 or (fall < 0.2 and corrections) or fall < 0.01
            if not (promising or (spent + cost < 1.5 * budget and rung.shortfall * fall**4 < 10)):
                return
            field, corrections = found.corrected, corrections + 1
            level = float(np.clip(max(found.errors.values()) * fall, 1e-8, 1e-3))

    def _judge(self, found: Measurement, corrections: int) -> Rung:
        training, last = self.training, self._last
        # The more of the residual that the correction leaves, the less sharp the estimate is.
        margin = 1.5 + min(found.after / found.before, 1) if found.before else 1.5
        rung = Rung(found, corrections, margin * self.targets.shortfall(found.errors))
        trusted = found.gain < MODEST_GAIN or (last is not None and found.gain < 2 * last.gain)
        self.converged = rung.shortfall <= 1 and trusted and not found.undetermined
        if self.converged or self.best is None or rung.shortfall < self.best.shortfall:
            self.best = rung
        # A nonlinear problem may be singular about a poor iterate, and well-posed about its solution.
        linear = all(equation.formula.linear for equation in training.problem.equations)
        if found.undetermined and last is not None and last.undetermined and (linear or found.before < 1e-6):
            self.undetermined = found
        self._last = found
        for observer in training.observers:
            observer.on_estimate(
                Estimate(training.step, training.clock.seconds, corrections, found.field, found.errors)
            )
        return rung

"""Rounds of training and of error solves, with a change of plan whenever one stalls."""

import math
from dataclasses import replace

import numpy as np

from pinnate.fields import Field
from pinnate.networks import Soak
from pinnate.solver.best_fit import WEIGHTS
from pinnate.solver.continuation import STRENGTHS, weakened
from pinnate.solver.correction import Measurement
from pinnate.solver.enrichment import suspected_enrichments
from pinnate.solver.findings import open_constants
from pinnate.solver.gain import BOUNDLESS, MODEST_GAIN
from pinnate.solver.ladder import Ladder, Rung
from pinnate.solver.scales import Scales
from pinnate.solver.singularities import grows, suspected_features
from pinnate.solver.targets import Targets
from pinnate.solver.training import Training

FIRST_ROUND, LONGEST_ROUND = 20, 80  # second-order steps
FIRST_ORDER_STEPS = 25  # count as one of those
MOST_RESTARTS = 20  # of a training that cannot take a step, as where a logarithm meets a negative value
MISJUDGED = 30  # a scale that is off by more than this factor is worth a restart
LOST = 0.03  # a relative error above which nothing of the solution has been found
CLOSE = 1e-3


class Search:
    def __init__(self, training: Training, targets: Targets, correct: bool, most_corrections: int = 20) -> None:
        self.training, self.targets = training, targets
        self.ladder = Ladder(training, targets, most_corrections if correct else 0)
        self.rounds = 0  # since the last restart
        self.idle = 0  # rounds in a row that did not lower the error much
        self.lost = 0  # rounds in a row that ended far from any solution
        self._exhausted = False
        self._steps = FIRST_ROUND // (2 if training.leans_on_shape else 1)
        self._loss, self._enough = math.inf, min(targets.tol.values())
        self._rescaled = self._continued = self._restarts = 0
        self._shortfall = math.inf
        self._rung: Rung | None = None
        self._start: tuple[Field, float, int] | None = None

    def go_on_from(self, field: Field, modes: float, corrections: int) -> None:
        """Begin by measuring an earlier solve's best field, if it had measured one."""
        self._start = (field, modes, corrections) if modes and self.training.plan.automatic else None

    @property
    def done(self) -> bool:
        return self.ladder.converged or self.ladder.undetermined is not None or self._exhausted

    @property
    def leans_on_corrections(self) -> bool:
        """Whether the latest climb ended only because it was allowed no more rungs."""
        return self._rung is not None and 0 < self.ladder.most_corrections <= self._rung.corrections

    def round(self) -> None:
        """Train, then measure. May raise `OutOfTime`."""
        training, clock = self.training, self.training.clock
        if self.rounds:
            self._replan()
        started, step, work = clock.seconds, training.step, training.work
        second_order = all(stage.optimizer == "gauss-newton" for stage in training.plan.stages)
        steps = self._steps * (training.sizes.round_length if second_order else FIRST_ORDER_STEPS * (1 + self.rounds))
        # The last round leaves time to measure what it has gained.
        start, self._start = self._start, None
        if start is None:
            training.run(step + steps, self._enough**2, started + 0.6 * (clock.limit - started))
        budget = (training.work - work) * (4 if training.finished else 1)
        # The longer training has been of no use, the more a richer basis is worth.
        self._rung = rung = self.ladder.climb(budget, start, patience=2 * self.idle * training.work)
        self.rounds, self._steps = self.rounds + 1, min(2 * self._steps, LONGEST_ROUND)
        shortfall = rung.shortfall if rung else math.inf
        self.idle = 0 if shortfall < 0.6 * self._shortfall else self.idle + 1
        self._shortfall = min(shortfall, self._shortfall)
        far = rung is None or max(rung.measurement.errors[name] for name in self.targets.tol) > LOST
        far &= rung is None or rung.measurement.fall > 0.2 or not rung.measurement.smooth  # or Newton's method has hold
        self.lost = self.lost + 1 if far and shortfall > 1 else 0
        self._enough = min(self._enough, math.sqrt(training.best_loss) / 3)
        at_rounding = rung is not None and rung.measurement.before < 1e-13 and rung.measurement.gain < MODEST_GAIN
        fixed_length = all(stage.steps is not None for stage in training.plan.stages)
        given_up = at_rounding or (self.idle > 3 and not fixed_length and not training.plan.free)
        self._exhausted = given_up or (training.finished and (not training.plan.free or self._restarts > MOST_RESTARTS))
        # A scale that is far off inflates the gain, and so looks like a missing condition.
        if self.ladder.undetermined and training.plan.automatic and self._rescale(self.ladder.undetermined):
            self.ladder.undetermined = self.ladder.last = None
        if (found := self.ladder.undetermined) and not open_constants(found) and training.fit.smooth_all():
            training.note("The data leave part of the solution open: seeking the smoothest one that fits.")
            self.ladder.undetermined = self.ladder.last = None
        if rung and rung.measurement.report and training.problem.data:
            self._weigh_data(rung.measurement)

    def _weigh_data(self, found: Measurement) -> None:
        """Keep a misfit that stays above the equations' residual from pulling the network away from them."""
        training, fit = self.training, self.training.fit
        assert found.report is not None
        misfit = float(np.max(found.report.misfits / fit.sizes))
        if misfit > 2 * found.after or any(series.noise for series in training.problem.data):
            residual = training.residual_size
            weight = float(np.clip(0.3 * residual / max(misfit, 1e-300), max(0.05 * fit.weight, WEIGHTS[-2]), 1))
            if not 0.5 < weight / fit.weight < 2:
                fit.weight, training.best_loss = weight, math.inf
                training.error_weight = min(training.error_weight, next(own for own in WEIGHTS if own <= weight))

    def wants_windows(self, time: int) -> bool:
        """Whether shorter spans of time are the best next step. With no space they are cheap."""
        problem = self.training.problem
        ordinary = len(problem.coordinates) == 1
        if self.ladder.undetermined:
            # Fast growth looks the same. But a missing condition at a face hardly shows in a short window.
            return ordinary or grows(problem, self.training.scales, time)
        if self.done or self.replan_inputs():
            return False
        if ordinary:
            return self.lost > 0 or self.rounds > 1
        # A network that is close has the whole of time in hand, and more likely wants points or neurons.
        close = self.ladder.best is not None and max(self.ladder.best.measurement.errors.values()) < CLOSE
        return self.lost > 1 or self.idle > (3 if close else 1)

    def replan_inputs(self) -> bool:
        """Restart with new input features or scales, if the last round shows a need."""
        training, rung = self.training, self._rung
        if rung is None or not training.plan.automatic or not self.rounds:
            return False
        problem, scales, found = training.problem, training.scales, rung.measurement
        # Singular functions solve the linear terms, which hold only very near a corner if the others are strong.
        adrift = self.lost and not problem.linear and not problem.domain.shape
        if enrichments := () if adrift else suspected_enrichments(problem, scales, training.switches, *found.leftover):
            points = dict.fromkeys(", ".join(f"{at:.4g}" for at in own.chart.position) for own in enrichments)
            training.note(f"The solution is singular at ({'), ('.join(points)}): going on, with functions for that.")
            training.enrich(enrichments)
            self._rung, self.idle, self._loss = None, 0, math.inf
            return True
        if features := suspected_features(problem, scales, training.switches, *found.leftover):
            where = [
                ", ".join(
                    f"{problem.coordinates[a].name} = {at:g}"
                    for a, (at, _) in f.core.items()
                    if not isinstance(f, Soak) or a == f.time
                )
                for f in features
            ]
            sign = f"The solution is singular at {'; '.join(dict.fromkeys(where))}"
            if training.finished or (self.lost and not problem.linear):  # its weights may lead to no solution
                scales = replace(scales, features=scales.features + features)
                self._restart(scales, f"{sign}: starting again, with inputs for that.")
            else:
                training.note(f"{sign}: going on, with inputs for that.")
                training.add_inputs(features)
                self._count_anew(FIRST_ROUND)
            return True
        return (found.fall < 0.1 or self.idle > 0 or found.gain > BOUNDLESS) and self._rescale(found)

    def _rescale(self, found: Measurement) -> bool:
        scales, measured = self.training.scales, found.scales
        off = (measured.scale > MISJUDGED * scales.scale) | (measured.scale * MISJUDGED < scales.scale)
        off &= measured.scale > [10 * found.evidence[c.unknown].hidden for c in self.training.problem.components]
        # A constant that has moved far leaves its equations scaled for another value, whatever else is uncertain.
        for own in self.training.problem.constants:
            off[own.index] = not 0.1 < measured.scale[own.index] / scales.scale[own.index] < 10 and found.before < 1e-2
        if self._rescaled > 1 + 2 * bool(self.training.problem.constants) or not off.any():
            return False
        self._rescaled += 1
        off[[own.index for own in self.training.problem.constants]] = True
        offset, scale = np.where(off, measured.offset, scales.offset), np.where(off, measured.scale, scales.scale)
        note = "The solution has another size than its equations suggested: starting again."
        self._restart(replace(scales, offset=offset, scale=scale), note)
        return True

    def _replan(self) -> None:
        training, plan = self.training, self.training.plan
        stalled, self._loss = training.best_loss > self._loss / 10, training.best_loss
        if self.replan_inputs():
            return
        linear = training.problem.linear
        if plan.automatic and not linear and self.lost >= 2 and self._continued < 2 and not training.problem.guess:
            self._continue()
        elif plan.may_widen and not training.finished and len(training.field.weights) < training.sizes.fewest_weights:
            training.widen(training.sizes.widening)
            training.note(f"The GPU takes more: going on with a network of {plan.depth} × {training.plan.width}.")
        elif plan.free and (training.finished or self.idle > 5):
            self._restarts += 1
            self._restart(training.scales, "Progress has stopped: starting again from other weights.")
        elif training.overfit > 1.7 and "interior" not in plan.points and training.density < 8:
            training.density *= 1.5
            training.note(f"The fit does not hold between the points: going on with {sum(training.counts.values()):,}.")
        elif stalled and plan.may_widen and training.sizes.may_widen(len(training.field.weights)):
            training.widen(training.sizes.widening)
            training.note(f"Progress has slowed: going on with a network of {plan.depth} × {training.plan.width}.")

    def _restart(self, scales: Scales, note: str) -> None:
        self.training.note(note)
        self.training.restart(scales)
        self._count_anew(2 * FIRST_ROUND)

    def _count_anew(self, steps: int) -> None:
        self.rounds = self.idle = self.lost = 0
        self._steps, self._loss, self._shortfall = steps, math.inf, math.inf
        self._enough = min(self.targets.tol.values())

    def _continue(self) -> None:
        training = self.training
        self._continued += 1
        self._restart(training.scales, "A cold start has failed: turning the nonlinear terms up step by step.")
        for strength in STRENGTHS:
            training.ease(weakened(training.problem, training.scales, strength))
            training.run(training.step + FIRST_ROUND * self._continued)
        training.ease(training.problem)

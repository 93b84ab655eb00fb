"""Measure a network, correct it, measure that, and so on in ever richer bases, for as long as it pays.

The answer is always a field whose own error has been measured, so the last correction is never added.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.fields import Field, Sum
from pinnate.geometry import Place
from pinnate.residuals import Focus, Term
from pinnate.solver.basis import error_basis, reach_of, waves_of
from pinnate.solver.collocation import interior_equations
from pinnate.solver.correction import Measurement, measure
from pinnate.solver.gain import BOUNDLESS, MODEST_GAIN
from pinnate.solver.observers import Estimate
from pinnate.solver.scales import scaled_terms
from pinnate.solver.stairs import stairs_for
from pinnate.solver.start import networks_of
from pinnate.solver.targets import Targets
from pinnate.solver.training import Training, dense_work

FIRST_MODES = 64, 300  # for each component: on one axis, and on more
MORE_MODES = 1.6
ROUGH = 0.02  # a correction that leaves more than this share of the residual has met something that modes do not hold
ROUNDED = 1e-6  # a smaller leftover may be rounding, which more functions only make worse


@dataclass(frozen=True)
class Rung:
    """A measurement of the network with so many corrections added."""

    measurement: Measurement
    basis: Sum
    modes: float
    corrections: int
    shortfall: float  # the estimate over the tolerance, with its margin; one or less is enough


def margin(fall: float) -> float:
    """The more of the residual that a correction leaves, the less sharp its estimate is."""
    return 4.0 if fall > 0.95 else 1.5 + min(4 * fall, 1.0)


class Ladder:
    """`best` is the most accurate field so far, and `last` the latest."""

    def __init__(self, training: Training, targets: Targets, most_corrections: int) -> None:
        self.training, self.targets, self.most_corrections = training, targets, most_corrections
        self.best: Rung | None = None
        self.last: Rung | None = None
        self.converged = False
        self.undetermined: Measurement | None = None
        self._rng = np.random.default_rng([training.plan.seed, training.step, 1])
        self._fineness, self._rough = 1.0, False
        self._rows_per_function = 4.0 if len(training.problem.coordinates) == 1 else 2.5

    def climb(self, budget: float, start: tuple[Field, float, int] | None = None, patience: float = 0) -> Rung | None:
        """Spend about `budget` flops, or more if that is about to converge. Returns the best rung of this climb.

        `start` is a field with its modes and its corrections, to go on from in place of the network. Close to the
        tolerance it goes on for small gains too, up to `patience` flops.
        """
        training, problem = self.training, self.training.problem
        network = training.best if training.finished else training.field
        components = max(1, sum(len(component.axes) == len(problem.coordinates) for component in problem.components))
        tangents = sum(len(part.weights) for part in networks_of(network))
        tangents = tangents if tangents < training.sizes.most_weights else 1000
        if training.leans_on_shape and self.last is None:  # the network has learnt too little yet to be worth following
            tangents = min(tangents, 100)
        first = min(FIRST_MODES[len(problem.coordinates) > 1], 1500 // components)
        modes = max(first, ((budget / 15) ** (1 / 3) - tangents) / components / 2 * (self.last is not None), 12)
        terms = scaled_terms(problem, training.scales)  # without the user's loss weights, which could hide a term
        waves = waves_of(problem, training.scales, min(self.targets.tol.values()))
        field: Field = network
        focus, level, corrections, spent, rungs = training.focus, 1e-3, 0, 0.0, []
        field, modes, corrections = start or (field, modes, corrections)
        while self._fits(int(tangents + components * modes)):
            started = training.clock.seconds
            reach = reach_of(problem, field, training.scales, level, self._rng)
            basis = error_basis(problem, network, training.scales, reach, int(modes), tangents, training.shores, waves)
            if self._rough:
                count = int(self._rows_per_function * len(basis.weights) / interior_equations(problem))
                basis = Sum.of(basis, *stairs_for(training.scales, count, self._rng, focus, training.landmarks))
            if not self._fits(len(basis.weights)) or (found := self.measure(terms, field, basis, focus)) is None:
                break
            rungs.append(rung := self._judge(found, basis, modes, corrections))
            self._rough |= found.after > max(ROUGH * found.before, ROUNDED)
            hopeless = len(rungs) > 1 and all(own.measurement.gain > BOUNDLESS for own in rungs[-2:])
            if self.converged or self.undetermined or hopeless:
                break
            # If only the pull of the data is left to follow, the basis is rich enough.
            ample = found.report and found.gain < MODEST_GAIN and self.targets.shortfall(found.relative("hidden")) < 0.2
            spent, modes, focus = spent + found.work, modes * (1 if ample else MORE_MODES), found.focus
            if found.overfit > 5 and any(term.formula.node.height for term in terms):
                self._fineness *= 2  # the two rules disagree
            elif found.overfit > 1.3:
                self._rows_per_function = min(1.4 * self._rows_per_function, 8)
            size, clock = int(tangents + MORE_MODES * (len(basis.weights) - tangents)), training.clock
            size = min(size, training.sizes.most_basis) if patience else size
            cost = 1.5 * dense_work(int(self._rows_per_function * size), size)
            if clock.seconds + 0.7 * (clock.seconds - started) * cost / found.work > clock.limit:
                break  # it would not finish, and a factorisation cannot be stopped
            if rung.shortfall <= 1 and len(rungs) == corrections + 1:  # measure it once more, to confirm its gain
                continue
            creeps = spent + cost < patience and found.fall < 0.97 and self._ahead(found) < 5
            if corrections == self.most_corrections or not (creeps or self._pays(rung, spent + cost < budget)):
                break
            field, corrections = found.corrected, corrections + 1
            modes = min(modes, (training.sizes.most_basis - tangents) // components) if creeps else modes
            level = float(np.clip(max(found.errors.values()) * found.fall, 1e-8, 1e-3))
        return min(rungs, key=lambda rung: rung.shortfall, default=None)

    def measure(self, terms: Sequence[Term], field: Field, basis: Sum, focus: dict[Place, Focus]) -> Measurement | None:
        rows = self._rows_per_function * len(basis.weights)
        return measure(self.training, terms, self.targets, field, basis, rows, self._fineness, focus, self._rng)

    def _fits(self, size: int) -> bool:
        return size <= self.training.plan.hardware(dense_work(size, size)).sizes.most_basis

    def _ahead(self, found: Measurement) -> float:
        """About the shortfall of the next rung."""
        return 2 * self.targets.shortfall(found.relative("hidden"))

    def _pays(self, rung: Rung, affordable: bool) -> bool:
        found, ahead = rung.measurement, self._ahead(rung.measurement)
        # A steep fall means that the error is smooth, and then each further rung gains as much again.
        steep = found.fall < (0.3 if rung.corrections else 0.05 if self.training.problem.linear else 0.01)
        # On a shape the singular functions and the poles do what a network would take very long to.
        nearly_linear = self.training.problem.linear or rung.corrections > 0
        steep |= bool(self.training.shores) and found.smooth and found.fall < (0.7 if nearly_linear else 0.3)
        # A correction towards the data need not lower the equations' residual, and its weights may still be moving.
        if found.report and rung.corrections < 8 and (ahead < 0.2 * rung.shortfall or not found.report.settled):
            return True
        return found.fall < 1 and (ahead <= 1 or steep or (affordable and ahead * found.fall**3 < 5))

    def _judge(self, found: Measurement, basis: Sum, modes: float, corrections: int) -> Rung:
        training, last = self.training, self.last.measurement if self.last else None
        # A correction towards the data leaves the residual as it is, and is sharp if it stands out from its doubts.
        doubt = self.targets.shortfall(found.relative("hidden")) / max(self.targets.shortfall(found.errors), 1e-300)
        shortfall = margin(min(found.fall, doubt) if training.problem.data else found.fall) * self.targets.shortfall(
            found.relative("cautious")
        )
        self.last = rung = Rung(found, basis, modes, corrections, shortfall)
        trusted = found.gain < MODEST_GAIN or (last is not None and found.gain < min(2 * last.gain, BOUNDLESS))
        # The estimate rests on a linearisation, which must hold even for the worst error that the residual allows.
        trusted &= all(found.relative("worst")[name] < 0.1 for name in self.targets.tol)
        # Along a family of solutions the gain is infinite, but beside it only about one over the residual.
        trusted &= training.problem.linear or found.gain < MODEST_GAIN or found.gain * found.before < 0.1
        trusted &= found.report is None or found.report.settled
        self.converged = rung.shortfall <= 1 and trusted and not found.undetermined
        if self.converged or self.best is None or rung.shortfall < self.best.shortfall:
            self.best = rung
        # A nonlinear problem may be singular about a poor iterate, and well-posed about its solution.
        linear = training.problem.linear
        if found.undetermined and last is not None and last.undetermined and (linear or found.before < 1e-6):
            self.undetermined = found
        for observer in training.observers:
            observer.on_estimate(
                Estimate(training.step, training.clock.seconds, corrections, found.field, found.errors)
            )
        return rung

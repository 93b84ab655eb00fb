"""The error solve of a problem with data or constants to find, and what it shows about the fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.fields import Field, Sum
from pinnate.optimizers import Iterate, Linearisation
from pinnate.residuals import Residuals, Stack
from pinnate.solver.best_fit import LEAST_SMOOTHING, MULTIPLIER_STEPS, BestFit, ridged
from pinnate.solver.gain import Mass, Mode, weakest_mode
from pinnate.solver.training import Training

PROBES = 16
MET = 1e-6  # of the tolerance
TRIAL_SMOOTHING = 1e-6  # the least at which it is asked whether anything is left open
NOISE_FLOOR = 30  # times the equations' residual: below that, a misfit may be our own error and no noise


@dataclass(frozen=True)
class Report:
    """About the corrected field. `errors` are standard errors, and `misfits` root mean squares, by series."""

    errors: np.ndarray
    correlation: np.ndarray
    held: list[int]  # the constants that rest on a bound
    misfits: np.ndarray
    freedom: float  # how many numbers the data determine
    smoothing: float
    settled: bool  # whether the weights of the series were those that their misfits ask for


class Inversion:
    """Call `solve` first. The constants are the last weights of the basis."""

    def __init__(
        self, training: Training, fitted: Residuals, field: Field, basis: Sum, rng: np.random.Generator
    ) -> None:
        self.training, self.fit, self.field, self.zero, self.rng = training, training.fit, field, basis.weights, rng
        self.data = Stack(self.fit.misfits(basis, field, math.inf, rng))
        self.parts = Stack([fitted]), self.data, Stack(self.fit.roughness(basis, field, math.inf, rng))
        self.linear = [
            Linearisation(part, self.zero, training.clock.check, False, fitted.hardware) if part.rows else None
            for part in self.parts
        ]
        equations, data, roughness = (own.gram if own else None for own in self.linear)
        assert equations is not None
        self.best = BestFit(equations, data, roughness, self.fit.smoothing, training.error_weight)
        self.indices = list(range(len(self.zero) - len(training.problem.constants), len(self.zero)))
        self.start = [own.residual if own else np.zeros(0) for own in self.linear]
        self.freedom, self.is_exact = float(len(self.indices)), False
        self.prior = 0.0  # the roughness that is to be expected of each number that the data do not determine

    def _gradients(self, residuals: Sequence[np.ndarray]) -> list[np.ndarray]:
        self.training.clock.check()
        return [own.transposed(r) if own else self.zero for own, r in zip(self.linear, residuals, strict=True)]

    def _merit(self, residuals: Sequence[np.ndarray]) -> float:
        equations, data, roughness = map(sum_of_squares, residuals)
        return equations + self.best.weight**2 * (data + self.best.smoothing * roughness)

    def solve(self, tol: float) -> tuple[np.ndarray, Iterate] | None:
        """Newton's step, and the correction with the equations' residual there. None if nothing can be factored."""
        best, gradients = self.best, self._gradients(self.start)
        if self._merit(self.start) == math.inf or not best.choose_weight(gradients, 1e-4 * tol):
            return None
        if best.roughness is not None:
            self._choose_smoothing(gradients, tol)
        self.training.error_weight, self.fit.smoothing = best.weight, best.smoothing
        weights, self.residuals, self.gradients = self._within_bounds(gradients), self.start, gradients
        if weights.any():
            self.residuals = [part.residual(weights) for part in self.parts]
            self.gradients = self._gradients(self.residuals)
        newton, length = None, math.inf
        for _ in range(8):
            step, self.last = best.step(self.gradients)
            newton = weights + step if newton is None else newton
            if not (size := best.length(step)) < 0.7 * length or size < 1e-4 * best.length(weights):
                break
            for share in (1, 0.3, 0.1):  # the multipliers raise the merit a little, and a step that fails, by far more
                residuals = [part.residual(weights + share * step) for part in self.parts]
                if self._merit(residuals) < 1.5 * self._merit(self.residuals):
                    break
            else:
                break
            weights, self.residuals, length = weights + share * step, residuals, size / share
            self.gradients = self._gradients(residuals)
        assert newton is not None
        self.weights = weights
        return newton, Iterate(weights, self.residuals[0])

    def _choose_smoothing(self, gradients: Sequence[np.ndarray], tol: float) -> None:
        """That under which the data are likeliest: the noise's variance × the freedom used, over the roughness."""
        best, fit, (_, data, _) = self.best, self.fit, self.linear
        assert data is not None and best.data is not None and best.roughness is not None
        signs = np.random.default_rng(0)
        probes = [data.transposed(signs.choice([-1.0, 1.0], self.data.rows)) for _ in range(PROBES)]
        losses, stated = [sum_of_squares(own) for own in self.start], all(own.noise for own in fit.problem.data)
        for attempt in range(12):
            self.training.clock.check()
            step, self.freedom = best.step(gradients)[0], min(best.freedom(probes), fit.count - 0.5)
            left, misfit, rough = (
                best.loss_after(gram, gradients[k], losses[k], step)
                for k, gram in enumerate((best.equations, best.data, best.roughness))
            )
            variance = fit.level**2 / fit.count if stated else misfit / (fit.count - self.freedom)
            floor = max(NOISE_FLOOR**2 * left, 1e-4 * losses[0]) / fit.count
            self.prior = rough / max(self.freedom - len(self.indices), 1)
            wanted = max(variance, floor) / self.prior
            # Exact data need be met no more closely than this, and their misfit falls with the weight.
            least = max(LEAST_SMOOTHING, best.smoothing * min(1, MET * tol / math.sqrt(misfit)))
            self.is_exact = not stated and (variance < floor or wanted < least)
            wanted = float(np.clip(wanted, least, 1))
            if abs(math.log(wanted / best.smoothing)) < (0.3 if attempt else 0.7):  # else the target would never rest
                return
            earlier, best.smoothing = best.smoothing, wanted
            if not best.factor():
                best.smoothing = earlier
                return

    def _within_bounds(self, gradients: Sequence[np.ndarray]) -> np.ndarray:
        """Hold the constants whose best values lie beyond a bound. Returns the change that puts them on it."""
        problem, change = self.training.problem, self.zero.copy()
        if not any(math.isfinite(own.low) or math.isfinite(own.high) for own in problem.constants):
            return change
        which = [own.index for own in problem.constants]
        now, scale = self.field.values(problem.domain.extent[:1])[0, which], self.training.scales.scale[which]
        low, high = (np.transpose([(own.low, own.high) for own in problem.constants]) - now) / scale
        wanted = self.best.step(gradients)[0][self.indices]
        if ((wanted < low) | (wanted > high)).any():
            from scipy.optimize import lsq_linear

            strengths, directions = np.linalg.eigh(self.best.columns(self.indices)[self.indices])
            root = directions.T / np.sqrt(np.maximum(strengths / strengths.max(), 1e-16))[:, None]
            nearest = lsq_linear(root, root @ wanted, (low, high), method="bvls")
            self.best.held = [index for index, side in zip(self.indices, nearest.active_mask, strict=True) if side]
            change[self.best.held] = nearest.x[nearest.active_mask != 0]
        return change

    def doubts(self, held_out: Residuals) -> list[np.ndarray]:
        """Changes to the correction that are as likely as not: by other points, and by what has been left undone."""
        best, (_, *others) = self.best, self.gradients
        gradient = held_out.gradient(self.zero, held_out.residual(self.weights))[
            1
        ]  # with the Jacobian of the Gram matrix
        doubts = [best.step([gradient, *others])[0], MULTIPLIER_STEPS * self.last]
        if self.is_exact:  # no smoothing at all is the aim, so its effect is an error
            doubts.append(2 * best.step([self.zero, self.zero, others[1]])[0])
        return doubts

    def weakest(self, mass: Mass, held_out: Residuals) -> Mode:
        """An undetermined change, if there is one. Otherwise that which a residual in the equations causes most of."""
        smoothing = max(self.best.smoothing, TRIAL_SMOOTHING)
        if factored := ridged(gram := self.best.gram(1.0, smoothing)):
            parts = [held_out, *self.data.parts, *self.parts[2].parts]
            factors = [1.0] * (1 + len(self.data.parts)) + [math.sqrt(smoothing)] * len(self.parts[2].parts)
            mode = weakest_mode(mass, gram, factored, Stack(parts, factors), self.rng)
            if mode.undetermined or (self.best.data is None and not self.best.held):
                return mode
        return Mode(*self.best.weakest(mass.pull_of, mass.random_pull(self.rng)), False)

    def report(self) -> Report:
        fit, count, held = self.fit, len(self.indices), [self.indices.index(index) for index in self.best.held]
        if not self.data.rows:
            return Report(np.zeros(count), np.eye(count), held, np.zeros(0), 0.0, 0.0, True)
        shares = np.array([sum_of_squares(self.residuals[1][rows]) for rows in self.data.slices])
        misfits = np.sqrt(shares * fit.count / fit.counts) * fit.noise / fit.level
        spare = max(fit.count - self.freedom, 1e-9) / fit.count
        stated = any(series.noise for series in fit.problem.data)
        variance = fit.level**2 / fit.count if stated else shares.sum() / (spare * fit.count)
        variance = max(variance, self.is_exact * self.prior * self.best.smoothing)  # exact data still leave fields open
        covariance = self.best.covariance(self.indices).reshape(count, count)
        spreads = np.sqrt(np.abs(covariance.diagonal()))
        scale = self.training.scales.scale[[own.index for own in fit.problem.constants]]
        correlation = covariance / np.maximum(np.outer(spreads, spreads), 1e-300)
        settled = fit.estimate_noise(misfits / math.sqrt(max(spare, 0.05)))
        return Report(
            math.sqrt(variance) * spreads * scale, correlation, held, misfits, self.freedom, fit.smoothing, settled
        )

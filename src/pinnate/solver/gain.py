"""The gain, max |v| / |Lv| for the linearised equations L: how much error a small residual can stand for."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.fields import Sum
from pinnate.optimizers import Linearisation
from pinnate.residuals import Loss, Points, Residuals, Sample, Term
from pinnate.solver.training import Training

NUDGE = 1e-5  # in the unknowns' scales, for slopes along a mode
MODEST_GAIN = 100  # a larger one is believed only if another basis gives much the same
BOUNDLESS = 3e5  # a gain that float64 cannot tell from an infinite one


@dataclass(frozen=True)
class Mode:
    weights: np.ndarray  # in the basis; its norm is one, in the unknowns' scales
    gain: float
    undetermined: bool


def _over(scale: float, points: Points) -> float:
    return 1 / scale


def weakest_mode(
    training: Training,
    components: Collection[int],
    basis: Sum,
    sample: Sample,
    linear: Linearisation,
    factored: tuple[Callable[[np.ndarray], np.ndarray], np.ndarray],
    held_out: Residuals,
    rng: np.random.Generator,
) -> Mode:
    """The change to these components that shows least in the residual, by inverse iteration on the solve's factor."""
    problem, interior, (solve, ridge) = training.problem, training.problem.domain.interior, factored
    sizes = [
        Term(c.name, problem.formulas(c.name).item(), interior, partial(_over, scale))
        for index, (c, scale) in enumerate(zip(problem.components, training.scales.scale, strict=True))
        if index in components
    ]
    mass = Loss(sizes, basis).on({interior: sample})
    pull = mass.gradient(basis.weights, rng.standard_normal(mass.rows))[1]
    for _ in range(3):
        mode = solve(pull)
        values, pull = mass.gradient(mode)
        size = math.sqrt(sum_of_squares(values))
        mode, pull = mode / size, pull / size
    shown, damped = max(linear.quadratic(mode), 0), float(ridge @ mode**2)
    gain = 1 / math.sqrt(shown + damped)
    if gain < MODEST_GAIN or (gain < BOUNDLESS and damped < 0.1 * shown):
        return Mode(mode, gain, False)

    def gain_of(weights: np.ndarray) -> float:
        """At other points, where a mode that only slips between the solve's own shows."""
        change = held_out.residual(NUDGE * weights) - held_out.residual(-NUDGE * weights)
        return 2 * NUDGE * math.sqrt(sum_of_squares(mass.residual(weights)) / (sum_of_squares(change) + 1e-300))

    # The ridge caps the gain. Damping what the equations do see shows whether it would rise without the cap.
    purer = mode
    for _ in range(30):
        purer = solve(ridge * purer)
        purer /= np.linalg.norm(purer)
    capped, freed = gain_of(mode), gain_of(purer)
    return Mode(mode, max(gain, capped), max(capped, freed) > BOUNDLESS or freed > max(3 * capped, 3 * gain))

"""The gain, max |v| / |Lv| for the linearised equations L: how much error a small residual can stand for."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.fields import Sum
from pinnate.optimizers import Objective
from pinnate.optimizers.dense import symmetric_product
from pinnate.residuals import Loss, Points, Sample, Term
from pinnate.solver.scales import Scales

NUDGE = 1e-5  # in the unknowns' scales, for slopes along a mode
MODEST_GAIN = 100  # a larger one is believed only if another basis gives much the same
BOUNDLESS = 3e5  # a gain that float64 cannot tell from an infinite one


@dataclass(frozen=True)
class Mode:
    weights: np.ndarray  # in the basis; its norm is one, in the unknowns' scales
    gain: float
    undetermined: bool


def _constant(factor: np.ndarray | float, points: Points) -> np.ndarray | float:
    return factor


class Mass:
    """The norm of a change to some components, in their scales."""

    def __init__(self, scales: Scales, components: Collection[int], basis: Sum, sample: Sample) -> None:
        problem, interior = scales.problem, scales.problem.domain.interior
        terms = []
        for index in sorted(components):
            component, scale = problem.components[index], scales.scale[index]
            own = 1.0 if component.zone is None else sample.patch == component.zone
            terms.append(Term(component.name, problem.value_of(index), interior, partial(_constant, own / scale)))
        self._residuals, self._size = Loss(terms, basis).on({interior: sample}), len(basis.weights)

    def norm(self, weights: np.ndarray) -> float:
        return math.sqrt(sum_of_squares(self._residuals.residual(weights)))

    def pull_of(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The norm, and the gradient of half its square."""
        values, pull = self._residuals.gradient(weights)
        return math.sqrt(sum_of_squares(values)), pull

    def random_pull(self, rng: np.random.Generator) -> np.ndarray:
        return self._residuals.gradient(np.zeros(self._size), rng.standard_normal(self._residuals.rows))[1]


def weakest_mode(
    mass: Mass,
    gram: np.ndarray,
    factored: tuple[Callable[[np.ndarray], np.ndarray], np.ndarray],
    held_out: Objective,
    rng: np.random.Generator,
) -> Mode:
    """The change that shows least in the residual, by inverse iteration on the solve's factor."""
    (solve, ridge), pull = factored, mass.random_pull(rng)
    for _ in range(3):
        size, pull = mass.pull_of(mode := solve(pull))
        mode, pull = mode / size, pull / size
    shown, damped = max(float(mode @ symmetric_product(gram, mode)), 0), float(ridge @ mode**2)
    gain = 1 / math.sqrt(shown + damped)
    if gain < MODEST_GAIN or (gain < BOUNDLESS and damped < 0.1 * shown):
        return Mode(mode, gain, False)

    def gain_of(weights: np.ndarray) -> float:
        """At other points, where a mode that only slips between the solve's own shows."""
        change = held_out.residual(NUDGE * weights) - held_out.residual(-NUDGE * weights)
        return 2 * NUDGE * mass.norm(weights) / math.sqrt(sum_of_squares(change) + 1e-300)

    # The ridge caps the gain. Damping what the equations do see shows whether it would rise without the cap.
    purer = mode
    for _ in range(30):
        purer = solve(ridge * purer)
        purer /= np.linalg.norm(purer)
    capped, freed = gain_of(mode), gain_of(purer)
    return Mode(mode, max(gain, capped), max(capped, freed) > BOUNDLESS or freed > max(3 * capped, 3 * gain))

"""The linear algebra of an error solve with data or constants: the best fit among the solutions of the equations.

A weighted sum of the two losses is not that, as the equations give way to the noise, by the square of the weight on
the data. Steps of the method of multipliers take that back, and the last step's length says what is left. A lower
weight makes them converge sooner, but lets the error of the basis steer the constants, so the weight is chosen too.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pinnate.optimizers.dense import Gram, cholesky, combined, symmetric_product

RIDGES = 1e-13, 1e-11, 1e-9, 1e-7  # relative to the Gram matrix's diagonal; the least that factors is taken
WEIGHTS = 1.0, 0.2, 0.04, 0.008, 0.0016
MULTIPLIER_STEPS = 3
LEAST_SMOOTHING = 1e-22

Solve = Callable[[np.ndarray], np.ndarray]


def ridged(gram: Gram) -> tuple[Solve, np.ndarray] | None:
    """The inverse of a Gram matrix with the least ridge that lets it be factored, and that ridge."""
    for least in RIDGES:
        ridge = least * (gram.diagonal() + 1e-3)
        if solve := cholesky(gram, ridge):
            return solve, ridge
    return None


@dataclass(eq=False)
class BestFit:
    """Minimises data + `smoothing` × roughness, subject to the equations. Each comes as a Gram matrix, or as None.

    `held` lists the weights that must stay as they are.
    """

    equations: Gram
    data: Gram | None
    roughness: Gram | None
    smoothing: float
    weight: float = 1.0
    held: list[int] = field(default_factory=list)

    def gram(self, weight: float, smoothing: float) -> Gram:
        parts = (self.data, weight**2), (self.roughness, weight**2 * smoothing)
        return combined(self.equations, [(part, share) for part, share in parts if part is not None])

    def factor(self) -> bool:
        if factored := ridged(self.gram(self.weight, self.smoothing)):
            self.free_solve = factored[0]
        return factored is not None

    def columns(self, indices: Sequence[int]) -> np.ndarray:
        """Some columns of the inverse."""
        units = np.equal.outer(indices, np.arange(len(self.equations))).astype(float)
        return np.transpose([self.free_solve(unit) for unit in units])

    def solver(self) -> Solve:
        if not self.held:
            return self.free_solve
        columns = self.columns(self.held)
        pulls = columns @ np.linalg.pinv(columns[self.held])
        return lambda vector: (free := self.free_solve(vector)) - pulls @ free[self.held]

    def step(self, gradients: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """From Jᵀr of the equations, the data and the roughness: the step, and the last multiplier's share of it."""
        solve, (equations, data, roughness) = self.solver(), gradients
        step = -solve(equations + self.weight**2 * (data + self.smoothing * roughness))
        last = np.zeros(len(step))
        for _ in range(MULTIPLIER_STEPS * (self.data is not None)):
            last = -solve(equations + symmetric_product(self.equations, step))
            step = step + last
        return step, last

    def length(self, step: np.ndarray) -> float:
        """By how much a step changes the residuals."""
        parts = (self.equations, 1.0), (self.data, self.weight**2)
        return math.sqrt(
            sum(share * abs(step @ symmetric_product(part, step)) for part, share in parts if part is not None)
        )

    def choose_weight(self, gradients: Sequence[np.ndarray], negligible: float) -> bool:
        """The weight that leaves the least doubt, as the data see it. Returns whether any could be factored."""
        doubts: dict[float, tuple[float, Solve]] = {}
        start = max(0, WEIGHTS.index(self.weight) - 1)
        for weight in WEIGHTS[start:] if self.data is not None else WEIGHTS[:1]:
            self.weight = weight
            if not self.factor():
                break
            last = self.step(gradients)[1]
            doubt = 0.0 if self.data is None else math.sqrt(abs(last @ symmetric_product(self.data, last)))
            if doubts and doubt > 0.7 * min(doubts):
                break
            doubts[doubt] = self.weight, self.free_solve
            if doubt < negligible:
                break
        if doubts:
            self.weight, self.free_solve = doubts[min(doubts)]
        return bool(doubts)

    def freedom(self, probes: Sequence[np.ndarray]) -> float:
        """How many numbers the data determine: the trace of the map from them to their fit. A probe is Jᵀ × signs."""
        solve = self.solver()
        return float(np.mean([probe @ solve(probe) for probe in probes])) * self.weight**2

    def loss_after(self, part: np.ndarray, gradient: np.ndarray, loss: float, step: np.ndarray) -> float:
        return max(float(loss + step @ (2 * gradient + symmetric_product(part, step))), 1e-14 * loss, 1e-300)

    def weakest(
        self, pull_of: Callable[[np.ndarray], tuple[float, np.ndarray]], pull: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The largest change to the best fit that a unit residual in the equations can make: its direction and size.

        `pull_of` gives the norm of a change, and the gradient of half its square.
        """
        solve = self.solver()
        for _ in range(3):
            adjoint = solve(pull)
            forcing = symmetric_product(self.equations, adjoint)
            mode = solve(forcing)
            size, pull = pull_of(mode)
            gain, pull = size / math.sqrt(abs(adjoint @ forcing) + 1e-300), pull / size
        return mode / size, gain

    def covariance(self, indices: Sequence[int]) -> np.ndarray:
        """Of these weights, for a unit variance in each of the data's rows, and as if none were held."""
        rigid = BestFit(self.equations, self.data, self.roughness, self.smoothing, min(self.weight, 0.04))
        if not rigid.factor():
            return np.full((len(indices),) * 2, np.nan)
        zero = np.zeros(len(self.equations))
        units = np.equal.outer(indices, np.arange(len(zero))).astype(float)
        return np.array([-rigid.step([zero, unit, zero])[0][list(indices)] for unit in units])

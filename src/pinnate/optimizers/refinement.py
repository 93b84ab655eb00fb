"""Many steps on one factorisation, for objectives that are nearly linear."""

from collections.abc import Callable

import numpy as np

from pinnate.optimizers.optimizer import Iterate, Objective

SETTLED = 0.02  # a step that gains less than this share of the loss, and of the gain so far, is the last


def refine(objective: Objective, start: Iterate, step_for: Callable[[np.ndarray], np.ndarray], most: int) -> Iterate:
    """Lower the loss by repeating `step_for`, which maps a residual to an approximate Gauss-Newton step.

    Each step starts from the best affine combination of the iterates so far (Anderson acceleration). For a linear
    objective that is conjugate gradients, which removes the bias of a ridge; otherwise it takes up the nonlinearity.
    """
    moves: list[np.ndarray] = []
    changes: list[np.ndarray] = []
    best = mixed = start
    for _ in range(most):
        weights = mixed.weights + step_for(mixed.residual)
        trial = Iterate(weights, objective.residual(weights))
        if trial.loss == np.inf:
            break
        gained, best = best.loss - trial.loss, min(best, trial, key=lambda iterate: iterate.loss)
        if 0 <= gained <= SETTLED * min(best.loss, start.loss - best.loss):
            return best
        moves.append(trial.weights - mixed.weights)
        changes.append(trial.residual - mixed.residual)
        columns = np.transpose(changes)
        sizes = np.linalg.norm(columns, axis=0) + 1e-300
        shares = np.linalg.lstsq(columns / sizes, -trial.residual, rcond=1e-10)[0] / sizes
        mixed = Iterate(trial.weights + shares @ np.array(moves), trial.residual + columns @ shares)
    if mixed is start:
        return best
    return min(best, Iterate(mixed.weights, objective.residual(mixed.weights)), key=lambda iterate: iterate.loss)

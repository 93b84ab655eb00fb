"""A solution that needs no training: u = x² t, and the complex w = x + i t, on [-1, 1] × [0, 2]."""

import numpy as np

from pinnate import Problem, Solution
from pinnate.fields import Modes, SpectralField, Sum


def known_solution(status="converged"):
    problem = Problem(
        unknowns=["u", "w"],
        complex=["w"],
        equations=["u = x^2 * t", "w = x + 1j*t"],
        domain={"x": [-1, 1], "t": [0, 2]},
        define={"k": 3},
    )
    # x² = (T₀ + T₂) / 2, and t = T₀ + T₁ on its range.
    degrees = np.array([[0, 0], [0, 1], [2, 0], [2, 1], [1, 0]])
    weights = np.array([[0.5, 0.5, 0.5, 0.5, 0], [0, 0, 0, 0, 1], [1, 1, 0, 0, 0]])
    modes = Modes(0, -1.0, 1.0, False), Modes(1, 0.0, 2.0, False)
    field = Sum((SpectralField(modes, degrees, np.eye(3), weights.ravel()),))
    history = [{"step": 0, "seconds": 0.25, "loss": 2.0}]
    settings = problem.settings.replace(tol={"u": 1e-6}, seed=7)
    return Solution(problem, field, status, "A message.", {"u": 1e-9, "w": np.inf}, history, 1.5, settings)

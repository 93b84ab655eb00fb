"""Steps that lower a sum of squares. Nothing here knows of differential equations."""

from collections.abc import Callable

from pinnate.optimizers.batches import step_rows
from pinnate.optimizers.dense import Linearisation
from pinnate.optimizers.descent import LEARNING_RATE, Adam, GradientDescent
from pinnate.optimizers.gauss_newton import GaussNewton
from pinnate.optimizers.lbfgs import LBFGS
from pinnate.optimizers.optimizer import Iterate, Objective, Optimizer
from pinnate.optimizers.refinement import refine

# Each is made from a learning rate, which may be None, and a function to call during long operations.
OPTIMIZERS: dict[str, Callable[[float | None, Callable[[], None]], Optimizer]] = {
    "gauss-newton": lambda rate, pause: GaussNewton(pause),
    "adam": lambda rate, pause: Adam(rate or LEARNING_RATE),
    "sgd": lambda rate, pause: GradientDescent(rate or LEARNING_RATE),
    "lbfgs": lambda rate, pause: LBFGS(pause),
}

__all__ = ["OPTIMIZERS", "GaussNewton", "Iterate", "Linearisation", "Objective", "Optimizer", "refine", "step_rows"]

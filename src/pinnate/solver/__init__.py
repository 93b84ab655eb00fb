"""The one loop, its automatic choices, and the error estimate."""

from pinnate.solver.observers import Clock, Estimate, History, Observer, OutOfTime, Step
from pinnate.solver.plan import Plan, Stage, make_plan
from pinnate.solver.solve import solve
from pinnate.solver.training import Training

__all__ = [
    "Clock",
    "Estimate",
    "History",
    "Observer",
    "OutOfTime",
    "Plan",
    "Stage",
    "Step",
    "Training",
    "make_plan",
    "solve",
]

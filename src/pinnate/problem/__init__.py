"""A problem: its file, its real scalar equations, its settings and the checks that need no training."""

from pinnate.problem.declarations import Component, Constant
from pinnate.problem.equations import Equation
from pinnate.problem.measurements import Series
from pinnate.problem.problem import Problem
from pinnate.problem.settings import Settings

__all__ = ["Component", "Constant", "Equation", "Problem", "Series", "Settings"]

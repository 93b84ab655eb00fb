"""Solve differential equations with physics-informed neural networks, with a true error estimate."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pinnate.errors import ProblemError
    from pinnate.networks import add_network
    from pinnate.problem import Problem
    from pinnate.results import NotConverged, Solution, load
    from pinnate.solver.observers import Observer
    from pinnate.solver.solve import solve

__all__ = ["NotConverged", "Observer", "Problem", "ProblemError", "Solution", "add_network", "load", "solve"]

# Imported on first use, so that `pinnate --help` and `pinnate eval` load only what they need.
_HOMES = {
    "NotConverged": "results",
    "Observer": "solver",
    "Problem": "problem",
    "ProblemError": "errors",
    "Solution": "results",
    "add_network": "networks",
    "load": "results",
    "solve": "solver",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pinnate' has no attribute {name!r}")
    return getattr(import_module(f"pinnate.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

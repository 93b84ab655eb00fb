"""Solutions: evaluating, saving and loading them."""

from pinnate.results.solution import NotConverged, Solution, load
from pinnate.results.storage import replacing

__all__ = ["NotConverged", "Solution", "load", "replacing"]

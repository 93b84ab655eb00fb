"""L2 errors by a Gauss rule that is graded towards thin features, which uniform points would miss."""

from collections.abc import Sequence

import numpy as np
from references import Fields, Reference

import pinnate


def rule(low: float, high: float, sharp: Sequence[float], panels: int) -> tuple[np.ndarray, np.ndarray]:
    gaps = (high - low) * 0.5 ** np.arange(4, 22)
    graded = [position + side * gaps for position in sharp for side in (-1, 0, 1)]
    edges = np.unique(np.clip(np.concatenate([np.linspace(low, high, panels + 1), *graded]), low, high))
    nodes, weights = np.polynomial.legendre.leggauss(4)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (1 + nodes)).ravel(), (halves * weights).ravel()


class Grid:
    """`at` holds each coordinate along its own axis, so that they broadcast."""

    def __init__(self, problem: pinnate.Problem, reference: Reference) -> None:
        coordinates = problem.coordinates
        panels = 2003 if len(coordinates) == 1 else 61
        nodes, weights = zip(
            *(rule(c.low, c.high, reference.sharp.get(c.name, ()), panels) for c in coordinates), strict=True
        )
        self.at = dict(zip((c.name for c in coordinates), np.ix_(*nodes), strict=True))
        self.weights = np.prod(np.broadcast_arrays(*np.ix_(*weights)), axis=0)
        self.exact = reference.values(**self.at)

    def variation(self, name: str) -> float:
        return self._norm(self.exact[name] - np.average(self.exact[name], weights=self.weights))

    def errors(self, fields: Fields) -> dict[str, float]:
        """Each unknown's L2 error over its L2 variation about its mean. NaN counts as infinite."""
        errors = {name: self._norm(fields[name] - exact) / self.variation(name) for name, exact in self.exact.items()}
        return {name: error if np.isfinite(error) else np.inf for name, error in errors.items()}

    def _norm(self, values: np.ndarray) -> float:
        return float(np.sqrt(np.average(np.abs(values) ** 2, weights=self.weights)))

"""Several vectors of residuals over the same weights, as one."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from pinnate.arrays import Array
from pinnate.hardware import HOST, Group
from pinnate.residuals.loss import Residuals


class Stack:
    """Each part is multiplied by its factor. Where the equations are among them, they come first."""

    def __init__(self, parts: Sequence[Residuals], factors: Sequence[float] = ()) -> None:
        self.parts, self.factors = tuple(parts), tuple(factors) or (1.0,) * len(parts)
        stops = list(itertools.accumulate((part.rows for part in parts), initial=0))
        self.rows, self.slices = stops[-1], [slice(*ends) for ends in itertools.pairwise(stops)]
        self.hardware = next((part.hardware for part in parts if part.hardware.devices), HOST)

    def _each(self) -> Iterator[tuple[Residuals, float, slice]]:
        return zip(self.parts, self.factors, self.slices, strict=True)

    def residual(self, weights: np.ndarray) -> np.ndarray:
        return np.concatenate([factor * part.residual(weights) for part, factor, _ in self._each()] or [np.zeros(0)])

    def gradient(self, weights: np.ndarray, vector: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        residuals, gradients = [], []
        for part, factor, rows in self._each():
            residual, gradient = part.gradient(weights, None if vector is None else vector[rows])
            residuals.append(factor * residual)
            gradients.append(gradient * factor ** (2 if vector is None else 1))
        return np.concatenate(residuals), sum(gradients[1:], gradients[0])

    def blocks(self, weights: np.ndarray, group: Group | None = None) -> Iterator[tuple[np.ndarray, list[Array]]]:
        for part, factor, _ in self._each():
            yield from part.blocks(weights, group, factor)

    def batch(self, share: float, rng: np.random.Generator) -> "Stack":
        """About this share of the rows, weighted to stand for all. A small part keeps more of its own."""
        each = share * self.rows / sum(part.rows**0.5 for part in self.parts)
        return Stack([part.batch(each / max(part.rows, 1) ** 0.5, rng) for part in self.parts], self.factors)

    def by_term(self, residual: np.ndarray) -> dict[str, float]:
        """Each term's share of the loss, by name."""
        return {name: own for part, _, rows in self._each() for name, own in part.by_term(residual[rows]).items()}

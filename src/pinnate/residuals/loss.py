"""The scaled residuals of all terms, and their derivatives with respect to a field's weights."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pinnate.arrays import Array, Library, bind, cast, sum_of_squares
from pinnate.cores import run_each
from pinnate.fields import Field
from pinnate.geometry import Place
from pinnate.language import Formula
from pinnate.residuals.reader import Points, Prepared, Reader
from pinnate.residuals.sampling import Sample


@dataclass(frozen=True, eq=False)
class Term:
    """A formula that should vanish on a place: the PDE, a condition or a guess."""

    name: str
    formula: Formula
    place: Place
    factor: Callable[[Points], np.ndarray | float]  # makes the residual dimensionless, and weighs it

    def weighted(self, weight: float) -> "Term":
        """The same term with its share of the loss multiplied by `weight`."""
        return replace(self, factor=lambda points: self.factor(points) * weight**0.5)


class _Chunk(NamedTuple):
    prepared: Prepared
    factors: Array  # (terms, points): each term's factor times the root of the point's volume; zero on padding


class _Kernels:
    """What is computed for one chunk of the terms that share a place."""

    def __init__(self, terms: Sequence[Term], field: Field, compiled: bool) -> None:
        self.terms, self.field = terms, field
        self.reader = Reader([term.formula for term in terms])
        self.residual, self.gradient, self.rows = (
            bind(kernel, compiled) for kernel in (self._residual, self._gradient, self._rows)
        )

    def _residual(self, xp: Library, weights: Array, chunk: _Chunk) -> Array:
        return _scaled(xp, self.reader.values(xp, self.field, weights, chunk.prepared), chunk.factors)

    def _linearise(self, xp: Library, weights: Array, chunk: _Chunk) -> tuple[Array, Callable[..., list[Array]]]:
        values, pullback = self.reader.linearise(xp, self.field, weights, chunk.prepared)
        return _scaled(xp, values, chunk.factors), pullback

    def _gradient(self, xp: Library, weights: Array, chunk: _Chunk, vector: Array | None) -> tuple[Array, Array]:
        residual, pullback = self._linearise(xp, weights, chunk)
        multipliers = chunk.factors * (residual if vector is None else vector.reshape(residual.shape))
        return residual, xp.concatenate(pullback(dict(enumerate(multipliers)), False))

    def _rows(self, xp: Library, weights: Array, chunk: _Chunk) -> tuple[Array, list[list[Array]]]:
        residual, pullback = self._linearise(xp, weights, chunk)
        return residual, [pullback({term: factor}, True) for term, factor in enumerate(chunk.factors)]


def _scaled(xp: Library, values: Sequence[Array], factors: Array) -> Array:
    return xp.concatenate([value * factor for value, factor in zip(values, factors, strict=True)]).reshape(
        factors.shape
    )


class Loss:
    """The terms over one kind of field. It owns the kernels, so new points of the same number compile nothing."""

    def __init__(self, terms: Sequence[Term], field: Field, compiled: bool = False, dtype: str = "float64") -> None:
        self.terms, self.field, self.compiled, self.dtype = tuple(terms), field, compiled, np.dtype(dtype)
        self.kernels = {
            place: _Kernels([term for term in terms if term.place == place], field, compiled)
            for place in dict.fromkeys(term.place for term in terms)
        }

    def on(self, samples: Mapping[Place, Sample], base: Field | None = None) -> "Residuals":
        """The residuals of `base + field` at these points."""
        return Residuals(self, samples, base)


class Residuals:
    """All the residuals as one vector, whose sum of squares is the loss. This is what an optimiser sees."""

    def __init__(self, loss: Loss, samples: Mapping[Place, Sample], base: Field | None) -> None:
        self.loss, self.samples = loss, samples
        self._chunks: list[tuple[_Kernels, _Chunk]] = []
        self._layout: dict[Place, list[np.ndarray]] = {}  # where each (term, point) is in the vector
        self.rows = 0
        for place, kernels in loss.kernels.items():
            sample = samples[place]
            with np.errstate(all="ignore"):
                factors = np.stack([term.factor(sample.points) * np.sqrt(sample.volume) for term in kernels.terms])
            for part in kernels.reader.chunks(len(sample), loss.field, loss.compiled):
                index = np.arange(part.start, part.stop)
                real, index = index < len(sample), np.minimum(index, len(sample) - 1)
                chunk = _Chunk(kernels.reader.prepare(sample.points[index], loss.field, base), factors[:, index] * real)
                self._chunks.append((kernels, cast(chunk, loss.dtype, loss.compiled)))
                positions = self.rows + np.arange(chunk.factors.size).reshape(chunk.factors.shape)
                self._layout.setdefault(place, []).append(positions[:, real])
                self.rows += positions.size

    def _each(self, calls: list[Callable[[Array], Any]], weights: np.ndarray) -> Iterator[Any]:
        own = cast(weights, self.loss.dtype, self.loss.compiled)
        return run_each([partial(call, own) for call in calls])

    def residual(self, weights: np.ndarray) -> np.ndarray:
        calls = [_with(kernels.residual, chunk) for kernels, chunk in self._chunks]
        return np.concatenate([part.ravel() for part in self._each(calls, weights)])

    def gradient(self, weights: np.ndarray, vector: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The residuals r, and Jᵀ times `vector`, or else Jᵀr, which is half the gradient of the loss."""
        stops = itertools.accumulate((chunk.factors.size for _, chunk in self._chunks), initial=0)
        calls = [
            _with(kernels.gradient, chunk, None if vector is None else vector[start:stop].astype(self.loss.dtype))
            for (kernels, chunk), (start, stop) in zip(self._chunks, itertools.pairwise(stops), strict=True)
        ]
        residuals, gradient = [], np.zeros(len(weights), self.loss.dtype)
        with np.errstate(all="ignore"):
            for residual, own in self._each(calls, weights):
                residuals.append(residual.ravel())
                gradient += own
        return np.concatenate(residuals), gradient

    def blocks(self, weights: np.ndarray) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """Consecutive residuals with their rows of the Jacobian, as blocks that stand side by side."""
        for residual, rows in self._each([_with(kernels.rows, chunk) for kernels, chunk in self._chunks], weights):
            yield from zip(residual, rows, strict=True)

    def by_place(self, residual: np.ndarray) -> dict[Place, np.ndarray]:
        """The vector's entries, in the shape (terms, points) for each place."""
        return {place: residual[np.concatenate(parts, axis=1)] for place, parts in self._layout.items()}

    def mean_size(self, residual: np.ndarray) -> float:
        """Like the root of the loss, but with each term's mean absolute value, which a narrow spike hardly moves."""
        means = [np.abs(rows) @ np.sqrt(self.samples[place].volume) for place, rows in self.by_place(residual).items()]
        return sum_of_squares(np.concatenate(means)) ** 0.5

    def by_term(self, residual: np.ndarray) -> dict[str, float]:
        """Each term's share of the loss, by name."""
        losses = dict.fromkeys((term.name for term in self.loss.terms), 0.0)
        for place, rows in self.by_place(residual).items():
            for term, row in zip(self.loss.kernels[place].terms, rows, strict=True):
                losses[term.name] += sum_of_squares(row)
        return losses


def _with(kernel: Callable[..., Any], *arguments: Any) -> Callable[[Array], Any]:
    return lambda weights: kernel(weights, *arguments)

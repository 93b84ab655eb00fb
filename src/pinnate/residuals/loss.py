"""The scaled residuals of all terms, and their derivatives with respect to a field's weights."""

import math
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pinnate.arrays import Array, bytes_in, cast, sum_of_squares
from pinnate.cores import run_each
from pinnate.fields import Field
from pinnate.geometry import Place
from pinnate.hardware import HOST, Group, Hardware, current_group
from pinnate.language import Formula
from pinnate.residuals.kernels import Chunk, Kernels, kernels_for
from pinnate.residuals.reader import Points, Reader
from pinnate.residuals.sampling import Sample

HELD_BYTES = 768 << 20  # of prepared chunks, in the whole process. Others are prepared again each time.
ROWS_UNDER_WAY = 1 << 26  # numbers of the Jacobian that the threads may hold between them
NUMPY_THREADS = 4  # more only wait for the interpreter, and slow the others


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


class _Bundle(NamedTuple):
    """The terms of one place."""

    terms: list[Term]
    kernels: Kernels

    @property
    def reader(self) -> Reader:
        return self.kernels.reader


class Loss:
    """The terms over one kind of field.

    On `hardware` with devices, the dense algebra runs there, and so do the kernels if they are `compiled`. Chunks may
    be larger if no one will ask for the Jacobian's rows, which `with_rows` says.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        field: Field,
        compiled: bool = False,
        dtype: str = "float64",
        hardware: Hardware = HOST,
        with_rows: bool = True,
    ) -> None:
        self.terms, self.field, self.compiled, self.dtype = tuple(terms), field, compiled, np.dtype(dtype)
        self.hardware, self.with_rows = hardware, with_rows
        self.devices = hardware.devices if compiled and hardware.devices else (None,)
        self.kernels: dict[Place, _Bundle] = {}
        for place in dict.fromkeys(term.place for term in terms):
            own = [term for term in terms if term.place == place]
            kernels = kernels_for([term.formula for term in own], field, compiled, bool(hardware.devices))
            self.kernels[place] = _Bundle(own, kernels)

    def on(self, samples: Mapping[Place, Sample], base: Field | None = None) -> "Residuals":
        """The residuals of `base + field` at these points."""
        factors = {}
        for place, (terms, _) in self.kernels.items():
            with np.errstate(all="ignore"):
                roots = np.sqrt(samples[place].volume)
                factors[place] = np.stack([term.factor(samples[place].points) * roots for term in terms])
        return Residuals(self, samples, factors, base)


@dataclass(frozen=True, eq=False)
class _Span:
    """Some points of one place, and their residuals' entries in the vector, which run term by term."""

    place: Place
    points: slice
    rows: slice
    size: int  # with the padding that a compiled kernel needs
    device: Any

    @property
    def count(self) -> int:
        return self.points.stop - self.points.start


class _Shelf:
    """What has been prepared for each span, while all the shelves together hold less than this one's `budget`."""

    used = 0

    def __init__(self, budget: float) -> None:
        self.budget = budget
        self.chunks: dict[_Span, Chunk] = {}
        self.bases: dict[_Span, list[Array]] = {}
        self._sizes: list[int] = []
        weakref.finalize(self, _Shelf._release, self._sizes)

    def offer(self, span: _Span, chunk: Chunk) -> None:
        if self._takes(chunk, self.budget):
            self.chunks[span] = chunk
        elif span not in self.bases and self._takes(chunk.prepared.base, 1.1 * self.budget):
            self.bases[span] = chunk.prepared.base  # the fixed part's jets are small, and take most of the time

    def _takes(self, arrays: Any, budget: float) -> bool:
        if _Shelf.used + (size := bytes_in(arrays)) > budget:
            return False
        _Shelf.used += size
        self._sizes.append(size)
        return True

    @staticmethod
    def _release(sizes: list[int]) -> None:
        _Shelf.used -= sum(sizes)


class Residuals:
    """All the residuals as one vector, whose sum of squares is the loss. This is what an optimiser sees.

    Where several processes have joined, each computes its share, and all must make the same calls.
    """

    def __init__(
        self, loss: Loss, samples: Mapping[Place, Sample], factors: Mapping[Place, np.ndarray], base: Field | None
    ) -> None:
        self.loss, self.samples, self.hardware = loss, samples, loss.hardware
        # A large error solve goes over its points many times, and may keep three times as much as its matrices take.
        ample = min(48 * len(loss.field.weights) ** 2, 4 * HOST.room) if base else 0
        self._factors, self._base, self._shelf = factors, base, _Shelf(max(HELD_BYTES, ample))
        self._spans: list[_Span] = []
        self._numbers = len(loss.field.weights) * sum(own.size for own in factors.values())
        self.rows, processes = 0, current_group(self._numbers).count
        for place, (terms, kernels) in loss.kernels.items():
            count = len(samples[place])
            size = kernels.chunk_size(count, loss.with_rows, processes * len(loss.devices))
            for start in range(0, count, size):
                points = slice(start, min(start + size, count))
                rows = slice(self.rows, self.rows + len(terms) * (points.stop - start))
                device = loss.devices[len(self._spans) // processes % len(loss.devices)]
                self._spans.append(_Span(place, points, rows, size if loss.compiled else points.stop - start, device))
                self.rows = rows.stop

    def _chunk(self, span: _Span) -> Chunk:
        if (chunk := self._shelf.chunks.get(span)) is None:
            loss, index = self.loss, np.minimum(span.points.start + np.arange(span.size), span.points.stop - 1)
            reader, points = loss.kernels[span.place].reader, self.samples[span.place].points[index]
            factors = _padded(self._factors[span.place][:, span.points], span)
            base = self._shelf.bases.get(span)
            prepared = reader.prepare(points, loss.field, None if base else self._base)
            chunk = Chunk(prepared._replace(base=base or prepared.base), factors)
            self._shelf.offer(span, chunk := cast(chunk, loss.dtype, loss.compiled, span.device))
        return chunk

    def reads(self, place: Place, weights: np.ndarray) -> Iterator[tuple[slice, list[list[np.ndarray]]]]:
        """For each chunk of the place's points, the values of each formula's reads."""
        loss, reader = self.loss, self.loss.kernels[place].reader
        for span in (span for span in self._spans if span.place == place):
            if loss.compiled or loss.dtype != float or span not in self._shelf.chunks:
                prepared = reader.prepare(self.samples[place].points[span.points], loss.field, self._base)
            else:
                prepared = self._chunk(span).prepared
            yield span.points, reader.reads(reader.jets(np, loss.field, weights, prepared), prepared)

    def forget(self) -> None:
        """Leave the room that the prepared chunks take to others."""
        self._shelf = _Shelf(self._shelf.budget)

    def _each(
        self, call: Callable[[_Span, Kernels, Array], Any], weights: np.ndarray, group: Group, at_once: float = math.inf
    ) -> Iterator[tuple[_Span, Any]]:
        loss, spans = self.loss, self._spans[group.index :: group.count]
        own = {device: cast(weights, loss.dtype, loss.compiled, device) for device in loss.devices}
        calls = [partial(call, span, loss.kernels[span.place].kernels, own[span.device]) for span in spans]
        return zip(spans, run_each(calls, at_once if loss.compiled else min(at_once, NUMPY_THREADS)), strict=True)

    def residual(self, weights: np.ndarray) -> np.ndarray:
        group, residual = current_group(self._numbers), np.zeros(self.rows, self.loss.dtype)
        for span, part in self._each(lambda span, kernels, w: kernels.residual(w, self._chunk(span)), weights, group):
            residual[span.rows] = part[:, : span.count].ravel()
        return group.total(residual, weights)

    def gradient(self, weights: np.ndarray, vector: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The residuals r, and Jᵀ times `vector`, or else Jᵀr, which is half the gradient of the loss."""

        def call(span: _Span, kernels: Kernels, own: Array) -> tuple[np.ndarray, np.ndarray]:
            part = None if vector is None else vector[span.rows].astype(self.loss.dtype).reshape(-1, span.count)
            return kernels.gradient(own, self._chunk(span), None if part is None else _padded(part, span))

        group, both = current_group(self._numbers), np.zeros(self.rows + len(weights), self.loss.dtype)
        with np.errstate(all="ignore"):
            for span, (residual, gradient) in self._each(call, weights, group):
                both[span.rows] = residual[:, : span.count].ravel()
                both[self.rows :] += gradient
        both = group.total(both, weights)
        return both[: self.rows].copy(), both[self.rows :]

    def blocks(
        self, weights: np.ndarray, group: Group | None = None, scale: float = 1.0
    ) -> Iterator[tuple[np.ndarray, list[Array]]]:
        """Consecutive residuals with their rows of the Jacobian, as blocks that stand side by side, all times `scale`.

        With a `group`, only this process's share. A block on a device stays there, and ends in rows of zeros.
        """

        def call(span: _Span, kernels: Kernels, own: Array) -> tuple[np.ndarray, list[list[Array]]]:
            residual, rows = kernels.rows(own, self._chunk(span), float(scale))
            return np.asarray(residual)[:, : span.count], rows

        largest = max((span.rows.stop - span.rows.start for span in self._spans), default=1) * max(1, len(weights))
        at_once = max(ROWS_UNDER_WAY // largest, len(self.loss.devices))
        for span, (residual, rows) in self._each(call, weights, group or Group(), at_once):
            if span.device is None:
                rows = [[piece[: span.count] for piece in pieces] for pieces in rows]
            yield from zip(residual, rows, strict=True)

    def batch(self, share: float, rng: np.random.Generator) -> "Residuals":
        """About this share of the rows, weighted to stand for all. A small place keeps more of its own."""
        sizes = {place: factors.size for place, factors in self._factors.items()}
        each = share * self.rows / sum(map(math.sqrt, sizes.values()))
        samples, factors = {}, {}
        for place, size in sizes.items():
            sample = self.samples[place]
            kept = min(len(sample), math.ceil(len(sample) * each / math.sqrt(max(size, 1))))
            index = ((np.arange(kept) + rng.random(kept)) * len(sample) / max(kept, 1)).astype(int)
            volume = sample.volume[index] * (ratio := len(sample) / max(kept, 1))
            samples[place] = Sample(sample.points[index], volume, np.zeros(0), np.zeros(0))
            factors[place] = self._factors[place][:, index] * math.sqrt(ratio)
        return Residuals(self.loss, samples, factors, self._base)

    def by_place(self, residual: np.ndarray) -> dict[Place, np.ndarray]:
        """The vector's entries, in the shape (terms, points) for each place."""
        parts: dict[Place, list[np.ndarray]] = {}
        for span in self._spans:
            parts.setdefault(span.place, []).append(residual[span.rows].reshape(-1, span.count))
        return {place: np.concatenate(own, axis=1) for place, own in parts.items()}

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


def _padded(rows: np.ndarray, span: _Span) -> np.ndarray:
    return rows if span.size == span.count else np.pad(rows, ((0, 0), (0, span.size - span.count)))

"""What is computed for one chunk of points, and how large a chunk is."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from pinnate.arrays import Array, Library, bind, equal_share, on_device
from pinnate.fields import Field
from pinnate.language import Formula
from pinnate.residuals.reader import NUMPY_CHUNK, Prepared, Reader

# Numbers in one layer's jets, then the fewest points and the most. On the processor, a compiled kernel is fastest when
# its temporaries stay in the cache. A device needs many points to be filled.
COMPILED_CHUNK = 52_000, 64
DEVICE_CHUNK = 4_000_000, 256, 16_384
HOST_BLOCK, DEVICE_BLOCK = 1 << 24, 1 << 27  # the most numbers in a chunk's rows of the Jacobian
DEVICE_POINTS = 256, 4096  # the fewest and the most in a chunk that gives such rows


class Chunk(NamedTuple):
    prepared: Prepared
    factors: Array  # (terms, points): each term's factor times the root of the point's volume; zero on padding


class Kernels:
    """For formulas that share their points. With `resident`, the rows of the Jacobian stay on the device."""

    def __init__(self, formulas: Sequence[Formula], field: Field, compiled: bool, resident: bool) -> None:
        self.reader, self._field, self._compiled, self._resident = Reader(formulas), field, compiled, resident
        self.residual, self.gradient = bind(self._residual, compiled), bind(self._gradient, compiled)
        self.rows = on_device(self._rows) if resident else bind(self._rows, compiled)

    def chunk_size(self, count: int, with_rows: bool, shards: int) -> int:
        """The points in each chunk of `count`, which so many devices or processes share."""
        sizes = DEVICE_CHUNK if self._resident else COMPILED_CHUNK if self._compiled else NUMPY_CHUNK
        most = min(self.reader.most_points(self._field, *sizes), -(-max(count, 1) // shards))
        if with_rows:
            block = DEVICE_BLOCK if self._resident else HOST_BLOCK
            limit = max(1, block // max(1, len(self.reader.formulas) * len(self._field.weights)))
            if self._resident:  # powers of two, so that another number of points seldom needs another kernel
                limit = min(limit, self.reader.most_points(self._field, *sizes), DEVICE_POINTS[1])
                return min(1 << (max(most, DEVICE_POINTS[0]) - 1).bit_length(), 1 << limit.bit_length() - 1)
            most = min(most, limit)
        return equal_share(count, most)

    def _residual(self, xp: Library, weights: Array, chunk: Chunk) -> Array:
        return _scaled(xp, self.reader.values(xp, self._field, weights, chunk.prepared), chunk.factors)

    def _linearise(self, xp: Library, weights: Array, chunk: Chunk) -> tuple[Array, Callable[..., list[Array]]]:
        values, pullback = self.reader.linearise(xp, self._field, weights, chunk.prepared)
        return _scaled(xp, values, chunk.factors), pullback

    def _gradient(self, xp: Library, weights: Array, chunk: Chunk, vector: Array | None) -> tuple[Array, Array]:
        residual, pullback = self._linearise(xp, weights, chunk)
        multipliers = chunk.factors * (residual if vector is None else vector)
        return residual, xp.concatenate(pullback(dict(enumerate(multipliers)), False))

    def _rows(self, xp: Library, weights: Array, chunk: Chunk, scale: float) -> tuple[Array, list[list[Array]]]:
        residual, pullback = self._linearise(xp, weights, chunk)
        rows = [pullback({term: scale * factor}, True) for term, factor in enumerate(chunk.factors)]
        return scale * residual, [[xp.concatenate(pieces, axis=1)] for pieces in rows] if self._resident else rows


def _scaled(xp: Library, values: Sequence[Array], factors: Array) -> Array:
    return xp.concatenate([value * factor for value, factor in zip(values, factors, strict=True)]).reshape(
        factors.shape
    )


def kernels_for(formulas: Sequence[Formula], field: Field, compiled: bool, resident: bool) -> Kernels:
    """Compiled kernels are kept, so new points and new weights compile nothing."""
    if not compiled:
        return Kernels(formulas, field, False, False)
    return _compiled(_Job(tuple(formulas), field.form, resident, field))


@dataclass(frozen=True)
class _Job:
    formulas: tuple[Formula, ...]
    form: Hashable
    resident: bool
    example: Field = field(compare=False)


@lru_cache(maxsize=64)
def _compiled(job: _Job) -> Kernels:
    return Kernels(job.formulas, job.example, True, job.resident)

"""The one evaluator of formulas on a field, for training, for the error solve and for `evaluate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.fields import Field
from pinnate.language import Formula
from pinnate.networks import Streams

# Numbers in one layer's jets, and the fewest points. A compiled kernel is fastest when its temporaries stay in the
# processor's cache. NumPy needs longer operations, or threads spend their time waiting for the interpreter.
COMPILED_CHUNK = 52_000, 64
NUMPY_CHUNK = 130_000, 192
MOST_POINTS = 1024


@dataclass(frozen=True)
class Points:
    x: np.ndarray  # (points, coordinates)
    normal: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, which: Any) -> "Points":
        return Points(self.x[which], None if self.normal is None else self.normal[which])


class Prepared(NamedTuple):
    """All that is known about a chunk of points before the weights are."""

    field: list[Any]  # for each site
    base: list[Array]  # for each site, the jets of the part of the solution that is held fixed
    coefficients: list[tuple[Array, ...]]  # for each formula


class Reader:
    """Formulas that share their points. A site is where some of their reads look: the point itself, or a mapped one."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.formulas = tuple(formulas)
        reads = [read for formula in formulas for read in formula.reads]
        self.sites = list(dict.fromkeys(read.at for read in reads))
        self.streams = [Streams.covering(read.orders for read in reads if read.at == at) for at in self.sites]
        self.is_complex = any(formula.is_complex for formula in formulas)
        self._slots = [[self._slot(read.at, read.orders, read.component) for read in f.reads] for f in formulas]

    def _slot(self, at: Any, orders: tuple[int, ...], component: int) -> tuple[int, int, int, int]:
        site = self.sites.index(at)
        stream = self.streams[site].index[orders]
        return site, stream, component, self.streams[site].factorials[stream]

    def chunks(self, count: int, field: Field, compiled: bool = False) -> Iterator[slice]:
        """Equal slices that cover `count` points. The last may reach past the end."""
        numbers, fewest = COMPILED_CHUNK if compiled else NUMPY_CHUNK
        most = int(np.clip(numbers // (field.breadth * max(1, sum(map(len, self.streams)))), fewest, MOST_POINTS))
        size = -(-count // max(1, -(-count // most)))
        return (slice(start, start + size) for start in range(0, count, max(size, 1)))

    def site_points(self, points: Points) -> list[np.ndarray]:
        return [_mapped(points, at) for at in self.sites]

    def prepare(self, points: Points, field: Field, base: Field | None = None) -> Prepared:
        with np.errstate(all="ignore"):
            sites = list(zip(self.site_points(points), self.streams, strict=True))
            return Prepared(
                [field.prepare(x, streams) for x, streams in sites],
                [base.at(x, streams) for x, streams in sites] if base else [],
                [formula.coefficients(points.x, points.normal) for formula in self.formulas],
            )

    def jets(self, xp: Library, field: Field, weights: Array, prepared: Prepared) -> list[Array]:
        return [field.jets(xp, weights, *site) for site in zip(prepared.field, self.streams, strict=True)]

    def reads(self, jets: list[Array], prepared: Prepared) -> list[list[Array]]:
        """For each formula, the values of its reads."""
        if prepared.base:
            jets = [own + base for own, base in zip(jets, prepared.base, strict=True)]
        return [[jets[site][stream, :, c] * factorial for site, stream, c, factorial in slots] for slots in self._slots]

    def values(self, xp: Library, field: Field, weights: Array, prepared: Prepared) -> list[Array]:
        reads = self.reads(self.jets(xp, field, weights, prepared), prepared)
        return [
            f.value(xp, *arguments) for f, *arguments in zip(self.formulas, prepared.coefficients, reads, strict=True)
        ]

    def cotangents(self, xp: Library, jets: list[Array], seeds: dict[int, list[Array]]) -> list[Array]:
        """For each site, the cotangent of its jets, given those of the reads of some formulas."""
        entries: dict[tuple[int, ...], Array] = {}
        for formula, own in seeds.items():
            for (site, stream, c, factorial), seed in zip(self._slots[formula], own, strict=True):
                entries[site, stream, c] = entries.get((site, stream, c), 0) + seed * factorial
        cotangents = []
        for site, (streams, count, components) in enumerate(jet.shape for jet in jets):
            zero = xp.zeros(count, jets[site].dtype)
            flat = xp.concatenate([entries.get((site, *key), zero) for key in np.ndindex(streams, components)])
            cotangents.append(flat.reshape(streams, components, count).transpose(0, 2, 1))
        return cotangents

    def evaluate(self, field: Field, points: Points) -> np.ndarray:
        """The formulas' values, in the shape (formulas, points)."""
        return self.evaluate_each(field, [field.weights], points)[0]

    def evaluate_each(
        self, field: Field, weights: Sequence[np.ndarray], points: Points, base: Field | None = None
    ) -> np.ndarray:
        """The values on `base + field` for several weights, in the shape (weights, formulas, points)."""
        result = np.empty((len(weights), len(self.formulas), len(points)), complex if self.is_complex else float)
        for chunk in self.chunks(len(points), field):
            prepared = self.prepare(points[chunk], field, base)
            for rows, own in zip(result, weights, strict=True):
                with np.errstate(all="ignore"):
                    for row, value in zip(rows, self.values(np, field, own, prepared), strict=True):
                        row[chunk] = value
        return result


def _mapped(points: Points, at: Sequence[tuple[int, Formula]]) -> np.ndarray:
    x = points.x.copy() if at else points.x
    for axis, formula in at:
        x[:, axis] = formula(points.x, normal=points.normal)
    return x

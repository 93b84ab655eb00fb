"""The one evaluator of formulas on a field, for training, for the error solve and for `evaluate`."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pinnate.arrays import Array, Library, equal_share
from pinnate.fields import Field
from pinnate.language import Formula, Read
from pinnate.networks import Pullback, Streams

# Numbers in one layer's jets, and the fewest points. With less, threads spend their time waiting for the interpreter.
NUMPY_CHUNK = 130_000, 192
MOST_POINTS = 1024
MOST_NODES = 4096  # of integrals, over all the points of a chunk


@dataclass(frozen=True)
class Points:
    x: np.ndarray  # (points, coordinates), and then any further columns that a formula takes for coordinates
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


@dataclass(frozen=True)
class Site:
    """Where some reads look: the point itself, a mapped one, or the nodes of an integral."""

    read: Read  # any of them
    streams: Streams
    components: frozenset[int]
    nodes: tuple[int, ...]  # the axes that integrals put in front of the points' own

    @staticmethod
    def of(reads: Sequence[Read]) -> "Site":
        first = reads[0]
        nodes = first.points(np.zeros((1, len(first.orders)))).shape[:-2]
        return Site(first, Streams.covering(r.orders for r in reads), frozenset(r.component for r in reads), nodes)

    def pull(self, xp: Library, pullback: Pullback, jets: Array, seeds: dict[Any, Array], count: int) -> list[Array]:
        """From the cotangents of some (stream, component) pairs: a row for each of `count` points, or their sum."""

        def pulled(entries: dict[Any, Array], per_point: bool) -> list[Array]:
            streams, size, components = jets.shape
            zero = xp.zeros(size, jets.dtype)
            own = (
                {key: zero.reshape(*self.nodes, -1) + seed for key, seed in entries.items()} if self.nodes else entries
            )
            flat = xp.concatenate([own.get(key, zero).ravel() for key in np.ndindex(streams, components)])
            return pullback(flat.reshape(streams, components, size).transpose(0, 2, 1), per_point)

        if not self.read.anchored:
            pieces = pulled(seeds, count > 0)
            return [p.reshape(-1, count, p.shape[1]).sum(axis=0) for p in pieces] if self.nodes and count else pieces
        if count <= 1:
            pieces = pulled({key: seed.sum(axis=-1, keepdims=True) for key, seed in seeds.items()}, False)
            return [piece[None] for piece in pieces] if count else pieces
        # All the points share these nodes, so the rows of each read are found once.
        shares = {key: xp.broadcast_to(seed, (*self.nodes, count)).reshape(-1, count).T for key, seed in seeds.items()}
        by_read = [[share @ piece for piece in pulled({key: 1}, True)] for key, share in shares.items()]
        return [sum(rest, first) for first, *rest in zip(*by_read, strict=True)]


class Reader:
    """Formulas that share their points."""

    def __init__(self, formulas: Sequence[Formula]) -> None:
        self.formulas = tuple(formulas)
        by_site: dict[Any, list[Read]] = {}
        for read in (read for formula in formulas for read in formula.reads):
            by_site.setdefault((read.at, read.anchored), []).append(read)
        self.sites = [Site.of(reads) for reads in by_site.values()]
        self.is_complex = any(formula.is_complex for formula in formulas)
        number = {key: index for index, key in enumerate(by_site)}
        self._slots = [[self._slot(number[read.at, read.anchored], read) for read in f.reads] for f in formulas]

    def _slot(self, site: int, read: Read) -> tuple[int, int, int, int]:
        stream = self.sites[site].streams.index[read.orders]
        return site, stream, read.component, self.sites[site].streams.factorials[stream]

    def most_points(self, field: Field, numbers: float, fewest: int, most: int = MOST_POINTS) -> int:
        """How many points a chunk may have, with about so many `numbers` in one layer's jets."""
        streams = sum(len(site.streams) for site in self.sites)
        points = int(np.clip(numbers // (field.breadth * max(1, streams)), fewest, most))
        for site in self.sites:
            nodes = MOST_NODES * max(1, most // MOST_POINTS) * (256 if site.read.anchored else 1)
            points = min(points, max(1, nodes // math.prod(site.nodes)))
        return points

    def chunks(self, count: int, field: Field) -> Iterator[slice]:
        """Equal slices that cover `count` points, for NumPy. The last may reach past the end."""
        size = equal_share(count, self.most_points(field, *NUMPY_CHUNK))
        return (slice(start, start + size) for start in range(0, count, size))

    def prepare(self, points: Points, field: Field, base: Field | None = None) -> Prepared:
        with np.errstate(all="ignore"):
            looks = (site.read.points(points.x, points.normal) for site in self.sites)
            sites = [(site, x.reshape(-1, x.shape[-1])) for site, x in zip(self.sites, looks, strict=True)]
            return Prepared(
                [field.only(site.components).prepare(x, site.streams) for site, x in sites],
                [base.only(site.components).at(x, site.streams) for site, x in sites] if base else [],
                [formula.coefficients(points.x, points.normal) for formula in self.formulas],
            )

    def jets(self, xp: Library, field: Field, weights: Array, prepared: Prepared) -> list[Array]:
        sites = zip(self.sites, prepared.field, strict=True)
        return [field.only(site.components).jets(xp, weights, own, site.streams) for site, own in sites]

    def reads(self, jets: list[Array], prepared: Prepared) -> list[list[Array]]:
        """For each formula, the values of its reads."""
        if prepared.base:
            jets = [own + base for own, base in zip(jets, prepared.base, strict=True)]
        return [
            [(jets[k][stream, :, c] * factorial).reshape(*self.sites[k].nodes, -1) for k, stream, c, factorial in slots]
            for slots in self._slots
        ]

    def values(self, xp: Library, field: Field, weights: Array, prepared: Prepared) -> list[Array]:
        reads = self.reads(self.jets(xp, field, weights, prepared), prepared)
        return [
            f.value(xp, *arguments) for f, *arguments in zip(self.formulas, prepared.coefficients, reads, strict=True)
        ]

    def linearise(
        self, xp: Library, field: Field, weights: Array, prepared: Prepared
    ) -> tuple[Sequence[Array], Callable[[dict[int, Array], bool], list[Array]]]:
        """The values; and the map from a multiplier at each point, for some formulas, to Jacobian rows or their sum."""
        sites = zip(self.sites, prepared.field, strict=True)
        passes = [field.only(site.components).linearise(xp, weights, own, site.streams) for site, own in sites]
        arguments = zip(
            self.formulas, prepared.coefficients, self.reads([own for own, _ in passes], prepared), strict=True
        )
        values, partials = zip(*(formula.linearise(xp, *rest) for formula, *rest in arguments), strict=True)

        def pullback(multipliers: dict[int, Array], per_point: bool) -> list[Array]:
            seeds: dict[int, dict[tuple[int, int], Array]] = {}
            for formula, scale in multipliers.items():
                for (site, stream, c, factorial), slope in zip(self._slots[formula], partials[formula], strict=True):
                    own = seeds.setdefault(site, {})
                    own[stream, c] = own.get((stream, c), 0) + slope * scale * factorial
            count = per_point * len(scale)
            by_site = [self.sites[k].pull(xp, passes[k][1], passes[k][0], own, count) for k, own in seeds.items()]
            if len(by_site) == 1:
                return by_site[0]
            first, *rest = (xp.concatenate(pieces, axis=-1) for pieces in by_site)
            return [sum(rest, first)]

        return values, pullback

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

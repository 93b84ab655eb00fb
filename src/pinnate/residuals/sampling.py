"""Collocation points: evenly spread, dense near faces, and drawn towards a large residual.

Each point carries the volume that it stands for. However the points move, a weighted sum stays the same integral.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.geometry import Place
from pinnate.residuals.reader import Points

CELL_POINTS = 6  # a cell that would get more is halved
FINEST_CELL = 2.0**-36
FOCUS = 0.5  # the share of points that follow the residual
FACE_GRADING = 0.5  # a curved face may close on itself, and then has no ends to favour
_KNOTS = np.linspace(0, 1, 16385)  # for undoing the grading


@dataclass(frozen=True)
class Sample:
    """Points of one place."""

    points: Points
    volume: np.ndarray  # sums to one
    patch: np.ndarray  # which of the place's patches each point is on
    unit: np.ndarray  # where it is in that patch's unit cube; unused columns are zero

    def __len__(self) -> int:
        return len(self.volume)


@dataclass(frozen=True)
class Focus:
    """Where more points are needed: a value for each point of an earlier sample."""

    sample: Sample
    need: np.ndarray


def sequence(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """A randomly shifted Kronecker sequence in the unit cube. Any stretch of it is evenly spread."""
    if dimensions <= 4:
        ratio = 2.0
        for _ in range(40):  # the root of xᵈ⁺¹ = x + 1 generalises the golden ratio
            ratio = (1 + ratio) ** (1 / (dimensions + 1))
        steps = ratio ** -np.arange(1.0, dimensions + 1)
    else:  # that root's powers crowd together, and roots of primes do not
        primes = [k for k in range(2, 8 * dimensions) if all(k % j for j in range(2, int(k**0.5) + 1))]
        steps = np.sqrt(primes[:dimensions]) % 1
    return (np.arange(count)[:, None] * steps + rng.random(dimensions)) % 1


def draw(place: Place, count: int, rng: np.random.Generator, grading: Sequence[float], *foci: Focus) -> Sample:
    """About `count` points. `grading` is, for each axis, 0 for an even density and 1 for that of Chebyshev points."""
    shares = np.array([patch.share for patch in place.patches])
    wanted = (shares + 1 / len(shares)) / 2  # a small patch is not starved
    owner, earlier, mass = _cloud(foci, len(grading))
    if len(mass):
        wanted = (1 - FOCUS) * wanted + FOCUS * np.bincount(owner, mass, len(shares))
    stops = np.round(np.cumsum(wanted) * count).astype(int)
    parts, face_grading = [], FACE_GRADING * max(grading)
    for index, (patch, size) in enumerate(zip(place.patches, np.diff(stops, prepend=0), strict=True)):
        free, own = patch.dimension, owner == index
        slants = np.array([*np.take(grading, patch.free), *[face_grading] * (free - len(patch.free))])
        even, volume = sequence(patch.draws(max(size, 1)) if free else 1, free, rng), np.ones(1)
        if own.any() and free:
            columns = [np.interp(earlier[own, k], _graded(_KNOTS, slant), _KNOTS) for k, slant in enumerate(slants)]
            even, volume = _concentrate(even, np.transpose(columns), mass[own], rng, _kept_share(patch.fill))
        slope = np.prod(1 + slants * (np.pi / 2 * np.sin(np.pi * even) - 1), axis=1)
        unit = _graded(even, slants)
        parts.append((index, unit, volume * slope * patch.density(unit) * patch.share / (len(even) * patch.fill)))
    return placed(place, parts)


def placed(place: Place, parts: Sequence[tuple[int, np.ndarray, np.ndarray]]) -> Sample:
    """The sample with, on each listed patch, these points of its unit cube and these volumes."""
    columns, normals = [], []
    for index, unit, volume in parts:
        x, normal, keep = place.patches[index].map(unit)
        padded = np.pad(unit, ((0, 0), (0, x.shape[1] - unit.shape[1])))
        normals += [] if normal is None else [normal[keep]]
        columns.append((x[keep], volume[keep], np.full(keep.sum(), index), padded[keep]))
    x, volume, patch, unit = map(np.concatenate, zip(*columns, strict=True))
    points = Points(x, np.concatenate(normals) if len(normals) == len(columns) else None)
    return Sample(points, volume / volume.sum(), patch, unit)


def _kept_share(fill: float) -> float:
    """The share of the draws that follow the residual, so that `FOCUS` of the points do: few of those are rejected."""
    return FOCUS * fill / (FOCUS * fill + 1 - FOCUS)


def _graded(even: np.ndarray, slant: np.ndarray | float) -> np.ndarray:
    return even + slant * (np.sin(np.pi / 2 * even) ** 2 - even)


def _cloud(foci: Sequence[Focus], dimensions: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The foci's patches, unit points and masses. Each focus weighs the same, and all together one."""
    parts = [(np.zeros(0, int), np.zeros((0, dimensions)), np.zeros(0))]
    for focus in foci:
        mass = np.nan_to_num(focus.need * focus.sample.volume, nan=0, posinf=0)
        if mass.sum() > 0:
            parts.append((focus.sample.patch, focus.sample.unit, mass / mass.sum()))
    owner, unit, mass = map(np.concatenate, zip(*parts, strict=True))
    return owner, unit, mass / max(len(parts) - 1, 1)


def _concentrate(
    unit: np.ndarray, earlier: np.ndarray, mass: np.ndarray, rng: np.random.Generator, focus: float
) -> tuple[np.ndarray, np.ndarray]:
    """Share even points out among cells that are small where `mass` is dense; and the factor on each one's volume."""
    count = len(unit)
    if mass.sum() <= 0 or count <= CELL_POINTS:
        return unit, np.ones(count)
    low, size, share = _cells(earlier, mass / mass.sum(), CELL_POINTS / count, focus)
    # Every cell gets a point, or its volume would go missing from the sum.
    spare = np.maximum(share * count - 1, 0)
    stops = np.floor(np.cumsum(spare) * ((count - len(share)) / spare.sum()) + rng.uniform(0.01, 0.99)).astype(int)
    counts = 1 + np.diff(stops, prepend=0)
    cell = np.repeat(np.arange(len(share)), counts)
    return low[cell] + unit * size[cell], (size.prod(axis=1) * count / counts)[cell]


def _cells(
    points: np.ndarray, mass: np.ndarray, most: float, focus: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Halve the unit cube until no cell's share exceeds `most`. Returns their corners, sizes and shares."""
    dimensions = points.shape[1]
    low, size, cell = np.zeros((1, dimensions)), np.ones((1, dimensions)), np.zeros(len(points), int)
    while True:
        held = np.bincount(cell, mass, len(low))
        share = (1 - focus) * size.prod(axis=1) + focus * held
        # A single point says nothing of the shape of a peak, so its cell is split only while it is large.
        seen = (np.bincount(cell, minlength=len(low)) > 1) | (size.prod(axis=1) > most)
        split = np.flatnonzero((share > most) & seen & (size.min(axis=1) > FINEST_CELL))
        if not len(split) or len(low) + len(split) > 0.8 * CELL_POINTS / most:
            return low, size, share
        # Cut across the axis along which the mass is most lopsided, so that cells line up with a thin layer.
        local = (points - low[cell]) / size[cell] - 0.5
        moments = np.stack([np.bincount(cell, mass * column, len(low)) for column in local.T], axis=1)
        lopsided = focus * np.abs(moments[split]) / share[split, None]
        axis = np.full(len(low), -1)
        axis[split] = np.argmax((lopsided + 0.1) * size[split] ** 0.5, axis=1)
        size[split, axis[split]] /= 2
        upper = low[split]
        upper[np.arange(len(split)), axis[split]] += size[split, axis[split]]
        moves = (axis[cell] >= 0) & (local[np.arange(len(cell)), axis[cell]] >= 0)
        cell[moves] = len(low) + np.searchsorted(split, cell[moves])
        low, size = np.concatenate([low, upper]), np.concatenate([size, size[split]])

"""Values on a grid of pixels, and outlines finer than those.

Each zone has an image of its own, clipped to its outline. So holes are sharp, and a jump is never interpolated across.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.path import Path

from pinnate.geometry import Domain
from pinnate.geometry.place import Patch
from pinnate.language.nodes import axes_in
from pinnate.problem import Problem
from pinnate.residuals.sampling import sequence
from pinnate.results.pictures.quantities import Function
from pinnate.results.pictures.views import View

PIXELS = 385  # along each side
STRIDES = 8, 4, 2, 1
VISIBLE = 2e-3  # of the range of the values: half a step of a colour map


def zones_for(problem: Problem, axes: Collection[int]) -> tuple[Domain, ...]:
    """The finest division of the domain that these axes can tell."""
    for domains in ([zone.domain for zone in problem.partition.zones], [problem.domain]):
        if set(shaping(domains)) <= set(axes):
            return tuple(domains)
    return (Domain(problem.coordinates),)


def shaping(zones: Sequence[Domain]) -> list[int]:
    return sorted({axis for zone in zones if zone.shape is not None for axis in axes_in(zone.shape)})


def zone_of(zones: Sequence[Domain], x: np.ndarray) -> np.ndarray:
    """The first zone that holds each point, or -1."""
    labels = np.full(len(x), -1)
    for index, zone in enumerate(zones):
        left = np.flatnonzero(labels < 0)
        labels[left[zone.contains(x[left])]] = index
    return labels


def unit_grid(count: int) -> np.ndarray:
    """Points (count², 2) of the unit square, with the first axis running fastest."""
    return np.stack(np.meshgrid(*[np.linspace(0, 1, count)] * 2), axis=-1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Image:
    """One zone's values, by row and column, which are NaN off its `mask`. `extent` is left, right, bottom and top."""

    values: np.ndarray
    mask: np.ndarray
    extent: tuple[float, ...]
    outline: Path

    @property
    def with_margin(self) -> np.ndarray:
        """The values carried a little beyond the mask, so that they reach the outline everywhere."""
        values = self.values
        for _ in range(0 if self.mask.all() else 3):
            wide = np.pad(values, 1, constant_values=np.nan)
            for neighbour in (wide[1:-1, 2:], wide[1:-1, :-2], wide[2:, 1:-1], wide[:-2, 1:-1]):
                values = np.where(np.isnan(values) & ~self.mask, neighbour, values)
        return values


@dataclass(frozen=True, eq=False)
class Section:
    """How a plane cuts the zones."""

    view: View
    zones: tuple[Domain, ...]

    @cached_property
    def labels(self) -> np.ndarray:
        if not shaping(self.zones):
            return np.zeros((PIXELS, PIXELS), int)
        return zone_of(self.zones, self.view.points(unit_grid(PIXELS))).reshape(PIXELS, PIXELS)

    @cached_property
    def outlines(self) -> dict[int, Path]:
        return {zone: self._outline(zone) for zone in np.unique(self.labels).tolist() if zone >= 0}

    def _outline(self, zone: int) -> Path:
        """Marching squares puts each vertex halfway between two pixels. Bisection moves it onto the surface."""
        mask = self.labels == zone
        filled: Any = contour_generator(z=mask.astype(float), fill_type="ChunkCombinedCode").filled(0.5, 2)
        (vertices,), (codes,) = filled
        a, b = np.floor(vertices + 0.25), np.ceil(vertices - 0.25)
        is_in = mask[*a.astype(int).T[::-1]][:, None]
        for _ in range(6):
            middle = (a + b) / 2
            alike = (zone_of(self.zones, self.view.points(middle / (PIXELS - 1))) == zone)[:, None] == is_in
            a, b = np.where(alike, middle, a), np.where(alike, b, middle)
        return Path(self.view.points((a + b) / 2 / (PIXELS - 1))[:, self.view.axes], codes)

    def image(self, zone: int, function: Function, view: View, budget: int) -> Image:
        """In any view that cuts the zones as this one does.

        Each halving of the grid spends up to `budget` points, where interpolation would be worst.
        """
        coarse, pixels = STRIDES[0], np.argwhere(self.labels == zone)
        first = np.clip(pixels.min(axis=0) // coarse - 1, 0, PIXELS // coarse - 2) * coarse
        last = np.clip(pixels.max(axis=0) // coarse + 2, 2, PIXELS // coarse) * coarse
        mask = self.labels[first[0] : last[0] + 1, first[1] : last[1] + 1] == zone
        values = np.full(mask[::coarse, ::coarse].shape, np.nan)
        for stride in STRIDES:
            wanted = mask[::stride, ::stride].copy()
            if stride != coarse:
                doubt, values = _doubled(_doubt(values)), _doubled(values)
                wanted[::2, ::2] = False
                doubt[~wanted] = 0
                least = max(VISIBLE, np.sort(doubt, axis=None)[-min(budget, doubt.size)])
                wanted &= (doubt > least) | np.isnan(values)
            own = function(view.points((first + np.argwhere(wanted) * stride)[:, ::-1] / (PIXELS - 1)))
            values[wanted] = np.where(np.isfinite(own), own, np.nan)
        # The values are those at the pixels' centres.
        corners = view.ends[0] + np.array([first - 0.5, last + 0.5])[:, ::-1] / (PIXELS - 1) * np.ptp(view.ends, axis=0)
        return Image(np.where(mask, values, np.nan), mask, tuple(corners.T.flat), self.outlines[zone])


def section_of(view: View, zones: tuple[Domain, ...]) -> Section:
    """The same one for views that cut the zones alike, as testing each pixel against a mesh takes a while."""
    cut = tuple((axis, view.fixed[axis]) for axis in shaping(zones) if axis in view.fixed)
    return _section(view.domain, view.axes, cut, zones)


@lru_cache(maxsize=8)
def _section(
    domain: Domain, axes: tuple[int, ...], cut: tuple[tuple[int, float], ...], zones: tuple[Domain, ...]
) -> Section:
    return Section(View(domain, axes, dict(cut)), zones)


def _doubt(values: np.ndarray) -> np.ndarray:
    """The error of linear interpolation, an eighth of the second difference, as a share of the range."""
    finite = values[np.isfinite(values)]
    span = np.ptp(np.percentile(finite, [1, 99])) if finite.size else 0
    bends = [np.pad(np.abs(np.diff(values, 2, axis=k)), [(1 - k,) * 2, (k,) * 2], "edge") for k in (0, 1)]
    return np.nan_to_num(np.fmax(*bends) / 8 / (span or 1))


def _doubled(values: np.ndarray) -> np.ndarray:
    for _ in range(2):
        fine = np.repeat(values, 2, axis=0)[:-1]
        fine[1::2] = values[:-1] / 2 + values[1:] / 2
        values = fine.T
    return values


def dimension_in(view: View, patch: Patch) -> int | None:
    """Of the part of a patch that lies in the view, if any does."""
    if any(not patch.low[axis] <= at <= patch.high[axis] for axis, at in view.fixed.items()):
        return None
    return patch.dimension - sum(axis not in view.axes for axis in patch.free)


def points_on(view: View, patch: Patch, count: int) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """As `Patch.map` gives them, evenly spread over what is in the view; and in order, along a line."""
    dimension = dimension_in(view, patch) or 0
    if dimension == 1:
        moving = np.linspace(1e-9, 1 - 1e-9, count)[:, None]
    else:
        moving = sequence(patch.draws(count), 2, np.random.default_rng(0)) if dimension else np.zeros((1, 0))
    columns, centre = iter(moving.T), view.points(np.zeros((1, len(view.axes))))[0]
    unit = np.empty((len(moving), patch.dimension))
    for column in range(patch.dimension):
        axis = patch.free[column] if column < len(patch.free) else None
        if axis is None or axis in view.axes:
            unit[:, column] = next(columns)
        else:
            unit[:, column] = (centre[axis] - patch.low[axis]) / (patch.high[axis] - patch.low[axis])
    return patch.map(unit)


def size_in(view: View, patch: Patch) -> float:
    """Its length or its area, where the longest side of the view is one."""
    side = np.ptp(view.ends, axis=0).max()
    straight = np.prod([(patch.high[axis] - patch.low[axis]) / side for axis in patch.free if axis in view.axes])
    return float(straight * (patch.fill if patch.face is None else patch.face.size / side ** (len(view.axes) - 1)))


def seams(domain: Domain) -> list[Patch]:
    ends = ({axis: end} for axis, c in enumerate(domain.coordinates) if c.periodic for end in (c.low, c.high))
    faces = (Domain(domain.coordinates).slice(end) for end in ends)
    return [
        patch for face in faces if (part := Domain(domain.coordinates).within(face, domain)) for patch in part.patches
    ]

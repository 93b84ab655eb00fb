"""From quantities and views to panels. All the views of one quantity share one scale."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np
from matplotlib import colormaps

from pinnate.errors import ProblemError
from pinnate.geometry.place import Patch
from pinnate.language.source import shorten
from pinnate.problem import Problem
from pinnate.results.pictures import sampling
from pinnate.results.pictures.figure import Panel
from pinnate.results.pictures.panels import ARROWS, Camera, Curve, Curves, Dots, Map, Surface
from pinnate.results.pictures.quantities import Quantity
from pinnate.results.pictures.scales import Scale, scale_of
from pinnate.results.pictures.views import View

LINE_POINTS, SURFACE_POINTS = 2000, 40_000
IMAGE_POINTS = 12_000  # for each refinement
Draft: TypeAlias = tuple[list[np.ndarray], Callable[[Scale], Panel]]  # a panel's values, before the scale is known


class Painter:
    """The frames of an animation are many, so each gets fewer points."""

    def __init__(self, problem: Problem, is_moving: bool = False) -> None:
        self.problem, self.is_moving = problem, is_moving

    def curves(self, parts: Sequence[Quantity], views: Sequence[View]) -> list[Panel]:
        """For each view, one panel with all the parts."""
        lines = [self._lines(parts, view) for view in views]
        scale = self._scale(parts[0], [curve.y for curves, _ in lines for curve in curves])
        label = parts[0].whole if len(parts) > 1 else parts[0].label
        return [Curves(view, label, *own, scale, self.is_moving) for view, own in zip(views, lines, strict=True)]

    def _lines(self, parts: Sequence[Quantity], view: View) -> tuple[list[Curve], list[float]]:
        curves, members = [], view.members()
        unit = np.linspace(0, 1, 1 + max(self._count(parts[0], LINE_POINTS), 100))[:, None]
        for number, (name, member) in enumerate(members):
            x = member.points(unit)
            zones = sampling.zone_of(sampling.zones_for(self.problem, parts[0].axes), x)
            along, cuts = x[:, view.axes[0]], np.flatnonzero(np.diff(zones)) + 1
            for index, part in enumerate(parts):
                colour = colormaps["viridis"](0.9 * number / (len(members) - 1)) if name else f"C{index}"
                dashes = "--" if part.is_error and index else "-"
                values = part.values(x)
                # A gap at each interface, so that a jump is not drawn as a slope.
                y = np.insert(np.where(np.isfinite(values), values, np.nan), cuts, np.nan)
                label = name or part.label
                curves.append(Curve(label, np.insert(along, cuts, np.nan), y, {"color": colour, "linestyle": dashes}))
        return curves, [(along[k - 1] + along[k]) / 2 for k in cuts if min(zones[k - 1 : k + 1]) >= 0]

    def coloured(self, quantity: Quantity, views: Sequence[View]) -> list[Panel]:
        """For each view, a map, or the values on the boundary."""
        space = tuple(axis for axis, c in enumerate(self.problem.coordinates) if c.is_space)
        drafts = [
            self._surface(quantity, view)
            if len(view.axes) == 3
            else self._rim(quantity, view)
            if quantity.on_boundary and view.axes == space
            else self._map(quantity, view)
            for view in views
        ]
        scale = self._scale(quantity, [own for samples, _ in drafts for own in samples])
        return [finish(scale) for _, finish in drafts]

    def _count(self, quantity: Quantity, most: int) -> int:
        return most // (10 if quantity.has_integrals else 1) // (4 if self.is_moving else 1)

    def _map(self, quantity: Quantity, view: View) -> Draft:
        zones = sampling.zones_for(self.problem, quantity.axes)
        section = sampling.section_of(view, zones)
        budget = 1 + self._count(quantity, IMAGE_POINTS) // (len(section.outlines) + quantity.is_error or 1)
        images = [section.image(zone, quantity.values, view, budget) for zone in section.outlines]
        finish = partial(Map, view, quantity.label, images=images, arrows=self._arrows(quantity, view))
        return [image.values for image in images], finish

    def _rim(self, quantity: Quantity, view: View) -> Draft:
        lines = [sampling.points_on(view, own, 8 + int(300 * sampling.size_in(view, own))) for own in _skin(view)]
        x = np.vstack([points[keep] for points, _, keep in lines])
        values = quantity.values(x)
        return [values], partial(Dots, view, quantity.label, x=x[:, view.axes], values=values, size=25)

    def _surface(self, quantity: Quantity, view: View) -> Draft:
        x, normal, _, gap = cloud(view, _skin(view), self._count(quantity, SURFACE_POINTS))
        seen = Camera().sees(normal)
        x, values = x[seen][:, view.axes], quantity.values(x[seen])
        return [values], partial(Surface, view, quantity.label, x=x, normal=normal[seen], values=values, gap=gap)

    def _arrows(self, quantity: Quantity, view: View) -> np.ndarray | None:
        space = [axis for axis, c in enumerate(self.problem.coordinates) if c.is_space]
        if quantity.vector is None or not set(view.axes) <= set(space):
            return None
        ratio = view.proportions or 1.0
        counts = (max(3, round(ARROWS * share**0.5)) for share in (ratio, 1 / ratio))
        unit = np.stack(np.meshgrid(*((np.arange(count) + 0.5) / count for count in counts)), axis=-1)
        x = view.points(unit.reshape(-1, 2))
        vectors = quantity.vector(x)[:, [space.index(axis) for axis in view.axes]]
        return np.column_stack([x[:, view.axes], vectors])[np.isfinite(vectors).all(axis=1)]

    @staticmethod
    def _scale(quantity: Quantity, samples: Sequence[np.ndarray]) -> Scale:
        if not any(np.isfinite(own).any() for own in samples):
            cause = (
                "It has a normal, so it has values only on the boundary: fix a coordinate on a face, or none in space."
                if quantity.on_boundary
                else "It is NaN all over: the fixed coordinates may miss the shape, or the interface of a `jump`."
            )
            raise ProblemError(f"`{shorten(quantity.label)}` has no value to draw here. {cause}")
        return scale_of(samples, quantity.is_error)


def _skin(view: View) -> list[Patch]:
    """The spatial boundary with its periodic faces."""
    walls = [patch for _, part in view.domain.boundary_parts() for patch in part.patches]
    return [patch for patch in [*walls, *sampling.seams(view.domain)] if sampling.dimension_in(view, patch)]


def cloud(view: View, patches: Sequence[Patch], count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Even points on surfaces: the points, their normals in the view, the patch of each, and their spacing."""
    sizes = np.array([sampling.size_in(view, patch) for patch in patches])
    points, normals, owners = [], [], []
    for index, (patch, share) in enumerate(zip(patches, sizes / sizes.sum(), strict=True)):
        x, normal, keep = sampling.points_on(view, patch, 4 + int(count * share))
        if normal is None:  # a periodic face, or a cut
            normal = np.zeros(x.shape)
            for axis, at in patch.fixed:
                normal[:, axis] = -1 if at == view.domain.extent[0, axis] else 1
        points.append(x[keep])
        normals.append(normal[keep][:, view.axes])
        owners.append(np.full(keep.sum(), index))
    return np.vstack(points), np.vstack(normals), np.concatenate(owners), float(np.sqrt(sizes.sum() / count))

"""From quantities and views to panels. All the views of one quantity share one scale."""

from collections.abc import Sequence
from typing import Any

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
from pinnate.results.pictures.sampling import Section
from pinnate.results.pictures.scales import Scale, scale_of
from pinnate.results.pictures.views import View

LINE_POINTS = 2001
EFFORT = 12_000  # points for each refinement of an image, and for a surface


class Painter:
    """The frames of an animation are many, so each gets fewer points."""

    def __init__(self, problem: Problem, is_moving: bool = False) -> None:
        self.problem, self.is_moving = problem, is_moving
        self._sections: dict[Any, Section] = {}

    def curves(self, parts: Sequence[Quantity], views: Sequence[View]) -> list[Panel]:
        """For each view, one panel with all the parts."""
        lines = [self._lines(parts, view) for view in views]
        scale = self._scale(parts[0], [curve.y for curves, _ in lines for curve in curves])
        label = parts[0].whole if len(parts) > 1 else parts[0].label
        return [Curves(view, label, *own, scale, self.is_moving) for view, own in zip(views, lines, strict=True)]

    def _lines(self, parts: Sequence[Quantity], view: View) -> tuple[list[Curve], list[float]]:
        curves, members = [], view.members()
        unit = np.linspace(0, 1, LINE_POINTS // (1 + self.is_moving))[:, None]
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
        is_outer = [len(view.axes) == 3 or (quantity.on_boundary and view.axes == space) for view in views]
        sampled = [
            self._outer(quantity, view) if outer else self._inner(quantity, view)
            for view, outer in zip(views, is_outer, strict=True)
        ]
        scale = self._scale(quantity, [own for values, _ in sampled for own in values])
        panels: list[Panel] = []
        for view, outer, (values, rest) in zip(views, is_outer, sampled, strict=True):
            if len(view.axes) == 3:
                panels.append(Surface(view, quantity.label, scale, rest[0], rest[1], values[0], rest[2]))
            elif outer:
                panels.append(Dots(view, quantity.label, scale, rest[0], values[0], 25))
            else:
                images = [
                    (sampling.with_margin(own, rest.labels == zone), outline)
                    for own, (zone, outline) in zip(values, rest.outlines.items(), strict=True)
                ]
                panels.append(Map(view, quantity.label, scale, images, self._arrows(quantity, view), scale.high))
        return panels

    def _inner(self, quantity: Quantity, view: View) -> tuple[list[np.ndarray], Any]:
        zones = sampling.zones_for(self.problem, quantity.axes)
        key = view.axes, zones, *(view.fixed.get(axis) for axis in sampling.shaping(zones))
        section = self._sections.setdefault(key, Section(view, zones))
        budget = EFFORT // (8 if self.is_moving else 2 if quantity.is_error else 1) // max(len(section.outlines), 1)
        masks = (section.labels == zone for zone in section.outlines)
        return [sampling.image_of(quantity.values, view, mask, max(budget, 1)) for mask in masks], section

    def _outer(self, quantity: Quantity, view: View) -> tuple[list[np.ndarray], Any]:
        patches = [own for own in sampling.skin(view.domain) if sampling.dimension_in(view, own)]
        if len(view.axes) == 2:
            lines = [sampling.points_on(view, own, 8 + int(300 * sampling.size_in(view, own))) for own in patches]
            x = np.vstack([points[keep] for points, _, keep in lines])
            return [quantity.values(x)], [x[:, view.axes]]
        x, normal, _, gap = cloud(view, patches, EFFORT * (1 if self.is_moving else 3))
        seen = normal @ Camera().direction > -0.05
        return [quantity.values(x[seen])], [x[seen][:, view.axes], normal[seen], gap]

    def _arrows(self, quantity: Quantity, view: View) -> np.ndarray | None:
        space = [axis for axis, c in enumerate(self.problem.coordinates) if c.is_space]
        if quantity.vector is None or not set(view.axes) <= set(space):
            return None
        ratio = view.proportions or 1.0
        counts = (max(3, round(ARROWS * min(share, 1))) for share in (ratio, 1 / ratio))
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
                else "The fixed coordinates may miss the shape, or the values may all be NaN."
            )
            raise ProblemError(f"`{shorten(quantity.label)}` has no value to draw here. {cause}")
        return scale_of(samples, quantity.is_error)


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

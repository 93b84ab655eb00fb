"""Whether a symbolic point is in a solid or a domain. The usual tests sort the points, which symbols cannot."""

import itertools
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from pinnate.geometry import Domain
from pinnate.geometry.body import Body
from pinnate.results.exports.tracing.graph import Untraceable
from pinnate.shapes import Difference, Intersection, Polygon, Solid, Union
from pinnate.shapes.mesh import Mesh

MOST_EDGES = 200  # of a polygon: every point is tested against every edge


def in_solid(solid: Solid, x: Any) -> Any:
    if isinstance(solid, Union | Intersection):
        join = np.logical_or if isinstance(solid, Union) else np.logical_and
        return reduce(join, (in_solid(part, x) for part in solid.parts))
    if isinstance(solid, Difference):
        return in_solid(solid.parts[0], x) & ~in_solid(solid.parts[1], x)
    if isinstance(solid, Mesh):
        raise Untraceable("it needs the test for being inside a mesh")
    return _in_polygon(solid, x) if isinstance(solid, Polygon) else solid.contains(x)


def _in_polygon(polygon: Polygon, x: Any) -> Any:
    """Whether an odd number of edges pass above the point."""
    if len(polygon.vertices) > MOST_EDGES + 1:
        raise Untraceable(f"it needs the test for being inside a polygon of more than {MOST_EDGES} edges")
    crossings = 0
    for (x0, y0), (x1, y1) in itertools.pairwise(polygon.vertices):
        if x0 != x1:
            spans = (x[:, 0] >= min(x0, x1)) & (x[:, 0] < max(x0, x1))
            crossings = crossings + (spans & (y0 + (x[:, 0] - x0) * ((y1 - y0) / (x1 - x0)) > x[:, 1]))
    return crossings % 2 == 1


def _in_body(body: Body, x: Any) -> Any:
    """A point is in the closed body if the solid holds a point close by. So a flush cut leaves no face."""
    margin = body.space.margin
    if body.is_box:
        return np.all((x >= body.bounds[0] - margin) & (x <= body.bounds[1] + margin), axis=1)
    probes = body.space.around(x, margins=1)
    return in_solid(body.solid, probes.reshape(-1, x.shape[1])).reshape(probes.shape[:2]).any(axis=0)


@dataclass(frozen=True)
class TracedDomain(Domain):
    @staticmethod
    def of(domain: Domain) -> "TracedDomain":
        return TracedDomain(domain.coordinates, domain.shape)

    def contains(self, x: Any) -> Any:
        if self.shape is None or not self._shaped.space.has_solids or isinstance(x, np.ndarray):
            return super().contains(x)
        shaped = self._shaped
        within = (shaped.is_during(ends, x) & _in_body(body, x[:, shaped.space.axes]) for ends, body in shaped.slabs)
        return reduce(np.logical_or, within)

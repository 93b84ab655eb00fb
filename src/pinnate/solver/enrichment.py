"""Which corners and holes of a shape get singular functions of their own, and how many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pinnate.fields import Cavity, Chart, LocalField, Modes, Wedge, lowest_degrees
from pinnate.fields.charts import MOST_FUNCTIONS
from pinnate.geometry import Domain, Hole, Vertex
from pinnate.problem import Problem
from pinnate.solver.landmarks import Peak, Switch
from pinnate.solver.scales import Enrichment, Scales
from pinnate.solver.singularities import GUILTY, NEAR, operators, takes_enrichments

MOST_CHARTS = 64
FINEST = 1e-4  # of a corner's own size: how closely it is sampled
SMALL_HOLE = 0.8  # of the farthest distance from its centre; a larger one is only a gentle curve


def evident_enrichments(problem: Problem, scales: Scales) -> tuple[Enrichment, ...]:
    """Holes, and re-entrant corners, where the solution of nearly any equation of second order is singular."""
    found: list[tuple[float, Enrichment | None]] = []
    for site in _sites(problem):
        found += [(math.inf, site.cavity(hole)) for hole in site.domain.holes[:MOST_CHARTS]]
        corners = sorted((own for own in site.domain.corners if own.angle > math.pi), key=lambda own: -_weight(own))
        found += [(_weight(corner), site.wedge(corner, scales)) for corner in corners[:MOST_CHARTS]]
    ranked = [own for _, own in sorted(found, key=lambda pair: -pair[0]) if own]
    return tuple(ranked[:MOST_CHARTS])


def suspected_enrichments(
    problem: Problem, scales: Scales, switches: Sequence[Switch], x: np.ndarray, loss: np.ndarray
) -> tuple[Enrichment, ...]:
    """The other corners, and the ends of conditions, around which the `loss` at the points `x` gathers."""
    found, known = [], {(own.zone, own.chart.position) for own in scales.enrichments}
    for site in _sites(problem):
        length = float(np.linalg.norm(np.ptp(site.domain.extent[:, site.axes], axis=0)))
        for corner in [*site.domain.corners[: 8 * MOST_CHARTS], *site.ends(switches)]:
            offsets = x[:, site.axes] - corner.position
            if corner.along:
                offsets -= np.outer(
                    np.clip(offsets @ corner.along, -corner.length / 2, corner.length / 2), corner.along
                )
            share = loss @ (np.linalg.norm(offsets, axis=1) < min(NEAR * length, corner.size / 2)) / loss.sum()
            if share > GUILTY / 2 and (site.zone, corner.position) not in known and (own := site.wedge(corner, scales)):
                known.add((site.zone, corner.position))
                found.append((share, own))
    ranked = [own for _, own in sorted(found, key=lambda pair: -pair[0])]
    return tuple(ranked[: MOST_CHARTS - len(scales.enrichments)])


def _weight(corner: Vertex) -> float:
    return (corner.angle - math.pi) * (corner.length or corner.size)


def _sites(problem: Problem) -> Iterator["_Site"]:
    space = [axis for axis, c in enumerate(problem.coordinates) if c.is_space]
    if takes_enrichments(problem):
        for zone in dict.fromkeys(c.zone for c in problem.components if set(space) <= set(c.axes)):
            domain = problem.domain if zone is None else problem.partition.zones[zone].domain
            yield _Site(problem, zone, domain, space)


@dataclass(frozen=True)
class _Site:
    """One zone, or the whole domain, in space."""

    problem: Problem
    zone: int | None
    domain: Domain
    axes: list[int]

    def _whole(self, positions: np.ndarray) -> np.ndarray:
        x = np.tile(self.domain.extent.mean(axis=0), (len(positions), 1))
        x[:, self.axes] = positions
        return x

    def _outline(self) -> np.ndarray:
        parts = [self.domain.interior, *(place for _, place in self.domain.boundary_parts()[:MOST_CHARTS])]
        return np.vstack([place.sample(200)[0] for place in parts])

    def _frame(self, first: np.ndarray, along: tuple[float, ...] | None) -> np.ndarray:
        """Rows: a direction, one across it, and the edge's own, which spans the domain in two units."""
        if along is None:
            return np.array([first, [-first[1], first[0]]])
        return np.array([first, np.cross(along, first), 2 * np.array(along) / self._span(along)[1]])

    def _span(self, along: tuple[float, ...]) -> tuple[float, float]:
        extent = self.domain.extent[:, self.axes]
        return float(extent.mean(axis=0) @ along), float(np.ptp(extent, axis=0) @ np.abs(along))

    def _centred(self, position: tuple[float, ...], along: tuple[float, ...] | None) -> tuple[float, ...]:
        """The point of an axis that lies level with the middle of the domain."""
        if along is None:
            return position
        return tuple((position + (self._span(along)[0] - np.dot(position, along)) * np.array(along)).tolist())

    def _peak(self, position: tuple[float, ...], along: tuple[float, ...] | None, width: float) -> Peak:
        steps = np.linspace(-0.5, 0.5, 200)[:, None] * along * self._span(along)[1] if along else np.zeros((1, 1))
        across = [axis for axis, part in zip(self.axes, along or [0.0] * 3, strict=False) if abs(part) < 0.999]
        return Peak(self._whole(self._centred(position, along) + steps), dict.fromkeys(across, width))

    def cavity(self, hole: Hole) -> Enrichment | None:
        is_ball = len(self.axes) == 3 and hole.along is None
        frame = np.eye(len(self.axes))
        if hole.along:
            first = np.cross(hole.along, frame[np.abs(hole.along).argmin()])
            frame = self._frame(first / np.linalg.norm(first), hole.along)
        frame[: 2 + is_ball] /= hole.radius
        chart = Cavity(tuple(self.axes), self._centred(hole.centre, hole.along), _rows(frame), 1.0, is_ball)
        if (reach := float(chart.radius(self._outline()).max())) < 1 / SMALL_HOLE:
            return None
        return Enrichment(replace(chart, reach=reach), self.zone, self._peak(hole.centre, hole.along, hole.radius))

    def wedge(self, corner: Vertex, scales: Scales) -> Enrichment | None:
        outward, stretch = np.array(corner.outward), self._stretch(corner, scales)
        if corner.along:  # the singular line and its cut must stay outside the domain beyond the edge's ends too
            line = self._peak(corner.position, corner.along, 0).x[:, self.axes]
            cut = line[:, None] + np.geomspace(0.01, 1, 6)[:, None] * corner.reach * outward
            if self.domain.contains(self._whole(cut.reshape(-1, 3))).any():
                return None
        angle, cut = corner.angle, stretch * outward * corner.reach
        if len(self.axes) == 2:
            sides = stretch * (np.exp(0.5j * angle * np.array([1, -1])) * -complex(*outward)).view(float).reshape(2, 2)
            angle = float(np.angle(complex(*sides[0]) / complex(*sides[1])) % (2 * np.pi)) or 2 * np.pi
        frame = self._frame(-cut / np.linalg.norm(cut), corner.along)
        frame[:2] *= stretch / np.linalg.norm(cut)
        # Where one kind of condition meets another, the exponents are multiples of half of pi over the angle.
        power = np.pi / (2 * angle) / math.ceil(1.49 * np.pi / angle)
        position = self._centred(corner.position, corner.along)
        z = (self._outline()[:, self.axes] - position) @ (frame[0] + 1j * frame[1])
        chart = Wedge(tuple(self.axes), position, _rows(frame), float(power), float(np.abs(z / (z + 1)).max()))
        return Enrichment(chart, self.zone, self._peak(corner.position, corner.along, FINEST * corner.size))

    def _stretch(self, corner: Vertex, scales: Scales) -> np.ndarray:
        """The factors on the axes that make a single equation isotropic."""
        found = list(
            operators(self.problem, scales, dict(zip(self.axes, corner.position, strict=True)), 0.02, self.zone)
        )
        if len(self.axes) == 2 and len(found) == 1 and all((axis, 2) in found[0] for axis in self.axes):
            return np.abs([found[0][axis, 2] for axis in self.axes]) ** -0.5
        return np.ones(len(self.axes))

    def ends(self, switches: Sequence[Switch]) -> Iterator[Vertex]:
        """In the plane, the points of a smooth boundary at which a condition ends or its data switch."""
        places = dict.fromkeys(e.place for e in self.problem.equations if not e.place.is_interior)
        points = []
        for patch in (patch for place in places for patch in place.patches if len(self.axes) == 2):
            if patch.has_normal:
                points += list(patch.map(np.repeat([[0.0], [1.0]], patch.dimension, axis=1))[0][:, self.axes])
                for own in (own for own in switches if own.axis in patch.free and own.axis in self.axes):
                    points.append(np.where(np.equal(self.axes, own.axis), own.position, np.take(patch.low, self.axes)))
        length = float(np.ptp(self.domain.extent[:, self.axes], axis=0).max())
        others = np.reshape([*(corner.position for corner in self.domain.corners), *points], (-1, 2))
        for index, point in enumerate(points, len(self.domain.corners)):
            distances = np.linalg.norm(others - point, axis=1)
            normal = self.domain.normal(self._whole(point[None]))[0, self.axes]
            if np.isfinite(normal).all() and (distances[:index] > 1e-7 * length).all():
                steps = length * np.geomspace(1e-4, 2, 60)
                blocked = self.domain.contains(self._whole(point + steps[:, None] * normal))
                size = float(distances[distances > 1e-7 * length].min(initial=length))
                reach = float(steps[blocked.argmax() if blocked.any() else -1] / 2)
                yield Vertex(tuple(point.tolist()), np.pi, tuple(normal.tolist()), reach, size)


def _rows(frame: np.ndarray) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, frame.tolist()))


def local_fields(problem: Problem, scales: Scales, enrichments: Sequence[Enrichment], each: float) -> list[LocalField]:
    """For each enrichment, about `each` functions for every component that it serves. The weights are zero."""
    orders = np.zeros(len(problem.components), int)
    for read in (read for e in problem.equations if e.place.is_interior for read in e.formula.reads):
        spatial = sum(k for k, c in zip(read.orders, problem.coordinates, strict=True) if c.is_space)
        orders[read.component] = max(orders[read.component], spatial)
    modes = tuple(Modes(a, c.low, c.high, c.periodic) for a, c in enumerate(problem.coordinates) if not c.is_space)
    fields = []
    for own in enrichments:
        count = int(each * (1 + 1.5 * len(modes)) * (len(own.chart.axes) - 1))
        degrees = lowest_degrees([4.0, *[1.0] * len(modes)], count)
        degrees = degrees[degrees[:, 0] < MOST_FUNCTIONS]
        served = np.array([c.zone == own.zone and len(c.axes) == len(problem.coordinates) for c in problem.components])
        # Beside unknowns of second order, one of first order is like their slope, and one power more singular.
        steep = served & (orders == 1) & (orders.max() > 1) & isinstance(own.chart, Wedge)
        charts: list[tuple[np.ndarray, Chart]] = [(served & ~steep & (orders > 0), own.chart)]
        charts += [(steep, replace(own.chart, shift=1))] if isinstance(own.chart, Wedge) else []
        for which, chart in charts:
            if which.any():
                spread = np.diag(scales.scale)[which]
                fields.append(LocalField(modes, degrees, spread, np.zeros(len(spread) * len(degrees)), chart))
    return fields

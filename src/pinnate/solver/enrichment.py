"""Which corners and holes of a shape get singular functions of their own, and how many."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pinnate.fields import Cavity, Chart, LocalField, LogModes, Modes, Wedge, lowest_degrees
from pinnate.geometry import Domain, Hole, Vertex
from pinnate.problem import Problem
from pinnate.solver.exponents import Pencil, Sector
from pinnate.solver.frozen import operators
from pinnate.solver.landmarks import Peak, Switch
from pinnate.solver.scales import Enrichment, Scales
from pinnate.solver.singularities import GUILTY, NEAR, takes_enrichments

MOST_CHARTS = 96
FINEST = 1e-4  # of a corner's own size: how closely it is sampled
SMALL_HOLE = 0.8  # of the farthest distance from its centre; a larger one is only a gentle curve
SLIT = 0.01  # of the domain's size
HALVES = tuple((k + 0.5, 0.0) for k in range(4))  # the exponents at the tip of a crack
SAME = 1e-7  # of the domain's size


def evident_enrichments(problem: Problem, scales: Scales, switches: Sequence[Switch]) -> tuple[Enrichment, ...]:
    """Holes, and the corners of shapes and materials in the plane. In space, only re-entrant edges."""
    sites = _sites(problem)
    found = [own for site in sites for hole in site.domain.holes[:MOST_CHARTS] if (own := site.cavity(hole))]
    corners = [(site, own) for site in sites if site.domain.shape for own in site.corners(switches)]
    corners = [(site, own) for site, own in corners if own.along is None or own.angle > math.pi]
    corners.sort(key=lambda pair: -pair[1].angle * (pair[1].length or pair[1].size) ** 0.2)
    return _with_junctions(found[:MOST_CHARTS], corners, sites, scales)


def suspected_enrichments(
    problem: Problem, scales: Scales, switches: Sequence[Switch], x: np.ndarray, loss: np.ndarray
) -> tuple[Enrichment, ...]:
    """The other corners, and the ends of conditions, around which the `loss` at the points `x` gathers."""
    sites, shares = _sites(problem), {}
    for site in sites:
        for corner in site.corners(switches)[: 8 * MOST_CHARTS]:
            offsets = x[:, site.axes] - corner.position
            if corner.along:
                offsets -= np.outer(
                    np.clip(offsets @ corner.along, -corner.length / 2, corner.length / 2), corner.along
                )
            near = np.linalg.norm(offsets, axis=1) < min(NEAR * site.length, corner.size / 2)
            shares[site, corner] = loss @ near / loss.sum()
    # One singular corner outshines the others, which would each be found only a round later.
    least = GUILTY / 30 if max(shares.values(), default=0) > GUILTY else GUILTY
    corners = sorted((pair for pair, share in shares.items() if share > least), key=lambda pair: -shares[pair])
    return _with_junctions(scales.enrichments, corners, sites, scales)[len(scales.enrichments) :]


def _with_junctions(
    known: Sequence[Enrichment], corners: Sequence[tuple["_Site", Vertex]], sites: Sequence["_Site"], scales: Scales
) -> tuple[Enrichment, ...]:
    """All the zones that meet at a corner share its exponents."""
    found, seen = list(known), [own.chart.position for own in known]
    for site, corner in corners[: 2 * MOST_CHARTS]:
        position = site.centred(corner.position, corner.along)
        if len(found) >= MOST_CHARTS or any(math.dist(position, other) < SAME * site.length for other in seen):
            continue
        seen.append(position)
        meeting = [(own, vertex) for own in sites if (vertex := corner if own is site else own.vertex_at(corner))]
        sectors = [own.sector(vertex, scales) for own, vertex in meeting]
        size = min(vertex.size for _, vertex in meeting)
        pencil = Pencil(scales, site.whole(np.array([corner.position]))[0], sectors, 1e-5 * size)
        if not pencil.is_posed:
            continue
        tip = site.tip_of(corner)
        if tip and all(math.dist(tip.position, other) > SAME * site.length for other in seen):
            seen.append(tip.position)
            found += filter(None, [site.wedge(tip, site.sector(tip, scales), exponents=HALVES, turns=pencil.turns)])
        # With no formula for the exponents, several near them stand in, and more waves in the angle.
        roots = pencil.roots() if pencil.is_isotropic else [0.5, 0.62, 0.75, 0.88] if corner.angle > 1.5 else []
        turns = pencil.turns if pencil.is_isotropic else -2
        shared = {"exponents": tuple((root.real, root.imag) for root in roots), "turns": turns, "jumps": pencil.jumps}
        for (own, vertex), sector in zip(meeting, sectors, strict=True):
            found += filter(None, [own.wedge(replace(vertex, size=size), sector, **shared)])
    return tuple(found)


def _sites(problem: Problem) -> list["_Site"]:
    space = tuple(axis for axis, c in enumerate(problem.coordinates) if c.is_space)
    zones = dict.fromkeys(c.zone for c in problem.components if set(space) <= set(c.axes))
    homes = {zone: problem.domain if zone is None else problem.partition.zones[zone].domain for zone in zones}
    return [_Site(problem, zone, home, space) for zone, home in homes.items() if takes_enrichments(problem)]


@dataclass(frozen=True, eq=False)
class _Site:
    """One zone, or the whole domain, in space."""

    problem: Problem
    zone: int | None
    domain: Domain
    axes: tuple[int, ...]

    @cached_property
    def length(self) -> float:
        return float(np.linalg.norm(np.ptp(self.domain.extent[:, self.axes], axis=0)))

    @cached_property
    def _outline(self) -> np.ndarray:
        parts = [self.domain.interior, *(place for _, place in self.domain.boundary_parts()[:MOST_CHARTS])]
        return np.vstack([place.sample(100)[0] for place in parts])

    def whole(self, positions: np.ndarray) -> np.ndarray:
        """Points in space with all their coordinates."""
        x = np.tile(self.domain.extent.mean(axis=0), (len(positions), 1))
        x[:, self.axes] = positions
        return x

    def _span(self, along: tuple[float, ...]) -> tuple[float, float]:
        extent = self.domain.extent[:, self.axes]
        return float(extent.mean(axis=0) @ along), float(np.ptp(extent, axis=0) @ np.abs(along))

    def centred(self, position: tuple[float, ...], along: tuple[float, ...] | None) -> tuple[float, ...]:
        """The point of an axis that lies level with the middle of the domain."""
        if along is None:
            return position
        return tuple((position + (self._span(along)[0] - np.dot(position, along)) * np.array(along)).tolist())

    def _frame(self, plane: np.ndarray, along: tuple[float, ...] | None) -> tuple[tuple[float, ...], ...]:
        """With a last row along the axis, if there is one, on which the domain spans two units."""
        rows = [*plane, 2 * np.array(along) / self._span(along)[1]] if along else plane
        return tuple(map(tuple, np.array(rows).tolist()))

    def _peak(self, position: tuple[float, ...], along: tuple[float, ...] | None, width: float) -> Peak:
        steps = np.linspace(-0.5, 0.5, 200)[:, None] * along * self._span(along)[1] if along else np.zeros((1, 1))
        across = [axis for axis, part in zip(self.axes, along or [0.0] * 3, strict=False) if abs(part) < 0.999]
        return Peak(self.whole(self.centred(position, along) + steps), dict.fromkeys(across, width))

    def cavity(self, hole: Hole) -> Enrichment | None:
        plane = np.eye(len(self.axes))
        if hole.along:
            plane = np.linalg.svd([hole.along])[2][1:]
        frame, is_ball = self._frame(plane / hole.radius, hole.along), len(plane) == 3
        chart = Cavity(self.axes, self.centred(hole.centre, hole.along), frame, 1.0, is_ball)
        if (reach := float(chart.radius(self._outline).max())) < 1 / SMALL_HOLE:
            return None
        return Enrichment(replace(chart, reach=reach), self.zone, self._peak(hole.centre, hole.along, hole.radius))

    def sector(self, corner: Vertex, scales: Scales) -> Sector:
        inward, stretch = -np.array(corner.outward), np.ones(len(self.axes))
        found = list(
            operators(self.problem, scales, dict(zip(self.axes, corner.position, strict=True)), 1e-4, self.zone)
        )
        if len(self.axes) == 2 and len(found) == 1 and all((axis, 2) in found[0] for axis in self.axes):
            stretch = np.abs([found[0][axis, 2] for axis in self.axes]) ** -0.5  # which makes the equation isotropic

        def turned(vector: np.ndarray) -> np.ndarray:
            return np.cross(corner.along, vector) if corner.along else np.array([-vector[1], vector[0]])

        first = stretch * inward / np.sum((stretch * inward) ** 2)
        return Sector(self.zone, inward, turned(inward), corner.angle, (first + 1j * turned(first)) * stretch)

    def wedge(self, corner: Vertex, sector: Sector, **shared: Any) -> Enrichment | None:
        if corner.along:  # the singular line and its cut must stay outside the domain beyond the edge's ends too
            line = self._peak(corner.position, corner.along, 0).x[:, self.axes]
            cut = line[:, None] - np.geomspace(0.01, 1, 6)[:, None] * corner.reach * sector.inward
            if self.domain.contains(self.whole(cut.reshape(-1, 3))).any():
                return None
        position, frame = self.centred(corner.position, corner.along), sector.frame / corner.reach
        z = (self._outline[:, self.axes] - position) @ frame
        plane, top = np.array([frame.real, frame.imag]), float(np.abs(z / (z + 1)).max())
        chart = Wedge(self.axes, position, self._frame(plane, corner.along), top=top, **shared)
        finest = FINEST ** (1 if chart.jumps or min(chart.exponents, default=(1, 0))[0] < 1 else 0.5)
        return Enrichment(chart, self.zone, self._peak(corner.position, corner.along, finest * corner.size))

    def vertex_at(self, other: Vertex) -> Vertex | None:
        """This zone's own corner where another zone has one. It may be flat."""
        for own in self.domain.corners:
            if math.dist(own.position, other.position) < SAME * self.length:
                return own
        return self._flat(np.array(other.position), other.size, other.along)

    def tip_of(self, corner: Vertex) -> Vertex | None:
        """If this corner and its neighbour are the end of a narrow slit: the tip of the crack that it is from afar."""
        if corner.along or corner.angle < math.pi or corner.size > SLIT * self.length:
            return None
        others = (own for own in self.domain.corners if own is not corner and own.angle > math.pi)
        other = min(others, key=lambda own: math.dist(own.position, corner.position), default=None)
        if other is None or (width := math.dist(other.position, corner.position)) > SLIT * self.length:
            return None
        outward = np.add(corner.outward, other.outward) / np.linalg.norm(np.add(corner.outward, other.outward))
        point = np.add(corner.position, other.position) / 2 + outward * width / 2
        reach = self._reach(point, outward)
        if corner.angle + other.angle < 2.9 * math.pi or reach < 3 * width:
            return None
        return Vertex(tuple(point.tolist()), 2 * math.pi, tuple(outward.tolist()), reach, width / FINEST)

    def _reach(self, point: np.ndarray, outward: np.ndarray) -> float:
        """Half of the way to where a ray meets the domain again."""
        steps = self.length * np.geomspace(1e-7, 2, 200)
        blocked = self.domain.contains(self.whole(point + steps[:, None] * outward))
        return float(steps[blocked.argmax() if blocked.any() else -1] / 2)

    def _flat(self, point: np.ndarray, size: float, along: tuple[float, ...] | None = None) -> Vertex | None:
        normal = self.domain.normal(self.whole(point[None]))[0, self.axes]
        if not np.isfinite(normal).all():
            return None
        return Vertex(tuple(point.tolist()), np.pi, tuple(normal.tolist()), self._reach(point, normal), size, along)

    def corners(self, switches: Sequence[Switch]) -> list[Vertex]:
        """With, in the plane, the points of a smooth boundary at which a condition ends or its data switch."""
        corners, points = list(self.domain.corners), list(self._ends(switches)) if len(self.axes) == 2 else []
        others = np.reshape([*(corner.position for corner in corners), *points], (-1, len(self.axes)))
        for index, point in enumerate(points[: 8 * MOST_CHARTS], len(corners)):
            distances = np.linalg.norm(others - point, axis=1)
            if (apart := distances > SAME * self.length)[:index].all():
                corners += filter(None, [self._flat(point, float(distances[apart].min(initial=self.length)))])
        return corners

    def _ends(self, switches: Sequence[Switch]) -> Iterator[np.ndarray]:
        for place in dict.fromkeys(e.place for e in self.problem.equations if not e.place.is_interior):
            patches = [patch for patch in place.patches if patch.has_normal]
            tips = [patch.map(np.repeat([[0.0], [1.0]], patch.dimension, axis=1))[0][:, self.axes] for patch in patches]
            ends = np.reshape(tips, (-1, 2))
            # Where two pieces of one place join smoothly, nothing changes.
            yield from (end for end in ends[:1000] if (np.abs(ends - end).max(axis=1) < SAME * self.length).sum() == 1)
            for patch, own in ((patch, own) for patch in patches for own in switches if own.axis in self.axes):
                if own.axis in patch.free and patch.low[own.axis] < own.position < patch.high[own.axis]:
                    yield np.where(np.equal(self.axes, own.axis), own.position, np.take(patch.low, self.axes))


def modes_along(home: Domain, axes: Sequence[int]) -> tuple[Modes, ...]:
    modes = []
    for axis in axes:
        c = home.coordinates[axis]
        low, high = (c.low, c.high) if c.periodic else home.extent[:, axis].tolist()
        modes.append((LogModes if c.spans_decades else Modes)(axis, low, high, c.periodic))
    return tuple(modes)


def local_fields(scales: Scales, enrichments: Sequence[Enrichment], level: float, most: float) -> list[LocalField]:
    """The functions up to a level, or to one at which they number `most` for each unknown. The weights are zero."""
    problem = scales.problem
    modes = modes_along(problem.domain, [axis for axis, c in enumerate(problem.coordinates) if not c.is_space])
    depth = (1 + level) ** (len(modes) ** 0.7)  # modes in time and the parameters, for each function in space
    while level > 1 and depth * sum(own.chart.count(level) for own in scales.enrichments) > most:
        level -= 0.1
    fields = []
    for own in enrichments:
        served = np.array([c.zone == own.zone and len(c.axes) == len(problem.coordinates) for c in problem.components])
        steep = served & (scales.steepness > 0) & isinstance(own.chart, Wedge)
        charts: list[tuple[np.ndarray, Chart]] = [(served & ~steep & (scales.spatial_orders > 0), own.chart)]
        charts += [(steep, replace(own.chart, shift=1))] if isinstance(own.chart, Wedge) else []
        for which, chart in charts:
            if which.any() and (count := chart.count(level)):
                degrees = lowest_degrees([count, *[2 * (1 + level)] * len(modes)], int(1.5 * count * depth))
                degrees, spread = degrees[degrees[:, 0] < count], np.diag(scales.scale)[which]
                fields.append(LocalField(modes, degrees, spread, np.zeros(len(spread) * len(degrees)), chart))
    return fields

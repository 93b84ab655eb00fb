"""Poles just outside a shape, as closely spaced as its parts are thin.

The solution of a steady diffusion or elasticity problem continues beyond the boundary only as far as the mirror images
of the nearest corners and holes, and that sets the rate at which global polynomials converge. Fundamental solutions
outside do not mind, and their number grows only with the boundary.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pinnate.fields import Cavity, LocalField, Poles
from pinnate.solver.scales import Scales

SAMPLES = {2: (5000, 1200), 3: (16000, 3000)}  # on the boundary: where a pole may stand, and to measure sizes by
DEEPEST, SHALLOWEST = 0.2, 0.012  # of the zone's size; in space the second is four times as much


@dataclass(frozen=True, eq=False)
class Shore:
    """The boundary of one zone."""

    scales: Scales
    zone: int | None
    served: np.ndarray  # which components

    @staticmethod
    def all_of(scales: Scales) -> list["Shore"]:
        problem, shores = scales.problem, []
        if len(problem.coordinates) in SAMPLES and all(c.is_space and not c.periodic for c in problem.coordinates):
            for zone in dict.fromkeys(c.zone for c in problem.components):
                whole = [c.zone == zone and len(c.axes) == len(problem.coordinates) for c in problem.components]
                if (served := whole & (scales.spatial_orders > 0)).any() and problem.home(int(served.argmax())).shape:
                    shores.append(Shore(scales, zone, served))
        return shores

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions outside, and their depths, from the shallowest on."""
        from scipy.spatial import KDTree

        home = self.scales.problem.home(int(self.served.argmax()))
        dimensions, length = len(home.coordinates), float(np.linalg.norm(np.ptp(home.extent, axis=0)))
        (count, few), parts = SAMPLES[dimensions], [place for _, place in home.boundary_parts()]
        sizes = np.array([np.linalg.norm(np.ptp(part.sample(16)[0], axis=0)) for part in parts]) ** (dimensions - 1)
        drawn = [part.sample(int(count * size / sizes.sum())) for part, size in zip(parts, sizes, strict=True)]
        order = np.random.default_rng(0).permutation(sum(len(x) for x, _ in drawn))[:count]
        x, normal = (
            np.vstack(own)[order] - shift
            for own, shift in zip(zip(*drawn, strict=True), (home.extent[0], 0), strict=True)
        )
        # The largest balls that touch the boundary at each point, outside and inside, have these curvatures.
        outer, inner, others = np.empty(len(x)), np.empty(len(x)), x[:few]
        for rows in (slice(start, start + 500) for start in range(0, len(x), 500)):
            squares = (x[rows] ** 2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * x[rows] @ others.T
            heights = normal[rows] @ others.T - (normal[rows] * x[rows]).sum(axis=1)[:, None]
            curvatures = 2 * heights / np.maximum(squares, (1e-4 * length) ** 2)
            outer[rows], inner[rows] = curvatures.max(axis=1), -curvatures.min(axis=1)
        least = SHALLOWEST * length * (dimensions - 1) ** 2
        depths = np.maximum(1 / np.maximum(inner / 1.3, 1 / (DEEPEST * length)), least)
        depths = np.minimum(depths, np.maximum(0.75 / np.maximum(outer, 1e-300), least / 2))
        positions = x + depths[:, None] * normal
        clear = KDTree(x).query(positions)[0] > 0.7 * depths
        positions += home.extent[0]
        clear &= ~home.contains(positions)
        for own in self.scales.enrichments:  # a round hole has its multipoles
            if isinstance(own.chart, Cavity) and own.zone == self.zone and len(own.chart.frame) == own.chart.rank:
                clear &= np.abs(own.chart.radius(x + home.extent[0]) - 1) > 1e-6
        kept = np.flatnonzero(clear)[np.argsort(depths[clear], kind="stable")]
        return positions[kept], depths[kept]

    def _picked(self, density: float, most: int) -> list[int] | None:
        """Poles that are 1 / `density` of their depth apart; None if that makes more than `most`."""
        positions, depths = self._candidates
        picked, left = list[int](), np.arange(len(depths))
        while len(left) and len(picked) <= most:
            picked.append(int(left[0]))
            left = left[((positions[left] - positions[left[0]]) ** 2).sum(axis=1) > (depths[left] / density) ** 2]
        return picked if len(picked) <= most else None

    def fields(self, modes: float) -> list[LocalField]:
        """At most twice as many functions as `modes` for each component. The weights are zero."""
        scales, (positions, depths) = self.scales, self._candidates
        dimensions = positions.shape[1]
        is_system = self.served.sum() > 1 or scales.spatial_orders.max() > 2
        each, density = (2 + 2 * is_system if dimensions == 2 else 1 + 5 * is_system), 1.3 * (modes / 300) ** 0.4
        while (picked := self._picked(density, int(2 * modes / each))) is None:
            density *= 0.85
        fields = []
        for which, turns in (
            (self.served & (scales.steepness == 0), is_system),
            (self.served & (scales.steepness > 0), 0),
        ):
            if which.any() and picked and density > 0.3:
                chart = Poles(tuple(range(dimensions)), positions[picked], depths[picked], int(turns))
                degrees, spread = np.arange(len(chart))[:, None], np.diag(scales.scale)[which]
                fields.append(LocalField((), degrees, spread, np.zeros(len(spread) * len(chart)), chart))
        return fields

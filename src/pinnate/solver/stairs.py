"""Along a lone coordinate, functions for the error solve that are as fine as its points, where those gather.

They need no knowledge of what is there: a free boundary, a root at an end, or a coefficient that vanishes.
"""

from collections.abc import Mapping

import numpy as np

from pinnate.fields import LocalField, Stairs
from pinnate.geometry import Place
from pinnate.residuals import Focus
from pinnate.solver.collocation import draw_all
from pinnate.solver.correction import GRADING
from pinnate.solver.scales import Scales

LEVELS = range(4, 34)  # of halving
CELL_POINTS = 8  # the fewest in a cell that gets a function
CROWDED = 2.0  # times the points that an even spread would put there
HALO, WIDTH = 2, 1.2  # in cells


def stairs_for(scales: Scales, count: int, rng: np.random.Generator, *foci: Mapping[Place, Focus]) -> list[LocalField]:
    """For `count` points in each zone, drawn with these foci. The weights are zero."""
    problem, fields = scales.problem, []
    if len(problem.coordinates) > 1 or problem.coordinates[0].periodic or problem.data:  # they would follow noise
        return []
    reads = [read for equation in problem.equations if equation.place.is_interior for read in equation.formula.reads]
    orders = np.zeros(len(problem.components), int)
    np.maximum.at(orders, [read.component for read in reads], [read.orders[0] for read in reads])
    for zone in dict.fromkeys(component.zone for component in problem.components if component.axes):
        own = np.array([bool(component.axes) and component.zone == zone for component in problem.components])
        home = problem.home(int(own.argmax()))
        low, high = home.extent[:, 0].tolist()
        x = draw_all(problem, {home.interior: count}, rng, GRADING, *foci)[home.interior].points.x[:, 0]
        centres, widths = _cells((x - low) / (high - low)) * (high - low)
        for order in np.unique(orders[own]).tolist() if len(centres) else ():
            chart = Stairs((0,), low + centres, WIDTH * widths, high - low, order)
            spread, degrees = np.diag(scales.scale)[own & (orders == order)], np.arange(len(chart))[:, None]
            fields.append(LocalField((), degrees, spread, np.zeros(len(spread) * len(chart)), chart))
    return fields


def _cells(unit: np.ndarray) -> np.ndarray:
    """The centres and the widths of the crowded cells at each level, and of those beside them that hold points."""
    found = []
    for level in LEVELS:
        cells, counts = np.unique(np.floor(unit * 2**level), return_counts=True)
        crowded = cells[counts >= max(CELL_POINTS, CROWDED * len(unit) / 2**level)]
        beside = np.add.outer(crowded, np.arange(-HALO, HALO + 1))
        kept = cells[np.isin(cells, beside) & (counts >= CELL_POINTS / 2)]
        found.append(np.stack([kept + 0.5, np.ones(len(kept))]) / 2**level)
    return np.hstack(found)

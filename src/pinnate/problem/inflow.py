"""Refuse pure transport with nothing said where it flows in.

The part of the domain that such a face governs may be too thin for the solver to notice that it is free.
"""

from collections.abc import Sequence

import numpy as np

from pinnate.geometry import Domain
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation


def check_inflow(domain: Domain, components: Sequence[Component], equations: Sequence[Equation]) -> None:
    time = domain.time
    if (
        time is None
        or domain.shape is not None
        or any(read.at for equation in equations for read in equation.formula.reads)
    ):
        return
    patches = [patch for equation in equations if not equation.place.is_interior for patch in equation.place.patches]
    if {patch.low[time] for patch in patches if time not in patch.free} != {domain.coordinates[time].low}:
        return  # Time does not simply run forward from an initial condition.
    inside = [equation for equation in equations if equation.place.is_interior]
    for equation in inside:
        formula = equation.formula
        slopes = [read for read in formula.reads if any(read.orders)]
        carried = {read.component for read in slopes}
        others = {r.component for e in inside if e is not equation for r in e.formula.reads if any(r.orders)}
        if len(carried) != 1 or carried & others or equation.place != domain.interior:
            continue
        by_axis = dict(zip(formula.reads, formula.slopes, strict=True))
        speeds = {read.orders.index(1): by_axis[read] for read in slopes if sum(read.orders) == 1}
        if len(speeds) < len(slopes) or time not in speeds or any(speed.reads for speed in speeds.values()):
            continue
        for axis in speeds.keys() - {time}:
            c = domain.coordinates[axis]
            stated = {patch.low[axis] for patch in patches if axis not in patch.free and time in patch.free}
            if c.periodic or stated - {c.low, c.high}:
                continue
            for face, inward in ((c.low, 1), (c.high, -1)):
                x = domain.slice({axis: face}).sample(64)[0]
                with np.errstate(all="ignore"):
                    travel = inward * speeds[axis](x) / speeds[time](x) * domain.coordinates[time].length / c.length
                if face not in stated and (np.isfinite(travel) & (travel > 1e-9)).any():
                    name = components[min(carried)].unknown
                    raise equation.error(
                        f"this carries `{name}` in through {c.name} = {face:.12g}, but there is no condition there, so "
                        f"the solution is not unique. Add one, as in `{name} = 0 on {c.name} = {face:.12g}`"
                    )

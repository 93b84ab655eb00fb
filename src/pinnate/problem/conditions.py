"""Count the initial and boundary conditions, where the form of the equations fixes how many are needed.

If the equations can be solved for the highest derivative of each unknown along an axis, with coefficients that are
nowhere singular, they need as many conditions along it as those orders sum to. The count says nothing about
differential-algebraic systems, degenerate edges, delays, or data on other axes that could stand in for what is missing.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.language import Formula, Read
from pinnate.problem.declarations import Component
from pinnate.problem.equations import Equation

_GRID = 257


def check_conditions(domain: Domain, components: Sequence[Component], equations: Sequence[Equation]) -> None:
    governing = [equation for equation in equations if equation.place.is_interior]
    if (
        len(governing) != len(components)
        or any(len(component.axes) < len(domain.coordinates) for component in components)
        or any(e.place != domain.interior or any(read.at for read in e.formula.reads) for e in governing)
    ):
        return
    conditions = [equation for equation in equations if not equation.place.is_interior]
    axes = [_Axis(domain, index, components, governing, conditions) for index in range(len(domain.coordinates))]
    unusual = [axis for axis in axes if axis.has_unusual_data and (domain.shape is None or not axis.is_space)]
    for axis in sorted(axes, key=lambda axis: not domain.coordinates[axis.index].is_time):
        c = domain.coordinates[axis.index]
        if not c.periodic and (c.is_time or domain.shape is None) and all(other is axis for other in unusual):
            axis.check_count()
            axis.check_direction()


@dataclass(eq=False)
class _Axis:
    """A system with one equation for each component, seen along one coordinate."""

    domain: Domain
    index: int
    components: Sequence[Component]
    governing: list[Equation]
    conditions: list[Equation]

    @property
    def is_space(self) -> bool:
        return self.domain.coordinates[self.index].is_space

    @cached_property
    def orders(self) -> list[int]:
        orders = [0] * len(self.components)
        for read in (read for equation in self.governing for read in equation.formula.reads):
            orders[read.component] = max(orders[read.component], read.orders[self.index])
        return orders

    @cached_property
    def given(self) -> list[tuple[Equation, float | None]]:
        """Each condition, once for each position at which it holds. The position is None for one like `u(x=0)`."""
        given: list[tuple[Equation, float | None]] = []
        for equation in self.conditions:
            ends = {(patch.low[self.index], patch.high[self.index]) for patch in equation.place.patches}
            positions: list[float | None] = [low for low, high in sorted(ends) if low == high]
            if not positions and any(axis == self.index for read in equation.formula.reads for axis, _ in read.at):
                positions = [None]
            given += [(equation, position) for position in positions]
        return given

    @property
    def has_unusual_data(self) -> bool:
        """Whether the conditions here may say more than well-posed ones do, as Cauchy data on one side would."""
        c = self.domain.coordinates[self.index]
        counts = Counter(position for _, position in self.given)
        one_side = sum(self.orders) if c.is_time else sum((order + 1) // 2 for order in self.orders)
        return len(self.given) > (0 if c.periodic else sum(self.orders)) or any(
            position not in (c.low, c.high) or count > one_side for position, count in counts.items()
        )

    def check_count(self) -> None:
        c = self.domain.coordinates[self.index]
        needed, count = sum(self.orders), len(self.given)
        is_ode = sum(not other.is_parameter for other in self.domain.coordinates) == 1
        # A first-order equation needs a condition only where the flow enters, which may be nowhere.
        countable = c.is_time or is_ode or all(order >= 2 and order % 2 == 0 for order in self.orders)
        if count >= needed or not countable or not self._is_explicit():
            return
        tally = (
            f"The equations need {needed} condition{'s' * (needed > 1)} in `{c.name}` and have {count or 'none'}, "
            "so the solution is not determined."
        )
        positions = [position for _, position in self.given]
        if c.is_time:
            raise ProblemError(
                f"an initial condition is missing. {tally} Add `{self._unset()} = ... on {c.name} = {c.low:.12g}`."
            )
        end = min((c.low, c.high), key=positions.count)
        bare = "" if end in positions else f": there is no condition on {c.name} = {end:.12g}"
        raise ProblemError(
            f"a boundary condition is missing{bare}. {tally} Add one such as "
            f"`{self._unset(end)} = 0 on {c.name} = {end:.12g}`, or list `{c.name}` under `periodic`."
        )

    def _unset(self, at: float | None = None) -> str:
        """The lowest derivative that needs a condition and that none mentions."""
        conditions = [equation for equation, position in self.given if at in (None, position)]
        mentioned = {(read.component, read.orders[self.index]) for e in conditions for read in e.formula.reads}
        wanted = [(component, k) for k in range(max(self.orders)) for component, m in enumerate(self.orders) if k < m]
        component, order = next((pair for pair in wanted if pair not in mentioned), wanted[0])
        name, along = self.components[component].unknown, self.domain.coordinates[self.index].name
        return (
            name if not order else f"{name}_{along * order}" if len(along) == 1 else f"diff({name}, {along}, {order})"
        )

    @cached_property
    def _line(self) -> np.ndarray:
        """Points from end to end of this axis, away from the edges of the others, which may be singular."""
        unit = np.random.default_rng(0).uniform(0.2, 0.8, (_GRID, len(self.domain.coordinates)))
        unit[:, self.index] = np.linspace(0, 1, _GRID)
        return Domain(self.domain.coordinates).interior.patches[0].map(unit)[0]

    def _is_explicit(self) -> bool:
        """Whether the highest derivatives' coefficients form a regular matrix, and no coefficient has a pole."""
        x = self._line
        entries: dict[tuple[int, int], np.ndarray] = {}
        for row, equation in enumerate(self.governing):
            for read, slope in zip(equation.formula.reads, equation.formula.slopes, strict=True):
                if any(map(_may_have_pole, slope.coefficients(x))):
                    return False
                if read.orders[self.index] == self.orders[read.component]:
                    if slope.reads or sum(read.orders) > read.orders[self.index]:
                        return False
                    entries[row, read.component] = slope(x)
        if any(map(_may_vanish, entries.values())):
            return False
        size = len(self.components)
        if len(entries) == size:
            return len({row for row, _ in entries}) == len({column for _, column in entries}) == size
        return size <= 32 and _is_regular(entries, size)

    def check_direction(self) -> None:
        """Refuse diffusion that runs backward from the time at which its data are given."""
        c = self.domain.coordinates[self.index]
        for equation in self.governing if c.is_time else ():
            reads = equation.formula.reads
            component = reads[0].component
            starts = {at for e, at in self.given if any(read.component == component for read in e.formula.reads)}
            if any(read.component != component for read in reads) or starts not in ({c.low}, {c.high}):
                continue
            forward = 1 if starts == {c.low} else -1
            if any((forward * diffusivity < 0).all() for diffusivity in self._diffusivities(equation.formula)):
                name = self.components[component].name
                fix = f"Check the sign: heat flows as `{name}_t = D*lap({name})`, with D > 0"
                raise equation.error(
                    "this is backward diffusion, which is ill-posed: the finest ripples grow without bound. "
                    + (fix if forward > 0 else f"Give the condition at the first time, t = {c.low:.12g}, not the last")
                )

    def _diffusivities(self, formula: Formula) -> list[np.ndarray]:
        """The D of each axis, if the formula is u_t - D u_xx plus terms of lower order."""
        slopes = dict(zip(formula.reads, formula.slopes, strict=True))
        rates = [read for read in slopes if read.orders[self.index]]
        if len(rates) != 1 or sum(rates[0].orders) > 1 or any(sum(read.orders) > 2 for read in slopes):
            return []
        curvatures: list[Read] = [read for read in slopes if 2 in read.orders]
        if any(slopes[read].reads for read in rates + curvatures):
            return []
        # Only the sign matters, and a quotient could overflow.
        signs = {read: np.sign(slopes[read](self._line)) for read in rates + curvatures}
        return [-signs[read] * signs[rates[0]] for read in curvatures]


def _may_have_pole(values: np.ndarray) -> bool:
    sizes = np.sort(np.abs(values))
    return not np.isfinite(sizes).all() or sizes[-1] / 20 > sizes[3 * len(sizes) // 4]


def _may_vanish(values: np.ndarray) -> bool:
    sizes = np.abs(values)
    return not (sizes.min() > 1e-2 * sizes.max() and len(set(np.sign(values))) == 1)


def _is_regular(entries: dict[tuple[int, int], np.ndarray], size: int) -> bool:
    matrices = np.zeros((_GRID, size, size))
    for (row, column), values in entries.items():
        matrices[:, row, column] = values
    for axis in (1, 2):  # Units must not decide.
        matrices /= np.maximum(np.abs(matrices).max(axis=(0, axis), keepdims=True), 1e-300)
    determinants = np.linalg.det(matrices)
    return bool(np.abs(determinants).min() > 1e-8) and not _may_vanish(determinants)

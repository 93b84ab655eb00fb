"""Which lines, planes or surfaces of the domain show a quantity best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pinnate.geometry import Domain
from pinnate.residuals.sampling import sequence
from pinnate.results.pictures.quantities import Quantity

CURVES, SNAPSHOTS = 5, 4
_ANGLES = "theta", "phi", "θ", "φ"


@dataclass(frozen=True)
class View:
    """One axis gives curves, two a map, and three a body. A `family` of curves has an axis and positions on it."""

    domain: Domain
    axes: tuple[int, ...]
    fixed: Mapping[int, float]
    family: tuple[int, Sequence[float]] | None = None

    @property
    def names(self) -> list[str]:
        return [self.domain.coordinates[axis].name for axis in self.axes]

    @property
    def ends(self) -> np.ndarray:
        """The low and the high corner."""
        return self.domain.extent[:, self.axes]

    @property
    def proportions(self) -> float | None:
        """Width over height, if a plane should keep it: both are lengths, and it would not shrink to a sliver."""
        width, height = np.ptp(self.ends, axis=0)
        coordinates = [self.domain.coordinates[axis] for axis in self.axes]
        most = 10 if self.domain.shape is None else 30
        is_metric = all(c.is_space and c.name not in _ANGLES for c in coordinates)
        return width / height if is_metric and 1 / most <= width / height <= most else None

    @property
    def caption(self) -> str:
        middle = self.domain.extent.mean(axis=0)
        named = {k: at for k, at in sorted(self.fixed.items()) if len(self.fixed) <= 3 or at != middle[k]}
        parts = [self.position(axis, at) for axis, at in named.items()]
        parts += ["the middle of the other axes"] * (len(named) < len(self.fixed))
        return f"at {', '.join(parts)}" if parts else ""

    def position(self, axis: int, at: float) -> str:
        c = self.domain.coordinates[axis]
        digits = 3 + max(0, int(np.log10(max(abs(at), c.length) / c.length)))  # enough to tell positions apart
        return f"{c.name} = {float(f'{at:.{digits + 1}g}') if abs(at) > c.margin else 0:.12g}"

    def members(self) -> list[tuple[str, "View"]]:
        if self.family is None:
            return [("", self)]
        axis, positions = self.family
        return [(self.position(axis, at), View(self.domain, self.axes, {**self.fixed, axis: at})) for at in positions]

    def points(self, unit: np.ndarray) -> np.ndarray:
        """From (n, axes) numbers in [0, 1] to points (n, d)."""
        x, (low, high) = np.tile(self.domain.extent.mean(axis=0), (len(unit), 1)), self.ends
        x[:, list(self.fixed)] = list(self.fixed.values())
        x[:, self.axes] = np.clip(low * (1 - unit) + high * unit, low, high)
        return x


def spread(domain: Domain, axis: int, count: int) -> list[float]:
    low, high = domain.extent[:, axis]
    return np.linspace(low, high, count).tolist()


def _telling(quantity: Quantity, view: View, count: int) -> list[float]:
    """Positions along a view's last axis. They are even, unless most of the change would fall between two of them."""
    steps, across = np.linspace(0, 1, 41) ** 3, sequence(64, len(view.axes) - 1, np.random.default_rng(0))
    unit = np.column_stack([np.tile(across, (len(steps), 1)), steps.repeat(len(across))])
    values = quantity.values(view.points(unit)).reshape(len(steps), -1)
    change = np.cumsum([0, *np.nan_to_num(np.abs(np.diff(values, axis=0)), posinf=0).sum(axis=1)])
    even, (low, high) = np.linspace(0, 1, count), view.ends[:, -1]
    if not np.diff(np.interp(even, steps, change)).max() > 0.7 * change[-1] > 0:
        return spread(view.domain, view.axes[-1], count)
    offsets = np.interp(even[1:-1], 0.95 * change / change[-1] + 0.05 * steps, steps) * (high - low)
    return [low, *(min(low + float(f"{own:.2g}"), high) for own in offsets), high]


def views_of(domain: Domain, quantity: Quantity, given: Mapping[int, float]) -> list[View]:
    """The first is the one to show if there is room for no more."""
    fixed = {axis: at for axis, at in given.items() if axis in quantity.axes}
    free = [axis for axis in quantity.axes if axis not in given]
    space = tuple(axis for axis in free if domain.coordinates[axis].is_space)
    others = [axis for axis in free if axis not in space]  # time, and then the parameters
    room = (2, 1, 1, 0)[min(len(space), 3)]
    for axis in others[room:]:
        ends = domain.extent[:, axis]
        fixed[axis] = ends[1] if domain.coordinates[axis].is_time else ends.mean()
    axes = (*space, *others[:room])
    if len(space) == 2 and len(axes) == 3:
        positions = _telling(quantity, View(domain, axes, fixed), SNAPSHOTS)
        return [View(domain, space, fixed | {axes[2]: at}) for at in positions]
    if len(axes) == 2 and len(space) < 2:
        if quantity.on_boundary:
            return [View(domain, axes[1:], fixed | {axes[0]: at}) for at in spread(domain, axes[0], 2)]
        if quantity.is_error:
            return [View(domain, axes, fixed)]
        curves = View(domain, axes[:1], fixed, (axes[1], _telling(quantity, View(domain, axes, fixed), CURVES)))
        return [View(domain, axes, fixed), curves][:: 1 if domain.coordinates[axes[1]].is_time else -1]
    if len(axes) <= 2:
        return [View(domain, axes, fixed)]
    is_solid = len(space) == sum(c.is_space for c in domain.coordinates) == 3
    body = [View(domain, space, fixed)] * (is_solid and not quantity.only_inside)
    return body if quantity.on_boundary and body else _slices(domain, space, fixed) + body


def _slices(domain: Domain, space: Sequence[int], fixed: Mapping[int, float]) -> list[View]:
    """Three planes, which between them hold as many of the coordinates as they can."""
    pairs = list(zip(space[::2], space[1::2], strict=False)) if len(space) >= 6 else list(combinations(space, 2))
    if len(space) in (4, 5):
        pairs = [pairs[0], pairs[-1], (space[1], space[-2])]
    middle = {axis: well_inside(domain, axis) for axis in space}
    return [
        View(domain, pair, {k: at for k, at in middle.items() if k not in pair} | dict(fixed)) for pair in pairs[:3]
    ]


def well_inside(domain: Domain, axis: int) -> float:
    """Where to cut: the middle, unless that would miss most of the body."""
    ends = domain.extent[:, axis]
    if domain.shape is None:
        return ends.mean()
    counts, edges = np.histogram(domain.interior.sample(4000)[0][:, axis], 5, tuple(ends))
    fullest = counts.argmax()
    return ends.mean() if 2 * counts[2] > counts[fullest] else edges[fullest : fullest + 2].mean()

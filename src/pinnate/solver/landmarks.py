"""What random points would miss: where the equations' known parts switch, and where they have a narrow peak."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.geometry import Patch, Place
from pinnate.language import algebra
from pinnate.language.calculus import differentiate, replace
from pinnate.language.formula import at_points
from pinnate.language.integrals import spots_of
from pinnate.language.limits import Budget
from pinnate.language.nodes import ZERO, Node, axes_in, coordinate, walk
from pinnate.problem import Equation, Problem
from pinnate.residuals import Focus, placed

SEEKERS, JITTERS = 48, 2048
MOST_LEVELS = 64  # searched in one equation
MOST_CLOUD = 8192  # points for one place, which every draw looks at
FEW_BENDS, MOST_BENDS = 24, 2000  # of a table: that each get an input, and that each end a window of time
NARROW = 0.02  # of the axis; a wider peak is found by ordinary points
FINEST = 1e-9
STEP = 1e-6  # of an axis, for a slope


@dataclass(frozen=True)
class Peak:
    """Points on a narrow peak, and its width along each axis that it depends on."""

    x: np.ndarray
    widths: dict[int, float]


@dataclass(frozen=True)
class Switch:
    """A plane across which a known part jumps, or only has a kink."""

    axis: int
    position: float
    jumps: bool
    inside: bool  # in an equation of the interior, and not in a condition


@dataclass(frozen=True)
class Landmarks:
    peaks: list[Peak]
    switches: list[Switch]
    curves: list[tuple[list[int], np.ndarray]]  # of other jumps inside: the axes, and points on the jump


def find_landmarks(problem: Problem) -> Landmarks:
    rng, peaks, curves = np.random.default_rng(0), [], {}
    switches: dict[Switch, None] = {}
    for node, place, zones in dict.fromkeys((e.formula.node, e.place, e.zones) for e in problem.equations):
        home = problem.partition.zones[zones[0]].domain if zones else problem.domain
        known = [
            step
            for step in walk([node])
            if not (step.degree or step.has_normal or step.is_complex or step.bound or step.height)
        ]
        # Of a complex exponent, it is the real part that makes a bump.
        levels = dict.fromkeys((algebra.re(own[0]), own[1]) for step in known if step.axes and (own := _level(step)))
        levels |= {(level, "bump"): None for step in known for level in spots_of(step)}
        for patch in place.patches:
            for axis in patch.free:  # an equation that holds on only part of an axis ends in a switch
                is_shaped = (
                    home.shape is not None
                    and problem.coordinates[axis].is_space
                    and (patch.mask or not place.is_interior)
                )
                ends = set() if is_shaped else {patch.low[axis], patch.high[axis]} - set(home.extent[:, axis])
                switches |= dict.fromkeys(Switch(axis, end, True, place.is_interior) for end in sorted(ends))
            for table in (step for step in known if step.op == "table"):
                switches |= dict.fromkeys(_bends(table, patch, place.is_interior))
            for level, kind in () if patch.face else list(levels)[:MOST_LEVELS]:
                if not (axes := [axis for axis in axes_in(level) if axis in patch.free]):
                    continue
                unit, arrived = _seek(level, kind, patch, rng)
                if kind in ("jump", "kink") and len(axes) == 1:
                    c = problem.coordinates[axes[0]]
                    for position in _distinct(patch.map(unit[arrived])[0][:, axes[0]], c.length):
                        if c.low + c.margin < position < c.high - c.margin:
                            switches[Switch(axes[0], position, kind == "jump", place.is_interior)] = None
                elif kind == "jump" and place.is_interior and arrived.any():
                    curves[level] = axes, patch.map(unit[arrived])[0]
                if not (kind == "pole" and arrived.any()):
                    peaks += _peaks(known, level, patch, axes, unit[arrived] if arrived.any() else unit, rng)
    switches |= {own: None for equation in problem.equations for own in _seams(problem, equation, rng)}
    return Landmarks(peaks, list(switches), list(curves.values()))


def _seams(problem: Problem, equation: Equation, rng: np.random.Generator) -> Iterator[Switch]:
    """Where a known part of an equation of the interior does not join up smoothly at the ends of a periodic axis."""
    if not equation.place.is_interior or equation.formula.node.height:
        return
    for axis, c in ((axis, c) for axis, c in enumerate(problem.coordinates) if c.periodic):
        x = np.tile(equation.place.sample(SEEKERS)[0], (5, 1, 1))
        x[:4, :, axis] = c.low + c.length * np.array([[0], [STEP], [1 - STEP], [1]])
        parts = equation.formula.coefficients(x.reshape(-1, x.shape[2]))
        low, after, before, high, anywhere = np.reshape(parts, (len(parts), *x.shape[:2])).swapaxes(0, 1)
        size = np.abs(anywhere).max(axis=1, keepdims=True, initial=0)
        jumps = bool((np.abs(high - low) > STEP * size).any())
        if jumps or (np.abs(after - low - high + before) > 0.1 * STEP * size).any():
            yield Switch(axis, c.low, jumps, True)


def _bends(table: Node, patch: Patch, inside: bool) -> list[Switch]:
    """Where a piecewise linear table of one coordinate bends. A table that samples a smooth curve hardly does."""
    lookup, axes = table.payload, axes_in(table)
    if len(table.args) > 1 or len(axes) > 1 or axes[0] not in patch.free or lookup.smoothness > 0:
        return []
    slope = differentiate(table.args[0], axes[0], Budget())
    if not slope.is_literal or len(bends := lookup.bends(MOST_BENDS)) > FEW_BENDS and not lookup.is_rough:
        return []
    positions = (bends - replace(table.args[0], {coordinate(axes[0]): ZERO}).payload) / slope.payload
    within = positions[(patch.low[axes[0]] < positions) & (positions < patch.high[axes[0]])]
    return [Switch(axes[0], at, lookup.smoothness < 0, inside and len(within) <= FEW_BENDS) for at in within.tolist()]


def _level(step: Node) -> tuple[Node, str] | None:
    """A function that is zero, or least in size, where this step changes fastest."""
    if step.op in ("lt", "le", "min", "max"):
        return algebra.sub(*step.args), "jump" if step.is_condition else "kink"
    if step.op == "div" and step.args[1].axes:
        return step.args[1], "pole"
    if step.op == "pow" and step.args[1].is_literal and step.args[1].payload < 0:
        return step.args[0], "pole"
    if step.op in ("exp", "sech", "cosh", "tanh", "erf", "erfc", "atan"):
        return step.args[0], "bump"
    return (step.args[0], "jump" if step.op == "sign" else "kink") if step.op in ("sign", "abs") else None


def _values(steps: list[Node], patch: Patch, unit: np.ndarray) -> dict[Node, np.ndarray]:
    return at_points(steps, patch.map(unit)[0], None)


def _seek(level: Node, kind: str, patch: Patch, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method on the level from many points of the unit cube: where each ends, and whether that is a zero."""
    steps, free = walk([level]), len(patch.free)
    probes = np.vstack([np.zeros(free), 1e-11 * np.eye(free)])

    def value_and_slope(unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sides = np.where(unit > 0.5, -1.0, 1.0)
        values = _values(steps, patch, (unit + probes[:, None] * sides).reshape(-1, free))[level].reshape(free + 1, -1)
        return values[0], (values[1:] - values[0]).T * sides / 1e-11

    unit = rng.random((SEEKERS, free))
    value, slope = value_and_slope(unit)
    # A bump's argument is a pure number, and the bump is where that is of order one.
    near = 0.5 if kind == "bump" else 1e-14 * np.nanmax(np.abs(value), initial=0)
    stride = np.ones(SEEKERS)
    for _ in range(60):
        if not (going := (np.abs(value) > near) & (stride > 1e-4)).any():
            break
        move = np.nan_to_num(slope * (going * stride * value / (slope**2).sum(axis=1))[:, None], posinf=0, neginf=0)
        trial = np.clip(unit - move, 0, 1)
        new, new_slope = value_and_slope(trial)
        better = np.abs(new) < np.abs(value)
        unit[better], value[better], slope[better] = trial[better], new[better], new_slope[better]
        stride = np.where(better, np.minimum(2 * stride, 1), stride / 4)
    return unit, np.abs(value) <= max(near, 0 if kind == "bump" else 100 * near)


def _distinct(positions: np.ndarray, length: float) -> list[float]:
    ordered = np.sort(positions)
    return ordered[np.diff(ordered, prepend=-np.inf) > FINEST * length].tolist()


def _peaks(
    known: list[Node], level: Node, patch: Patch, axes: list[int], unit: np.ndarray, rng: np.random.Generator
) -> list[Peak]:
    """The peak near these points, if some known part that varies only along the level's axes has one there."""
    free = len(patch.free)
    radii = FINEST ** rng.random((JITTERS, 1))
    seeds = unit[rng.integers(len(unit), size=JITTERS)]
    near = np.clip(seeds + radii * rng.uniform(-1, 1, seeds.shape), FINEST, 1 - FINEST)
    values = _values(walk(known), patch, np.vstack([near, rng.random((JITTERS, free))]))
    tall = np.zeros(JITTERS, bool)
    for step in known:
        if step.axes and not step.axes & ~level.axes and np.isfinite(values[step]).all():
            own = np.real(values[step]).astype(float)
            away = np.abs(own - np.median(own[JITTERS:]))
            if (top := away[:JITTERS].max()) > max(
                5 * np.quantile(away[JITTERS:], 1 - NARROW), 1e-9 * np.abs(own).max()
            ):
                tall |= away[:JITTERS] > top / 3
    if tall.sum() < 4:
        return []
    widths = {}
    for axis in axes:
        column = patch.free.index(axis)
        moved = np.quantile(np.abs(near - seeds)[tall, column], 0.97)
        widths[axis] = float(max(moved, FINEST)) * (patch.high[axis] - patch.low[axis])
    # Of the points on it, those that strayed furthest from the seeds show its whole extent.
    return [Peak(patch.map(near[tall][np.argsort(-radii[tall, 0])[:200]])[0], widths)]


def _on_face(patch: Patch, peak: Peak, rng: np.random.Generator) -> np.ndarray | None:
    """Unit points of a curved patch at every distance from a peak, if that lies on it."""
    axes, widths = list(peak.widths), np.array(list(peak.widths.values()))
    assert patch.face is not None
    box = np.array([patch.low, patch.high], float)
    box[:, patch.face.space.axes] = patch.face.bounds
    if not (np.abs(np.clip(peak.x, *box) - peak.x)[:, axes] < widths).all(axis=1).any():
        return None
    unit = rng.random((JITTERS // 4, patch.dimension))
    for radius in 0.25 ** np.arange(2.0, 14):
        x, _, keep = patch.map(unit)
        distances = np.abs((x[:, None, axes] - peak.x[:: 1 + len(peak.x) // 16, axes]) / widths).max(axis=2).min(axis=1)
        if distances[best := int(np.where(keep, distances, np.inf).argmin())] < 1:
            break
        unit = np.clip(unit[best] + radius * rng.uniform(-1, 1, (32, patch.dimension)), 0, 1)
    else:
        return None
    if (distances < 1.5).mean() > 0.5 and len(unit) > 32:  # the face goes round it, and needs no more points anywhere
        return None
    near = unit[best] + 0.3 * (radius / 3) ** rng.random((JITTERS, 1)) * rng.uniform(-1, 1, (JITTERS, patch.dimension))
    others = [k for k, axis in enumerate(patch.free) if axis not in axes]
    near[:, others] = rng.random((JITTERS, len(others)))
    return 1 - np.abs(1 - np.abs(near) % 2)


def cloud(problem: Problem, place: Place, peaks: Sequence[Peak], rng: np.random.Generator) -> Focus | None:
    """Points of the place at every distance from the peaks, from their width up, with as many in each octave.

    Inside a shape, the same from its surface, so that small holes and thin parts are not starved.
    """
    parts, domains = [], [own.domain for own in problem.partition.zones if own.domain.interior == place]
    rim = domains[0].near_boundary(JITTERS * (1 + len(peaks) // 2), rng) if domains and domains[0].shape else None
    for index, patch in enumerate(place.patches):
        low, high = np.array(patch.low), np.array(patch.high)
        if rim is not None and (inside := patch.contains(rim)).any():
            parts.append((index, (rim[inside] - low) / (high - low), np.ones(inside.sum())))
        for peak in peaks:
            if patch.face:
                parts += [(index, own, np.ones(JITTERS)) for own in [_on_face(patch, peak, rng)] if own is not None]
                continue
            axes, widths = list(peak.widths), np.array(list(peak.widths.values()))
            lengths = np.array([problem.coordinates[axis].length for axis in axes])
            centres = peak.x[:, axes]
            centres = centres[(np.abs(np.clip(centres, low[axes], high[axes]) - centres) <= 3 * widths).all(axis=1)]
            if not len(centres) or not set(axes) & set(patch.free):
                continue
            x = low + (high - low) * rng.random((JITTERS, len(low)))
            reach = widths * np.maximum(0.3 * lengths / widths, 1) ** rng.uniform(-0.1, 1, (JITTERS, 1))
            x[:, axes] = centres[rng.integers(len(centres), size=JITTERS)] + reach * rng.uniform(-1, 1, reach.shape)
            free = list(patch.free)
            unit = (x - low)[:, free] / (high - low)[free]
            wraps = np.array([problem.coordinates[axis].periodic for axis in free])
            # What falls outside is mirrored back, or comes in at the other end.
            unit = np.where(wraps, unit % 1, 1 - np.abs(1 - np.abs(unit) % 2))
            parts.append((index, unit, np.ones(JITTERS)))
    if not parts:
        return None
    stride = 1 + sum(len(unit) for _, unit, _ in parts) // MOST_CLOUD
    sample = placed(place, [(index, unit[::stride], volume[::stride]) for index, unit, volume in parts])
    return Focus(sample, np.ones(len(sample))) if len(sample) else None

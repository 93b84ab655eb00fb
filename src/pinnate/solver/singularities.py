"""Which extra inputs a problem needs. Some show in the equations, and others in a residual that will not go away."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from pinnate.fields import Logarithm
from pinnate.geometry import Coordinate
from pinnate.networks import Block, Corner, Decay, Feature, Front, Onset, Ramp, Rim, Root, Soak, Spot
from pinnate.problem import Equation, Problem
from pinnate.solver.blocks import blocks
from pinnate.solver.ends import logarithms, roots_at_ends
from pinnate.solver.fronts import suspected_fronts
from pinnate.solver.frozen import operators, order_in
from pinnate.solver.landmarks import FEW_BENDS, NARROW, Landmarks, Peak, Switch
from pinnate.solver.scales import Scales
from pinnate.solver.soaks import quadric_through, shore_of, soaks

THIN = 40  # a layer this many times thinner than the domain gets its own input
NEAR = 0.05  # of each axis: the neighbourhood of a suspected point
GUILTY = 0.06  # the share of the loss in it that confirms the suspicion
MOST_FEATURES = 12


def evident_features(problem: Problem, scales: Scales, landmarks: Landmarks) -> tuple[Feature, ...]:
    decades = [
        Logarithm(a, *sorted((c.low, c.high), key=abs)) for a, c in enumerate(problem.coordinates) if c.spans_decades
    ]
    features = [
        *decades,
        *logarithms(problem, scales),
        *_layers(problem, scales),
        *roots_at_ends(problem, scales),
        *_spots(problem, landmarks.peaks),
        *_blocks(problem, scales, landmarks.switches),
        *_ramps(problem, landmarks.switches),
    ]
    features += [rim for axes, x in landmarks.curves for rim in _rims(problem, axes, x[:, axes])]
    return _distinct(features)[:MOST_FEATURES]


def suspected_features(
    problem: Problem, scales: Scales, switches: Sequence[Switch], x: np.ndarray, loss: np.ndarray
) -> tuple[Feature, ...]:
    """New features for the edges and switches around which the `loss` at the points `x` gathers."""
    coordinates, found = problem.coordinates, list(_soaks(problem, scales, x, loss))
    if len(coordinates) > 4:
        return ()
    found += suspected_fronts(problem, scales, switches, x, loss)
    marks = [{c.low, *([] if c.periodic else [c.high])} for c in coordinates]
    ends = [set(own) for own in marks]
    for patch in (patch for equation in problem.equations for patch in equation.place.patches):
        for axis in patch.free:
            ends[axis] |= {patch.low[axis], patch.high[axis]}
    for axis, own in enumerate(marks):
        own |= set([s.position for s in switches if s.axis == axis][:FEW_BENDS]) | ends[axis]
        if coordinates[axis].periodic:
            own.discard(coordinates[axis].high)

    def near(axis: int, position: float) -> np.ndarray:
        away = np.abs(x[:, axis] - position) / coordinates[axis].length
        return (np.minimum(away, 1 - away) if coordinates[axis].periodic else away) < NEAR

    for a, b in itertools.combinations(range(len(coordinates)), 2):
        if coordinates[a].is_parameter or coordinates[b].is_parameter or problem.domain.shape:
            continue
        for at in itertools.product(sorted(marks[a]), sorted(marks[b])):
            if (share := loss @ (near(a, at[0]) & near(b, at[1])) / loss.sum()) > GUILTY:
                position = dict(zip((a, b), at, strict=True))
                changes = all(at in ends[axis] for axis, at in position.items())
                made = [*_onsets(problem, scales, position, a, b), *_onsets(problem, scales, position, b, a)]
                if not (coordinates[a].is_time or coordinates[b].is_time):
                    made += _corners(problem, scales, position, changes)
                found += [(share, feature) for feature in made]
    ranked = [feature for _, feature in sorted(found, key=lambda pair: -pair[0])]
    return _distinct([*scales.features, *ranked])[len(scales.features) : MOST_FEATURES]


def takes_enrichments(problem: Problem) -> bool:
    """Whether corners get singular functions of their own, and not inputs to the network."""
    space = [c for c in problem.coordinates if c.is_space]
    orders = {_order_along(problem, axis) for axis, c in enumerate(problem.coordinates) if c.is_space}
    return (
        len(space) in (2, 3)
        and orders != {1, 2}  # the lower axis then serves as time
        and not any(c.periodic for c in space)
        and bool(problem.domain.shape or len(problem.partition) > 1 or len(space) == len(problem.coordinates) == 2)
    )


def _order_along(problem: Problem, axis: int) -> int:
    inside = (equation for equation in problem.equations if equation.place.is_interior)
    return max((read.orders[axis] for equation in inside for read in equation.formula.reads), default=0)


def cores(problem: Problem, features: Sequence[Feature]) -> list[Peak]:
    """The features as peaks to be sampled around."""
    peaks = []
    for feature in features:
        x = np.zeros((1, len(problem.coordinates)))
        x[0, list(feature.core)] = [position for position, _ in feature.core.values()]
        widths = {axis: width for axis, (_, width) in feature.core.items()}
        peaks.append(shore_of(problem, feature) if isinstance(feature, Soak) else Peak(x, widths))
    # Where two layers cross, the solution is sharp in both directions at once.
    layers = [peak for peak, feature in zip(peaks, features, strict=True) if isinstance(feature, Decay)]
    crossing = [(a, b) for a, b in itertools.combinations(layers, 2) if a.widths.keys() != b.widths.keys()]
    return peaks + [Peak(a.x + b.x, a.widths | b.widths) for a, b in crossing]


def _distinct(features: Sequence[Feature]) -> tuple[Feature, ...]:
    """Without those that repeat an earlier one's place and, to a factor of three, its size."""

    def alike(a: Feature, b: Feature) -> bool:
        if isinstance(a, Soak) and isinstance(b, Soak):  # two pieces of the boundary may lie on one surface
            return np.allclose(a.form, b.form, rtol=0, atol=1e-6 * np.abs(a.form).max())
        if isinstance(a, Front) and isinstance(b, Front):  # one may be the other's reflection
            return a.speed == b.speed and b.away(np.array([[at for _, (at, _) in sorted(a.core.items())]]))[0] < 1e-9
        if type(a) is not type(b) or isinstance(a, Block | Ramp | Rim | Root) or a.core.keys() != b.core.keys():
            return False
        slack = 2 if isinstance(a, Spot) else 1e-6
        pairs = [(*a.core[axis], *b.core[axis]) for axis in a.core]
        return all(abs(p - q) <= slack * v and 1 / 3 < v / w < 3 for p, v, q, w in pairs)

    kept: list[Feature] = []
    for feature in features:
        if not any(alike(feature, other) for other in kept):
            kept.append(feature)
    return tuple(kept)


def grows(problem: Problem, scales: Scales, time: int) -> bool:
    """Whether some equation, with its coefficients frozen, has a solution that grows a thousandfold in the time."""
    return any(root.real > 7 for terms in operators(problem, scales, {}, 0.0) for root in _roots(problem, terms, time))


def _roots(problem: Problem, terms: dict[tuple[int, int], float], axis: int) -> np.ndarray:
    """The λ for which exp(λ x / length) solves the equation along an axis."""
    length, powers = problem.coordinates[axis].length, range(order_in(terms, axis), -1, -1)
    polynomial = np.array([terms.get((axis if k else -1, k), 0.0) / length**k for k in powers])
    return np.roots(polynomial) if np.isfinite(polynomial / polynomial[0]).all() else np.zeros(0)


def _layers(problem: Problem, scales: Scales) -> Iterator[Feature]:
    """Solutions exp(λ x) of the equation with its coefficients frozen at a face, that die out fast away from it."""
    for axis, c in enumerate(problem.coordinates):
        if c.periodic or len(problem.coordinates) > 4:
            continue
        for zone, own in enumerate(problem.partition.zones):
            for position, inward in zip(
                own.domain.extent[:, axis].tolist(), (1,) if c.is_time else (1, -1), strict=False
            ):
                length = np.ptp(own.domain.extent[:, axis]) / c.length
                for terms in operators(
                    problem, scales, {axis: position}, 0.0, zone if len(problem.partition) > 1 else None
                ):
                    for root in _roots(problem, terms, axis):
                        if -inward * root.real > max(THIN / length, 0.5 * abs(root)):
                            yield Decay(axis, position, float(-c.length / root.real))


def _spots(problem: Problem, peaks: Sequence[Peak]) -> Iterator[Feature]:
    for peak in peaks:
        spread = dict(zip(peak.widths, np.ptp(peak.x[:, list(peak.widths)], axis=0), strict=True))
        along = {
            a: problem.coordinates[a] for a in peak.widths if spread[a] < 8 * NARROW * problem.coordinates[a].length
        }
        if len(along) == len(peak.widths):  # otherwise it is a slanted ridge, or several peaks
            centre = tuple(float(peak.x[:, a].min() + spread[a] / 2) for a in along)
            widths = tuple(float(max(spread[a] / 2, peak.widths[a] / 2)) for a in along)
            reach = max(c.length / width for c, width in zip(along.values(), widths, strict=True))
            yield Spot(
                tuple(along), centre, widths, tuple(c.periodic * c.length for c in along.values()), max(reach, 3)
            )


def _ramps(problem: Problem, switches: Sequence[Switch]) -> Iterator[Feature]:
    for axis, c in enumerate(problem.coordinates):
        order = _order_along(problem, axis)
        for jumps in (True, False):
            positions = sorted(s.position for s in switches if s.inside and s.axis == axis and s.jumps == jumps)
            for position, following in itertools.pairwise([*positions, math.inf]):
                # Two close ramps would have to cancel almost exactly, so the first is their difference.
                gap = following - position if following - position < NEAR * c.length else 0.0
                yield Ramp(axis, position, c.length / 2, order + (not jumps), gap, c.periodic * c.length)


def _blocks(problem: Problem, scales: Scales, switches: Sequence[Switch]) -> Iterator[Feature]:
    space = {axis: c for axis, c in enumerate(problem.coordinates) if c.is_space}
    if len(space) == 2 and len(problem.partition) == 1 and not any(c.periodic for c in space.values()):
        (a, b), (first, second) = space, space.values()
        for terms in operators(problem, scales, {}, 0.0) if switches else ():
            if (order := order_in(terms, a)) == order_in(terms, b) and order in (2, 4):
                ratio = abs(terms[a, order] / terms[b, order]) ** (1 / order)
                size = max(first.length / ratio, second.length)
                return blocks(scales, switches, (a, b), (size * ratio, size), order)
    return iter(())


def _rims(problem: Problem, axes: list[int], x: np.ndarray) -> Iterator[Feature]:
    """The plane or the quadric through the points of a jump, if it has one and does not move."""
    along, centre, sizes = [problem.coordinates[axis] for axis in axes], x.mean(axis=0), np.ptp(x, axis=0) / 2
    if len(axes) > 3 or len(x) < 20 or not sizes.all() or any(c.periodic or c.is_time for c in along):
        return
    inside = np.random.default_rng(0).uniform([c.low for c in along], [c.high for c in along], (2000, len(axes)))
    on, around = (np.insert((own - centre) / sizes, 0, 1, axis=1) for own in (x, np.vstack([inside, centre])))
    if (form := quadric_through(on)) is not None:
        level = np.einsum("ni,ij,nj->n", around, form, around)
        side = 1 if np.median(level) < 0 else -1  # the ramp rises on the smaller side
        reads = [read for e in problem.equations if e.place.is_interior for read in e.formula.reads]
        order = max(sum(read.orders[axis] for axis in axes) for read in reads)
        form *= side / max((side * level).max(), 1e-3)
        yield Rim(tuple(axes), tuple(centre.tolist()), tuple(sizes.tolist()), tuple(map(tuple, form.tolist())), order)


def _soaks(problem: Problem, scales: Scales, x: np.ndarray, loss: np.ndarray) -> Iterator[tuple[float, Feature]]:
    """For the surfaces of a shape near which the loss gathers at the start of time, with their shares of it."""
    time = problem.domain.time
    space = [axis for axis, c in enumerate(problem.coordinates) if c.is_space and not c.periodic]
    for terms in operators(problem, scales, {}, 0.0) if time is not None and problem.domain.shape else ():
        if time is not None and order_in(terms, time) == 1 and all(order_in(terms, axis) == 2 for axis in space):
            early = x[:, time] < problem.coordinates[time].low + NEAR * problem.coordinates[time].length
            made = list(soaks(problem, time, abs(terms[space[0], 2] / terms[time, 1])))
            shares = [loss @ (early & (own.depths(x) * own.depth < 4 * NEAR * own.size)) / loss.sum() for own in made]
            yield from (
                (share, own)
                for share, own in zip(shares, made, strict=True)
                if share > GUILTY / len(made) and sum(shares) > 3 * GUILTY
            )


def _inward(c: Coordinate, position: float) -> int:
    """Which way the domain lies from a face, or 0 inside."""
    return 0 if c.periodic else (position == c.low) - (position == c.high)


def _onsets(problem: Problem, scales: Scales, position: dict[int, float], time: int, axis: int) -> Iterator[Feature]:
    """If an equation diffuses along `axis` as `time` goes on. Its signs tell which way that is."""
    c, clock, start = problem.coordinates[axis], problem.coordinates[time], position[time]
    side, away = _inward(c, position[axis]), 0.01 * c.length
    soon = start + 0.01 * clock.length * _inward(clock, start)
    near, far = (operators(problem, scales, {time: soon, axis: position[axis] + k * side * away}, 0.0) for k in (1, 2))
    for terms, further in zip(near, far, strict=True):
        if not all(order_in(own, time) == 1 and order_in(own, axis) == 2 for own in (terms, further)):
            continue
        diffusivity = -terms[axis, 2] / terms[time, 1]
        period = math.copysign(clock.length, diffusivity) if clock.periodic else 0.0
        if not (duration := period or (clock.high if diffusivity > 0 else clock.low) - start) or (period and not side):
            continue
        # A flow that vanishes at a wall leaves a layer that grows as the cube root of the way along it.
        root = 3 if 1.7 < diffusivity / (-further[axis, 2] / further[time, 1]) < 2.3 else 2
        rate = abs(diffusivity) * away ** (root - 2)
        # Once diffusion has crossed the domain, the clash is forgotten.
        span = min(abs(duration), c.length**root / rate)
        depth, span = (root**2 * rate * span) ** (1 / root), math.copysign(span, duration)
        yield Onset(time, start, span, axis, position[axis], depth, c.length, side, c.periodic, period, 1 / root)


def _corners(problem: Problem, scales: Scales, position: dict[int, float], changes: bool) -> Iterator[Feature]:
    coordinates = problem.coordinates
    inward = {a: _inward(coordinates[a], at) for a, at in position.items()}
    along, across = sorted(position, key=lambda axis: abs(inward[axis]))
    if not inward[across] or scales.enrichments:
        return
    for terms in operators(problem, scales, position, 0.02):
        if (order := order_in(terms, along)) == order_in(terms, across) >= 2:
            ratio = abs(terms[along, order] / terms[across, order]) ** (1 / order)
            size = max(coordinates[along].length / ratio, coordinates[across].length)
            lengths = size * ratio * (inward[along] or 1), size * inward[across]
            loose = not any(_states_value(equation, position) for equation in problem.equations)
            power = 0.5 if changes and not inward[along] and not loose else 1.0
            period = coordinates[along].periodic * coordinates[along].length
            yield Corner((along, across), (position[along], position[across]), lengths, power, period, loose)


def _states_value(equation: Equation, position: dict[int, float]) -> bool:
    """Whether it holds on a face through this edge or point, and has no derivative."""
    return not any(any(read.orders) for read in equation.formula.reads) and any(
        not position.keys() <= set(patch.free)
        and all(patch.low[a] <= at <= patch.high[a] for a, at in position.items())
        for patch in equation.place.patches
    )

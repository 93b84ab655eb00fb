"""The linear field in which the error is sought."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pinnate.fields import Field, LocalField, SpectralField, Sum, lowest_degrees
from pinnate.geometry import Patch
from pinnate.problem import Problem
from pinnate.residuals import Points
from pinnate.solver.dispersion import Dispersion
from pinnate.solver.enrichment import local_fields, modes_along
from pinnate.solver.plan import kind_of
from pinnate.solver.poles import Shore
from pinnate.solver.scales import Scales
from pinnate.solver.start import constants_field, networks_of

LINES, LINE_POINTS = 8, 512
LEAST_REACH = 6.0  # no axis is taken for constant: the error may vary along it although the answer so far does not

Reach = dict[int | None, np.ndarray]


def error_basis(
    problem: Problem,
    network: Sum,
    scales: Scales,
    reach: Reach,
    modes: int,
    tangents: int,
    shores: Sequence[Shore] = (),
    waves: Dispersion | None = None,
) -> Sum:
    """The networks' tangent features, which follow sharp fronts, and `modes` global ones, which are exact for smooth
    errors and owe nothing to the network. Its weights are zero."""
    parts: list[Field] = []
    for part in networks_of(network):
        inputs, outputs = part.inputs, len(part.spread)
        own = reach[problem.components[int(part.feeds.argmax())].zone][list(inputs.axes)].tolist()
        count = modes if len(own) == len(problem.coordinates) else min(modes // 3 + 12, 60 ** len(own))
        degrees, along = lowest_degrees(own, count), modes_along(problem.home(int(part.feeds.argmax())), inputs.axes)
        degrees = waves.sheared(degrees) if waves and len(own) == len(problem.coordinates) else degrees
        spread = (part.spread != 0) * scales.scale
        tangent = part.tangent(tangents)
        parts += [tangent] * (len(tangent.weights) <= tangents)
        parts.append(SpectralField(along, degrees, spread, np.zeros(outputs * len(degrees))))
    parts += local_fields(scales, scales.enrichments, 1.3 + modes**0.5 / 7, 2 * modes)
    parts += [own for shore in shores for own in shore.fields(modes)]
    return Sum((*parts, *constants_field(scales, 0 * scales.offset)))


def reach_of(problem: Problem, field: Field, scales: Scales, level: float, rng: np.random.Generator) -> Reach:
    """For each zone and axis, how many modes it takes to resolve the field and what drives it, down to `level`."""
    smooth = Sum(tuple(part for part in Sum.of(field).parts if not isinstance(part, LocalField)))
    reaches = {}
    for zone in dict.fromkeys(component.zone for component in problem.components if component.axes):
        own = [k for k, component in enumerate(problem.components) if component.zone == zone]
        largest = max(problem.home(own[0]).interior.patches, key=lambda patch: patch.share)
        reach = _reach(problem, largest, lambda p, own=own: smooth.values(p.x).T[own], level, rng)  # type: ignore[misc]
        for equation in (e for e in problem.equations if zone is None or e.zones == (zone,)):
            for patch in () if equation.formula.node.height else equation.place.patches[:8]:
                driving = _reach(problem, patch, partial(scales.imbalance, equation.formula), max(level, 1e-4), rng)
                if driving.max() < 0.8 * LINE_POINTS:  # no number of modes resolves a jump
                    reach = np.maximum(reach, driving)
        reaches[zone] = reach + LEAST_REACH
    return reaches


def waves_of(problem: Problem, scales: Scales, tol: float) -> Dispersion | None:
    """The problem's dispersion, if it starts from a kink or a jump that matters at this tolerance."""
    if (waves := Dispersion.of(problem, scales)) is None:
        return None
    level = float(np.clip(tol, 1e-8, 1e-3))
    for equation in (e for e in problem.equations if kind_of(problem, e.place) == "initial"):
        start, patch = partial(scales.imbalance, equation.formula), equation.place.patches[0]
        coarse, fine = (_reach(problem, patch, start, own, np.random.default_rng(0)) for own in (level, 1e-3 * level))
        # A smooth function takes at most twice the modes for three more digits.
        if fine.max() > min(3 * (coarse.max() + LEAST_REACH), 0.8 * LINE_POINTS):
            return waves
    return None


def _reach(
    problem: Problem, patch: Patch, function: Callable[[Points], np.ndarray], level: float, rng: np.random.Generator
) -> np.ndarray:
    reach = np.zeros(len(problem.coordinates))
    count = LINE_POINTS if len(patch.free) <= 3 else 64
    spectra, spans = {}, np.ones(len(reach))
    for column, axis in enumerate(patch.free):
        unit = np.repeat(rng.random((LINES, 1, patch.dimension)), count, axis=1)
        steps = (np.arange(count) + 0.5) / count
        periodic = problem.coordinates[axis].periodic
        unit[..., column] = steps
        if problem.coordinates[axis].spans_decades:
            low, high = patch.low[axis], patch.high[axis]
            unit[..., column] = low * ((high / low) ** ((1 - np.cos(np.pi * steps)) / 2) - 1) / (high - low)
        elif patch.mask is None and not periodic:
            unit[..., column] = (1 - np.cos(np.pi * steps)) / 2
        elif patch.mask is not None:  # the field means nothing outside, so each line is cut to its longest chord
            start, length = _chords(patch.map(unit.reshape(-1, patch.dimension))[2].reshape(LINES, count))
            unit[..., column], periodic = start + length * (1 - np.cos(np.pi * steps)) / 2, False
            unit, spans[axis] = (
                unit[np.where(length[:, 0] > 0, np.arange(LINES), length.argmax())],
                max(length.max(), 0.05),
            )
        x, normal, _ = patch.map(unit.reshape(-1, patch.dimension))
        lines = np.nan_to_num(function(Points(x, normal)), posinf=0, neginf=0).reshape(-1, LINES, count)
        # A Chebyshev series is the Fourier series of the mirrored line. A wave takes two modes.
        waves = np.abs(
            np.fft.rfft(lines if periodic else np.concatenate([lines, lines[..., ::-1]], axis=-1), norm="forward")
        )
        spectra[axis] = np.repeat(waves.mean(axis=1)[:, 1:], 1 + periodic, axis=1), np.abs(lines).max(axis=(1, 2))
    for axis, (spectrum, size) in spectra.items():
        peak = np.max([own.max(axis=1) for own, _ in spectra.values()], axis=0)
        above = (spectrum > np.maximum(level * peak, 1e-13 * size)[:, None]).any(axis=0)
        reach[axis] = np.flatnonzero(above)[-1] + 1 if above.any() else 0
    return reach / np.sqrt(spans)


def _chords(inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, where its longest run starts and how long that is, as shares of the row and in columns."""
    index = np.arange(inside.shape[1])
    runs = index - np.maximum.accumulate(np.where(inside, -1, index), axis=1)
    lengths, ends = runs.max(axis=1, keepdims=True), runs.argmax(axis=1)[:, None]
    return (ends - lengths + 1.5) / len(index), np.maximum(lengths - 1, 0) / len(index)

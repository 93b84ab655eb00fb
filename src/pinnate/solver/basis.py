"""The linear field in which the error is sought."""

from collections.abc import Callable
from functools import partial

import numpy as np

from pinnate.fields import Field, Modes, SpectralField, Sum, lowest_degrees
from pinnate.geometry import Patch
from pinnate.problem import Problem
from pinnate.residuals import Points
from pinnate.solver.scales import Scales
from pinnate.solver.start import networks_of

LINES, LINE_POINTS = 8, 512
LEAST_REACH = 6.0  # no axis is taken for constant: the error may vary along it although the answer so far does not


def error_basis(problem: Problem, network: Sum, scales: Scales, reach: np.ndarray, modes: int, tangents: int) -> Sum:
    """The networks' tangent features, which follow sharp fronts, and `modes` global ones, which are exact for smooth
    errors and owe nothing to the network. Its weights are zero."""
    parts: list[Field] = []
    networks = networks_of(network)
    for part in networks:
        axes, outputs = part.inputs.axes, len(part.spread)
        degrees = lowest_degrees(
            reach[list(axes)].tolist(), modes if len(axes) == len(reach) else min(modes, 100 ** len(axes))
        )
        along = tuple(Modes(a, c.low, c.high, c.periodic) for a, c in enumerate(problem.coordinates) if a in axes)
        spread = (part.spread != 0) * scales.scale
        tangent = part.tangent(tangents)
        parts += [tangent] * (len(tangent.weights) <= tangents)
        parts.append(SpectralField(along, degrees, spread, np.zeros(outputs * len(degrees))))
    return Sum(tuple(parts))


def reach_of(problem: Problem, field: Field, scales: Scales, level: float, rng: np.random.Generator) -> np.ndarray:
    """For each axis, how many modes it takes to resolve the field and what drives it, down to `level`."""
    reach = _reach(problem, problem.domain.interior.patches[0], lambda p: field.values(p.x).T, level, rng)
    for equation in problem.equations:
        for patch in equation.place.patches[:8]:
            driving = _reach(problem, patch, partial(scales.imbalance, equation.formula), max(level, 1e-4), rng)
            if driving.max() < 0.8 * LINE_POINTS:  # no number of modes resolves a jump
                reach = np.maximum(reach, driving)
    return reach + LEAST_REACH


def _reach(
    problem: Problem, patch: Patch, function: Callable[[Points], np.ndarray], level: float, rng: np.random.Generator
) -> np.ndarray:
    reach = np.zeros(len(problem.coordinates))
    count = LINE_POINTS if len(patch.free) <= 3 else 64
    spectra = {}
    for column, axis in enumerate(patch.free):
        unit = np.repeat(rng.random((LINES, 1, len(patch.free))), count, axis=1)
        steps = (np.arange(count) + 0.5) / count
        periodic = problem.coordinates[axis].periodic
        unit[..., column] = steps if periodic else (1 - np.cos(np.pi * steps)) / 2
        x, normal, _ = patch.map(unit.reshape(-1, len(patch.free)))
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
    return reach

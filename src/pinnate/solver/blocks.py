"""Inputs for a source that ends at corners, where two planes that it switches across meet."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pinnate.language import Formula
from pinnate.networks import Block, Streams
from pinnate.residuals import Points
from pinnate.solver.landmarks import FEW_BENDS, Switch
from pinnate.solver.scales import Scales

SAMPLES = 16  # of time and the parameters
NUDGE = 1e-7  # of an axis


def blocks(
    scales: Scales, switches: Sequence[Switch], axes: tuple[int, int], lengths: tuple[float, float], order: int
) -> Iterator[Block]:
    """One for each set of corners whose strengths vary alike in time."""
    problem = scales.problem
    planes = [sorted({s.position for s in switches if s.axis == axis and s.inside and s.jumps}) for axis in axes]
    if not (crossings := list(itertools.product(*(own[:FEW_BENDS] for own in planes)))):
        return
    inside = problem.domain.interior.sample(256)[0]
    sets: dict[tuple[float, ...], list[tuple[float, float, float]]] = {}
    for number, equation in enumerate(problem.equations):
        if equation.place == problem.domain.interior and not equation.formula.node.height:
            for (a, b), own in zip(
                crossings, _strengths(scales, equation.formula, axes, crossings, inside), strict=True
            ):
                if strongest := float(own[np.abs(own).argmax()]):
                    sets.setdefault((number, *np.round(own / strongest, 2).tolist()), []).append((a, b, strongest))
    for corners in sets.values():
        block = Block(axes, tuple(corners), lengths, order)
        size = float(np.abs(block.jets(inside, Streams.value_only(inside.shape[1]))).max())
        yield replace(block, corners=tuple((a, b, strength / size) for a, b, strength in corners))


def _strengths(
    scales: Scales, formula: Formula, axes: tuple[int, int], crossings: list[tuple[float, ...]], inside: np.ndarray
) -> np.ndarray:
    """The mixed differences of the source round each crossing, in the shape (crossings, samples)."""
    sides = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    x = np.tile(inside[:SAMPLES], (len(crossings), len(sides), 1, 1))
    x[..., axes] = (np.array(crossings)[:, None] + NUDGE * np.ptp(inside[:, axes], axis=0) * sides)[:, :, None]
    values = np.nan_to_num(scales.imbalance(formula, Points(x.reshape(-1, x.shape[3])))).reshape(x.shape[:3])
    mixed = np.einsum("k,cks->cs", sides.prod(axis=1), values)
    return np.where(np.abs(mixed) > 1e-3 * np.ptp(values, axis=1).max(), mixed, 0)

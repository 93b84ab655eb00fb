"""From what an error solve finds, and what it leaves, to an estimate. docs/method.md gives the reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.fields import SpectralField, Sum
from pinnate.language.nodes import walk
from pinnate.optimizers import Iterate
from pinnate.problem import Problem
from pinnate.residuals import Residuals
from pinnate.solver.scales import CONDITION_WEIGHT, Scales
from pinnate.solver.windows import time_axis

# The leftover is rough and the weakest mode is smooth, so only a share of the worst case counts. It is smaller past a
# gain of ten, which comes from a few unstable modes that the basis has resolved.
WORST_SHARES, PLAIN_GAIN = (0.03, 0.12), 10
IMPULSE_SHARE = 0.4  # most of a rough kick cancels
WAVE_SHARE = 0.7  # less of it does where the oscillation is known to be there
SWITCHES = "lt", "le", "sign", "min", "max"
MOST_BEND = 0.02  # of the residual
EARLY = 0.1  # of the span of time
ROUGH = 10.0  # a spatial wavenumber, in the axis's own rate, below which nothing is left unresolved


@dataclass(frozen=True)
class Evidence:
    """L2 norms for one quantity, in its own units."""

    found: float  # the correction
    noise: float  # how far other points would move it
    worst: float  # the error if all the leftover residual lay along the weakest mode
    gain: float
    mismatch: float  # which a wave carries inside undamped
    impulse: float
    smooth: bool  # whether the linearised equations tell the truth over the length of the correction

    @property
    def hidden(self) -> float:
        """The error that the correction may not account for."""
        if not self.smooth:  # Newton's step to a triple root goes a third of the way
            return math.hypot(self.noise, self.worst, self.mismatch, self.impulse, 3 * self.found)
        return math.hypot(
            self.noise, max(worst_share(self.gain) * self.worst, self.mismatch, IMPULSE_SHARE * self.impulse)
        )

    @property
    def cautious(self) -> float:
        """The error on which convergence is decided."""
        return math.hypot(self.found, self.hidden)

    @property
    def error(self) -> float:
        """The likeliest error, which is reported."""
        likely = max(WORST_SHARES[0] * self.worst, self.mismatch, IMPULSE_SHARE * self.impulse)
        return math.hypot(self.found, self.noise, likely) if self.smooth else self.cautious


def worst_share(gain: float) -> float:
    return float(np.clip(WORST_SHARES[1] * PLAIN_GAIN / gain, *WORST_SHARES))


def is_smooth(residuals: Residuals, start: Iterate, moves: Sequence[np.ndarray], pull: float) -> bool:
    """Whether no switch depends on the unknowns, and the residual is close to linear along each move from `start`.

    `pull` is the residual that would move the solution as far as the data do.
    """
    formulas = [term.formula for term in residuals.loss.terms if not term.formula.linear]
    if any(node.degree and node.op in SWITCHES for formula in formulas for node in walk([formula.node])):
        return False
    if not formulas or (size := residuals.mean_size(start.residual) + pull) < 1e-10:
        return True
    ends = ([residuals.residual(start.weights + share * move) for share in (0.5, 1)] for move in moves)
    return all(residuals.mean_size(start.residual - 2 * half + whole) < MOST_BEND * size for half, whole in ends)


def mismatch(residuals: Residuals, residual: np.ndarray, along: int | None = None) -> float:
    """By how much, in the unknowns' scales, stated values are missed: anywhere, or on faces `along` an axis."""
    loss = 0.0
    for place, rows in residuals.by_place(residual).items():
        if along is not None and (place.is_interior or all(along not in patch.free for patch in place.patches)):
            continue
        for term, row in zip(residuals.loss.kernels[place].terms, rows, strict=True):
            if not any(any(read.orders) for read in term.formula.reads):
                loss += sum_of_squares(row) / (1 if place.is_interior else CONDITION_WEIGHT**2)
    return math.sqrt(loss)


def impulse(problem: Problem, scales: Scales, basis: Sum, residuals: Residuals, residual: np.ndarray) -> float:
    """The size, in the unknowns' scales, of the fast oscillation that the early residual could have cancelled.

    Least squares is rid of an oscillation that its basis cannot follow by one short kick. That costs little residual,
    and the basis cannot see the error that it leaves. Dividing the kick by the equation's inertia and damping can.
    """
    axis = time_axis(problem) if problem.domain.time is None else problem.domain.time
    if axis is None:
        return 0.0
    time, kicks = problem.coordinates[axis], [0.0]
    spectral = [part for part in basis.parts if type(part) is SpectralField]
    degrees = [int(p.degrees[:, k].max()) for p in spectral for k, m in enumerate(p.modes) if m.axis == axis]
    frequency = 1 + max(degrees, default=0)
    for place, rows in residuals.by_place(residual).items():
        sample = residuals.samples[place]
        early = sample.points.x[:, axis] < time.low + EARLY * time.length
        for term, row in zip(residuals.loss.kernels[place].terms, rows, strict=True):
            reads = term.formula.reads
            lead = max(reads, key=lambda read: read.orders[axis])
            if not (place.is_interior and (order := lead.orders[axis]) and early.any()):
                continue
            inertia, damping = np.zeros((2, len(reads)))
            for k, read in enumerate(reads):
                spatial = sum(read.orders) - read.orders[axis]
                damps = read.orders[axis] == order - 1 and read.component == lead.component and spatial % 2 == 0
                size = float(frequency) ** (order - 1) * ROUGH**spatial
                inertia[k], damping[k] = size * (read.orders[axis] == order), size * damps
            points = sample.points[early]
            slopes = scales.slopes(term.formula, points) * term.factor(points)
            resistance, kick = (inertia + damping) @ slopes, np.abs(row[early]) * np.sqrt(sample.volume[early])
            kicks.append(2 * float(np.sum(kick / resistance, where=resistance > 0)))
            if np.median((inertia - damping) @ slopes) > 0:  # undamped, so a face that shakes kicks at each crossing
                kicks.append(math.sqrt(frequency) * mismatch(residuals, residual, axis))
    return max(kicks)

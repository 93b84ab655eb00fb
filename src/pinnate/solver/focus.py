"""Where the next points should go."""

import numpy as np

from pinnate.geometry import Place
from pinnate.residuals import Focus, Residuals
from pinnate.solver.scales import Scales

STEEPNESS_POWER = 1.5  # above one, a thin front outweighs the wide slopes around it


def focus_on(residuals: Residuals, residual: np.ndarray, weights: np.ndarray, scales: Scales) -> dict[Place, Focus]:
    """Ask for points where the residual is large, and where the field is steep.

    The residual alone would let go of a front as soon as it is fitted, and the front would then drift between points.
    """
    focus = {}
    for place, rows in residuals.by_place(residual).items():
        sample = residuals.samples[place]
        with np.errstate(all="ignore"):
            needs = [np.sqrt((rows.astype(float) ** 2).sum(axis=0) / sample.volume)]
            if place.is_interior:
                needs.append(_steepness(residuals, place, weights, scales))
            shares = [np.nan_to_num(need / (need @ sample.volume), posinf=0) for need in needs]
        focus[place] = Focus(sample, np.sum(shares, axis=0))
    return focus


def _steepness(residuals: Residuals, place: Place, weights: np.ndarray, scales: Scales) -> np.ndarray:
    """A power of the local wavenumber, as the equations' own derivatives show it."""
    sample, reader = residuals.samples[place], residuals.loss.kernels[place].reader
    steepness = np.zeros(len(sample))
    for chunk, reads in residuals.reads(place, weights):
        for formula, values in zip(reader.formulas, reads, strict=True):
            sizes = scales.sizes(formula.reads, sample.points[chunk])
            for read, value, size in zip(formula.reads, values, sizes, strict=True):
                if (order := sum(read.orders)) and value.ndim == 1:
                    steepness[chunk] += np.abs(value / size) ** (STEEPNESS_POWER / order)
    return steepness

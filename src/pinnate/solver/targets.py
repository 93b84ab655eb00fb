"""The quantities whose error is reported, and the norm in which it is."""

from collections.abc import Mapping, Sequence

import numpy as np

from pinnate.errors import ProblemError
from pinnate.fields import Field
from pinnate.problem import Problem
from pinnate.residuals import Reader, Sample
from pinnate.solver.scales import FLAT, Scales, rms


class Targets:
    """Every unknown, and the expressions in a table of tolerances. `tol` holds those that are promised."""

    def __init__(self, problem: Problem, tol: float | Mapping[str, float]) -> None:
        self.tol = dict(tol) if isinstance(tol, Mapping) else dict.fromkeys(problem.unknowns, tol)
        self.formulas = {}
        for name in dict.fromkeys([*problem.unknowns, *self.tol]):
            try:
                self.formulas[name] = list(problem.formulas(name).flat)
            except ProblemError as error:
                raise ProblemError(f"[solver] tol: {error}") from None
            if not any(formula.reads for formula in self.formulas[name]):
                raise ProblemError(f"[solver] tol: `{name}` holds no unknown, so it has no error to bound.")
        self._reader = Reader([formula for formulas in self.formulas.values() for formula in formulas])

    def shortfall(self, errors: Mapping[str, float]) -> float:
        """The largest ratio of an error to its tolerance."""
        return max(np.nan_to_num(errors[name] / tol, nan=np.inf, posinf=np.inf) for name, tol in self.tol.items())

    def values(
        self, field: Field, basis: Field, changes: Sequence[np.ndarray], sample: Sample
    ) -> list[dict[str, np.ndarray]]:
        """For each change of the basis's weights, each target's values on `field + basis`, as (entries, points)."""
        stops = np.cumsum([len(formulas) for formulas in self.formulas.values()])
        values = self._reader.evaluate_each(basis, changes, sample.points, field)
        return [dict(zip(self.formulas, np.split(own, stops[:-1]), strict=True)) for own in values]

    def natural_scale(self, name: str, scales: Scales, sample: Sample) -> float:
        return max(
            rms(scales.slopes(f, sample.points).sum(axis=0), sample.volume) for f in self.formulas[name] if f.reads
        )


def norm(values: np.ndarray, sample: Sample) -> float:
    """The L2 norm of values in the shape (entries, points); infinite if any is not finite."""
    return rms(values, sample.volume) if np.isfinite(values).all() else np.inf


def yardstick(values: np.ndarray, error: float, natural: float, sample: Sample) -> float:
    """What an error is measured against: the variation about the mean, or the natural scale of what is constant."""
    with np.errstate(all="ignore"):
        variation = norm(values - values @ sample.volume[:, None], sample)
    rounding = 1e-13 * norm(values, sample)
    # However small a variation is, it counts once it stands clear of the error.
    return natural if variation < FLAT * natural and variation <= max(3 * error, rounding) else max(variation, 1e-300)

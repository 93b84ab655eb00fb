"""The quantities whose error is reported, and the norm in which it is."""

from collections.abc import Mapping, Sequence

import numpy as np

from pinnate.errors import ProblemError
from pinnate.fields import Field
from pinnate.problem import Problem
from pinnate.residuals import Reader, Sample
from pinnate.solver.balance import FLAT, ROUNDING, natural_size
from pinnate.solver.scales import Scales, mean_size, probe, rms


class Targets:
    """Every unknown and constant, and the expressions in a table of tolerances. `tol` holds those that are promised,
    and `components` what they read.
    """

    def __init__(
        self, problem: Problem, tol: float | Mapping[str, float], floors: Mapping[str, float] | None = None
    ) -> None:
        self.floors = floors or {}  # under the yardsticks, for a window of time in which little happens
        self.tol = dict(tol) if isinstance(tol, Mapping) else dict.fromkeys(problem.unknowns, tol)
        self.constants = {own.name: own.index for own in problem.constants}
        self.tol = dict.fromkeys(self.constants, min(self.tol.values())) | self.tol
        self.formulas = {}
        for name in dict.fromkeys([*problem.unknowns, *self.tol]):
            try:
                self.formulas[name] = list(problem.formulas(name).flat)
            except ProblemError as error:
                raise ProblemError(f"[solver] tol: {error}") from None
            if not any(formula.reads for formula in self.formulas[name]):
                raise ProblemError(f"[solver] tol: `{name}` holds no unknown, so it has no error to bound.")
        self.components = {read.component for name in self.tol for f in self.formulas[name] for read in f.reads}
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
        formulas = [formula for formula in self.formulas[name] if formula.reads]
        return max(
            mean_size(scales.slopes(formula, sample.points, True).sum(axis=0), sample.volume) for formula in formulas
        )

    def yardstick(self, name: str, values: np.ndarray, error: float, scales: Scales, sample: Sample) -> float:
        """What an error is measured against: the variation about the mean, or the natural scale of what is constant.

        `scales` are those measured on the solution. A first guess of them could make any error look small.
        """
        natural = self.natural_scale(name, scales, sample)
        if name in self.constants:
            natural = natural_size(scales, self.constants[name], probe(scales.problem)) or natural
        # What is one number, such as a constant or an integral, is measured against its own size.
        is_number = not any(formula.node.axes for formula in self.formulas[name])
        variation = norm(values if is_number else values - values @ sample.volume[:, None], sample)
        # However small a variation is, it counts once it stands clear of the error and of rounding.
        flat = variation < FLAT * natural and variation <= max(3 * error, ROUNDING * norm(values, sample))
        return max(natural if flat else variation, self.floors.get(name, 1e-300))


def norm(values: np.ndarray, sample: Sample) -> float:
    """The L2 norm of values in the shape (entries, points); infinite if any is not finite."""
    return rms(values, sample.volume) if np.isfinite(values).all() else np.inf

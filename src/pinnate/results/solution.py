"""The answer to a problem."""

import dataclasses
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pinnate.cores import own_threads
from pinnate.errors import ProblemError
from pinnate.fields import Field
from pinnate.language.source import did_you_mean
from pinnate.problem import Problem, Settings
from pinnate.problem.values import reads_outside
from pinnate.residuals import Points, Reader
from pinnate.results import storage

BLOCK = 1 << 16  # points at a time, so that memory beyond the result does not grow with them


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """A solved field, and what is known of its accuracy.

    `error_estimate` is, for each unknown, the L2 norm of its error over the L2 norm of its variation about its mean.
    `history` has one dict for each logged step, each error estimate and each change of plan.
    """

    problem: Problem
    field: Field
    status: str
    message: str
    error_estimate: dict[str, float]
    history: list[dict[str, Any]]
    seconds: float
    settings: Settings
    found: dict[str, float] = dataclasses.field(default_factory=dict)
    found_error: dict[str, float] = dataclasses.field(default_factory=dict)

    def __repr__(self) -> str:
        errors = ", ".join(f"{name} {error:.1e}" for name, error in self.error_estimate.items())
        return f"<Solution: {self.status} in {self.seconds:.1f} s; estimated error {errors}>"

    def evaluate(self, expression: str, /, **at: ArrayLike) -> np.ndarray:
        """Any expression of the problem's language at the given coordinates, which broadcast; NaN outside the domain.

        A vector or a matrix adds its own axes after those of the points. A coordinate that the expression does not
        depend on may be left out.
        """
        formulas, domain = self.problem.formulas(expression), self.problem.domain
        columns = self._columns(expression, formulas, at)
        reader, shape = Reader(list(formulas.flat)), columns[0].shape
        result = np.full((columns[0].size, formulas.size), np.nan, complex if reader.is_complex else float)
        with_normal = any(formula.node.has_normal for formula in formulas.flat)
        with own_threads(with_scipy=False):
            for start in range(0, len(result), BLOCK):
                x = np.stack([column.flat[start : start + BLOCK] for column in columns], axis=1)
                points = Points(x, domain.normal(x) if with_normal else None)
                inside, block = domain.contains(x), result[start : start + BLOCK]
                block[inside] = reader.evaluate(self.field, points[inside]).T
                for column, formula in zip(block.T, formulas.flat, strict=True):
                    column[reads_outside(domain, formula, x, points.normal)] = np.nan
        return result.reshape(shape + formulas.shape)[()]

    def _columns(self, expression: str, formulas: np.ndarray, at: dict[str, ArrayLike]) -> tuple[np.ndarray, ...]:
        names = [c.name for c in self.problem.coordinates]
        for name in at.keys() - names:
            raise ProblemError(
                f"`{name}` is not a coordinate.{did_you_mean(name, names)} The problem has {', '.join(names)}."
            )
        columns = []
        for axis, c in enumerate(self.problem.coordinates):
            if c.name not in at and any(f.node.axes >> axis & 1 or f.node.has_normal for f in formulas.flat):
                raise ProblemError(f"`{expression}` depends on {c.name}: give it a value from {c.low:g} to {c.high:g}.")
            try:
                columns.append(np.asarray(at.get(c.name, c.low)).astype(float, casting="same_kind", copy=False))
            except (TypeError, ValueError):
                raise ProblemError(f"The values of {c.name} must be real numbers.") from None
        try:
            return np.broadcast_arrays(*columns)
        except ValueError:
            shapes = ", ".join(f"{name} {column.shape}" for name, column in zip(names, columns, strict=True))
            raise ProblemError(
                f"The coordinates' shapes do not broadcast: {shapes}. For a grid, use `x[:, None]`."
            ) from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.pinn` file. If that fails, any file that was there stays whole."""
        plain = {name: getattr(self, name) for name in _PLAIN}
        settings = self.settings.model_dump(exclude_unset=True)
        storage.write(path, {"problem": self.problem.to_dict(), "settings": settings, **plain}, self.field)


_PLAIN = "status", "message", "error_estimate", "history", "seconds", "found", "found_error"


def load(path: str | os.PathLike[str]) -> Solution:
    """Read a file that `Solution.save` or `pinnate solve` wrote. It runs no code from the file."""
    with storage.reading(path) as (record, stored):
        problem, settings = Problem.from_dict(record["problem"]), Settings(**record["settings"])
        solution = Solution(problem, stored, settings=settings, **{name: record[name] for name in _PLAIN})
        # A field that does not fit its problem should fail here, and not at some later use.
        solution.evaluate(problem.unknowns[0], **{c.name: c.low for c in problem.coordinates})
        return solution


class NotConverged(RuntimeError):
    """The solve ended short of its tolerance. `solution` holds the best result so far."""

    def __init__(self, solution: Solution) -> None:
        super().__init__(solution)
        self.solution = solution

    def __str__(self) -> str:
        return f"{self.solution.status}: {self.solution.message}"

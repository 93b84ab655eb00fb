"""What a study measures a trained network against. Each yardstick says what it is, and none corrects the network."""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from pinnate.arrays import sum_of_squares
from pinnate.errors import ProblemError
from pinnate.fields import Field
from pinnate.problem import Problem
from pinnate.residuals import Loss, Points, Reader, draw
from pinnate.results import Solution
from pinnate.solver.balance import estimate_scales
from pinnate.solver.collocation import draw_all, point_counts
from pinnate.solver.scales import scaled_terms

POINTS = 10_000
GRID = 100
OVERALL = "(overall)"  # the key of the one figure that ranks a network; in brackets, to differ from any unknown


class Yardstick(Protocol):
    name: str  # for the head of a column
    meaning: str  # a sentence for under the table
    numbers: np.ndarray  # they change whenever its verdicts would

    def __call__(self, field: Field) -> dict[str, float]: ...

    def values(self, field: Field) -> np.ndarray:
        """What is kept of a field to draw it, in the shape (quantities, points)."""


def physics_of(problem: Problem) -> dict[str, Any]:
    return {key: value for key, value in problem.to_dict().items() if key not in ("title", "solver")}


def validation_points(problem: Problem) -> Points:
    """The paper's 100 × 100 grid, edges included, for two coordinates; otherwise as many evenly spread points."""
    if len(problem.coordinates) == 2:
        axes = [np.linspace(c.low, c.high, GRID) for c in problem.coordinates]
        return Points(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2))
    return draw(problem.domain.interior, POINTS, np.random.default_rng(1), [0.0] * len(problem.coordinates)).points


class Reference:
    """The paper's error, ‖got - expected‖ / ‖expected‖, for each quantity and for all of them pooled.

    `expected` holds values at `validation_points`. Where they are all zero, the error is the root mean square.
    """

    def __init__(self, problem: Problem, expected: Mapping[str, np.ndarray], name: str, source: str) -> None:
        self.name, self._arguments = name, (problem, expected, name, source)
        self.meaning = f"The {name} is the relative L2 error against {source}, pooled over {', '.join(expected)}."
        if len(expected) == 1:
            self.meaning = f"The {name} is the relative L2 error of {', '.join(expected)} against {source}."
        self.quantities, self.points = list(expected), validation_points(problem)
        self.numbers = np.stack([np.broadcast_to(values, len(self.points)) for values in expected.values()])
        self._known = np.isfinite(self.numbers).all(axis=0)  # a formula may be singular on an edge
        if not self._known.any():
            raise ProblemError(f"There is nothing to compare with: {source} is not finite anywhere in the domain.")
        self._reader = Reader([problem.formulas(text).item() for text in expected])

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, self._arguments

    @staticmethod
    def exact(problem: Problem) -> "Reference":
        x = validation_points(problem).x
        with np.errstate(all="ignore"):
            expected = {text: formula(x) for text, formula in problem.exact.items()}
        return Reference(problem, expected, "error", "the exact solution")

    @staticmethod
    def solved(problem: Problem, solution: Solution) -> "Reference":
        """Another solve of the same problem, which must be far more accurate than the networks compared."""
        ours, theirs = physics_of(problem), physics_of(solution.problem)
        if changed := [
            key for key in ours | theirs if key not in ("exact", "guess") and ours.get(key) != theirs.get(key)
        ]:
            raise ProblemError(f"The reference solves another problem: the two differ in `{changed[0]}`.")
        reader = Reader([problem.formulas(name).item() for name in problem.unknowns])
        expected = dict(zip(problem.unknowns, reader.evaluate(solution.field, validation_points(problem)), strict=True))
        estimate = max(solution.error_estimate.values(), default=math.inf)
        source = f"a reference solve ({solution.status}, with an estimated error of {estimate:.1e})"
        return Reference(problem, expected, "error against reference", source)

    def values(self, field: Field) -> np.ndarray:
        return self._reader.evaluate(field, self.points)

    @np.errstate(all="ignore")
    def __call__(self, field: Field) -> dict[str, float]:
        expected, got = self.numbers[:, self._known], self.values(field)[:, self._known]
        parts = {OVERALL: slice(None)} | {text: slice(k, k + 1) for k, text in enumerate(self.quantities)}
        return {name: _relative(got[part], expected[part]) for name, part in parts.items()}


def _relative(got: np.ndarray, expected: np.ndarray) -> float:
    error = float(np.linalg.norm(got - expected) / (np.linalg.norm(expected) or math.sqrt(expected.size)))
    return error if math.isfinite(error) else math.inf


class HeldOut:
    """The solver's scaled loss at points that no network was trained on."""

    name = "held-out loss"
    meaning = (
        "The held-out loss is the sum of the scaled mean squared residuals at points that were not trained on. It is "
        "not an error: a small loss does not prove a small error."
    )

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._terms = scaled_terms(problem, estimate_scales(problem))
        self._samples = draw_all(problem, point_counts(problem, POINTS // 2), np.random.default_rng([1, 1]), 0.0)
        self.numbers = np.zeros(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return HeldOut, (self._problem,)

    def values(self, field: Field) -> np.ndarray:
        return np.zeros((0, 0))

    def __call__(self, field: Field) -> dict[str, float]:
        return {OVERALL: sum_of_squares(Loss(self._terms, field).on(self._samples).residual(field.weights))}

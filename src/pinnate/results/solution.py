"""The answer to a problem."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pinnate.fields import Field
from pinnate.problem import Problem, Settings
from pinnate.results import storage
from pinnate.results.evaluation import evaluate
from pinnate.results.report import summary, write_report

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    correction: Field | None = None  # what the last error solve would add to `field`: its estimated error, negated
    state: dict[str, Any] | None = None  # what the solver needs in order to go on

    def __repr__(self) -> str:
        errors = ", ".join(f"{name} {error:.1e}" for name, error in self.error_estimate.items())
        return f"<Solution: {self.status} in {self.seconds:.1f} s; estimated error {errors}>"

    def _repr_html_(self) -> str:
        return summary(self)

    def is_better_than(self, other: "Solution", by_status: bool = True) -> bool:
        """Whether it alone has converged, or else has the smaller estimated error."""
        if by_status and (self.status == "converged") != (other.status == "converged"):
            return self.status == "converged"
        ours, theirs = (max(own.error_estimate[name] for name in own.problem.unknowns) for own in (self, other))
        return ours < theirs

    def evaluate(self, expression: str, /, **at: ArrayLike) -> np.ndarray:
        """Any expression of the problem's language at the given coordinates, which broadcast; NaN outside the domain.

        A vector or a matrix adds its own axes after those of the points. A coordinate that the expression does not
        depend on may be left out.
        """
        return evaluate(self.problem, self.field, expression, at)

    def plot(
        self,
        /,
        *expressions: str,
        kind: str = "value",
        ax: "Axes | None" = None,
        path: str | os.PathLike[str] | None = None,
        **at: float,
    ) -> Any:
        """Draw the unknowns, or any expressions, with some coordinates fixed if you wish.

        `kind` is "value", "error", "residual", "data" or "history". `path` names a .png, .svg or .pdf to write, or a
        .gif to animate. Returns a Matplotlib `Figure`; or, given `ax`, draws on that and returns it.
        """
        from pinnate.results.pictures.plot import plot

        return plot(self, expressions, kind, at, ax, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page with the problem, the outcome and the pictures."""
        write_report(self, path)

    def export(
        self, path: str | os.PathLike[str], expressions: str | Sequence[str] | None = None, **options: Any
    ) -> list[Path]:
        """Write a .vtu, .pvd, .nc, .csv or .onnx file, and return what was written. The options are `at` and `grid`."""
        from pinnate.results import exports

        return exports.export(self, path, expressions, **options)

    def to_xarray(self, expressions: str | Sequence[str] | None = None, **options: Any) -> Any:
        """An `xarray.Dataset` on an even grid, with NaN outside the shape. The options are `at` and `grid`."""
        from pinnate.results import exports

        return exports.to_xarray(self, expressions, **options)

    def function(self, expression: str) -> Callable[..., Any]:
        """An expression as a JAX function of the coordinates, which you can `jit`, `vmap` and differentiate."""
        from pinnate.results import exports

        return exports.function(self, expression)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.pinn` file. If that fails, any file that was there stays whole."""
        plain = {name: getattr(self, name) for name in _PLAIN}
        settings = self.settings.model_dump(exclude_unset=True)
        parts = {name: getattr(self, name) for name in ("field", "correction", "state")}
        storage.write(path, {"problem": self.problem.to_dict(), "settings": settings, **plain}, parts)


_PLAIN = "status", "message", "error_estimate", "history", "seconds", "found", "found_error"


def load(path: str | os.PathLike[str]) -> Solution:
    """Read a file that `Solution.save` or `pinnate solve` wrote. It runs no code from the file."""
    with storage.reading(path) as (record, parts):
        problem, settings = Problem.from_dict(record["problem"]), Settings(**record["settings"])
        solution = Solution(problem, settings=settings, **parts, **{name: record[name] for name in _PLAIN})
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

"""Taking a solution away: to files that other programs read, to xarray and to JAX."""

import os
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pinnate.errors import ProblemError
from pinnate.results.destination import require_writable
from pinnate.results.exports import dataset
from pinnate.results.exports.request import Grid, Request

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

__all__ = ["FORMATS", "export", "function", "to_xarray"]

# For each ending, the module here whose `write(request, path)` makes such a file and returns the paths that it wrote.
FORMATS = {".vtu": "vtk", ".pvd": "vtk", ".nc": "dataset", ".csv": "table", ".onnx": "onnx_model"}


def export(
    solution: "Solution",
    path: str | os.PathLike[str],
    expressions: str | Sequence[str] | None = None,
    *,
    at: Mapping[str, float | str] | None = None,
    grid: Grid = None,
) -> list[Path]:
    """Write some expressions, by default the unknowns, in the format that the file's ending names.

    `at` fixes coordinates and parameters. `grid` is the number of points along each of the others, or a table of such
    numbers by name. Returns the files written, of which the first is the one to open.
    """
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise ProblemError(f"{path}: the ending picks the format, and must be one of {', '.join(FORMATS)}.")
    require_writable(path)
    writer = import_module(f"{__name__}.{FORMATS[path.suffix.lower()]}")
    return writer.write(Request.of(solution, expressions, at, grid), path)


def to_xarray(
    solution: "Solution",
    expressions: str | Sequence[str] | None = None,
    *,
    at: Mapping[str, float | str] | None = None,
    grid: Grid = None,
) -> Any:
    """An `xarray.Dataset` of some expressions on an even grid, with NaN outside the shape. See `export`."""
    return dataset.dataset(Request.of(solution, expressions, at, grid))


def function(solution: "Solution", expression: str) -> Callable[..., Any]:
    """An expression as a JAX function of the coordinates and parameters, in the problem's order or by name."""
    from pinnate.results.exports.differentiable import function_of  # imports JAX

    return function_of(solution, expression)

"""`pinnate eval`."""

from pathlib import Path
from typing import Annotated

import typer

import pinnate
from pinnate.cli.flags import assignments
from pinnate.cli.terminal import show, tell
from pinnate.errors import ProblemError


def evaluate(
    file: Annotated[Path, typer.Argument(metavar="SOLUTION", help="A .pinn file from `pinnate solve`.")],
    expressions: Annotated[
        list[str] | None, typer.Argument(metavar="[EXPR]...", help="Such as u or 'k*u_x'. Default: the unknowns.")
    ] = None,
    at: Annotated[
        list[str] | None, typer.Option(metavar="x=0.5,t=1", help="Fix coordinates; values may be expressions.")
    ] = None,
    grid: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="N even steps along each coordinate that --at leaves free.")
    ] = None,
    points: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a column for each such coordinate.")
    ] = None,
) -> None:
    """Print a solution's values as CSV."""
    for text in expressions or ():
        if text.startswith("--") or text == "-h":
            raise ProblemError(f"No such option: {text}. See `pinnate eval --help`.")
    if grid is not None and points is not None:
        raise ProblemError("Give --grid or --points, not both.")
    given = assignments("--at", ",".join(at or ()))
    if not given and grid is None and points is None:
        raise ProblemError("Say where: --at x=0.5,t=1, --grid N or --points FILE.")
    from pinnate.cli import values

    solution = pinnate.load(file)
    problem = solution.problem
    table = values.ValueTable(solution, expressions or problem.unknowns)
    fixed = values.fixed_coordinates(problem, given)
    if points is not None:
        blocks = values.file_points(problem, fixed, points, table.block)
    elif grid is not None:
        blocks = values.grid_points(problem, fixed, grid, table.block)
    else:
        blocks = iter([fixed])
    for text in table.csv(blocks):
        if not show(text):
            return
    if table.undefined:
        tell(f"note: {table.undefined:,} row(s) hold nan: outside the domain, or where an expression has no value.")
    if solution.status != "converged":
        tell(f"note: this solution did not converge ({solution.status}). {solution.message}")

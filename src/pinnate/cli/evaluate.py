"""`pinnate eval`."""

from pathlib import Path
from typing import Annotated

import typer

import pinnate
from pinnate.cli.flags import assignments
from pinnate.cli.terminal import show, tell
from pinnate.errors import ProblemError

SolutionFile = Annotated[Path, typer.Argument(metavar="SOLUTION", help="A .pinn file from `pinnate solve`.")]
Expressions = Annotated[
    list[str] | None, typer.Argument(metavar="[EXPR]...", help="Such as u or 'k*u_x'. Default: the unknowns.")
]
At = Annotated[list[str] | None, typer.Option(metavar="x=0.5,t=1", help="Fix coordinates; values may be expressions.")]


def evaluate(
    file: SolutionFile,
    expressions: Expressions = None,
    at: At = None,
    grid: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="N even steps along each coordinate that --at leaves free.")
    ] = None,
    points: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a column for each such coordinate.")
    ] = None,
) -> None:
    """Print a solution's values as CSV."""
    refuse_options("eval", expressions)
    if grid is not None and points is not None:
        raise ProblemError("Give --grid or --points, not both.")
    given = assignments("--at", ",".join(at or ()))
    from pinnate.cli.values import points_asked
    from pinnate.results.exports.table import ValueTable

    solution = pinnate.load(file)
    texts = expressions or solution.problem.unknowns
    table = ValueTable(solution, texts)
    for text in table.csv(points_asked(solution, texts, given, grid, points, table.block)):
        if not show(text):
            return
    if table.undefined:
        tell(f"note: {table.undefined:,} row(s) hold nan: outside the domain, or where an expression has no value.")
    note_doubt(solution)


def refuse_options(command: str, expressions: list[str] | None) -> None:
    """An expression may start with a minus sign, so a misspelt option arrives among them."""
    for text in expressions or ():
        if text.startswith("--") or text == "-h":
            raise ProblemError(f"No such option: {text}. See `pinnate {command} --help`.")


def note_doubt(solution: "pinnate.Solution") -> None:
    if solution.status != "converged":
        tell(f"note: this solution did not converge ({solution.status}). {solution.message}")

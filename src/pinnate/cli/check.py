"""`pinnate check`."""

from pathlib import Path
from typing import Annotated

import typer

import pinnate
from pinnate.cli.terminal import show
from pinnate.errors import ProblemError


def check(file: Annotated[Path, typer.Argument(metavar="FILE", help="The problem, in TOML.")]) -> None:
    """Show a problem as understood, or what is wrong with it."""
    problem = pinnate.Problem.from_file(file)
    from pinnate.solver.plan import make_plan

    try:
        make_plan(problem, problem.settings)
    except ProblemError as error:
        raise ProblemError(f"{file}: {error}") from None
    show(f"{problem.describe()}\n\nNo faults found.")

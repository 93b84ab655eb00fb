"""`pinnate check`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import pinnate
from pinnate.cli.terminal import show, tell
from pinnate.errors import ProblemError


def check(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The problem, in TOML.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Also draw the domain and its conditions, as .png, .svg or .pdf."),
    ] = None,
) -> None:
    """Show a problem as understood, or what is wrong with it."""
    try:
        problem = pinnate.Problem.from_file(file)
    except ProblemError:
        # The picture is most wanted when a condition is missing. A file too faulty to draw just gets its error.
        if output:
            with suppress(ProblemError):
                _draw(pinnate.Problem.from_file(file, check=False), output, file)
                tell(f"Saved {output}")
        raise
    from pinnate.problem.description import bare_boundary
    from pinnate.solver.plan import make_plan

    try:
        make_plan(problem, problem.settings)
    except ProblemError as error:
        raise ProblemError(f"{file}: {error}") from None
    if output:
        _draw(problem, output, file)
    show(f"{problem.describe()}\n\nNo faults found.{bare_boundary(problem)}" + f"\nSaved {output}" * bool(output))


def _draw(problem: "pinnate.Problem", output: Path, file: Path) -> None:
    from pinnate.results.destination import require_writable
    from pinnate.results.pictures.conditions import conditions_picture
    from pinnate.results.pictures.figure import save

    require_writable(output, file)
    save(conditions_picture(problem, problem.title), output)

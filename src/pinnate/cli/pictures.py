"""`pinnate plot` and `pinnate report`."""

from pathlib import Path
from typing import Annotated

import typer

import pinnate
from pinnate.cli.evaluate import At, Expressions, SolutionFile, note_doubt, refuse_options
from pinnate.cli.flags import assignments
from pinnate.cli.terminal import show


def plot(
    file: SolutionFile,
    expressions: Expressions = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .png, .svg or .pdf, or a .gif to animate. Default: SOLUTION as .png."),
    ] = None,
    at: At = None,
    kind: Annotated[str, typer.Option(metavar="KIND", help="value, error, residual, data or history.")] = "value",
) -> None:
    """Draw a solution, its errors, its data or its history."""
    refuse_options("plot", expressions)
    given = assignments("--at", ",".join(at or ()))
    from pinnate.results.exports.request import number_at
    from pinnate.results.pictures.plot import plot

    solution = pinnate.load(file)
    output = output or file.with_suffix(".png")
    fixed = {name: number_at(solution.problem, name, text) for name, text in given.items()}
    plot(solution, expressions or (), kind, fixed, path=output)
    show(f"Saved {output}")
    note_doubt(solution)


def report(
    file: SolutionFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Where to write the page. Default: SOLUTION as .html.")
    ] = None,
) -> None:
    """Write one HTML page on a solution."""
    solution = pinnate.load(file)
    output = output or file.with_suffix(".html")
    solution.report(output)
    show(f"Saved {output}")

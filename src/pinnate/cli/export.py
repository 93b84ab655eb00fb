"""`pinnate export`."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

import pinnate
from pinnate.cli.evaluate import At, Expressions, SolutionFile, note_doubt, refuse_options
from pinnate.cli.flags import assignments
from pinnate.cli.terminal import tell
from pinnate.errors import ProblemError


def export(
    file: SolutionFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .vtu, .pvd, .nc, .csv or .onnx.")
    ],
    expressions: Expressions = None,
    at: At = None,
    grid: Annotated[
        str | None, typer.Option(metavar="N | x=200,t=11", help="Points along each free coordinate, or along some.")
    ] = None,
) -> None:
    """Write a solution for ParaView, xarray, a spreadsheet or ONNX Runtime."""
    refuse_options("export", expressions)
    fixed, counts = assignments("--at", ",".join(at or ())), _counts(grid)
    from pinnate.results import exports

    solution = pinnate.load(file)
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as remarks:
        first, *frames = exports.export(solution, output, expressions, at=fixed, grid=counts)
    tell(f"Wrote {first}" + (f", a series of {len(frames)} files from {frames[0].name} on." if frames else "."))
    for remark in remarks:
        tell(f"note: {remark.message}")
    note_doubt(solution)


def _counts(text: str | None) -> int | dict[str, int] | None:
    if text is None:
        return None
    table = assignments("--grid", text) if "=" in text else None
    try:
        return int(text) if table is None else {name: int(count) for name, count in table.items()}
    except ValueError:
        raise ProblemError("--grid takes whole numbers, as in --grid 100 or --grid x=200,t=11.") from None

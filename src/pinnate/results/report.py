"""A solution as HTML: a summary for a notebook, and a whole page that needs no script, no network and no other file."""

import base64
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from pinnate.errors import ProblemError
from pinnate.problem.statement import NOT_TEX, statement, table
from pinnate.problem.typeset import escaped
from pinnate.results.destination import require_writable
from pinnate.results.storage import replacing

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 68rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: break-word }
h1 { font-size: 1.6rem }
h2 { font-size: 1.2rem; margin-top: 2rem; border-bottom: 1px solid #ccc; break-after: avoid }
img { max-width: 100%; zoom: 0.75 }
math { font-size: 1.1em }
"""
_PICTURES = {
    "value": ("Solution", ""),
    "data": ("Data and fit", ""),
    "error": ("Estimated error", "What one more correction would change, in the units of each unknown."),
    "residual": ("Residuals", "The left side of each equation less its right side."),
    "history": ("History", ""),
}


def summary(solution: "Solution") -> str:
    """The status, the errors and the constants that were found."""
    is_good = solution.status == "converged"
    colour, verdict = ("#2e8540", "Converged") if is_good else ("#c0392b", f"Not converged ({solution.status})")
    outcome = (
        f'<p class="{NOT_TEX}" style="border-left: 4px solid {colour}; padding-left: 0.7em">'
        f"<b>{escaped(verdict)}</b> after {solution.seconds:.1f} s. "
        f"{escaped(solution.message)}</p>"
    )
    errors = [[escaped(name), _error(error)] for name, error in solution.error_estimate.items()]
    found = [
        [escaped(name), _to_its_error(value, error), _error(error)]
        for name, value in solution.found.items()
        for error in [solution.found_error.get(name, math.inf)]
    ]
    tables = (errors, ["Unknown", "Estimated relative error"]), (found, ["Constant", "Found", "Standard error"])
    return outcome + "".join(table(rows, header) for rows, header in tables if rows)


def _error(error: float) -> str:
    return f"{error:.1e}" if math.isfinite(error) else "not known"


def _to_its_error(value: float, error: float) -> str:
    """With digits down to the second of the error."""
    if not (0 < error < math.inf and 0 < abs(value) < math.inf):
        return f"{value:.6g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return f"{value:#.{min(max(digits, 2), 15)}g}".rstrip(".")


def write_report(solution: "Solution", path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise ProblemError(f"Cannot write a report to {os.fspath(path)}: the name must end in .html.")
    require_writable(Path(path))
    page = _page(solution)
    with replacing(path) as file:
        file.write(page.encode())


def _page(solution: "Solution") -> str:
    problem = solution.problem
    title = escaped(problem.title or f"Solution for {', '.join(problem.unknowns)}")
    notes = "".join(f"<li>{escaped(record['note'])}</li>" for record in solution.history if "note" in record)
    settings = ", ".join(f"{key} = {value}" for key, value in solution.settings.model_dump(exclude_unset=True).items())
    sections = [
        f"<h1>{title}</h1>{summary(solution)}",
        "<p>A relative error is the L2 norm of the error over that of the unknown's variation about its mean.</p>",
        f"<h2>Problem</h2>{statement(problem, titled=False)}",
        _picture(solution, "conditions") if any(c.is_space for c in problem.coordinates) else "",
        *(
            f"<h2>{heading}</h2>" + f"<p>{remark}</p>" * bool(remark) + _picture(solution, kind)
            for kind, (heading, remark) in _PICTURES.items()
            if kind != "data" or problem.data
        ),
        f"<p>Changes of plan:</p><ul>{notes}</ul>" * bool(notes),
        f"<p>Solver settings: {escaped(settings or 'the defaults')}.</p>",
    ]
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{title}</title><style>{_STYLE}</style>'
    )
    return "\n".join(["<!DOCTYPE html>", f'<html lang="en"><head>{head}</head><body>', *sections, "</body></html>\n"])


def _picture(solution: "Solution", kind: str) -> str:
    """Or why there is none: the rest of the page is still worth having."""
    from pinnate.results.pictures.conditions import conditions_picture
    from pinnate.results.pictures.figure import png_of
    from pinnate.results.pictures.plot import picture_of

    try:
        figure = conditions_picture(solution.problem, "") if kind == "conditions" else picture_of(solution, kind)
    except ProblemError as error:
        return f"<p><i>{escaped(str(error))}</i></p>"
    content = base64.b64encode(png_of(figure)).decode()
    return f'<p><img alt="A picture of the {kind}" src="data:image/png;base64,{content}"></p>'

"""A problem as a fragment of HTML, for a notebook or a report. It has no script, and its styles are its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pinnate.language.source import shorten
from pinnate.problem.description import constant_text, coordinate_text, implied, series_text
from pinnate.problem.typeset import Typesetter, escaped

if TYPE_CHECKING:
    from pinnate.problem.problem import Problem

MOST_ROWS = 200  # of one section
NOT_TEX = "tex2jax_ignore mathjax_ignore"  # classes that keep a notebook from reading `$...$` in the user's text
_CELL = "text-align: left; padding: 0.25em 1.2em 0.25em 0; background: none"


def statement(problem: "Problem", titled: bool = True) -> str:
    keys = problem.to_dict()
    regions, functions = keys.get("regions", {}), keys.get("functions", {})
    defined = {*keys["define"], *regions, *functions, *(name for own in regions.values() for name in own)} - {"inside"}
    names = [c.name for c in problem.coordinates]
    setter = Typesetter(names, problem.unknowns, defined | {own.name for own in problem.constants})
    lines = enumerate(keys["equations"][: MOST_ROWS + 1], 1)
    unknowns = {own.unknown: own.axes for own in problem.components if own.axes}
    sections = {
        "Equations": [f"({number})&emsp;{setter.equation(line)}" for number, line in lines],
        "Unknowns": [
            ",&emsp;".join(
                setter.expression(f"{name}({', '.join(names[axis] for axis in axes)})")
                + " complex" * (name in keys["complex"])
                for name, axes in unknowns.items()
            )
        ],
        "Domain": [escaped(coordinate_text(c)) for c in problem.coordinates]
        + [f"within {setter.expression(shape)}" for shape in [keys.get("shape")] if shape],
        "Definitions": [
            *_definitions(setter, keys["define"]),
            *(escaped(f"{name} is a Python function") for name in functions),
        ],
        **{f"Region {name}": list(_definitions(setter, table)) for name, table in regions.items()},
        "On interfaces": list(map(escaped, implied(problem))),
        "To find": [escaped(constant_text(own)) for own in problem.constants],
        "Data": [escaped(series_text(own)) for own in problem.data],
    }
    rows = [[escaped(heading), _lines(own)] for heading, own in sections.items() if own]
    return f'<p class="{NOT_TEX}"><b>{escaped(problem.title)}</b></p>' * bool(titled and problem.title) + table(rows)


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> str:
    """Cells of HTML, of which the first in each row names it."""

    def line(cells: Sequence[str], headings: int) -> str:
        tags = ["th" if column < headings else "td" for column in range(len(cells))]
        own = (f'<{tag} style="{_CELL}">{cell}</{tag}>' for tag, cell in zip(tags, cells, strict=True))
        return f'<tr style="background: none; vertical-align: baseline">{"".join(own)}</tr>'

    body = line(header, len(header)) * bool(header) + "".join(line(row, 1) for row in rows)
    return f'<div class="{NOT_TEX}" style="overflow-x: auto"><table>{body}</table></div>'


def _lines(lines: Sequence[str]) -> str:
    shown = [*lines[:MOST_ROWS], *["and more"] * (len(lines) > MOST_ROWS)]
    return "".join(f'<div style="margin-bottom: 0.45em">{line}</div>' for line in shown)


def _definitions(setter: Typesetter, definitions: Mapping[str, Any]) -> Iterator[str]:
    for name, own in list(definitions.items())[: MOST_ROWS + 1]:
        if isinstance(own, str):
            yield f"{setter.expression(name)} {':' if name == 'inside' else '='} {setter.expression(own)}"
        else:
            yield f"{setter.expression(name)} is a table by {escaped(shorten(', '.join(own['by'])))}"

"""One table as plain text, Markdown and CSV. Its text may be a user's, so each format escapes it."""

import csv
import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

Entry: TypeAlias = str | int | float | None


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Entry]]
    notes: Sequence[str] = ()

    def text(self) -> str:
        grid = [[_shown(entry) for entry in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
        return "\n".join([one_line(self.title), *lines, *map(one_line, self.notes)])

    def markdown(self) -> str:
        header, *rows = (f"| {' | '.join(map(_marked, row))} |" for row in (self.header, *self.rows))
        grid = "\n".join([header, "|---" * len(self.header) + "|", *rows])
        return "\n\n".join([f"## {_marked(self.title)}", grid, *map(_marked, self.notes)]) + "\n"

    def csv(self) -> str:
        """Numbers keep all their digits."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (self.header, *self.rows))
        return text.getvalue()


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _shown(entry: Entry) -> str:
    if isinstance(entry, float) and math.isfinite(entry):
        if 0.1 <= abs(entry) < 1e4:
            return f"{entry:.{2 - (abs(entry) >= 1) - (abs(entry) >= 10)}f}"
        return re.sub(r"e\+?(-?)0?(?=\d)", r"e\1", f"{entry:.1e}")
    return "" if entry is None else one_line(str(entry))


def _marked(entry: Entry) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", _shown(entry))


def _inert(entry: Entry) -> Entry:
    """A spreadsheet runs text that starts like a formula."""
    if not isinstance(entry, str):
        return entry
    text = one_line(entry)
    return f"'{text}" if text.startswith(tuple("=+-@")) else text

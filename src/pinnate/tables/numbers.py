"""What one cell says: a number, nothing, or something that must be refused."""

import datetime
import math
import re

from pinnate.errors import ProblemError
from pinnate.language.source import shorten
from pinnate.tables.table import cell_error

BLANKS = frozenset(["", "nan", "-nan", "+nan", "na", "<na>", "n/a", "n.a.", "#n/a", "#n/d", "#nv", "null", "none"])
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(?:\d+(?:([.,])\d*)?|([.,])\d+)(?:[eEdD][-+\N{MINUS SIGN}]?\d+)?", re.ASCII)
SPREADSHEET_ERROR = re.compile(r"#(?:N/[AD]\b|NV\b|[A-Z¡¿][A-Z/0]+[!?])|#{3,}[,;\t]")
_MAY_BE_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")
# Grouped digits are beyond doubt if a decimal mark follows, or if what parts them is never one.
_GROUPED = re.compile(
    r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}([.,](?=.*[.,])|[ '’\xa0\u2009\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}(?![\d.,])|\d\d?:\d\d")
_AS_PYTHON = str.maketrans(",dD\N{MINUS SIGN}", ".ee-")


class Numbers:
    """Reads the cells of one table, which has one decimal mark. Where that is in doubt it refuses, and never guesses.

    `usual` is the mark that the format suggests. The other one may group thousands, until a cell shows that it cannot.
    """

    def __init__(self, path: str, usual: str) -> None:
        self.mark = ""  # once it is beyond doubt
        self._path, self._usual = path, usual
        self._first: tuple[str, str, int, str] | None = None  # the first mark, and its cell, row and header

    def read(self, cell: object, row: int, header: str) -> float:
        if isinstance(cell, float) and not math.isinf(cell):
            return cell
        text = str(cell).strip()
        match = NUMBER.fullmatch(text)
        if match is None and text.lower() in BLANKS:
            return math.nan
        if match is None and (grouped := _GROUPED.fullmatch(text)):
            match = NUMBER.fullmatch(text.replace(grouped[1], ""))
        if match is None or not math.isfinite(value := float(match[0].translate(_AS_PYTHON))):
            raise cell_error(self._path, row, header, _fault(cell, text))
        if (mark := match[1] or match[2]) and mark != self.mark:
            self._meet(mark, text, row, header)
        return value

    def _meet(self, mark: str, text: str, row: int, header: str) -> None:
        self._first = self._first or (mark, text, row, header)
        first_mark, first, first_row, _ = self._first
        if mark != first_mark:
            fault = f"`{shorten(text)}` has another decimal mark than `{shorten(first)}` in row {first_row}"
            raise cell_error(self._path, row, header, f"{fault}. Use one throughout, and do not group digits")
        if mark == self._usual or not _MAY_BE_THOUSANDS.fullmatch(text):
            self.mark = mark

    def doubt(self) -> ProblemError | None:
        """The error if, with every cell read, the mark could still be either."""
        if self._first is None or self.mark:
            return None
        mark, text, row, header = self._first
        fault = f"`{text}` could be {text.replace(mark, self._usual)} or {text.replace(mark, '')}"
        return cell_error(self._path, row, header, f"{fault}. Write it as one of these")


def _fault(cell: object, text: str) -> str:
    shown = f"`{shorten(text)}`"
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) or _DATE.match(text):
        return f"{shown} is a date or a time of day. Give a plain number, such as the seconds since the start"
    if isinstance(cell, complex):
        return f"{shown} is complex. Give the real and the imaginary part a column each"
    if SPREADSHEET_ERROR.match(text):
        return f"{shown} is a spreadsheet's error. Mend the formula, or empty the cell"
    return f"{shown} is not a number. Write it like 1234.5 or 1e-3, with no unit"

"""Tables of numbers in text files, as people and spreadsheets save them."""

import csv
import io
import itertools
import math
import os
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from pinnate.errors import ProblemError
from pinnate.language.source import shorten

MOST_ROWS = 10_000_000
MOST_BYTES = 500_000_000
LINES_ABOVE_HEADER = 1000
SEPARATORS = "\t;,| "
COMMENTS = "#", "%", "//"
# Numbers are ASCII in every code page, so a wrong guess between these two kinds can cost no more than a name.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "mac_roman"]
_NUMBER = re.compile(r"[-+]?(?:\d+([.,])?\d*|([.,])\d+)(?:[eEdD][-+]?\d+)?", re.ASCII)
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/[AD]\b|NV\b|[A-Z¡¿][A-Z/0]+[!?])|#{3,}[,;\t]")  # a lost number, not a comment
_AS_PYTHON = str.maketrans(",dD", ".ee")


@dataclass(frozen=True)
class Table:
    """`columns` holds NaN for a blank cell. `rows` numbers the rows as an editor does, for messages."""

    path: str
    columns: dict[str, np.ndarray]
    rows: np.ndarray

    def require_full(self) -> None:
        for name, column in self.columns.items():
            if (blank := np.isnan(column)).any():
                raise _cell_error(self.path, self.rows[blank.argmax()], name, "this cell is empty. Give it a number")


@dataclass(frozen=True)
class _Header:
    row: int
    separator: str
    cells: list[str]
    positions: dict[str, list[int]]  # of the wanted names that it has
    is_comment: bool


def read_table(path: str | os.PathLike[str], names: Sequence[str], others: Collection[str] = ()) -> Table:
    """The columns with these names. Their letter case is free, unless the header then spells one of `others`."""
    path = os.fspath(path)
    lines = enumerate(_lines(path), start=1)
    top = list(itertools.islice(lines, LINES_ABOVE_HEADER))
    try:
        header = _find_header(path, top, names, others)
        return _read_rows(path, header, itertools.chain(top[header.row :], lines))
    except csv.Error as error:
        raise ProblemError(f"{path} is not a table of numbers: {error}. Is a quotation mark left open?") from None


def _lines(path: str) -> Iterable[str]:
    try:
        with Path(path).open("rb") as file:
            content = b"" if (size := os.fstat(file.fileno()).st_size) > MOST_BYTES else file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ProblemError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if max(size, len(content)) > MOST_BYTES or max(map(content.count, b"\r\n")) > MOST_ROWS + LINES_ABOVE_HEADER:
        raise ProblemError(f"{path} is too large: the limits are {MOST_ROWS:,} rows and {MOST_BYTES // 10**6} MB.")
    # Rows of numbers look like noise by the library's standard for prose, and must not count against UTF-8.
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise ProblemError(f"{path} is not a text file. Save it as CSV.")
    return io.TextIOWrapper(io.BytesIO(match.output()), "utf-8-sig")


def _cells(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return ([cell.strip() for cell in row] for row in rows)


def _is_comment(line: str) -> bool:
    line = line.lstrip(' \t"')
    return line.startswith(COMMENTS) and not _SPREADSHEET_ERROR.match(line)


def _find_header(path: str, top: list[tuple[int, str]], names: Sequence[str], others: Collection[str]) -> _Header:
    """The line above the numbers that names the most columns. It may be a comment, as `numpy.savetxt` writes it."""
    best = None
    for row, line in top:
        if best and len(best.positions) == len(names) and not _is_comment(line):
            cells = next(_cells([line], best.separator))
            if any(at < len(cells) and _NUMBER.fullmatch(cells[at]) for at, *_ in best.positions.values()):
                break
        own = max((_as_header(row, line, separator, names, others) for separator in SEPARATORS), key=_merit)
        if own.positions and (best is None or _merit(own) >= _merit(best)):
            best = own
    if best is None:
        raise ProblemError(f"{path} has no header. Above the numbers, name the columns: {shorten(','.join(names))}")
    for name in names:
        if (count := len(best.positions.get(name, ()))) != 1:
            fault = f"{count} columns are named" if count else "no column is named"
            shown = shorten(", ".join(f"`{cell}`" for cell in best.cells), 200)
            raise ProblemError(f"{path}, row {best.row}: {fault} `{name}`. The header has {shown}.")
    return best


def _merit(header: _Header) -> tuple[int, bool, bool]:
    # A sentence such as "values of x and t" has the names too, but only between spaces.
    return len(header.positions), header.separator != " ", not header.is_comment


def _as_header(row: int, line: str, separator: str, names: Sequence[str], others: Collection[str]) -> _Header:
    cells = next(_cells([line.lstrip("".join(COMMENTS)) if _is_comment(line) else line], separator))
    positions = {}
    for name in names:
        found = [at for at, cell in enumerate(cells) if cell == name] or [
            at for at, cell in enumerate(cells) if cell.casefold() == name.casefold() and cell not in (*names, *others)
        ]
        if found:
            positions[name] = found
    return _Header(row, separator, cells, positions, _is_comment(line))


def _read_rows(path: str, header: _Header, lines: Iterable[tuple[int, str]]) -> Table:
    row, width = 0, len(header.cells)

    def data() -> Iterator[str]:
        nonlocal row
        for row, line in lines:  # noqa: B007
            if not _is_comment(line):
                yield line.rstrip(" \n") + "\n"

    numbers, values, rows = _Numbers(path), array("d"), array("q")
    # Unless it is strict, an open quotation mark swallows the rest of the file in silence.
    for cells in _cells(data(), header.separator, strict=True):
        if not any(cells):
            continue
        if any(cells[width:]) or (header.separator == " " and len(cells) < width):
            hint = " With decimal commas, separate the columns by semicolons." * (header.separator == ",")
            raise ProblemError(f"{path}, row {row}: there are {len(cells)} cells, and the header has {width}.{hint}")
        cells += [""] * (width - len(cells))
        values.extend([numbers.read(cells[at], row, name) for name, (at,) in header.positions.items()])
        rows.append(row)
        if len(rows) > MOST_ROWS:
            raise ProblemError(f"{path} is too large: the limit is {MOST_ROWS:,} rows.")
    if not rows:
        raise ProblemError(f"{path} has no numbers below its header in row {header.row}.")
    if header.separator != ";":  # semicolons are themselves the sign of decimal commas
        numbers.require_clear_commas()
    columns = np.frombuffer(values).reshape(len(rows), -1).T
    return Table(path, dict(zip(header.positions, columns, strict=True)), np.frombuffer(rows, np.int64))


class _Numbers:
    """Reads the cells of one file, which has one decimal mark. Where that is in doubt it refuses, and never guesses."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._first: dict[str, tuple[str, int, str]] = {}  # for each mark, the first cell with it, and its place
        self._comma_is_decimal = False

    def read(self, cell: str, row: int, name: str) -> float:
        if not cell:
            return math.nan
        match = _NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
        if match is None or not math.isfinite(value := float(match[0].translate(_AS_PYTHON))):
            fault = f"`{shorten(cell)}` is not a number. Write it like 1234.5 or 1e-3, with no unit or grouping"
            raise _cell_error(self._path, row, name, fault)
        mark = match[1] or match[2]
        if mark and mark not in self._first:
            for other, other_row, _ in self._first.values():
                fault = f"`{cell}` has another decimal mark than `{other}` in row {other_row}. Use one throughout"
                raise _cell_error(self._path, row, name, fault)
            self._first[mark] = cell, row, name
        if mark == "," and not self._comma_is_decimal:
            self._comma_is_decimal = not _MAY_BE_THOUSANDS.fullmatch(match[0])
        return value

    def require_clear_commas(self) -> None:
        if "," in self._first and not self._comma_is_decimal:
            cell, row, name = self._first[","]
            fault = f"`{cell}` could be {cell.replace(',', '.')} or {cell.replace(',', '')}. Write it as one of these"
            raise _cell_error(self._path, row, name, fault)


def _cell_error(path: str, row: int, name: str, fault: str) -> ProblemError:
    return ProblemError(f"{path}, row {row}, column {name}: {fault}.")

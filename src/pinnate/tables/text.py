"""Text files, read a block at a time so that only the numbers are kept."""

import csv
import io
import itertools
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from charset_normalizer import from_bytes

from pinnate.errors import ProblemError
from pinnate.tables import bulk, table
from pinnate.tables.columns import Columns
from pinnate.tables.headers import Wanted
from pinnate.tables.lines import find_header, is_comment, split

# Numbers are ASCII in every code page, so a wrong guess among these can cost no more than a name.
NARROW_ENCODINGS = ["utf_8", "cp1252", "mac_roman"]
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
BLOCK = 1 << 16  # Characters. One odd line sends its whole block down the careful path.
LONGEST_LINE = 100_000
_SAMPLE = 1 << 18


def read_text(path: str, file: BinaryIO, wanted: Wanted) -> table.Table:
    _require_few_lines(path, file)
    stream = io.TextIOWrapper(file, _encoding(path, file), errors="replace")
    lines = _lines(path, stream)
    top = list(itertools.islice(lines, table.LINES_ABOVE_HEADER))
    header, separator = find_header(path, top, wanted)
    assert header.row is not None
    # Semicolons are themselves the sign of decimal commas.
    columns = Columns(path, header, "," if separator == ";" else ".")
    row = _add_lines(columns, separator, header.row, iter(top[header.row :]), lines)
    while block := stream.read(BLOCK) + next(lines, ""):
        block = block.removesuffix("\n")
        if count := bulk.add_lines(columns, separator, row, block):
            row += count
        else:
            row = _add_lines(columns, separator, row, iter(block.split("\n")), lines)
    return columns.table()


def _require_few_lines(path: str, file: BinaryIO) -> None:
    ends = np.zeros(2, int)
    while chunk := file.read(_SAMPLE):
        ends += [np.count_nonzero(np.frombuffer(chunk, np.uint8) == end) for end in b"\r\n"]
        if ends.max() > table.MOST_ROWS + table.LINES_ABOVE_HEADER:
            raise table.too_large(path)
    file.seek(0)


def _encoding(path: str, file: BinaryIO) -> str:
    """Judged by the file's start, where the names are."""
    sample = file.read(_SAMPLE)
    file.seek(0)
    if len(sample) == _SAMPLE:  # Stop between two characters, in every one of the encodings.
        sample = sample[: next((end for end in range(_SAMPLE, 0, -4) if sample[end - 1] < 0x80), None)]
    encodings = WIDE_ENCODINGS if 0 in sample[:1024] else NARROW_ENCODINGS
    # Rows of numbers look like noise by the library's standard for prose, and must not count against UTF-8.
    matches = from_bytes(sample, cp_isolation=encodings, threshold=100)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise ProblemError(f"{path} is neither text nor a spreadsheet. Save it as CSV.")
    return "utf-8-sig" if match.encoding == "utf_8" else match.encoding


def _lines(path: str, stream: io.TextIOWrapper) -> Iterator[str]:
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            fault = f"it has a line of {LONGEST_LINE:,} characters or more. Give each row a line of its own"
            raise ProblemError(f"{path} is not a table of numbers: {fault}.")
        yield line


def _add_lines(columns: Columns, separator: str, row: int, lines: Iterator[str], rest: Iterator[str]) -> int:
    """The careful path, for the lines after `row`. A quoted cell may run on into `rest`. Returns the last row read."""
    width = len(columns.header.cells)
    for line in lines:
        row += 1
        if is_comment(line):
            continue
        try:
            # Unless it is strict, an open quotation mark swallows the rest of the file in silence.
            cells, more = split(line, separator, itertools.chain(lines, rest), strict=True)
        except csv.Error:
            fault = "a quotation mark is left open, or closed in the middle of a cell"
            raise ProblemError(f"{columns.path}, row {row}: {fault}.") from None
        is_ragged = any(cells[width:]) or (separator == " " and len(cells) < width)
        if not is_ragged:
            columns.add_row(row, cells)
        elif cells and not columns.is_heading(cells):
            hint = " With decimal commas, separate the columns by semicolons." * (separator == ",")
            hint += " Write NaN for a missing number." * (len(cells) < width)
            fault = f"there are {len(cells)} cells, and the header has {width}.{hint}"
            raise ProblemError(f"{columns.path}, row {row}: {fault}")
        row += more
    return row

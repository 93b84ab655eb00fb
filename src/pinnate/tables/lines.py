"""Lines of text as cells, and the header among them, which also settles the separator."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from pinnate.tables.headers import Header, Search, Wanted
from pinnate.tables.numbers import NUMBER, SPREADSHEET_ERROR
from pinnate.tables.units import BRACKETS, SETTINGS

SEPARATORS = "\t;,| "  # A space stands for any run of white space.
COMMENTS = "#", "%", "//"
_WORD = rf"(?:{BRACKETS}|\S)+"
_HEADING = re.compile(rf'"[^"]*"|{_WORD}(?: / {_WORD}| {BRACKETS}(?!\S))?(?: {SETTINGS})?')
_BREAK = re.compile(r'[\s;,|"]+')
_NO_WORDS = re.compile(r'[-+\d\s.;,|"]*(?:(?<=[\d.,])[eEdD][-+\d][-+\d\s.;,|"]*+)*+')
_LINES_OF_A_HEADER = 4


def is_comment(line: str) -> bool:
    line = line.lstrip(' \t"')
    return line.startswith(COMMENTS) and not SPREADSHEET_ERROR.match(line)


def without_comment_sign(line: str) -> str:
    return re.sub(r'^[ \t]*("?)[#%/]+', r"\1", line)


def split(line: str, separator: str, below: Iterable[str] = (), strict: bool = False) -> tuple[list[str], int]:
    """The cells of a line, and how many of the lines `below` a quoted cell ran on into."""
    if '"' not in line:
        return (line.split() if separator == " " else [cell.strip() for cell in line.split(separator)]), 0
    lines = (
        (" ".join(text.split()) if separator == " " else text.rstrip(" \n")) + "\n"
        for text in itertools.chain([line], below)
    )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return [cell.strip() for cell in next(reader)], reader.line_num - 1


def find_header(path: str, top: Sequence[str], wanted: Wanted) -> tuple[Header, str]:
    """The header and its separator. It may be a comment, as COMSOL and `numpy.savetxt` write it."""
    search, separator = Search(wanted), "\t"
    for index, (line, numbers) in enumerate(zip(top, _next_numbers(top), strict=True)):
        if not is_comment(line) and search.note(split(line, separator)[0] if search.best else _BREAK.split(line)):
            break
        if _NO_WORDS.fullmatch(line) and not any(name in line for name in wanted.names):
            continue
        merit, header, own = max(_readings(top, index, numbers, wanted), key=lambda reading: reading[0])
        if search.offer(header, merit):
            separator = own
    if search.best is None:
        raise wanted.no_header(path, search.likely)
    wanted.require(path, search.best)
    return search.best, separator


def _next_numbers(top: Sequence[str]) -> list[str]:
    """For each line, the nearest one below it that has a number."""
    found = [""]
    for line in reversed(top):
        has_number = not is_comment(line) and any(map(NUMBER.fullmatch, _BREAK.split(line)))
        found.append(line if has_number else found[-1])
    return found[-2::-1]


def _readings(
    top: Sequence[str], index: int, numbers: str, wanted: Wanted
) -> Iterator[tuple[tuple[int, ...], Header, str]]:
    commented = is_comment(line := top[index])
    if commented:
        line = without_comment_sign(line)
    for separator in SEPARATORS:
        width, more = len(split(numbers, separator)[0]), 0
        if separator == " ":
            cells = _spaced_headings(line.strip(), width)
            fits = len(cells) == width
        else:
            try:
                cells, more = split(line, separator, top[index + 1 : index + _LINES_OF_A_HEADER], strict=True)
            except csv.Error:  # A quotation mark that is never closed must not take the first numbers with it.
                cells, _ = split(line, separator)
            if commented and not cells[0] and len(cells) == width + 1:
                del cells[0]  # The comment sign stood apart, and heads no column.
            fits = (len(cells) > 1) == (width > 1)
        header = wanted.header(index + 1 + more, cells)
        # A sentence such as "values of x and t" has the names too, but only between spaces, and not one to a column.
        found = len(header.positions)
        yield (found > 0 and fits, found, separator != " ", not commented), header, separator


def _spaced_headings(line: str, width: int) -> list[str]:
    """Headings may have spaces of their own. Wide gaps part them if that gives one for each column of numbers."""
    cells = re.split(r"\s\s+|\t", line)
    if len(cells) != width:
        cells = [match[0] for match in _HEADING.finditer(line)]
    return [cell.strip('"') for cell in cells]

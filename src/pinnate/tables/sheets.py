"""Spreadsheets: xlsx, xls and ods."""

import itertools
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetTypeEnum, SheetVisibleEnum

from pinnate.errors import ProblemError
from pinnate.language.source import did_you_mean, shorten
from pinnate.tables import table
from pinnate.tables.columns import Columns
from pinnate.tables.headers import Search, Wanted
from pinnate.tables.lines import is_comment, without_comment_sign

MOST_CELLS = 50_000_000
_EXTENT = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def read_sheet(path: str, file: BinaryIO, wanted: Wanted, name: str | None) -> table.Table:
    try:
        _require_small(path, file)
        book = CalamineWorkbook.from_filelike(file)
        place, sheet, search = _choose(path, book, wanted, name)
    except PasswordError:
        raise ProblemError(f"{path} is protected by a password. Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise ProblemError(f"Cannot read {path} as a spreadsheet: {shorten(str(error))}. Save it as CSV.") from None
    if search.best is None:
        raise wanted.no_header(place, search.likely)
    wanted.require(place, search.best)
    columns = Columns(place, search.best)
    for row, cells in itertools.islice(_rows(sheet), search.best.row, None):
        if not _is_comment(cells):
            columns.add_row(row, cells)
    return columns.table()


def _require_small(path: str, file: BinaryIO) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could take all the memory."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > table.MOST_BYTES:
                raise table.too_large(path)
            for part in archive.namelist():
                if part.startswith("xl/worksheets/") and (extent := _EXTENT.search(archive.open(part).read(4096))):
                    width = sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(extent[1])))
                    if width * int(extent[2]) > MOST_CELLS:
                        raise ProblemError(
                            f"{path} is too large: a sheet reaches cell {(extent[1] + extent[2]).decode()}, and the "
                            f"limit is {MOST_CELLS:,} cells. Copy the table to a new workbook, or save it as CSV."
                        )
    file.seek(0)


def _choose(path: str, book: CalamineWorkbook, wanted: Wanted, name: str | None) -> tuple[str, Any, Search]:
    """The named sheet, or else the only visible one that has the header."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if name is None:
        titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        titles = [sheet.name for sheet in sheets if sheet.name.casefold() == name.casefold()]
    if not titles:
        fault = "no visible sheet" if name is None else f"no sheet named `{shorten(name)}`"
        hint = did_you_mean(name or "", book.sheet_names)
        raise ProblemError(f"{path} has {fault}. It has {_listed(book.sheet_names)}.{hint}")
    found = []
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        found.append((title, sheet, _search(sheet, wanted)))
    best = max(_merit(search, wanted) for *_, search in found)
    found = [entry for entry in found if _merit(entry[2], wanted) == best]
    if len(found) > 1 and best[0]:
        choices = _listed([title for title, *_ in found])
        raise ProblemError(f'{path} has such a table on each of the sheets {choices}. Pick one with `sheet = "..."`.')
    title, sheet, search = found[0]
    return f"{path}, sheet {title}" if len(sheets) > 1 else path, sheet, search


def _merit(search: Search, wanted: Wanted) -> tuple[bool, int]:
    """One name alone may be a remark on a sheet of notes. Sheets with more are tables, however many more they have."""
    if search.best is None:
        return False, -1 if search.likely else -2
    return wanted.is_met(search.best) and search.has_proof, min(len(search.best.positions), max(2, len(wanted.names)))


def _listed(titles: list[str]) -> str:
    return shorten(", ".join(f"`{title}`" for title in titles), 200)


def _search(sheet: Any, wanted: Wanted) -> Search:
    search = Search(wanted)
    for row, cells in itertools.islice(_rows(sheet), table.LINES_ABOVE_HEADER):
        if commented := _is_comment(cells):
            cells = [without_comment_sign(cells[0]), *cells[1:]]
        elif search.note(cells):
            break
        header = wanted.header(row, cells)
        search.offer(header, (len(header.positions), not commented))
    return search


def _is_comment(cells: list[Any]) -> bool:
    return isinstance(cells[0], str) and is_comment(cells[0])


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    if sheet.start is not None:
        for row, cells in enumerate(sheet.iter_rows(preserve_errors=True), start=1):
            yield row, [cell.value if isinstance(cell, CellError) else cell for cell in cells]

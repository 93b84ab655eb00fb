"""The way in: tells the kinds of source apart."""

import functools
import io
import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from pinnate.errors import ProblemError
from pinnate.tables import table
from pinnate.tables.frames import read_frame
from pinnate.tables.headers import Wanted
from pinnate.tables.text import read_text

_WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # Instruments often name a text file `.xls`, so the ending is no guide.


def read_table(
    source: Any,
    names: Sequence[str],
    others: Collection[str] = (),
    meaning: Callable[[str], str | None] | None = None,
    sheet: str | None = None,
    label: str = "",
) -> table.Table:
    """The wanted columns of a file, a mapping, a data frame or a structured array. `label` names any but a file.

    `names` must all be there, with or without a unit. Their letter case is free, unless the header then spells one of
    `others`. `meaning` gives the key under which to return any other column, or None to leave it out. It is asked
    about the header as written, and then without its unit: for `T (K) @ t=0.1`, about `T @ t=0.1` and `T(t=0.1)`.
    """
    wanted = Wanted(names, others, meaning and functools.cache(meaning))
    if not isinstance(source, str | os.PathLike):
        _require_no_sheet(label := label or "the table", sheet)
        return read_frame(label, source, wanted)
    path = os.fspath(source)
    try:
        with _open(path) as file:
            is_workbook = file.read(4) in _WORKBOOKS
            if file.seek(0, os.SEEK_END) > table.MOST_BYTES:
                raise table.too_large(path)
            file.seek(0)
            if is_workbook:
                from pinnate.tables.sheets import read_sheet

                return read_sheet(path, file, wanted, sheet)
            _require_no_sheet(path, sheet)
            return read_text(path, file, wanted)
    except OSError as error:
        raise ProblemError(f"Cannot read {path}: {error.strerror or error}.") from None


def _open(path: str) -> BinaryIO:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except ValueError as error:
        raise OSError(error) from None
    if Path(path).is_file():
        return file
    with file:  # A pipe can be read only once.
        return io.BytesIO(file.read(table.MOST_BYTES + 1))


def _require_no_sheet(place: str, sheet: str | None) -> None:
    if sheet is not None:
        raise ProblemError(f"{place} is not a spreadsheet, so it has no sheets. Leave `sheet` out.")

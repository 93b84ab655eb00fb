"""Gathers the rows under a header into a `Table`, a cell or a block at a time."""

import re
from array import array
from collections.abc import Sequence

import numpy as np

from pinnate.errors import ProblemError
from pinnate.tables import table
from pinnate.tables.headers import Header
from pinnate.tables.numbers import Numbers
from pinnate.tables.units import are_labels

SUMMARY = r"(?i:(?:grand |sub)?totals?|sum|mean|average|median|std|stdev):?"
_SUMMARY = re.compile(SUMMARY)


class Columns:
    """A row with nothing in the wanted columns is left out, as an empty row is."""

    def __init__(self, path: str, header: Header, usual_mark: str = ".") -> None:
        self.path, self.header = path, header
        self.numbers = Numbers(path, usual_mark)
        self.positions = [at for (at,) in header.positions.values()]
        self._ignored = [at for at, cell in enumerate(header.cells) if cell and at not in self.positions]
        self.empty = set(self._ignored)  # the other columns in which nothing has been seen yet
        self._names = [header.cells[at] for at in self.positions]
        self._values = [array("d") for _ in self.positions]
        self._rows = array("q")
        self._has_kinds = False  # If even the first row is labelled `mean`, such a label tells a kind of measurement.

    def add_row(self, row: int, cells: Sequence[object]) -> None:
        self.add_cells(row, [cells[at] if at < len(cells) else "" for at in self.positions])
        if not self._rows or self._rows[-1] != row:
            return
        label = next((cell for cell in cells if cell != ""), "")
        if isinstance(label, str) and _SUMMARY.fullmatch(label.strip()):
            self._has_kinds |= len(self._rows) == 1
            if not self._has_kinds:
                fault = f"`{label}` looks like a summary of other rows. Delete this row, or else give it another label"
                raise ProblemError(f"{self.path}, row {row}: {fault}.")
        if self.empty:
            self.empty -= {at for at in self.empty if at < len(cells) and str(cells[at]).strip()}

    def add_cells(self, row: int, own: Sequence[object]) -> None:
        """`own` has just the wanted cells."""
        if self.is_heading(own):
            return
        values = [self.numbers.read(cell, row, name) for cell, name in zip(own, self._names, strict=True)]
        if any(value == value for value in values):
            self.require_room(1)
            self._rows.append(row)
            for column, value in zip(self._values, values, strict=True):
                column.append(value)

    def is_heading(self, own: Sequence[object]) -> bool:
        """Whether the wanted cells of a row are units above the first numbers, or the header over again."""
        return own == self._names if self._rows else are_labels(own)

    def add_block(self, rows: np.ndarray, columns: Sequence[np.ndarray]) -> None:
        kept = ~np.logical_and.reduce([np.isnan(column) for column in columns])
        self.require_room(int(kept.sum()))
        self._rows.frombytes(rows[kept].astype(np.int64).tobytes())
        for values, column in zip(self._values, columns, strict=True):
            values.frombytes(column[kept].astype(float).tobytes())

    def require_room(self, more: int) -> None:
        rows = len(self._rows) + more
        if rows > table.MOST_ROWS or rows * len(self.positions) > table.MOST_NUMBERS:
            raise table.too_large(self.path)

    def table(self) -> table.Table:
        if not self._rows:
            where = "" if self.header.row is None else f" below its header in row {self.header.row}"
            raise ProblemError(f"{self.path} has no numbers{where}.")
        if doubt := self.numbers.doubt():
            raise doubt
        keys = self.header.positions
        return table.Table(
            self.path,
            dict(zip(keys, map(np.frombuffer, self._values), strict=True)),
            np.frombuffer(self._rows, np.int64),
            dict(zip(keys, self._names, strict=True)),
            tuple(self.header.cells[at] for at in self._ignored if at not in self.empty),
        )

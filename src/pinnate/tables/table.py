"""Columns of numbers, with what it takes to point at one of their cells."""

from dataclasses import dataclass, field

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.source import shorten

MOST_ROWS = 10_000_000
MOST_NUMBERS = 100_000_000
MOST_BYTES = 1_000_000_000
LINES_ABOVE_HEADER = 1000


@dataclass(frozen=True)
class Table:
    """`columns` holds NaN for a blank cell. `rows` numbers the rows as an editor does, or from 0 for data in memory.

    `headers` has each column's header as it is written, and `ignored` those of the other columns that hold anything.
    """

    path: str
    columns: dict[str, np.ndarray]
    rows: np.ndarray
    headers: dict[str, str] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()

    def require_full(self) -> None:
        for name, column in self.columns.items():
            if (blank := np.isnan(column)).any():
                raise self.error(int(blank.argmax()), name, "this cell is empty. Give it a number")

    def error(self, index: int, column: str, fault: str) -> ProblemError:
        """The error for entry `index` of `columns[column]`."""
        return cell_error(self.path, self.rows[index], self.headers.get(column, column), fault)


def cell_error(path: str, row: int, header: str, fault: str) -> ProblemError:
    return ProblemError(f"{path}, row {row}, column {shorten(header)}: {fault.removesuffix('.')}.")


def too_large(path: str) -> ProblemError:
    limits = f"{MOST_ROWS:,} rows, {MOST_NUMBERS:,} numbers and {MOST_BYTES // 10**6:,} MB"
    return ProblemError(f"{path} is too large: the limits are {limits}. Use a part of it.")

"""Tables of numbers as people save them: text files, spreadsheets and data frames."""

from pinnate.tables.reading import read_table
from pinnate.tables.table import MOST_ROWS, Table

__all__ = ["MOST_ROWS", "Table", "read_table"]

"""The fast path through text: NumPy's C parser, for blocks of which the careful path would make the same.

It never reports a fault. It declines the block, and the careful path then finds the cell and says what is wrong.
"""

import re

import numpy as np

from pinnate.tables.columns import SUMMARY, Columns
from pinnate.tables.lines import COMMENTS, is_comment

_COMMON_BLANKS = "#N/A", "N/A", "n/a", "NA", "NULL", "null", "None"
_SUMMARY_ROW = re.compile(rf'\n(?:[^\S\n]|[;,|"])*+{SUMMARY}(?![^\s;,|"])')
_EMPTY = "+nAn"  # NumPy reads it as NaN, and no program writes it, so it still tells that the cell was empty.


def add_lines(columns: Columns, separator: str, row: int, block: str) -> int:
    """Adds the lines that follow `row`, and returns their number. With 0 it has added none."""
    if '"' in block and not _is_plainly_quoted(block, separator):
        return 0
    if len(columns.positions) < len(columns.header.cells) and _SUMMARY_ROW.search("\n" + block):
        return 0
    lines = block.split("\n")
    rows = np.arange(row + 1, row + 1 + len(lines))
    if not all(lines) or any(sign[0] in block for sign in COMMENTS):
        kept = [bool(line.strip()) and not is_comment(line) for line in lines]
        rows, block = rows[kept], "\n".join(line for line, keep in zip(lines, kept, strict=True) if keep)
    if not block.strip():
        return 0
    block, separator = _in_plain_notation(block, separator, columns.numbers.mark)
    cells = _parse(columns, block, separator)
    if cells is None:
        cells = _parse(columns, _with_nan(block, separator), separator)
    if cells is None or len(cells) != len(rows):
        return 0
    values = [cells[str(at)] for at in columns.positions]
    # A first entry in another column is the careful path's to note, and one beyond the header is its to refuse.
    unused = [at for at in range(len(cells[0])) if _is_unused(columns, at)]
    if np.isinf(values).any() or any(text.strip() not in ("", _EMPTY) for at in unused for text in set(cells[str(at)])):
        return 0
    columns.add_block(rows, values)
    return len(lines)


def _is_unused(columns: Columns, at: int) -> bool:
    return at in columns.empty or at >= len(columns.header.cells)


def _is_plainly_quoted(block: str, separator: str) -> bool:
    """Whether all quotation marks are pairs around whole cells of one line. Parsers differ on any other kind."""
    edge = rf"[^{re.escape(separator)}\n]"
    return '"' not in re.sub(rf'"(?<!{edge}")[^"\n]*"(?!{edge})', "", block)


def _in_plain_notation(block: str, separator: str, mark: str) -> tuple[str, str]:
    """Spoils every number that has another decimal mark than the known one, so that the careful path meets it."""
    block = block.replace("\N{MINUS SIGN}", "-").replace("D", "e").replace("d", "e")
    if mark != ".":
        block = block.replace(".", "?")
    if mark == ",":
        block, separator = block.replace(",", "."), separator.replace(",", ".")
    return block, separator


def _with_nan(block: str, separator: str) -> str:
    """The block with NaN in its blank cells."""
    block = f"\n{block}\n"
    for blank in (*_COMMON_BLANKS, '""', *[""] * (separator != " ")):
        if blank in block:
            # Neighbours share a separator, so one pass between two of them fills only every other cell.
            for before, after in [(separator, separator)] * 2 + [("\n", separator), (separator, "\n")]:
                block = block.replace(before + blank + after, before + ("nan" if blank.strip('"') else _EMPTY) + after)
    return block[1:-1]


def _parse(columns: Columns, block: str, separator: str) -> np.ndarray | None:
    """A record for each line, with a field named after each position."""
    lines, width = block.split("\n"), len(columns.header.cells)
    if separator != " " and '"' not in lines[0]:
        width = max(*columns.positions, lines[0].count(separator)) + 1  # Separators may trail, here or in the header.
    # Text is kept only where it is still to be looked at.
    kinds = ["O" if _is_unused(columns, at) else "U1" for at in range(width)]
    fields = [(str(at), "f8" if at in columns.positions else kind) for at, kind in enumerate(kinds)]
    try:
        delimiter = None if separator == " " else separator
        return np.loadtxt(lines, np.dtype(fields), comments=None, delimiter=delimiter, quotechar='"', ndmin=1)
    except ValueError:
        return None

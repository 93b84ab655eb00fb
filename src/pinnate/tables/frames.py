"""Tables in memory: mappings, data frames and structured arrays. No library of data frames is imported."""

from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.source import shorten
from pinnate.tables.columns import Columns
from pinnate.tables.headers import Wanted
from pinnate.tables.table import Table

_BLOCK = 1 << 16


def read_frame(label: str, source: Any, wanted: Wanted) -> Table:
    given = _named_columns(label, source)
    header = wanted.header(None, [name for name, _ in given])
    wanted.require(label, header)
    columns = Columns(label, header)
    columns.empty.clear()
    arrays = {at: _array(label, header.cells[at], given[at][1]) for at in columns.positions}
    lengths = {header.cells[at]: len(array) for at, array in arrays.items() if array.ndim}
    if len(set(lengths.values())) > 1:
        shown = shorten(", ".join(f"`{name}` has {length}" for name, length in lengths.items()), 200)
        raise ProblemError(f"{label}: the columns must be equally long, but {shown}.")
    count = max(lengths.values(), default=1)
    columns.require_room(count)
    for start in range(0, count, _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, count))
        block = [np.broadcast_to(array, count)[start : start + _BLOCK] for array in arrays.values()]
        if all(part.dtype.kind in "fiu" and not np.isinf(part).any() for part in block):
            columns.add_block(rows, block)
        else:
            for row, *cells in zip(rows.tolist(), *(part.tolist() for part in block), strict=True):
                columns.add_cells(row, cells)
    return columns.table()


def _named_columns(label: str, source: Any) -> list[tuple[Any, Any]]:
    if hasattr(source, "to_frame"):
        source = source.to_frame()
    if hasattr(source, "items"):
        given = list(source.items())
        levels = enumerate(getattr(getattr(source, "index", None), "names", ()))
        return [
            (name, source.index.get_level_values(level))
            for level, name in levels
            if name is not None and name not in source
        ] + given
    names = source.dtype.names if isinstance(source, np.ndarray) else getattr(source, "columns", None)
    if names is None:
        raise ProblemError(
            f"{label}: this {type(source).__name__} has no named columns. Give a file's path, a data frame, or a "
            'dictionary such as {"x": xs, "u": us}.'
        )
    return [(name, source[name]) for name in names]


def _array(label: str, name: str, values: Any) -> np.ndarray:
    """A column, or one number for all rows."""
    place = f"{label}, column {shorten(name)}"
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ProblemError(f"{place}: this is not a list of numbers. {shorten(str(error))}") from None
    if array.dtype.kind in "mM":
        raise ProblemError(f"{place}: these are dates or times. Give plain numbers, such as seconds since the start.")
    if np.ma.isMaskedArray(values):
        array = np.where(
            np.ma.getmaskarray(values), np.nan, array if array.dtype.kind in "fiu" else array.astype(object)
        )
    if array.shape[1:] not in ((), (1,)):
        raise ProblemError(f"{place}: this array has the shape {array.shape}. Give one number a row, as `ravel` does.")
    return array[:, 0] if array.ndim == 2 else array

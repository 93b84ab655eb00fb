"""Values as CSV, a block at a time. `pinnate eval` prints the same text."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pinnate.geometry import Coordinate
from pinnate.results.exports.request import Request, real_parts, steps_along
from pinnate.results.storage import replacing

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

Block: TypeAlias = dict[str, Any]  # for each coordinate, one number or one for each row
BLOCK_NUMBERS = 1 << 16


def write(request: Request, path: Path) -> list[Path]:
    table = ValueTable(request.solution, request.expressions)
    blocks = grid_points(request.fixed, request.counts(request.free), table.block)
    with replacing(path) as file:
        file.writelines(f"{text}\n".encode() for text in table.csv(blocks))
    return [path]


def grid_points(fixed: Block, counts: Mapping[Coordinate, int], block: int) -> Iterator[Block]:
    """The last coordinate varies fastest."""
    rows = math.prod(counts.values())
    for start in range(0, rows, block):
        index, points = np.arange(start, min(start + block, rows)), dict(fixed)
        for c, count in reversed(list(counts.items())):
            index, step = np.divmod(index, count)
            points[c.name] = steps_along(c, count, step)
        yield points


class ValueTable:
    """One column for each coordinate given, and one for each real number in each expression."""

    def __init__(self, solution: "Solution", expressions: Sequence[str]) -> None:
        self._solution, self._expressions = solution, expressions
        problem = solution.problem
        self.block = max(1, BLOCK_NUMBERS // sum(problem.formulas(text).size for text in expressions))
        self.undefined = 0  # rows so far that hold a NaN

    def csv(self, blocks: Iterable[Block]) -> Iterator[str]:
        """The header comes only once the first block has values, so that bad input prints nothing."""
        for number, block in enumerate(blocks):
            names, columns = zip(*self._columns(block), strict=True)
            if number == 0:
                yield _header(names)
            rows = np.column_stack(np.broadcast_arrays(*columns))
            self.undefined += int(np.isnan(rows).any(axis=1).sum())
            yield "\n".join(",".join(map(repr, row)) for row in rows.tolist())

    def _columns(self, block: Block) -> Iterator[tuple[str, np.ndarray]]:
        problem, at = self._solution.problem, {name: np.atleast_1d(values) for name, values in block.items()}
        yield from ((c.name, at[c.name]) for c in problem.coordinates if c.name in at)
        for text in self._expressions:
            values = np.reshape(self._solution.evaluate(text, **at), (-1, *problem.formulas(text).shape))
            text = " ".join(text.split())
            for index in np.ndindex(values.shape[1:]):
                name = (f"({text})" if index and not text.isidentifier() else text) + "".join(f"[{i}]" for i in index)
                yield from real_parts(name, values[:, *index])


def _header(names: Iterable[str]) -> str:
    # A spreadsheet would run `-k*u_x` as a formula. In brackets it is text there, and still the same expression here.
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(f"({name})" if name[0] in "=+-@" else name for name in names)
    return line.getvalue()

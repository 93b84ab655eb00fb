"""The points that `pinnate eval` visits, and its CSV, a block at a time."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.source import shorten
from pinnate.problem import Problem
from pinnate.results import Solution
from pinnate.tables import MOST_ROWS, read_table

Block: TypeAlias = dict[str, Any]  # for each coordinate, one number or one for each row
BLOCK_NUMBERS = 1 << 16


def fixed_coordinates(problem: Problem, texts: Mapping[str, str]) -> Block:
    fixed = {}
    for name, text in texts.items():
        try:
            fixed[name] = problem.number(text)
        except ProblemError as error:
            raise ProblemError(f"--at {name}: {error}") from None
    return fixed


def grid_points(problem: Problem, fixed: Block, count: int, block: int) -> Iterator[Block]:
    """The last coordinate varies fastest."""
    free = [c for c in problem.coordinates if c.name not in fixed]
    rows = count ** len(free)
    if rows > MOST_ROWS:
        raise ProblemError(
            f"--grid {count} makes too many points along {shorten(', '.join(c.name for c in free))}: "
            f"the limit is {MOST_ROWS:,} in all. Use a smaller grid, or fix some coordinates with --at."
        )
    for start in range(0, rows, block):
        index, points = np.arange(start, min(start + block, rows)), dict(fixed)
        for c in reversed(free):
            index, step = np.divmod(index, count)
            points[c.name] = np.where(step == count - 1, c.high, c.low + c.length * step / (count - 1))
        yield points


def file_points(problem: Problem, fixed: Block, path: Path, block: int) -> Iterator[Block]:
    free = [c.name for c in problem.coordinates if c.name not in fixed]
    if not free:
        raise ProblemError(f"--at fixes every coordinate, which leaves none for {path}.")
    table = read_table(path, free, others=problem.unknowns)
    table.require_full()
    for start in range(0, len(table.rows), block):
        yield {name: column[start : start + block] for name, column in table.columns.items()} | fixed


class ValueTable:
    """One column for each coordinate given, and one for each real number in each expression."""

    def __init__(self, solution: Solution, expressions: Sequence[str]) -> None:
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
        at = {name: np.atleast_1d(values) for name, values in block.items()}
        yield from ((c.name, at[c.name]) for c in self._solution.problem.coordinates if c.name in at)
        for text in self._expressions:
            values, text = self._solution.evaluate(text, **at), " ".join(text.split())
            for index in np.ndindex(values.shape[1:]):
                name = (f"({text})" if index and not text.isidentifier() else text) + "".join(f"[{i}]" for i in index)
                column = values[:, *index]
                if np.iscomplexobj(column):
                    yield f"re({name})", column.real
                    yield f"im({name})", np.where(np.isnan(column), np.nan, column.imag)
                else:
                    yield name, column


def _header(names: Iterable[str]) -> str:
    # A spreadsheet would run `-k*u_x` as a formula. In brackets it is text there, and still the same expression here.
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(f"({name})" if name[0] in "=+-@" else name for name in names)
    return line.getvalue()

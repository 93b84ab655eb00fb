"""The points that `pinnate eval` visits, a block at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pinnate.errors import ProblemError
from pinnate.problem import Problem
from pinnate.results import Solution
from pinnate.results.exports.request import Request, number_at
from pinnate.results.exports.table import Block, grid_points
from pinnate.tables import read_table


def points_asked(
    solution: Solution,
    expressions: Sequence[str],
    at: Mapping[str, str],
    grid: int | None,
    points: Path | None,
    block: int,
) -> Iterator[Block]:
    problem = solution.problem
    fixed = {name: number_at(problem, name, text) for name, text in at.items()}
    if points is not None:
        return _file_points(problem, fixed, points, block)
    if grid is not None:
        free = [c for c in problem.coordinates if c.name not in fixed]
        request = Request(solution, tuple(expressions), fixed, {c.name: grid for c in free})
        return grid_points(fixed, request.counts(free), block)
    if not fixed and any(f.node.axes or f.node.has_normal for text in expressions for f in problem.formulas(text).flat):
        raise ProblemError("Say where: --at x=0.5,t=1, --grid N or --points FILE.")
    return iter([fixed])


def _file_points(problem: Problem, fixed: Block, path: Path, block: int) -> Iterator[Block]:
    free = [c.name for c in problem.coordinates if c.name not in fixed]
    if not free:
        raise ProblemError(f"--at fixes every coordinate, which leaves none for {path}.")
    table = read_table(path, free, others=problem.unknowns)
    table.require_full()
    for start in range(0, len(table.rows), block):
        yield {name: column[start : start + block] for name, column in table.columns.items()} | fixed

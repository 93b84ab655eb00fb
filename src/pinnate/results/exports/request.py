"""What is to be exported: which expressions, and where."""

import importlib
import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Coordinate
from pinnate.language.source import did_you_mean, shorten
from pinnate.problem import Problem
from pinnate.tables import MOST_ROWS

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

Grid: TypeAlias = int | Mapping[str, int] | None
USUAL_COUNTS = {1: 1001, 2: 201, 3: 51, 4: 21, 5: 11, 6: 7}  # by free coordinates: at most 200,000 points in all


@dataclass(frozen=True)
class Request:
    solution: "Solution"
    expressions: tuple[str, ...]
    fixed: dict[str, float]
    grid: dict[str, int]  # the counts that the user chose

    @staticmethod
    def of(
        solution: "Solution",
        expressions: str | Sequence[str] | None = None,
        at: Mapping[str, float | str] | None = None,
        grid: Grid = None,
    ) -> "Request":
        problem = solution.problem
        texts = [expressions] if isinstance(expressions, str) else expressions or problem.unknowns
        for text in texts:
            problem.formulas(text)
        fixed = {name: _position(problem, name, value) for name, value in (at or {}).items()}
        free = [c.name for c in problem.coordinates if c.name not in fixed]
        counts = {} if grid is None else dict(grid) if isinstance(grid, Mapping) else dict.fromkeys(free, grid)
        for name, count in counts.items():
            if _coordinate(problem, name).name in fixed:
                raise ProblemError(f"{name} is fixed by `at`, so it cannot have a `grid` too.")
            if not isinstance(count, Integral) or count < 2:
                raise ProblemError(f"`grid` counts points along a coordinate: give 2 or more, not {count!r}.")
        once = dict.fromkeys(" ".join(text.split()) for text in texts)
        return Request(solution, tuple(once), fixed, {name: int(count) for name, count in counts.items()})

    @property
    def problem(self) -> Problem:
        return self.solution.problem

    @property
    def free(self) -> list[Coordinate]:
        return [c for c in self.problem.coordinates if c.name not in self.fixed]

    def counts(self, along: Sequence[Coordinate], usual: Mapping[int, int] = USUAL_COUNTS) -> dict[Coordinate, int]:
        """The number of points along each of these coordinates."""
        names = shorten(", ".join(c.name for c in along))
        if len(along) not in usual and any(c.name not in self.grid for c in along):
            raise ProblemError(f"A grid along {names} would be huge, or too coarse to use. Fix some of them with --at.")
        counts = {c: self.grid.get(c.name) or usual[len(along)] for c in along}
        if math.prod(counts.values()) > MOST_ROWS:
            raise ProblemError(
                f"This grid has too many points along {names}: the limit is {MOST_ROWS:,} in all. "
                "Use a smaller --grid, or fix some coordinates with --at."
            )
        return counts

    def summary(self) -> dict[str, str | float]:
        """What a file should say of the solution that it came from."""
        solution = self.solution
        tables = {name: getattr(solution, name) for name in ("error_estimate", "found", "found_error")}
        return {
            "title": self.problem.title,
            "source": "pinnate",
            "status": solution.status,
            "message": solution.message,
            **{f"{kind}_{name}": float(value) for kind, table in tables.items() for name, value in table.items()},
        }


def _coordinate(problem: Problem, name: str) -> Coordinate:
    known = {c.name: c for c in problem.coordinates}
    if name not in known:
        raise ProblemError(
            f"`{shorten(str(name))}` is not a coordinate.{did_you_mean(str(name), list(known))} "
            f"The problem has {shorten(', '.join(known))}."
        )
    return known[name]


def _position(problem: Problem, name: str, value: float | str) -> float:
    c = _coordinate(problem, name)
    if not isinstance(value, str | Real):
        raise ProblemError(f"`at` fixes {name} to one real number, or to a constant expression.")
    position = c.snap(number_at(problem, name, value) if isinstance(value, str) else float(value))
    if not c.low <= position <= c.high:
        raise ProblemError(f"{name} = {position:g} is outside the domain, which goes from {c.low:g} to {c.high:g}.")
    return position


def number_at(problem: Problem, name: str, text: str) -> float:
    try:
        return problem.number(text)
    except ProblemError as error:
        raise ProblemError(f"--at {name}: {error}") from None


def steps_along(c: Coordinate, count: int, step: np.ndarray | None = None) -> np.ndarray:
    """Some or all of `count` even positions, with both ends exact."""
    step = np.arange(count) if step is None else step
    return np.where(step == count - 1, c.high, c.low + c.length * step / (count - 1))


def real_parts(name: str, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The values under their name, or their two parts under expressions for those."""
    if np.iscomplexobj(values):
        yield f"re({name})", values.real
        yield f"im({name})", np.where(np.isnan(values), np.nan, values.imag)
    else:
        yield name, values


def unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def require_extra(extra: str, *modules: str) -> Any:
    """The first of some optional modules, all of which must be there."""
    try:
        return [importlib.import_module(module) for module in modules][0]
    except ModuleNotFoundError as error:
        raise ProblemError(
            f"This needs the package {error.name}. Install it with: pip install 'pinnate[{extra}]'"
        ) from None

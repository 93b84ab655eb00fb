"""A solve's progress: one live line on a terminal or in a notebook, and plain lines in a log."""

import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pinnate.errors import ProblemError
from pinnate.problem import Problem
from pinnate.solver.observers import Estimate, Observer, Step, Validation
from pinnate.streams import harmless, notebook, tell, write


class Log:
    """Plain lines on standard error. `pause` is the seconds between those that bring no new estimate."""

    pause = 5.0

    def show(self, line: str) -> None:
        tell(line)

    def note(self, text: str) -> None:
        self.clear()
        tell(text)

    def clear(self) -> None:
        """Take the live line away, so that other text can follow."""


class Terminal(Log):
    pause, _drawn = 0.1, 0

    def show(self, line: str) -> None:
        # A line that wraps cannot be drawn over.
        line = line.ljust(self._drawn)[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        write(sys.stderr, "\r" + harmless(line))
        self._drawn = len(line)

    def clear(self) -> None:
        if self._drawn:
            write(sys.stderr, f"\r{' ' * self._drawn}\r")
        self._drawn = 0


class Cell(Log):
    """One output of a notebook's cell, updated in place. Its standard error would be coloured as a failure."""

    pause = 0.25

    def __init__(self, ipython: Any) -> None:
        self._notes: list[str] = []
        self._output = ipython.display.display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, line: str) -> None:
        self._output.update({"text/plain": harmless("\n".join([*self._notes, line]).rstrip())}, raw=True)

    def note(self, text: str) -> None:
        self._notes.append(text)
        self.clear()

    def clear(self) -> None:
        self.show("")


class Progress(Observer):
    def __init__(self, problem: Problem, display: Log) -> None:
        self._validation = Validation(problem) if problem.exact else None
        self._display, self._residual, self._errors, self._due = display, math.nan, "", 0.0

    def on_step(self, step: Step) -> None:
        self._residual = math.sqrt(step.loss)
        if step.seconds >= self._due:
            self._report(step.number, step.seconds)

    def on_estimate(self, estimate: Estimate) -> None:
        self._errors = f"  estimated error {_worst(estimate.errors):.1e}"
        if self._validation:
            self._errors += f"  true error {_worst(self._validation(estimate.field)):.1e}"
        self._report(estimate.number, estimate.seconds)

    def on_note(self, text: str) -> None:
        self._display.note(text)

    def _report(self, step: int, seconds: float) -> None:
        self._due = seconds + self._display.pause
        self._display.show(f"{seconds:5.1f} s  step {step:<4}  residual {self._residual:.1e}{self._errors}")


@contextmanager
def showing(problem: Problem, wanted: bool | None) -> Iterator[list[Observer]]:
    """The observer that shows progress, if any. Unless it is asked for or refused, it shows where someone watches."""
    if wanted is not None and not isinstance(wanted, bool):
        raise ProblemError("`progress` must be True, False or None. To follow a solve in code, use `observers`.")
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not (on_terminal or notebook() if wanted is None else wanted):
        yield []
        return
    is_live = on_terminal and os.environ.get("TERM") != "dumb"
    display = Cell(notebook()) if notebook() else Terminal() if is_live else Log()
    try:
        yield [Progress(problem, display)]
    finally:
        display.clear()


def _worst(errors: Mapping[str, float]) -> float:
    return max(errors.values(), key=lambda error: math.inf if math.isnan(error) else error)

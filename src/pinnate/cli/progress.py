"""A solve's progress on standard error."""

import math
import os
import sys
from collections.abc import Mapping

from pinnate.cli.terminal import harmless, tell, write
from pinnate.problem import Problem
from pinnate.solver.observers import Estimate, Observer, Step, Validation

REDRAW_SECONDS, LINE_SECONDS = 0.1, 5.0


class Progress(Observer):
    """One line that is redrawn on a terminal; elsewhere a plain line for each estimate and every few seconds."""

    def __init__(self, problem: Problem) -> None:
        self._validation = Validation(problem) if problem.exact else None
        self._live = sys.stderr is not None and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._residual, self._errors, self._due, self._drawn = math.nan, "", 0.0, 0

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
        self.clear()
        tell(text)

    def clear(self) -> None:
        """Take the live line away, so that other text can follow."""
        if self._drawn:
            write(sys.stderr, f"\r{' ' * self._drawn}\r")
        self._drawn = 0

    def _report(self, step: int, seconds: float) -> None:
        line = f"{seconds:5.1f} s  step {step:<4}  residual {self._residual:.1e}{self._errors}"
        self._due = seconds + (REDRAW_SECONDS if self._live else LINE_SECONDS)
        if not self._live:
            tell(line)
            return
        # A line that wraps cannot be drawn over.
        line = line.ljust(self._drawn)[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        write(sys.stderr, "\r" + harmless(line))
        self._drawn = len(line)


def _worst(errors: Mapping[str, float]) -> float:
    return max(errors.values(), key=lambda error: math.inf if math.isnan(error) else error)

"""Save a long solve now and then, so that a kill costs little."""

import time
from collections.abc import Callable
from pathlib import Path

from pinnate.results import Solution
from pinnate.solver.observers import Estimate, Observer, Step

FIRST, EVERY = 3.0, 10.0  # seconds
MOST_SHARE = 0.03  # of the time that saving may take


class Checkpoints(Observer):
    """`snapshot` gives the solve as it stands. A failure to save is reported to `warn` once, and the solve goes on."""

    def __init__(self, path: Path, snapshot: Callable[[], Solution], warn: Callable[[str], None]) -> None:
        self._path, self._snapshot, self._warn = path, snapshot, warn
        self._due, self._pause, self._failed = time.perf_counter() + FIRST, FIRST, False

    def on_step(self, step: Step) -> None:
        if time.perf_counter() > self._due:
            self._save()

    def on_estimate(self, estimate: Estimate) -> None:
        # An error solve is the longest stretch of work, so it is kept as soon as the cost of saving allows.
        if time.perf_counter() > self._due - self._pause + FIRST:
            self._save()

    def _save(self) -> None:
        start = time.perf_counter()
        try:
            self._snapshot().save(self._path)
        except OSError as error:
            if not self._failed:
                self._warn(f"Cannot write the checkpoint {self._path}: {error.strerror or error}. Going on without it.")
            self._failed = True
        self._pause = max(EVERY, (time.perf_counter() - start) / MOST_SHARE)
        self._due = time.perf_counter() + self._pause

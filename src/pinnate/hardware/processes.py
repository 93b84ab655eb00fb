"""One solve in several processes.

Every process runs the whole solver from the same seed, and computes only its share of the chunks of points. They add
up their results, so all see the same numbers and take the same decisions. What could set them apart, the time and the
signals, reaches the solver only through those exchanges. Work that takes less time than an exchange is done by each
for itself, and they then only meet, once a step.
"""

import math
import signal
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from pinnate.errors import ProcessLost
from pinnate.hardware.exchange import connect
from pinnate.hardware.launch import Launch
from pinnate.streams import tell

SHARED_ABOVE = 10_000_000  # rows times weights, whose residuals take a core about as long as the exchanges for a sum


class Group:
    """This process by itself."""

    index, count = 0, 1

    def total(self, share: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The sum of an array over the processes, each of which has computed its own at these weights."""
        return share

    def meet(self, weights: np.ndarray) -> None:
        """Keep in step where there is nothing to add up."""
        self.total(np.zeros(0), weights)

    def now(self) -> float:
        """Like `time.perf_counter`, but the same in every process."""
        return time.perf_counter()


class _Joined(Group):
    def __init__(self, launch: Launch, add_up: Callable[[np.ndarray], np.ndarray]) -> None:
        self.index, self.count, self._add_up = launch.index, launch.count, add_up
        self.signalled, self._time = False, 0.0
        self.agree(0)

    def agree(self, mark: int) -> None:
        """Check that every process has this mark. Take the first one's time, and anyone's signal."""
        table = np.zeros((3, self.count))
        table[:, self.index] = mark, time.perf_counter(), self.signalled
        marks, times, signals = self._add_up(table)
        self._time = float(times[0])
        if signals.any():
            self.signalled = False
            raise KeyboardInterrupt
        if (marks != mark).any():
            raise ProcessLost(
                "The processes no longer compute the same. Give each the same problem, flags and versions, the same "
                "kind of processor and the same number of cores."
            )

    def total(self, share: np.ndarray, weights: np.ndarray) -> np.ndarray:
        try:
            self.agree(zlib.crc32(weights.tobytes(), share.size % 2**32))
            return self._add_up(share)
        except (ProcessLost, KeyboardInterrupt) as reason:
            _groups[-1] = Group()  # each winds up by itself
            if self.index and isinstance(reason, ProcessLost):  # the writer, which reports, may be the one that is lost
                tell(str(reason))
            raise

    def now(self) -> float:
        return self._time


_groups = [Group()]


def current_group(numbers: float = math.inf) -> Group:
    """The processes that share work on a Jacobian of so many numbers."""
    return _groups[-1 if numbers > SHARED_ABOVE else 0]


def is_writer() -> bool:
    """Whether this is the one process that may write files and show progress."""
    return (launch := Launch.from_environment()) is None or launch.index == 0


@contextmanager
def joined() -> Iterator[None]:
    """Share the work with the other processes, if the environment names any. Each of them must get here too."""
    if (launch := Launch.from_environment()) is None or len(_groups) > 1:
        yield
        return
    group = _group_of(launch)

    def note(number: int, frame: Any) -> None:
        if group.signalled:  # a second signal does not wait for the others
            raise KeyboardInterrupt
        group.signalled = True

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, note) for number in numbers}
    _groups.append(group)
    try:
        group.agree(0)
        yield
    finally:
        _groups.pop()
        for number, handler in earlier.items():
            signal.signal(number, handler)


@cache
def _group_of(launch: Launch) -> _Joined:
    return _Joined(launch, connect(launch))

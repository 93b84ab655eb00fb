"""How work is shared among the processor's cores.

BLAS's own threads wait by spinning. With any other program running, that made a Cholesky factorisation 20 times
slower. So BLAS runs on one thread, and whole tiles and chunks go to threads that sleep while they wait.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


def core_count() -> int:
    """The cores that this process may use, or `OMP_NUM_THREADS` if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


@cache
def linalg() -> Any:
    """`scipy.linalg`, imported at first use: checking a problem or evaluating a solution takes less time than that."""
    import scipy.linalg

    return scipy.linalg


@contextmanager
def own_threads(with_scipy: bool = True) -> Iterator[None]:
    """Hold BLAS to one thread for the time being."""
    # glibc recycles blocks up to the size of the largest that it has seen freed, to at most 32 MiB. Without this it
    # returns each large temporary to the system, which triples a kernel's time.
    np.empty(31 << 20, np.uint8)
    with _libraries(with_scipy).limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    if with_scipy:
        linalg()  # it brings a BLAS of its own
    return ThreadpoolController()  # a scan of what is loaded now


def run_each(calls: Sequence[Callable[[], Any]], at_once: float = math.inf) -> Iterator[Any]:
    """The calls' results, in order. They run side by side, so each should spend its time outside the interpreter.

    No more than `at_once` are under way or waiting to be taken.
    """
    cores = core_count()
    if min(cores, len(calls), at_once) < 2:
        yield from (call() for call in calls)
        return
    pending: deque[Future[Any]] = deque()
    for call in calls:
        pending.append(_threads(cores, os.getpid()).submit(call))
        if len(pending) >= min(2 * cores + 1, at_once):  # results may be large, so few wait at a time
            yield pending.popleft().result()
    yield from (future.result() for future in pending)


@cache
def _threads(count: int, process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, thread_name_prefix="pinnate")  # one for each process, as a fork has no threads

"""How much of a Gauss-Newton step on Burgers' equation is dense algebra, and how fast that runs. Use one idle core.

Only the Gram matrix, its factors, and products with them and with the Jacobian count as dense algebra. The small
products inside the network's layers are BLAS too, but are counted with the rest.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from unittest.mock import patch

import numpy as np

import pinnate
from pinnate.cores import linalg, own_threads
from pinnate.optimizers import blas
from pinnate.solver.plan import make_plan
from pinnate.solver.training import Training

SKIPPED, TIMED = 10, 20  # steps


@dataclass
class Meter:
    seconds: float = 0.0
    flops: float = 0.0

    def watch(self, owner: Any, name: str, flops: Callable[..., float]) -> Any:
        function = getattr(owner, name)

        def timed(*arguments: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **options)
            self.seconds, self.flops = (
                self.seconds + time.perf_counter() - start,
                self.flops + flops(*arguments, result),
            )
            return result

        return patch.object(owner, name, timed)


def peak_rate() -> float:
    """Flops a second, in the fastest of some large products."""
    matrix, seconds = np.ones((2000, 2000)), []
    for _ in range(5):
        start = time.perf_counter()
        matrix @ matrix.copy()
        seconds.append(time.perf_counter() - start)
    return 2 * len(matrix) ** 3 / min(seconds)


def _factor_flops(matrix: np.ndarray, result: tuple[np.ndarray, int]) -> float:
    return (result[1] or len(matrix)) ** 3 / 3  # one that fails has stopped at that column


def main() -> None:
    problem = pinnate.Problem.from_file(str(files("pinnate") / "examples/burgers.toml"))
    with own_threads():
        peak = peak_rate()
    print(f"A large product runs at {peak / 1e9:.0f} GFLOP/s.\n")
    print("| Weights | Rows | ms a step | In dense algebra | Its GFLOP/s | Of the peak |\n" + "|---" * 6 + "|")
    for width in (14, 18, 26, 35):
        training, meter = Training(problem, make_plan(problem, problem.settings.replace(width=width))), Meter()
        training.run(SKIPPED)
        with ExitStack() as stack:
            for watched in (
                (blas.HostJacobian, "_add_square", lambda _, tall, *__: tall.size * tall.shape[1]),
                (linalg().lapack, "dpotrf", _factor_flops),
                (linalg().blas, "dgemv", lambda _, matrix, *__: 2 * matrix.size),
                (linalg().blas, "dtrsv", lambda matrix, *_: matrix.size),
            ):
                stack.enter_context(meter.watch(*watched))
            start = time.perf_counter()
            training.run(SKIPPED + TIMED)
            seconds = time.perf_counter() - start
        rate = meter.flops / meter.seconds
        print(
            f"| {len(training.field.weights):,} | {sum(training.counts.values()):,} | {1e3 * seconds / TIMED:.0f} "
            f"| {meter.seconds / seconds:.0%} | {rate / 1e9:.0f} | {rate / peak:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

"""Time and memory to evaluate a solution: small calls of varying sizes, one large call, and the exported forms.

python benchmarks/evaluate.py [SOLUTION.pinn ...] [--points 10000000]

With no file, it solves a family of boundary layers. Times are of the CPU, but for the one marked as on the clock.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import pinnate

SMALL_CALLS, BATCH = 200, 10_000


def family() -> pinnate.Solution:
    equations = ["Pe * u_x = u_xx", "u = 0 on x = 0", "u = 1 on x = 1"]
    problem = pinnate.Problem(unknowns=["u"], equations=equations, domain={"x": [0, 1]}, parameters={"Pe": [1, 20]})
    return pinnate.solve(problem, tol=1e-5)


def points(solution: pinnate.Solution, count: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(count)
    return {c.name: rng.uniform(c.low, c.high, count) for c in solution.problem.coordinates}


def timed(task: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    start = time.process_time()
    values = np.asarray(task())
    return time.process_time() - start, values


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def calls(solution: pinnate.Solution, expression: str, count: int) -> None:
    small = [partial(solution.evaluate, expression, **points(solution, size)) for size in range(1, SMALL_CALLS + 1)]
    print(f"  1 to {SMALL_CALLS} points: {1e3 * np.median([timed(call)[0] for call in small]):.2f} ms a call")
    at = points(solution, count)
    before, start = peak_megabytes(), time.perf_counter()
    seconds, values = timed(partial(solution.evaluate, expression, **at))
    print(
        f"  {count:,} points: {seconds:.2f} s, and {time.perf_counter() - start:.2f} s on the clock; "
        f"the peak of memory rose by {peak_megabytes() - before:.0f} MB, for a result of {values.nbytes / 1e6:.0f} MB"
    )


def exported(solution: pinnate.Solution, expression: str) -> None:
    import jax
    import onnxruntime

    at, options = points(solution, BATCH), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # its idle threads spin
    with tempfile.TemporaryDirectory() as folder:
        session = onnxruntime.InferenceSession(solution.export(Path(folder, "a.onnx"), expression)[0], options)
    function, expected = solution.function(expression), solution.evaluate(expression, **at)
    with jax.enable_x64(True):
        for name, task in ("ONNX Runtime", lambda: session.run(None, at)[0]), ("JAX", partial(function, **at)):
            (first, _), (seconds, values) = timed(task), timed(task)
            difference = np.nanmax(np.abs(values - expected)) / np.nanmax(np.abs(expected))
            print(
                f"  {name}: {1e6 * seconds / BATCH:.1f} µs a point, first call {first:.2f} s, off by {difference:.0e}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--points", type=int, default=10_000_000)
    arguments = parser.parse_args()
    solutions = {path.stem: pinnate.load(path) for path in arguments.files} or {"family": family()}
    for name, solution in solutions.items():
        print(name)
        expression = f"re({solution.problem.unknowns[0]})"
        calls(solution, expression, arguments.points)
        exported(solution, expression)


if __name__ == "__main__":
    main()

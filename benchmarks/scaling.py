"""Time and memory of a Gauss-Newton step on the heat equation, as the points grow.

Each size runs in a process of its own, which may be one of several that share the work.
For the network of 100,000 weights:

    python benchmarks/scaling.py --depth 11 --width 100 --points 100000 --steps 15
"""

import argparse
import multiprocessing
import resource
import statistics
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from pinnate import Observer, Problem
from pinnate.cores import core_count
from pinnate.hardware import joined
from pinnate.solver import Plan, Stage, Step, Training
from pinnate.solver.observers import Validation


class Times(Observer):
    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_step(self, step: Step) -> None:
        self.seconds.append(step.seconds)


def row(points: int, options: argparse.Namespace) -> str:
    problem = Problem(
        unknowns=["u"],
        equations=["u_t = 0.4 * u_xx", "u = sin(pi*x) on t = 0", "u = 0 on boundary"],
        domain={"x": [0, 1], "t": [0, 1]},
        exact={"u": "exp(-0.4*pi^2*t) * sin(pi*x)"},
    )
    plan = Plan(
        depth=options.depth,
        width=options.width,
        stages=(Stage("gauss-newton", options.steps),),
        points={"interior": points},
        device=options.device,
        may_widen=False,
    )
    with joined():
        training = Training(problem, plan, [times := Times()])
        training.run()
    step = statistics.median(np.diff(times.seconds)[1:])  # the first may compile
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    on_device = [(own.memory_stats() or {}).get("peak_bytes_in_use", 0) for own in plan.hardware(np.inf).devices]
    return (
        f"| {points:,} | {len(training.field.weights):,} | {step:.3g} | {1e6 * step / points:.3g} | {memory / 1e9:.2f} "
        f"| {max(on_device, default=0) / 1e9:.2f} | {Validation(problem)(training.best)['u']:.1e} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--points", type=int, nargs="+", default=[1000, 10_000, 100_000, 1_000_000])
    parser.add_argument("--depth", type=int, default=4)
    parser.add_argument("--width", type=int, default=14)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    options = parser.parse_args()
    print(f"{options.device}, {core_count()} core(s), median of {options.steps - 1} steps\n")
    print("| Points | Weights | Seconds per step | µs per point | Peak memory, GB | On the GPU, GB | Error |")
    print("|---|---|---|---|---|---|---|")
    for points in options.points:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            print(process.submit(row, points, options).result(), flush=True)


if __name__ == "__main__":
    main()

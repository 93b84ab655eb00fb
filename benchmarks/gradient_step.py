"""Time one loss-and-gradient step in pinnate and in DeepXDE, on the paper's protocol for the heat equation.

Both get the same Sqr-ResNet, weights and points, in float32. Each runs in a process of its own, in turn, on the cores
that this one may use (choose them with `taskset`). Needs the extra `pinnate[deepxde]`.
"""

import argparse
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from pinnate import Problem
from pinnate.cores import core_count, own_threads
from pinnate.residuals import Loss
from pinnate.solver import Plan, Training
from pinnate.solver.collocation import draw_all
from pinnate.solver.plan import kind_of

ALPHA, WIDTH = 0.4, 50
POINTS = {"interior": 2540, "boundary": 80, "initial": 160}
AGREEMENT = 1e-3  # float32 rounding, through second derivatives of 30 layers


@dataclass(frozen=True)
class Timing:
    loss: float
    gradient: np.ndarray
    first: float  # seconds, with any compiling
    step: float  # the median of the later ones


def measure(step: Callable[[], Any], repeats: int) -> tuple[Any, float, float]:
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        result = step()
        seconds.append(time.perf_counter() - start)
    return result, seconds[0], statistics.median(seconds[1:])


def protocol(depth: int) -> tuple[Training, dict[Any, Any]]:
    """The network, its weights and the points. The seed makes them the same in both processes."""
    problem = Problem(
        unknowns=["u"],
        equations=[f"u_t = {ALPHA} * u_xx", "u = sin(pi*x) on t = 0", "u = 0 on boundary"],
        domain={"x": [0, 1], "t": [0, 1]},
    )
    training = Training(problem, Plan(depth=depth, width=WIDTH, points=POINTS, dtype="float32", raw=True))
    samples = draw_all(problem, training.counts, np.random.default_rng(0), 0.0)
    assert {kind_of(problem, place): len(sample) for place, sample in samples.items()} == POINTS
    return training, samples


def time_pinnate(depth: int, repeats: int) -> Timing:
    training, samples = protocol(depth)
    residuals = Loss(training.terms, training.field, compiled=True, dtype="float32").on(samples)
    weights = training.field.weights

    def step() -> tuple[float, np.ndarray]:
        residual, half = residuals.gradient(weights)
        return float(residual @ residual), 2 * half

    with own_threads():
        (loss, gradient), *seconds = measure(step, repeats)
    return Timing(loss, gradient, *seconds)


def time_deepxde(depth: int, repeats: int) -> Timing:
    os.environ["DDE_BACKEND"] = "pytorch"
    import deepxde as dde
    import torch

    from pinnate.deepxde import FNN

    torch.set_num_threads(core_count())
    training, samples = protocol(depth)
    x = {kind_of(training.problem, place): sample.points.x.astype("float32") for place, sample in samples.items()}

    def heat(x: Any, u: Any) -> Any:
        return dde.grad.jacobian(u, x, i=0, j=1) - ALPHA * dde.grad.hessian(u, x, i=0, j=0)

    conditions = [
        dde.icbc.PointSetBC(x["initial"], np.sin(np.pi * x["initial"][:, :1])),
        dde.icbc.PointSetBC(x["boundary"], np.zeros_like(x["boundary"][:, :1])),
    ]
    geometry = dde.geometry.GeometryXTime(dde.geometry.Interval(0, 1), dde.geometry.TimeDomain(0, 1))
    data = dde.data.TimePDE(geometry, heat, conditions, anchors=x["interior"])
    assert len(data.train_x) == sum(POINTS.values())
    net = FNN([2] + [WIDTH] * depth + [1])
    net.set_weights(training.field.weights)
    model = dde.Model(data, net)
    model.compile("adam", lr=1e-3, verbose=0)

    def step() -> float:  # DeepXDE's training step, less the optimiser's update
        loss = model.outputs_losses_train(data.train_x, None, None)[1].sum()
        net.zero_grad()
        loss.backward()
        return loss.item()

    loss, *seconds = measure(step, repeats)
    parts = [part for maps in net.linears for linear in maps for part in (linear.weight.grad.T, linear.bias.grad)]
    return Timing(loss, np.concatenate([part.cpu().numpy().ravel() for part in parts]), *seconds)


def alone(job: Callable[[int, int], Timing], depth: int, repeats: int) -> Timing:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(job, depth, repeats).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depths", type=int, nargs="+", default=[5, 30])
    parser.add_argument("--repeats", type=int, default=50, help="steps to take the median of")
    options = parser.parse_args()
    lines = [
        f"{core_count()} core(s), {sum(POINTS.values()):,} points, float32, median of {options.repeats} steps\n",
        "| Network | pinnate | DeepXDE | Ratio | pinnate's compile time | Losses differ by | Gradients differ by |",
        "|---|---|---|---|---|---|---|",
    ]
    for depth in options.depths:
        ours, theirs = (alone(job, depth, options.repeats) for job in (time_pinnate, time_deepxde))
        loss = abs(ours.loss / theirs.loss - 1)
        gradient = np.linalg.norm(ours.gradient - theirs.gradient) / np.linalg.norm(theirs.gradient)
        if not (loss < AGREEMENT and gradient < AGREEMENT):
            raise SystemExit(f"At depth {depth}, the losses differ by {loss:.1e} and the gradients by {gradient:.1e}.")
        lines.append(
            f"| {depth} × {WIDTH} | {1e3 * ours.step:.1f} ms | {1e3 * theirs.step:.1f} ms "
            f"| {theirs.step / ours.step:.2f} | {ours.first - ours.step:.1f} s | {loss:.0e} | {gradient:.0e} |"
        )
    print("\n".join(lines))


if __name__ == "__main__":
    main()

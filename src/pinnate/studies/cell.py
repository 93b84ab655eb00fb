"""One cell of a study: one network, trained once and measured."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from pinnate.cores import own_threads
from pinnate.problem import Problem
from pinnate.solver import Clock, Observer, OutOfTime, Plan, Step, Training
from pinnate.solver.diagnostics import Errors, GradientHistograms, Histogram, LossTerms, WeightNorms
from pinnate.studies.yardsticks import OVERALL, Yardstick

Key = TypeVar("Key")


@dataclass(frozen=True)
class Probes:
    """What is recorded on the way. An error takes a pass over 10,000 points, so it has an interval of its own."""

    every: int = 10
    error_every: int = 250
    histogram_steps: tuple[int, ...] = ()


@dataclass(frozen=True)
class Curves:
    steps: list[int] = field(default_factory=list)
    series: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Cell:
    """The loss, errors and values are those of the best iterate. `status` is one of the paper's, or `failed`."""

    plan: Plan
    status: str
    note: str = ""  # why it failed, or was cut short
    steps: int = 0
    cpu_seconds: float = 0.0
    loss: float = math.inf
    errors: dict[str, float] = field(default_factory=dict)
    curves: dict[str, Curves] = field(default_factory=dict)  # of `loss`, `error` and `norm`
    histograms: tuple[Histogram, ...] = ()
    values: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    @property
    def error(self) -> float:
        return self.errors.get(OVERALL, math.inf)

    @property
    def name(self) -> str:
        """The architecture, as tables and legends show it."""
        plan = self.plan
        return plan.network if plan.skip_every == Plan.skip_every else f"{plan.network}, skip {plan.skip_every}"

    @property
    def place(self) -> str:
        return f"{self.name}, depth {self.plan.depth}, seed {self.plan.seed}"

    def summary(self, yardstick: str) -> str:
        facts = f", {yardstick} {self.error:.1e}, {self.steps:,} steps in {self.cpu_seconds:.1f} CPU s"
        return f"{self.place}: {self.status}{facts * (self.status != 'failed')}{f' ({self.note})' * bool(self.note)}"


def grouped(cells: Iterable[Cell], key: Callable[[Cell], Key]) -> dict[Key, list[Cell]]:
    groups: dict[Key, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(key(cell), []).append(cell)
    return groups


class _Latest(Observer):
    step: Step | None = None

    def on_step(self, step: Step) -> None:
        self.step = step


def train_cell(problem: Problem, plan: Plan, yardstick: Yardstick, probes: Probes, time_limit: float) -> Cell:
    traces = {
        "loss": LossTerms(probes.every),
        "norm": WeightNorms(probes.every),
        "error": Errors(yardstick, probes.error_every),
    }
    gradients, latest = GradientHistograms(probes.histogram_steps), _Latest()
    started, note = time.process_time(), ""
    with own_threads(), np.errstate(all="ignore"):
        training = Training(problem, plan, [*traces.values(), gradients, latest], Clock(time_limit))
        try:
            training.run()
        except OutOfTime:
            note = f"stopped at the time limit of {time_limit:g} s"
        if latest.step:
            for trace in traces.values():
                trace.add(latest.step)
        return Cell(
            plan,
            training.outcome,
            note,
            training.step,
            time.process_time() - started,
            training.best_loss,
            yardstick(training.best),
            {name: Curves(trace.steps, trace.series) for name, trace in traces.items()},
            tuple(gradients.histograms),
            yardstick.values(training.best),
        )

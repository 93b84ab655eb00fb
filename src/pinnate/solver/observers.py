"""What the solver reports as it goes. Progress displays, the history and diagnostics all listen the same way."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pinnate.fields import Field, Sum
from pinnate.hardware import current_group
from pinnate.optimizers import Iterate
from pinnate.problem import Problem
from pinnate.residuals import Points, Reader, Stack, draw
from pinnate.results import Solution


class OutOfTime(Exception):
    """Raised inside the solver to abandon the work in hand."""


class Clock:
    def __init__(self, limit: float = math.inf) -> None:
        self._now = current_group().now  # processes that share a solve must agree on when to stop
        self.start, self.limit = self._now(), limit

    @property
    def seconds(self) -> float:
        return self._now() - self.start

    def check(self) -> None:
        if self.seconds > self.limit:
            raise OutOfTime


@dataclass(frozen=True)
class Step:
    """The state after `number` steps of training."""

    number: int
    seconds: float
    field: Sum
    residuals: Stack
    iterate: Iterate

    @property
    def loss(self) -> float:
        return self.iterate.loss

    @cached_property
    def losses(self) -> dict[str, float]:
        """Each term's share of the loss."""
        return self.residuals.by_term(self.iterate.residual)


@dataclass(frozen=True)
class Estimate:
    """The measured error of the network at step `number`, with so many corrections added."""

    number: int
    seconds: float
    corrections: int
    field: Field
    errors: dict[str, float]


class Observer:
    """Override any of these."""

    def on_step(self, step: Step) -> None: ...

    def on_estimate(self, estimate: Estimate) -> None: ...

    def on_note(self, text: str) -> None:
        """The solver has changed its plan."""


class Validation:
    """The L2 error against `[exact]`, over the L2 norm of the exact solution's variation. Only ever reported."""

    def __init__(self, problem: Problem) -> None:
        self._names = list(problem.exact)
        self._reader = Reader([problem.formulas(name).item() for name in self._names])
        even = [0.0] * len(problem.coordinates)
        self._points: Points = draw(problem.domain.interior, 2000, np.random.default_rng(1), even).points
        self._exact = [formula(self._points.x) for formula in problem.exact.values()]

    def __call__(self, field: Field) -> dict[str, float]:
        errors = {}
        for name, got, exact in zip(self._names, self._reader.evaluate(field, self._points), self._exact, strict=True):
            with np.errstate(all="ignore"):
                size, variation = np.linalg.norm(exact), np.linalg.norm(exact - exact.mean())
                errors[name] = float(
                    np.linalg.norm(got - exact) / (variation if variation > 1e-13 * size else size or 1)
                )
        return errors


class History(Observer):
    """One record for every `every` steps, or for ever fewer of them; and one for each estimate and change of plan."""

    def __init__(self, problem: Problem, every: int | None, earlier: Solution | None = None) -> None:
        self.records: list[dict[str, Any]] = list(earlier.history) if earlier else []
        self._every, self._before = every, earlier.seconds if earlier else 0.0
        self._step = self.records[-1]["step"] if self.records else 0
        self._validation = Validation(problem) if problem.exact else None

    def _add(self, seconds: float, field: Field | None, **entries: Any) -> None:
        error = {"error": self._validation(field)} if self._validation and field else {}
        self.records.append({"step": self._step, "seconds": self._before + seconds, **entries, **error})

    def on_step(self, step: Step) -> None:
        self._step = step.number
        if step.number % (self._every or 10 ** max(0, len(str(step.number)) - 2)) == 0:
            self._add(step.seconds, step.field, loss=step.loss, losses=step.losses)

    def on_estimate(self, estimate: Estimate) -> None:
        self._add(estimate.seconds, estimate.field, corrections=estimate.corrections, error_estimate=estimate.errors)

    def on_note(self, text: str) -> None:
        self._add(self.records[-1]["seconds"] - self._before if self.records else 0.0, None, note=text)

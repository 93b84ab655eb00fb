"""From a problem to a solution."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pinnate.cores import own_threads
from pinnate.errors import ProblemError, ProcessLost
from pinnate.hardware import is_writer, joined
from pinnate.problem import Problem, Settings
from pinnate.results import NotConverged, Solution, load
from pinnate.results.destination import require_writable
from pinnate.solver.checkpoints import Checkpoints
from pinnate.solver.findings import found_values
from pinnate.solver.march import March
from pinnate.solver.observers import Clock, History, Observer, OutOfTime
from pinnate.solver.plan import make_plan
from pinnate.solver.progress import showing
from pinnate.solver.resumption import restore, resumed_settings, state_of
from pinnate.solver.search import Search
from pinnate.solver.targets import Targets
from pinnate.solver.training import Training
from pinnate.solver.verdict import verdict
from pinnate.solver.windows import time_axis


@joined()
def solve(
    problem: Problem | str | os.PathLike[str],
    *,
    observers: Sequence[Observer] = (),
    progress: bool | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: Solution | str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Solution:
    """Solve a problem, or a problem file, to its tolerance. The other keywords are the keys of `[solver]`.

    `progress` is shown in a notebook or on a terminal; True shows it anywhere, and False nowhere. `checkpoint` names a
    file in which a long solve saves itself every few seconds. `resume` goes on from such a file, or from any solution
    of the same problem.

    Raises `ProblemError` for bad input, and `NotConverged`, which holds the best result, unless it converges.
    """
    clock = Clock()
    if not isinstance(observers, Sequence) or not all(isinstance(observer, Observer) for observer in observers):
        raise ProblemError("`observers` must be a list of objects whose classes derive from `pinnate.Observer`.")
    for name, given in (("checkpoint", checkpoint), ("resume", resume)):
        if not isinstance(given, str | os.PathLike | None) and not (name == "resume" and isinstance(given, Solution)):
            raise ProblemError(f"`{name}` must be the path of a file{', or a solution' * (name == 'resume')}.")
    problem = problem if isinstance(problem, Problem) else Problem.from_file(problem)
    chosen = problem.settings.replace(**settings)
    earlier = resume if resume is None or isinstance(resume, Solution) else load(resume)
    chosen = resumed_settings(earlier, problem, chosen) if earlier else chosen
    clock.limit = chosen.time_limit
    if checkpoint is not None and is_writer():
        require_writable(Path(checkpoint))
    with own_threads(), np.errstate(all="ignore"), showing(problem, progress if is_writer() else False) as displays:
        run = _Run(problem, chosen, clock, [*displays, *observers], earlier)
        if checkpoint is not None and is_writer():
            run.observers.append(Checkpoints(Path(checkpoint), lambda: run.result(KeyboardInterrupt()), run.note))
        solution = run.result(run.go())
    if solution.status != "converged":
        raise NotConverged(solution)
    return solution


class _Run:
    """One network over the whole domain, and a march in windows if that stalls."""

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        clock: Clock,
        observers: Sequence[Observer],
        earlier: Solution | None,
    ) -> None:
        self.problem, self.settings, self.clock, self.earlier = problem, settings, clock, earlier
        self.plan, self.targets = make_plan(problem, settings), Targets(problem, settings.tol)
        self.history = History(problem, self.plan.log_every, earlier)
        self.observers = [self.history, *observers]
        training = Training(problem, self.plan, self.observers, clock)
        self.search, self.note = Search(training, self.targets, settings.correct), training.note
        self.axis = time_axis(problem) if self.plan.free else None
        self.march: March | None = None
        if earlier and (state := earlier.state):
            restore(training, state)
            if state["march"] and self.axis is not None:
                self.march = March(training, self.plan, self.axis, self.targets, settings.correct)
                self.march.restore(state["march"], same_aim=settings.tol == earlier.settings.tol)
            else:
                self.search.go_on_from(earlier.field, *state["ladder"])

    def go(self) -> BaseException | None:
        """Work until that is of no more use, or return what cut it short."""
        search = self.search
        try:
            if self.earlier and self.earlier.status == "converged" and self.settings.tol == self.earlier.settings.tol:
                return None
            if self.march:
                self.march.run()
            while not search.done and not (self.march and self.march.done):
                search.round()
                if self.axis is not None and self.march is None and search.wants_windows(self.axis):
                    self.note("One network does not take the whole of time: marching through it in windows.")
                    self.march = March(search.training, self.plan, self.axis, self.targets, self.settings.correct)
                    self.march.run()
        except (OutOfTime, KeyboardInterrupt, ProcessLost) as reason:
            return reason
        return None

    def result(self, stop: BaseException | None) -> Solution:
        """The best so far. That may still be the earlier solution."""
        end, best, earlier = verdict(self.search, self.march, stop), self.search.ladder.best, self.earlier
        found = found_values(self.problem, end.field)
        spreads = (
            best.measurement.report.errors.tolist() if best and best.measurement.report else [math.inf] * len(found)
        )
        # With exact data, or none, what is left is the error of the solve itself.
        doubts = [end.errors[name] * best.measurement.yardsticks[name] if best else math.inf for name in found]
        ladder = (
            (best.modes, best.corrections) if best else earlier.state["ladder"] if earlier and earlier.state else (0, 0)
        )
        solution = Solution(
            problem=self.problem,
            field=end.field,
            status=end.status,
            message=end.message,
            error_estimate={name: error for name, error in end.errors.items() if name not in found},
            history=list(self.history.records),
            seconds=self.clock.seconds + (earlier.seconds if earlier else 0),
            settings=self.settings,
            found=found,
            found_error=dict(zip(found, map(math.hypot, spreads, doubts), strict=True)),
            correction=end.correction,
            state=state_of(self.search.training) | {"ladder": ladder, "march": self.march and self.march.state},
        )
        if earlier is None or end.status == "converged" or self.search.ladder.undetermined:
            return solution
        if earlier.status == "converged" and self.settings.tol == earlier.settings.tol:
            return earlier
        if not earlier.is_better_than(solution, by_status=False):
            return solution
        kept = {
            name: getattr(earlier, name) for name in ("field", "error_estimate", "found", "found_error", "correction")
        }
        cause = "Interrupted" if end.status == "interrupted" else "The solve ended"
        return replace(solution, message=f"{cause} before the earlier result was bettered, so that is kept.", **kept)

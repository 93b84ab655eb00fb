"""From a problem to a solution."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from pinnate.cores import own_threads
from pinnate.errors import ProblemError
from pinnate.hardware import ProcessLost, joined
from pinnate.problem import Problem
from pinnate.results import NotConverged, Solution
from pinnate.solver.findings import found_values
from pinnate.solver.march import March
from pinnate.solver.observers import Clock, History, Observer, OutOfTime
from pinnate.solver.plan import make_plan
from pinnate.solver.progress import showing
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
    **settings: Any,
) -> Solution:
    """Solve a problem, or a problem file, to its tolerance. The keywords are the keys of `[solver]`.

    `progress` is shown in a notebook or on a terminal; True shows it anywhere, and False nowhere.

    Raises `ProblemError` for bad input, and `NotConverged`, which holds the best result, unless it converges.
    """
    clock = Clock()
    if not isinstance(observers, Sequence) or not all(isinstance(observer, Observer) for observer in observers):
        raise ProblemError("`observers` must be a list of objects whose classes derive from `pinnate.Observer`.")
    problem = problem if isinstance(problem, Problem) else Problem.from_file(problem)
    chosen = problem.settings.replace(**settings)
    clock.limit = chosen.time_limit
    plan, targets = make_plan(problem, chosen), Targets(problem, chosen.tol)
    history = History(problem, plan.log_every)
    axis = time_axis(problem) if plan.free else None
    march: March | None = None
    stop: BaseException | None = None
    with own_threads(), np.errstate(all="ignore"), showing(problem, progress) as displays:
        search = Search(Training(problem, plan, [history, *displays, *observers], clock), targets, chosen.correct)
        try:
            while not search.done and not (march and march.done):
                search.round()
                if axis is not None and march is None and search.wants_windows(axis):
                    search.training.note("One network does not take the whole of time: marching through it in windows.")
                    march = March(search.training, plan, axis, targets, chosen.correct)
                    march.run()
        except (OutOfTime, KeyboardInterrupt, ProcessLost) as reason:
            stop = reason
        end = verdict(search, march, stop)
        found, best = found_values(problem, end.field), search.ladder.best
    spreads = best.measurement.report.errors.tolist() if best and best.measurement.report else [math.inf] * len(found)
    # With exact data, or none, what is left is the error of the solve itself.
    doubts = [end.errors[name] * best.measurement.yardsticks[name] if best else math.inf for name in found]
    errors = {name: error for name, error in end.errors.items() if name not in found}
    found_error = dict(zip(found, map(math.hypot, spreads, doubts), strict=True))
    solution = Solution(
        problem,
        end.field,
        end.status,
        end.message,
        errors,
        history.records,
        clock.seconds,
        chosen,
        found,
        found_error,
        end.correction,
    )
    if end.status != "converged":
        raise NotConverged(solution)
    return solution

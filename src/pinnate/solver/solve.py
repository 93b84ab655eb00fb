"""From a problem to a solution."""

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from pinnate.cores import own_threads
from pinnate.fields import Field
from pinnate.problem import Problem
from pinnate.results import NotConverged, Solution
from pinnate.solver.observers import Clock, History, Observer, OutOfTime
from pinnate.solver.plan import make_plan
from pinnate.solver.search import Search
from pinnate.solver.targets import Targets
from pinnate.solver.training import Training
from pinnate.solver.verdict import verdict


def solve(
    problem: Problem | str | os.PathLike[str], *, observers: Sequence[Observer] = (), **settings: Any
) -> Solution:
    """Solve a problem, or a problem file, to its tolerance. The keywords are the keys of `[solver]`.

    Raises `ProblemError` for bad input, and `NotConverged`, which holds the best result, unless it converges.
    """
    clock = Clock()
    problem = problem if isinstance(problem, Problem) else Problem.from_file(problem)
    chosen = problem.settings.replace(**settings)
    clock.limit = chosen.time_limit
    plan, targets = make_plan(problem, chosen), Targets(problem, chosen.tol)
    history = History(problem, plan.log_every)
    stop: BaseException | None = None
    with own_threads(), np.errstate(all="ignore"):
        training = Training(problem, plan, [history, *observers], clock)
        search = Search(training, targets, chosen.correct)
        try:
            search.run()
        except (OutOfTime, KeyboardInterrupt) as reason:
            stop = reason
        status, message = verdict(search, stop)
    field: Field = search.best.measurement.field if search.best else training.best
    errors = search.best.measurement.errors if search.best else {}
    # What the equations leave open has no error to speak of.
    estimate = {name: math.inf if search.undetermined else errors.get(name, math.inf) for name in targets.formulas}
    solution = Solution(problem, field, status, message, estimate, history.records, clock.seconds, chosen)
    if status != "converged":
        raise NotConverged(solution)
    return solution

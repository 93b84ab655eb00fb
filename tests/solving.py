"""Solve a problem, and judge the answer against a function written in NumPy, or against its `[exact]`."""

from functools import partial

import numpy as np

import pinnate


def attempt(problem, **settings):
    """The solution, whether or not it converged."""
    try:
        return pinnate.solve(problem, **settings)
    except pinnate.NotConverged as failure:
        return failure.solution


def true_error(solution, exact, expression="u"):
    """The L2 error over the variation about the mean, at random points."""
    rng = np.random.default_rng(7)
    at = {c.name: rng.uniform(c.low, c.high, 20_000) for c in solution.problem.coordinates}
    inside = solution.problem.domain.contains(np.column_stack(list(at.values())))
    at = {name: values[inside] for name, values in at.items()}
    wanted = exact(**at)
    return np.linalg.norm(solution.evaluate(expression, **at) - wanted) / np.linalg.norm(wanted - wanted.mean())


def assert_solves(problem, exact=None, expression="u", **settings):
    """It converges, the true error is within the tolerance, and the estimate is within a factor of three of it.

    Far below the tolerance the estimate is mostly the bound on what is hidden, and may be ten times too high.
    """
    solution = pinnate.solve(problem, time_limit=200, **settings)
    tol = solution.settings.tol
    for name, own in ({expression: exact} if exact else dict.fromkeys(problem.exact)).items():
        error = true_error(solution, own or partial(_stated, problem, name), name)
        assert error <= (most := tol[name] if isinstance(tol, dict) else tol)
        if error > 1e-11:  # below that, the reference's own rounding counts
            assert error / 3 <= solution.error_estimate[name] <= (3 if error > most / 100 else 10) * error
    return solution


def _stated(problem, name, /, **at):
    return problem.exact[name](np.column_stack(list(at.values())))


def notes(solution):
    return " ".join(record.get("note", "") for record in solution.history)

"""Solve a problem, and judge the answer against a function written in NumPy."""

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
    wanted = exact(**at)
    return np.linalg.norm(solution.evaluate(expression, **at) - wanted) / np.linalg.norm(wanted - wanted.mean())


def assert_solves(problem, exact, expression="u", **settings):
    """It converges, the true error is within the tolerance, and the estimate is within a factor of three of it."""
    solution = pinnate.solve(problem, time_limit=200, **settings)
    error, tol = true_error(solution, exact, expression), solution.settings.tol
    assert error <= (tol[expression] if isinstance(tol, dict) else tol)
    if error > 1e-11:  # below that, the reference's own rounding counts
        assert error / 3 <= solution.error_estimate[expression] <= 3 * error
    return solution


def notes(solution):
    return " ".join(record.get("note", "") for record in solution.history)

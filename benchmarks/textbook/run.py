"""Solve textbook problems as first written, and compare each with an independent reference."""

import argparse
import sys
from pathlib import Path

from quadrature import Grid
from references import REFERENCES
from residuals import worst_residual

import pinnate

PROBLEMS = Path(__file__).parent / "problems"
MARGIN = 30  # how many times more accurate than the tolerance a reference must be
RESIDUAL = 2e-5  # about the rounding error of a fourth difference at an edge


def solve(name: str, problem: pinnate.Problem, seed: int, time_limit: float) -> bool:
    try:
        solution = pinnate.solve(problem, seed=seed, time_limit=time_limit)
    except pinnate.NotConverged as failure:
        solution = failure.solution
    grid = Grid(problem, REFERENCES[name])
    errors = grid.errors({u: solution.evaluate(u, **grid.at) for u in problem.unknowns})
    converged, is_within = solution.status == "converged", max(errors.values()) <= problem.settings.tol
    print(f"{name:12}{solution.status:12}{solution.seconds:6.1f} s{'  FALSE' if converged and not is_within else ''}")
    for u, error in errors.items():
        print(f"    {u:3} estimate {solution.error_estimate[u]:7.1e}  true {error:7.1e}")
    if not converged:
        print(f"    {solution.message}")
    return converged and is_within


def check(name: str, problem: pinnate.Problem) -> bool:
    reference = REFERENCES[name]
    grid = Grid(problem, reference)
    residual = worst_residual(problem, reference, grid)
    error = max(grid.errors(reference.rougher(**grid.at)).values()) if reference.rougher else 0.0
    is_sound = residual <= RESIDUAL and error <= problem.settings.tol / MARGIN
    accuracy = f"accurate to {error:.0e}" if reference.rougher else "closed form"
    print(f"{name:12}{'ok' if is_sound else 'FAILED':8}residual {residual:.0e}, {accuracy}")
    return is_sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(REFERENCES)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, default=600, help="seconds for each problem")
    parser.add_argument("--check", action="store_true", help="test the references, and solve nothing")
    options = parser.parse_args()
    if unknown := set(options.names) - set(REFERENCES):
        parser.error(f"no problem is named {', '.join(sorted(unknown))}. Choose from {', '.join(REFERENCES)}")
    names, passed = options.names or list(REFERENCES), 0
    for name in names:
        try:
            problem = pinnate.Problem.from_file(PROBLEMS / f"{name}.toml")
            passed += check(name, problem) if options.check else solve(name, problem, options.seed, options.time_limit)
        except Exception as error:  # One fault should not hide the other results.
            print(f"{name:12}{type(error).__name__}: {error}")
        sys.stdout.flush()
    print(f"{passed} of {len(names)} passed.")
    return int(passed < len(names))


if __name__ == "__main__":
    sys.exit(main())

"""Solve to tight tolerances, and measure the estimate against the true error."""

import argparse
import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np
from races import RACES, relative_error

import pinnate
from pinnate.studies.schrodinger import HALF_WIDTH, split_step

AIMS = {"heat": 1e-10, "diffusion-reaction": 1e-10, "burgers": 1e-7, "schrodinger": 2e-4}


def stated(name: str) -> tuple[pinnate.Problem, np.ndarray, np.ndarray]:
    """The problem, points of x and t, and the solution there."""
    if name == "schrodinger":
        x, t = HALF_WIDTH * (np.arange(512) - 255.5) / 256, np.pi / 2 * (np.arange(50) + 0.5) / 50
        points = np.stack(np.meshgrid(x, t, indexing="ij"), axis=-1).reshape(-1, 2)
        problem = pinnate.Problem.from_file(str(files("pinnate") / "examples/schrodinger.toml"))
        return problem, points, split_step(x, t).ravel()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "problem.toml")).write_text(RACES[name].problem_file())
        return pinnate.Problem.from_file(path), RACES[name].points, RACES[name].solution()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(AIMS))
    parser.add_argument("--tol", type=float)
    parser.add_argument("--time-limit", type=float, default=600)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    print("| Problem | `tol` | Status | Seconds | Estimate | True error |\n" + "|---" * 6 + "|")
    for name in options.pop("names"):
        (problem, points, truth), tol = stated(name), options["tol"] or AIMS[name]
        try:
            solution = pinnate.solve(problem, **options | {"tol": tol})
        except pinnate.NotConverged as short:
            solution = short.solution
        error = relative_error(solution.evaluate("u", x=points[:, 0], t=points[:, 1]), truth)
        print(
            f"| {name} | {tol:.0e} | {solution.status} | {solution.seconds:.1f} "
            f"| {solution.error_estimate['u']:.1e} | {error:.1e} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

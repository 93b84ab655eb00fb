"""Solve Burgers' equation to a tight tolerance, and measure it against the exact solution of Cole and Hopf."""

import argparse

import numpy as np

import pinnate

NU = 0.01 / np.pi
PROBLEM = pinnate.Problem(
    unknowns=["u"],
    equations=["u_t + u*u_x = 0.01/pi * u_xx", "u = -sin(pi*x) on t = 0", "u = 0 on boundary"],
    domain={"x": [-1, 1], "t": [0, 1]},
)


def exact(x: np.ndarray, t: np.ndarray) -> np.ndarray:
    """A ratio of two integrals against a Gaussian, for which the trapezoid rule is exact to rounding."""
    z = np.linspace(-13, 13, 651)
    y = np.pi * (x[:, None] - np.sqrt(4 * NU * t)[:, None] * z)
    kernel = np.exp(-np.cos(y) / (2 * np.pi * NU) - z**2)
    return -(np.sin(y) * kernel).sum(axis=1) / kernel.sum(axis=1)


def true_error(solution: pinnate.Solution) -> float:
    x, t = np.random.default_rng(0).uniform([-1, 0], 1, (20_000, 2)).T
    wanted = exact(x, t)
    return float(np.linalg.norm(solution.evaluate("u", x=x, t=t) - wanted) / np.linalg.norm(wanted - wanted.mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tol", type=float, default=1e-8)
    parser.add_argument("--time-limit", type=float, default=60)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    try:
        solution = pinnate.solve(PROBLEM, **vars(parser.parse_args()))
    except pinnate.NotConverged as short:
        solution = short.solution
    print(
        f"{solution.status} after {solution.seconds:.1f} s: estimated error {solution.error_estimate['u']:.1e}, "
        f"true error {true_error(solution):.1e}"
    )


if __name__ == "__main__":
    main()

"""Check the standard errors, a flow from scattered velocities, a family, and a million measurements."""

import argparse
import resource
import time

import numpy as np
from scipy.optimize import curve_fit

import pinnate


def attempt(problem: pinnate.Problem, **settings) -> pinnate.Solution:
    try:
        return pinnate.solve(problem, **settings)
    except pinnate.NotConverged as failure:
        return failure.solution


def error(got: np.ndarray, wanted: np.ndarray) -> float:
    return float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted - wanted.mean()))


def cooling(x: np.ndarray, t: np.ndarray, values: np.ndarray, noise: float | None) -> pinnate.Problem:
    return pinnate.Problem(
        unknowns=["u"],
        equations=["u_t = D*u_xx", "u = sin(pi*x) on t = 0", "u = 0 on boundary"],
        domain={"x": [0, 1], "t": [0, 1]},
        find={"D": 1},
        data=[{"file": {"x": x, "t": t, "u": values}, "noise": noise}],
    )


def cooled(at: np.ndarray, diffusivity: float) -> np.ndarray:
    return np.sin(np.pi * at[0]) * np.exp(-diffusivity * np.pi**2 * at[1])


def coverage(seed: int) -> None:
    """Forty draws of the noise. Every other one leaves the noise to be estimated."""
    within, converged, ratios, shifts = 0, 0, [], []
    for draw in range(40):
        rng, noise = np.random.default_rng([seed, draw]), 0.02 if draw % 2 else None
        at = rng.random((2, 40))
        values = cooled(at, 0.2) + 0.02 * rng.standard_normal(40)
        solution = attempt(cooling(*at, values, noise), seed=draw)
        (best,), ((variance,),) = curve_fit(cooled, at, values, [0.2], np.full(40, 0.02), absolute_sigma=bool(noise))
        within += abs(solution.found["D"] - 0.2) < 2 * solution.found_error["D"]
        converged += solution.status == "converged"
        ratios.append(solution.found_error["D"] / variance**0.5)
        shifts.append(abs(solution.found["D"] / best - 1))
    print(f"coverage: {converged} of 40 converged, and {within} have the truth within two standard errors")
    print(f"    errors over those of least squares: {min(ratios):.3f} to {max(ratios):.3f}")
    print(f"    constants differ from its by at most {max(shifts):.1e}")


def vortices(x: np.ndarray, y: np.ndarray, t: np.ndarray) -> dict[str, np.ndarray]:
    """Taylor-Green vortices with a viscosity of 0.1, carried along by a uniform stream."""
    x, y, decay = x - 0.5 * t, y - 0.2 * t, np.exp(-0.2 * t)
    return {
        "u": 0.5 - np.cos(x) * np.sin(y) * decay,
        "v": 0.2 + np.sin(x) * np.cos(y) * decay,
        "p": -(np.cos(2 * x) + np.cos(2 * y)) / 4 * decay**2,
    }


def flow(seed: int) -> None:
    for count in (5_000, 20_000):
        flow_from(count, seed)


def flow_from(count: int, seed: int) -> None:
    """No initial or boundary condition: only velocities with 1% of noise, and the pressure at one point."""
    rng = np.random.default_rng(seed)
    x, y, t = rng.uniform(0, [[3], [3], [2]], (3, count))
    exact = vortices(x, y, t)
    measured = {name: exact[name] + 0.01 * exact[name].std() * rng.standard_normal(len(x)) for name in "uv"}
    problem = pinnate.Problem(
        unknowns=["u", "v", "p"],
        equations=[
            "diff(U, t) + dot(grad(U), U) = -grad(p) + nu*lap(U)",
            "div(U) = 0",
            "p = -(cos(3 - t) + cos(3 - 0.4*t))/4 * exp(-0.4*t) on x = 1.5 and y = 1.5",
        ],
        domain={"x": [0, 3], "y": [0, 3], "t": [0, 2]},
        define={"U": "[u, v]"},
        find={"nu": 1},
        data={"x": x, "y": y, "t": t, **measured},
    )
    solution = attempt(problem, tol=1e-2, seed=seed, time_limit=600)
    errors = ", ".join(
        f"{name} {error(solution.evaluate(name, x=x, y=y, t=t), own):.1e}" for name, own in exact.items()
    )
    print(f"flow from {count:,} points: {solution.status} in {solution.seconds:.0f} s; errors {errors}")
    print(
        f"    viscosity {solution.found['nu']:.5f} ± {solution.found_error['nu']:.5f}, for 0.1\n    {solution.message}"
    )


def family(seed: int) -> None:
    """A fin with a convecting tip and a heat source."""
    problem = pinnate.Problem(
        unknowns=["T"],
        equations=["T_xx = m^2*T - q", "T = 1 on x = 0", "T_x = -Bi*T on x = 1"],
        domain={"x": [0, 1]},
        parameters={"m": [0.5, 4], "Bi": [0.1, 10], "q": [0, 5]},
    )
    solution = attempt(problem, seed=seed)
    m, biot, q = np.random.default_rng(seed).uniform([[0.5], [0.1], [0]], [[4], [10], [5]], (3, 500))[..., None]
    x, level = np.linspace(0, 1, 101), q / m**2
    odd = -(biot * level + (1 - level) * (m * np.sinh(m) + biot * np.cosh(m))) / (m * np.cosh(m) + biot * np.sinh(m))
    wanted, got = (
        level + (1 - level) * np.cosh(m * x) + odd * np.sinh(m * x),
        solution.evaluate("T", x=x, m=m, Bi=biot, q=q),
    )
    start = time.perf_counter()
    for k in range(100):
        solution.evaluate("T", x=x, m=m[k], Bi=biot[k], q=q[k])
    print(f"family: {solution.status} in {solution.seconds:.0f} s; estimate {solution.error_estimate['T']:.1e}")
    print(
        f"    true error {error(got, wanted):.1e}, and {max(map(error, got, wanted)):.1e} in the worst of 500 members"
    )
    print(f"    a new member at 101 points takes {10 * (time.perf_counter() - start):.1f} ms")


def rows(seed: int) -> None:
    for count in (10_000, 100_000, 1_000_000):
        rng = np.random.default_rng(seed)
        at = rng.random((2, count))
        values = cooled(at, 0.2) + 0.02 * rng.standard_normal(count)
        solution = attempt(cooling(*at, values, 0.02), seed=seed)
        steps = [record["seconds"] for record in solution.history if "loss" in record]
        best, peak = curve_fit(cooled, at, values, [0.2])[0][0], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            f"{count:9,} rows: {solution.status} in {solution.seconds:.0f} s, {np.median(np.diff(steps)):.3f} s a step,"
            f" {peak / 2**20:.1f} GB; off least squares by {abs(solution.found['D'] / best - 1):.1e}"
        )


CHECKS = {check.__name__: check for check in (coverage, flow, family, rows)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CHECKS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.names or CHECKS:
        CHECKS[name](options.seed)

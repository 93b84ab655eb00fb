"""Solve engineering problems with no closed form, and compare each with a finite element reference."""

import argparse
import sys

from references import HERE, field_error, parse, reference

import pinnate

# Forces and heat flows are per metre of depth. Normals point into the rod, so the fluid pushes it along them.
NUMBERS = {
    "reaction force": "integral(dot(traction, [0, 1]), on=(y = H))",
    "heat flow": "integral(h * (T - T_air), on=(boundary and not y = 0))",
    "drag coefficient": "integral(p * nx - mu * dn(u), on=rod) / (dynamic_pressure * D)",
    "pressure difference": "p(x=centre - D/2, y=centre) - p(x=centre + D/2, y=centre)",
}


def solve(name: str, options: argparse.Namespace) -> bool:
    expected, problem = reference(name, options.cache), pinnate.Problem.from_file(HERE / f"{name}.toml")
    try:
        solution = pinnate.solve(problem, seed=options.seed, tol=options.tol, time_limit=options.time_limit)
    except pinnate.NotConverged as failure:
        solution = failure.solution
    errors = {u: field_error(solution.evaluate(u, **expected.at), values) for u, values in expected.fields.items()}
    converged, is_within = solution.status == "converged", all(error <= options.tol for error in errors.values())
    print(f"{name:12}{solution.status:12}{solution.seconds:6.1f} s{'  FALSE' if converged and not is_within else ''}")
    for u, error in errors.items():
        estimate, accuracy = solution.error_estimate[u], expected.accuracy[u]
        print(f"    {u:3} estimate {estimate:7.1e}  true {error:7.1e}  (the reference is good to {accuracy:.0e})")
    if not converged:
        print(f"    {solution.message}")
    for key, value in expected.numbers.items():
        found = float(solution.evaluate(NUMBERS[key]))
        print(f"    {key} {found:.7g}, reference {value:.7g}, off by {abs(found / value - 1):.1e}")
    return converged and is_within


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tol", type=float, default=1e-4)
    parser.add_argument("--time-limit", type=float, default=600, help="seconds for each problem")
    options, passed = parse(parser), 0
    for name in options.names:
        try:
            passed += solve(name, options)
        except Exception as error:  # One fault should not hide the other results.
            print(f"{name:12}{type(error).__name__}: {error}")
        sys.stdout.flush()
    print(f"{passed} of {len(options.names)} passed.")
    return int(passed < len(options.names))


if __name__ == "__main__":
    sys.exit(main())

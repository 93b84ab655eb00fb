"""Compare the error estimate with the true error, on generated problems with manufactured solutions."""

import argparse
import contextlib
import json
import multiprocessing
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from generator import Recipe, generate
from report import Record, draw, line, print_report, worst

import pinnate

GRACE = 60  # seconds past the time limit, for the imports and the true error, before a solve counts as hung


def solve(index: int, seed: int, time_limit: float, pipe: Connection) -> None:
    try:
        problem, tol, true_errors = generate(index, seed)
        try:
            solution = pinnate.solve(problem, tol=tol, time_limit=time_limit)
        except pinnate.NotConverged as failure:
            solution = failure.solution
        outcome = {name: getattr(solution, name) for name in ("status", "message", "seconds")}
        estimate = {name: float(error) for name, error in solution.error_estimate.items()}
        pipe.send(outcome | {"estimate": estimate, "true_error": true_errors(solution.evaluate)})
    except Exception as error:
        status = "refused" if isinstance(error, pinnate.ProblemError) else "crashed"
        pipe.send({"status": status, "message": f"{type(error).__name__}: {error}"})


def run_apart(index: int, seed: int, time_limit: float) -> Record:
    """Each solve has its own process, so that a crash or a hang costs one problem, and no cache carries over."""
    context, start = multiprocessing.get_context("spawn"), time.monotonic()
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=solve, args=(index, seed, time_limit, sender))
    process.start()
    sender.close()
    try:
        outcome = receiver.recv() if receiver.poll(time_limit + GRACE) else {"status": "hung"}
    except EOFError:
        outcome = {"status": "crashed", "message": "The process died."}
    finally:
        process.kill()
        process.join()
    blank = {"status": "", "seconds": time.monotonic() - start, "estimate": {}, "true_error": {}}
    return Recipe(index, seed).summary() | {"time_limit": time_limit} | blank | outcome


def read_records(path: Path) -> list[Record]:
    records = []
    for text in path.read_text().splitlines() if path.exists() else []:
        with contextlib.suppress(json.JSONDecodeError):  # A line cut short by a kill is run again.
            records.append(json.loads(text))
    return records


def check(index: int, seed: int) -> bool:
    """Whether the problem loads, and its text and NumPy mean the same solution."""
    recipe = Recipe(index, seed)
    try:
        problem = pinnate.Problem(**recipe.keys())
    except pinnate.ProblemError as error:
        print(f"{index} {recipe.kind}: {error}")
        return False

    def evaluate(u: str, **at: np.ndarray) -> np.ndarray:
        offset, size = recipe.units[u]
        points = np.stack([at[c.name] for c in problem.coordinates], axis=1)
        return offset + size * problem.formulas(f"{u}made").item()(points)

    if (error := worst(recipe.true_errors(evaluate))) > recipe.tol / 100:
        print(f"{index} {recipe.kind}: the two forms of the solution differ by {error:.1e}")
    return error <= recipe.tol / 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="the number of problems")
    parser.add_argument("--first", type=int, default=0, help="the index of the first problem")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the generator")
    parser.add_argument("--time-limit", type=float, default=60, help="seconds for each problem")
    parser.add_argument("--out", type=Path, default=Path("build/calibration.jsonl"), help="results; a rerun resumes")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--report", action="store_true", help="summarise all of --out, and draw a PNG beside it")
    mode.add_argument("--check", action="store_true", help="load the problems without solving them")
    mode.add_argument("--show", action="store_true", help="print each problem's keys as JSON")
    options = parser.parse_args()
    indices, records = range(options.first, options.first + options.count), read_records(options.out)

    if options.report:
        if not records:
            parser.error(f"{options.out} holds no results")
        print_report(records)
        draw(records, options.out.with_suffix(".png"))
        print(f"Plot: {options.out.with_suffix('.png')}")
    elif options.check:
        sound = sum(check(index, options.seed) for index in indices)
        print(f"{sound} of {len(indices)} problems load and match their NumPy solutions.")
        return int(sound < len(indices))
    elif options.show:
        for index in indices:
            print(json.dumps(Recipe(index, options.seed).keys(), indent=2))
    else:
        finished = {record["index"] for record in records if record["seed"] == options.seed}
        options.out.parent.mkdir(parents=True, exist_ok=True)
        for index in (index for index in indices if index not in finished):
            record = run_apart(index, options.seed, options.time_limit)
            _append(options.out, record)
            print(line(record), flush=True)
    return 0


def _append(path: Path, record: Record) -> None:
    is_torn = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a") as file:
        file.write("\n" * is_torn + json.dumps(record) + "\n")


if __name__ == "__main__":
    sys.exit(main())

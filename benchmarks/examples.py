"""Time `pinnate solve` on the bundled examples: whole processes, start-up and error estimate included."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from typing import Any

import pinnate


def run(problem: Path, seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "out.pinn"
        command = [sys.executable, "-m", "pinnate", "solve", str(problem), "--json", "--quiet", "-o", str(output)]
        start = time.perf_counter()
        with subprocess.Popen([*command, "--seed", str(seed)], stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            result = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - start
        solution = pinnate.load(output)
    uncorrected = [record["error_estimate"] for record in solution.history if record.get("corrections") == 0]
    return result | {
        "seconds": seconds,
        "busy": (usage.ru_utime + usage.ru_stime) / seconds,
        "megabytes": usage.ru_maxrss / 1e3,
        "tol": solution.settings.tol,
        "network": max(uncorrected[-1].values()),
    }


def main() -> None:
    examples = {path.stem: path for path in sorted(Path(str(files("pinnate") / "examples")).glob("*.toml"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(examples))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Example | `tol` | Converged | Seconds | Cores busy | MB | Network alone | Estimate | True error |")
    print("|---" * 9 + "|")
    for name in options.names:
        runs = [run(examples[name], seed) for seed in range(options.seeds)]
        # The errors of one run belong together, so they are all those of the run with the median time.
        middle = sorted(runs, key=lambda own: own["seconds"])[len(runs) // 2]
        true = [error for key, error in middle["error"].items() if key in middle["error_estimate"]]
        print(
            f"| {name} | {middle['tol']:.0e} | {sum(own['status'] == 'converged' for own in runs)} of {len(runs)} "
            f"| {middle['seconds']:.1f} | {statistics.median(own['busy'] for own in runs):.1f} "
            f"| {max(own['megabytes'] for own in runs):.0f} | {middle['network']:.1e} "
            f"| {max(middle['error_estimate'].values()):.1e} | {f'{max(true):.1e}' if true else 'no closed form'} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

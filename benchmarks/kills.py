"""Kill a solve at random moments, again and again, and check that `--resume` loses nothing."""

import argparse
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pinnate


def saved(folder: Path) -> tuple[int, float]:
    """The steps taken and the estimated error, in the file that a resumed solve would take. Every file must load."""
    solutions = [pinnate.load(path) for name in ("out.pinn.checkpoint", "out.pinn") if (path := folder / name).exists()]
    if not solutions:
        return 0, float("inf")
    return max((record["step"] for record in solutions[0].history), default=0), max(
        solutions[0].error_estimate.values()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--example", default="burgers")
    parser.add_argument("--tol", default="1e-7")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--longest", type=float, default=9, help="seconds before a kill")
    options, rng, faults = parser.parse_args(), random.Random(0), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder, program = Path(scratch), [sys.executable, "-m", "pinnate"]
        subprocess.run([*program, "example", options.example], cwd=folder, check=True, capture_output=True)
        command = [*program, "solve", f"{options.example}.toml", "-o", "out.pinn", "--resume", "--tol", options.tol]
        steps, error = saved(folder)
        for number in range(options.kills):
            how = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)[number % 4]
            process = subprocess.Popen(
                command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
            time.sleep(delay := rng.uniform(0.5, options.longest))
            process.send_signal(how)
            crashed = "Traceback" in process.communicate()[1]
            now = saved(folder)
            lost = crashed or now[0] < steps or now[1] > error
            print(
                f"{how.name:8} after {delay:4.1f} s: step {now[0]:4}, error {now[1]:.1e}{'  LOST' * lost}", flush=True
            )
            (steps, error), faults = now, faults + lost
    print(f"{faults} of {options.kills} kills lost something.")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Whole processes: the heat example to 1e-6 and the quick commands, against importing the usual libraries."""

import statistics
import subprocess
import sys
import tempfile
import time

COMMANDS = {
    "import jax, sympy, scipy.linalg": ["-c", "import jax, sympy, scipy.linalg"],
    **{
        f"pinnate {line}": ["-m", "pinnate", *line.split()]
        for line in ("--help", "example heat", "check heat.toml", "solve heat.toml --tol 1e-6")
    },
}

if __name__ == "__main__":
    print("| Process | Seconds |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in COMMANDS.items():
            seconds = []
            for _ in range(5):
                start = time.perf_counter()
                subprocess.run([sys.executable, *arguments], check=True, capture_output=True, cwd=folder)
                seconds.append(time.perf_counter() - start)
            print(f"| `{name}` | {statistics.median(seconds):.2f} |")

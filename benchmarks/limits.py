"""Time the refusal of a problem file just past each limit, in a process that may use 2 GB."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SECONDS = 30
LOAD = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
from pinnate import Problem, ProblemError
start, message = time.perf_counter(), None
try:
    Problem.from_file(sys.argv[1])
except ProblemError as error:
    message = str(error).removeprefix(sys.argv[1] + ": ").splitlines()[0]
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
print(f"{time.perf_counter() - start:5.2f} s {megabytes:5} MB  {(message or 'ACCEPTED')[:110]}")
sys.exit(message is None)
"""


def toml(equations: list[str], unknowns: int = 1, domain: str = "x = [0, 1]", define: str = "") -> str:
    names = ["u", *(f"u{i}" for i in range(1, unknowns))]
    return (
        f"unknowns = {json.dumps(names)}\nequations = {json.dumps(equations)}\n[domain]\n{domain}\n[define]\n{define}\n"
    )


def cases() -> Iterator[tuple[str, str]]:
    yield "100,001 characters", toml([("u = x" + "+x" * 49_998)])
    doubling = "\n".join(f'a{i + 1} = "sin(a{i}) + cos(a{i})"' for i in range(20))
    yield "nodes, by definitions", toml(["u = a20"], define=f'a0 = "x"\n{doubling}')
    axes = "abcdefghijkl"
    mixed = f"u = diff(tanh(u*exp(u)*{'*'.join(axes)}), {', '.join(axes)})"
    yield "nodes, by derivatives", toml([mixed], domain="\n".join(f"{axis} = [0, 1]" for axis in axes))
    yield "nesting of 101, brackets", toml(["u = " + "(" * 101 + "x" + ")" * 101])
    yield "nesting of 101, calls", toml(["u = " + "sin(" * 101 + "x" + ")" * 101])
    yield "nesting of 101, a place", toml(["u = x in " + "(" * 101 + "x < 2" + ")" * 101])
    yield "order 13, subscripts", toml(["u_" + "x" * 13 + " = 1"])
    yield "order 13, nested", toml(["diff(diff(u, x, 7), x, 6) = 1"])
    yield "257 unknowns", toml(["u = 1", *(f"u{i} = 1" for i in range(1, 257))], unknowns=257)
    yield "4,097 equations", toml([f"u = x + {i}" for i in range(4097)])
    yield "4,097 equations, by vectors", toml([f"[{', '.join(['u - x'] * 17)}] = 0"] * 241)
    yield "129 coordinates", toml(["u = 1"], domain="\n".join(f"x{i} = [0, 1]" for i in range(129)))
    yield "a file of 10 MB and a byte", (toml(["u = x"]) + "#").ljust(10_000_001)
    yield "a constant of 1.8e308", toml(["u = 1.8e308*x"])
    yield "a constant of 2^1024", toml(["u = 2^1024*x"])
    yield "an infinite range", toml(["u = x"], domain="x = [0, inf]")
    yield "a range of infinite length", toml(["u = x"], domain="x = [-1e308, 1e308]")


def main() -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.toml")
        for name, text in cases():
            path.write_text(text)
            print(f"{name:30}", end="", flush=True)
            try:
                failures += subprocess.run([sys.executable, "-c", LOAD, path], timeout=SECONDS).returncode != 0
            except subprocess.TimeoutExpired:
                print(f"NO ANSWER in {SECONDS} s")
                failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())

"""CPU time and memory to read a table of four columns in each form, and to interpolate one.

python benchmarks/tables.py [--rows 1000000]
"""

import argparse
import contextlib
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from pinnate import ProblemError
from pinnate.language.lookup import Lookup
from pinnate.tables import MOST_ROWS, read_table

NAMES = ["x", "y", "t", "u"]
DISTINCT = 10_000  # Rows, which are repeated to make up the number.


def seconds(task: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    task(*arguments)
    return time.process_time() - start


def forms(values: np.ndarray) -> Iterator[tuple[str, str, str]]:
    """A name, a header and the lines under it."""

    def lines(pattern: str) -> str:
        return "".join(pattern.format(*row) + "\n" for row in values.tolist())

    plain = "{:.6f},{:.6f},{:.6f},{:.6f}"
    yield "CSV, 6 decimals", "x,y,t,u", lines(plain)
    yield "CSV, 17 digits", "x,y,t,u", lines("{},{},{},{}")
    yield "Decimal commas", "x;y;t;u", lines(plain).replace(",", ";").replace(".", ",")
    yield "COMSOL", "% x  y  t (s)  u (K)", lines("{:<25.12g}" * 4)
    yield "Blank cells", "x,y,t,u", lines("{:.6f},{:.6f},,{:.6f}")
    yield "Quoted labels", "name,x,y,t,u", lines('"probe, left",' + plain)
    yield "Grouped digits (cell by cell)", "x\ty\tt\tu", lines("1,00{:.4f}\t{:.6f}\t{:.6f}\t{:.6f}")


def reading(path: Path, rows: int) -> None:
    print("| Form | File, MB | CPU, s | Peak memory, MB |\n|---|---|---|---|")
    for name, header, lines in forms(np.random.default_rng(0).random((DISTINCT, 4))):
        path.write_text(f"{header}\n" + lines * (rows // DISTINCT))
        took, peak = seconds(read_table, path, NAMES), ""
        if "cell by cell" not in name:  # Tracing would take minutes.
            tracemalloc.start()
            read_table(path, NAMES)
            peak = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
            tracemalloc.stop()
        print(f"| {name} | {path.stat().st_size / 1e6:.0f} | {took:.2f} | {peak} |", flush=True)
    path.write_text("x,y,t,u\n" + "1,2,3,4\n" * (MOST_ROWS + 10_000))
    start = time.process_time()
    with contextlib.suppress(ProblemError):
        read_table(path, NAMES)
    print(f"\nThe result holds {rows * 40 / 1e6:.0f} MB. Refusing too many rows: {time.process_time() - start:.2f} s.")


def interpolating(count: int) -> None:
    rng = np.random.default_rng(0)
    grid = [axis.ravel() for axis in np.meshgrid(*[np.linspace(0, 1, 50)] * 3)]
    print(f"\n| Table | Building, s | {count:,} values, s |\n|---|---|---|")
    for name, by, cubic in [
        ("1,000 rows, linear", [np.linspace(0, 1, 1000)], False),
        ("1,000 rows, cubic (imports SciPy)", [np.linspace(0, 1, 1000)], True),
        ("50 x 50 x 50, cubic", grid, True),
        ("100,000 scattered in 2D", list(rng.random((2, 100_000))), False),
    ]:
        start = time.process_time()
        table = Lookup.of("k", by, np.sin(sum(by)), cubic)
        built = time.process_time() - start
        print(f"| {name} | {built:.2f} | {seconds(table.evaluate, np, rng.random((len(by), count))):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        reading(Path(folder) / "table.txt", options.rows)
    interpolating(options.rows)

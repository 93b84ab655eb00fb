"""Time each feature but the solve itself, through the API and the command, at a usual size and at ten times that.

A time of the API leaves out the imports, and one of the command is its whole process. Name features to run only those.
"""

import argparse
import contextlib
import cProfile
import json
import math
import pstats
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

import pinnate

Job = tuple[Callable[[], Any], list[str]]  # the call, and the command's arguments
POISSON = ["lap(u) = 1", "u = 0 on boundary"]


def checked(**keys: Any) -> Job:
    Path("a.toml").write_text("\n".join(f"{key} = {_toml(value)}" for key, value in keys.items()))
    return lambda: pinnate.Problem.from_file("a.toml").describe(), ["check", "a.toml"]


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(own)}" for key, own in value.items()) + "}"
    return "[" + ", ".join(map(_toml, value)) + "]" if isinstance(value, list) else json.dumps(value)


def system(count: int) -> Job:
    """A ring of reacting species."""
    names = [f"c{k}" for k in range(count)]
    rates = [f"{c}_t = div((1 + {c}^2)*grad({c})) + {names[k - 1]}*exp(-{c}) - {c}" for k, c in enumerate(names)]
    conditions = [text for c in names for text in (f"{c} = x*y on t = 0", f"dn({c}) = 0 on boundary")]
    return checked(unknowns=names, equations=rates + conditions, domain=dict.fromkeys("xyt", [0, 1]))


def polygon(count: int) -> Job:
    turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
    corners = ", ".join(f"[{z.real:.7f}, {z.imag:.7f}]" for z in (1 + 0.2 * np.cos(5 * turns)) * np.exp(1j * turns))
    return checked(unknowns=["u"], shape=f"polygon({corners})", equations=POISSON)


def holes(count: int) -> Job:
    side = math.ceil(count**0.5)
    disks = " - ".join(f"disk({k // side + 0.5}, {k % side + 0.5}, 0.3)" for k in range(count))
    return checked(unknowns=["u"], shape=f"box - {disks}", equations=POISSON, domain=dict.fromkeys("xy", [0, side]))


def regions(count: int) -> Job:
    layers = {f"r{k}": {"inside": f"{k} < x < {k + 1}", "k": 2 + k} for k in range(count)}
    equations, domain = ["div(k*grad(u)) = 1", POISSON[1]], {"x": [0, count + 1], "y": [0, 1]}
    return checked(unknowns=["u"], equations=equations, domain=domain, define={"k": 1}, regions=layers)


def mesh(count: int) -> Job:
    import trimesh

    sections = round((count / 4) ** 0.5)
    trimesh.creation.torus(1, 0.4, major_sections=2 * sections, minor_sections=sections).export("a.stl")
    return checked(unknowns=["u"], shape='mesh("a.stl")', equations=POISSON)


def table(count: int, names: str) -> np.ndarray:
    rows = np.random.default_rng(0).uniform(0.01, 0.05, (count, names.count(",") + 1))
    np.savetxt("a.csv", rows, "%.8f", ",", header=names, comments="")
    return rows


def data(count: int) -> Job:
    table(count, "x,y,u")
    keys = {"find": {"k": 1}, "data": [{"file": "a.csv"}], "domain": dict.fromkeys("xy", [0, 1])}
    return checked(unknowns=["u"], equations=["k*lap(u) = 1", POISSON[1]], **keys)


@cache
def plate() -> pinnate.Solution:
    """Two unknowns on a shape, with corrections: one of the costlier solutions to evaluate."""
    solution = pinnate.solve(str(files("pinnate") / "examples/plate_with_hole.toml"))
    solution.save("plate.pinn")
    return solution


def fitted(count: int) -> Job:
    x = np.random.default_rng(0).random(count)
    keys = {"unknowns": ["u"], "equations": ["u_x = k", "u = 0 on x = 0"], "domain": {"x": [0, 1]}}
    pinnate.solve(pinnate.Problem(**keys, find={"k": 1}, data={"x": x, "u": 2 * x})).save("a.pinn")
    return partial(pinnate.load, "a.pinn"), ["eval", "a.pinn", "--at", "x=1"]


def evaluate(count: int) -> Job:
    x, y = table(count, "x,y").T
    return partial(plate().evaluate, "stress[0][0]", x=x, y=y), ["eval", "plate.pinn", "stress[0][0]", "--points=a.csv"]


def plot(count: int) -> Job:
    fields = [f"stress[0][0] + {k}*stress[1][1]" for k in range(count)]
    return partial(plate().plot, *fields, path="a.png"), ["plot", "plate.pinn", *fields, "-o", "a.png"]


def report(_: int) -> Job:
    return partial(plate().report, "a.html"), ["report", "plate.pinn", "-o", "a.html"]


def export(ending: str, count: int) -> Job:
    path, grid = f"a.{ending}", {"grid": round(count**0.5)} if ending != "onnx" else {}
    options = [f"--{name}={value}" for name, value in grid.items()]
    return partial(plate().export, path, **grid), ["export", "plate.pinn", "-o", path, *options]


FEATURES: dict[str, tuple[str, int, Callable[[int], Job]]] = {
    "system": ("Check a system of {:,} nonlinear PDEs", 20, system),
    "polygon": ("Check a polygon of {:,} corners", 100, polygon),
    "holes": ("Check a plate with {:,} holes", 10, holes),
    "regions": ("Check {:,} materials", 3, regions),
    "mesh": ("Check a mesh of {:,} triangles", 20_000, mesh),
    "data": ("Check {:,} rows of data", 100_000, data),
    "load": ("Load a fit to {:,} rows", 10_000, fitted),
    "evaluate": ("Evaluate a stress at {:,} points", 30_000, evaluate),
    "plot": ("Plot {:,} stress", 1, plot),
    "report": ("Write a report", 0, report),
    **{own: (f"Export {{:,}} points to `.{own}`", 40_000, partial(export, own)) for own in ("vtu", "nc", "csv")},
    "onnx": ("Export to `.onnx`", 0, partial(export, "onnx")),
}


def seconds(call: Callable[[], Any]) -> str:
    start = time.perf_counter()
    call()
    return f"{time.perf_counter() - start:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(FEATURES))
    parser.add_argument("--profile", action="store_true", help="profile the larger call")
    options = parser.parse_args()
    print("| Seconds | API | Command | API, 10 × | Command, 10 × |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for title, usual, make in (FEATURES[name] for name in options.names):
            cells = []
            for size in dict.fromkeys([usual, 10 * usual]):
                call, arguments = make(size)
                if size == usual:
                    call()  # for its imports
                command = [sys.executable, "-m", "pinnate", *arguments]
                cells += [seconds(call), seconds(partial(subprocess.run, command, check=True, capture_output=True))]
            print("|", " | ".join([title.format(usual), *cells, "", ""][:5]), "|", flush=True)
            if options.profile:
                with cProfile.Profile() as profile:
                    call()
                pstats.Stats(profile).strip_dirs().sort_stats("cumtime").print_stats(35)


if __name__ == "__main__":
    main()

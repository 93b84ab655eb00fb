"""Measure the CPU time and the peak memory from an STL file to a solid that is ready for training."""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

import pinnate
from pinnate.shapes.mesh import Mesh
from pinnate.shapes.mesh_file import read_mesh

POINTS = 100_000
SECONDS, GIGABYTES, TRIANGLES = 10, 2, 200_000  # the aim, which grows in proportion for more triangles


def write(path: Path, part: str, triangles: int) -> None:
    import trimesh

    if part == "torus":
        sections = round((triangles / 4) ** 0.5)
        surface = trimesh.creation.torus(1, 0.4, major_sections=2 * sections, minor_sections=sections)
    else:  # as CAD programs export it: every triangle is a needle
        surface = trimesh.creation.cylinder(0.5, 2, sections=triangles // 4)
    surface.apply_transform(trimesh.transformations.rotation_matrix(0.7, [1, 2, 3])).export(path)


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{name:28}{time.process_time() - start:7.2f} s")


def query(path: Path) -> None:
    random = np.random.default_rng(0)
    with stage("read and check"):
        mesh = Mesh(*read_mesh(path))
    with stage("index"):
        mesh.contains(mesh.bounds)
    with stage(f"{POINTS:,} inside tests"):
        mesh.contains(random.uniform(*mesh.bounds, (POINTS, 3)))
    with stage("faces and creases"):
        points = np.concatenate([face.map(random.random((10_000 // len(mesh.faces), 2)))[0] for face in mesh.faces])
        _ = mesh.creases
    with stage(f"{len(points):,} surface tests"):
        mesh.touches(points, 1e-9)


def solve(path: Path) -> None:
    with stage("problem"):
        equations = ["lap(u) = 1", "u = 0 on boundary"]
        problem = pinnate.Problem(unknowns=["u"], shape=f'mesh("{path.as_posix()}")', equations=equations)
    with stage("solve, with no steps"), suppress(pinnate.NotConverged):
        pinnate.solve(problem, steps=0, correct=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, default=TRIANGLES)
    parser.add_argument("--part", choices=["torus", "rod"], default="torus")
    parser.add_argument("--solve", action="store_true", help="go through Problem and solve, up to the first step")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "part.stl"
        with ProcessPoolExecutor(1) as pool:  # so that making the file counts for neither time nor memory
            pool.submit(write, path, options.part, options.triangles).result()
        (solve if options.solve else query)(path)
    seconds = time.process_time()
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"{'in all, with start-up':28}{seconds:7.2f} s, {gigabytes:.2f} GB at the peak")
    return int(max(seconds / SECONDS, gigabytes / GIGABYTES) > max(1, options.triangles / TRIANGLES))


if __name__ == "__main__":
    sys.exit(main())

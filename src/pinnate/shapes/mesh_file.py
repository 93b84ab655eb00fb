"""Read a closed surface from an STL, OBJ or PLY file."""

import io
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.shapes.mesh_repair import make_solid

MAX_TRIANGLES = 5_000_000
MAX_BYTES = 400 * MAX_TRIANGLES  # a text STL with every digit of double precision is the wordiest form
HEAD = 65_536  # bytes in which to look for a header
STL_HEADER, STL_TRIANGLE = 84, 50  # bytes
LARGEST = 1e50  # the square of an area must not overflow


def read_mesh(path: str | os.PathLike[str]) -> tuple[np.ndarray, np.ndarray]:
    """Vertices (n, 3) and triangles (m, 3) of a closed surface, wound outward. A shell within another is a cavity."""
    path = Path(path)
    return make_solid(_read_corners(path), path.name)


def _read_corners(path: Path) -> np.ndarray:
    ending = path.suffix.lower()
    if ending not in READERS:
        raise ProblemError(f"{path.name} is not a kind of mesh that can be read. Export it as .stl, .obj or .ply.")
    try:
        if not path.is_file():
            raise ProblemError(f"There is no mesh file {path}. Paths are relative to the problem file.")
        if not path.stat().st_size:
            raise ProblemError(f"{path.name} is empty. Export it again.")
        loaded = READERS[ending](path)
        bodies = [_corners(body) for body in loaded.get("geometry", {"": loaded}).values() if "faces" in body]
    except ProblemError:
        raise
    except OSError as error:
        raise ProblemError(f"{path} cannot be read: {error.strerror}.") from error
    except Exception as error:  # trimesh has no error of its own for a damaged file
        raise _damaged(path, f"reading it failed with {str(error)[:100]!r}") from error
    if not (count := sum(map(len, bodies))):
        raise _damaged(path, "it holds no triangles")
    _limit(path, count)
    corners = np.concatenate(bodies)
    if not (float(np.abs(corners).max()) < LARGEST):
        raise ProblemError(f"{path.name} has a coordinate that is NaN, infinite or huge. Export it again.")
    return corners


def _corners(body: dict[str, Any]) -> np.ndarray:
    """Of a body's triangles. Its faces may be polygons, all with the same number of corners."""
    faces, vertices = np.asarray(body["faces"], int), np.asarray(body["vertices"])
    if faces.size and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise IndexError("a face names a vertex that is not there")
    fan = [(0, k, k + 1) for k in range(1, faces.shape[1] - 1)]
    return vertices[:, [0, 1, 2]][faces[:, fan].reshape(-1, 3)]


def _damaged(path: Path, sign: str) -> ProblemError:
    kind = path.suffix[1:].upper()
    return ProblemError(f"{path.name} is cut short, damaged or not in the {kind} format: {sign}. Export it again.")


def _limit(path: Path, count: int) -> None:
    if count > MAX_TRIANGLES:
        raise ProblemError(
            f"{path.name} has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. Export it with a coarser "
            "tolerance."
        )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD)


def _whole(path: Path) -> bytes:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ProblemError(
            f"{path.name} has {size / 1e9:.1f} GB, more than the limit of {MAX_TRIANGLES:,} triangles needs. Export it "
            "with a coarser tolerance."
        )
    return path.read_bytes()


def _read_stl(path: Path) -> dict[str, Any]:
    from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

    head = _head(path)
    # A binary file may start with "solid" too, but its count of triangles has a zero byte.
    if b"\0" not in head[:STL_HEADER] and b"solid" in head[:STL_HEADER].lower():
        text = _whole(path).lower().decode("ascii", "ignore")
        _limit(path, text.count("endfacet"))
        if text.rfind("endsolid") < text.rfind("endloop"):
            raise _damaged(path, "it does not end with `endsolid`")
        return load_stl_ascii(io.BytesIO(text.encode()))
    count = int.from_bytes(head[STL_HEADER - 4 : STL_HEADER], "little")
    room = (path.stat().st_size - STL_HEADER) // STL_TRIANGLE
    if room < 0 or b"\0" not in head:
        raise _damaged(path, "it has no header")
    if count != room:
        excess = f", above the limit of {MAX_TRIANGLES:,}" if count > MAX_TRIANGLES else ""
        raise _damaged(path, f"its header counts {count:,} triangles{excess}, but it holds {room:,}")
    _limit(path, count)
    return load_stl_binary(io.BytesIO(_whole(path)[: STL_HEADER + count * STL_TRIANGLE]))


def _read_ply(path: Path) -> dict[str, Any]:
    from trimesh.exchange.ply import load_ply

    header, end, _ = _head(path).partition(b"end_header")
    if not end or not header.lower().startswith(b"ply"):
        raise _damaged(path, "it has no header")
    counts = {name: int(count) for name, count in re.findall(rb"^element\s+(\w+)\s+(\d+)", header, re.MULTILINE)}
    _limit(path, counts.get(b"face", 0))
    content, is_text = _whole(path), b"format ascii" in header
    if is_text and content.rstrip().count(b"\n") < header.count(b"\n") + sum(counts.values()):
        raise _damaged(path, "it has fewer lines than its header counts")
    try:
        return load_ply(io.BytesIO(content), fix_texture=False, skip_materials=True)
    except ValueError as error:
        if is_text:
            raise
        raise _damaged(path, "its length does not fit its header, or it mixes triangles with other polygons") from error


def _read_obj(path: Path) -> dict[str, Any]:
    """trimesh sees only the vertices and the faces' vertex numbers: no materials, textures or other files."""
    from trimesh.exchange.obj import load_obj

    text = "\n" + _whole(path).decode("ascii", "ignore").replace("\r", "").replace("\\\n", " ").replace("\t", " ")
    _limit(path, text.count("\nf "))
    vertices: list[str] = []
    faces = []
    for kind, numbers in re.findall(r"\n *([vf]) ([^\n#]*)", re.sub(r"/\S*", "", text)):
        if kind == "v":
            vertices.append(numbers)
        elif "-" in numbers:  # counted back from the latest vertex, where trimesh would count from the file's last
            faces.append(" ".join(str(k if k > 0 else len(vertices) + 1 + k) for k in map(int, numbers.split())))
        else:
            faces.append(numbers)
    return load_obj(io.StringIO("\nv ".join(["", *vertices]) + "\nf ".join(["", *faces])), skip_materials=True)


READERS: dict[str, Callable[[Path], dict[str, Any]]] = {".stl": _read_stl, ".obj": _read_obj, ".ply": _read_ply}

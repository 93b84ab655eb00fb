"""VTK's unstructured grids (.vtu), and ParaView's series of them in time (.pvd)."""

import base64
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Coordinate
from pinnate.language.source import shorten
from pinnate.results.destination import require_writable
from pinnate.results.evaluation import evaluate
from pinnate.results.exports.cells import Block, blocks_of, holds
from pinnate.results.exports.request import Request, real_parts, steps_along, unused
from pinnate.results.storage import replacing

USUAL_COUNTS, USUAL_FRAMES, MOST_FRAMES = {1: 1001, 2: 151, 3: 31}, 21, 10_000
_CELL_TYPES = {(1, 2): 3, (2, 3): 5, (2, 4): 9, (3, 4): 10, (3, 8): 12}  # by dimension and corners
_NUMBER_TYPES = {"f8": "Float64", "i8": "Int64", "i4": "Int32", "u1": "UInt8"}


def write(request: Request, path: Path) -> list[Path]:
    """With time left free, a .pvd file and a numbered .vtu file for each time."""
    time = next((c for c in request.free if c.is_time), None)
    if time is None and path.suffix.lower() == ".pvd":
        raise ProblemError(f"{path}: a .pvd file is a series in time, and there is only one state here. Use .vtu.")
    counts = request.counts(_space(request), USUAL_COUNTS)
    if time is not None:
        return _write_series(request, path.with_suffix(".pvd") if path.suffix.lower() == ".vtu" else path, time, counts)
    grid = _grid(request, _blocks(request, counts), request.fixed)
    with replacing(path) as file:
        grid.write(file, "utf-8", xml_declaration=True)
    return [path]


def _write_series(request: Request, path: Path, time: Coordinate, counts: Mapping[Coordinate, int]) -> list[Path]:
    if (count := request.grid.get(time.name, USUAL_FRAMES)) > MOST_FRAMES:
        raise ProblemError(f"A series has at most {MOST_FRAMES:,} times. Ask for fewer, as in --grid t=100.")
    frames = [path.with_name(f"{path.stem}_{k:04}.vtu") for k in range(count)]
    for target in path, *frames:
        require_writable(target)
    blocks, root = _blocks(request, counts), Element("VTKFile", type="Collection", version="1.0")
    collection = SubElement(root, "Collection")
    # An earlier series stays whole until the last of the new frames is written.
    with replacing(path) as index, tempfile.TemporaryDirectory(".partial", ".", path.parent) as drafts:
        for frame, t in zip(frames, steps_along(time, count).tolist(), strict=True):
            fixed = request.fixed | {time.name: t}
            now = [block for block in blocks if holds(request.problem.coordinates, block.extent, fixed)]
            with replacing(Path(drafts, frame.name)) as file:
                _grid(request, now, fixed).write(file, "utf-8", xml_declaration=True)
            SubElement(collection, "DataSet", timestep=repr(t), part="0", file=frame.name)
        ElementTree(root).write(index, "utf-8", xml_declaration=True)
        for frame in frames:
            Path(drafts, frame.name).replace(frame)
    return [path, *frames]


def _space(request: Request) -> list[Coordinate]:
    for c in request.free:
        if c.is_parameter:
            raise ProblemError(
                f"A .vtu file holds one value of the parameter {c.name}: give it, as in --at {c.name}={c.low:g}. "
                "A .nc file holds the whole range."
            )
    space = [c for c in request.free if c.is_space]
    if not space:
        raise ProblemError("A .vtu file needs a coordinate of space to put cells along. Use .csv or .nc.")
    if len(space) > 3:
        names = shorten(", ".join(c.name for c in space))
        raise ProblemError(f"A .vtu file has three dimensions at most. Fix all but three of {names} with --at.")
    return space


def _blocks(request: Request, counts: Mapping[Coordinate, int]) -> list[Block]:
    if blocks := blocks_of(request.problem, counts, request.fixed):
        return blocks
    where = ", ".join(f"{name} = {value:g}" for name, value in request.fixed.items())
    raise ProblemError(f"The slice at {where} does not pass through the shape. Choose another with --at.")


def _grid(request: Request, blocks: Sequence[Block], fixed: Mapping[str, float]) -> ElementTree:
    problem, field = request.problem, request.solution.field
    space = [c.name for c in problem.coordinates if c.is_space]
    free = [name for name in space if name not in fixed]
    places = [{**fixed, **dict(zip(free, block.points.T, strict=True))} for block in blocks]
    starts = np.cumsum([0, *(len(block.points) for block in blocks)])
    sizes = [len(block.cells) for block in blocks]
    corners = np.repeat([block.cells.shape[1] for block in blocks], sizes)

    root = Element("VTKFile", type="UnstructuredGrid", version="1.0", byte_order="LittleEndian")
    root.attrib |= {"header_type": "UInt64", "compressor": "vtkZLibDataCompressor"}
    grid = SubElement(root, "UnstructuredGrid")
    numbers = {name: value for name, value in request.summary().items() if isinstance(value, float)}
    numbers |= {"TimeValue" if c.is_time else c.name: fixed[c.name] for c in problem.coordinates if c.name in fixed}
    about = SubElement(grid, "FieldData")
    for name, value in numbers.items():
        _array(about, name, np.array([value]), "f8").set("NumberOfTuples", "1")

    piece = SubElement(grid, "Piece", NumberOfPoints=str(starts[-1]), NumberOfCells=str(sum(sizes)))
    shown = space if len(space) <= 3 else free  # a slice stays where it is in space, if there is room for that
    points = np.vstack([np.column_stack(np.broadcast_arrays(*(at[name] for name in shown))) for at in places])
    _array(SubElement(piece, "Points"), "Points", _in_space(points, len(shown)), "f8")
    cells = SubElement(piece, "Cells")
    connectivity = [(block.cells + start).ravel() for block, start in zip(blocks, starts, strict=False)]
    _array(cells, "connectivity", np.concatenate(connectivity), "i8")
    _array(cells, "offsets", np.cumsum(corners), "i8")
    _array(cells, "types", np.repeat([_CELL_TYPES[len(free), block.cells.shape[1]] for block in blocks], sizes), "u1")
    zones = np.repeat([block.zone for block in blocks], sizes)
    _array(SubElement(piece, "CellData"), unused("zone", request.expressions), zones, "i4")

    data = SubElement(piece, "PointData")
    for text in request.expressions:
        parts = [evaluate(problem, field, text, at, block.zone) for at, block in zip(places, blocks, strict=True)]
        for name, values in real_parts(text, np.concatenate(parts)):
            values = _in_space(values, len(space))
            _array(data, name, values, "f8")
            if role := {(): "Scalars", (3,): "Vectors", (3, 3): "Tensors"}.get(values.shape[1:]):
                data.attrib.setdefault(role, name)
    return ElementTree(root)


def _in_space(values: np.ndarray, dimension: int) -> np.ndarray:
    """Vectors and matrices of the domain's dimension, padded to the three that VTK's glyphs and warps need."""
    if dimension < 3 and set(values.shape[1:]) == {dimension}:
        return np.pad(values, [(0, 0)] + [(0, 3 - dimension)] * (values.ndim - 1))
    return values


def _array(parent: Element, name: str, values: np.ndarray, kind: str) -> Element:
    element = SubElement(parent, "DataArray", type=_NUMBER_TYPES[kind], Name=name, format="binary")
    if values.ndim > 1:
        element.set("NumberOfComponents", str(values[0].size))
    raw = values.astype(f"<{kind}").tobytes()
    packed = zlib.compress(raw, 1)
    header = np.array([1, len(raw), len(raw), len(packed)], "<u8")  # one block, its size twice, and its packed size
    element.text = (base64.b64encode(header.tobytes()) + base64.b64encode(packed)).decode()
    return element

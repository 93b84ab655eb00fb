"""Files read back by VTK itself."""

from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridReader

from pinnate import Problem, ProblemError
from pinnate.results.exports import export, vtk
from tests.known_solution import known_solution
from tests.made_solutions import linear_solution, two_materials, unchecked


class Grid:
    def __init__(self, path):
        reader, sizes = vtkXMLUnstructuredGridReader(), vtkCellSizeFilter()
        reader.SetFileName(str(path))
        sizes.SetInputConnection(reader.GetOutputPort())
        sizes.Update()
        self.grid = sizes.GetOutput()
        self.x = vtk_to_numpy(self.grid.GetPoints().GetData())
        self.cells = vtk_to_numpy(self.grid.GetCells().GetConnectivityArray())
        self.sizes = self["Length"] + self["Area"] + self["Volume"]

    def __getitem__(self, name):
        tables = self.grid.GetPointData(), self.grid.GetCellData(), self.grid.GetFieldData()
        return next(vtk_to_numpy(table.GetArray(name)) for table in tables if table.HasArray(name))


def test_zones_keep_their_shapes_and_their_own_values(tmp_path):
    (path,) = export(
        two_materials(), tmp_path / "a.vtu", ["u", "-k*grad(u)", "[[1, 2], [3, 4]]", "where(x < 1, 1, 0)"], grid=60
    )
    grid = Grid(path)
    assert_allclose(np.bincount(grid["zone"], grid.sizes), [0.09 * np.pi, 2 - 0.1525 * np.pi], rtol=0.01)
    corners, (x, y, _) = grid.cells.reshape(-1, 3), grid.x.T
    insert = grid["zone"][:, None] == 0
    assert_allclose(grid["u"][corners], np.where(insert, (1 + x + 2 * y)[corners], (10 - x)[corners]))
    assert_allclose(grid["-k*grad(u)"][corners[:, 0]], np.where(insert, [-5, -10, 0], [1, 0, 0]), atol=1e-12)
    assert grid["[[1, 2], [3, 4]]"][0].tolist() == [1, 2, 0, 3, 4, 0, 0, 0, 0]
    assert grid.grid.GetPointData().GetVectors().GetName() == "-k*grad(u)"
    assert np.hypot(x - 1.5, y - 0.5).min() == pytest.approx(0.25) and grid["error_estimate_u"] == 1e-7
    assert grid["where(x < 1, 1, 0)"].tolist() == (x < 1).tolist()


def test_a_series_in_time_with_complex_values(tmp_path):
    index, *frames = export(known_solution(), tmp_path / "a & b.vtu", grid={"x": 5, "t": 3})
    assert index.name == "a & b.pvd" and sorted(tmp_path.iterdir()) == sorted([index, *frames])
    entries = ElementTree.parse(index).findall("Collection/DataSet")
    assert [float(entry.get("timestep")) for entry in entries] == [0, 1, 2]
    for t, entry in enumerate(entries):
        grid, x = Grid(tmp_path / entry.get("file")), np.linspace(-1, 1, 5)
        assert_allclose([grid["u"], grid["re(w)"], grid["im(w)"]], [x**2 * t, x, 0 * x + t], atol=1e-14)
        assert grid.sizes.tolist() == [0.5] * 4 and grid["TimeValue"] == t


def test_a_failure_leaves_an_earlier_series_whole(tmp_path, monkeypatch):
    before = {path: path.read_bytes() for path in export(known_solution(), tmp_path / "a.pvd", "u", grid=3)}
    evaluate = vtk.evaluate

    def failing(problem, field, text, at, zone):
        if at["t"] == 2:
            raise KeyboardInterrupt
        return evaluate(problem, field, text, at, zone)

    monkeypatch.setattr(vtk, "evaluate", failing)
    with pytest.raises(KeyboardInterrupt):
        export(known_solution(), tmp_path / "a.pvd", "u + 1", grid=3)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


HOLLOW = "cuboid(0, 0, 0, 1, 1, 1) - ball(0.5, 0.5, 0.5, 0.3)"


@pytest.mark.parametrize(
    ("shape", "axes", "at", "size"),
    [
        (None, "xy", {}, 1),
        (None, "xyz", {}, 1),
        (None, "xyz", {"y": 0}, 1),
        ("x < 0.25 or x > 0.5", "x", {}, 0.75),
        ("box - rectangle(0.5, 0.5, 1, 1)", "xy", {}, 0.75),
        ("box - rectangle(0.5, 0.5, 1, 1)", "xy", {"y": 0.5}, 1),
        ("disk(0.5, 0.5, 0.5)", "xy", {"x": 0.2}, 0.8),
        (HOLLOW, "xyz", {}, 1 - 0.036 * np.pi),
        (HOLLOW, "xyz", {"z": 0.5}, 1 - 0.09 * np.pi),
        (HOLLOW, "xyz", {"x": 0}, 1),
        (HOLLOW, "xyz", {"y": 1}, 1),
        (HOLLOW, "xyz", {"x": 0.5, "z": 0.5}, 0.4),
    ],
)
def test_cells_fill_the_shape_or_its_slice(tmp_path, shape, axes, at, size):
    problem = unchecked(domain=dict.fromkeys(axes, [0, 1]), **({"shape": shape} if shape else {}))
    grid = Grid(*export(linear_solution(problem, range(1, len(axes) + 2)), tmp_path / "a.vtu", at=at, grid=14))
    assert grid.sizes.sum() == pytest.approx(size, rel=0.03) and grid.sizes.min() > 0
    assert_allclose(grid["u"], 1 + grid.x @ [2, 3, 4])


def test_a_slice_of_many_dimensions_and_a_parameter(tmp_path):
    solution = linear_solution(unchecked(domain=dict.fromkeys("abcd", [0, 1]), parameters={"p": [0, 1]}), range(6))
    grid = Grid(*export(solution, tmp_path / "a.vtu", at={"p": 1, "b": 0.5}, grid=3))
    assert_allclose(grid["u"], 6 + grid.x @ [1, 3, 4])
    for at, says in ({"b": 0}, "--at p=0"), ({"p": 0}, "all but three"), (dict.fromkeys("abcdp", 0), "needs a coord"):
        with pytest.raises(ProblemError, match=says):
            export(solution, tmp_path / "a.vtu", at=at)


def test_a_cut_in_time_changes_the_zone(tmp_path):
    equations = ["u_t = u_xx", "u = 0 on boundary or t = 0", "jump(u) = 1 on t = 0.5"]
    solution = linear_solution(
        Problem(unknowns=["u"], equations=equations, domain=dict.fromkeys("xt", [0, 1])), [1, 0, 0], [2, 0, 0]
    )
    _, *frames = export(solution, tmp_path / "a.vtu", grid={"x": 2, "t": 3})
    assert [Grid(frame)["u"].tolist() for frame in frames] == [[1, 1], [1, 1], [2, 2]]


def test_refusals(tmp_path):
    with pytest.raises(ProblemError, match="only one state"):
        export(two_materials(), tmp_path / "a.pvd")
    solution = linear_solution(unchecked(shape="disk(0, 0, 1)", domain={"x": [-2, 2], "y": [-1, 1]}), [1, 2, 3])
    with pytest.raises(ProblemError, match="does not pass through"):
        export(solution, tmp_path / "a.vtu", at={"x": 1.5})

"""xarray, NetCDF and CSV, and the options that all formats share."""

import csv
from dataclasses import replace

import netCDF4
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pinnate import ProblemError
from pinnate.results.exports import FORMATS, export, to_xarray
from tests.known_solution import known_solution
from tests.made_solutions import linear_solution, two_materials, unchecked


def test_a_dataset_keeps_expressions_and_complex_values():
    data = to_xarray(known_solution(), ["w", "k * u", "[u, t]", "x"], grid={"x": 5, "t": 3})
    assert dict(data.sizes) == {"x": 5, "t": 3, "component2": 2}
    assert data["w"].sel(x=0.5, t=2) == pytest.approx(0.5 + 2j)
    assert_allclose(data["k * u"], 3 * data.x**2 * data.t, atol=1e-14)
    assert_allclose(data["[u, t]"].sel(x=-1, t=1), [1, 1])
    assert_allclose(data["(x)"].sel(t=0), data.x)
    assert to_xarray(known_solution(), "u", at={"x": "1/k", "t": 2})["u"] == pytest.approx(2 / 9)


def test_netcdf_has_nan_outside_the_shape_and_says_what_was_found(tmp_path):
    solution = replace(two_materials(), found={"κ": 0.4}, found_error={"κ": 0.01})
    export(solution, tmp_path / "a.nc", ["u", "-k*grad(u)"], grid={"x": 5, "y": 3})
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        file.set_auto_mask(False)
        assert file["x"][:].tolist() == [0, 0.5, 1, 1.5, 2] and file["u"].dimensions == ("x", "y")
        assert_allclose(file["u"][:, 1], [10, 2.5, 9, np.nan, 8])
        assert_allclose(file["minus_k_grad_u"][1, 1], [-5, -10])
        assert file["minus_k_grad_u"].long_name == "-k*grad(u)"
        assert (file.status, file.error_estimate_u, file.found_κ, file.found_error_κ) == ("converged", 1e-7, 0.4, 0.01)


def test_netcdf_names_are_plain_and_distinct(tmp_path):
    export(known_solution(), tmp_path / "a.nc", ["w", "u*k", "u/k", "t", "2"], at={"t": 1}, grid=2)
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        values = {name: own[:].tolist() for name, own in file.variables.items()}
    expected = {"re_w": [-1, 1], "im_w": [1, 1], "u_k": [3, 3], "u_k_": [1 / 3] * 2, "t_": [1, 1], "value_2": [2, 2]}
    assert values == {name: pytest.approx(own) for name, own in (expected | {"x": [-1, 1], "t": 1}).items()}


def test_any_title_survives(tmp_path):
    title = 'Wärme <b> "=1+1"\n熱'
    solution = linear_solution(unchecked(title=title, domain={"θ": [0, 1]}), [0, 1])
    with netCDF4.Dataset(*export(solution, tmp_path / "a.nc")) as file:
        assert file.title == title
        assert_allclose(file["u"][:], file["θ"][:], atol=1e-15)


def test_csv(tmp_path):
    export(known_solution(), tmp_path / "a.CSV", ["-u", "max(x, t)"], grid={"x": 3, "t": 2})
    header, *rows = csv.reader((tmp_path / "a.CSV").read_text().splitlines())
    x, t = np.repeat([-1, 0, 1], 2), np.tile([0, 2], 3)
    assert header == ["x", "t", "(-u)", "max(x, t)"]
    assert_allclose(np.array(rows, float).T, [x, t, -(x**2) * t, np.maximum(x, t)], atol=1e-14)


@pytest.mark.parametrize(
    ("name", "options", "says"),
    [
        ("a.vtk", {}, "one of .vtu"),
        ("a.nc", {"expressions": "q"}, "`q` is not defined"),
        ("a.nc", {"at": {"X": 0}}, "Did you mean `x`"),
        ("a.nc", {"at": {"t": 3}}, "outside the domain"),
        ("a.nc", {"at": {"t": np.nan}}, "outside the domain"),
        ("a.nc", {"at": {"t": [0, 1]}}, "one real number"),
        ("a.nc", {"grid": 1}, "2 or more"),
        ("a.nc", {"grid": 2.5}, "2 or more"),
        ("a.nc", {"grid": {"t": 3}, "at": {"t": 0}}, "fixed"),
        ("a.csv", {"grid": 10**30}, "the limit is"),
        ("a.vtu", {"grid": {"t": 10**30}}, "at most"),
    ],
)
def test_bad_options_write_nothing(tmp_path, name, options, says):
    with pytest.raises(ProblemError, match=says):
        export(known_solution(), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_many_dimensions_need_a_slice():
    solution = linear_solution(unchecked(domain=dict.fromkeys("abcdefg", [0, 1])), range(8))
    with pytest.raises(ProblemError, match="Fix some"):
        to_xarray(solution)
    assert to_xarray(solution, grid=2)["u"].max() == pytest.approx(28)


@pytest.mark.parametrize("ending", FORMATS)
def test_an_unwritable_output_is_refused_before_any_work(tmp_path, ending):
    (tmp_path / f"folder{ending}").mkdir()
    for name, says in ("folder", "is a folder"), ("none/a", "does not exist"):
        with pytest.raises(ProblemError, match=says):
            export(replace(known_solution(), field=None), tmp_path / f"{name}{ending}")

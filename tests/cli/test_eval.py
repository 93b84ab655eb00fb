import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.known_solution import known_solution


@pytest.fixture
def table(run):
    """The header and the numbers that `eval` prints."""
    known_solution().save("a.pinn")

    def evaluate(*arguments):
        status, out, _ = run("eval", "a.pinn", *arguments)
        assert status == 0
        header, *rows = csv.reader(out.splitlines())
        return header, np.array(rows, float)

    return evaluate


def test_at_takes_expressions_and_every_digit_is_printed(table):
    header, rows = table("u", "--at", "t=max(1, pi/2)", "--at", "x=1/k")
    assert header == ["x", "t", "u"]
    assert rows.tolist() == [[1 / 3, np.pi / 2, known_solution().evaluate("u", x=1 / 3, t=np.pi / 2)]]


def test_vectors_and_complex_values_take_several_columns(table):
    assert table("--at", "x=0.5,t=2")[0] == ["x", "t", "u", "re(w)", "im(w)"]
    header, rows = table("[u, u_x]", "grad(w^2)", "--at", "x=0.5,t=2")
    assert header[2:] == ["([u, u_x])[0]", "([u, u_x])[1]", "re((grad(w^2))[0])", "im((grad(w^2))[0])"]
    assert_allclose(rows[0, 2:], [0.5, 2, 1, 4])
    assert_allclose(table(*header[2:], "--at", "x=0.5,t=2")[1], rows)  # each header is an expression for its column


def test_an_expression_that_needs_no_coordinate_needs_no_place(table):
    header, rows = table("k", "integral(u(t=2))", "[1, k]")
    assert header == ["k", "integral(u(t=2))", "([1, k])[0]", "([1, k])[1]"]
    assert_allclose(rows, [[3, 4 / 3, 1, 3]])


def test_a_header_is_never_a_spreadsheet_formula(table):
    header, rows = table("-k*u", " +u", "--at", "x=1,t=1")
    assert header[2:] == ["(-k*u)", "(+u)"]
    assert_allclose(rows[0, 2:], [-3, 1])


def test_a_grid_spans_the_free_coordinates_across_blocks(table):
    x, t, u = table("u", "--grid", "260")[1].T
    assert_allclose([x, t], np.reshape(np.mgrid[-1:1:260j, 0:2:260j], (2, -1)), atol=1e-15)
    assert_allclose(u, x**2 * t, atol=1e-14)
    assert_allclose(table("u", "--grid", "3", "--at", "t=2")[1], [[-1, 2, 2], [0, 2, 0], [1, 2, 2]], atol=1e-15)


def test_a_points_file_with_and_without_at(table):
    Path("p.csv").write_text("T;X\n2;0,5\n1;-1\n")
    assert_allclose(table("u", "--points", "p.csv")[1], [[0.5, 2, 0.5], [-1, 1, 1]])
    assert_allclose(table("u", "--points", "p.csv", "--at", "t=1")[1], [[0.5, 1, 0.25], [-1, 1, 1]])


def test_points_outside_and_a_doubtful_solution_are_remarked_on(run):
    known_solution("completed").save("a.pinn")
    status, out, err = run("eval", "a.pinn", "w", "--at", "x=5,t=0")
    assert (status, out) == (0, "x,t,re(w),im(w)\n5.0,0.0,nan,nan\n")
    assert "outside the domain" in err and "did not converge" in err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["u"], "Say where"),
        (["3", "u", "--at", ","], "Say where"),
        (["u", "--at", "x=0"], "depends on t"),
        (["u", "--at", "x=0,t=0,y=0"], "`y` is not a coordinate"),
        (["u", "--at", "x=0,5,t=1"], "name=value"),
        (["u", "--at", "x=0,x=1"], "twice"),
        (["u", "--at", "x=u,t=0"], "--at x"),
        (["q", "--grid", "2"], "`q` is not defined"),
        (["", "--grid", "2"], "expression"),
        (["u", "--grid", "0"], "--grid"),
        (["u", "--grid", "9" * 30], "the limit is"),
        (["u", "--gird", "3"], "No such option: --gird"),
        (["u", "--grid", "3", "--points", "p.csv"], "not both"),
        (["u", "--points", "none.csv"], "Cannot read none.csv"),
        (["u", "--points", "p.csv"], "p.csv, row 3, column t"),
    ],
)
def test_bad_input_prints_no_values(run, table, arguments, says):
    Path("p.csv").write_text("x,t\n0,1\n1,\n")
    status, out, err = run("eval", "a.pinn", *arguments)
    assert (status, out) == (2, "") and says in err


def test_a_reader_that_leaves_early_is_no_error(table):
    command = [sys.executable, "-m", "pinnate", "eval", "a.pinn", "u", "--grid", "3000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "x,t,u\n"
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 0

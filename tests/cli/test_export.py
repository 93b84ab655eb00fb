from pathlib import Path

import pytest

from tests.known_solution import known_solution


def test_a_csv_file_is_what_eval_prints(run):
    known_solution().save("a.pinn")
    options = "-k*u", "w", "--at", "t=pi/2", "--grid", "4"
    assert run("export", "a.pinn", "-o", "a.csv", *options) == (0, "", "Wrote a.csv.\n")
    assert Path("a.csv").read_text() == run("eval", "a.pinn", *options).out


def test_a_series_and_a_doubtful_solution_are_remarked_on(run):
    known_solution("completed").save("a.pinn")
    status, _, err = run("export", "a.pinn", "-o", "a.vtu", "--grid", "x=3,t=2")
    assert status == 0 and "a.pvd, a series of 2 files" in err and "did not converge" in err
    assert sorted(path.name for path in Path().iterdir()) == ["a.pinn", "a.pvd", "a_0000.vtu", "a_0001.vtu"]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "--output"),
        (["-o", "a.txt"], "the ending"),
        (["-o", "a.nc", "--grid", "many"], "whole numbers"),
        (["-o", "a.nc", "--gird", "3"], "No such option: --gird"),
        (["-o", "a.nc", "--at", "t=u"], "--at t"),
    ],
)
def test_bad_input(run, arguments, says):
    known_solution().save("a.pinn")
    status, _, err = run("export", "a.pinn", *arguments)
    assert status == 2 and says in err

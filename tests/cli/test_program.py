"""Start-up, `check` and `example`."""

import subprocess
import sys
from importlib import metadata, resources
from pathlib import Path

import numpy as np
import pytest

from pinnate import Problem

EXAMPLES = sorted(file.name.removesuffix(".toml") for file in (resources.files("pinnate") / "examples").iterdir())


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "scipy", "jax", "sympy", "pydantic"}),
        (["solve", "--help"], {"scipy", "jax", "sympy"}),
        (["check", "heat.toml"], {"scipy", "jax", "sympy"}),
    ],
    ids=["help", "solve help", "check"],
)
def test_start_up_imports_little(run, arguments, unwanted):
    run("example", "heat")
    command = [sys.executable, "-X", "importtime", "-m", "pinnate", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "typer" in imported and not imported & unwanted


def test_version_and_help(run):
    assert run("--version") == (0, f"pinnate {metadata.version('pinnate')}\n", "")
    assert run().out == run("--help").out and "pinnate example heat" in run().out


def test_a_mistyped_command_gets_a_suggestion(run):
    status, out, err = run("slove")
    assert (status, out) == (2, "") and "solve" in err


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_listed_sound_and_solved_by_its_exact_solution(run, name):
    assert name in run("example").out
    assert run("example", name).status == 0
    status, out, _ = run("check", f"{name}.toml")
    problem = Problem.from_file(f"{name}.toml")
    assert status == 0 and problem.describe() in out
    if not problem.exact:
        return
    for equation in problem.equations:
        x, normal = equation.place.sample(20)
        values = [_exact_read(problem, read, x) for read in equation.formula.reads]
        np.testing.assert_allclose(equation.formula(x, values, normal), 0, atol=1e-10)


def _exact_read(problem, read, x):
    text = problem.to_dict()["exact"][problem.components[read.component].unknown]
    moved = x.copy()
    for axis, position in read.at:
        moved[:, axis] = position(x)
    for c, order in zip(problem.coordinates, read.orders, strict=True):
        text = f"diff({text}, {c.name}, {order})" if order else text
    return problem.formulas(text).item()(moved)


def test_an_example_never_overwrites_a_different_file(run):
    assert run("example", "heat").status == run("example", "heat.toml").status == 0
    Path("heat.toml").write_text("mine")
    status, _, err = run("example", "heat")
    assert status == 2 and "differs" in err and Path("heat.toml").read_text() == "mine"
    assert "Did you mean `heat`" in run("example", "haet").err


@pytest.mark.parametrize(
    ("key", "says"),
    [
        ('network = "sqr-resnt"', "Did you mean `sqr-resnet`"),
        ('optimizer = "newton"', "gauss-newton"),
        ("weights = { edge = 2 }", "`edge` is not known"),
        ("depth = -1", "greater than 0"),
    ],
)
def test_check_judges_the_solver_keys(run, key, says):
    run("example", "heat")
    Path("heat.toml").write_text(Path("heat.toml").read_text() + key)
    status, out, err = run("check", "heat.toml")
    assert (status, out) == (2, "") and "heat.toml" in err and says in err


def test_the_users_text_is_neither_markup_nor_an_escape(run):
    run("example", "heat")
    Path("heat.toml").write_text(Path("heat.toml").read_text().replace("Heat equation", r"[bold]a[/b] \u001b[2J"))
    assert run("check", "heat.toml").out.startswith(r"[bold]a[/b] \x1b[2J")
    assert r"[/b]\x1b[2J" in run("check", "[/b]\x1b[2J").err

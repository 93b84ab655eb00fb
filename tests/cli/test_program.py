"""Start-up and `check`."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest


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

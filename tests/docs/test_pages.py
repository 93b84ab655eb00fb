"""The manual's snippets run, and it leaves out no example, key or command."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer

import pinnate
from pinnate.cli.app import app
from pinnate.language.translate import FUNCTIONS
from pinnate.problem import Settings
from pinnate.problem.keys import Keys
from tests.docs import snippets

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
EXAMPLES = Path(str(resources.files("pinnate") / "examples"))
PAGES = [page for page in [ROOT / "README.md", *sorted(DOCS.glob("*.md"))] if any(snippets.blocks(page))]


@pytest.fixture(scope="module")
def heat(tmp_path_factory):
    folder = tmp_path_factory.mktemp("heat")
    pinnate.solve(shutil.copy(EXAMPLES / "heat.toml", folder)).save(folder / "heat.pinn")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_run(page, heat, tmp_path):
    """In a process of its own, since a page may change JAX's settings or add a network."""
    if "import deepxde" in page.read_text("utf-8") and not find_spec("deepxde"):
        pytest.skip("needs the extra `deepxde`")
    shutil.copytree(heat, tmp_path, dirs_exist_ok=True)
    environment = os.environ | {"DDE_BACKEND": "pytorch", "MPLBACKEND": "agg"}
    command = [sys.executable, snippets.__file__, page]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("block", "fault"),
    [
        ('python\nsolution.evaluate("u", x=0.5, t=0)  # 1.02', AssertionError),
        ("sh\npinnate check heat.toml && pinnate check cold.toml", AssertionError),
        ("sh\npinnate paper --fast", typer.TyperException),
        ('toml\nunknowns = ["u"]\nequations = ["u_xx = 1"]\ndomain.x = [0, 1]', pinnate.ProblemError),
    ],
    ids=["value", "command", "flag", "problem"],
)
def test_a_wrong_snippet_fails(block, fault, heat, tmp_path, monkeypatch):
    monkeypatch.chdir(heat)
    (page := tmp_path / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(fault):
        snippets.run_page(page)


def test_the_gallery_has_a_picture_of_each_example():
    shown = re.findall(r"\(gallery/(\w+)\.png\)", (DOCS / "gallery.md").read_text("utf-8"))
    assert sorted(shown) == sorted(path.stem for path in EXAMPLES.glob("*.toml"))


@pytest.mark.parametrize(
    ("names", "pages"),
    [
        ([field.name for field in fields(Keys)], ["language"]),
        (FUNCTIONS, ["language", "shapes"]),
        (Settings.model_fields, ["solver", "research"]),
        (pinnate.__all__, ["api"]),
        (typer.main.get_command(app).commands, ["cli"]),
    ],
    ids=["keys", "functions", "settings", "Python", "commands"],
)
def test_the_reference_has_every_name(names, pages):
    text = "".join((DOCS / f"{page}.md").read_text("utf-8") for page in pages)
    assert not set(names) - set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", text))))

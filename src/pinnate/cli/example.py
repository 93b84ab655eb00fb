"""`pinnate example`."""

import tomllib
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from pinnate.cli.terminal import show
from pinnate.errors import ProblemError


def example(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="The example to write as NAME.toml.")] = None,
) -> None:
    """List the bundled problems, or write one out with its data."""
    folder = resources.files("pinnate") / "examples"
    files = sorted(folder.iterdir(), key=lambda file: file.name)
    problems = {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
        for file in files
        if file.name.endswith(".toml")
    }
    if name is None:
        for known, keys in problems.items():
            show(f"{known:<{max(map(len, problems))}}  {keys['title']}")
        return
    known = name.lower().removesuffix(".toml").replace("-", "_")
    if known not in problems:
        from pinnate.language.source import did_you_mean

        hint = did_you_mean(known, problems)
        raise ProblemError(f"There is no example `{name}`.{hint} Choose from {', '.join(problems)}.")
    names = [f"{known}.toml", *(entry["file"] for entry in problems[known].get("data", ()))]
    _write_new({Path(own): (folder / own).read_text("utf-8") for own in names})
    show(f"Wrote {' and '.join(names)}. Solve it with: pinnate solve {names[0]}")


def _write_new(texts: dict[Path, str]) -> None:
    """Write all the files, or none if one of them would replace something else."""
    there = [path for path in texts if path.exists()]
    for path in there:
        if not path.is_file() or path.read_text("utf-8", errors="replace") != texts[path]:
            raise ProblemError(f"{path} exists and differs from the example. Rename or remove it first.")
    for path in texts.keys() - there:
        with path.open("x", encoding="utf-8") as file:
            file.write(texts[path])

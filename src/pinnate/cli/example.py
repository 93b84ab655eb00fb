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
    """List the bundled problems, or write one out."""
    files = sorted((resources.files("pinnate") / "examples").iterdir(), key=lambda file: file.name)
    texts = {file.name.removesuffix(".toml"): file.read_text("utf-8") for file in files if file.name.endswith(".toml")}
    if name is None:
        for known, text in texts.items():
            show(f"{known:<{max(map(len, texts))}}  {tomllib.loads(text)['title']}")
        return
    known = name.lower().removesuffix(".toml").replace("-", "_")
    if known not in texts:
        from pinnate.language.source import did_you_mean

        raise ProblemError(f"There is no example `{name}`.{did_you_mean(known, texts)} Choose from {', '.join(texts)}.")
    path = Path(f"{known}.toml")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(texts[known])
    except FileExistsError:
        if not path.is_file() or path.read_text("utf-8", errors="replace") != texts[known]:
            raise ProblemError(f"{path} exists and differs from the example. Rename or remove it first.") from None
    show(f"Wrote {path}. Solve it with: pinnate solve {path}")

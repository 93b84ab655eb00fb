"""What the site takes from outside this folder: the README, the changelog, the schema and the examples' text."""

import json
import re
from importlib import resources
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

from pinnate.problem.schema import problem_schema

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: Any) -> Files:
    texts = {"problem.schema.json": json.dumps(problem_schema(), indent=2)}
    for page, source in {"index.md": "README.md", "changelog.md": "CHANGELOG.md"}.items():
        texts[page] = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
    for name, text in texts.items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Put each example's problem file under its picture in the gallery."""

    def with_problem(picture: re.Match[str]) -> str:
        text = (resources.files("pinnate") / "examples" / f"{picture[1]}.toml").read_text("utf-8")
        return f"{picture[0]}\n\n```toml\n{text}```"

    if page.file.src_uri != "gallery.md":
        return markdown
    return re.sub(r"!\[.*\]\(gallery/(\w+)\.png\)", with_problem, markdown)

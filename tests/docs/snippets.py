"""Run the blocks of one page of the manual in order, in the working folder: `python snippets.py PAGE`.

| Block | What happens |
|---|---|
| Python | It runs, with `solution` set to that of `heat`. A value must match a comment such as `# 0.502`. |
| TOML or CSV that starts with `# name.ending` | It is saved under that name, for later blocks to use. |
| Other TOML | A whole problem is solved, and a part of one is held to the schema. |
| Shell | Each `pinnate` command runs, and must succeed. |
"""

import ast
import re
import shlex
import sys
import tomllib
from decimal import Decimal
from pathlib import Path

import typer
from jsonschema import Draft7Validator

import pinnate
from pinnate.cli import main
from pinnate.cli.app import app
from pinnate.problem.schema import problem_schema

# These take minutes, or need a cluster. Their arguments are only parsed.
NOT_RUN = re.compile(r"pinnate (paper|compare) |--depth 30|PINNATE_PROCESS=|srun ")
LEAST = {"unknowns": ["u"], "equations": ["u = 0"], "domain": {}}


def blocks(page):
    """Each block's language and text, with blank lines before it so that a traceback gives its line in the page."""
    text = page.read_text("utf-8")
    for block in re.finditer(r"^```(\w*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL):
        yield block[1], "\n" * text.count("\n", 0, block.start(2)) + block[2]


def run_python(text, page, names):
    for statement in ast.parse(text).body:
        shown = re.search(r"  # (-?\d[\d.]*(e-?\d+)?)(,|$)", text.split("\n")[statement.end_lineno - 1])
        if shown:
            value = float(eval(compile(ast.Expression(statement.value), page, "eval"), names))  # noqa: S307
            last_digit = 10.0 ** Decimal(shown[1]).as_tuple().exponent
            assert abs(value - float(shown[1])) < last_digit, f"line {statement.lineno} gives {value}"
        else:
            exec(compile(ast.Module([statement], []), page, "exec"), names)  # noqa: S102


def run_shell(text):
    for command in re.split(r"\n|&&", text):
        words = shlex.split(re.sub(r" (&|> \S+)$", "", command), comments=True)
        if "pinnate" not in words:
            continue
        name, *arguments = words[words.index("pinnate") + 1 :]
        if NOT_RUN.search(command):
            typer.main.get_command(app).commands[name].make_context(name, arguments)
        else:
            assert main([name, *arguments]) == 0, command


def run_page(page):
    names = {"solution": pinnate.load("heat.pinn")}
    for language, text in blocks(page):
        assert language in ("python", "sh", "toml", "csv", "text", ""), f"a block is marked {language!r}"
        if language == "python":
            run_python(text, page, names)
        elif language in ("sh", ""):
            run_shell(text)
        elif language == "toml":
            Draft7Validator(problem_schema()).validate(LEAST | tomllib.loads(text))
        if named := re.match(rf"\s*# (\w+\.{language})\n", text):
            Path(named[1]).write_text(text.lstrip(), "utf-8")
        elif language == "toml" and "unknowns" in (keys := tomllib.loads(text)):
            pinnate.solve(pinnate.Problem(**keys))


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))

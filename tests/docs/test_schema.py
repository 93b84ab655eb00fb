"""The JSON Schema accepts and refuses what `Problem` does."""

import dataclasses
import json
import tomllib
from importlib import resources
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from pinnate import Problem, ProblemError
from pinnate.cli import main
from pinnate.problem.keys import Keys
from pinnate.problem.schema import problem_schema

VALIDATOR = Draft7Validator(problem_schema())
PACKAGE = Path(str(resources.files("pinnate")))
ROD = {"unknowns": ["u"], "equations": ["u_xx = 1", "u = 0 on boundary"], "domain": {"x": [0, 1]}}
FIT = 'equations = ["u_xx = a", "u = 0 on boundary"]\ndata = { x = [0.5], u = [1] }\n'
ROWS = "{ x = [0, 1], u = [0, 0] }"
TABLE = 'file = { x = [0, 1], q = [1, 2] }, column = "q"'

GOOD = [
    'unknowns = "u"',
    'equations = ["u_xx = 1", ["u = 0", "on boundary"]]',
    'domain = { x = ["-pi", 1.5] }',
    "parameters = { a = [1, 2] }",
    'define = { a = 1, b = "2*a", U = [1, "b"], A = [[1, 0], [0, "a"]] }',
    f'define.q = {{ {TABLE}, by = "x" }}',
    f'define.q = {{ {TABLE}, by = {{ x = "x" }}, interpolate = "linear" }}',
    f'regions.left = {{ inside = "x < 0.5", k = 2, q = {{ {TABLE}, by = ["x"] }} }}\ndefine = {{ k = 1, q = 0 }}',
    FIT + 'find.a = "2*pi"',
    FIT + "find.a = { min = 1, max = 2 }",
    FIT + "find.a = { guess = 1, max = 2 }",
    f"data = [{{ file = {ROWS}, noise = {{ u = 0.1 }} }}, {ROWS}]",
    'data = { file = { at = [0.5], value = [1] }, columns = { at = "x", value = "u_x" }, noise = 1 }',
    'guess.u = 0\nexact = { u = "x*(x - 1)/2", "[u_x, u_xx]" = ["x - 0.5", 1] }',
    'solver = { tol = { u = 1e-6 }, optimizer = ["adam", "lbfgs"], steps = [0, 5], device = "cpu", correct = false }',
]
BAD = [
    "tol = 1e-6",
    "title = 3",
    "unknowns = []",
    "unknowns = [1]",
    "equations = [0]",
    "shape = 1",
    "domain.x = [0, 1, 2]",
    "domain.x = 1",
    "parameters.a = 1",
    "define.a = true",
    "define.a = [[[1]]]",
    f"define.q = {{ {TABLE} }}",
    f"define.q = {{ {TABLE}, by = [] }}",
    f'define.q = {{ {TABLE}, by = ["x"], interpolate = "nearest" }}',
    "regions.left.k = 1",
    "regions.left.inside = 1",
    FIT + "find.a = [0, 1]",
    FIT + "find.a = { min = 0 }",
    FIT + "find.a = { guess = 1, low = 0 }",
    "data = [{ noise = 0.1 }]",
    "data = [{ file = 1 }]",
    f"data = [{{ file = {ROWS}, noise = 0 }}]",
    f'data = [{{ file = {ROWS}, noise = "5%" }}]',
    f'data = [{{ file = {ROWS}, columns = ["x"] }}]',
    "guess.u = [1, 2]",
    "solver.tolerance = 1e-6",
    "solver.tol = 0",
    "solver.depth = 2.5",
    'solver.device = "tpu"',
]


def test_the_command_prints_a_valid_schema_with_every_key(capsys):
    assert main(["schema"]) == 0
    schema = json.loads(capsys.readouterr().out)
    Draft7Validator.check_schema(schema)
    assert schema == VALIDATOR.schema
    assert set(schema["properties"]) == {field.name for field in dataclasses.fields(Keys)}


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("examples/*.toml")), ids=lambda path: path.stem)
def test_each_example_is_valid(path):
    VALIDATOR.validate(tomllib.loads(path.read_text("utf-8")))


@pytest.mark.parametrize("text", GOOD)
def test_both_accept(text):
    keys = ROD | tomllib.loads(text)
    Problem(**keys)
    VALIDATOR.validate(keys)


@pytest.mark.parametrize(
    "keys",
    [ROD | tomllib.loads(text) for text in BAD] + [{key: ROD[key] for key in ROD.keys() - {out}} for out in ROD],
    ids=BAD + [f"no {key}" for key in ROD],
)
def test_both_refuse(keys):
    with pytest.raises(ProblemError):
        Problem(**keys)
    assert not VALIDATOR.is_valid(keys)

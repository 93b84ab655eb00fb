"""The JSON Schema of a problem file, for editors. It judges keys and types; `Problem` also judges what they mean."""

from typing import Any, TypeAlias

from pinnate.language import limits
from pinnate.problem.settings import Settings

Schema: TypeAlias = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_SCALAR: Schema = {"type": ["number", "string"]}
_POSITIVE: Schema = {"type": "number", "exclusiveMinimum": 0}


def _any(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def _list(items: Schema, **bounds: int) -> Schema:
    return {"type": "array", "items": items, **bounds}


def _one_or_more(item: Schema, **bounds: int) -> Schema:
    return _any(item, _list(item, **bounds))


def _by_name(values: Schema, **bounds: int) -> Schema:
    """A table whose keys the user chooses."""
    return {"type": "object", "additionalProperties": values, **bounds}


def _record(*required: str, **keys: tuple[Schema, str]) -> Schema:
    """A table of fixed keys, each with its schema and its meaning."""
    properties = {key: {"description": meaning, **schema} for key, (schema, meaning) in keys.items()}
    needs = {"required": list(required)} if required else {}
    return {"type": "object", "properties": properties, **needs, "additionalProperties": False}


def _named(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


_RANGE = _list(_SCALAR, minItems=2, maxItems=2)
_COLUMNS = _by_name(_one_or_more({"type": "number"}), minProperties=1)
_FILE = _any(_TEXT, _COLUMNS), "A text file or a spreadsheet, relative to this file; or a table of lists of numbers."
_SHEET = _TEXT, "The sheet of a spreadsheet."

_TABLE = _record(
    "file",
    "column",
    "by",
    file=_FILE,
    column=(_TEXT, "The header of the values."),
    by=(
        _any(_one_or_more(_TEXT, minItems=1, maxItems=3), _by_name(_TEXT, minProperties=1, maxProperties=3)),
        "The one to three names on which the values depend, or a table from headers to those names.",
    ),
    interpolate=({"enum": ["linear", "cubic"], "default": "linear"}, "How to fill in between the rows."),
    sheet=_SHEET,
)
_MEASUREMENTS = _record(
    "file",
    file=_FILE,
    columns=(_by_name(_TEXT), "Header = a coordinate or an expression. By default a header is its own meaning."),
    noise=(_any(_POSITIVE, _by_name(_POSITIVE)), "The standard deviation: one number, or one for each header."),
    sheet=_SHEET,
)
_BOUNDED = _record(
    guess=(_SCALAR, "The first guess."), min=(_SCALAR, "The least value."), max=(_SCALAR, "The greatest value.")
) | _any({"required": ["guess"]}, {"required": ["min", "max"]})
_REGION = _record("inside", inside=(_TEXT, "A shape, or an inequality in space.")) | _by_name(_named("definition"))
_BARE_COLUMNS = _COLUMNS | {"propertyNames": {"not": {"enum": list(_MEASUREMENTS["properties"])}}}


def _solver() -> Schema:
    """The keys of `Settings`, less the null that TOML cannot write."""
    keys = Settings.model_json_schema()["properties"]
    for own in keys.values():
        del own["title"]
        if own["default"] is None:
            del own["default"]
            own["anyOf"].remove({"type": "null"})
    return {"type": "object", "properties": keys, "additionalProperties": False}


def problem_schema() -> Schema:
    equation = _any(_TEXT, _list(_TEXT, minItems=2, maxItems=2))
    keys = _record(
        "unknowns",
        "equations",
        title=(_TEXT, "Free text."),
        unknowns=(
            _one_or_more(_TEXT, minItems=1, maxItems=limits.UNKNOWNS),
            'The fields to solve for. "u" depends on every coordinate, and "k(x)" only on those listed.',
        ),
        complex=(_one_or_more(_TEXT), "The unknowns that are complex."),
        periodic=(_one_or_more(_TEXT), "The coordinates in which every unknown is periodic."),
        equations=(
            _any(_TEXT, _list(equation, minItems=1, maxItems=limits.EQUATIONS)),
            'Equations and conditions: LEFT = RIGHT, then an optional place, as in "u = 0 on boundary".',
        ),
        shape=(_TEXT, 'The domain in space, if it is not the whole box, as in "box - disk(0, 0, 1)".'),
        domain=(_by_name(_RANGE, maxProperties=limits.COORDINATES), "Coordinate = [low, high]. t is time."),
        parameters=(_by_name(_RANGE), "Name = [low, high]. One solve covers the whole range."),
        define=(_by_name(_named("definition")), "Name = a number, a vector, an expression, a shape or a table."),
        regions=(_by_name(_REGION, maxProperties=limits.REGIONS), "Materials: `inside`, and the names that differ."),
        find=(_by_name(_any(_SCALAR, _BOUNDED)), "Unknown constants: name = a first guess, or { guess, min, max }."),
        data=(_one_or_more(_named("data")), "Measurements to fit."),
        guess=(_by_name(_SCALAR), "Unknown = a rough starting expression, which picks a branch or a mode."),
        exact=(_by_name(_named("value")), "Unknown = the known solution. It is used only to report the error."),
        solver=(_solver(), "The tolerance and the solver's other settings."),
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A pinnate problem",
        **keys,
        **_any(*({"required": [key]} for key in ("domain", "shape", "parameters"))),
        "definitions": {
            "value": _any(_SCALAR, _list(_one_or_more(_SCALAR), minItems=1)),
            "definition": _any(_named("value"), _TABLE),
            "data": _any(_MEASUREMENTS, _TEXT, _BARE_COLUMNS),
        },
    }

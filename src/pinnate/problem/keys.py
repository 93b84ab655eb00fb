"""The keys of a problem, from a file or from Python, checked for type and reduced to text."""

import numbers
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language import Source, limits
from pinnate.language.callables import PythonFunction
from pinnate.language.source import did_you_mean, shorten
from pinnate.problem.entries import DataEntry, TableEntry, data_entries, find_entry, table_entry
from pinnate.problem.settings import Settings, quoted
from pinnate.problem.symbolic import SympyText, is_sympy

_LISTS = ("unknowns", "complex", "equations", "periodic")
_TABLES = ("domain", "parameters", "define", "regions", "find", "guess", "exact", "solver")

Entry: TypeAlias = str | PythonFunction | TableEntry


@dataclass(frozen=True)
class Keys:
    title: str
    unknowns: list[str]
    complex: list[str]
    equations: list[str]
    periodic: list[str]
    domain: dict[str, list[str]]
    shape: str
    parameters: dict[str, list[str]]
    define: dict[str, Entry]
    regions: dict[str, dict[str, Entry]]
    find: dict[str, dict[str, str]]
    data: list[DataEntry]
    guess: dict[str, str]
    exact: dict[str, str]
    solver: Settings


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ProblemError(f"cannot read this file: {getattr(error, 'strerror', None) or error}.") from None
    if len(content) > limits.FILE_BYTES:
        raise ProblemError(f"this file is too large: the limit is {limits.FILE_BYTES // 10**6} MB.")
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ProblemError(f"line {line} is not UTF-8 text. Save the problem as a TOML file in UTF-8.") from None
    if re.search(r"^[ \t]*+\[*+(?:[\w\"' -]++\.){100}", text, re.MULTILINE):  # These take tomllib quadratic time.
        raise ProblemError(f"a key is nested too deeply: the limit is {limits.NESTING} levels.")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ProblemError(f"this file is nested too deeply: the limit is {limits.NESTING} levels.") from None
    except ValueError as error:
        raise _toml_error(text, shorten(str(error), 200)) from None


def _toml_error(text: str, reason: str) -> ProblemError:
    position = re.search(r"line (\d+), column (\d+)", reason)
    if position is None:
        return ProblemError(f"not valid TOML: {reason}.")
    line = text.split("\n")[int(position[1]) - 1].rstrip()
    if any(quote in line for quote in "“”‘’"):
        hint = 'Use straight quotes: ".'
    elif reason.startswith("Unclosed array") and line.lstrip().startswith(('"', "'")):
        hint = "Is a comma missing after the entry before?"
    elif reason.startswith(("Cannot overwrite", "Cannot declare")):
        hint = "A name is declared once."
    elif reason.startswith("Invalid statement") and not line.isascii():
        hint = 'A name with other letters than a to z needs quotes: "α" = 1.'
    else:
        hint = 'Text and expressions go in quotes, as in "2*pi", and numbers are written like 0.5 or 1e-3.'
    return Source(line, "not valid TOML").error(f"{reason}. {hint}", int(position[2]) - 1)


def read_keys(given: Mapping[str, Any]) -> Keys:
    given = {key: value for key, value in given.items() if value is not None}
    _check_names(given)
    lists = {key: _list(key, given.get(key, [])) for key in _LISTS}
    tables = {key: _table(key, given.get(key, {})) for key in _TABLES}
    for key, example in (("unknowns", '["u"]'), ("equations", '["u_xx = 1", "u = 0 on boundary"]')):
        if not lists[key]:
            below = next((table for table in _TABLES if key in tables[table]), None)
            hint = f"It is under [{below}]: move it above the first table." if below else f"Add {key} = {example}."
            raise ProblemError(f"`{key}` is missing or empty. {hint}")
    if not tables["domain"] and not given.get("shape") and not tables["parameters"]:
        raise ProblemError("[domain] is missing or empty. Give each coordinate a range, as in x = [0, 1].")
    for what, count, most in (
        ("unknowns", len(lists["unknowns"]) + len(tables["find"]), limits.UNKNOWNS),
        ("equations", len(lists["equations"]), limits.EQUATIONS),
        ("regions", len(tables["regions"]), limits.REGIONS),
        ("coordinates", len(tables["domain"]), limits.COORDINATES),
    ):
        if count > most:
            raise ProblemError(f"too many {what}: there are {count:,}, and the limit is {most:,}.")
    if isinstance(tables["domain"].get("shape"), str):
        raise ProblemError("`shape` is under [domain]: move it above the first table.")
    if not isinstance(shape := given.get("shape", ""), str):
        raise ProblemError(f'`shape` must be text such as "box - disk(0, 0, 1)", not {quoted(shape)}.')
    if tables["find"] and tables["parameters"] and not given.get("data"):
        example = f"{next(iter(tables['find']))}({next(iter(tables['parameters']))})"
        raise ProblemError(
            "[find] and [parameters]: a constant has one value for the whole family. For one that varies with the "
            f'parameters, list it under `unknowns`, as "{example}".'
        )
    for table in ("domain", "parameters", "define", "find", "guess", "exact"):
        for key in ("unknowns", "complex", "periodic", "equations"):
            value = tables[table].get(key)
            if isinstance(value, list) and (
                table not in ("domain", "parameters") or len(value) != 2 or value[0] in tables["domain"]
            ):
                raise ProblemError(f"`{key}` is under [{table}]: move it above the first table.")
    if not isinstance(title := given.get("title", ""), str):
        raise ProblemError(f"`title` must be text, not {quoted(title)}.")

    unknowns, complex_, periodic = (_names(key, lists[key]) for key in ("unknowns", "complex", "periodic"))
    regions = {name: _region(name, table) for name, table in tables["regions"].items()}
    declared = {name for key in ("domain", "parameters", "define", "find") for name in tables[key]}
    declared |= {unknown.partition("(")[0].strip() for unknown in unknowns} | set("xyz" if shape else "")
    declared |= {name for table in regions.values() for name in table}
    sympy = SympyText(list(tables["domain"]), unknowns, [*lists["equations"], *tables["define"].values()])
    return Keys(
        title=title,
        unknowns=unknowns,
        complex=complex_,
        periodic=periodic,
        equations=[_equation(entry, f"equation {i}", sympy) for i, entry in enumerate(lists["equations"], 1)],
        domain={name: _range(f"[domain] {name}", ends, sympy) for name, ends in tables["domain"].items()},
        shape=shape.strip(),
        parameters={name: _range(f"[parameters] {name}", ends, sympy) for name, ends in tables["parameters"].items()},
        define=_definitions("[define]", tables["define"], declared, sympy),
        regions={name: _definitions(f"[regions.{name}]", table, declared, sympy) for name, table in regions.items()},
        find={name: find_entry(name, value, partial(_text, sympy=sympy)) for name, value in tables["find"].items()},
        data=data_entries(given.get("data", [])),
        guess={name: _text(value, f"[guess] {name}", sympy) for name, value in tables["guess"].items()},
        exact={name: _text(value, f"[exact] {name}", sympy) for name, value in tables["exact"].items()},
        solver=Settings(**tables["solver"]),
    )


def _check_names(given: Mapping[str, Any]) -> None:
    known = ("title", *_LISTS, "shape", *_TABLES, "data")
    for key in given:
        if key not in known:
            hint = " It belongs under [solver]." if key in Settings.model_fields else did_you_mean(str(key), known)
            hint = hint or f" The keys are {', '.join(known)}. Constants go under [define]."
            raise ProblemError(f"unknown key `{shorten(str(key))}`.{hint}")


def _list(key: str, value: Any) -> list[Any]:
    if isinstance(value, str) or is_sympy(value):
        return [value]
    if not isinstance(value, list | tuple):
        raise ProblemError(f'`{key}` must be a list, as in {key} = ["..."], not {quoted(value)}.')
    return list(value)


def _table(key: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Settings) and key == "solver":
        return value.model_dump(exclude_unset=True)
    if not isinstance(value, Mapping):
        raise ProblemError(f"`{key}` must be a table, [{key}] in a file or a dict in Python, not {quoted(value)}.")
    return dict(zip(_names(key, list(value)), value.values(), strict=True))


def _names(key: str, entries: list[Any]) -> list[str]:
    for entry in entries:
        if not isinstance(entry, str) and not is_sympy(entry):
            raise ProblemError(f"`{key}`: a name must be text, not {quoted(entry)}.")
    return [str(entry).strip() for entry in entries]


def _text(value: Any, origin: str, sympy: SympyText, depth: int = 0) -> str:
    """A number, a list, a SymPy object or text, as an expression. `repr` keeps every digit of a float."""
    if isinstance(value, str):
        return value
    if is_sympy(value):
        return sympy.expression(value, origin)
    if hasattr(value, "__array__") and not isinstance(value, type):
        value = np.asarray(value).tolist()
    if isinstance(value, list | tuple) and depth < 2:
        return f"[{', '.join(_text(entry, origin, sympy, depth + 1) for entry in value)}]"
    if not isinstance(value, numbers.Number) or isinstance(value, bool):
        raise ProblemError(f"{origin}: this must be a number or an expression in quotes, not {quoted(value)}.")
    try:
        number = complex(value)  # type: ignore[call-overload]
    except (OverflowError, ValueError):
        number = complex("inf")
    if not np.isfinite(number):
        raise ProblemError(f"{origin}: {quoted(value)} is not finite in float64. Constants and ranges must be finite.")
    real = repr(number.real).removesuffix(".0")
    return f"{real} + {number.imag!r}j" if isinstance(value, complex) else real


def _equation(entry: Any, origin: str, sympy: SympyText) -> str:
    place = ""
    if isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[1], str):
        entry, place = entry[0], " " + entry[1]
    if is_sympy(entry):
        return sympy.equation(entry, origin) + place
    if not isinstance(entry, str):
        hint = " In SymPy, write Eq(left, right): `==` compares at once." if isinstance(entry, bool) else ""
        raise ProblemError(f'{origin}: this must be text such as "u_t = u_xx", not {quoted(entry)}.{hint}')
    return entry + place


def _range(origin: str, ends: Any, sympy: SympyText) -> list[str]:
    ends = ends.tolist() if isinstance(ends, np.ndarray) else ends
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise ProblemError(f"{origin}: a range is written [low, high], not {quoted(ends)}.")
    return [_text(end, origin, sympy) for end in ends]


def _region(name: str, value: Any) -> dict[str, Any]:
    if "inside" not in (table := _table(f"regions.{name}", value)):
        raise ProblemError(f'[regions.{name}]: `inside` is missing. Give a shape or an inequality, as in "y < 0.5".')
    return table


def _definitions(section: str, table: Mapping[str, Any], declared: set[str], sympy: SympyText) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for name, value in table.items():
        if isinstance(value, PythonFunction):
            entries[name] = value
        elif isinstance(value, Mapping):
            entries[name] = table_entry(f"{section} {name}", value)
        elif callable(value) and not is_sympy(value):
            entries[name] = PythonFunction.wrap(name, value, declared)
        else:
            entries[name] = _text(value, f"{section} {name}", sympy)
    return entries

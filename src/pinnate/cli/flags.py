"""The keys of `[solver]` as flags, and the `name=value,...` lists that flags take."""

from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from pinnate.errors import ProblemError

_GIVEN = "pinnate.solver"


class WithSolverFlags(TyperCommand):
    """A command with a flag for each key of `Settings`, which is imported only if this command is the one chosen."""

    def get_params(self, ctx: Any) -> list[Any]:
        return [*super().get_params(ctx), *self._flags]

    @cached_property
    def _flags(self) -> list[Any]:
        from pinnate.problem import Settings

        return [_flag(key, field) for key, field in Settings.model_fields.items()]


def _flag(key: str, field: Any) -> Any:
    name = key.replace("_", "-")
    kind, spelling = (bool, f"--{name}/--no-{name}") if field.annotation is bool else (str, f"--{name}")
    meaning = field.description + ("" if field.default is None else f" Default: {str(field.default).lower()}.")
    metavar = None if kind is bool else "VALUE"
    option = typer.Option(spelling, metavar=metavar, help=meaning, expose_value=False, callback=_remember)

    # Typer's one public way to make an option is from a function's signature.
    def carrier(value: Any = None) -> None: ...

    carrier.__annotations__["value"] = Annotated[kind | None, option]
    single = typer.Typer(add_completion=False)
    single.command()(carrier)
    (flag,) = typer.main.get_command(single).params
    flag.name = key
    return flag


def _remember(context: typer.Context, flag: typer.CallbackParam, value: str | bool | None) -> None:
    if value is not None:
        context.meta.setdefault(_GIVEN, {})[flag.name] = _read(flag.opts[0], value) if isinstance(value, str) else value


def _read(flag: str, text: str) -> Any:
    """The value as a file would hold it. `Settings` judges it, so a flag and a key are judged alike."""
    if "=" in text:
        return {name: _read(flag, value) for name, value in assignments(flag, text).items()}
    if "," in text:
        return [_read(flag, part.strip()) for part in text.split(",")]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return text


def solver_flags(context: typer.Context) -> dict[str, Any]:
    """The `[solver]` keys that were given on the command line."""
    return context.meta.get(_GIVEN, {})


def assignments(flag: str, text: str) -> dict[str, str]:
    """Read `name=value,name=value`. A name may be an expression or an equation, so the last `=` counts."""
    table = {}
    for entry in filter(str.strip, _split(text, ",")):
        *left, value = _split(entry, "=")
        name = "=".join(left).strip()
        if not name or not value.strip():
            raise ProblemError(f"{flag}: `{entry.strip()}` is not of the form name=value. Commas separate the entries.")
        if name in table:
            raise ProblemError(f"{flag}: `{name}` is given twice.")
        table[name] = value.strip()
    return table


def _split(text: str, separator: str) -> list[str]:
    """Split outside brackets only."""
    parts, depth, start = [], 0, 0
    for index, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == separator and depth <= 0:
            parts.append(text[start:index])
            start = index + 1
    return [*parts, text[start:]]

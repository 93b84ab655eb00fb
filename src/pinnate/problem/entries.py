"""The keys whose entries are small tables of their own: `[[data]]`, `[find]`, and tables under `[define]`."""

import math
import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.definitions import Tabulated
from pinnate.language.lookup import Lookup, LookupFault
from pinnate.language.source import did_you_mean, shorten
from pinnate.problem.files import Files, TableSource
from pinnate.problem.settings import quoted


@dataclass(frozen=True)
class TableEntry:
    source: TableSource
    column: str
    by: dict[str, str]  # from a header to the name that it stands for
    interpolate: str

    @property
    def saved(self) -> dict[str, Any]:
        return {**self.source.saved, "column": self.column, "by": self.by, "interpolate": self.interpolate}

    def definition(self, name: str, files: Files) -> Tabulated:
        table = files.table(self.source, [*self.by, self.column])
        given = np.flatnonzero(~np.isnan(table.columns[self.column]))
        for header in self.by:
            if (blank := np.isnan(table.columns[header][given])).any():
                raise table.error(given[blank.argmax()], header, "this cell is empty. Give it a number")
        *by, values = (table.columns[header][given] for header in (*self.by, self.column))
        try:
            return Tabulated(Lookup.of(name, by, values, self.interpolate == "cubic"), tuple(self.by.values()))
        except LookupFault as fault:
            raise table.error(given[fault.index] if len(given) else 0, self.column, str(fault)) from None


@dataclass(frozen=True)
class DataEntry:
    source: TableSource
    columns: dict[str, str]
    noise: float | dict[str, float] | None

    @property
    def saved(self) -> dict[str, Any]:
        return {**self.source.saved, "columns": self.columns, "noise": self.noise}


def checked(origin: str, entry: Mapping[Any, Any], known: Sequence[str], required: int) -> dict[str, Any]:
    """The entry without its empty keys. The first `required` of the `known` ones must be there."""
    given = {key: value for key, value in entry.items() if value is not None}
    for key in given:
        if key not in known:
            hint = did_you_mean(str(key), known) or f" The keys are {', '.join(known)}."
            raise ProblemError(f"{origin}: unknown key `{shorten(str(key))}`.{hint}")
    for key in known[:required]:
        if key not in given:
            raise ProblemError(f"{origin}: `{key}` is missing. The keys are {', '.join(known)}.")
    return given


def _source(origin: str, entry: Mapping[str, Any]) -> TableSource:
    if not isinstance(entry.get("sheet", ""), str):
        raise ProblemError(f"{origin}: `sheet` must be a sheet's name, not {quoted(entry['sheet'])}.")
    return TableSource(origin, entry["file"], entry.get("sheet"))


def _texts(origin: str, key: str, value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(isinstance(text, str) for pair in value.items() for text in pair):
        raise ProblemError(f'{origin}: `{key}` must give each header its meaning, as in {{ time = "t" }}.')
    return {header.strip(): meaning.strip() for header, meaning in value.items()}


def table_entry(origin: str, given: Mapping[str, Any]) -> TableEntry:
    entry = checked(origin, given, ("file", "column", "by", "interpolate", "sheet"), 3)
    by = [entry["by"]] if isinstance(entry["by"], str) else entry["by"]
    if isinstance(by, list | tuple) and all(isinstance(name, str) for name in by):
        by = {name: name for name in by}
    if not 1 <= len(by := _texts(origin, "by", by)) <= 3:
        raise ProblemError(f'{origin}: `by` must list one, two or three names, as in by = ["t"].')
    if not isinstance(entry["column"], str) or entry["column"] in by:
        raise ProblemError(f"{origin}: `column` must be the header of the values, not {quoted(entry['column'])}.")
    if (interpolate := entry.get("interpolate", "linear")) not in ("linear", "cubic"):
        raise ProblemError(f'{origin}: `interpolate` must be "linear" or "cubic", not {quoted(interpolate)}.')
    return TableEntry(_source(origin, entry), entry["column"].strip(), by, interpolate)


def data_entries(given: Any) -> list[DataEntry]:
    """An entry may also be just its file, or just its table."""
    entries = []
    for number, entry in enumerate(given if isinstance(given, list | tuple) else [given], 1):
        origin, keys = f"[[data]] {number}", ("file", "columns", "noise", "sheet")
        is_columns = isinstance(entry, Mapping) and entry and not entry.keys() & set(keys)
        if not isinstance(entry, Mapping) or (is_columns and not any(isinstance(v, str) for v in entry.values())):
            entry = {"file": entry}
        entry = checked(origin, entry, keys, 1)
        if isinstance(entry["file"], numbers.Number | list) and not isinstance(entry["file"], os.PathLike):
            raise ProblemError(f"{origin}: `file` must be a path or a table, not {quoted(entry['file'])}.")
        noise = entry.get("noise")
        if isinstance(noise, Mapping):
            noise = {str(header).strip(): _noise(origin, value) for header, value in noise.items()}
        elif noise is not None:
            noise = _noise(origin, noise)
        entries.append(DataEntry(_source(origin, entry), _texts(origin, "columns", entry.get("columns", {})), noise))
    return entries


def _noise(origin: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise ProblemError(
            f"{origin}: `noise` is a standard deviation in the units of the data, so a positive number, and not "
            f"{quoted(value)}. Leave it out for exact data, or to have it estimated."
        )
    return float(value)


def find_entry(name: str, given: Any, text: Callable[[Any, str], str]) -> dict[str, str]:
    """The guess and the bounds, each as an expression."""
    origin = f"[find] {name}"
    entry = checked(origin, given, ("guess", "min", "max"), 0) if isinstance(given, Mapping) else {"guess": given}
    if isinstance(given, list | tuple) or not ("guess" in entry or len(entry) == 2):
        raise ProblemError(f"{origin}: give a first guess, or {{ guess = 1, min = 0, max = 10 }}.")
    return {key: text(value, origin) for key, value in entry.items()}

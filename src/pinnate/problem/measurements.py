"""Measured data: for each column, an expression and the values that it should have at some points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.language import Formula, Scope, Source
from pinnate.language.parser import parse_expression
from pinnate.language.source import shorten
from pinnate.language.tensors import kind
from pinnate.problem.entries import DataEntry
from pinnate.problem.files import Files
from pinnate.problem.values import reads_outside
from pinnate.problem.zones import point_text
from pinnate.tables import Table

TYPED = 1e-6  # of the domain: a point on the boundary may lie this far outside once it is written to a few digits


@dataclass(frozen=True, eq=False)
class Series:
    """The measurements of one expression in one file. `noise` is their stated standard deviation."""

    expression: str
    formula: Formula
    x: np.ndarray
    normal: np.ndarray | None
    values: np.ndarray
    noise: float | None
    file: str
    blanks: int
    ignored: tuple[str, ...]  # the file's columns that mean nothing in the problem

    @property
    def label(self) -> str:
        return f"`{shorten(self.expression)}` in {self.file}"


def read_series(entries: Sequence[DataEntry], files: Files, scope: Scope, domain: Domain) -> tuple[Series, ...]:
    series = []
    for entry in entries:
        for header, meaning in entry.columns.items():
            if meaning not in scope.axes:
                _formula(scope, Source(meaning, f"{entry.source.origin}, column {shorten(header)}"))
        table = files.table(entry.source, (), meaning=partial(_meaning, scope, entry))
        for header, meaning in entry.columns.items():
            if meaning not in table.columns:
                found = shorten(", ".join(f"`{own}`" for own in (*table.headers.values(), *table.ignored)), 200)
                raise ProblemError(f"{table.path}: no column is named `{shorten(header)}`. The header has {found}.")
        if not (own := list(_series(entry, table, scope, domain))):
            raise ProblemError(
                f"{table.path}: no column holds measurements. Name one after an unknown or an expression, or give it a "
                f'meaning with columns = {{ "{shorten((*table.ignored, "header")[0])}" = "{scope.declared[0].name}" }}.'
            )
        series += own
    return tuple(series)


def _formula(scope: Scope, source: Source) -> Formula:
    scope.budget.clear()
    value = scope.expression(source)
    if value.ndim or value.item().is_complex:
        raise source.error(f"this is {kind(value) if value.ndim else 'complex'}. Give each real number its own column")
    if not value.item().degree:
        raise source.error("this must be a coordinate, or an expression that holds an unknown")
    return scope.formula(scope.pointwise(value.item()))


def _meaning(scope: Scope, entry: DataEntry, header: str) -> str | None:
    """What a header stands for. Its letter case is free where that leaves one meaning."""
    for own, meaning in entry.columns.items():
        if header == own or (header not in entry.columns and header.casefold() == own.casefold()):
            return meaning
    names = [*scope.axes, *scope.unknowns]
    alike = [name for name in names if name.casefold() == header.casefold()]
    text = alike[0] if len(alike) == 1 and not scope.declares(header) else header
    if text in entry.columns.values():
        return None
    if text in scope.axes:
        return text
    try:
        parse_expression(Source(text, ""))
        scope.budget.clear()
        return text if any(node.degree for node in scope.expression(Source(text, "")).flat) else None
    except ProblemError:
        return None


def _series(entry: DataEntry, table: Table, scope: Scope, domain: Domain) -> Iterator[Series]:
    measured = [key for key in table.columns if key not in scope.axes]
    noises = _noises(entry, table, measured)
    for key in measured:
        formula = _formula(scope, Source(key, f"{table.path}, column {shorten(table.headers.get(key, key))}"))
        rows = np.flatnonzero(~np.isnan(table.columns[key]))
        if len(rows):
            x = _points(table, rows, key, formula, domain)
            normal = domain.normal(x) if formula.node.has_normal else None
            if normal is not None and (inside := np.isnan(normal[:, 0])).any():
                raise table.error(rows[inside.argmax()], key, "this has a normal, so its point must be on the boundary")
            if (outside := reads_outside(domain, formula, x[:4096], None if normal is None else normal[:4096])).any():
                raise table.error(rows[outside.argmax()], key, "this takes an unknown at a point outside the domain")
            blanks, file = len(table.rows) - len(rows), entry.source.saved["file"]
            yield Series(key, formula, x, normal, table.columns[key][rows], noises[key], file, blanks, table.ignored)


def _noises(entry: DataEntry, table: Table, measured: list[str]) -> dict[str, float | None]:
    if not isinstance(entry.noise, dict):
        return dict.fromkeys(measured, entry.noise)
    noises: dict[str, float | None] = dict.fromkeys(measured)
    for name, noise in entry.noise.items():
        named = [key for key in measured if name in (key, table.headers.get(key)) or entry.columns.get(name) == key]
        named += [key for key in measured if table.headers.get(key, key).casefold().split()[0] == name.casefold()]
        if not named:
            listed = shorten(", ".join(f"`{table.headers.get(key, key)}`" for key in measured), 200)
            raise ProblemError(
                f"{entry.source.origin}: `noise` names `{shorten(name)}`. The measured columns are {listed}."
            )
        noises[named[0]] = noise
    return noises


def _points(table: Table, rows: np.ndarray, key: str, formula: Formula, domain: Domain) -> np.ndarray:
    x = np.empty((len(rows), len(domain.coordinates)))
    for axis, c in enumerate(domain.coordinates):
        if not formula.node.axes >> axis & 1 and not (formula.node.has_normal and c.is_space):
            x[:, axis] = c.low
            continue
        if c.name not in table.columns:
            raise ProblemError(
                f"{table.path}: no column gives the coordinate `{c.name}`, on which `{shorten(key)}` depends. Add one, "
                f'name it with columns = {{ "header" = "{c.name}" }}, or fix it in the header, as in `u({c.name}=0)`.'
            )
        column = table.columns[c.name][rows]
        if (bad := ~(np.abs(column - np.clip(column, c.low, c.high)) <= TYPED * c.length)).any():
            value = column[bad.argmax()]
            fault = f"{value:.12g} is outside the domain, where {c.name} is from {c.low:.12g} to {c.high:.12g}"
            raise table.error(rows[bad.argmax()], c.name, "this cell is empty" if np.isnan(value) else fault)
        x[:, axis] = np.clip(column, c.low, c.high)
    space = [axis for axis, c in enumerate(domain.coordinates) if c.is_space]
    if domain.shape is not None and all(formula.node.axes >> axis & 1 for axis in space):
        outside = np.flatnonzero(~domain.contains(x))
        for axis, sign in ((axis, sign) for axis in space for sign in (-2, 2)):
            nudged = x[outside]
            nudged[:, axis] += sign * TYPED * domain.coordinates[axis].length
            outside = outside[~domain.contains(nudged)]
        if len(outside):
            raise table.error(rows[outside[0]], key, f"{point_text(domain, x[outside[0]])} is outside the shape")
    return x

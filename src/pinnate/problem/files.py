"""The tables and meshes that a problem reads. What it has read is kept, so that a saved problem needs no file."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.source import shorten
from pinnate.shapes import Solid
from pinnate.tables import Table, read_table


@dataclass(frozen=True)
class TableSource:
    """`file` is a path, or a table in memory. `origin` is the entry of the problem that names it."""

    origin: str
    file: Any
    sheet: str | None = None

    @property
    def saved(self) -> dict[str, Any]:
        name = os.fspath(self.file) if isinstance(self.file, str | os.PathLike) else self.origin
        return {"file": name} | ({"sheet": self.sheet} if self.sheet else {})


@dataclass(eq=False)
class Files:
    folder: Path = Path()
    kept: dict[str, dict[str, Any]] = field(default_factory=dict)
    sealed: bool = False  # a saved problem comes from anyone, and must not reach into this machine's files
    _meshes: dict[tuple[str, float], Solid] = field(default_factory=dict)

    def table(
        self,
        source: TableSource,
        names: Sequence[str],
        others: Collection[str] = (),
        meaning: Callable[[str], str | None] | None = None,
    ) -> Table:
        if kept := self.kept.get(source.origin):
            rows = np.arange(len(next(iter(kept["columns"].values()))))
            return Table(source.saved["file"], kept["columns"], rows, kept["headers"])
        file = self._path(source.file) if isinstance(source.file, str | os.PathLike) else source.file
        table = read_table(file, names, others, meaning, source.sheet, source.origin)
        self.kept[source.origin] = {"columns": table.columns, "headers": table.headers}
        return table

    def _path(self, name: str | os.PathLike[str]) -> Path:
        if self.sealed:
            raise ProblemError(f"{shorten(os.fspath(name))} is not among the files that this solution was saved with.")
        return self.folder / name

    def mesh(self, path: str, scale: float) -> Solid:
        from pinnate.shapes.mesh import Mesh
        from pinnate.shapes.mesh_file import read_mesh

        if (origin := f'mesh("{path}")') not in self.kept:
            self.kept[origin] = dict(zip(("vertices", "triangles"), read_mesh(self._path(path)), strict=True))
        if (path, scale) not in self._meshes:
            self._meshes[path, scale] = Mesh(scale * self.kept[origin]["vertices"], self.kept[origin]["triangles"])
        return self._meshes[path, scale]

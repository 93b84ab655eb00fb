"""Cells that share a problem and a yardstick, kept in a folder."""

import hashlib
import json
import math
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pinnate.errors import ProblemError
from pinnate.networks import NETWORKS, Functions, Layer
from pinnate.problem import Problem
from pinnate.residuals import draw
from pinnate.results.storage import replacing
from pinnate.solver import Plan
from pinnate.solver.diagnostics import Histogram
from pinnate.studies.cell import Cell, Curves, Probes, train_cell
from pinnate.studies.cluster import train_on
from pinnate.studies.yardsticks import Yardstick, physics_of

Listener: TypeAlias = Callable[[str], None]  # is given a line of progress
_DAMAGE = OSError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError


@dataclass(frozen=True)
class Study:
    """A cell's file is named by a digest of all that decides its result, so a changed study never reads a stale one."""

    problem: Problem
    yardstick: Yardstick
    directory: Path | None = None  # None: nothing is kept
    probes: Probes = Probes()
    time_limit: float = math.inf  # for each cell

    def run(self, plans: Sequence[Plan], listener: Listener | None = None, ray: str | None = None) -> list[Cell]:
        """Train the cells that are not stored yet, here or on the cluster at the address `ray`.

        One that raises is `failed`, and is tried again next time.
        """
        if self.directory:
            make_folder(self.directory)
        cells: dict[int, Cell] = {}

        def keep(index: int, cell: Cell, remark: str = "") -> None:
            cells[index] = cell
            if listener:
                listener(f"[{len(cells)}/{len(plans)}] {cell.summary(self.yardstick.name)}{remark}")

        for index, plan in enumerate(plans):
            if stored := self.stored(plan):
                keep(index, stored, " (stored)")
        missing = {index: plan for index, plan in enumerate(plans) if index not in cells}
        here = ((index, self._trained(plan)) for index, plan in missing.items())
        for index, cell in train_on(ray, self._trained, missing) if ray is not None and missing else here:
            if cell.status != "failed":
                self.store(cell)
            keep(index, cell)
        return [cells[index] for index in range(len(plans))]

    def _trained(self, plan: Plan) -> Cell:
        try:
            return train_cell(self.problem, plan, self.yardstick, self.probes, self.time_limit)
        except Exception as error:  # a user's own rule or optimiser may raise anything
            note = str(error) if isinstance(error, ProblemError) else f"{type(error).__name__}: {error}"
            return Cell(plan, "failed", note)

    def store(self, cell: Cell) -> None:
        if path := self._path(cell.plan):
            record = asdict(cell)
            values = record.pop("values")
            with replacing(path) as file:
                np.savez_compressed(file, record=np.frombuffer(json.dumps(record).encode(), np.uint8), values=values)

    def stored(self, plan: Plan) -> Cell | None:
        """A damaged file counts as none."""
        if not (path := self._path(plan)):
            return None
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                record, values = json.loads(arrays["record"].tobytes()), arrays["values"]
            curves = {name: Curves(**own) for name, own in record["curves"].items()}
            histograms = tuple(Histogram(**own) for own in record["histograms"])
            return Cell(**record | {"plan": plan, "curves": curves, "histograms": histograms, "values": values})
        except _DAMAGE:
            return None

    def longest(self, plan: Plan) -> Cell | None:
        """The stored cell with the most steps, of those that differ from a one-stage plan in nothing else."""
        paths = self.directory.glob(f"{self._stem(plan)}-*.npz") if self.directory else ()
        counts = sorted((int(end) for path in paths if (end := path.stem.rpartition("-")[2]).isdecimal()), reverse=True)
        cells = (self.stored(replace(plan, stages=(replace(plan.stages[0], steps=count),))) for count in counts)
        return next(filter(None, cells), None)

    def _path(self, plan: Plan) -> Path | None:
        steps = "+".join(str(stage.steps) for stage in plan.stages)
        return self.directory / f"{self._stem(plan)}-{steps}.npz" if self.directory else None

    def _stem(self, plan: Plan) -> str:
        stages = [(stage.optimizer, stage.learning_rate) for stage in plan.stages]
        digest = _digest([self._identity, asdict(plan) | {"stages": stages, "device": None}], [_rule_values(plan)])
        return f"{re.sub('[^A-Za-z0-9-]', '_', plan.network)[:40]}-{plan.depth}-{plan.seed}-{digest}"

    @cached_property
    def _identity(self) -> str:
        physics = physics_of(self.problem)
        keys = [metadata.version("pinnate"), physics, self.yardstick.name, asdict(self.probes), float(self.time_limit)]
        return _digest(keys, [self.yardstick.numbers, *_equation_values(self.problem)])


def _digest(keys: Any, arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(keys).encode())
    for array in arrays:
        digest.update(np.asarray(array, complex).tobytes())
    return digest.hexdigest()[:16]


def _equation_values(problem: Problem) -> Iterator[np.ndarray]:
    """The equations at arbitrary arguments. A Python function in them has no text, but its values show a change."""
    rng = np.random.default_rng(0)
    for equation in problem.equations:
        formula, points = equation.formula, draw(equation.place, 256, rng, [0.0] * len(problem.coordinates)).points
        reads = list(rng.uniform(0.1, 1, (len(formula.reads), len(points))))
        with np.errstate(all="ignore"):
            values = formula.value(np, formula.coefficients(points.x, points.normal), reads)
        yield values


def _rule_values(plan: Plan) -> np.ndarray:
    """The same for a layer rule, which a researcher may be editing between runs."""
    try:
        layer = Layer(NETWORKS[plan.network], plan.activation, 1, 1)
        arguments = np.random.default_rng(0).normal(size=(layer.maps + 1, 16))
        return np.asarray(layer.rule(Functions(np.tanh, np.sin, plan.activation), *arguments), float)
    except Exception:  # training will say what is wrong with it
        return np.zeros(0)


def make_folder(directory: Path) -> None:
    """Find out that a folder cannot be written before the training, and not after it."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=directory):
            pass
    except OSError as error:
        raise ProblemError(f"Cannot write to the folder {directory}: {error.strerror or error}.") from None

"""Cells as tables: each on its own, and their medians over the seeds."""

import math
import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from pinnate.solver.diagnostics import Histogram
from pinnate.studies.cell import Cell, grouped
from pinnate.studies.table import Entry, Table
from pinnate.studies.yardsticks import OVERALL, Yardstick

SETTLED = 0.01  # a layer's norm has settled once it stays this close to its last value


def accuracy_table(title: str, cells: Sequence[Cell], yardstick: Yardstick) -> Table:
    """A cell that diverged or did not train counts with its best iterate, so that failure shows in the spread."""
    rows: list[list[Entry]] = []
    for (depth, name), group in grouped(cells, _row).items():
        statuses = ", ".join(f"{len(same)} {status}" for status, same in grouped(group, lambda c: c.status).items())
        ran = [cell for cell in group if cell.status != "failed"]
        errors = [cell.error for cell in ran]
        spread = _median(errors), min(errors, default=None), max(errors, default=None)
        steps, seconds = _whole(cell.steps for cell in ran), _median(cell.cpu_seconds for cell in ran)
        rows.append([depth, name, statuses, *spread, _median(cell.loss for cell in ran), steps, seconds])
    header = "depth", "network", "status", yardstick.name, "least", "most", "train loss", "steps", "CPU s"
    notes = [f"{cell.place}: {cell.note}" for cell in cells if cell.note]
    method = "Medians over the seeds, of each run's best iterate, with no correction."
    return Table(title, header, rows, [f"{method} {yardstick.meaning}", *notes])


def stability_table(title: str, cells: Sequence[Cell], step: int) -> Table:
    rows: list[list[Entry]] = []
    for (depth, name), group in grouped((cell for cell in cells if cell.curves), _row).items():
        growth, settled = zip(*map(norm_history, group), strict=True)
        sizes = [
            _median(own.rms for cell in group if (own := histogram_of(cell, step, layer)))
            for layer in probed_layers(depth)
        ]
        rows.append([depth, name, _median(growth), _whole(settled), min(settled), max(settled), *sizes])
    header = "depth", "network", "norm growth, %", "settled at step", "least", "most"
    note = (
        "Medians over the seeds. The growth is that of the Frobenius norm of all the weights. They have settled once "
        f"every layer's norm stays within {SETTLED:.0%} of its last value. The gradients are root mean squares at step "
        f"{step:,}, in the layers 30% and 60% of the way through; a run that ended sooner has none."
    )
    return Table(title, [*header, "gradient at 30%", "gradient at 60%"], rows, [note])


def cell_table(cells: Sequence[Cell], yardstick: Yardstick) -> Table:
    parts = list(dict.fromkeys(name for cell in cells for name in cell.errors if name != OVERALL))
    header = "network", "skip_every", "depth", "width", "seed", "status", "steps", "CPU s", "train loss", yardstick.name
    rows: list[list[Entry]] = [
        [
            *(cell.plan.network, cell.plan.skip_every, cell.plan.depth, cell.plan.width, cell.plan.seed),
            *(cell.status, cell.steps, cell.cpu_seconds, cell.loss, cell.errors.get(OVERALL)),
            *map(cell.errors.get, parts),
            cell.note,
        ]
        for cell in cells
    ]
    return Table("Cells", [*header, *(f"{yardstick.name} of {name}" for name in parts), "note"], rows)


@np.errstate(all="ignore")
def norm_history(cell: Cell) -> tuple[float, int]:
    """By how many per cent the norm of all the weights grew, and the step from which each layer's stayed settled."""
    curves = cell.curves["norm"]
    norms = np.array(list(curves.series.values()))
    moving = np.flatnonzero(~(np.abs(norms / norms[:, -1:] - 1) <= SETTLED).all(axis=0)[:-1])
    growth = 100 * float(np.linalg.norm(norms[:, -1]) / np.linalg.norm(norms[:, 0]) - 1)
    return growth if math.isfinite(growth) else math.inf, curves.steps[moving[-1] + 1 if len(moving) else 0]


def probed_layers(depth: int) -> tuple[int, int]:
    """The paper's layers 3 and 6 of 10, at any depth."""
    return -(-3 * depth // 10), -(-6 * depth // 10)


def histogram_of(cell: Cell, step: int, layer: int) -> Histogram | None:
    return next((own for own in cell.histograms if (own.step, own.layer) == (step, layer)), None)


def _row(cell: Cell) -> tuple[int, str]:
    return cell.plan.depth, cell.name


def _median(values: Iterable[float]) -> float | None:
    known = [math.inf if math.isnan(value) else value for value in values]
    return float(statistics.median(known)) if known else None


def _whole(values: Iterable[float]) -> int | None:
    median = _median(values)
    return None if median is None else round(median)

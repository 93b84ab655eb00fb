"""The paper's tables and figures, beside its published values."""

import itertools
import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pinnate.errors import ProblemError
from pinnate.problem import Settings
from pinnate.solver import Plan
from pinnate.studies import figures
from pinnate.studies.cell import Cell, grouped
from pinnate.studies.protocol import DEPTHS, EXAMPLES, GRADIENT_STEP, NETWORKS, STEPS, Example, distinct
from pinnate.studies.report import write_report
from pinnate.studies.study import Listener, Study, make_folder
from pinnate.studies.summaries import accuracy_table, stability_table
from pinnate.studies.table import Entry, Table
from pinnate.studies.yardsticks import OVERALL


@dataclass(frozen=True)
class Reproduction:
    """Of the examples asked for. The cells were trained now, or found stored."""

    cells: Sequence[Cell]
    tables: dict[str, Table]


def paper(
    examples: Sequence[int] = (),
    directory: str | os.PathLike[str] = "paper",
    *,
    quick: bool = False,
    depths: Sequence[int] | None = None,
    steps: int | None = None,
    skips: Sequence[int] | None = None,
    train: bool = True,
    listener: Listener | None = None,
    device: str = "auto",
    ray: str | None = None,
) -> Reproduction:
    """Run the paper's examples, or all five, and write their tables and figures.

    `quick`, `depths`, `steps` and `skips` choose what to train. The tables always show the longest run that `directory`
    holds for each cell, and mark those that are shortened or missing. `ray` is the address of a Ray cluster to
    train on.
    """
    if unknown := [number for number in examples if number not in EXAMPLES]:
        raise ProblemError(f"The paper has examples 1 to {len(EXAMPLES)}, and no {unknown[0]!r}.")
    if not set(skips or ()) <= {1, 2}:
        raise ProblemError("The paper puts the extra term on every layer or on every other: a skip is 1 or 2.")
    if foreign := sorted(set(depths or ()) - set(DEPTHS)):
        raise ProblemError(
            f"The paper's depths are {', '.join(map(str, DEPTHS))}, and not {foreign[0]}. `compare` takes any depth."
        )
    Settings(device=device)  # refuses an unknown one
    folder, numbers = Path(directory), sorted(set(examples or EXAMPLES))
    plans = {number: _plans(EXAMPLES[number], quick, depths, steps, skips) for number in numbers}
    if not any(plans.values()):
        raise ProblemError(f"Example 1 has no cell at those depths: it has {EXAMPLES[1].pictured} layers.")
    make_folder(folder)
    cells: list[Cell] = []
    tables: dict[str, Table] = {}
    reported: dict[str, Table] = {}
    pictures: list[str] = []
    for number, example in EXAMPLES.items():
        own = folder / "cells" / example.file
        if number not in numbers and not own.is_dir():  # the report keeps what earlier calls have found
            continue
        study = Study(example.problem, example.reference, own, example.probes)
        if train and number in numbers:
            if listener:
                listener(f"Example {number}: {example.problem.title}")
            cells += study.run([replace(plan, device=device) for plan in plans[number]], listener, ray)
        stored = list(filter(None, map(study.longest, _plans(example, skips=(2, 1)))))
        found = _first_tables(stored, study) if number == 1 else _tables(number, stored, study)
        reported |= found
        tables |= found if number in numbers else {}
        for name, (title, rows) in _sheets(number, stored, study).items():
            figures.save(folder / f"{name}.png", title, rows)
            pictures.append(name)
        write_report(folder, reported, pictures)
    return Reproduction(cells, tables)


def _plans(
    example: Example,
    quick: bool = False,
    depths: Sequence[int] | None = None,
    steps: int | None = None,
    skips: Sequence[int] | None = None,
) -> list[Plan]:
    own_depths, own_steps = example.quick if quick else (example.depths, STEPS)
    axes = itertools.product(
        [depth for depth in depths or own_depths if depth in example.depths],
        NETWORKS,
        skips or example.skips[: 1 if quick else None],
        example.seeds[: 1 if quick else None],
    )
    steps = own_steps if steps is None else steps
    return distinct(example.plan(network, depth, seed, steps, skip) for depth, network, skip, seed in axes)


def _length(cell: Cell | None) -> str:
    if cell is None:
        return "not run"
    planned = cell.plan.stages[0].steps
    return "" if planned == STEPS else f"{'shortened' if (planned or 0) < STEPS else 'extended'} to {planned:,} steps"


def _first_tables(cells: Sequence[Cell], study: Study) -> dict[str, Table]:
    accuracy = accuracy_table(f"Example 1: {study.problem.title}", cells, study.yardstick)
    marks = [f"{cell.place}: {_length(cell)}." for cell in cells if _length(cell)]
    return {
        "example-1": Table(accuracy.title, accuracy.header, accuracy.rows, [*accuracy.notes, *marks]),
        "example-1-stability": stability_table("Example 1: weights and gradients", cells, GRADIENT_STEP),
    }


def _tables(number: int, cells: Sequence[Cell], study: Study) -> dict[str, Table]:
    published = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))[str(number)]
    found = {(cell.plan.depth, cell.plan.network, cell.plan.skip_every): cell for cell in cells}
    keys = EXAMPLES[number].errors
    names = ["loss", *("error" if key == OVERALL else f"error of {key}" for key in keys)]

    def measured(cell: Cell | None) -> list[Entry]:
        return [cell.loss, *map(cell.errors.get, keys), cell.status] if cell else [None] * (len(names) + 1)

    rows: list[list[Entry]] = []
    for (k, depth), network in itertools.product(enumerate(DEPTHS), NETWORKS):
        cell, (status, *values) = found.get((depth, network, 2)), published[network][k]
        cost = (cell.steps, cell.cpu_seconds) if cell else (None, None)
        rows.append([depth, network, *measured(cell), *cost, _length(cell), *(values or [None] * len(names)), status])
    header = ["depth", "network", *names, "status", "steps", "CPU s", "note"]
    header += [f"paper's {name}" for name in (*names, "status")]
    title = f"Table {number}: {study.problem.title}"
    tables = {f"table-{number}": Table(title, header, rows, [study.yardstick.meaning])}
    if every_layer := [cell for cell in cells if cell.plan.skip_every == 1]:
        rows = [
            [cell.plan.depth, cell.plan.network, *measured(cell), cell.steps, cell.cpu_seconds, _length(cell)]
            for cell in every_layer
        ]
        tables[f"table-{number}-every-layer"] = Table(f"{title}, with skip_every = 1", header[: len(rows[0])], rows)
    return tables


def _sheets(number: int, cells: Sequence[Cell], study: Study) -> dict[str, tuple[str, list[figures.Row]]]:
    """The example's figures, at the paper's depth or at the nearest that has been run."""
    by_depth = grouped((cell for cell in cells if cell.plan.skip_every == 2), lambda cell: cell.plan.depth)
    if not by_depth:
        return {}
    depth = min(by_depth, key=lambda own: abs(own - EXAMPLES[number].pictured))
    shown = [own[0] for own in grouped(by_depth[depth], lambda cell: cell.name).values()]
    values, errors = figures.maps(shown, study, errors=False), figures.maps(shown, study, errors=True)
    curves = figures.loss_and_error(shown, study)
    by_example = {
        1: {
            3: [figures.error_by_step(by_depth[depth], study)],
            4: [values, errors, figures.weight_norms(shown)],
            5: [figures.gradient_sizes(shown, GRADIENT_STEP)],
        },
        2: {6: [curves, errors]},
        3: {7: [errors]},
        4: {8: [curves]},
    }
    marks = "".join(f", {mark}" for mark in dict.fromkeys(map(_length, shown)) if mark)
    title = f"{study.problem.title}, {depth} layers{marks}"
    return {f"figure-{k}": (f"Figure {k}: {title}", rows) for k, rows in by_example.get(number, {}).items()}

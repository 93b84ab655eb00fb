"""Networks × depths × seeds, on any problem."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pinnate.errors import ProblemError
from pinnate.optimizers import OPTIMIZERS
from pinnate.problem import Problem, Settings
from pinnate.results import Solution, load
from pinnate.solver import Plan, make_plan
from pinnate.studies import figures, protocol
from pinnate.studies.cell import Cell, Probes, grouped
from pinnate.studies.report import write_report, write_text
from pinnate.studies.study import Listener, Study
from pinnate.studies.summaries import accuracy_table, cell_table, stability_table
from pinnate.studies.table import Table
from pinnate.studies.yardsticks import HeldOut, Reference, Yardstick

DEPTHS = (2, 4, 8)
SEEDS = 3
SECOND_ORDER_STEPS = 40
POINTS = 1000  # the solver's own count follows the network's size, which would not be a fair comparison
MOST_CELLS = 10_000


@dataclass(frozen=True)
class Comparison:
    cells: Sequence[Cell]
    accuracy: Table
    stability: Table


def compare(
    problem: Problem | str | os.PathLike[str],
    *,
    networks: Sequence[str] | None = None,
    depths: Sequence[int] | None = None,
    seeds: int | Sequence[int] = SEEDS,
    skips: Sequence[int] | None = None,
    paper: bool = False,
    reference: Solution | str | os.PathLike[str] | None = None,
    directory: str | os.PathLike[str] | None = None,
    listener: Listener | None = None,
    ray: str | None = None,
    **settings: Any,
) -> Comparison:
    """Train each network at each depth, seed and `skip_every`, and measure it as it is, with no correction.

    The other keywords are keys of `[solver]`; `paper` puts the paper's protocol in place of the problem's own. A number
    of `seeds` counts up from `seed`. With a `directory`, the cells, tables and figures are kept there, and a later
    call trains only the cells that are missing. `ray` is the address of a Ray cluster to train them on.
    """
    problem = problem if isinstance(problem, Problem) else Problem.from_file(problem)
    chosen = (protocol.SETTINGS if paper else problem.settings).replace(**settings)
    if "tol" in settings or ("correct" in settings and chosen.correct):
        raise ProblemError("A comparison trains for a fixed number of `steps`, with no `tol` and no correction.")
    axes = {
        "depth": _axis("depth", depths, settings, protocol.DEPTHS if paper else DEPTHS),
        "network": _axis("network", networks, settings, protocol.NETWORKS),
        "skip_every": _axis("skip_every", skips, settings, [chosen.skip_every]),
        "seed": _axis("seed", range(chosen.seed, chosen.seed + seeds) if isinstance(seeds, int) else seeds, {}, []),
    }
    plans = protocol.distinct(_plan(problem, own, paper) for own in _crossed(chosen, axes))
    folder = None if directory is None else Path(directory)
    steps = sum(stage.steps or 0 for stage in plans[0].stages)
    every = chosen.log_every
    probes = Probes(every or max(1, steps // 500), every or max(1, steps // 20), (steps // 5,))
    # Only a limit that the user asks for may cut a cell short, or the result would depend on the machine.
    limit = chosen.time_limit if "time_limit" in chosen.model_fields_set else Study.time_limit
    study = Study(problem, _yardstick(problem, reference), folder and folder / "cells", probes, limit)
    cells = study.run(plans, listener, ray)
    title = problem.title or "Comparison"
    comparison = Comparison(
        cells,
        accuracy_table(f"{title}: {_method(plans[0])}", cells, study.yardstick),
        stability_table("Weights and gradients", cells, steps // 5),
    )
    if folder:
        write_text(folder / "cells.csv", cell_table(cells, study.yardstick).csv())
        tables = {"accuracy": comparison.accuracy, "stability": comparison.stability}
        write_report(folder, tables, _draw(folder, title, study, cells))
    return comparison


def _axis(key: str, given: Any, settings: dict[str, Any], default: Sequence[Any]) -> Sequence[Any]:
    if given is None:
        return [settings[key]] if key in settings else default
    if key in settings:
        raise ProblemError(f"Give one `{key}` or a list of them, not both.")
    if not isinstance(given, range):
        given = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not given:
        raise ProblemError(f"A comparison needs at least one {key}.")
    return given


def _crossed(settings: Settings, axes: dict[str, Sequence[Any]]) -> list[Settings]:
    crossed = [settings]
    for key, values in axes.items():
        if len(crossed) * len(values[: MOST_CELLS + 1]) > MOST_CELLS:
            raise ProblemError(f"That makes too many cells: the limit is {MOST_CELLS:,}.")
        crossed = [own.replace(**{key: value}) for own in crossed for value in values]
    return crossed


def _plan(problem: Problem, settings: Settings, raw: bool) -> Plan:
    plan = make_plan(problem, settings)
    *earlier, last = plan.stages
    if last.steps is None:
        second_order = OPTIMIZERS[last.optimizer](last.learning_rate, lambda: None).second_order
        last = replace(last, steps=SECOND_ORDER_STEPS if second_order else protocol.STEPS)
    return replace(plan, stages=(*earlier, last), points={"interior": POINTS, **plan.points}, may_widen=False, raw=raw)


def _yardstick(problem: Problem, reference: Solution | str | os.PathLike[str] | None) -> Yardstick:
    if reference is not None:
        return Reference.solved(problem, reference if isinstance(reference, Solution) else load(reference))
    return Reference.exact(problem) if problem.exact else HeldOut(problem)


def _method(plan: Plan) -> str:
    stages = ", then ".join(f"{stage.steps:,} steps of {stage.optimizer}" for stage in plan.stages)
    return f"width {plan.width}, {stages}, {plan.dtype}{', unscaled' * plan.raw}"


def _draw(folder: Path, title: str, study: Study, cells: Sequence[Cell]) -> list[str]:
    ran = [cell for cell in cells if cell.curves]
    if not ran:
        return []
    depth = max(cell.plan.depth for cell in ran)
    deepest = [own[0] for own in grouped((c for c in ran if c.plan.depth == depth), lambda cell: cell.name).values()]
    one_run = f"{title}: {depth} layers, seed {deepest[0].plan.seed}"
    maps = [figures.maps(deepest, study, errors=True)] if figures.has_maps(study) else []
    sheets = {
        "depths": (title, [figures.error_by_depth(ran, study)]),
        "steps": (title, [figures.error_by_step(ran, study)]),
        "training": (one_run, [figures.loss_and_error(deepest, study), *maps]),
        "norms": (one_run, [figures.weight_norms(deepest)]),
        "gradients": (one_run, [figures.gradient_sizes(deepest, study.probes.histogram_steps[0])]),
    }
    for name, (heading, rows) in sheets.items():
        figures.save(folder / f"{name}.png", heading, rows)
    return list(sheets)

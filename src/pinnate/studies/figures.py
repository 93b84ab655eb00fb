"""The studies' figures: grids of panels, each drawn by one short function. Matplotlib is loaded only to draw."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from pinnate.language.source import shorten
from pinnate.results.storage import replacing
from pinnate.studies.cell import Cell, grouped
from pinnate.studies.study import Study
from pinnate.studies.summaries import histogram_of, probed_layers
from pinnate.studies.table import one_line
from pinnate.studies.yardsticks import GRID, OVERALL, Reference

Axes: TypeAlias = Any
LARGEST = 1e30  # a run that has blown up past this is left off the axes, whose ticks would overflow


@dataclass(frozen=True)
class Row:
    """Panels side by side. Those that share a vertical axis can be compared by eye."""

    panels: Sequence[Callable[[Axes], None]]
    shared: bool = True


def save(path: Path, title: str, rows: Sequence[Row]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    columns = max(len(row.panels) for row in rows)
    # Matplotlib warns of a glyph that its font lacks and of an empty logarithmic axis. Neither spoils the figure.
    with rc_context({"font.size": 9, "text.usetex": False}), warnings.catch_warnings(action="ignore"):
        figure = Figure(
            (max(3.6 * columns, 6.0), 0.3 + (2.7 if columns > 1 else 3.6) * len(rows)), layout="constrained"
        )
        figure.suptitle(_literal(title, 90))
        for row, line in zip(rows, figure.subplots(len(rows), columns, squeeze=False), strict=True):
            for panel, axes in zip(row.panels, line, strict=True):
                if row.shared and axes is not line[0]:
                    axes.sharey(line[0])
                panel(axes)
        with replacing(path) as file:
            figure.savefig(file, format="png", dpi=100)


def error_by_depth(cells: Sequence[Cell], study: Study) -> Row:
    def panel(axes: Axes) -> None:
        for name, own in grouped(cells, lambda cell: cell.name).items():
            by_depth = dict(sorted(grouped(own, lambda cell: cell.plan.depth).items()))
            errors = [_drawable([cell.error for cell in group]) for group in by_depth.values()]
            (line,) = axes.semilogy(list(by_depth), list(map(np.nanmedian, errors)), "o-", label=_literal(name))
            axes.vlines(list(by_depth), list(map(np.nanmin, errors)), list(map(np.nanmax, errors)), line.get_color())
        axes.set(xlabel="hidden layers", ylabel=study.yardstick.name, xticks=sorted({c.plan.depth for c in cells}))
        axes.legend()

    return Row([panel])


def error_by_step(cells: Sequence[Cell], study: Study) -> Row:
    """A panel for each depth, and in it a line for each network and seed."""

    def panel(depth: int, group: list[Cell], axes: Axes) -> None:
        for k, (name, own) in enumerate(grouped(group, lambda cell: cell.name).items()):
            for cell in own:
                label = _literal(name) if cell is own[0] else None
                _curve(axes, cell, "error", OVERALL, color=f"C{k}", label=label, linewidth=1)
        axes.set(title=f"{depth} layers", xlabel="step", ylabel=study.yardstick.name)
        axes.legend()

    return Row([partial(panel, *item) for item in grouped(cells, lambda cell: cell.plan.depth).items()])


def loss_and_error(cells: Sequence[Cell], study: Study) -> Row:
    def panel(cell: Cell, axes: Axes) -> None:
        _curve(axes, cell, "loss", "total", label="train loss")
        _curve(axes, cell, "error", OVERALL, label=study.yardstick.name, marker=".")
        axes.set(title=_literal(cell.name), xlabel="step")
        axes.legend()

    return Row([partial(panel, cell) for cell in cells])


def weight_norms(cells: Sequence[Cell]) -> Row:
    def panel(cell: Cell, axes: Axes) -> None:
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import Normalize
        from matplotlib.ticker import MaxNLocator

        curves = cell.curves["norm"]
        shades = ScalarMappable(Normalize(1, len(curves.series)), "viridis")
        for colour, norms in zip(
            shades.to_rgba(1 + np.arange(len(curves.series))), curves.series.values(), strict=True
        ):
            axes.plot(curves.steps, _drawable(norms) - norms[0], color=colour, linewidth=1)
        axes.set(title=_literal(cell.name), xlabel="step", ylabel="change in Frobenius norm")
        axes.figure.colorbar(shades, ax=axes, label="layer", ticks=MaxNLocator(integer=True))

    return Row([partial(panel, cell) for cell in cells])


def gradient_sizes(cells: Sequence[Cell], step: int) -> Row:
    """For cells of one depth."""

    def panel(layer: int, axes: Axes) -> None:
        for k, cell in enumerate(cells):
            if (own := histogram_of(cell, step, layer)) and own.counts:
                axes.stairs(own.counts, own.edges, label=_literal(cell.name), color=f"C{k}", linewidth=1.5)
        axes.set(title=f"layer {layer}, step {step:,}", xscale="log", xlabel="|∂ loss / ∂ weight|", ylabel="weights")
        axes.legend()

    return Row([partial(panel, layer) for layer in dict.fromkeys(probed_layers(cells[0].plan.depth))])


def maps(cells: Sequence[Cell], study: Study, errors: bool) -> Row:
    """The first quantity, or its absolute error, for a problem that `has_maps`."""
    reference, (across, up) = study.yardstick, study.problem.coordinates
    assert isinstance(reference, Reference)

    def panel(cell: Cell, axes: Axes) -> None:
        values, name = cell.values[0] - (reference.numbers[0] if errors else 0), reference.quantities[0]
        image = axes.imshow(
            _drawable(np.abs(values) if errors or np.iscomplexobj(values) else values).reshape(GRID, GRID).T,
            cmap="magma" if errors else "viridis",
            origin="lower",
            aspect="auto",
            extent=(across.low, across.high, up.low, up.high),
        )
        title = f"{cell.name}: {'absolute error of ' * errors}{name}"
        axes.set(title=_literal(title), xlabel=_literal(across.name), ylabel=_literal(up.name))
        axes.figure.colorbar(image, ax=axes, format="%.1e" if errors else None)

    return Row([partial(panel, cell) for cell in cells], shared=False)


def has_maps(study: Study) -> bool:
    return isinstance(study.yardstick, Reference) and len(study.problem.coordinates) == 2


def _curve(axes: Axes, cell: Cell, kind: str, name: str, **style: Any) -> None:
    axes.semilogy(cell.curves[kind].steps, _drawable(cell.curves[kind].series[name]), **style)


def _drawable(values: Sequence[float] | np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _literal(text: str, most: int = 48) -> str:
    """Matplotlib reads `$...$` as mathematics, and hides a label that starts with an underscore."""
    text = shorten(one_line(text), most).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text

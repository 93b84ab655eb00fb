"""Pictures that are not of a field: the history, the data against the fit, and the residuals of the conditions."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.problem import Series
from pinnate.residuals import Points, Reader
from pinnate.results.pictures.figure import Chart, Panel
from pinnate.results.pictures.lettering import BESIDE, PLAIN, Axes, add_legend, plain, set_labels, set_title
from pinnate.results.pictures.panels import INK, Dots
from pinnate.results.pictures.quantities import residual, values_of
from pinnate.results.pictures.scales import LARGEST, scale_of
from pinnate.results.pictures.views import View

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

MOST_LINES = 8  # in one legend
MOST_DOTS = 5000
MOST_BARS = 20
_WITH_LEGEND = 2.0  # the proportions of axes and their legend together


def _loggable(values: Sequence[float]) -> np.ndarray:
    array = np.array(values, float)
    return np.where((array > 1 / LARGEST) & (array < LARGEST), array, np.nan)


def history_charts(solution: "Solution") -> list[Panel]:
    steps = [record for record in solution.history if "loss" in record]
    if not steps:
        raise ProblemError("This solution has no history: its solve ended before the first step.")
    charts = [Chart(partial(_losses, steps, solution.history), _WITH_LEGEND)]
    return [
        *charts,
        *[Chart(partial(_errors, solution), _WITH_LEGEND)] * any("error_estimate" in own for own in solution.history),
    ]


def _losses(steps: Sequence[dict[str, Any]], history: Sequence[dict[str, Any]], ax: Axes) -> None:
    numbers, last = [record["step"] for record in steps], steps[-1].get("losses", {})
    marker = "." if len(steps) < 40 else ""
    total = _loggable([record["loss"] for record in steps])
    entries = [(ax.plot(numbers, total, color=INK, marker=marker, zorder=3)[0], "total")]
    for name in sorted(last, key=last.get, reverse=True)[: MOST_LINES - 1] if len(last) > 1 else ():
        shares = _loggable([record.get("losses", {}).get(name, np.nan) for record in steps])
        entries.append((ax.plot(numbers, shares, linewidth=1)[0], plain(name, 28)))
    changes = [ax.axvline(own["step"], color="0.6", linestyle=":") for own in history if "note" in own]
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _finish(ax, [*entries, *((line, "change of plan") for line in changes[:1])], "Training", "step", "scaled loss")


def _errors(solution: "Solution", ax: Axes) -> None:
    entries, tol = [], solution.settings.tol
    names = dict.fromkeys(name for record in solution.history for name in record.get("error_estimate", ()))
    for index, name in enumerate(list(names)[:MOST_LINES]):
        for key, word, style in (("error", "true", ":"), ("error_estimate", "estimated", "o-")):
            if own := [record for record in solution.history if name in record.get(key, ())]:
                seconds, errors = [record["seconds"] for record in own], [record[key][name] for record in own]
                line = ax.plot(seconds, _loggable(errors), style, color=f"C{index}", markersize=4)[0]
                entries.append((line, f"{plain(name, 24)}, {word}"))
    lines = [
        ax.axhline(own, color=INK, linewidth=1, linestyle="--")
        for own in (tol.values() if isinstance(tol, dict) else [tol])
    ]
    ax.set_xlim(left=0)
    _finish(ax, [*entries, *((line, "tolerance") for line in lines[:1])], "Error", "seconds", "relative error")


def _finish(ax: Axes, entries: Sequence[tuple[Any, str]], title: str, *labels: str) -> None:
    if any(np.isfinite(line.get_ydata()).any() for line in ax.lines[:1] + ax.lines[-1:]):
        ax.set_yscale("log")
    ax.grid(alpha=0.25)
    set_title(ax, title)
    set_labels(ax, *labels)
    add_legend(ax, entries, **BESIDE)


def residual_chart(solution: "Solution") -> Panel:
    """Every line on its own place, so also the conditions, which no map shows."""
    sizes = {}
    for (source, text), parts in groupby(solution.problem.equations, lambda own: (own.source, own.text)):
        values = np.concatenate([residual(solution.field, own, *own.place.sample(200)) for own in parts])
        sizes[f"{source + 1}. " * (source >= 0) + text] = np.hypot.reduce(values) / np.sqrt(len(values))
    largest = set(sorted(sizes, key=lambda name: -sizes[name])[:MOST_BARS])
    shown = {name: abs(size) for name, size in sizes.items() if name in largest}

    def draw(ax: Axes) -> None:
        values = _loggable(list(shown.values()))
        known = values[np.isfinite(values)] if np.isfinite(values).any() else np.ones(1)
        ax.set(xscale="log", xlim=(known.min() / 30, known.max() * 3), yticks=[], ylim=(len(shown) - 0.4, -0.6))
        ax.barh(range(len(shown)), np.nan_to_num(values), color="#b5d0e8", height=0.7)
        for row, name in enumerate(shown):
            ax.text(0.02, row, plain(name, 40), transform=ax.get_yaxis_transform(), va="center", size=8, **PLAIN)
        set_title(ax, "Each equation on its place")
        set_labels(ax, "RMS residual, in its own units")

    return Chart(draw)


def data_charts(solution: "Solution", series: Series) -> list[Panel]:
    """The fit, and then what it misses by."""
    rows = np.sort(np.random.default_rng(0).permutation(len(series.values))[:MOST_DOTS])
    points, measured = Points(series.x, series.normal)[rows], series.values[rows]
    fitted = Reader([series.formula]).evaluate(solution.field, points)[0]
    axes = tuple(np.flatnonzero(np.ptp(points.x, axis=0)).tolist())
    title = (
        f"{series.expression} in {series.file}",
        f"{len(rows):,} of {len(series.values):,} rows" * (len(rows) < len(series.values)),
    )
    size, domain = float(np.clip(3000 / len(rows), 3, 20)), solution.problem.domain
    dots: dict[str, Any] = {"s": size, "linewidths": 0, "color": INK, "rasterized": len(rows) > 1000, "zorder": 3}
    fixed = {axis: at for axis, at in enumerate(points.x[0]) if axis not in axes}
    along = points.x[:, axes[0]] if len(axes) == 1 else fitted
    name = domain.coordinates[axes[0]].name if len(axes) == 1 else "fitted"

    def fit(ax: Axes) -> None:
        if len(axes) == 1:
            x = View(domain, axes, fixed).points(np.linspace(0, 1, 1001)[:, None])
            line = ax.plot(x[:, axes[0]], next(values_of(solution, series.expression)).values(x), color="C1")[0]
            add_legend(ax, [(ax.scatter(along, measured, **dots), "measured"), (line, "fitted")])
        else:
            ax.scatter(along, measured, **dots)
            ax.axline((measured[0], measured[0]), slope=1, color="C1")
        ax.grid(alpha=0.25)
        set_title(ax, *title)
        set_labels(ax, name, series.expression if len(axes) == 1 else "measured")

    def misfit(ax: Axes) -> None:
        ax.scatter(along, measured - fitted, **dots)
        ax.axhline(0, color="C1")
        if series.noise:
            add_legend(ax, [(ax.axhspan(-series.noise, series.noise, color="0.88"), "stated noise")])
        set_title(ax, "Misfit")
        set_labels(ax, name, "measured − fitted")

    panels: list[Panel] = [Chart(fit), Chart(misfit)]
    if len(axes) == 2 and np.isfinite(fitted).any():
        view, gaps = View(Domain(domain.coordinates), axes, {}), measured - fitted
        panels.append(Dots(view, "measured − fitted", scale_of([gaps], False), points.x[:, axes], gaps, 2 * size))
    return panels

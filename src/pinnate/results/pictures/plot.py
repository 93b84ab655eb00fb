"""`Solution.plot`: which panels a request becomes."""

import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.source import did_you_mean, shorten
from pinnate.problem import Problem
from pinnate.problem.settings import quoted
from pinnate.results.destination import require_writable
from pinnate.results.pictures import charts, figure
from pinnate.results.pictures.figure import Panel, Picture
from pinnate.results.pictures.lettering import Axes, add_legend, set_labels
from pinnate.results.pictures.painter import Painter
from pinnate.results.pictures.panels import Curves
from pinnate.results.pictures.quantities import Quantity, errors_of, residuals_of, values_of, vectors_in
from pinnate.results.pictures.views import View, spread, views_of

if TYPE_CHECKING:
    from pinnate.results.solution import Solution

KINDS = "value", "error", "residual", "data", "history"
MOST_QUANTITIES = 12
FRAMES = 31
_CUT = f"only the first {MOST_QUANTITIES} are shown"


def plot(
    solution: "Solution",
    expressions: Sequence[str],
    kind: str,
    at: Mapping[str, float],
    ax: Axes = None,
    path: str | os.PathLike[str] | None = None,
) -> Picture | Axes:
    is_moving = path is not None and figure.ending_of(path, (*figure.STILL, figure.MOVING)) == figure.MOVING
    if path is not None:
        require_writable(Path(path))
    if is_moving and ax is not None:
        raise ProblemError("An animation makes its own figure: leave out `ax`.")
    frames, is_cut = _request(solution, expressions, kind, at, is_moving, is_single=ax is not None)
    if ax is not None:
        _draw_together(ax, [group[0] for group in frames[0]])
        picture = ax.get_figure()
    else:
        remarks = [_CUT] * is_cut + ["not converged"] * (solution.status != "converged")
        title = shorten(solution.problem.title, 120) + f" ({'; '.join(remarks)})" * bool(remarks)
        picture, axes = figure.laid_out(frames[0], title)
    if path is not None and is_moving:
        figure.save_animation(axes, [[panel for group in frame for panel in group] for frame in frames], path)
    elif path is not None:
        figure.save(picture, path)
    elif ax is None:
        picture.show_after_cell()
    return picture if ax is None else ax


def picture_of(solution: "Solution", kind: str) -> Picture:
    """With no title, for a page that has its own."""
    frames, is_cut = _request(solution, (), kind, {})
    return figure.laid_out(frames[0], f"({_CUT})" * is_cut)[0]


def _request(
    solution: "Solution",
    expressions: Sequence[str],
    kind: str,
    at: Mapping[str, float],
    is_moving: bool = False,
    is_single: bool = False,
) -> tuple[list[list[list[Panel]]], bool]:
    """For each frame its groups of panels; and whether there was more to draw than fits."""
    problem = solution.problem
    if kind not in KINDS:
        raise ProblemError(
            f"There is no picture of the kind {quoted(kind)}.{did_you_mean(str(kind), KINDS)} "
            f"The kinds are {', '.join(KINDS)}."
        )
    if expressions and kind not in ("value", "error"):
        raise ProblemError(f"A picture of the {kind} takes no expressions.")
    if kind in ("data", "history"):
        if at or is_moving:
            raise ProblemError(f"A picture of the {kind} has no coordinates to fix or to animate.")
        if kind == "history":
            return [[charts.history_charts(solution)]], False
        if not problem.data:
            raise ProblemError("This problem has no [[data]] to draw.")
        groups = [charts.data_charts(solution, series) for series in problem.data[:MOST_QUANTITIES]]
        return [groups], len(problem.data) > MOST_QUANTITIES
    given = _given(problem, at)
    quantities = list(islice(_quantities(solution, expressions, kind), MOST_QUANTITIES + 1))
    shown = [own for own in quantities[:MOST_QUANTITIES] if set(own.axes) - given.keys() or expressions]
    if not shown or not all(set(own.axes) - given.keys() for own in shown):
        label = next((own.label for own in quantities if not set(own.axes) - given.keys()), kind)
        raise ProblemError(f"`{shorten(label)}` has no free coordinate to draw it along. Evaluate it instead.")
    with np.errstate(all="ignore"):
        frames = _frames(problem, shown, given, is_moving, is_single)
        if kind == "residual" and not (is_moving or is_single):
            frames[0].append([charts.residual_chart(solution)])
    return frames, len(quantities) > MOST_QUANTITIES


def _given(problem: Problem, at: Mapping[str, float]) -> dict[int, float]:
    names, given = [c.name for c in problem.coordinates], dict[int, float]()
    for name, value in at.items():
        if name not in names:
            raise ProblemError(
                f"`{shorten(name)}` is not a coordinate.{did_you_mean(name, names)} The problem has {', '.join(names)}."
            )
        c = problem.coordinates[names.index(name)]
        if not isinstance(value, numbers.Real) or not c.low <= c.snap(float(value)) <= c.high:
            raise ProblemError(f"{name} must be one number from {c.low:.12g} to {c.high:.12g}, not {quoted(value)}.")
        given[names.index(name)] = c.snap(float(value))
    return given


def _quantities(solution: "Solution", expressions: Sequence[str], kind: str) -> Iterator[Quantity]:
    problem = solution.problem
    if kind == "residual":
        yield from residuals_of(solution)
        return
    for text in expressions or [*problem.unknowns, *(vectors_in(problem) if kind == "value" else ())]:
        yield from (values_of if kind == "value" else errors_of)(solution, text)


def _frames(
    problem: Problem, quantities: Sequence[Quantity], given: Mapping[int, float], is_moving: bool, is_single: bool
) -> list[list[list[Panel]]]:
    painter, axis = Painter(problem, is_moving), _moving_axis(problem, quantities, given) if is_moving else None
    positions = [{}] if axis is None else [{axis: at} for at in spread(problem.domain, axis, FRAMES)]
    frames: list[list[list[Panel]]] = [[] for _ in positions]
    for _, run in groupby(quantities, lambda own: (own.whole, own.axes)):
        parts = list(run)
        # What does not move, or is a curve along the moving axis, is the same in every frame.
        moves = axis in parts[0].axes and len(set(parts[0].axes) - given.keys()) > 1
        views = [views_of(problem.domain, parts[0], {**given, **own}) for own in (positions if moves else [{}])]
        views = [own[:1] if is_single else own[:3] if is_moving else own for own in views]
        is_curves = all(len(view.axes) == 1 and view.family is None for view in views[0])
        for together in [parts] if is_curves else [[part] for part in parts]:
            groups = _groups(painter, together, views)
            for frame, group in zip(frames, groups * (len(frames) // len(groups)), strict=True):
                frame.append(group)
    return frames


def _groups(painter: Painter, parts: Sequence[Quantity], views: Sequence[Sequence[View]]) -> list[list[Panel]]:
    """The panels of each frame's views."""
    lines, others = ([view for own in views for view in own if (len(view.axes) == 1) == flag] for flag in (True, False))
    curves = iter(painter.curves(parts, lines) if lines else ())
    maps = iter(painter.coloured(parts[0], others) if others else ())
    return [[next(curves if len(view.axes) == 1 else maps) for view in own] for own in views]


def _moving_axis(problem: Problem, quantities: Sequence[Quantity], given: Mapping[int, float]) -> int:
    """Time, or else a parameter, or else a plane that sweeps through a body."""
    choices = [
        axis
        for own in quantities
        for free in [[axis for axis in own.axes if axis not in given]]
        for axis in free
        if len(free) > (2 if problem.coordinates[axis].is_space else 1)
    ]
    if not choices:
        raise ProblemError(
            "There is nothing to animate: that takes a free time or parameter, and another coordinate to draw along. "
            "Name a .png file instead."
        )
    return max(choices, key=lambda k: (problem.coordinates[k].is_time, problem.coordinates[k].is_parameter, k))


def _draw_together(ax: Axes, panels: Sequence[Panel]) -> None:
    """Curves along one axis can share the user's axes. Other panels cannot."""
    curves = [panel for panel in panels if isinstance(panel, Curves)]
    if not hasattr(ax, "add_artist") or (panels[0].projection == "3d") != (ax.name == "3d"):
        raise ProblemError(f"`ax` must be one Matplotlib Axes with the {panels[0].projection or 'usual'} projection.")
    if len(panels) > 1 and (len(curves) < len(panels) or len({own.view.axes for own in curves}) > 1):
        raise ProblemError(
            f'This takes {len(panels)} panels, and `ax` is one. Name one real expression, such as "u" or "abs(u)".'
        )
    if not curves:
        figure.draw_on(ax, panels[0])
        return
    for panel in curves:
        # Single curves take the colours that come next on these axes.
        own = [replace(curve, style={}) for curve in panel.curves] if panel.view.family is None else panel.curves
        figure.draw_on(ax, replace(panel, curves=own))
    set_labels(ax, *curves[0].view.names, ", ".join(own.label for own in curves))
    if len(lines := [line for line in ax.lines if not line.get_label().startswith("_child")]) > 1:
        add_legend(ax, [(line, line.get_label()) for line in lines])

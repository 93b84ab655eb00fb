"""The domain, with each part of its boundary coloured by the equations that hold there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from matplotlib import patches as shapes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from pinnate.geometry import Domain, Place
from pinnate.geometry.place import Patch
from pinnate.problem import Problem
from pinnate.problem.placement import lines_on, places_by_line
from pinnate.results.pictures import sampling
from pinnate.results.pictures.figure import Chart, Picture, laid_out
from pinnate.results.pictures.lettering import Axes, add_legend, set_labels, set_title
from pinnate.results.pictures.painter import cloud
from pinnate.results.pictures.panels import Camera, frame, proportions_of
from pinnate.results.pictures.views import View, well_inside

BARE, SEAM, INTERFACE = "no condition", "periodic", "interface"
# Red is kept for what has no condition.
_COLOURS = "#0072b2", "#009e73", "#e69f00", "#8e5cc2", "#56b4e9", "#8c564b", "#cc79a7", "#999900", "#1b3a57", "#7fcdbb"
_FILLS = "#e9e9e9", "#f6e3c5", "#d5e6f5", "#d9edd4", "#ead9ee", "#f5f1c4"
_STYLES: dict[str, dict[str, Any]] = {
    BARE: {"color": "#e3001b", "linestyle": (0, (0.8, 0.8)), "linewidth": 5},
    SEAM: {"color": "#707070", "linestyle": "--", "linewidth": 2},
    INTERFACE: {"color": "#202020", "linestyle": "-.", "linewidth": 1.2},
}
MOST_ENTRIES = 16
SURFACE_POINTS = 90_000
Mark = str | tuple[int, ...]  # one of the words above, or the numbers of some lines


@dataclass(frozen=True)
class Face:
    """A patch to draw. `lines` hold on all of it or on a part, and `otherwise` marks where none does."""

    patch: Patch
    lines: dict[int, bool]
    otherwise: str


@dataclass(frozen=True)
class Plan:
    """What is to be drawn, and the style that each mark has been given so far."""

    problem: Problem
    view: View
    places: dict[int, Place]
    faces: Sequence[Face]
    styles: dict[Mark, dict[str, Any]] = field(default_factory=dict)

    def marked(self, face: Face, x: np.ndarray) -> list[tuple[Mark, np.ndarray]]:
        """Each mark that occurs at these points of a face, and at which."""
        holds = np.ones((len(x), len(face.lines)), bool)
        for column, (number, is_whole) in enumerate(face.lines.items()):
            holds[:, column] = is_whole or self.places[number].contains(x)
        rows, row_of = np.unique(holds, axis=0, return_inverse=True)
        marks: list[Mark] = [tuple(np.compress(row, list(face.lines)).tolist()) or face.otherwise for row in rows]
        for mark in marks:
            colour = _COLOURS[sum(isinstance(own, tuple) for own in self.styles) % len(_COLOURS)]
            self.styles.setdefault(mark, _STYLES[mark] if isinstance(mark, str) else {"color": colour, "linewidth": 4})
        return [(mark, row_of.ravel() == index) for index, mark in enumerate(marks)]

    @property
    def zones(self) -> tuple[Domain, ...]:
        return tuple(zone.domain for zone in self.problem.partition.zones)

    @property
    def regions(self) -> dict[str, str]:
        names = dict.fromkeys(zone.name for zone in self.problem.partition.zones)
        return {name: _FILLS[(index + (len(names) > 1)) % len(_FILLS)] for index, name in enumerate(names)}

    def fill(self, zone: int) -> str:
        return self.regions[self.problem.partition.zones[zone].name]


def conditions_picture(problem: Problem, title: str) -> Picture:
    view, places = _view(problem.domain), places_by_line(problem.equations)
    plan = Plan(problem, view, places, _faces(problem, view, places))
    if len(view.axes) == 3:
        x, normal, owner, gap = cloud(view, [own.patch for own in _of_dimension(plan, 2)], SURFACE_POINTS)
        rgba = np.ones((len(x), 4))
        for index, face in enumerate(_of_dimension(plan, 2)):
            for mark, where in plan.marked(face, x[owner == index]):
                rgba[np.flatnonzero(owner == index)[where]] = to_rgba_array(plan.styles[mark]["color"])
        sights = {"From the front": Camera(), "From behind and below": Camera(-25, 235), "Cut open": Camera(20, 65)}
        body = partial(_body, plan, x[:, view.axes], normal, rgba, gap)
        panels = [Chart(partial(body, name, camera), 1.0, "3d") for name, camera in sights.items()]
    else:
        panels = [Chart(partial(_flat, plan), 8 if len(view.axes) == 1 else proportions_of(view))]
    figure, _ = laid_out([panels], title)
    entries = _entries(plan)
    figure.set_figheight(figure.get_figheight() + 0.15 + sum(0.05 + 0.17 * len(own.split("\n")) for _, own in entries))
    add_legend(figure, entries, loc="outside lower center", frameon=False, fontsize=9, handlelength=3)
    return figure


def _view(domain: Domain) -> View:
    """Space; with time if that leaves room; and a plane through the middle of more than three dimensions."""
    space = [axis for axis, c in enumerate(domain.coordinates) if c.is_space]
    time = [axis for axis, c in enumerate(domain.coordinates) if c.is_time]
    axes = (space + time if len(space) < 2 else space if len(space) < 4 else space[:2]) or [0]
    return View(domain, tuple(axes), {k: at for k, at in enumerate(domain.extent.mean(axis=0)) if k not in axes})


def _faces(problem: Problem, view: View, places: dict[int, Place]) -> list[Face]:
    """The boundary and the interfaces; and then conditions elsewhere, as at the start, at a point or on a cut."""
    domain, partition = problem.domain, problem.partition
    joints = (partition.between(a, b, None) for a, b in partition.neighbours)
    kinds = {patch: BARE for _, part in domain.boundary_parts() for patch in part.patches}
    kinds |= dict.fromkeys(sampling.seams(domain), SEAM)
    kinds |= {patch: INTERFACE for joint in joints if joint for patch in joint.patches}
    own = [
        patch for patch in dict.fromkeys(p for place in places.values() for p in place.patches) if patch not in kinds
    ]
    covered = lines_on(own, {0: Place(tuple(kinds))} if kinds else {})
    is_face = len(domain.coordinates) - 1
    kinds |= {patch: "" for patch, on in zip(own, covered, strict=True) if not on.get(0) or patch.dimension < is_face}
    seen = [patch for patch in kinds if sampling.dimension_in(view, patch) in range(len(view.axes))]
    faces = [Face(patch, lines, kinds[patch]) for patch, lines in zip(seen, lines_on(seen, places), strict=True)]
    # A point on a wall is marked with its own lines, and not again with the wall's.
    stated = [{n: True for n, place in places.items() if face.patch in place.patches} for face in faces]
    return [
        face if face.otherwise else Face(face.patch, lines, BARE) for face, lines in zip(faces, stated, strict=True)
    ]


def _of_dimension(plan: Plan, dimension: int) -> list[Face]:
    return [face for face in plan.faces if sampling.dimension_in(plan.view, face.patch) == dimension]


def _lines_and_points(plan: Plan, ax: Axes) -> None:
    view = plan.view
    for dimension in (1, 0):
        for face in _of_dimension(plan, dimension):
            x, _, keep = sampling.points_on(
                view, face.patch, 64 + int(1000 * min(sampling.size_in(view, face.patch), 9))
            )
            for mark, where in plan.marked(face, x[keep]):
                line = np.full((len(x), len(view.axes)), np.nan)
                line[np.flatnonzero(keep)[where]] = x[keep][where][:, view.axes]
                columns = [*line.T, *[np.zeros(len(x))] * (len(view.axes) == 1)]
                if not dimension:
                    marker = {"marker": {BARE: "X", INTERFACE: "|"}.get(str(mark), "o"), "markersize": 11}
                    is_new = not any(own.get_label() == str(mark) for own in ax.lines)
                    plan.styles[mark] = plan.styles[mark] | marker | {"linestyle": ""} if is_new else plan.styles[mark]
                style = plan.styles[mark] | ({} if dimension else marker)
                ax.plot(*columns, **style, label=str(mark), solid_capstyle="projecting", clip_on=False, zorder=5)


def _flat(plan: Plan, ax: Axes) -> None:
    view = plan.view
    if len(view.axes) == 2:
        for zone, outline in sampling.section_of(view, plan.zones).outlines.items():
            ax.add_artist(shapes.PathPatch(outline, facecolor=plan.fill(zone), edgecolor="0.6", linewidth=0.5))
        frame(ax, view, 0.05)
    else:
        x = view.points(np.linspace(0, 1, 2001)[:, None])
        labels = sampling.zone_of(plan.zones, x)
        for zone in range(len(plan.zones)):
            ax.fill_between(x[:, view.axes[0]], -1, 1, labels == zone, facecolor=plan.fill(zone), edgecolor="0.6")
        ax.set(ylim=(-4, 4), yticks=[])
        ax.spines[["left", "right", "top"]].set_visible(False)
        set_labels(ax, *view.names)
    _lines_and_points(plan, ax)
    set_title(ax, view.caption)


def _body(
    plan: Plan, x: np.ndarray, normal: np.ndarray, rgba: np.ndarray, gap: float, name: str, camera: Camera, ax: Axes
) -> None:
    view = plan.view
    if name == "Cut open":
        at = well_inside(view.domain, view.axes[1])
        plane = View(view.domain, view.axes[::2], {**view.fixed, view.axes[1]: at})
        grid = plane.points(sampling.unit_grid(min(int(1.2 / gap), 300)))
        labels = sampling.zone_of(plan.zones, grid)
        fills = to_rgba_array([plan.fill(zone) for zone in range(len(plan.zones))])[labels[labels >= 0]]
        cut, left = grid[labels >= 0][:, view.axes], x[:, 1] < at
        x, rgba = np.vstack([x[left], cut]), np.vstack([rgba[left], fills])
        normal = np.vstack([normal[left], np.tile([0.0, 1.0, 0.0], (len(cut), 1))])
    seen = camera.sees(normal)
    camera.paint(ax, view, x[seen], normal[seen], rgba[seen], gap)
    ax.computed_zorder = False
    _lines_and_points(plan, ax)
    frame(ax, view, 0.0)
    set_title(ax, name, view.caption)


def _entries(plan: Plan) -> list[tuple[Any, str]]:
    """What lacks a condition comes first, so that it is never cut from a long list."""
    texts = {own.source + 1: f"{own.source + 1}. {own.text}" for own in plan.problem.equations}

    def listed(numbers: Sequence[int]) -> str:
        return "\n".join([*(texts[number] for number in numbers[:4]), *["and more"] * (len(numbers) > 4)])

    marks = sorted(plan.styles, key=lambda own: (own != BARE, isinstance(own, str), own))
    entries: list[tuple[Any, str]] = [
        (Line2D([], [], **plan.styles[own]), own if isinstance(own, str) else listed(own)) for own in marks
    ]
    if len(plan.regions) > 1:
        entries += [
            (shapes.Patch(facecolor=fill, edgecolor="0.6"), name.strip("`")) for name, fill in plan.regions.items()
        ]
    drawn = {number for own in marks if isinstance(own, tuple) for number in own}
    if rest := [number for number in texts if number and number not in drawn]:
        entries.append((Line2D([], [], linestyle=""), "Inside, or out of view:\n" + listed(rest)))
    more = [(Line2D([], [], linestyle=""), f"and {len(entries) - MOST_ENTRIES} more")] * (len(entries) > MOST_ENTRIES)
    return entries[:MOST_ENTRIES] + more

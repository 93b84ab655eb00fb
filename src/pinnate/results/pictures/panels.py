"""Curves, maps and surfaces, each drawn from values that are already known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.ticker import MaxNLocator

from pinnate.results.pictures.figure import LANDSCAPE, Panel
from pinnate.results.pictures.lettering import BESIDE, Axes, add_legend, set_labels, set_title
from pinnate.results.pictures.sampling import Image
from pinnate.results.pictures.scales import LARGEST, Scale
from pinnate.results.pictures.views import View

ARROWS = 14  # along each side of a square
INK = "0.15"


@dataclass(frozen=True)
class Curve:
    label: str
    x: np.ndarray
    y: np.ndarray
    style: Mapping[str, Any]


@dataclass(frozen=True)
class Curves(Panel):
    view: View
    label: str
    curves: Sequence[Curve]
    interfaces: Sequence[float]
    scale: Scale
    is_moving: bool = False
    proportions: float = LANDSCAPE

    def draw(self, ax: Axes) -> None:
        for position in self.interfaces:
            ax.axvline(position, color="0.6", linestyle=":", linewidth=1)
        for curve in self.curves:
            y = (np.abs(curve.y) if self.scale.is_log else curve.y).clip(-LARGEST, LARGEST)
            ax.plot(curve.x, y, label=curve.label, **curve.style)
        set_title(ax, self.view.caption)

    def dress(self, ax: Axes) -> None:
        scale = self.scale
        if scale.is_log:
            ax.set(yscale="log", ylim=(scale.low / 3, scale.high * 3))
        elif self.is_moving or scale.extend != "neither":  # Otherwise what the user adds may still widen the axes.
            ax.set_ylim(np.array([scale.low, scale.high]) + np.array([-0.05, 0.05]) * (scale.high - scale.low))
        ax.grid(alpha=0.25)
        set_labels(ax, *self.view.names, self.label)
        if len(self.curves) > 1:
            add_legend(ax, [(Line2D([], [], **curve.style), curve.label) for curve in self.curves], **BESIDE)


@dataclass(frozen=True)
class Coloured(Panel):
    """A panel of two or three axes, whose values are colours."""

    view: View
    label: str
    scale: Scale

    @property
    def colour_scale(self) -> Scale:
        return self.scale

    @property
    def proportions(self) -> float:
        return proportions_of(self.view)

    @property
    def margin(self) -> float:
        return 0.0 if self.view.domain.shape is None else 0.01

    def dress(self, ax: Axes) -> None:
        frame(ax, self.view, self.margin)

    def shown(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.abs(values), self.scale.low) if self.scale.is_log else values.clip(-LARGEST, LARGEST)


@dataclass(frozen=True)
class Map(Coloured):
    """An image for each zone. An arrow is a row of its position and its vector."""

    images: Sequence[Image]
    arrows: np.ndarray | None = None

    def draw(self, ax: Axes) -> None:
        colours = self.scale.colours()
        options = {"aspect": ax.get_aspect(), "origin": "lower", "interpolation": "bilinear"}
        for image in self.images:
            edge = ax.add_artist(PathPatch(image.outline, fill=False, edgecolor=INK, linewidth=0.8))
            values = self.shown(image.with_margin)
            ax.imshow(values, colours.cmap, colours.norm, extent=image.extent, **options).set_clip_path(edge)
        if self.arrows is not None and len(self.arrows):
            # An arrow next to a singularity must not cover the picture.
            vectors = self.arrows[:, 2:] / np.maximum(np.hypot(*self.arrows[:, 2:].T), self.scale.high)[:, None]
            size = (self.view.proportions or 1) ** 0.5
            options = {"scale": 1.05 * ARROWS * size, "scale_units": "width", "width": 0.007 / size, "pivot": "middle"}
            ax.quiver(*self.arrows[:, :2].T, *vectors.T, color="white", edgecolor=INK, linewidth=0.3, **options)
        # An image sets the limits to its own, and may cover only one zone.
        set_limits(ax, self.view, self.margin)
        set_title(ax, self.label, self.view.caption)


@dataclass(frozen=True)
class Dots(Coloured):
    """Values at scattered points (n, 2) of a plane."""

    x: np.ndarray
    values: np.ndarray
    size: float

    def draw(self, ax: Axes) -> None:
        colours = self.scale.colours()
        options = {"cmap": colours.cmap, "norm": colours.norm, "linewidths": 0, "rasterized": True}
        ax.scatter(*self.x.T, self.size, self.shown(self.values), **options)
        set_title(ax, self.label, self.view.caption)

    def dress(self, ax: Axes) -> None:
        frame(ax, self.view, 0.04)
        ax.set_facecolor("0.8")  # White is a colour of the scale.


@dataclass(frozen=True)
class Camera:
    elevation: float = 25.0
    azimuth: float = 55.0

    @property
    def direction(self) -> np.ndarray:
        """From the body to the eye."""
        up, around = np.radians([self.elevation, self.azimuth])
        return np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])

    def sees(self, normal: np.ndarray) -> np.ndarray:
        """Which points face it. The others are hidden, and need not be drawn."""
        return normal @ self.direction > -0.05

    def paint(self, ax: Axes, view: View, x: np.ndarray, normal: np.ndarray, rgba: np.ndarray, gap: float) -> None:
        """A surface as dots that overlap, lit from beside the eye. `gap` is their spacing over the longest side."""
        light = Camera(self.elevation + 25, self.azimuth - 25).direction
        rgb = rgba[:, :3] * (0.72 + 0.28 * np.abs(normal @ light))[:, None]
        across = 72 * min(ax.figure.get_size_inches() * ax.get_position().size)  # in points
        sides = np.ptp(view.ends, axis=0)
        size = (2.1 * gap * across * sides.max() / np.linalg.norm(sides)) ** 2
        ax.scatter(*x.T, s=size, c=rgb, linewidths=0, depthshade=False, rasterized=True, antialiased=False)
        ax.view_init(self.elevation, self.azimuth)


@dataclass(frozen=True)
class Surface(Coloured):
    """Values at the points (n, 3) of a body's surface that face the camera."""

    x: np.ndarray
    normal: np.ndarray
    values: np.ndarray
    gap: float

    @property
    def projection(self) -> str:
        return "3d"

    def draw(self, ax: Axes) -> None:
        known = np.isfinite(self.values)
        rgba = self.scale.colours().to_rgba(self.shown(self.values[known]))
        Camera().paint(ax, self.view, self.x[known], self.normal[known], rgba, self.gap)
        set_title(ax, f"{self.label} on the surface", self.view.caption)


def proportions_of(view: View) -> float:
    return 1.0 if len(view.axes) == 3 else view.proportions or LANDSCAPE


def frame(ax: Axes, view: View, margin: float) -> None:
    """Limits, labels and proportions for a plane or a body."""
    sides = np.ptp(view.ends, axis=0)
    if len(view.axes) == 3:
        ax.set_proj_type("ortho")
        ax.set_box_aspect(np.maximum(sides, sides.max() / 30), zoom=0.92)
        for axis, (low, high) in zip((ax.xaxis, ax.yaxis, ax.zaxis), view.ends.T, strict=True):
            ticks = MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high)
            room = 0.05 * (high - low) * (axis is ax.yaxis)  # or two labels would meet at a corner
            axis.set_ticks(ticks[(ticks >= low + room) & (ticks <= high - room)])
    elif view.proportions:
        ax.set_aspect("equal")
    set_limits(ax, view, margin)
    set_labels(ax, *view.names)


def set_limits(ax: Axes, view: View, margin: float) -> None:
    sides = np.ptp(view.ends, axis=0)
    if len(view.axes) == 2 and view.proportions:
        sides = np.full(2, np.sqrt(sides.prod()))
    limits = (view.ends + np.outer([-margin, margin], sides)).T
    ax.set(**{f"{letter}lim": own for letter, own in zip("xyz", limits, strict=False)})

"""Panels laid out in a figure, and figures as files. Neither pyplot nor a display is used."""

import io
import math
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from pinnate.errors import ProblemError
from pinnate.results.pictures.lettering import PLAIN, Axes, plain, tidy_ticks
from pinnate.results.pictures.scales import Scale
from pinnate.results.storage import replacing
from pinnate.streams import notebook

STILL, MOVING = (".png", ".svg", ".pdf"), ".gif"
DPI = 130
LANDSCAPE = 1.35
FRAME_MILLISECONDS = 100


class Panel(ABC):
    """`draw` adds what changes from frame to frame of an animation, and `dress` then adds all else."""

    @property
    def projection(self) -> str | None:
        return None

    @property
    @abstractmethod
    def proportions(self) -> float:
        """Width over height."""

    @property
    def colour_scale(self) -> Scale | None:
        return None

    @abstractmethod
    def draw(self, ax: Axes) -> None: ...

    def dress(self, ax: Axes) -> None:  # noqa: B027
        pass


@dataclass(frozen=True)
class Chart(Panel):
    """A panel that is never animated."""

    drawing: Callable[[Axes], None]
    proportions: float = LANDSCAPE
    projection: str | None = None

    def draw(self, ax: Axes) -> None:
        self.drawing(ax)


class Picture(Figure):
    """A figure that a notebook shows once: as the cell's value, or else when the cell ends."""

    was_shown = False

    def _ipython_display_(self) -> None:
        if ipython := notebook():
            self.was_shown = True
            ipython.display.display({"image/png": png_of(self, 100), "text/plain": repr(self)}, raw=True)

    def show_after_cell(self) -> None:
        def after_cell() -> None:
            events.unregister("post_execute", after_cell)
            if not self.was_shown:
                self._ipython_display_()

        if ipython := notebook():
            events = ipython.get_ipython().events
            events.register("post_execute", after_cell)


def ending_of(path: str | os.PathLike[str], allowed: Sequence[str]) -> str:
    if (ending := Path(path).suffix.lower()) not in allowed:
        raise ProblemError(f"Cannot draw to {os.fspath(path)}: the name must end in one of {', '.join(allowed)}.")
    return ending


def laid_out(groups: Sequence[Sequence[Panel]], title: str) -> tuple[Picture, list[Axes]]:
    """The figure, and the axes of each panel. A group keeps a row to itself, and single panels share rows."""
    panels = [panel for group in groups for panel in group]
    ratio = float(np.clip(np.median([panel.proportions for panel in panels]), 0.4, 12))
    widest = 1 if ratio > 3.5 else 2 if ratio > 1.7 else 4
    longest = max(map(len, groups))
    columns = longest if len(groups) > 1 < longest else len(panels)
    columns = math.ceil(columns / math.ceil(columns / (widest if longest > 1 < len(groups) else min(widest, 3))))
    rows: list[list[Panel]] = []
    for group in groups:
        if rows and len(rows[-1]) + len(group) <= columns:
            rows[-1] += group
        else:
            rows += [list(group[start : start + columns]) for start in range(0, len(group), columns)]
    area = 19 if len(panels) == 1 else 11 if columns < 3 else 8  # of one panel, in square inches
    width, height = min(math.sqrt(area * ratio), 9), min(math.sqrt(area / ratio), 9 / ratio)
    size = max(columns * (width + 1.7), 6), len(rows) * (height + 1.0) + 0.35
    figure = Picture(size, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.1, compress=True))
    FigureCanvasAgg(figure)
    if title:
        figure.suptitle(plain(title, int(10.5 * size[0]), 3), fontsize=11, **PLAIN)
    grid, axes = figure.add_gridspec(len(rows), columns), []
    for number, row in enumerate(rows):
        for column, panel in enumerate(row):
            axes.append(figure.add_subplot(grid[number, column], projection=panel.projection))
            shares = [other.colour_scale for other in row[column + 1 : column + 2]] == [panel.colour_scale]
            draw_on(axes[-1], panel, with_bar=not shares)
    return figure, axes


def draw_on(ax: Axes, panel: Panel, with_bar: bool = True) -> None:
    panel.draw(ax)
    panel.dress(ax)
    if with_bar and (scale := panel.colour_scale):
        # Inset, so that the bar is as tall as axes that have shrunk to keep their proportions.
        unit = 0.045 / math.sqrt(min(panel.proportions, 8))
        box = (1.2, 0.1, unit, 0.8) if panel.projection else (1 + unit, 0, unit, 1)
        bar = ax.figure.colorbar(scale.colours(), cax=ax.inset_axes(box), extend=scale.extend)
        if scale.diverges:  # The colours are symmetric about zero, but the bar shows only those that occur.
            bar.ax.set_ylim(scale.low, scale.high)
        tidy_ticks(bar.ax.yaxis)
        bar.ax.yaxis.set_offset_position("left")


@contextmanager
def _rendering() -> Iterator[None]:
    """A letter that the font lacks is drawn as a box, which is all that a warning could say."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def png_of(figure: Figure, dpi: int = DPI) -> bytes:
    with _rendering():
        figure.savefig(content := io.BytesIO(), format="png", dpi=dpi, bbox_inches="tight", metadata={"Software": None})
    return content.getvalue()


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    ending = ending_of(path, STILL)
    with _rendering(), replacing(path) as file:
        figure.savefig(file, format=ending[1:], dpi=DPI if ending == ".png" else 200, bbox_inches="tight")


def save_animation(axes: Sequence[Axes], frames: Sequence[Sequence[Panel]], path: str | os.PathLike[str]) -> None:
    """The axes hold the first frame, and are left with the last."""
    figure, images = axes[0].figure, []
    with _rendering():
        figure.canvas.draw()
        figure.set_layout_engine("none")  # or the axes would jitter as the captions change
        for frame in frames:
            for ax, panel in zip(axes, frame, strict=True):
                for artist in [*ax.images, *ax.lines, *ax.collections, *ax.patches]:
                    artist.remove()
                panel.draw(ax)
            figure.canvas.draw()
            images.append(Image.fromarray(np.array(figure.canvas.buffer_rgba())[..., :3]))
    # One palette for all the frames, so that their colours do not flicker.
    some = np.vstack([np.asarray(image)[::2, ::2] for image in images[:: len(images) // 3]])
    palette = Image.fromarray(some).quantize(method=Image.Quantize.MEDIANCUT)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    with replacing(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0)

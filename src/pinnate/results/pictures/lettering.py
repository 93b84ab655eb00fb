"""Text on axes. It is the user's, so Matplotlib must not read it as mathematics or hand it to TeX."""

import textwrap
from collections.abc import Sequence
from typing import Any, TypeAlias

from pinnate.language.source import shorten
from pinnate.streams import harmless

Axes: TypeAlias = Any  # plain or three-dimensional
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "handlelength": 1.5}


def plain(text: str, width: int = 48, lines: int = 1) -> str:
    text = harmless(shorten(text, width * lines)).encode(errors="backslashreplace").decode()
    return textwrap.fill(text, width) if lines > 1 else text


def set_title(ax: Axes, *parts: str) -> None:
    parts = tuple(plain(part) for part in parts if part)
    ax.set_title((" " if sum(map(len, parts)) < 38 else "\n").join(parts), fontsize=10, **PLAIN)


def set_labels(ax: Axes, *names: str) -> None:
    for letter, name in zip("xyz", names, strict=False):
        axis = getattr(ax, f"{letter}axis")
        axis.set_label_text(plain(name, 40), fontsize=10, **PLAIN)
        tidy_ticks(axis)


def tidy_ticks(axis: Any) -> None:
    axis.set_tick_params(which="both", labelsize=8)
    axis.get_offset_text().set_fontsize(8)
    if hasattr(formatter := axis.get_major_formatter(), "set_powerlimits"):
        formatter.set_powerlimits((-3, 5))


def add_legend(owner: Any, entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """Each entry is a handle and its text. The text is set afterwards, or one that starts with `_` would be hidden."""
    handles = [handle for handle, _ in entries]
    legend = owner.legend(handles, ["entry"] * len(entries), **{"fontsize": 8, "framealpha": 0.85} | options)
    for label, (_, text) in zip(legend.get_texts(), entries, strict=True):
        label.set(text="\n".join(plain(line, 70) for line in text.split("\n")), **PLAIN)

"""Which of the user's lines hold on which parts of the boundary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pinnate.geometry import Place
from pinnate.geometry.place import Patch
from pinnate.problem.equations import Equation

_SAMPLES = 128


def places_by_line(equations: Sequence[Equation]) -> dict[int, Place]:
    """Where each line is a condition, by its number from 1. Those that hold only inside the domain are left out."""
    patches: dict[int, dict[Patch, None]] = {}
    for equation in equations:
        if equation.source >= 0 and not equation.place.is_interior:
            for patch in (own for stated in equation.place.patches for own in _constrained(equation, stated)):
                patches.setdefault(equation.source + 1, {})[patch] = None
    return {number: Place(tuple(own)) for number, own in patches.items()}


def _constrained(equation: Equation, patch: Patch) -> Iterator[Patch]:
    """`u(x=0) = u(x=1)` is a condition at both ends. `integral(u) = 1` is one at neither, wherever it is placed."""
    across = {axis for axis in range(len(patch.low)) if axis not in patch.free}
    for read in equation.formula.reads:
        moved = {axis: to.node for axis, to in read.at if axis in across}
        if across & set(read.axes) and not moved:
            yield patch
        elif moved and patch.face is None and all(to.is_literal for to in moved.values()):
            low, high = (
                tuple(moved[axis].payload if axis in moved else at for axis, at in enumerate(corner))
                for corner in (patch.low, patch.high)
            )
            yield replace(patch, low=low, high=high, normal=None)


def lines_on(parts: Sequence[Patch], places: Mapping[int, Place]) -> list[dict[int, bool]]:
    """For each part, the lines that hold on it, each with whether it holds on all of it."""
    held: list[dict[int, bool]] = [{} for _ in parts]
    if not parts or not places:
        return held
    x, part_of = _sampled(parts, _SAMPLES)
    reach = {place: np.bincount(part_of, place.contains(x), len(parts)) for place in set(places.values())}
    # A small patch may lie between the samples of a part, so it is also asked where its own samples are.
    patches = list(dict.fromkeys(patch for place in reach for patch in place.patches))
    y, patch_of = _sampled(patches, 8)
    for index, (part, count) in enumerate(zip(parts, np.bincount(part_of, minlength=len(parts)), strict=True)):
        within = {patches[k] for k in np.unique(patch_of[part.contains(y)]) if patches[k].dimension == part.dimension}
        for number, place in places.items():
            if reach[place][index] or not within.isdisjoint(place.patches):
                held[index][number] = bool(reach[place][index] == count)
    return held


def _sampled(patches: Sequence[Patch], count: int) -> tuple[np.ndarray, np.ndarray]:
    points = [Place((patch,)).sample(count)[0] for patch in patches]
    return np.vstack(points), np.repeat(np.arange(len(patches)), list(map(len, points)))

"""Points just inside the surface of a shape, so that small holes and thin parts are not starved."""

from collections.abc import Sequence

import numpy as np

from pinnate.geometry.coordinate import Coordinate
from pinnate.geometry.place import Patch, Place
from pinnate.shapes.curves import norm

_DECADES = 3
_LEAST = 4  # points for each piece


def points_near(
    pieces: Sequence[Patch], coordinates: Sequence[Coordinate], interior: Place, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Points at depths from a thousandth of each piece's size up to that size. The walls of the box get none."""
    lengths = np.array([c.length if c.is_space else 0.0 for c in coordinates])
    pieces = [
        p for p in pieces if p.face or not any(at in (coordinates[k].low, coordinates[k].high) for k, at in p.fixed)
    ]
    if not pieces:
        return np.zeros((0, len(coordinates)))
    sizes = np.array([norm(np.subtract(p.high, p.low)[lengths > 0]) or lengths.max() for p in pieces]) / 2
    counts = np.maximum(count * (sizes / sizes.sum() + 1 / len(sizes)) / 2, _LEAST).round().astype(int)
    points, steps = [], []
    for patch, size, wanted in zip(pieces, sizes, counts, strict=True):
        x, normal, keep = patch.map(rng.random((patch.draws(2 * wanted), patch.dimension)))
        assert normal is not None
        points.append(x[keep][:wanted])
        steps.append(-size * normal[keep][:wanted])
    x, step = np.vstack(points), np.vstack(steps)
    step *= 10 ** -rng.uniform(0, _DECADES, (len(x), 1))
    beyond = np.arange(len(x))
    for _ in range(12):  # In a thin part, a step that comes out on the other side is shortened.
        beyond = beyond[~interior.contains(x[beyond] + step[beyond])]
        step[beyond] *= rng.uniform(0.1, 0.5, (len(beyond), 1))
    return np.delete(x + step, beyond, axis=0)

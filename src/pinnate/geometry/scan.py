"""A rule on a trimmed face whose cuts are not known exactly. They are found along lines of its second unit axis."""

import numpy as np

from pinnate.geometry.piece import Piece
from pinnate.geometry.sweep import divided, strips
from pinnate.shapes.curves import norm
from pinnate.shapes.roots import changes
from pinnate.shapes.solid import Chart

_UNIT = np.array([0.0, 1.0])
_ROUNDING = 1e-7  # of a unit coordinate; a judge cannot resolve much less
_MOST_EVENTS = 256


def searched_rule(piece: Piece, order: int, counts: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Unit points and weights, with about `counts` nodes along each axis."""
    samples = np.clip(np.linspace(0, 1, max(129, 4 * order + 1)), _ROUNDING, 1 - _ROUNDING)
    events = np.concatenate([_jumps(piece, samples), _corners(piece, samples)])
    _, u, outer = divided(events, _UNIT, _ROUNDING).rule(2 * order, order / counts[0], True)
    found = strips(*_edges(piece, u, samples), len(u), _UNIT, _ROUNDING)
    found = found.only(piece.keeps_unit(np.stack([u[found.line], found.inner], axis=1)))
    line, v, inner = found.rule(order, order / counts[1], True)
    unit = np.stack([u[line], v], axis=1)
    kept = piece.keeps_unit(unit)  # A hole between two samples was not seen.
    return unit[kept], (outer[line] * inner)[kept]


def edges_along(piece: Piece, positions: np.ndarray, axis: int) -> np.ndarray:
    """The unit points at which lines along a unit axis, at these positions on the other, cross the trim."""
    line, at = _edges(piece, positions, np.linspace(_ROUNDING, 1 - _ROUNDING, 257), axis)
    return np.stack([positions[line], at][:: 2 * axis - 1], axis=1)


def _edges(piece: Piece, positions: np.ndarray, samples: np.ndarray, axis: int = 1) -> tuple[np.ndarray, np.ndarray]:
    def keeps(line: np.ndarray, at: np.ndarray) -> np.ndarray:
        return piece.keeps_unit(np.stack([positions[line], at][:: 2 * axis - 1], axis=1))

    return changes(keeps, len(positions), samples, bits=24)


def _jumps(piece: Piece, samples: np.ndarray) -> np.ndarray:
    """The lines at which the kept intervals change in number, or at which an end of one jumps."""
    low, width, ways = np.array([_ROUNDING]), 1 - 2 * _ROUNDING, len(samples) - 1
    while width > _ROUNDING / 10 and len(low):
        width /= ways
        u = low[:, None] + width * np.arange(ways + 1)
        grid = np.stack(np.broadcast_arrays(u[..., None], samples), axis=-1)
        kept = piece.keeps_unit(grid.reshape(-1, 2)).reshape(grid.shape[:-1])
        edges, changed = np.diff(kept, axis=2).sum(axis=2), np.diff(kept, axis=1)
        event = (np.diff(edges, axis=1) != 0) | (changed[..., 1:] & changed[..., :-1]).any(axis=2)
        low, ways = u[:, :-1][event][:_MOST_EVENTS], 4
    return low + width / 2


def _corners(piece: Piece, samples: np.ndarray) -> np.ndarray:
    """The lines at which an edge passes from one cutter to another."""
    cutters = [cutter for cutter in dict.fromkeys(piece.cutters) if isinstance(cutter, Chart)]
    if len(cutters) < 2:
        return np.zeros(0)
    reach = 1e-6 * norm(np.ptp(piece.bounds, axis=0)) + 10 * piece.space.margin
    low, width, ways = np.array([_ROUNDING]), 1 - 2 * _ROUNDING, len(samples) - 1
    while width > 1e-5 and len(low):  # The error of a misplaced corner is the square of this.
        width /= ways
        u = low[:, None] + width * np.arange(ways + 1)
        line, v = _edges(piece, u.ravel(), samples)
        x = piece.face.map(np.stack([u.ravel()[line], v], axis=1))[0]
        counts = np.array([np.bincount(line, cutter.locate(x, reach)[0], u.size) for cutter in cutters])
        event = np.diff(counts.reshape(-1, *u.shape), axis=2).any(axis=0)
        low, ways = u[:, :-1][event][:_MOST_EVENTS], 12
    # A change in the number of edges is a jump, and has been found more precisely.
    edges = np.bincount(_edges(piece, np.concatenate([low, low + width]), samples)[0], minlength=2 * len(low))
    return (low + width / 2)[edges[: len(low)] == edges[len(low) :]]

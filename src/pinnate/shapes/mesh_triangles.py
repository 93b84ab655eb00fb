"""Triangles, each against its own line or point. `corners` has the shape (n, 3 corners, 3)."""

import numpy as np

NEXT, PREVIOUS = [1, 2, 0], [2, 0, 1]


def sides(corners: np.ndarray) -> np.ndarray:
    """Side k runs from corner k to the next."""
    return corners[:, NEXT] - corners


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def area_vectors(corners: np.ndarray) -> np.ndarray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def pierce(corners: np.ndarray, x: np.ndarray, axis: int) -> tuple[np.ndarray, np.ndarray]:
    """Which of the lines along `axis` through `x` cross their triangle, as indices, and at what position.

    A line through an edge or a vertex must cross just one of the triangles that meet there. So the side of an edge on
    which it passes is found exactly, and a tie is settled as if the line were moved by (e, e^2) for a vanishing e.
    """
    u, v = (np.ascontiguousarray(corners[:, :, k].T) - x[:, k] for k in range(3) if k != axis)
    rough = u[NEXT] * v[PREVIOUS] - v[NEXT] * u[PREVIOUS]  # rounding may make it zero, but never turns its sign
    close = np.flatnonzero((rough >= 0).all(axis=0) | (rough <= 0).all(axis=0))
    u, v = u[:, close], v[:, close]
    weights = rough[:, close] + (_rounding(u[NEXT], v[PREVIOUS]) - _rounding(v[NEXT], u[PREVIOUS]))
    side = np.sign(weights)
    for tie_break in v[NEXT] - v[PREVIOUS], u[PREVIOUS] - u[NEXT]:
        side = np.where(side == 0, np.sign(tie_break), side)
    crossed = np.abs(side.sum(axis=0)) == 3
    hits, weights = close[crossed], weights[:, crossed]
    heights = corners[hits, :, axis].T
    return hits, heights[0] + (weights * (heights - heights[0])).sum(axis=0) / weights.sum(axis=0)


def _rounding(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """What rounding takes from a * b, exactly: the products of numbers cut to 26 bits are not rounded (Dekker)."""
    a_high, b_high = (scaled - (scaled - x) for x in (a, b) for scaled in [x * (2**27 + 1)])
    a_low, b_low = a - a_high, b - b_high
    return a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low


def distances(corners: np.ndarray, x: np.ndarray) -> np.ndarray:
    edges, offsets, areas = sides(corners), x[:, None] - corners, area_vectors(corners)
    along = np.einsum("nki,nki->nk", offsets, edges) / np.maximum(lengths(edges) ** 2, np.finfo(float).tiny)
    nearest = lengths(offsets - along.clip(0, 1)[..., None] * edges).min(axis=1)
    over = (np.einsum("nki,ni->nk", np.cross(edges, offsets), areas) > 0).all(axis=1)
    nearest[over] = np.abs(np.einsum("ni,ni->n", offsets[over, 0], areas[over])) / lengths(areas[over])
    return nearest

"""Which boxes meet which, without trying every pair. A box is its low corner and then its high corner."""

import numpy as np

_ALL_PAIRS = 20_000  # up to this many, trying them all is quicker


def meets(a: np.ndarray, b: np.ndarray, margin: float = 0.0) -> np.ndarray:
    """Whether boxes (..., 2, k) come within `margin` of each other. A point is a box of the shape (..., 1, k)."""
    return ((a[..., 0, :] <= b[..., -1, :] + margin) & (b[..., 0, :] <= a[..., -1, :] + margin)).all(axis=-1)


def box_of(points: np.ndarray) -> np.ndarray:
    """The box (..., 2, k) around points (..., n, k)."""
    return np.stack([points.min(axis=-2), points.max(axis=-2)], axis=-2)


def common(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The box that two share. It is inside out if they are apart."""
    return np.array([np.maximum(a[0], b[0]), np.minimum(a[1], b[1])])


def widened(box: np.ndarray, by: float | np.ndarray) -> np.ndarray:
    return np.array([box[0] - by, box[1] + by])


def overlapping(a: np.ndarray, b: np.ndarray, margin: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the pairs that meet, one from each array of boxes, by descending two trees together."""
    if len(a) * len(b) <= _ALL_PAIRS or min(len(a), len(b)) <= 4:
        i, j = np.nonzero(meets(a[:, None], b[None], margin))
        return i, j
    (order_a, levels_a), (order_b, levels_b) = _tree(a), _tree(b)
    i = j = np.zeros(1, int)
    while True:
        kept = meets(levels_a[-1][i], levels_b[-1][j], margin)
        i, j = i[kept], j[kept]
        if len(levels_a) == len(levels_b) == 1:
            return order_a[i], order_b[j]
        if len(levels_a) > len(levels_b):
            levels_a.pop()
            i, j = np.concatenate([2 * i, 2 * i + 1]), np.tile(j, 2)
        else:
            levels_b.pop()
            i, j = np.tile(i, 2), np.concatenate([2 * j, 2 * j + 1])


def _tree(boxes: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The boxes' order along a Z-shaped curve, and the boxes around 1, 2, 4, ... of them in that order."""
    count, _, dimension = boxes.shape
    ranks = (np.argsort(np.argsort(np.nan_to_num(boxes[:, 0] + boxes[:, -1]), axis=0), axis=0) << 16) // count
    code = np.zeros(count, np.int64)
    for bit in range(16):
        code |= ((ranks >> bit & 1) << (bit * dimension + np.arange(dimension))).sum(axis=1)
    order = np.argsort(code)
    levels = [np.full((1 << (count - 1).bit_length(), 2, dimension), np.nan)]  # NaN meets nothing
    levels[0][:count] = boxes[order]
    while len(levels[-1]) > 1:
        even, odd = levels[-1][::2], levels[-1][1::2]
        levels.append(np.stack([np.fmin(even[:, 0], odd[:, 0]), np.fmax(even[:, 1], odd[:, 1])], axis=1))
    return order, levels


def spanned(positions: np.ndarray, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each position and each interval between `a` and `b` that holds it. The upper end is open."""
    order = np.argsort(positions)
    first, last = (np.searchsorted(positions[order], end(a, b)) for end in (np.minimum, np.maximum))
    counts = last - first
    interval = np.repeat(np.arange(len(a)), counts)
    return order[np.arange(len(interval)) + (last - np.cumsum(counts))[interval]], interval


def components(count: int, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """For each of some things that are linked in pairs, the lowest index among those that it is connected to."""
    group = np.arange(count)
    while (group[i] != group[j]).any():
        np.minimum.at(group, np.maximum(group[i], group[j]), np.minimum(group[i], group[j]))
        while (group[group] != group).any():
            group = group[group]
    return group

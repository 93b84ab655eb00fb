"""Gauss rules on the unit interval, on cubes, and on many intervals at once; and a lattice for where they fail."""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np


@cache
def gauss(count: int, cosine: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Nodes in (0, 1), and weights that sum to one. The cosine substitution smooths a square root at either end."""
    roots, weights = np.polynomial.legendre.leggauss(count)
    if cosine:
        roots, weights = np.sin(np.pi / 2 * roots), weights * np.cos(np.pi / 2 * roots)
    return (roots + 1) / 2, weights / weights.sum()


def tensor_rule(counts: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Nodes (n, len(counts)) in the unit cube, and weights that sum to one."""
    if not counts:
        return np.zeros((1, 0)), np.ones(1)
    nodes, weights = zip(*map(gauss, counts), strict=True)
    grid = np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1)
    return grid.reshape(-1, len(counts)), reduce(np.multiply.outer, weights).ravel()


def lattice(count: int, dimension: int) -> np.ndarray:
    """Evenly spread points of the open unit cube."""
    primes = [k for k in range(2, 8 * dimension) if all(k % j for j in range(2, int(k**0.5) + 1))]
    steps = np.array([1 / count, (5**0.5 - 1) / 2, *(prime**0.5 for prime in primes if prime != 5)])[:dimension]
    return (np.arange(count)[:, None] + 0.5) * steps % 1


def spread(
    low: np.ndarray, high: np.ndarray, counts: np.ndarray, cosine: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A rule on each interval, with its own count of nodes: each node's interval, its position and its weight."""
    parts = [(np.zeros(0, int), np.zeros(0), np.zeros(0))]
    for count in set(counts.tolist()):
        own = np.flatnonzero(counts == count)
        nodes, weights = gauss(count, cosine)
        length = (high - low)[own, None]
        parts.append((np.repeat(own, count), (low[own, None] + length * nodes).ravel(), (length * weights).ravel()))
    interval, position, weight = map(np.concatenate, zip(*parts, strict=True))
    return interval, position, weight

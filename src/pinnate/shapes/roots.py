"""Where a test changes its answer, along many lines at once."""

from collections.abc import Callable

import numpy as np

# Given which line each position is on and the positions, an answer for each.
Test = Callable[[np.ndarray, np.ndarray], np.ndarray]


def bisect(test: Test, low: np.ndarray, high: np.ndarray, bits: int = 48) -> np.ndarray:
    """The first change within each interval. A few intervals are cut many ways at once, which saves calls."""
    if not len(low):
        return low
    gain = 4 if len(low) < 64 else 2 if len(low) < 512 else 1
    lines, steps = np.arange(len(low)), np.arange(1, 2**gain)
    first, width = test(lines, low), high - low
    for _ in range(bits // gain):
        width = width / 2**gain
        answers = test(np.repeat(lines, len(steps)), (low[:, None] + width[:, None] * steps).ravel())
        low = low + width * np.cumprod(answers.reshape(len(low), -1) == first[:, None], axis=1).sum(axis=1)
    return low + width / 2


def changes(test: Test, count: int, samples: np.ndarray, bits: int = 48) -> tuple[np.ndarray, np.ndarray]:
    """Each change that shows between neighbouring samples on `count` lines: its line, and its position."""
    answers = test(np.repeat(np.arange(count), len(samples)), np.tile(samples, count)).reshape(count, len(samples))
    line, step = np.nonzero(answers[:, 1:] != answers[:, :-1])
    return line, bisect(lambda own, at: test(line[own], at), samples[step], samples[step + 1], bits)

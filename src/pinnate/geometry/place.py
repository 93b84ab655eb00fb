"""Where an equation holds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pinnate.language import Formula

_NEAR_EDGE = 1e-4


@dataclass(frozen=True)
class Patch:
    """One smooth piece of a place: the points from `low` to `high` that satisfy `mask`.

    `share` is its part of the place's size, in coordinates scaled to the unit box. `normal` points out of the domain,
    and is None unless the patch lies in exactly one spatial face.
    """

    low: tuple[float, ...]
    high: tuple[float, ...]
    share: float = 1.0
    normal: tuple[float, ...] | None = None
    mask: Formula | None = None

    @cached_property
    def free(self) -> tuple[int, ...]:
        """The axes that vary on it."""
        return tuple(axis for axis, (low, high) in enumerate(zip(self.low, self.high, strict=True)) if low < high)

    @cached_property
    def fixed(self) -> tuple[tuple[int, float], ...]:
        """The other axes, each with its position."""
        return tuple((axis, low) for axis, low in enumerate(self.low) if low == self.high[axis])

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, d) are in it, with no margin for rounding."""
        within = np.all((x >= self.low) & (x <= self.high), axis=-1)
        return within if self.mask is None else within & self.mask(x).astype(bool)

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
        """From (n, len(free)) numbers in [0, 1]: the points (n, d), their normals, and which belong to the place."""
        low, high, free = np.array(self.low, float), np.array(self.high, float), list(self.free)
        x = np.tile(low, (len(unit), 1))
        x[:, free] = np.clip(low[free] * (1 - unit) + high[free] * unit, low[free], high[free])
        normal = None if self.normal is None else np.tile(self.normal, (len(x), 1))
        return x, normal, np.ones(len(x), bool) if self.mask is None else self.mask(x).astype(bool)


@dataclass(frozen=True)
class Place:
    """Patches that do not overlap. Places with the same patches are equal, however they were written."""

    patches: tuple[Patch, ...]
    text: str = field(default="", compare=False)

    @property
    def is_interior(self) -> bool:
        """Whether it has as many dimensions as the domain."""
        return any(len(patch.free) == len(patch.low) for patch in self.patches)

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, d) are in it, with no margin for rounding."""
        return np.any([patch.contains(x) for patch in self.patches], axis=0)

    def sample(self, count: int) -> tuple[np.ndarray, np.ndarray | None]:
        """About `count` fixed points for checks, and their normals. Some are close to an edge, and none is on one."""
        generator = np.random.default_rng(0)
        each = max(8, count // len(self.patches))
        points, normals = [], []
        for patch in self.patches:
            unit = generator.uniform(_NEAR_EDGE, 1 - _NEAR_EDGE, (each, len(patch.free)))
            near = generator.random(unit.shape) * len(patch.free) < 0.08
            x, normal, keep = patch.map(np.where(near, np.where(unit < 0.5, _NEAR_EDGE, 1 - _NEAR_EDGE), unit))
            points.append(x[keep])
            normals += [] if normal is None else [normal[keep]]
        return np.vstack(points), np.vstack(normals) if len(normals) == len(points) else None

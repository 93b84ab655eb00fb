"""Where an equation holds."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pinnate.geometry.piece import Piece
from pinnate.language import Formula

_NEAR_EDGE = 1e-4
_MOST_DRAWS = 1 << 18


@dataclass(frozen=True)
class Patch:
    """One smooth piece of a place: the points from `low` to `high` that satisfy `mask`.

    With a `face`, the points lie on that in space, and the box only bounds them there. `share` is its part of the
    place's size. `normal` is None unless it is the same all over. `fill` is the fraction of unit points that are kept.
    """

    low: tuple[float, ...]
    high: tuple[float, ...]
    share: float = 1.0
    normal: tuple[float, ...] | None = None
    mask: Formula | None = None
    face: Piece | None = None
    fill: float = field(default=1.0, compare=False)

    @cached_property
    def free(self) -> tuple[int, ...]:
        """The axes to which the first columns of a unit point map, linearly. The other columns are the face's."""
        return tuple(axis for axis in self._straight if self.low[axis] < self.high[axis])

    @cached_property
    def fixed(self) -> tuple[tuple[int, float], ...]:
        """The axes that do not vary on it, each with its position."""
        return tuple((axis, self.low[axis]) for axis in self._straight if self.low[axis] == self.high[axis])

    @cached_property
    def _straight(self) -> list[int]:
        return [axis for axis in range(len(self.low)) if self.face is None or axis not in self.face.space.axes]

    @property
    def dimension(self) -> int:
        return len(self.free) + (0 if self.face is None else self.face.space.dimension - 1)

    @property
    def has_normal(self) -> bool:
        return self.normal is not None or (self.face is not None and self.face.sign != 0)

    def draws(self, count: int) -> int:
        """How many unit points it takes for about `count` to be kept, within reason."""
        return max(count, min(round(count / self.fill), _MOST_DRAWS))

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, d) are in it. Only a face has a margin for rounding."""
        within = np.all(((x >= self.low) & (x <= self.high))[..., self._straight], axis=-1)
        if self.face is not None:
            within[within] = self.face.touches(x[within][:, self.face.space.axes])[0]
        if self.mask is not None:
            within[within] = self.mask(x[within])
        return within

    def map(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
        """From (n, dimension) numbers in [0, 1]: the points (n, d), their normals, and which belong to the place."""
        low, high, free = np.array(self.low, float), np.array(self.high, float), list(self.free)
        x, along = np.tile(low, (len(unit), 1)), unit[:, : len(free)]
        x[:, free] = np.clip(low[free] * (1 - along) + high[free] * along, low[free], high[free])
        normal = None if self.normal is None else np.tile(self.normal, (len(x), 1))
        keep = np.ones(len(x), bool)
        if (piece := self.face) is not None:
            position, facing, _ = piece.face.map(unit[:, len(free) :])
            x[:, piece.space.axes], keep = np.clip(position, *piece.space.bounds), piece.keeps(position, facing)
            if piece.sign:
                normal = np.zeros(x.shape)
                normal[:, piece.space.axes] = piece.sign * facing
        return x, normal, keep if self.mask is None else keep & self.mask(x).astype(bool)

    def density(self, unit: np.ndarray) -> np.ndarray:
        """The size that each unit point stands for, relative to the mean."""
        if self.face is None:
            return np.ones(len(unit))
        return self.face.face.map(unit[:, len(self.free) :])[2] / self.face.area


@dataclass(frozen=True)
class Place:
    """Patches that do not overlap. Places with the same patches are equal, however they were written."""

    patches: tuple[Patch, ...]
    text: str = field(default="", compare=False)

    @property
    def is_interior(self) -> bool:
        """Whether it has as many dimensions as the domain."""
        return any(patch.dimension == len(patch.low) for patch in self.patches)

    def contains(self, x: np.ndarray) -> np.ndarray:
        """Which of the points (n, d) are in it. Only a face has a margin for rounding."""
        return np.any([patch.contains(x) for patch in self.patches], axis=0)

    def sample(self, count: int) -> tuple[np.ndarray, np.ndarray | None]:
        """About `count` fixed points for checks, and their normals. Some are close to an edge, and none is on one."""
        generator = np.random.default_rng(0)
        each = max(8, count // len(self.patches))
        points, normals = [], []
        for patch in self.patches:
            unit = generator.uniform(_NEAR_EDGE, 1 - _NEAR_EDGE, (patch.draws(each), patch.dimension))
            near = generator.random(unit.shape) * patch.dimension < 0.08
            x, normal, keep = patch.map(np.where(near, np.where(unit < 0.5, _NEAR_EDGE, 1 - _NEAR_EDGE), unit))
            points.append(x[keep])
            normals += [] if normal is None else [normal[keep]]
        return np.vstack(points), np.vstack(normals) if len(normals) == len(points) else None

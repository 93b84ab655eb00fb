"""What the exact primitives share, and the checks on the numbers that define them."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from pinnate.errors import ProblemError
from pinnate.shapes.pairs import box_of, meets
from pinnate.shapes.solid import ByValue, Chart, Primitive

_LARGEST = 1e75  # A squared area must stay finite.


class Charted(ByValue, Primitive):
    """A primitive whose faces can each find the points that lie on them."""

    @property
    @abstractmethod
    def faces(self) -> Sequence[Chart]: ...

    def touches(self, x: np.ndarray, margin: float) -> tuple[np.ndarray, np.ndarray]:
        hit, normal = np.zeros(len(x), bool), np.zeros(x.shape)
        for face in self.faces:
            close = np.flatnonzero(~hit & meets(x[:, None], face.bounds, margin))
            if len(close):
                on, unit = face.locate(x[close], margin)
                hit[close[on]], normal[close[on]] = True, face.map(unit[on])[1]
        return hit, normal


def point_text(point: Iterable[float], digits: int = 12) -> str:
    return "(" + ", ".join(f"{value + 0.0:.{digits}g}" for value in point) + ")"


def numbers(what: str, values: Iterable[float]) -> tuple[float, ...]:
    found = tuple(map(float, values))
    if not all(abs(value) <= _LARGEST for value in found):
        raise ProblemError(f"the numbers that define {what} must be finite, and at most {_LARGEST:g} in size")
    return found


def positive(what: str, value: float) -> float:
    if value <= 0:
        raise ProblemError(f"{what} must be positive, but it is {value:.12g}")
    if value < 1 / _LARGEST:
        raise ProblemError(f"{what} must be at least {1 / _LARGEST:g}, but it is {value:.12g}. Use smaller units")
    return value


def corners_of(what: str, measure: str, a: Sequence[float], b: Sequence[float]) -> np.ndarray:
    """The box between two opposite corners."""
    box = box_of(np.reshape(numbers(what, [*a, *b]), (2, -1))) + 0.0
    if (box[1] - box[0] < 1 / _LARGEST).any():
        raise ProblemError(
            f"{what} with the corners {point_text(a)} and {point_text(b)} has no {measure}. "
            "Give two opposite corners, which differ in every coordinate"
        )
    return box

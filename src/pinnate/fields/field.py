"""What stands for the unknowns."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.networks import Pullback, Streams


class Field(ABC):
    """A function from points to all the real components of the unknowns, with one flat vector of weights.

    Its jets have the shape (streams, points, components). Kernels take the weights as an argument, so that an
    optimiser can try others than the field's own.
    """

    weights: np.ndarray

    def with_weights(self, weights: np.ndarray) -> Self:
        return replace(self, weights=weights)  # type: ignore[type-var]

    @property
    @abstractmethod
    def breadth(self) -> int:
        """About how many numbers a kernel holds for each point and stream. It sets the size of a chunk."""

    @property
    def feeds(self) -> np.ndarray | None:
        """Which components it adds to; None if that may be any."""
        return None

    @property
    def form(self) -> Hashable:
        """All that the kernels take from the field itself. Fields of one form share their compiled kernels."""
        arrays = [getattr(self, own.name) for own in fields(self) if own.name != "weights"]  # type: ignore[arg-type]
        fixed = ((own.shape, own.tobytes()) for own in arrays if isinstance(own, np.ndarray))
        return type(self), len(self.weights), *fixed

    def only(self, components: frozenset[int]) -> "Field":
        """A field with the same weights that is the same in these components, and may skip the work for others."""
        return self

    def plus(self, other: "Field") -> "Field | None":
        """The sum of the two as one field, if they are built on the same functions."""
        return None

    @abstractmethod
    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        """The arrays that the kernels need about these points, whatever the weights."""

    @abstractmethod
    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array: ...

    @abstractmethod
    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        """The jets, and the map from their cotangent to Jacobian rows or to a gradient."""

    def at(self, x: np.ndarray, streams: Streams) -> np.ndarray:
        """The jets with the field's own weights."""
        return self.jets(np, self.weights, self.prepare(x, streams), streams)

    def values(self, x: np.ndarray) -> np.ndarray:
        """The components, in the shape (points, components)."""
        return self.at(x, Streams.value_only(x.shape[1]))[0]


def fed_by(spread: np.ndarray) -> np.ndarray:
    return np.asarray(spread.any(axis=0))


@dataclass(frozen=True, eq=False)
class _Silent(Field):
    """Stands in for a part of a sum that no read needs."""

    weights: np.ndarray

    @property
    def breadth(self) -> int:
        return 1

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        return []

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        return 0

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        def pullback(cotangent: Array, per_point: bool) -> list[Array]:
            shape = (cotangent.shape[1], len(weights)) if per_point else len(weights)
            return [xp.broadcast_to(xp.zeros((), weights.dtype), shape)]

        return 0, pullback


@dataclass(frozen=True, eq=False)
class Sum(Field):
    """Fields that add up: a network and its corrections, or networks for different unknowns."""

    parts: tuple[Field, ...]

    @staticmethod
    def of(*fields: Field) -> "Sum":
        return Sum(tuple(part for field in fields for part in (field.parts if isinstance(field, Sum) else (field,))))

    def merged(self) -> "Sum":
        """The same function in the fewest parts, so that it is quicker to evaluate. It has other weights."""
        parts: list[Field] = []
        for part in self.parts:
            for index, earlier in enumerate(parts):
                if both := earlier.plus(part):
                    parts[index] = both
                    break
            else:
                parts.append(part)
        return Sum(tuple(parts))

    @property
    def weights(self) -> np.ndarray:  # type: ignore[override]
        return np.concatenate([part.weights for part in self.parts])

    @property
    def breadth(self) -> int:
        return max(part.breadth for part in self.parts)

    @property
    def form(self) -> Hashable:
        return tuple(part.form for part in self.parts)

    @cached_property
    def _narrowed(self) -> dict[frozenset[int], "Sum | None"]:
        return {}

    def only(self, components: frozenset[int]) -> Field:
        if components not in self._narrowed:
            needed = [part.feeds is None or part.feeds[list(components)].any() for part in self.parts]
            parts = (part if own else _Silent(part.weights) for part, own in zip(self.parts, needed, strict=True))
            self._narrowed[components] = Sum(tuple(parts)) if any(needed) and not all(needed) else None
        return self._narrowed[components] or self

    def _split(self, weights: Array) -> Iterator[Array]:
        stops = itertools.accumulate((len(part.weights) for part in self.parts), initial=0)
        return (weights[start:stop] for start, stop in itertools.pairwise(stops))

    def with_weights(self, weights: np.ndarray) -> Self:
        moved = zip(self.parts, self._split(weights), strict=True)
        return replace(self, parts=tuple(part.with_weights(own) for part, own in moved))

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        return [part.prepare(x, streams) for part in self.parts]

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        parts = zip(self.parts, self._split(weights), prepared, strict=True)
        first, *rest = (part.jets(xp, own, arrays, streams) for part, own, arrays in parts)
        return sum(rest, first)

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        parts = zip(self.parts, self._split(weights), prepared, strict=True)
        jets, pullbacks = zip(*(part.linearise(xp, own, arrays, streams) for part, own, arrays in parts), strict=True)

        def pullback(cotangent: Array, per_point: bool) -> list[Array]:
            return [piece for pull in pullbacks for piece in pull(cotangent, per_point)]

        return sum(jets[1:], jets[0]), pullback

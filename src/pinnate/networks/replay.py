"""Records arithmetic on arrays once, to repeat it without the Python that worked it out.

Deriving a layer's jets from its rule takes several times as long as the few dozen operations that it comes to.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pinnate.arrays import Library

_BINARY = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}


@dataclass(frozen=True, eq=False)
class Placeholder:
    """Stands for an array."""

    recorder: "Recorder"
    index: int
    __array_ufunc__ = None  # so that NumPy's scalars leave the operation to this class

    def __add__(self, other: Any) -> "Placeholder":
        return self.recorder.note("add", self, other)

    def __mul__(self, other: Any) -> "Placeholder":
        return self.recorder.note("mul", self, other)

    def __sub__(self, other: Any) -> "Placeholder":
        return self.recorder.note("sub", self, other)

    def __rsub__(self, other: Any) -> "Placeholder":
        return self.recorder.note("sub", other, self)

    __radd__, __rmul__ = __add__, __mul__


class Recorder:
    """An array library, whose functions of one argument act on placeholders. It notes no operation twice."""

    def __init__(self, count: int) -> None:
        self.inputs = [Placeholder(self, index) for index in range(count)]
        self._indices: dict[Any, int] = {("input", index): index for index in range(count)}

    def __getattr__(self, name: str) -> Callable[[Placeholder], Placeholder]:
        return lambda argument: self.note(name, argument)

    def note(self, name: str, *arguments: Any) -> Placeholder:
        indices = [self._index(argument) for argument in arguments]
        key = name, *(sorted(indices) if name in ("add", "mul") else indices)
        return Placeholder(self, self._indices.setdefault(key, len(self._indices)))

    def _index(self, value: Any) -> int:
        if isinstance(value, Placeholder):
            return value.index
        return self._indices.setdefault(("number", float(value)), len(self._indices))

    def replay(self, outputs: Sequence[Any]) -> "Replay":
        """What these placeholders and numbers need, and nothing else."""
        wanted = [self._index(output) for output in outputs]
        needed, steps = set(wanted), []
        for (name, *arguments), index in reversed(self._indices.items()):
            if index in needed and name not in ("input", "number"):
                steps.append((name, index, arguments[0], arguments[-1], tuple(set(arguments) - needed)))
                needed.update(arguments)
        numbers = [key[1] if key[0] == "number" else None for key in self._indices]
        return Replay(numbers[len(self.inputs) :], steps[::-1], wanted)


@dataclass(frozen=True)
class Replay:
    numbers: list[float | None]  # the values after the inputs, as far as they are known beforehand
    steps: list[tuple[str, int, int, int, tuple[int, ...]]]  # operation, result, arguments, and those now spent
    outputs: list[int]

    def __call__(self, xp: Library, inputs: Sequence[Any]) -> list[Any]:
        values = [*inputs, *self.numbers]
        for name, result, a, b, spent in self.steps:
            values[result] = _BINARY[name](values[a], values[b]) if name in _BINARY else getattr(xp, name)(values[a])
            for index in spent:  # the next result takes its memory, which is still in the cache
                values[index] = None
        return [values[index] for index in self.outputs]

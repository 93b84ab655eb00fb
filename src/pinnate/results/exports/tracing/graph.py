"""The program that a recording builds.

Each step's value is a float64 matrix, with some rows and a column for each point. A single row or column broadcasts.
Truth is 1 and falsehood 0. An *address* names one row of one step.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pinnate.errors import ProblemError

MOST_ROWS = 1 << 20  # as a large integral may have, with a network at each of its nodes
_STRIDE = 1 << 27  # between the addresses of one step and the next, which stay exact as floats

# The steps that act on each entry alone, for NumPy or for JAX. They are those that ONNX Runtime has in float64.
ENTRYWISE: dict[str, Callable[..., Any]] = {
    **{
        name: lambda xp, *args, name=name: getattr(xp, name)(*args)
        for name in ("add", "subtract", "multiply", "divide", "power", "negative", "absolute", "floor")
        + ("sqrt", "exp", "log", "sin", "tanh")
    },
    **{
        name: lambda xp, a, b, name=name: getattr(xp, name)(a, b).astype(a.dtype)
        for name in ("less", "less_equal", "equal")
    },
    "where": lambda xp, test, a, b: xp.where(test != 0, a, b),
    "rough_arctan": lambda xp, a: xp.arctan(a),  # it need only have single precision
}


class Untraceable(ProblemError):
    """Something cannot be written as such a program."""


class Step(NamedTuple):
    """`op` is in `ENTRYWISE`, or is one of these.

    "input": the coordinate number `data`. "constant": the column `data`. "spread": a constant, at every point.
    "take": the rows `data`. "stack": the rows of all the arguments. "lookup": the entries of `data` at some indices.
    "product": the matrix `data` of shape (m, k) times the argument, as k blocks of rows.
    """

    op: str
    args: tuple[int, ...]
    rows: int
    data: np.ndarray


class Program(NamedTuple):
    steps: dict[int, Step]  # arguments first
    outputs: list[int]
    gap: str  # why the values are not NaN at every point outside the domain; empty if they are


class Graph:
    """Equal steps are recorded once, and steps on constants are carried out at once."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._known: dict[tuple[Any, ...], int] = {}
        self.constant(np.zeros(1))  # so that the address 0 is the number 0

    def _step(self, op: str, args: Sequence[int], rows: int, data: Any = ()) -> int:
        step = Step(op, tuple(args), rows, np.asarray(data))
        if rows > (_STRIDE if op == "constant" else MOST_ROWS):
            raise Untraceable(f"it needs more than {MOST_ROWS:,} numbers at once for each point")
        index = self._known.setdefault((*step[:3], step.data.shape, step.data.tobytes()), len(self._steps))
        if index == len(self._steps):
            self._steps.append(step)
        return index

    def _addresses(self, step: int) -> np.ndarray:
        return step * _STRIDE + np.arange(self._steps[step].rows, dtype=float)

    def _constant(self, values: np.ndarray) -> int:
        return self._step("constant", (), values.size, values.astype(float).reshape(-1, 1))

    def constant(self, values: np.ndarray) -> np.ndarray:
        return self._addresses(self._constant(values)).reshape(values.shape)

    def input(self, number: int) -> np.ndarray:
        return self._addresses(self._step("input", (), 1, number))

    def values(self, addresses: np.ndarray) -> np.ndarray | None:
        """The numbers there, if they are all constants."""
        owners, rows = np.divmod(addresses.astype(np.int64), _STRIDE)
        values = np.empty(addresses.shape)
        for owner in np.unique(owners):
            if self._steps[owner].op != "constant":
                return None
            values[owners == owner] = self._steps[owner].data[rows[owners == owner], 0]
        return values

    def gathered(self, addresses: np.ndarray) -> int:
        """A step with these rows in order, and a column for each point."""
        owners, rows = np.divmod(addresses.astype(np.int64).ravel(), _STRIDE)
        varying = [owner for owner in dict.fromkeys(owners.tolist()) if self._steps[owner].op != "constant"]
        parts, order, start = [], np.empty(len(rows), np.int64), 0
        for owner in varying:
            used, which = np.unique(rows[own := owners == owner], return_inverse=True)
            whole = len(varying) == 1 and own.all()
            parts.append(owner if whole else self._take(owner, used))
            order[own], start = rows if whole else start + which, start + len(used)
        if (own := ~np.isin(owners, varying)).any():
            values, which = np.unique(np.asarray(self.values(addresses.ravel()[own])), return_inverse=True)
            parts.append(self._step("spread", [self._constant(values)], len(values)))
            order[own], start = start + which, start + len(values)
        return self._take(parts[0] if len(parts) == 1 else self._step("stack", parts, start), order)

    def _take(self, step: int, rows: np.ndarray) -> int:
        whole = np.array_equal(rows, np.arange(self._steps[step].rows))
        return step if whole else self._step("take", [step], len(rows), rows)

    def entrywise(self, op: str, *operands: np.ndarray) -> np.ndarray:
        known = [self.values(own) for own in operands]
        if all(values is not None for values in known):
            return self.constant(np.asarray(ENTRYWISE[op](np, *known)))
        shape, args = np.broadcast_shapes(*(own.shape for own in operands)), []
        for own, values in zip(operands, known, strict=True):
            own = own if values is None else values
            own = own.flat[:1] if (own == own.flat[0]).all() else np.broadcast_to(own, shape)
            args.append(self.gathered(own) if values is None else self._constant(own))
        result = self._addresses(self._step(op, args, max(self._steps[arg].rows for arg in args)))
        return np.full(shape, result[0]) if len(result) == 1 else result.reshape(shape)

    def product(self, matrix: np.ndarray, addresses: np.ndarray) -> np.ndarray:
        """A constant matrix (m, k) times the numbers at addresses of the shape (k, ...)."""
        if (values := self.values(addresses)) is not None:
            return self.constant(np.tensordot(matrix, values, 1))
        step = self._step("product", [self.gathered(addresses)], len(matrix) * addresses[0].size, matrix.astype(float))
        return self._addresses(step).reshape(len(matrix), *addresses.shape[1:])

    def lookup(self, entries: np.ndarray, indices: np.ndarray) -> np.ndarray:
        if (values := self.values(indices)) is not None:
            return self.constant(np.asarray(entries[values.astype(int)]))
        step = self._step("lookup", [self.gathered(indices)], indices.size, entries.astype(float))
        return self._addresses(step).reshape(indices.shape)

    def needed(self, outputs: Sequence[int]) -> dict[int, Step]:
        """The steps that some outputs depend on."""
        used = set(outputs)
        for index in reversed(range(len(self._steps))):
            if index in used:
                used.update(self._steps[index].args)
        return {index: self._steps[index] for index in sorted(used)}

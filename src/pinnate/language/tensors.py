"""Vectors and matrices of nodes, and the spatial operators on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pinnate.language import algebra
from pinnate.language.limits import Budget
from pinnate.language.nodes import ONE, ZERO, Node, normal_component
from pinnate.language.source import ExpressionError

Tensor = np.ndarray  # Of nodes, with no, one or two axes.


def tensor(entries: Sequence[Node], shape: tuple[int, ...] = (-1,)) -> Tensor:
    return np.fromiter(entries, object, len(entries)).reshape(shape)


def scalar(node: Node) -> Tensor:
    return tensor([node], ())


def kind(value: Tensor) -> str:
    if value.ndim == 0:
        return "a condition" if value.item().is_condition else "a scalar"
    return f"a vector of {len(value)}" if value.ndim == 1 else "a {} by {} matrix".format(*value.shape)


def each(function: Callable[..., Node], *values: Tensor) -> Tensor:
    """The function entry by entry. Scalars are repeated."""
    shape = max((value.shape for value in values), key=len)
    if not shape:
        return scalar(function(*(value.item() for value in values)))
    return tensor([function(*entries) for entries in np.broadcast(*values)], shape)


def require_alike(a: Tensor, b: Tensor, what: str) -> None:
    """Refuse different shapes. A plain 0 stands for a zero of any shape."""
    if a.shape != b.shape and not any(value.ndim == 0 and value.item() is ZERO for value in (a, b)):
        raise ExpressionError(f"{what} must have one shape, but one is {kind(a)} and the other {kind(b)}")


def arithmetic(symbol: str, a: Tensor, b: Tensor) -> Tensor:
    if symbol in "+-":
        require_alike(a, b, f"the two sides of `{symbol}`")
    elif symbol == "*" and a.ndim and b.ndim:
        raise ExpressionError(f"`*` cannot multiply {kind(a)} by {kind(b)}. Use `dot` or `cross`")
    elif symbol == "/" and b.ndim:
        raise ExpressionError(f"cannot divide by {kind(b)}")
    elif symbol == "^" and (a.ndim or b.ndim):
        raise ExpressionError("`^` needs scalars. The squared length of a vector is `dot(U, U)`")
    operation = {"+": algebra.add, "-": algebra.sub, "*": algebra.mul, "/": algebra.div, "^": algebra.power}[symbol]
    return each(operation, a, b)


def stack(rows: Sequence[Tensor]) -> Tensor:
    if not rows:
        raise ExpressionError("a vector cannot be empty")
    if any(row.shape != rows[0].shape for row in rows) or rows[0].ndim > 1:
        raise ExpressionError("brackets hold scalars, for a vector, or vectors of one length, for a matrix")
    return np.stack(rows)


def _determinant(a: Node, b: Node, c: Node, d: Node) -> Node:
    return algebra.sub(algebra.mul(a, d), algebra.mul(b, c))


@dataclass(frozen=True)
class Operators:
    """The operators of the language, by name, in the Cartesian space of `axes`."""

    axes: tuple[int, ...]
    derivative: Callable[[Node, int], Node]
    budget: Budget

    def _space(self, name: str) -> tuple[int, ...]:
        if not self.axes:
            raise ExpressionError(f"`{name}` acts in space, but [domain] has no coordinate other than time")
        return self.axes

    def normal(self) -> Tensor:
        return tensor([normal_component(axis) for axis in self._space("normal")])

    def identity(self, size: int | None = None) -> Tensor:
        size = size or len(self._space("identity"))
        self.budget.spend(size * size)
        return tensor([ONE if i == j else ZERO for i in range(size) for j in range(size)], (size, size))

    def grad(self, a: Tensor) -> Tensor:
        if a.ndim > 1:
            raise ExpressionError(f"`grad` needs a scalar or a vector, not {kind(a)}")
        return tensor([self.derivative(f, axis) for f in a.flat for axis in self._space("grad")], (*a.shape, -1))

    def div(self, a: Tensor) -> Tensor:
        size = len(self._space("div"))
        if a.shape[-1:] != (size,):
            raise ExpressionError(f"`div` needs a vector of {size}, or a matrix with such rows, not {kind(a)}")
        sums = [algebra.total(map(self.derivative, row, self.axes)) for row in a.reshape(-1, size)]
        return tensor(sums, a.shape[:-1])

    def lap(self, a: Tensor) -> Tensor:
        axes = self._space("lap")
        return each(lambda f: algebra.total(self.derivative(self.derivative(f, i), i) for i in axes), a)

    def dn(self, a: Tensor) -> Tensor:
        axes = self._space("dn")
        return each(lambda f: algebra.total(algebra.mul(normal_component(i), self.derivative(f, i)) for i in axes), a)

    def curl(self, a: Tensor) -> Tensor:
        if (len(self.axes), a.shape) not in ((2, ()), (2, (2,)), (2, (3,)), (3, (3,))):
            raise ExpressionError(f"`curl` has no meaning for {kind(a)} in {len(self.axes)} space dimensions")

        def d(f: Node, i: int) -> Node:
            return self.derivative(f, self.axes[i]) if i < len(self.axes) else ZERO

        if a.ndim == 0:  # The scalar points out of the plane.
            return tensor([d(a.item(), 1), algebra.neg(d(a.item(), 0))])
        if len(a) == 2:
            return scalar(algebra.sub(d(a[1], 0), d(a[0], 1)))
        return tensor([algebra.sub(d(a[k], j), d(a[j], k)) for j, k in ((1, 2), (2, 0), (0, 1))])

    def dot(self, a: Tensor, b: Tensor) -> Tensor:
        if not a.ndim or not b.ndim or a.shape[-1] != len(b):
            raise ExpressionError(f"`dot` cannot multiply {kind(a)} by {kind(b)}")
        self.budget.spend(4 * a.size * b.size // len(b))
        rows, columns = a.reshape(-1, len(b)), b.reshape(len(b), -1).T
        sums = [algebra.total(map(algebra.mul, row, column)) for row in rows for column in columns]
        return tensor(sums, a.shape[:-1] + b.shape[1:])

    def cross(self, a: Tensor, b: Tensor) -> Tensor:
        if a.shape != b.shape or a.shape not in ((2,), (3,)):
            raise ExpressionError(f"`cross` needs two vectors of 2 or of 3, not {kind(a)} and {kind(b)}")
        if len(a) == 2:
            return scalar(_determinant(a[0], a[1], b[0], b[1]))
        return tensor([_determinant(a[j], a[k], b[j], b[k]) for j, k in ((1, 2), (2, 0), (0, 1))])

    def transpose(self, a: Tensor) -> Tensor:
        if a.ndim != 2:
            raise ExpressionError(f"`transpose` needs a matrix, not {kind(a)}")
        return a.T

    def trace(self, a: Tensor) -> Tensor:
        if a.ndim != 2 or a.shape[0] != a.shape[1]:
            raise ExpressionError(f"`trace` needs a square matrix, not {kind(a)}")
        return scalar(algebra.total(a.diagonal()))

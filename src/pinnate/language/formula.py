"""A scalar expression as a straight-line program."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language.calculus import partials
from pinnate.language.nodes import ZERO, Node, reads_in, walk
from pinnate.language.operations import Array, run
from pinnate.language.quadrature import NODES


@dataclass(frozen=True)
class Read:
    """One derivative of one real component, here or at a point with some coordinates replaced."""

    component: int
    orders: tuple[int, ...]
    at: tuple[tuple[int, "Formula"], ...] = ()
    axes: tuple[int, ...] = field(default=(), compare=False)  # Those that the component varies along.
    anchored: bool = False  # Whether it is under an integral, and the same whatever the point.

    def points(self, x: np.ndarray, normal: np.ndarray | None = None) -> np.ndarray:
        """Where it looks from the points `x`, in the shape (points, d), and an axis in front for each integral."""
        columns = list(x[: 1 if self.anchored else None, : len(self.orders)].T)
        for axis, position in self.at:
            columns[axis] = position(x[:1] if self.anchored else x, normal=normal)
        return np.stack(np.broadcast_arrays(*columns), axis=-1) if self.at else x[:, : len(self.orders)]


@dataclass(frozen=True, repr=False)
class Formula:
    """A function of the point and of its `reads`.

    What depends on the point alone is computed by `coefficients`, once for each sample. `value` and `linearise` do
    the rest, and can be traced by JAX. Formulas of the same expression are equal.
    """

    node: Node
    names: tuple[Sequence[str], Sequence[str]] = field(default=((), ()), compare=False)  # For display.
    nodes: int = NODES  # Of its integrals, along one axis.

    def __repr__(self) -> str:
        return f"<Formula: {self.node.op} with {len(self.reads)} reads>"

    @cached_property
    def reads(self) -> tuple[Read, ...]:
        return tuple(
            Read(
                leaf.payload.component,
                leaf.payload.orders,
                tuple((axis, Formula(to, nodes=self.nodes)) for axis, to in leaf.payload.at),
                leaf.payload.axes,
                bool(leaf.bound) and not leaf.axes,
            )
            for leaf in self._leaves
        )

    def with_nodes(self, nodes: int) -> "Formula":
        """The same, with another quadrature rule for its integrals."""
        return replace(self, nodes=nodes) if self.node.height else self

    @cached_property
    def slopes(self) -> tuple["Formula", ...]:
        """The partial derivative with respect to each read."""
        return tuple(Formula(node, self.names, self.nodes) for node in self._partials)

    @property
    def is_complex(self) -> bool:
        return self.node.is_complex

    @property
    def linear(self) -> bool:
        """Whether it is affine in its reads."""
        return self.node.degree < 2

    @property
    def expression(self) -> Any:
        """The SymPy form, for display."""
        from pinnate.language.display import to_sympy  # SymPy takes longer to import than a problem takes to load.

        return to_sympy(self.node, *self.names)

    def coefficients(self, x: np.ndarray, normal: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
        """The parts that hold no read, each real and of shape (n,), at the points `x` of shape (n, d).

        Under an integral they have further axes in front, as have the reads there and the slopes by them.
        """
        x = x.astype(np.float64, copy=False)
        known = at_points(self._point_steps, x, normal, nodes=self.nodes)
        return tuple(_spread(known[node], len(x)).astype(np.float64) for node in self._coefficients)

    def value(self, xp: Any, coefficients: Sequence[Array], values: Sequence[Array]) -> Array:
        """The value, given one array for each read. `xp` is `numpy` or `jax.numpy`."""
        return self._run(xp, self._value_steps, coefficients, values)[self.node]

    def linearise(
        self, xp: Any, coefficients: Sequence[Array], values: Sequence[Array]
    ) -> tuple[Array, tuple[Array, ...]]:
        """The value, and its partial derivative with respect to each read."""
        known = self._run(xp, self._all_steps, coefficients, values)
        return known[self.node], tuple(known[node] for node in self._partials)

    def __call__(self, x: np.ndarray, values: Sequence[Array] = (), normal: np.ndarray | None = None) -> np.ndarray:
        """The value at each point, of shape (n,), in NumPy and with no warnings."""
        x = x.astype(np.float64, copy=False)
        known = at_points(walk([self.node]), x, normal, self._leaves, values, self.nodes)
        return _spread(known[self.node], len(x)).copy()

    def _run(
        self, xp: Any, steps: list[Node], coefficients: Sequence[Array], values: Sequence[Array]
    ) -> dict[Node, Array]:
        known = dict(zip(self._coefficients, coefficients, strict=True)) | dict(zip(self._leaves, values, strict=True))
        return run(xp, steps, known, getattr(values[0], "dtype", None) if len(values) else None)

    @cached_property
    def _leaves(self) -> list[Node]:
        return reads_in(self.node)

    @cached_property
    def _partials(self) -> list[Node]:
        gradient = partials(self.node)
        return [gradient.get(leaf, ZERO) for leaf in self._leaves]

    @cached_property
    def _value_steps(self) -> list[Node]:
        return walk([self.node], _is_per_step)

    @cached_property
    def _all_steps(self) -> list[Node]:
        return walk([self.node, *self._partials], _is_per_step)

    @cached_property
    def _coefficients(self) -> list[Node]:
        return [node for node in self._all_steps if not node.is_literal and not _is_per_step(node)]

    @cached_property
    def _point_steps(self) -> list[Node]:
        return walk(self._coefficients)


def _spread(value: Array, count: int) -> np.ndarray:
    return value if np.ndim(value) > 1 else np.broadcast_to(value, count)


def _is_per_step(node: Node) -> bool:
    # Complex values are formed late, so that every coefficient is real and a caller may cast it to any precision.
    return node.degree > 0 or node.is_complex


def at_points(
    steps: list[Node],
    x: np.ndarray,
    normal: np.ndarray | None = None,
    leaves: Sequence[Node] = (),
    values: Sequence[Array] = (),
    nodes: int = NODES,
) -> dict[Node, Array]:
    """The value of every step, in NumPy."""
    known = dict(zip(leaves, values, strict=True))
    for node in steps:
        if node.op == "coordinate":
            known[node] = x[:, node.payload]
        elif node.op == "variable":
            known[node] = node.payload.values(nodes)
        elif node.op == "normal":
            if normal is None:
                raise ProblemError("`dn`, `normal`, `nx`, `ny` and `nz` have a value only on the boundary.")
            known[node] = np.asarray(normal, np.float64)[:, node.payload]
    with np.errstate(all="ignore"):
        return run(np, steps, known)

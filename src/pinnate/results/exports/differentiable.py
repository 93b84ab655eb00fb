"""An expression of a solution as a JAX function.

Its derivatives are not JAX's of the recorded steps, but the language's own, recorded in turn. So they are the numbers
that `evaluate` gives, and no NaN leaks into them from a branch or a zone that is not taken.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from pinnate.arrays import Array, through_numpy
from pinnate.errors import ProblemError
from pinnate.language import algebra
from pinnate.language.calculus import differentiate
from pinnate.language.limits import Budget
from pinnate.language.nodes import Node, walk
from pinnate.language.source import ExpressionError
from pinnate.results.evaluation import require_coordinates, values_of
from pinnate.results.exports.tracing import Program, Step, Untraceable, record
from pinnate.results.exports.tracing.graph import ENTRYWISE

if TYPE_CHECKING:
    from pinnate.results.solution import Solution


def function_of(solution: "Solution", expression: str) -> Callable[..., Array]:
    problem = solution.problem
    formulas, names = problem.formulas(expression), [c.name for c in problem.coordinates]
    is_complex = any(formula.is_complex for formula in formulas.flat)
    nodes = tuple(part(f.node) for part in (algebra.re, algebra.im)[: 1 + is_complex] for f in formulas.flat)
    for call in (node for node in walk(nodes) if node.op == "call"):
        raise ProblemError(
            f"`{expression}` uses the Python function `{call.payload.function.name}`. "
            "Take the unknowns as JAX functions, and call it on those yourself."
        )
    of_inputs = cache(partial(_Values, solution, nodes))

    def function(*positions: Array, **named: Array) -> Array:
        at = dict(zip(names, positions, strict=False))
        if len(positions) > len(names) or at.keys() & named.keys():
            raise ProblemError(f"Give each of {', '.join(names)} once, in that order or by name.")
        at |= named
        require_coordinates(problem, expression, at)
        at = at or {names[0]: problem.coordinates[0].low}
        inputs = tuple(name for name in names if name in at)
        if any(jnp.iscomplexobj(value) for value in at.values()):
            raise ProblemError("The coordinates must be real numbers.")
        values = of_inputs(inputs).function(*jnp.broadcast_arrays(*(jnp.asarray(at[k], float) for k in inputs)))
        values = jax.lax.complex(*jnp.split(values, 2, axis=-1)) if is_complex else values
        return values.reshape(values.shape[:-1] + formulas.shape)

    function.__doc__ = f"{expression}, as a function of {', '.join(names)}."
    return function


class _Values:
    """Real expressions of some coordinates, which come as arrays of one shape. The values add a last axis to it."""

    def __init__(self, solution: "Solution", nodes: tuple[Node, ...], inputs: tuple[str, ...]) -> None:
        self._solution, self._nodes, self._inputs = solution, nodes, inputs
        self._with_slopes: dict[tuple[str, ...], _Values] = {}
        self.function = jax.custom_jvp(jax.jit(self._values))
        self.function.defjvp(self._tangent, symbolic_zeros=True)

    @cached_property
    def _program(self) -> Program | None:
        try:
            program = record(self._solution.problem, self._solution.field, [self._nodes], self._inputs, {})
        except Untraceable:
            return None
        return None if program.gap else program

    def _values(self, *columns: Array) -> Array:
        # A correction is a sum of large terms that nearly cancel, so single precision would lose it.
        if columns[0].dtype != np.float64 or self._program is None:
            return through_numpy(self._in_numpy, jnp.stack(columns, axis=-1), len(self._nodes))
        known: dict[int, Array] = {}
        for index, step in self._program.steps.items():
            known[index] = _carry_out(step, [known[arg] for arg in step.args], columns)
        return known[self._program.outputs[0]].T.reshape(*columns[0].shape, len(self._nodes))

    def _in_numpy(self, x: np.ndarray) -> np.ndarray:
        problem, at = self._solution.problem, {}
        for c, own in zip((c for c in problem.coordinates if c.name in self._inputs), x.T, strict=True):
            # An end of a range, once rounded, may lie outside it.
            ends = np.array([c.low, c.high])
            at[c.name] = np.select([own == end for end in ends.astype(x.dtype)], ends, own)
        return values_of(problem, self._solution.field, self._nodes, at)

    def _tangent(self, columns: tuple[Array, ...], changes: tuple[Any, ...]) -> tuple[Array, Array]:
        moves = {k: own for k, own in zip(self._inputs, changes, strict=True) if not isinstance(own, SymbolicZero)}
        if (moving := tuple(moves)) not in self._with_slopes:
            axes = [axis for axis, c in enumerate(self._solution.problem.coordinates) if c.name in moves]
            try:
                slopes = [differentiate(node, axis, Budget()) for axis in axes for node in self._nodes]
            except ExpressionError as error:
                raise ProblemError(f"This function cannot be differentiated again: {error}.") from None
            self._with_slopes[moving] = _Values(self._solution, (*self._nodes, *slopes), self._inputs)
        values, *rates = jnp.split(self._with_slopes[moving].function(*columns), 1 + len(moves), axis=-1)
        terms = (rate * move[..., None] for rate, move in zip(rates, moves.values(), strict=True))
        return values, sum(terms, jnp.zeros_like(values))


def _carry_out(step: Step, args: list[Array], columns: tuple[Array, ...]) -> Array:
    count = columns[0].size
    match step.op:
        case "input":
            return columns[int(step.data)].reshape(1, count)
        case "constant":
            return step.data
        case "spread":
            return jnp.broadcast_to(args[0], (step.rows, count))
        case "take":
            return args[0][step.data]
        case "stack":
            return jnp.concatenate(args)
        case "lookup":
            return jnp.asarray(step.data)[args[0].astype(int)]
        case "product":
            blocks = args[0].reshape(step.data.shape[1], args[0].size // step.data.shape[1])
            return jnp.matmul(step.data, blocks, precision="highest").reshape(step.rows, count)
    return ENTRYWISE[step.op](jnp, *args)

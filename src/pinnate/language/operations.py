"""What each operation computes, in NumPy or in `jax.numpy`."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import numpy as np

from pinnate.language.nodes import Node
from pinnate.language.quadrature import sum_over

Array = Any  # A NumPy or JAX array, or a Python scalar.


def _named(name: str) -> Callable[..., Array]:
    return lambda xp, *args: getattr(xp, name)(*args)


def _special(name: str) -> Callable[..., Array]:
    def evaluate(xp: Any, x: Array) -> Array:
        # Both are slow to import, and few problems need either.
        if xp is np:
            import scipy.special

            return getattr(scipy.special, name)(x)
        import jax.scipy.special

        return getattr(jax.scipy.special, name)(x)

    return evaluate


def _power(xp: Any, base: Array, exponent: Array) -> Array:
    # JAX multiplies for an integer exponent, which is faster and keeps derivatives finite at zero.
    whole = type(exponent) is float and exponent.is_integer() and abs(exponent) < 64
    return base ** int(exponent) if whole else base**exponent


_SAME_NAME = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "sqrt", "abs", "sign", "hypot", "where")
_OTHER_NAME = {
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "atan2": "arctan2",
    "min": "minimum",
    "max": "maximum",
    "re": "real",
    "im": "imag",
    "lt": "less",
    "le": "less_equal",
    "eq": "equal",
    "not": "logical_not",
}
OPERATIONS: dict[str, Callable[..., Array]] = {
    **{name: _named(name) for name in _SAME_NAME},
    **{op: _named(name) for op, name in _OTHER_NAME.items()},
    "add": lambda xp, a, b: a + b,
    "sub": lambda xp, a, b: a - b,
    "mul": lambda xp, a, b: a * b,
    "div": lambda xp, a, b: a / b,
    "region": lambda xp, inside: inside,
    "missing": lambda xp: np.nan,
    "neg": lambda xp, a: -a,
    "pow": _power,
    "complex": lambda xp, a, b: a + 1j * b,
    "sech": lambda xp, a: 1 / xp.cosh(a),
    "erf": _special("erf"),
    "erfc": _special("erfc"),
    "and": lambda xp, *args: reduce(xp.logical_and, args),
    "or": lambda xp, *args: reduce(xp.logical_or, args),
}


def run(xp: Any, steps: Iterable[Node], known: dict[Node, Array], dtype: Any = np.float64) -> dict[Node, Array]:
    """Add to `known` the value of each step. Constants stay Python floats, so that they never widen a dtype."""
    for node in steps:
        if node in known:
            continue
        if node.is_literal:
            known[node] = node.payload
            continue
        args = [known[arg] for arg in node.args]
        if node.op in ("call", "table"):
            known[node] = node.payload.evaluate(xp, args)
            if node.op == "table" and not node.degree:  # An unknown may stray past a table's end while it is trained.
                known[node] = np.where(node.payload.covers(args), known[node], np.nan)
            continue
        if node.op == "sum":
            known[node] = sum_over(args[0], node.payload)
            continue
        if node.op == "shape":
            x = np.stack(np.broadcast_arrays(*args), axis=-1)
            known[node] = node.payload.contains(x.reshape(-1, len(args))).reshape(x.shape[:-1])
            continue
        if node.op == "where" and node.args[1].is_literal and node.args[2].is_literal:
            args[1] = xp.asarray(args[1], dtype)
        known[node] = OPERATIONS[node.op](xp, *args)
    return known


def fold(op: str, values: Iterable[complex]) -> Any:
    """The operation on constants. Overflow and invalid arguments give inf and NaN, as they do on arrays."""
    with np.errstate(all="ignore"):
        return OPERATIONS[op](np, *(np.asarray(value) for value in values)).item()

"""The little that differs between NumPy and JAX.

Every numerical kernel takes its array library as `xp`. NumPy runs it at once; JAX compiles it first, which pays only
on long jobs. JAX is imported only then.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # of NumPy or of JAX
Library: TypeAlias = Any  # the module `numpy` or `jax.numpy`


def scan(
    xp: Library, body: Callable[..., tuple[Any, Any]], carry: Any, *inputs: Sequence[Any], reverse: bool = False
) -> tuple[Any, Any]:
    """Run `carry, output = body(carry, *items)` along the inputs. JAX compiles the body once, however long they are."""
    if xp is not np:
        from jax import lax

        return lax.scan(lambda state, items: body(state, *items), carry, inputs, reverse=reverse)
    count = len(inputs[0])
    outputs: list[Any] = [None] * count
    for index in reversed(range(count)) if reverse else range(count):
        carry, outputs[index] = body(carry, *(items[index] for items in inputs))
    return carry, outputs


def bind(kernel: Callable[..., Any], compiled: bool) -> Callable[..., Any]:
    """Turn `kernel(xp, *arrays)` into a function from NumPy arrays to NumPy arrays."""
    if not compiled:

        def interpreted(*arrays: Any) -> Any:
            # A wild trial step may overflow. The caller sees that in the result.
            with np.errstate(all="ignore"):
                return kernel(np, *arrays)

        return interpreted

    import jax

    jitted = jax.jit(lambda *arrays: kernel(jax.numpy, *arrays), compiler_options=_compiler_options())

    def run(*arrays: Any) -> Any:
        with jax.enable_x64(True), jax.default_matmul_precision("highest"):
            return jax.tree.map(np.asarray, jitted(*arrays))

    return run


@cache
def _compiler_options() -> dict[str, str]:
    """Keep small products away from YNNPACK, whose own threads make them up to five times slower beside ours."""
    import jax

    options = {"xla_cpu_experimental_ynn_fusion_type": ""}
    try:
        jax.jit(lambda: 0, compiler_options=options)()
    except jax.errors.JaxRuntimeError:  # this release of XLA has no such option
        return {}
    return options


def cast(arrays: Any, dtype: np.dtype, compiled: bool) -> Any:
    """Nested lists and tuples of arrays, in the precision and the library that a bound kernel takes."""
    if isinstance(arrays, list | tuple):
        items = [cast(item, dtype, compiled) for item in arrays]
        return getattr(arrays, "_make", type(arrays))(items)
    if np.issubdtype(arrays.dtype, np.inexact):
        with np.errstate(over="ignore"):
            arrays = arrays.astype(np.result_type(dtype, 1j) if np.iscomplexobj(arrays) else dtype, copy=False)
    if not compiled:
        return arrays

    import jax

    with jax.enable_x64(True):
        return jax.device_put(arrays)


def sum_of_squares(vector: np.ndarray) -> float:
    """Infinite if any entry is not finite, so that a NaN never compares as an improvement."""
    total = float(np.einsum("i,i->", vector, vector, dtype=float))
    return total if np.isfinite(total) else np.inf

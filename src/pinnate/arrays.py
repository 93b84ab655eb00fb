"""The little that differs between NumPy and JAX.

Every numerical kernel takes its array library as `xp`. NumPy runs it at once; JAX compiles it first, which pays only
on long jobs. JAX is imported only then.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any  # of NumPy or of JAX
Library: TypeAlias = Any  # the module `numpy` or `jax.numpy`

# JAX has another of its threads copy a larger argument of a callback, and on one core waits for that for ever.
CALLBACK_BYTES = 100_000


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

    run = on_device(kernel)
    return lambda *arrays: fetch(run(*arrays))


def on_device(kernel: Callable[..., Any], overwrites: int | None = None) -> Callable[..., Any]:
    """Compile `kernel(xp, *arrays)`. It runs where its arguments are, and leaves its results there.

    It may use the memory of the argument at the position `overwrites`. Products keep their full precision, where a GPU
    would round float32 to TF32.
    """
    import jax

    jitted = jax.jit(
        lambda *arrays: kernel(jax.numpy, *arrays), donate_argnums=overwrites, compiler_options=_compiler_options()
    )

    def run(*arrays: Any) -> Any:
        with jax.enable_x64(True), jax.default_matmul_precision("highest"):
            return jitted(*arrays)

    return run


@cache
def start_jax() -> list[str]:
    """Start JAX's back ends. Returns why any plugin failed, for which JAX would print a traceback."""
    import logging

    import jax

    failures, logger = [], logging.getLogger("jax._src.xla_bridge")

    def is_other(record: logging.LogRecord) -> bool:
        if record.exc_info:
            failures.append(str(record.exc_info[1]).strip().partition("\n")[0])
        return not record.exc_info

    logger.addFilter(is_other)
    with suppress(RuntimeError):  # whoever asks for a device is told
        jax.devices()
    logger.removeFilter(is_other)
    return failures


def put(arrays: Any, device: Any = None) -> Any:
    """Nested arrays on one of JAX's devices, or else on its CPU."""
    import jax

    start_jax()
    with jax.enable_x64(True):
        return jax.device_put(arrays, device or jax.local_devices(backend="cpu")[0])


def fetch(arrays: Any) -> Any:
    """Nested arrays as NumPy's."""
    import jax

    return jax.device_get(arrays)


def equal_share(count: int, most: int) -> int:
    """The size of the fewest equal parts, of `most` at most, that cover `count`."""
    return max(1, -(-count // max(1, -(-count // most))))


def through_numpy(function: Callable[[np.ndarray], np.ndarray], x: Array, outputs: int) -> Array:
    """From JAX, apply a NumPy function that maps each row of a matrix to so many `outputs`, along `x`'s last axis.

    Numbers cross as bytes, as JAX's own threads would round them to single precision.
    """
    import jax

    dtype, inputs = x.dtype, x.shape[-1]

    def on_host(raw: Array) -> np.ndarray:
        return function(np.ascontiguousarray(raw).view(dtype)[..., 0]).astype(dtype)[..., None].view(np.uint8)

    @jax.custom_batching.custom_vmap
    def call(x: Array) -> Array:
        count = x.size // inputs
        size = equal_share(count, max(CALLBACK_BYTES // (inputs * dtype.itemsize), 1))
        parts = -(-count // size)
        rows = x.reshape(count, inputs)[jax.numpy.minimum(jax.numpy.arange(parts * size), count - 1)]
        like = jax.ShapeDtypeStruct((size, outputs, dtype.itemsize), np.uint8)
        raw = jax.lax.bitcast_convert_type(rows.reshape(parts, size, inputs), np.uint8)
        values = jax.lax.bitcast_convert_type(jax.lax.map(partial(jax.pure_callback, on_host, like), raw), dtype)
        return values.reshape(parts * size, outputs)[:count].reshape(*x.shape[:-1], outputs)

    call.def_vmap(lambda _size, _batched, x: (call(x), True))
    return call(x)


@cache
def _compiler_options() -> dict[str, Any]:
    import jax

    wanted = {
        # YNNPACK's own threads make small products up to five times slower beside ours.
        "xla_cpu_experimental_ynn_fusion_type": "",
        # Timing candidate kernels takes longer than it saves, and which one wins would change the rounding.
        "xla_gpu_autotune_level": 0,
        "xla_gpu_enable_triton_gemm": False,
    }
    options = {}
    for name, value in wanted.items():
        with suppress(jax.errors.JaxRuntimeError):  # this release of XLA has no such option
            jax.jit(lambda x: x, compiler_options={name: value}).lower(put(0)).compile()
            options[name] = value
    return options


def cast(arrays: Any, dtype: np.dtype, compiled: bool, device: Any = None) -> Any:
    """Nested lists, tuples and dicts of arrays, in the precision and the library that a bound kernel takes."""
    if compiled:
        return put(cast(arrays, dtype, False), device)
    if isinstance(arrays, list | tuple):
        return getattr(arrays, "_make", type(arrays))([cast(item, dtype, False) for item in arrays])
    if isinstance(arrays, dict):
        return {key: cast(item, dtype, False) for key, item in arrays.items()}
    if isinstance(arrays, int | float) or arrays.dtype == dtype or arrays.dtype.kind not in "fc":
        return arrays
    with np.errstate(over="ignore"):
        return arrays.astype(np.result_type(dtype, 1j) if np.iscomplexobj(arrays) else dtype, copy=False)


def bytes_in(arrays: Any) -> int:
    items = arrays.values() if isinstance(arrays, dict) else arrays
    return sum(map(bytes_in, items)) if isinstance(arrays, list | tuple | dict) else getattr(arrays, "nbytes", 0)


def sum_of_squares(vector: np.ndarray) -> float:
    """Infinite if any entry is not finite, so that a NaN never compares as an improvement."""
    total = float(np.einsum("i,i->", vector, vector, dtype=float))
    return total if np.isfinite(total) else np.inf

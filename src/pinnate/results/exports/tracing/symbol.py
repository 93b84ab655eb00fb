"""An array that records what NumPy is asked to do with it."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from pinnate.results.exports.tracing.elementary import Value, apply
from pinnate.results.exports.tracing.graph import Graph, Untraceable


class Symbol(NDArrayOperatorsMixin):
    """The array as it is for ONE point; the program then runs on any number of them side by side.

    It holds an address in the graph for each entry, and for a complex entry two, as the parts of a complex number. So
    NumPy itself does all the indexing, assigning, stacking and reshaping, on the addresses.
    """

    def __init__(self, graph: Graph, addresses: Any) -> None:
        self.graph, self.addresses = graph, np.asarray(addresses)

    def _at(self, addresses: Any) -> "Symbol":
        return Symbol(self.graph, addresses)

    def _addresses_of(self, value: Any) -> Any:
        if isinstance(value, Symbol):
            return value.addresses
        if isinstance(value, list | tuple):
            return [self._addresses_of(item) for item in value]
        value = np.asarray(value)
        real = self.graph.constant(value.real)
        return real + 1j * self.graph.constant(value.imag) if np.iscomplexobj(value) else real

    def lifted(self, value: Any) -> "Symbol":
        """Numbers or symbols, or lists of them, as a symbol in the same graph."""
        return self._at(self._addresses_of(value))

    def entrywise(self, op: str, *operands: Any) -> "Symbol":
        return self._at(self.graph.entrywise(op, *(self.lifted(own).addresses for own in operands)))

    def pair(self, real: Any, imaginary: Any) -> "Symbol":
        return self._at(self.lifted(real).addresses + 1j * self.lifted(imaginary).addresses)

    def entries_of(self, table: np.ndarray) -> "Symbol":
        """A flat array's entries at these indices."""
        return self._at(self.graph.lookup(table, self.addresses))

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "ndim", "size", "dtype"):
            return getattr(self.addresses, name)
        if name in ("T", "real", "imag"):
            return self._at(getattr(self.addresses, name))
        if name in ("reshape", "transpose", "take", "repeat", "ravel", "copy", "swapaxes"):
            return lambda *args, **options: self._at(getattr(self.addresses, name)(*args, **options))
        if name in ("sum", "any", "all", "conjugate", "conj", "clip"):
            return lambda *args, **options: getattr(np, name)(self, *args, **options)
        raise AttributeError(name)

    def astype(self, dtype: Any, copy: bool = True) -> "Symbol":
        if np.dtype(dtype) not in (float, complex):
            self._refuse()
        return self._at(self.addresses.astype(dtype, copy=copy))

    def __len__(self) -> int:
        return len(self.addresses)

    def __iter__(self) -> Iterator["Symbol"]:
        return map(self._at, self.addresses)

    def __getitem__(self, key: Any) -> "Symbol":
        return self._at(self.addresses[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self.addresses[key] = self._addresses_of(value)

    def _refuse(self, *args: Any, **options: Any) -> NoReturn:
        raise Untraceable("it takes steps that depend on the points themselves")

    __array__ = __bool__ = __float__ = __index__ = _refuse

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any) -> Any:
        if method != "__call__" or options:
            self._refuse()
        if ufunc is np.matmul:
            result = _matmul(*map(self.lifted, inputs))
        else:
            result = apply(ufunc.__name__, *map(self.lifted, inputs))
        return _stored(result, out and out[0])

    def __array_function__(self, function: Any, types: Any, args: Any, options: dict[str, Any]) -> Any:
        name, out = function.__name__, options.pop("out", None)
        if name in _QUERIES:
            return function(*(arg.addresses if isinstance(arg, Symbol) else arg for arg in args))
        if name in _MOVES:
            result = self._at(function(self._addresses_of(args[0]), *args[1:], **options))
            return _stored(result, out) if result.dtype in (float, complex) else self._refuse()
        if name in _FILLS:
            stand_in = [np.zeros(args[0].shape, args[0].dtype)] if isinstance(args[0], Symbol) else args[:1]
            return self.lifted(getattr(np, name.replace("empty", "zeros"))(*stand_in, *args[1:], **options))
        if name == "broadcast_arrays":
            return [self._at(own) for own in np.broadcast_arrays(*self._addresses_of(args))]
        if name not in _FUNCTIONS:
            raise Untraceable(f"it uses NumPy's `{name}`")
        count, implementation = _FUNCTIONS[name]
        arrays = (arg if isinstance(arg, str) else self.lifted(arg) for arg in args[:count])
        return _stored(implementation(*arrays, *args[count:], **options), out)


def _stored(result: Value, out: Any) -> Value:
    if out is None:
        return result
    out[...] = result
    return out


def _contracted(matrix: np.ndarray, x: Value) -> Value:
    """A real matrix times the first axis of a symbol."""
    if np.iscomplexobj(x):
        return x.pair(_contracted(matrix, x.real), _contracted(matrix, x.imag))
    return Symbol(x.graph, x.graph.product(matrix, x.addresses))


def _matmul(a: Value, b: Value) -> Value:
    if b.ndim == 1 or a.ndim == 1:
        return _matmul(a, b[:, None])[..., 0] if b.ndim == 1 else _matmul(a[None], b)[..., 0, :]
    if a.ndim == 2 and a.dtype == float and (matrix := a.graph.values(a.addresses)) is not None:
        return np.moveaxis(_contracted(matrix, np.moveaxis(b, -2, 0)), 0, -2)
    if b.ndim == 2 and b.dtype == float and (matrix := b.graph.values(b.addresses)) is not None:
        return np.moveaxis(_contracted(matrix.T, np.moveaxis(a, -1, 0)), 0, -1)
    return _sum(a[..., None] * b[..., None, :, :], -2)


def _sum(x: Value, axis: Any = None, keepdims: bool = False) -> Value:
    axes = np.lib.array_utils.normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    rest = [1 if k in axes else size for k, size in enumerate(x.shape) if keepdims or k not in axes]
    terms = np.moveaxis(x, axes, range(len(axes))).reshape(-1, math.prod(rest))
    return (terms if len(terms) == 1 else _contracted(np.ones((1, len(terms))), terms)).reshape(rest)


def _einsum(subscripts: str, a: Value, b: Value) -> Value:
    given, kept = subscripts.split("->")
    labels = "".join(dict.fromkeys(kept + given.replace(",", "")))
    a, b = (
        x.transpose([own.index(k) for k in labels if k in own])[
            tuple(slice(None) if k in own else None for k in labels)
        ]
        for x, own in zip((a, b), given.split(","), strict=True)
    )
    return _sum(a * b, range(len(kept), len(labels)))


def _cumprod(x: Value, axis: int) -> Value:
    """In rounds that each double the factors of every entry."""
    x = np.moveaxis(x, axis, 0).copy()
    for doubling in range((len(x) - 1).bit_length()):
        x[2**doubling :] = x[2**doubling :] * x[: -(2**doubling)]
    return np.moveaxis(x, 0, axis)


def _where(test: Value, a: Value, b: Value) -> Value:
    if (known := test.graph.values(test.addresses)) is not None:
        return Symbol(test.graph, np.where(known, a.addresses, b.addresses))
    if np.iscomplexobj(a) or np.iscomplexobj(b):
        return test.pair(_where(test, a.real, b.real), _where(test, a.imag, b.imag))
    return test.entrywise("where", test, a, b)


def _clip(x: Value, low: Any, high: Any) -> Value:
    return np.where(x < low, low, np.where(x > high, high, x))


_QUERIES = {"shape", "ndim", "size", "iscomplexobj", "result_type"}
# These only rearrange the entries of their first argument.
_MOVES = {
    *("array", "asarray", "ascontiguousarray", "copy", "real", "imag", "reshape", "ravel", "transpose", "moveaxis"),
    *("stack", "column_stack", "concatenate", "vstack", "hstack", "take", "delete", "repeat", "tile", "broadcast_to"),
}
_FILLS = {kind + like for kind in ("zeros", "ones", "empty", "full") for like in ("", "_like")}
# Each with the number of its leading arguments that are arrays.
_FUNCTIONS: dict[str, tuple[int, Callable[..., Value]]] = {
    "where": (3, _where),
    "clip": (1, _clip),
    "sum": (1, _sum),
    "any": (1, lambda x, axis=None: _sum(x, axis) > 0),
    "all": (1, lambda x, axis=None: _sum(~x, axis) == 0),
    "cumprod": (1, _cumprod),
    "einsum": (3, _einsum),
}

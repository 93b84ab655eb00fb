"""Definitions that are Python functions. JAX is imported only when one is used."""

import inspect
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pinnate.errors import ProblemError
from pinnate.language import algebra
from pinnate.language.nodes import Node, constant, intern
from pinnate.language.operations import Array
from pinnate.language.source import shorten
from pinnate.language.tensors import Tensor, tensor

Layout = tuple[tuple[int, ...], bool]  # A shape, and whether the value is complex.


@dataclass(eq=False)
class PythonFunction:
    """A user's function of one point. In a saved problem `function` is None, and only the signature is left."""

    name: str
    parameters: tuple[str, ...]
    function: Callable[..., Any] | None
    result: Layout = ((), False)
    constants: list[float] | None = None  # The real parts of its result, if that never varies.
    _arguments: tuple[Layout, ...] = ()
    _compiled: dict["Call", Callable[..., Any]] = field(default_factory=dict)

    @classmethod
    def wrap(cls, name: str, function: Callable[..., Any], declared: Container[str]) -> "PythonFunction":
        try:
            signature = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            raise ProblemError(f"[define] {name}: this function has no signature. Wrap it: `lambda x: f(x)`.") from None
        named = [p for p in signature if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # A default is the user's own value, as in `lambda x, k=k: ...`, unless it is named after something declared.
        used = [p.name for p in named if p.default is p.empty or (p.name in declared and p.name != name)]
        if any(p.kind is p.POSITIONAL_ONLY for p in named):
            return cls(name, tuple(used), lambda **arguments: function(*arguments.values()))
        return cls(name, tuple(used), function)

    def apply(self, arguments: Sequence[Tensor]) -> Tensor:
        """The nodes of its result. Every input and output is split into real scalars."""
        self._arguments = tuple((a.shape, any(node.is_complex for node in a.flat)) for a in arguments)
        inputs = tuple(
            part(node)
            for argument, (_, is_complex) in zip(arguments, self._arguments, strict=True)
            for part in (algebra.re, algebra.im)[: 1 + is_complex]
            for node in argument.flat
        )
        if self.function is not None:
            self._trace(inputs)
        shape, is_complex = self.result
        size = math.prod(shape)
        parts = [
            constant(self.constants[i]) if self.constants else intern("call", inputs, Call(self, i))
            for i in range(size * (1 + is_complex))
        ]
        return tensor(list(map(algebra.pair, parts[:size], parts[size:])) if is_complex else parts, shape)

    def _trace(self, inputs: Sequence[Node]) -> None:
        import jax

        result = self._shape_of(self._call, "trace")
        if len(result.shape) > 2 or 0 in result.shape:
            raise ProblemError(f"[define] {self.name}: the function must return a scalar, a vector or a matrix.")
        self.result = (result.shape, result.dtype.kind == "c")
        if all(node.is_literal for node in inputs):
            with jax.enable_x64():
                self.constants = self.real_outputs(*(jax.numpy.asarray(node.payload) for node in inputs)).tolist()

    def _shape_of(self, function: Callable[..., Array], task: str) -> Any:
        import jax

        count = sum(math.prod(shape) * (1 + is_complex) for shape, is_complex in self._arguments)
        try:
            with jax.enable_x64():
                return jax.eval_shape(function, *[jax.ShapeDtypeStruct((), np.float64)] * count)
        except Exception as error:  # The user's code may raise anything.
            raise ProblemError(
                f"[define] {self.name}: JAX cannot {task} this function. Use `jax.numpy`, with `jnp.where` for `if`, "
                f"and return numbers. {type(error).__name__}: {shorten(str(error), 200)}"
            ) from error

    def _call(self, *inputs: Array) -> Array:
        import jax.numpy as jnp

        assert self.function is not None
        remaining = iter(inputs)
        arguments = {}
        for name, (shape, is_complex) in zip(self.parameters, self._arguments, strict=True):
            parts = [[next(remaining) for _ in range(math.prod(shape))] for _ in range(1 + is_complex)]
            real, imaginary = (jnp.stack(part).reshape(shape) for part in (parts[0], parts[-1]))
            arguments[name] = real + 1j * imaginary if is_complex else real
        return jnp.asarray(self.function(**arguments)) * 1.0

    def real_outputs(self, *inputs: Array) -> Array:
        import jax.numpy as jnp

        result = self._call(*inputs).ravel()
        return jnp.concatenate([result.real, result.imag]) if self.result[1] else result

    def compiled(self, call: "Call") -> Callable[..., Any]:
        if self.function is None:
            raise ProblemError(
                f"`{self.name}` was a Python function, which a saved problem cannot hold. Evaluate expressions that "
                "do not use it, or define it as text and solve again."
            )
        if call not in self._compiled:
            import jax

            def output(*inputs: Array) -> Array:
                return self.real_outputs(*inputs)[call.output]

            function: Callable[..., Any] = output
            for index in call.by:
                function = jax.jacfwd(function, index)
            if call.by:
                self._shape_of(function, "differentiate")
            self._compiled[call] = jax.jit(jax.numpy.vectorize(function))
        return self._compiled[call]


@dataclass(frozen=True)
class Call:
    """The payload of a "call" node: one real output, differentiated by some of the real inputs."""

    function: PythonFunction
    output: int
    by: tuple[int, ...] = ()

    def derivative(self, index: int) -> "Call":
        return replace(self, by=tuple(sorted((*self.by, index))))

    def evaluate(self, xp: Any, inputs: list[Array]) -> Array:
        compiled = self.function.compiled(self)
        dtype = xp.result_type(*inputs)
        if xp is not np:
            return compiled(*(xp.asarray(value, dtype) for value in inputs)).astype(dtype)
        import jax

        with jax.enable_x64():
            return np.asarray(compiled(*(np.asarray(value, np.float64) for value in inputs)), dtype)

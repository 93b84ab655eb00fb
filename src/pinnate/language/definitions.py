"""Definitions that are not text. Each names what it depends on, and makes its value from theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from pinnate.errors import ProblemError
from pinnate.language import algebra
from pinnate.language.callables import PythonFunction
from pinnate.language.lookup import Lookup
from pinnate.language.nodes import ZERO, intern
from pinnate.language.shapes import region
from pinnate.language.tensors import Tensor, each, kind, scalar
from pinnate.language.zones import by_zone, missing


def origin_of(name: str) -> str:
    """Where a definition was written. Those of regions are kept under that, which no expression can spell."""
    return name if name.startswith("[") else f"[define] {name}"


@dataclass(frozen=True)
class Tabulated:
    lookup: Lookup
    parameters: tuple[str, ...]

    def apply(self, arguments: Sequence[Tensor]) -> Tensor:
        for name, value in zip(self.parameters, arguments, strict=True):
            if value.ndim or algebra.im(value.item()) is not ZERO:
                raise ProblemError(f"{origin_of(self.lookup.name)}: `{name}` under `by` must be a real scalar.")
        return scalar(intern("table", tuple(algebra.re(value.item()) for value in arguments), self.lookup))


@dataclass(frozen=True)
class Regional:
    """A name that regions define. For each zone, `sources` has the definition that holds there, if one does."""

    name: str
    sources: tuple[str | None, ...]

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, self.sources)))

    def apply(self, arguments: Sequence[Tensor]) -> Tensor:
        values = dict(zip(self.parameters, arguments, strict=True))
        widest = max(values, key=lambda source: values[source].ndim)
        for source, value in values.items():
            is_zero = value.ndim == 0 and value.item() is ZERO
            if kind(value) == "a condition" or (value.shape != values[widest].shape and not is_zero):
                raise ProblemError(
                    f"{source}: this is {kind(value)}. `{self.name}` must be a value of one shape in every region, "
                    f"and {widest} is {kind(values[widest])}."
                )
        return each(by_zone, *(values[source] if source else scalar(missing(self.name)) for source in self.sources))


@dataclass(frozen=True)
class Extent:
    """A region's name, which stands for the part of the domain that it fills."""

    parameters: tuple[str]

    def apply(self, arguments: Sequence[Tensor]) -> Tensor:
        if kind(arguments[0]) != "a condition":
            raise ProblemError(f"{self.parameters[0]}: this must be a shape, or an inequality such as `y < 0.5`.")
        return scalar(region(arguments[0].item()))


Definition: TypeAlias = str | PythonFunction | Tabulated | Regional | Extent

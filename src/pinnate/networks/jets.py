"""Truncated Taylor polynomials in several variables, which carry a value and its derivatives through a network.

A jet is a list with one Taylor coefficient, ∂ᵅf / α!, for each stream α. An entry is an array or a Python number, so
that known zeros and ones cost nothing.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeAlias

Orders: TypeAlias = tuple[int, ...]  # how often to differentiate by each coordinate
Jet: TypeAlias = list[Any]


NUMBERS = int, float


def times(a: Any, b: Any) -> Any:
    if isinstance(b, NUMBERS):
        a, b = b, a
    if isinstance(a, NUMBERS) and a in (0, 1):
        return b if a else 0
    return a * b


def total(entries: Iterable[Any]) -> Any:
    result = None
    for entry in entries:
        if not isinstance(entry, NUMBERS) or entry:
            result = entry if result is None else result + entry
    return 0 if result is None else result


def add(*jets: Jet) -> Jet:
    return [total(entries) for entries in zip(*jets, strict=True)]


@dataclass(frozen=True)
class Streams:
    """The derivatives that travel together: those that are wanted, and all the lower ones that they need."""

    orders: tuple[Orders, ...]  # by rising total order; the first is the value itself

    @staticmethod
    def covering(wanted: Iterable[Orders]) -> "Streams":
        return _covering(frozenset(wanted))

    @staticmethod
    def value_only(dimensions: int) -> "Streams":
        return Streams.covering([(0,) * dimensions])

    def __len__(self) -> int:
        return len(self.orders)

    @cached_property
    def order(self) -> int:
        return sum(self.orders[-1])

    @cached_property
    def index(self) -> dict[Orders, int]:
        return {orders: position for position, orders in enumerate(self.orders)}

    @cached_property
    def factorials(self) -> tuple[int, ...]:
        """What turns each Taylor coefficient into a derivative."""
        return tuple(math.prod(map(math.factorial, orders)) for orders in self.orders)

    @cached_property
    def splits(self) -> tuple[tuple[tuple[int, int], ...], ...]:
        """For each stream, the pairs of streams whose orders add up to its own."""
        return tuple(
            tuple(
                (self.index[part], self.index[tuple(a - b for a, b in zip(orders, part, strict=True))])
                for part in _below(orders)
            )
            for orders in self.orders
        )

    def constant(self, value: Any) -> Jet:
        return [value] + [0] * (len(self) - 1)

    def multiply(self, a: Jet, b: Jet) -> Jet:
        return [total(times(a[i], b[j]) for i, j in pairs) for pairs in self.splits]

    def multiply_transposed(self, a: Jet, cotangent: Jet) -> Jet:
        """The adjoint of `b -> multiply(a, b)`."""
        result: Jet = [0] * len(self)
        for entry, pairs in zip(cotangent, self.splits, strict=True):
            for i, j in pairs:
                result[j] = total((result[j], times(a[i], entry)))
        return result

    def powers(self, jet: Jet) -> list[Jet]:
        """The powers 0, 1, ..., `order` of a jet less its value. Higher ones vanish."""
        increment = [0, *jet[1:]]
        powers = [self.constant(1)]
        for _ in range(self.order):
            powers.append(self.multiply(powers[-1], increment))
        return powers

    def compose(self, series: Sequence[Any], powers: list[Jet]) -> Jet:
        """The jet of f(h), from the Taylor coefficients of f at the value of h and from `powers(h)`."""
        return [total(times(series[k], power[s]) for k, power in enumerate(powers)) for s in range(len(self))]


def _below(orders: Orders) -> Iterable[Orders]:
    return itertools.product(*(range(order + 1) for order in orders))


@cache
def _covering(wanted: frozenset[Orders]) -> Streams:
    closure = {part for orders in wanted for part in _below(orders)}
    return Streams(tuple(sorted(closure, key=lambda orders: (sum(orders), orders[::-1]))))

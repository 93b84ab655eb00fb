"""Runs a layer rule on jets.

A rule acts on each neuron alone, so to first order its output moves by Σ (∂rule/∂input) · δinput, where the product is
that of jets. Those slopes, which are jets too, are all that back-propagation and tangents need.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeAlias

from pinnate.arrays import Array, Library
from pinnate.networks.jets import Jet, Streams, add, times, total
from pinnate.networks.replay import Recorder, Replay
from pinnate.networks.rules import Functions, Rule

Slopes: TypeAlias = dict[int, Jet]  # by the input's position among the rule's arguments
Expansion: TypeAlias = Callable[[Array, int], list[Any]]  # a function's Taylor coefficients at a value, up to an order


def apply_rule(
    xp: Library, rule: Rule, activation: str, streams: Streams, inputs: Sequence[Jet], with_slopes: bool
) -> tuple[Jet, Slopes]:
    """The jet that `rule` puts out for the jets `(q, h, ...)`, and its slope for each input that it uses."""
    replay, sources = _recorded(rule, activation, streams, len(inputs), with_slopes)
    jet, *slopes = _split(replay(xp, [entry for jet in inputs for entry in jet]), streams)
    return jet, dict(zip(sources, slopes, strict=True))


def _split(entries: list[Any], streams: Streams) -> list[Jet]:
    return [entries[start : start + len(streams)] for start in range(0, len(entries), len(streams))]


@lru_cache(maxsize=256)
def _recorded(rule: Rule, activation: str, streams: Streams, count: int, with_slopes: bool) -> tuple[Replay, list[int]]:
    """The arithmetic for the jet and then for each slope, and the inputs that have one."""
    xp: Library = Recorder(count * len(streams))
    inputs = _split(xp.inputs, streams)
    layer = _Layer(streams, inputs, with_slopes, Streams.covering([(streams.order + with_slopes,)]))
    functions = Functions(
        tanh=lambda value: value.apply(partial(_tanh_series, xp)),
        sin=lambda value: value.apply(partial(sine_series, xp)),
        activation_name=activation,
    )
    variables = [
        _Series(layer, k, [jet[0], 1, *[0] * len(layer.line)][: len(layer.line)]) for k, jet in enumerate(inputs)
    ]
    output = rule(functions, *variables).mixed()
    return xp.replay([entry for jet in (output.jet, *output.slopes.values()) for entry in jet]), list(output.slopes)


def _tanh_series(xp: Library, h: Array, order: int) -> list[Any]:
    series = [xp.tanh(h)]
    for k in range(order):  # y' = 1 - y², coefficient by coefficient; the square's terms come in equal pairs
        pairs = total(series[j] * series[k - j] for j in range((k + 1) // 2))
        middle = 0 if k % 2 else series[k // 2] * series[k // 2]
        series.append(1 - middle if k == 0 else total((times(pairs, -2 / (k + 1)), times(middle, -1 / (k + 1)))))
    return series


def sine_series(xp: Library, h: Array, order: int) -> list[Any]:
    cycle = [xp.sin(h), xp.cos(h) if order else 0]
    return [times(cycle[k % 2], (-1) ** (k // 2) / math.factorial(k)) for k in range(order + 1)]


def _differentiate(series: Sequence[Any]) -> list[Any]:
    return [times(entry, k) for k, entry in enumerate(series) if k]


@dataclass(frozen=True)
class _Layer:
    streams: Streams
    inputs: Sequence[Jet]
    with_slopes: bool
    line: Streams  # those of a Taylor series in one variable


class _Value:
    """The arithmetic that a rule may use."""

    def mixed(self) -> "_Mixed":
        raise NotImplementedError

    def __add__(self, other: Any) -> "_Value":
        raise NotImplementedError

    def __mul__(self, other: Any) -> "_Value":
        raise NotImplementedError

    def __radd__(self, other: float) -> "_Value":
        return self + other

    def __rmul__(self, other: float) -> "_Value":
        return self * other

    def __neg__(self) -> "_Value":
        return self * -1

    def __sub__(self, other: Any) -> "_Value":
        return self + -other

    def __rsub__(self, other: float) -> "_Value":
        return -self + other

    def __truediv__(self, other: float) -> "_Value":
        return self * (1 / other)

    def __pow__(self, exponent: int) -> "_Value":
        if not isinstance(exponent, int) or exponent < 1:
            raise TypeError(f"A layer rule can only take whole positive powers, not {exponent!r}.")
        return self if exponent == 1 else self * self ** (exponent - 1)


@dataclass(frozen=True)
class _Series(_Value):
    """A function of one input, as a Taylor series in it. `σ(h) + h²` stays one, and meets the streams only once."""

    layer: _Layer
    source: int
    series: Jet

    def _with(self, series: Jet) -> "_Series":
        return _Series(self.layer, self.source, series)

    def _alike(self, other: Any) -> Jet | None:
        if not isinstance(other, _Value):
            return self.layer.line.constant(other)
        return other.series if isinstance(other, _Series) and other.source == self.source else None

    def __add__(self, other: Any) -> _Value:
        series = self._alike(other)
        return self.mixed() + other if series is None else self._with(add(self.series, series))

    def __mul__(self, other: Any) -> _Value:
        series = self._alike(other)
        return self.mixed() * other if series is None else self._with(self.layer.line.multiply(self.series, series))

    def apply(self, expansion: Expansion) -> _Value:
        line = self.layer.line
        return self._with(line.compose(expansion(self.series[0], line.order), line.powers(self.series)))

    def mixed(self) -> "_Mixed":
        streams = self.layer.streams
        powers = streams.powers(self.layer.inputs[self.source])
        slopes = {self.source: streams.compose(_differentiate(self.series), powers)} if self.layer.with_slopes else {}
        return _Mixed(self.layer, streams.compose(self.series, powers), slopes)


@dataclass(frozen=True)
class _Mixed(_Value):
    """A function of several inputs: its jet, and its slope for each."""

    layer: _Layer
    jet: Jet
    slopes: Slopes

    def mixed(self) -> "_Mixed":
        return self

    def _lift(self, other: Any) -> "_Mixed":
        return (
            other.mixed() if isinstance(other, _Value) else _Mixed(self.layer, self.layer.streams.constant(other), {})
        )

    def _chained(self, factor: Jet) -> Slopes:
        return {source: self.layer.streams.multiply(factor, slope) for source, slope in self.slopes.items()}

    def __add__(self, other: Any) -> _Value:
        other = self._lift(other)
        return _Mixed(self.layer, add(self.jet, other.jet), _merge(self.slopes, other.slopes))

    def __mul__(self, other: Any) -> _Value:
        other = self._lift(other)
        product = self.layer.streams.multiply(self.jet, other.jet)
        return _Mixed(self.layer, product, _merge(self._chained(other.jet), other._chained(self.jet)))

    def apply(self, expansion: Expansion) -> _Value:
        streams = self.layer.streams
        series, powers = expansion(self.jet[0], streams.order + 1), streams.powers(self.jet)
        slopes = self._chained(streams.compose(_differentiate(series), powers))
        return _Mixed(self.layer, streams.compose(series, powers), slopes)


def _merge(a: Slopes, b: Slopes) -> Slopes:
    return {source: add(*(side[source] for side in (a, b) if source in side)) for source in sorted({*a, *b})}

"""A stack of layers over one flat vector of weights."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from pinnate.arrays import Array, Library, scan
from pinnate.networks.jets import Jet, Streams
from pinnate.networks.layer import Layer, points_first, points_last
from pinnate.networks.rules import NETWORKS, Functions, plain

Pullback: TypeAlias = Callable[
    [Array, bool], list[Array]
]  # (cotangent, per point?) -> the weights' cotangent in pieces


def _linear(f: Functions, q: Any, h: Any) -> Any:
    return h


@dataclass(frozen=True)
class _Run:
    """A pattern of layers that repeats. Its kernel is compiled once, so depth adds no compile time."""

    pattern: tuple[Layer, ...]
    repeats: int
    start: int

    @property
    def stop(self) -> int:
        return self.start + self.repeats * sum(layer.size for layer in self.pattern)

    def blocks(self, weights: Array) -> Array:
        return weights[self.start : self.stop].reshape(self.repeats, -1)

    def split(self, block: Array) -> Iterator[tuple[Layer, Array]]:
        return split_weights(self.pattern, block)

    def repeat(self, xp: Library, body: Callable[..., Any], carry: Any, *inputs: Any, reverse: bool = False) -> Any:
        # A single pass may change the width, which a compiled loop does not allow.
        return scan(xp if self.repeats > 1 else np, body, carry, *inputs, reverse=reverse)


def split_weights(layers: tuple[Layer, ...], weights: Array) -> Iterator[tuple[Layer, Array]]:
    """Each layer with its part of the flat weights."""
    stops = itertools.accumulate(layer.size for layer in layers)
    return ((layer, weights[stop - layer.size : stop]) for layer, stop in zip(layers, stops, strict=True))


@dataclass(frozen=True)
class Network:
    """An architecture and its sizes. Jets go in and out as arrays of shape (streams, points, features)."""

    name: str
    inputs: int
    outputs: int
    depth: int
    width: int
    activation: str = "tanh"
    skip_every: int = 2

    @cached_property
    def layers(self) -> tuple[Layer, ...]:
        """The hidden layers, with the extra term on layers 1, 1 + skip_every, ..., and then the output layer."""
        special = Layer(NETWORKS[self.name], self.activation, self.width, self.width)
        ordinary = replace(special, rule=plain)
        first = replace(ordinary if special.carries_input else special, fan_in=self.inputs)
        rest = (ordinary if k % self.skip_every else special for k in range(1, self.depth))
        return first, *rest, Layer(_linear, self.activation, self.width, self.outputs)

    @cached_property
    def size(self) -> int:
        return sum(layer.size for layer in self.layers)

    @cached_property
    def _runs(self) -> tuple[_Run, ...]:
        layers, period = self.layers, self.skip_every
        repeats = (self.depth - 1) // period
        runs = [_Run(layers[:1], 1, 0)]
        if repeats:
            runs.append(_Run(layers[1 : 1 + period], repeats, runs[-1].stop))
        return *runs, _Run(layers[1 + repeats * period :], 1, runs[-1].stop)

    def matrices(self, weights: np.ndarray) -> list[np.ndarray]:
        """Views of each layer's weights, of shape (pre-activations, fan_in + 1, fan_out), with the bias last."""
        return [layer.matrices(part) for layer, part in split_weights(self.layers, weights)]

    def glorot(self, rng: np.random.Generator) -> np.ndarray:
        """Glorot uniform weights and zero biases."""
        weights = np.zeros(self.size)
        for layer, matrices in zip(self.layers, self.matrices(weights), strict=True):
            bound = np.sqrt(6 / (layer.fan_in + layer.fan_out))
            matrices[:, :-1] = rng.uniform(-bound, bound, matrices[:, :-1].shape)
        return weights

    def _forward(self, xp: Library, weights: Array, q: Array, streams: Streams, taped: bool) -> tuple[Array, list[Any]]:
        jet, tapes = points_last(q), []
        for run in self._runs:

            def body(q: Jet, block: Array, run: _Run = run) -> tuple[Jet, list[Any]]:
                tape = []
                for layer, part in run.split(block):
                    q, entry = layer.forward(xp, part, q, streams, taped)
                    tape.append(entry)
                return q, tape

            jet, tape = run.repeat(xp, body, jet, run.blocks(weights))
            tapes.append(tape)
        return points_first(xp, jet), tapes

    def jets(self, xp: Library, weights: Array, q: Array, streams: Streams) -> Array:
        return self._forward(xp, weights, q, streams, taped=False)[0]

    def linearise(self, xp: Library, weights: Array, q: Array, streams: Streams) -> tuple[Array, Pullback]:
        """The jets, and the map from their cotangent to Jacobian rows or to a gradient."""
        jets, tapes = self._forward(xp, weights, q, streams, taped=True)

        def pullback(cotangent: Array, per_point: bool) -> list[Array]:
            pieces: list[Array] = []
            pulled = points_last(cotangent)
            for run, tape in zip(self._runs[::-1], tapes[::-1], strict=True):

                def body(cotangent: Jet, block: Array, tape: list[Any], run: _Run = run) -> tuple[Jet, list[Array]]:
                    pieces: list[Array] = []
                    for (layer, part), entry in reversed(list(zip(run.split(block), tape, strict=True))):
                        cotangent, own = layer.backward(xp, part, entry, cotangent, streams, per_point)
                        pieces = own + pieces
                    return cotangent, pieces

                pulled, found = run.repeat(xp, body, pulled, run.blocks(weights), tape, reverse=True)
                pieces = _in_order(xp, found) + pieces
            return pieces

        return jets, pullback


def _in_order(xp: Library, found: list[Any]) -> list[Array]:
    """A run's pieces in the order of the weights. A compiled loop returns each piece stacked over its passes."""
    if isinstance(found[0], list):
        return [piece for pieces in found for piece in pieces]
    passes = xp.moveaxis(xp.concatenate(found, axis=-1), 0, -2)
    return [passes.reshape(*passes.shape[:-2], -1)]

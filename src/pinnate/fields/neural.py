"""A network as a field, and the linear field that its weights' directions span."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.fields.field import Field, fed_by
from pinnate.networks import Inputs, Jet, Layer, Network, Pullback, Streams, points_first, points_last, split_weights


@dataclass(frozen=True, eq=False)
class NetworkField(Field):
    """`offset + network(inputs(x)) @ spread`, where `spread` gives each output its component and its scale."""

    network: Network
    inputs: Inputs
    offset: np.ndarray  # (components,)
    spread: np.ndarray  # (outputs, components)
    weights: np.ndarray

    @property
    def breadth(self) -> int:
        return self.network.width

    @property
    def feeds(self) -> np.ndarray:
        return fed_by(self.spread)

    @property
    def form(self) -> Hashable:
        return super().form, self.network.layers

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        return self.inputs.jets(x, streams)

    def _physical(self, outputs: Array) -> Array:
        offset = np.zeros((len(outputs), 1, len(self.offset)), outputs.dtype)
        offset[0] = self.offset
        return mix(outputs, self.spread) + offset

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        return self._physical(self.network.jets(xp, weights, prepared, streams))

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        outputs, pull = self.network.linearise(xp, weights, prepared, streams)
        return self._physical(outputs), lambda cotangent, per_point: pull(mix(cotangent, self.spread.T), per_point)

    def enlarged(self, network: Network, inputs: Inputs, donor: np.ndarray) -> "NetworkField":
        """The same function with more neurons or inputs. New neurons take `donor`'s weights, and feed no old one."""
        weights = donor.copy()
        for wide, narrow in zip(network.matrices(weights), self.network.matrices(self.weights), strict=True):
            fan_in, fan_out = narrow.shape[1] - 1, narrow.shape[2]
            wide[:, :fan_in, :fan_out] = narrow[:, :-1]
            wide[:, fan_in:-1, :fan_out] = 0
            wide[:, -1, :fan_out] = narrow[:, -1]
        return replace(self, network=network, inputs=inputs, weights=weights)

    def tangent(self, most: int) -> "TangentField":
        """The tangent features of as many of the last layers as have `most` weights, and of the last one at least."""
        sizes = list(itertools.accumulate(layer.size for layer in reversed(self.network.layers)))
        count = max(1, sum(size <= most for size in sizes))
        return TangentField(self, len(sizes) - count, np.zeros(sizes[count - 1]))


@dataclass(frozen=True, eq=False)
class TangentField(Field):
    """The first-order change of a network when the weights from layer `first` on move by `weights`.

    Its basis functions are sharp wherever the network is. The move is too large to be made in the network itself.
    """

    origin: NetworkField
    first: int
    weights: np.ndarray

    @property
    def breadth(self) -> int:
        return self.origin.breadth

    @property
    def feeds(self) -> np.ndarray:
        return fed_by(self.origin.spread)

    @property
    def form(self) -> Hashable:
        return self.origin.form, self.origin.weights.tobytes(), self.first

    def plus(self, other: Field) -> Field | None:
        alike = isinstance(other, TangentField) and other.origin is self.origin and other.first == self.first
        return self.with_weights(self.weights + other.weights) if alike else None

    @property
    def _layers(self) -> list[tuple[Layer, np.ndarray]]:
        return list(split_weights(self.origin.network.layers, self.origin.weights))

    def prepare(self, x: np.ndarray, streams: Streams) -> Any:
        """The tape of each layer that moves."""
        q, tapes = points_last(self.origin.prepare(x, streams)), []
        for index, (layer, own) in enumerate(self._layers):
            q, tape = layer.forward(np, own, q, streams, taped=index >= self.first)
            tapes.append(tape)
        return tapes[self.first :]

    def jets(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> Array:
        return self.linearise(xp, weights, prepared, streams)[0]

    def linearise(self, xp: Library, weights: Array, prepared: Any, streams: Streams) -> tuple[Array, Pullback]:
        dq: Jet = []
        passes = []
        moves = split_weights(self.origin.network.layers[self.first :], weights)
        for (layer, own), (_, move), tape in zip(self._layers[self.first :], moves, prepared, strict=True):
            dq = layer.tangent(xp, own, tape, move, dq, streams)
            passes.append((layer, own, tape))

        def pullback(cotangent: Array, per_point: bool) -> list[Array]:
            pieces: list[Array] = []
            pulled = points_last(mix(cotangent, self.origin.spread.T))
            for layer, own, tape in reversed(passes):
                pulled, found = layer.backward(xp, own, tape, pulled, streams, per_point)
                pieces = found + pieces
            return pieces

        return mix(points_first(xp, dq), self.origin.spread), pullback


def mix(jets: Array, matrix: np.ndarray) -> Array:
    """`jets @ matrix` as one product, in the jets' precision."""
    if len(matrix) == 1:
        return jets * matrix[0].astype(jets.dtype)
    return (jets.reshape(-1, len(matrix)) @ matrix.astype(jets.dtype)).reshape(*jets.shape[:-1], -1)

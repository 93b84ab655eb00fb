"""One layer: its jets, their tangent, and back-propagation through it."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.networks.jets import NUMBERS, Jet, Streams, add, total
from pinnate.networks.rules import Rule
from pinnate.networks.taylor import Slopes, apply_rule

Tape: TypeAlias = tuple[Jet, Slopes]  # the layer's input, and its rule's slopes


@dataclass(frozen=True)
class Layer:
    """A jet has one array of shape (neurons, points) for each stream. With the points last, products of 50 neurons
    fill the processor's vectors, and run 1.6 times as fast.

    The flat weights hold one matrix of shape (fan_in + 1, fan_out) for each pre-activation, with the bias last.
    """

    rule: Rule
    activation: str
    fan_in: int
    fan_out: int

    @cached_property
    def maps(self) -> int:
        """How many pre-activations the rule takes."""
        return len(inspect.signature(self.rule).parameters) - 2

    @cached_property
    def size(self) -> int:
        return self.maps * (self.fan_in + 1) * self.fan_out

    @cached_property
    def carries_input(self) -> bool:
        """Whether the rule uses `q` itself, which takes equal widths."""
        inputs = [[np.zeros(1)]] * (self.maps + 1)
        return 0 in apply_rule(np, self.rule, self.activation, Streams.value_only(1), inputs, True)[1]

    def matrices(self, weights: Array) -> Array:
        return weights.reshape(self.maps, self.fan_in + 1, self.fan_out)

    def _pre_activations(self, weights: Array, q: Jet, with_bias: bool = True) -> list[Jet]:
        jets = []
        for matrix in self.matrices(weights):
            value, *rest = (matrix[:-1].T @ entry for entry in q)
            jets.append([value + matrix[-1][:, None] if with_bias else value, *rest])
        return jets

    def forward(self, xp: Library, weights: Array, q: Jet, streams: Streams, taped: bool) -> tuple[Jet, Tape]:
        inputs = [q, *self._pre_activations(weights, q)]
        jet, slopes = apply_rule(xp, self.rule, self.activation, streams, inputs, taped)
        return _filled(xp, jet, inputs[1][0]), (q if taped else [], slopes)

    def tangent(self, xp: Library, weights: Array, tape: Tape, move: Array, dq: Jet, streams: Streams) -> Jet:
        """The output's first-order change when the weights change by `move`, and the input by `dq`, if any."""
        q, slopes = tape
        moved = self._pre_activations(move, q)
        if dq:
            moved = list(map(add, moved, self._pre_activations(weights, dq, False)))
        changes = [dq or streams.constant(0), *moved]
        change = add(*(streams.multiply(slope, changes[source]) for source, slope in slopes.items()))
        return _filled(xp, change, changes[1][0])

    def backward(
        self, xp: Library, weights: Array, tape: Tape, cotangent: Jet, streams: Streams, per_point: bool
    ) -> tuple[Jet, list[Array]]:
        """The input's cotangent, and the weights' in pieces: a row for each point, or their sum."""
        q, slopes = tape
        pulled = {source: streams.multiply_transposed(slope, cotangent) for source, slope in slopes.items()}
        to_input, pieces = pulled.get(0, streams.constant(0)), []
        for source, matrix in enumerate(self.matrices(weights), start=1):
            h = _filled(xp, pulled.get(source, streams.constant(0)), cotangent[0])
            to_input = add(to_input, [matrix[:-1] @ entry for entry in h])
            if per_point:
                outer = points_first(xp, q).transpose(1, 2, 0) @ points_first(xp, h).transpose(1, 0, 2)
                pieces += [outer.reshape(len(outer), -1), h[0].T]
            else:
                pieces += [total(a @ b.T for a, b in zip(q, h, strict=True)).ravel(), h[0].sum(axis=1)]
        return to_input, pieces


def _filled(xp: Library, jet: Jet, like: Array) -> Jet:
    """A jet with its plain numbers filled out to the shape of `like`."""
    return [xp.full_like(like, entry) if isinstance(entry, NUMBERS) else entry for entry in jet]


def points_last(jets: Array) -> Jet:
    """From the shape (streams, points, neurons) to a layer's own."""
    return [stream.T for stream in jets]


def points_first(xp: Library, jet: Jet) -> Array:
    # `asarray` lays the result out in this order, where `stack` would keep that of its arguments.
    entries = [entry.T for entry in jet]
    return np.asarray(entries, like=jet[0]) if xp is np else xp.asarray(entries)

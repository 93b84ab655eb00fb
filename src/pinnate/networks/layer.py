"""One layer: its jets, their tangent, and back-propagation through it."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from pinnate.arrays import Array, Library
from pinnate.networks.jets import Jet, Streams, add, is_number
from pinnate.networks.rules import Rule
from pinnate.networks.taylor import Slopes, apply_rule

Tape: TypeAlias = tuple[Array, Slopes]  # the layer's input, and its rule's slopes


@dataclass(frozen=True)
class Layer:
    """Jets go in and out as arrays of shape (streams, points, neurons).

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
        return 0 in apply_rule(np, self.rule, self.activation, Streams.covering([(0,)]), inputs, True)[1]

    def matrices(self, weights: Array) -> Array:
        return weights.reshape(self.maps, self.fan_in + 1, self.fan_out)

    def _pre_activations(self, weights: Array, q: Array, with_bias: bool = True) -> list[Jet]:
        jets = []
        for matrix in self.matrices(weights):
            value, *rest = (q.reshape(-1, self.fan_in) @ matrix[:-1]).reshape(len(q), -1, self.fan_out)
            jets.append([value + matrix[-1] if with_bias else value, *rest])
        return jets

    def forward(self, xp: Library, weights: Array, q: Array, streams: Streams, taped: bool) -> tuple[Array, Tape]:
        inputs = [list(q), *self._pre_activations(weights, q)]
        jet, slopes = apply_rule(xp, self.rule, self.activation, streams, inputs, taped)
        return stack(xp, jet, inputs[1][0]), (q if taped else None, slopes)

    def tangent(self, xp: Library, weights: Array, tape: Tape, move: Array, dq: Array, streams: Streams) -> Array:
        """The output's first-order change when the weights change by `move` and the input by `dq`."""
        q, slopes = tape
        through_weights, through_input = self._pre_activations(move, q), self._pre_activations(weights, dq, False)
        changes = [list(dq), *map(add, through_weights, through_input)]
        change = add(*(streams.multiply(slope, changes[source]) for source, slope in slopes.items()))
        return stack(xp, change, changes[1][0])

    def backward(
        self, xp: Library, weights: Array, tape: Tape, cotangent: Array, streams: Streams, per_point: bool
    ) -> tuple[Array, list[Array]]:
        """The input's cotangent, and the weights' in pieces: a row for each point, or their sum."""
        q, slopes = tape
        pulled = {
            source: stack(xp, streams.multiply_transposed(slope, list(cotangent)), cotangent[0])
            for source, slope in slopes.items()
        }
        to_input, pieces = pulled.get(0), []
        for source, matrix in enumerate(self.matrices(weights), start=1):
            h = pulled[source] if source in pulled else xp.zeros_like(cotangent)
            flat = h.reshape(-1, self.fan_out)
            through = (flat @ matrix[:-1].T).reshape(q.shape)
            to_input = through if to_input is None else to_input + through
            if per_point:
                pieces += [(q.transpose(1, 2, 0) @ h.transpose(1, 0, 2)).reshape(q.shape[1], -1), h[0]]
            else:
                pieces += [(q.reshape(-1, self.fan_in).T @ flat).ravel(), h[0].sum(axis=0)]
        return to_input, pieces


def stack(xp: Library, jet: Jet, like: Array) -> Array:
    """A jet as one array, with its plain numbers filled out to the shape of `like`."""
    full = [xp.zeros_like(like) if is_number(entry, 0) else entry for entry in jet]
    return xp.concatenate([e if np.shape(e) == like.shape else xp.full_like(like, e) for e in full]).reshape(
        len(jet), *like.shape
    )

"""The networks that training starts from, and the wider ones that it may move to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pinnate.fields import Constants, Field, LocalField, NetworkField, Sum
from pinnate.networks import Decay, Feature, Inputs, Network
from pinnate.problem import Problem
from pinnate.solver.enrichment import local_fields
from pinnate.solver.plan import Plan
from pinnate.solver.scales import Enrichment, Scales

TRAINED_LOCALS = 2.1, 200  # the level of the singular functions, and the most for each unknown


def first_field(problem: Problem, plan: Plan, scales: Scales, rng: np.random.Generator) -> Sum:
    """One network for each zone and set of coordinates; then any singular functions, and any constants."""
    parts: list[Field] = []
    for axes, zone in dict.fromkeys((c.axes, c.zone) for c in problem.components if c.axes):
        own = np.array([(c.axes, c.zone) == (axes, zone) for c in problem.components])
        coordinates, extent = [problem.coordinates[axis] for axis in axes], problem.home(int(own.argmax())).extent
        ranges = [
            (c.low, c.high) if c.periodic else (-1, 1) if plan.raw else extent[:, axis].tolist()
            for axis, c in zip(axes, coordinates, strict=True)
        ]
        low, high = zip(*ranges, strict=True)
        inputs = _adding(Inputs(axes, low, high, tuple(c.periodic for c in coordinates)), scales.features)
        # An unknown of fewer coordinates is a simpler function, and so is each piece of one in many zones.
        share = (len(axes) / len(problem.coordinates)) ** 0.7 / (
            len(problem.partition) ** 0.2 if zone is not None else 1
        )
        width = max(round(plan.width * share), 6) if plan.may_widen and not plan.raw else plan.width
        network = Network(
            plan.network, len(inputs), int(own.sum()), plan.depth, width, plan.activation, plan.skip_every
        )
        if plan.raw:
            parts.append(NetworkField(network, inputs, np.zeros(len(own)), np.eye(len(own))[own], network.glorot(rng)))
        else:
            weights = _spread_weights(network, rng)
            network.matrices(weights)[-1] *= scales.evenness[own]
            parts.append(NetworkField(network, inputs, scales.offset * own, np.diag(scales.scale)[own], weights))
    return Sum((*parts, *trained_locals(scales, scales.enrichments), *constants_field(scales, scales.offset)))


def _adding(inputs: Inputs, features: Sequence[Feature]) -> Inputs:
    ranges = {axis: ends for axis, *ends in zip(inputs.axes, inputs.low, inputs.high, strict=True)}
    return replace(inputs, features=(*inputs.features, *(own for own in features if _concerns(own, ranges))))


def _concerns(feature: Feature, ranges: Mapping[int, Sequence[float]]) -> bool:
    """Whether a network over these ranges has the feature's axes; and for a layer, whether that decays into them."""
    if isinstance(feature, Decay) and feature.axis in ranges:
        return bool(feature.position == ranges[feature.axis][feature.thickness < 0])
    return feature.core.keys() <= ranges.keys()


def trained_locals(scales: Scales, enrichments: Sequence[Enrichment]) -> list[LocalField]:
    return local_fields(scales, enrichments, *TRAINED_LOCALS)


def constants_field(scales: Scales, offset: np.ndarray) -> list[Constants]:
    """One field for all the constants, if there are any."""
    own = np.array([not component.axes for component in scales.problem.components])
    return [Constants(offset * own, np.diag(scales.scale)[own], np.zeros(own.sum()))] if own.any() else []


def _spread_weights(network: Network, rng: np.random.Generator) -> np.ndarray:
    """Glorot weights, with the first neurons spread over the domain and not all through its centre."""
    weights = network.glorot(rng)
    first, *_, last = network.matrices(weights)
    first[:, -1] = rng.uniform(-0.5, 0.5, first[:, -1].shape)
    last *= 0.5
    return weights


def networks_of(field: Sum) -> list[NetworkField]:
    return [part for part in field.parts if isinstance(part, NetworkField)]


def widened(field: Sum, factor: float, rng: np.random.Generator) -> Sum:
    """The same function, on networks with so many times the neurons."""
    parts = []
    for part in field.parts:
        if isinstance(part, NetworkField):
            wider = replace(part.network, width=round(factor * part.network.width))
            part = part.enlarged(wider, part.inputs, _spread_weights(wider, rng))
        parts.append(part)
    return Sum(tuple(parts))


def with_inputs(field: Sum, features: Sequence[Feature]) -> Sum:
    """The same function, on networks that see these features too."""
    parts = []
    for part in field.parts:
        if isinstance(part, NetworkField):
            inputs = _adding(part.inputs, features)
            network = replace(part.network, inputs=len(inputs))
            part = part.enlarged(network, inputs, np.zeros(network.size))
        parts.append(part)
    return Sum(tuple(parts))

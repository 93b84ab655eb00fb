"""The networks that training starts from, and the wider ones that it may move to."""

from dataclasses import replace

import numpy as np

from pinnate.fields import NetworkField, Sum
from pinnate.networks import Inputs, Network
from pinnate.problem import Problem
from pinnate.solver.plan import Plan
from pinnate.solver.scales import Scales


def first_field(problem: Problem, plan: Plan, scales: Scales, rng: np.random.Generator) -> Sum:
    """One network for each set of coordinates that some unknowns depend on."""
    parts = []
    for axes in dict.fromkeys(component.axes for component in problem.components):
        own = np.array([component.axes == axes for component in problem.components])
        coordinates = [problem.coordinates[axis] for axis in axes]
        low, high = zip(*((c.low, c.high) if c.periodic or not plan.raw else (-1, 1) for c in coordinates), strict=True)
        features = tuple(feature for feature in scales.features if feature.core.keys() <= set(axes))
        inputs = Inputs(axes, low, high, tuple(c.periodic for c in coordinates), features)
        network = Network(
            plan.network, len(inputs), int(own.sum()), plan.depth, plan.width, plan.activation, plan.skip_every
        )
        if plan.raw:
            parts.append(NetworkField(network, inputs, np.zeros(len(own)), np.eye(len(own))[own], network.glorot(rng)))
        else:
            weights = _spread_weights(network, rng)
            parts.append(NetworkField(network, inputs, scales.offset * own, np.diag(scales.scale)[own], weights))
    return Sum(tuple(parts))


def _spread_weights(network: Network, rng: np.random.Generator) -> np.ndarray:
    """Glorot weights, with the first neurons spread over the domain and not all through its centre."""
    weights = network.glorot(rng)
    first, *_, last = network.matrices(weights)
    first[:, -1] = rng.uniform(-0.5, 0.5, first[:, -1].shape)
    last *= 0.5
    return weights


def networks_of(field: Sum) -> list[NetworkField]:
    return [part for part in field.parts if isinstance(part, NetworkField)]


def widened(field: Sum, width: int, rng: np.random.Generator) -> Sum:
    """The same function, on networks with more neurons."""
    parts = [
        part.widened(width, _spread_weights(replace(part.network, width=width), rng)) for part in networks_of(field)
    ]
    return Sum(tuple(parts))

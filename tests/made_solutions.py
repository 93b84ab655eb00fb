"""Solutions that need no training: polynomials on any problem, and random weights in every kind of field."""

from functools import cache

import numpy as np

from pinnate import Problem, Solution
from pinnate.fields import (
    Cavity,
    Constants,
    LocalField,
    Logarithm,
    LogModes,
    Modes,
    NetworkField,
    Poles,
    SpectralField,
    Stairs,
    Sum,
    Wedge,
    Windows,
)
from pinnate.networks import Block, Corner, Decay, Front, Inputs, Network, Onset, Ramp, Rim, Root, Soak, Spot


def solution_of(problem, field):
    errors = dict.fromkeys(problem.unknowns, 1e-7)
    return Solution(problem, field, "converged", "A message.", errors, [], 1.0, problem.settings)


def unchecked(**keys):
    """A problem whose equations do not matter."""
    keys = {"unknowns": ["u"]} | keys
    return Problem(equations=[f"{name} = 0" for name in keys["unknowns"]], **keys)


def linear_solution(problem, *rows):
    """Each component is its row's first number, plus the others times the coordinates. One row serves for all."""
    rows, count = np.array(rows * len(problem.components) if len(rows) == 1 else rows, float), len(problem.coordinates)
    modes = tuple(Modes(axis, c.low, c.high, False) for axis, c in enumerate(problem.coordinates))
    low, high = np.transpose([(c.low, c.high) for c in problem.coordinates])
    weights = np.column_stack([rows[:, 0] + rows[:, 1:] @ (low + high) / 2, rows[:, 1:] * (high - low) / 2])
    parts = [
        SpectralField(modes, np.eye(count + 1, count, -1, int), spread[None], own)
        for spread, own in zip(np.eye(len(rows)), weights, strict=True)
    ]
    return solution_of(problem, Sum(tuple(parts)))


@cache
def two_materials():
    """On a plate with a hole: u = 1 + x + 2y in the insert, and 10 - x elsewhere."""
    problem = Problem(
        unknowns=["u"],
        equations=["div(k*grad(u)) = 0", "u = x on boundary"],
        shape="rectangle(0, 0, 2, 1) - disk(1.5, 0.5, 0.25)",
        define={"k": 1},
        regions={"insert": {"inside": "disk(0.5, 0.5, 0.3)", "k": 5}},
    )
    return linear_solution(problem, [1, 1, 2], [10, -1, 0])


def _network(rng, inputs):
    network = Network("sqr-resnet", len(inputs), 1, 2, 4)
    return NetworkField(network, inputs, rng.normal(size=1), rng.normal(size=(1, 1)), rng.normal(size=network.size) / 3)


def _local(rng, chart, count, modes=()):
    degrees = np.column_stack([np.arange(count), rng.integers(0, 3, (count, len(modes)))])
    return LocalField(modes, degrees, np.ones((1, 1)), rng.normal(size=count), chart)


@cache
def every_kind():
    """By name, solutions for u(x, y, z, t) on the unit cube, which between them hold each kind that can be saved."""
    rng = np.random.default_rng(0)
    problem = unchecked(domain=dict.fromkeys("xyzt", [0, 1]))
    ranges = (0, 1, 2, 3), (0.0,) * 4, (1.0,) * 4, (False, False, True, False)
    features = {
        "onset": [Onset(3, 0.0, 1.0, 0, at, 0.4, 1.0, *kind) for at, kind in ((0.0, (1, False)), (0.4, (0, True)))],
        "corner": [Corner((0, 1), (0.5, -0.01), (1.0, 1.0), power) for power in (0.5, 1.0)],
        "layers": [Decay(0, 1.0, -0.01), Ramp(1, 0.3, 1.0, 2), Ramp(0, 0.3, 1.0, 1, 0.2)],
        "cycles": [
            Onset(2, 0.3, -1.0, 0, 0.0, 0.4, 1.0, 1, False, -1.0, 1 / 3),
            Ramp(2, 0.3, 0.5, 2, 0.0, 1.0),
            Corner((2, 1), (0.3, -0.01), (1.0, 1.0), 1.0, 1.0, True),
        ],
        "fronts": [Front(Ramp(0, 0.31, 1.0, 1, 0.0, period), 3, 0.1, -1.7) for period in (0.0, 2.0)],
        "roots": [Root(0, 0.0, 1.0, 2.3), Root(1, 1.01, -1.0, 1 / 3)],
        "blocks": [Block((0, 1), ((0.3, 0.4, 1.0), (0.7, 0.4, -1.0)), (1.0, 2.0), order) for order in (2, 4)],
        "round": [
            Rim((0, 1), (0.5, 0.5), (0.3, 0.3), ((1.0, 0, 0), (0, -1.0, 0), (0, 0, -1.0)), 2),
            Soak(3, 0.0, 1.0, (0, 1), (0.5, 0.5), 0.8, 0.5, ((1.0, 0, 0), (0, -1.0, 0), (0, 0, -1.0))),
            Spot((0, 2), (0.4, 0.6), (0.1, 0.1), (0.0, 1.0), 10.0),
        ],
    }
    fields = {name: _network(rng, Inputs(*ranges, tuple(own))) for name, own in features.items()}
    plain, time = _network(rng, Inputs(*ranges)), (Modes(3, 0.0, 1.0, False),)
    tangent = plain.tangent(30)
    modes = tuple(Modes(axis, 0.0, 1.0, axis == 2) for axis in range(4))
    spectral = SpectralField(modes, rng.integers(0, 7, (20, 4)), np.ones((1, 1)), rng.normal(size=20))
    constant = Constants(np.array([0.3]), np.array([[2.0]]), np.array([0.7]))
    fields["corrections"] = Sum(
        (plain, tangent.with_weights(rng.normal(size=len(tangent.weights))), spectral, constant)
    )
    decades = SpectralField(
        (LogModes(0, 0.01, 1.0, False),), np.arange(5)[:, None], np.ones((1, 1)), rng.normal(size=5)
    )
    fields["decades"] = Sum((_network(rng, Inputs(*ranges, (Logarithm(0, 0.01, 1.0),))), decades))
    fields["windows"] = Windows(3, (0.25, 0.5, 0.875), (plain, spectral, Sum((plain, constant))))
    flat, solid = (
        ((0, 1), (-0.1, -0.2), ((0.6, 0.8), (-0.8, 0.6))),
        ((0, 1, 2), (-0.5,) * 3, tuple(map(tuple, np.eye(3)))),
    )
    exponents = ((0.6, 0.0), (1.3, 0.4))
    charts = {
        "wedge": Wedge(*flat, exponents, 1, 0.8),
        "edge": Wedge(*solid, exponents, -1, 1.2, 1),
        "hole": Cavity(*flat, 2.0, False),
        "ball": Cavity(*solid, 3.0, True),
    }
    fields |= {name: _local(rng, chart, 30, time) for name, chart in charts.items()}
    poles = [Poles((0, 1, 2)[:d], rng.uniform(1.2, 2, (3, d)), np.full(3, 0.3), 1) for d in (2, 3)]
    fields["poles"] = Sum(tuple(_local(rng, own, len(own)) for own in poles))
    stairs = [Stairs((0,), np.array([0.2, 0.25, 0.7]), np.array([0.3, 0.05, 0.01]), 1.0, k) for k in (0, 2)]
    fields["stairs"] = Sum(tuple(_local(rng, own, len(own)) for own in stairs))
    return {name: solution_of(problem, field) for name, field in fields.items()}


def points_in(problem, count=60):
    """Random points in the ranges and a little beyond, and points of a coarse grid, which fall on faces and edges."""
    rng = np.random.default_rng(1)
    units = {c: np.r_[rng.uniform(-0.03, 1.03, count), rng.integers(0, 9, count) / 8] for c in problem.coordinates}
    return {c.name: c.low + c.length * unit for c, unit in units.items()}


def assert_same(got, expected, tolerance=1e-10):
    """NaN in the same places, and elsewhere equal relative to the typical size, or to their own if that is larger."""
    finite = np.abs(expected[np.isfinite(expected)])
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance * np.quantile(finite, 0.9), strict=True)

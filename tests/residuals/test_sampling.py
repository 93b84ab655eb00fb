"""However the points are spread, their volumes must give the same integrals."""

import numpy as np
import pytest

from pinnate import Problem
from pinnate.residuals import Focus, draw

PROBLEM = Problem(unknowns=["u"], equations=["lap(u) = 1", "u = 0 on boundary"], domain={"x": [0, 1], "y": [0, 1]})
SQUARE, EDGES = (equation.place for equation in PROBLEM.equations)
MEANS = {SQUARE: (np.e - 1) / 3, EDGES: (0 + (np.e - 1) + 1 / 3 + np.e / 3) / 4}  # of exp(x) y²


def mean(sample):
    x, y = sample.points.x.T
    return sample.volume @ (np.exp(x) * y**2)


def near_front(sample):
    return np.abs(sample.points.x[:, 0] - 0.3) < 0.02


@pytest.mark.parametrize("grading", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("place", [SQUARE, EDGES], ids=["square", "edges"])
def test_volumes_integrate_with_and_without_a_focus(place, grading):
    rng = np.random.default_rng(0)
    even = draw(place, 4000, rng, [grading] * 2)
    focused = draw(place, 4000, rng, [grading] * 2, Focus(even, near_front(even) + 1e-3))
    for sample in (even, focused):
        assert abs(len(sample) - 4000) <= 4 and place.contains(sample.points.x).all()
        assert sample.volume.min() >= 0 and sample.volume.sum() == pytest.approx(1)
        assert mean(sample) == pytest.approx(MEANS[place], rel=5e-3)
    assert near_front(focused).sum() > 5 * near_front(even).sum()
    assert focused.volume @ near_front(focused) == pytest.approx(0.04 if place is SQUARE else 0.02, rel=0.1)


@pytest.mark.parametrize("need", [0.0, np.nan, np.inf])
def test_a_focus_that_says_nothing_is_ignored(need):
    rng = np.random.default_rng(0)
    earlier = draw(SQUARE, 500, rng, [0.5, 0.5])
    sample = draw(SQUARE, 2000, rng, [0.5, 0.5], Focus(earlier, np.full(len(earlier), need)))
    assert mean(sample) == pytest.approx(MEANS[SQUARE], rel=5e-3)


def test_normals_point_outward():
    points = draw(EDGES, 40, np.random.default_rng(0), [0.5, 0.5]).points
    np.testing.assert_array_equal(points.normal, (points.x == 1) * 1.0 - (points.x == 0))


def test_many_dimensions_integrate_too():
    domain = {f"x{k}": [0, 2] for k in range(10)}
    cube = Problem(unknowns=["u"], equations=["u = x0"], domain=domain).domain.interior
    sample = draw(cube, 4000, np.random.default_rng(0), [0.0] * 10)
    assert sample.volume @ sample.points.x.sum(axis=1) ** 2 == pytest.approx(100 + 10 / 3, rel=5e-3)

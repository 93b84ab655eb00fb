"""Each primitive against its formulas, and the refusal of degenerate ones."""

import numpy as np
import pytest
import shapely
from scipy.special import ellipe

from pinnate.errors import ProblemError
from pinnate.shapes import Ball, Cuboid, Cylinder, Difference, Disk, Ellipse, Level, Polygon, Rectangle, Union
from pinnate.shapes.pairs import components, meets, overlapping


def ellipsoid(*radii):
    def function(x):
        return ((x / radii) ** 2).sum(axis=1) - 1, 2 * x / np.square(radii)

    return Level(function, np.outer([-1.1, 1.2], radii), radii)


MEASURES = [
    (Rectangle(3, 1, 1, 2), 2, 6),
    (Disk(1, 2, 3), 9 * np.pi, 6 * np.pi),
    (Ellipse(1, 2, 2, 1), 2 * np.pi, 8 * ellipe(0.75)),
    (Polygon(((0, 0), (0, 3), (4, 0), (0, 0))), 6, 12),
    (ellipsoid(2, 1), 2 * np.pi, 8 * ellipe(0.75)),
    (Cuboid(0, 2, 0, 1, 0, 3), 6, 22),
    (Ball(1, 2, 3, 2), 32 * np.pi / 3, 16 * np.pi),
    (Cylinder((1, 1, 1), (2, 3, 3), 0.5), 0.75 * np.pi, 3.5 * np.pi),
    (ellipsoid(2, 2, 2), 32 * np.pi / 3, 16 * np.pi),
]


@pytest.mark.parametrize(("solid", "volume", "area"), MEASURES)
def test_faces_enclose_the_volume_with_outward_normals(solid, volume, area):
    found = np.zeros(2)
    for face in solid.faces:
        unit, weights = face.rule(40)
        x, normal, density = face.map(unit)
        found += weights * density @ np.stack([(x * normal).sum(axis=1) / solid.dimension, np.ones(len(x))], axis=1)
        assert solid.contains(x - 1e-9 * normal).all() and not solid.contains(x + 1e-9 * normal).any()
        on, outward = solid.touches(x, 1e-11)
        assert on.all() and np.abs(outward - normal).max() < 1e-7
        assert not solid.touches(x + 1e-9 * normal, 1e-11)[0].any()
    assert found == pytest.approx([volume, area], rel=1e-6)


@pytest.mark.parametrize("solid", [solid for solid, *_ in MEASURES])
def test_an_odd_number_of_crossings_lies_ahead_of_a_point_inside(solid):
    x = np.random.default_rng(0).uniform(*solid.bounds, (200, solid.dimension))
    for axis in range(solid.dimension):
        line, position = solid.crossings(x, axis)
        assert np.array_equal(np.bincount(line[position > x[line, axis]], minlength=200) % 2, solid.contains(x))


def test_the_same_shape_written_another_way_is_equal():
    assert {Rectangle(0, 0, 1, 2)} == {Rectangle(1.0, 0, 0, 2)} != {Rectangle(0, 0, 2, 1)}
    assert {Polygon(((0, 0), (1, 0), (0, 1)))} == {Polygon(((0, 1), (1, 0), (0.5, 0), (0, 0), (0, 1)))}
    assert {Cylinder((0, 0, 0), (0, 1, 0), 1)} == {Cylinder((0, 1, 0), (0, 0, 0), 1)}


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: Disk(0, 0, 0), "radius of a disk must be positive"),
        (lambda: Ball(0, 0, 0, -1), "must be positive, but it is -1"),
        (lambda: Ellipse(0, 0, 1, 0), "half-axis"),
        (lambda: Disk(0, np.nan, 1), "finite"),
        (lambda: Rectangle(0, 0, 0, 1), "no area"),
        (lambda: Cuboid(0, 0, 1, 1, 1, 1), "no volume"),
        (lambda: Cylinder((0, 0, 1), (0, 0, 1), 1), "no length"),
        (lambda: Polygon(((0, 0), (1, 1), (0, 0))), "three different"),
        (lambda: Polygon(((0, 0), (1, 1), (3, 3))), "no area"),
        (
            lambda: Polygon(((0, 0), (1, 1), (1, 0), (0, 1))),
            r"crosses itself.*\(0, 0\) to \(1, 1\).*\(1, 0\) to \(0, 1\)",
        ),
        (lambda: Polygon(((0, 0), (2, 0), (2, 2), (1, 0), (0, 2))), "crosses itself"),
        (lambda: Polygon(((0, 0), (2, 0), (1, 0), (1, 1))), r"doubles back at \(2, 0\)"),
        (lambda: Union(Disk(0, 0, 1), Ball(0, 0, 0, 1)), "two dimensions"),
        (lambda: Difference(Ball(0, 0, 0, 1), Disk(0, 0, 1)), "two dimensions"),
    ],
)
def test_refusal(make, says):
    with pytest.raises(ProblemError, match=says):
        make()


def test_a_jagged_polygon_has_few_faces_and_the_inside_that_shapely_finds():
    generator = np.random.default_rng(0)
    angle = np.linspace(0, 2 * np.pi, 3000, endpoint=False)
    ring = generator.uniform(0.9, 1, (3000, 1)) * np.stack([np.cos(angle), np.sin(angle)], axis=1)
    x = generator.uniform(-1, 1, (3000, 2))
    assert len(Polygon(ring).faces) == 1
    assert np.array_equal(Polygon(ring).contains(x), shapely.contains_xy(shapely.Polygon(ring), *x.T))


def test_a_union_of_many_parts_misses_none():
    generator = np.random.default_rng(0)
    disks, x = [Disk(*generator.random(2), 0.03) for _ in range(200)], generator.random((3000, 2))
    assert np.array_equal(Union(*disks).contains(x), np.any([disk.contains(x) for disk in disks], axis=0))


def test_the_tree_finds_every_pair_of_boxes_that_meet():
    generator = np.random.default_rng(0)
    a, b = (generator.random((n, 1, 3)) + generator.random((n, 1, 3)) * [[0], [0.1]] for n in (300, 700))
    assert set(zip(*overlapping(a, b, 0.01), strict=True)) == set(map(tuple, np.argwhere(meets(a[:, None], b, 0.01))))
    assert components(6, np.array([5, 1, 3]), np.array([3, 5, 4])).tolist() == [0, 1, 2, 1, 1, 1]

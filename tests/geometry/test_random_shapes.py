"""Sampling, inside tests, normals and measures, held against each other on random combinations of shapes."""

import numpy as np
import pytest
import shapely
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from pinnate.errors import ProblemError
from pinnate.language.limits import Budget
from pinnate.shapes import Ball, Cuboid, Cylinder, Difference, Disk, Ellipse, Intersection, Polygon, Rectangle, Union
from tests.domains import axes, domain, draw, measure, place

COMBINATIONS = {"union": Union, "difference": Difference, "intersection": Intersection}
# Numbers on a coarse grid make faces flush, circles tangent and corners meet.
position = st.integers(-1, 9).map(lambda k: k / 8) | st.integers(1, 99).map(lambda k: k / 101)
radius = st.sampled_from([0.125, 0.25, 0.375, 0.5, 0.31, 0.001])
frames = st.sampled_from([(1.0, 0.0), (1e-6, 0.0), (1e6, -3e6), (0.3, 100.1)])


def trees(leaves, most):
    leaf = st.one_of(leaves)
    combined = st.recursive(
        leaf, lambda inner: st.tuples(st.sampled_from(list(COMBINATIONS)), inner, inner), max_leaves=most
    )
    return combined | st.tuples(st.just("difference"), st.just(("whole",)), combined)


def points(dimension):
    return st.tuples(*[position] * dimension)


def corners(dimension):
    return st.tuples(points(dimension), points(dimension)).filter(lambda p: np.all(np.subtract(*p)))


def is_triangle(vertices):
    return shapely.Polygon(vertices).area > 1e-3


planar = trees(
    [
        st.tuples(st.just("block"), corners(2)),
        st.tuples(st.just("round"), points(2), radius),
        st.tuples(st.just("ellipse"), points(2), st.tuples(radius, radius).filter(lambda r: min(r) > 0.1)),
        st.tuples(st.just("polygon"), st.tuples(*[points(2)] * 3).filter(is_triangle)),
    ],
    5,
)
spatial = trees(
    [
        st.tuples(st.just("block"), corners(3)),
        st.tuples(st.just("round"), points(3), radius),
        st.tuples(st.just("cylinder"), st.tuples(points(3), points(3)).filter(lambda p: p[0] != p[1]), radius),
        st.tuples(st.just("cylinder"), points(2).map(lambda p: ((*p, 0), (*p, 1))), radius),
    ],
    3,
)


def solid(tree, dimension, scale, offset):
    def moved(x):
        return np.multiply(x, scale) + offset

    match tree:
        case ("whole",):
            return solid(("block", ((0,) * dimension, (1,) * dimension)), dimension, scale, offset)
        case ("block", ends):
            return (Rectangle if dimension == 2 else Cuboid)(*moved(ends).ravel())
        case ("round", centre, r):
            return (Disk if dimension == 2 else Ball)(*moved(centre), r * scale)
        case ("ellipse", centre, radii):
            return Ellipse(*moved(centre), *np.multiply(radii, scale))
        case ("polygon", vertices):
            return Polygon(moved(vertices))
        case ("cylinder", ends, r):
            return Cylinder(*moved(ends), r * scale)
    return COMBINATIONS[tree[0]](*(solid(part, dimension, scale, offset) for part in tree[1:]))


def drawing(tree):
    match tree:
        case ("whole",):
            return shapely.box(0, 0, 1, 1)
        case ("block", ends):
            return shapely.box(*np.min(ends, axis=0), *np.max(ends, axis=0))
        case ("round" | "ellipse", centre, radii):
            angle = np.linspace(0, 2 * np.pi, 4096, endpoint=False)
            return shapely.Polygon(centre + np.multiply(radii, np.stack([np.cos(angle), np.sin(angle)], axis=1)))
        case ("polygon", vertices):
            return shapely.Polygon(vertices)
    return areal(getattr(shapely, tree[0])(drawing(tree[1]), drawing(tree[2]), grid_size=2**-30))


def areal(geometry):
    return shapely.MultiPolygon([part for part in shapely.get_parts(shapely.get_parts(geometry)) if part.area > 1e-14])


def built(tree, dimension, frame, timed):
    scale, offset = frame
    ranges = dict.fromkeys("xyz"[:dimension], (offset, offset + scale))
    coordinates = axes(x=ranges.pop("x"), t=(0, 7), **ranges) if timed else axes(**ranges)
    whole = domain(coordinates, s=solid(tree, dimension, scale, offset))
    try:
        return whole if whole.interior else None
    except ProblemError:
        return None


def check_agreement(whole, frame, order, tolerance):
    scale, offset = frame
    space = [axis for axis, c in enumerate(whole.coordinates) if c.is_space]
    boundary = place(whole, "boundary")
    x, normal, share = draw(boundary)
    assert boundary.contains(x).all() and whole.contains(x).all()
    step = 1e-7 * scale * normal
    assert share @ (whole.interior.contains(x - step) & ~whole.contains(x + step)) > 0.99
    assert share @ (np.abs(whole.normal(x) - normal).max(axis=1) < 1e-5) > 0.99
    assert (x >= whole.extent[0] - 1e-8 * scale).all() and (x <= whole.extent[1] + 1e-8 * scale).all()

    # The divergence theorem, for the field that is exp(a · x) along every axis.
    rates = np.array([1.3, -0.7, 0.9])[: len(space)]
    inner, _, volume = whole.rule(whole.interior, order)
    outer, outward, area = whole.rule(boundary, order)
    inside, on = (np.exp((points[:, space] - offset) / scale @ rates) for points in (inner, outer))
    flux = (area * on) @ outward[:, space]
    assert flux == pytest.approx(volume @ inside * rates / scale, abs=tolerance * area @ on)
    assert whole.contains(inner[:: 1 + len(inner) // 5000]).all() and (volume > 0).all()
    assert share @ x[:, space] == pytest.approx(area @ outer[:, space] / area.sum(), abs=0.08 * scale)
    assert whole.uncovered([boundary]) == []
    assert whole.interior.contains(whole.near_boundary(50, np.random.default_rng(0))).all()


@settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate], max_examples=120)
@given(planar, frames, st.booleans())
def test_plane_shapes_agree_with_themselves_and_with_shapely(tree, frame, timed):
    expected, whole = drawing(("intersection", tree, ("whole",))), built(tree, 2, frame, timed)
    if whole is None:
        assert expected.area < 1e-9
        return
    assert measure(whole, whole.interior) / frame[0] ** 2 == pytest.approx(expected.area, abs=3e-6)
    assert measure(whole, place(whole, "boundary")) / frame[0] == pytest.approx(expected.length, abs=1e-4)
    assert all(patch.mask is None and patch.fill == 1 for patch in place(whole, "boundary").patches)
    check_agreement(whole, frame, 48, 1e-8)


@settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate], max_examples=20)
@given(spatial, frames, st.booleans())
def test_solids_agree_with_themselves(tree, frame, timed):
    whole = built(tree, 3, frame, timed)
    x = np.random.default_rng(0).random((20000, 3))
    expected = solid(tree, 3, 1, 0).contains(x).mean()
    if whole is None:
        assert expected == 0
        return
    assert measure(whole, whole.interior, 12) / frame[0] ** 3 == pytest.approx(expected, abs=0.015)
    check_agreement(whole, frame, 12, 3e-4)


@settings(derandomize=True, deadline=None, database=None, phases=[Phase.generate], max_examples=50)
@given(planar, planar)
def test_two_zones_share_out_the_domain_and_its_boundary(outer, region):
    whole = built(outer, 2, (1, 0), False)
    if whole is None:
        return
    solids = {"s": solid(outer, 2, 1, 0), "r": solid(region, 2, 1, 0)}
    a, b = (domain(whole.coordinates, text, **solids) for text in ("s and r", "s and not r"))
    assert whole.overlap(a, b) is None

    def size(where):
        return 0 if where is None else measure(whole, where, 48)

    boundary, interface = place(whole, "boundary"), whole.between(a, b, None, Budget())
    for part in (whole.interior, boundary):
        assert size(whole.within(part, a)) + size(whole.within(part, b)) == pytest.approx(size(part), abs=1e-7)
    expected = drawing(("intersection", ("intersection", outer, ("whole",)), region))
    assert size(whole.within(boundary, a)) + size(interface) == pytest.approx(expected.length, abs=1e-4)
    if interface:
        x, normal, share = draw(interface, 50)
        assert share @ (a.interior.contains(x - 1e-7 * normal) & b.interior.contains(x + 1e-7 * normal)) > 0.99

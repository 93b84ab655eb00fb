"""Places on shapes, against their exact sizes."""

from dataclasses import replace

import numpy as np
import pytest
from numpy import pi

from pinnate.errors import ProblemError
from pinnate.geometry import Domain, solid_of
from pinnate.shapes import Ball, Cuboid, Cylinder, Disk, HalfSpace, Level, Polygon, Rectangle, Union
from tests.domains import axes, condition, domain, draw, measure, place

SQUARE, CUBE = axes(x=(0, 1), y=(0, 1)), axes(x=(0, 1), y=(0, 1), z=(0, 1))
PLATE = {"hole": Disk(0.3, 0.3, 0.1), "notch": Rectangle(0.5, 0.5, 1, 1), "inset": Disk(0.5, 0, 0.125)}
BLOCK = {
    "bore": Cylinder((0.5, 0.5, 0), (0.5, 0.5, 1), 0.25),
    "dent": Ball(0, 0, 0, 0.3),
    "speck": Ball(0.2, 0.8, 1, 1e-4),
}
plate = domain(SQUARE, "not hole and not notch", **PLATE)
timed = domain(axes(t=(0, 2), x=(0, 1), k=(1, 3), y=(0, 1), parameters="k"), "not hole and not notch", **PLATE)
block = domain(CUBE, "not bore and not dent", **BLOCK)


@pytest.mark.parametrize(
    ("text", "size", "patches", "normals"),
    [
        ("boundary", 4 + 0.2 * pi, 7, True),
        ("on(notch)", 1, 2, True),
        ("on(hole)", 0.2 * pi, 1, True),
        ("on(inset)", pi / 8, 1, True),
        ("boundary and not on(notch)", 3 + 0.2 * pi, 5, True),
        ("boundary and y > 0.3", 2.4 + 0.1 * pi, 6, True),
        ("boundary and x == 0.5", 0.5, 1, True),
        ("x == 1", 0.5, 1, True),
        ("x == 0.3", 0.8, 2, False),
        ("x == 0.5", 1, 2, False),
        ("x + y == 0.6", 0.6 * 2**0.5 - 0.2, 2, False),
        ("x**2 + y**2 == 0.01", 0.05 * pi, 1, False),
        ("x == 0 and y == 0", 1, 1, False),
        ("on(hole) and x == 0.3", 2, 2, True),
        ("boundary and y == 0.25 and x > 0.5", 1, 1, True),
        ("inset", pi / 128, 1, False),
        ("not inset", 0.75 - 0.01 * pi - pi / 128, 1, False),
        ("y < 0.1 + 0.05*sin(6.283185307179586*x)", 0.1, 1, False),
    ],
)
@pytest.mark.parametrize("whole", [plate, timed])
def test_places_on_a_plate(whole, text, size, patches, normals):
    found = place(whole, text, **PLATE)
    assert measure(whole, found) == pytest.approx(size, rel=1e-9)
    assert (len(found.patches), all(patch.has_normal for patch in found.patches)) == (patches, normals)
    x = found.sample(200)[0]
    assert 140 < len(x) < 260 and found.contains(x).all() and whole.contains(x).all()


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("boundary", 6 - pi / 8 + pi / 2 - 0.0225 * pi),
        ("on(bore)", pi / 2),
        ("on(dent)", 0.045 * pi),
        ("on(bore) and abs(z - 0.6) < 1e-4", 1e-4 * pi),
        ("on(speck)", 2e-8 * pi),
        ("boundary and speck", 1e-8 * pi),
        ("z == 0", 1 - pi / 16 - 0.0225 * pi),
        ("x == 0.5", 0.5),
        ("x == y", 2**0.5 - 0.5 - 0.0225 * pi),
        ("x == 0 and y == 0", 0.7),
        ("x == 1 and y == 1 and z == 1", 1),
        ("on(bore) and x == 0.5 and z == 0.5", 2),
        ("z < 2", 1 - pi / 16 - 0.0045 * pi),
    ],
)
def test_places_on_a_block(text, size):
    found = place(block, text, **BLOCK)
    assert measure(block, found, 16) == pytest.approx(size, rel=1e-4 if "speck" in text else 1e-6)
    assert all(patch.fill > 0.15 for patch in found.patches) and block.contains(found.sample(100)[0]).all()


@pytest.mark.parametrize(
    ("whole", "text", "says"),
    [
        (plate, "hole", "no point"),
        (plate, "x == 1 and y == 1", "no point"),
        (plate, "on(notch) and x == 1 and y > 0.6", "no point"),
        (timed, "x == t", "cannot move"),
        (timed, "on(x < t)", "cannot move"),
        (block, "on(bore) and z == 0.5", "not a curve"),
    ],
)
def test_refusal(whole, text, says):
    with pytest.raises(ProblemError, match=says):
        place(whole, text, **(BLOCK if whole is block else PLATE))


@pytest.mark.parametrize("text", ["x > 2", "notch and x < 0.5", "hole and not hole"])
def test_an_empty_shape_is_refused(text):
    with pytest.raises(ProblemError, match="shape is empty"):
        _ = domain(SQUARE, text, **PLATE).interior


def test_flat_faces_are_plain_patches_with_true_ends():
    found = {(p.low, p.high, p.normal, p.mask, p.face) for p in place(plate, "on(notch)", **PLATE).patches}
    assert found == {((0.5, 0.5), (1, 0.5), (0, 1), None, None), ((0.5, 0.5), (0.5, 1), (1, 0), None, None)}
    assert place(plate, "boundary and x == 1") == place(plate, "x == 1")
    step = domain(CUBE, "not s", s=Cuboid(0.5, 0, 0.25, 1, 1, 1))
    (side,) = place(step, "x == 1").patches
    assert (side.low, side.high, side.normal, side.mask) == ((1, 0, 0), (1, 1, 0.25), (1, 0, 0), None)


def test_a_cut_that_is_flush_only_to_rounding_leaves_no_sliver():
    whole = domain(axes(x=(0, 0.1 * 3), y=(0, 1)), "not s", s=Rectangle(0.1, 0.5, 0.3, 1))
    assert measure(whole, place(whole, "boundary")) == pytest.approx(2.6)
    assert not whole.contains(np.array([[0.1 * 3, 0.75], [0.3, 1]])).any()


def test_normals_point_into_a_hole_and_out_of_an_inset():
    for name, sign in (("hole", -1), ("inset", 1)):
        x, normal, _ = draw(place(plate, f"on({name})", **PLATE))
        np.testing.assert_allclose(normal, sign * (x - PLATE[name].centre) / PLATE[name].radii, atol=1e-13)


def test_the_domain_is_closed_with_a_margin_of_rounding():
    x = np.array(
        [[0.370710678, 0.370710678], [0.3707, 0.3707], [0.5, 0.5], [1, 0.5], [1, 0.75], [0.1, 0.1], [np.nan, 0]]
    )
    assert plate.contains(x).tolist() == [True, False, True, True, False, True, False]
    np.testing.assert_allclose(plate.normal(x[[0, 4, 5]]), [[-(0.5**0.5)] * 2, [np.nan] * 2, [np.nan] * 2], atol=1e-8)
    needle = domain(SQUARE, "s and x < 0.9", s=Polygon(((0, 0.5), (1, 0.499), (1, 0.501))))
    assert needle.contains(np.array([[0, 0.5]])).all()


def test_time_and_parameters_are_the_free_axes_of_a_curved_patch():
    (patch,) = place(timed, "on(hole) and t > 1", **PLATE).patches
    assert (patch.free, patch.dimension, patch.low[0], patch.high[0]) == ((0, 2), 3, 1, 2)
    window = replace(patch, high=(1.5, *patch.high[1:]))
    x, normal, keep = window.map(np.array([[1, 0.5, 0.25]]))
    np.testing.assert_allclose([x[0], normal[0]], [[1.5, 0.3, 2, 0.4], [0, 0, 0, -1]], atol=1e-15)
    assert keep.all() and not window.contains(x + [0.1, 0, 0, 0]).any()
    (start,) = place(timed, "t == 0 and inset", **PLATE).patches
    assert start.fixed == ((0, 0),) and start.fill == pytest.approx(pi / 4, abs=0.01)
    assert place(timed, "x == 0 and t < 1 or x == 0 and t >= 1") == place(timed, "x == 0")


def test_an_inequality_may_move_across_a_shape():
    found = place(timed, "on(hole) and x < t", **PLATE)
    x = draw(found)[0]
    assert (x[:, 1] < x[:, 0]).all() and found.patches[0].fill == pytest.approx(0.85, abs=0.01)


def test_shares_follow_size():
    patches = place(plate, "boundary").patches
    assert sorted(patch.share * (4 + 0.2 * pi) for patch in patches) == pytest.approx([0.5] * 4 + [0.2 * pi, 1, 1])


@pytest.mark.parametrize("dimension", [2, 3])
def test_periodic_faces_of_a_unit_cell_are_no_boundary(dimension):
    ranges = dict.fromkeys("xyz"[:dimension], (0, 1))
    holes = Union(*((Disk if dimension == 2 else Ball)(end, *[0.5] * (dimension - 1), 0.25) for end in (0, 1)))
    cell = domain(axes(periodic="xyz", **ranges), "not s", s=holes)
    assert measure(cell, place(cell, "boundary")) == pytest.approx(pi / 2 if dimension == 2 else pi / 4)
    assert not place(cell, "y == 0").patches[0].has_normal and cell.corners == []


def test_a_box_takes_slanted_slices_and_shapes():
    square = Domain(SQUARE)
    assert measure(square, place(square, "x + y == 1")) == pytest.approx(2**0.5)
    assert measure(square, place(square, "on(notch)", **PLATE)) == pytest.approx(2)
    assert measure(square, place(square, "x*x + y*y < 1")) == pytest.approx(pi / 4)
    assert measure(square, place(square, "abs(x - 0.5) + abs(y - 0.5) == 0.5")) == pytest.approx(8**0.5)


def test_planes_and_circles_stay_exact():
    def solid(text, coordinates=SQUARE):
        return solid_of(condition(text, coordinates), coordinates)

    assert solid("sqrt((x - 1)**2 + y**2) < 0.5") == solid("4*x*x - 8*x + 4*y*y < -3") == Disk(1, 0, 0.5)
    assert solid("x**2 + y**2 + z**2 <= 4", CUBE) == Ball(0, 0, 0, 2)
    assert isinstance(solid("x**2 + z**2 < 1", CUBE), Cylinder) and isinstance(solid("x + 2*y > 1"), HalfSpace)
    assert isinstance(solid("x*y < 0.1"), Level)


def test_thin_and_distant_parts_are_not_starved():
    specks = domain(SQUARE, s=Union(Disk(0.1, 0.1, 1e-4), Disk(0.9, 0.8, 2e-4)))
    assert [(p.share, p.fill) for p in specks.interior.patches] == [
        pytest.approx((s, pi / 4), abs=0.01) for s in (0.2, 0.8)
    ]
    strip = domain(SQUARE, "abs(x - y) < 1e-3")
    assert min(patch.fill for patch in strip.interior.patches) > 0.03
    assert measure(strip, strip.interior) == pytest.approx(1 - 0.999**2)


def test_points_near_the_boundary_reach_a_tiny_hole_at_every_depth():
    whole = domain(SQUARE, "not s", s=Union(Disk(0.5, 0.5, 0.3), Disk(0.1, 0.1, 1e-5)))
    x = whole.near_boundary(400, np.random.default_rng(0))
    depths = np.hypot(*(x - 0.1).T) / 1e-5 - 1
    assert 0 < depths.min() < 3e-3 and ((depths > 0.1) & (depths < 2)).sum() > 10 and len(x) > 350
    assert len(Domain(SQUARE).near_boundary(10, np.random.default_rng(0))) == 0


def test_a_rule_on_a_box_in_any_dimension():
    for dimension, tolerance in ((1, 1e-14), (3, 1e-14), (6, 1e-3)):
        box = Domain(axes(t=(5, 6), **{f"x{k}": (0, 2) for k in range(dimension)}))
        x, normal, weights = box.rule(box.interior, 16)
        assert weights @ np.exp(-x[:, 1:].sum(axis=1) / 2) == pytest.approx((2 - 2 / np.e) ** dimension, rel=tolerance)
        assert normal is None and (x[:, 0] == 5).all()
        x, normal, weights = box.rule(place(box, "boundary"), 16)
        assert weights @ (x * normal).sum(axis=1) == pytest.approx(dimension * 2**dimension)

"""Zones of a domain: their interfaces, their parts of a place, and what no condition covers."""

import numpy as np
import pytest
from numpy import pi

from pinnate.errors import ProblemError
from pinnate.geometry import Domain
from pinnate.language.limits import Budget
from pinnate.shapes import Ball, Cylinder, Disk, Rectangle
from tests.domains import axes, condition, domain, draw, measure, place

LINE, SQUARE, CUBE, MANY = (axes(**dict.fromkeys(names, (0, 1))) for names in ("x", "xy", "xyz", "xyzabcdefg"))


def zones(coordinates, text, **solids):
    return Domain(coordinates), domain(coordinates, text, **solids), domain(coordinates, f"not ({text})", **solids)


def ends(found):
    return sorted((patch.low, patch.high, patch.normal) for patch in found.patches)


@pytest.mark.parametrize("coordinates", [LINE, SQUARE, CUBE, MANY])
def test_a_plain_cut_in_any_dimension(coordinates):
    whole, a, b = zones(coordinates, "x > 0.25")
    rest = len(coordinates) - 1
    cut = ((0.25, *[0] * rest), (0.25, *[1] * rest), (-1, *[0] * rest))
    assert ends(whole.between(a, b, None, Budget())) == [cut]
    assert ends(place(whole, "on(x > 0.25)")) == ends(place(a, "boundary and x < 0.5 and x == 0.25")) == [cut]
    assert whole.between(a, b, condition("not x == 0.25", coordinates), Budget()) is None
    assert whole.within(place(whole, "x == 0"), a) is None and whole.within(whole.interior, a) == a.interior
    assert measure(whole, whole.within(place(whole, "boundary"), b), 8) == pytest.approx(1 + rest / 2)
    assert whole.overlap(a, b) is None and 0.25 < whole.overlap(a, domain(coordinates, "x < 0.3"))[0] < 0.3
    assert a.extent[:, 0].tolist() == [0.25, 1]
    x = np.array([[at, *[0.5] * rest] for at in (0.25, 0.2, 0.3)])
    assert a.contains(x).tolist() == [True, False, True]
    np.testing.assert_array_equal(a.normal(x)[:, 0], [-1, np.nan, np.nan])


@pytest.mark.parametrize("space", ["x", "xy"])
def test_a_cut_in_time(space):
    whole, a, b = zones(axes(t=(0, 3), **dict.fromkeys(space, (0, 1))), "t < 2")
    zeros, ones = [0] * len(space), [1] * len(space)
    assert ends(whole.between(a, b, None, Budget())) == [((2, *zeros), (2, *ones), (1, *zeros))]
    assert whole.between(b, a, condition("on(t < 2)", whole.coordinates), Budget()).patches[0].normal == (-1, *zeros)
    assert whole.within(place(whole, "t == 0"), b) is None
    assert ends(whole.within(place(whole, "x == 0"), b)) == ends(place(whole, "x == 0 and t > 2"))
    assert ends(place(a, "boundary")) == ends(place(whole, "boundary and t < 2"))


def test_a_curved_inequality_on_a_line():
    whole, a, b = zones(axes(x=(-1, 1)), "x*x < 0.25")
    assert ends(whole.between(a, b, None, Budget())) == [((-0.5,), (-0.5,), (-1,)), ((0.5,), (0.5,), (1,))]
    assert ends(place(whole, "on(x*x < 0.25)")) == ends(place(a, "boundary"))
    with pytest.raises(ProblemError, match="two or three coordinates"):
        _ = domain(MANY, "x + y < 1").interior


@pytest.mark.parametrize(
    ("coordinates", "solid", "area"),
    [(SQUARE, Disk(0.5, 0.5, 0.25), pi / 2), (CUBE, Ball(0.5, 0.5, 0.5, 0.25), pi / 4)],
)
def test_an_inclusion(coordinates, solid, area):
    whole, a, b = zones(coordinates, "s", s=solid)
    x, normal, _ = draw(whole.between(b, a, None, Budget()))
    np.testing.assert_allclose(normal, 2 - 4 * x, atol=1e-12)
    for text, share in (("on(s)", 1), ("not (on(s) and y > 0.5)", 0.5)):
        found = whole.between(a, b, condition(text, coordinates, s=solid), Budget())
        assert measure(whole, found) == pytest.approx(share * area, rel=1e-6)
    assert whole.within(place(whole, "boundary"), a) is None
    assert measure(whole, whole.within(place(whole, "x == 0.5"), a)) == pytest.approx(0.5 if area > 1 else pi / 16)
    assert whole.within(place(whole, "on(s)", s=solid), b) == place(whole, "on(s)", s=solid)


def test_a_face_that_only_touches_a_zone_is_dropped_and_a_point_is_kept():
    whole, a, _ = zones(SQUARE, "x + y < 1")
    assert whole.within(place(whole, "x == 1"), a) is None
    assert whole.within(place(whole, "x == 1 and y == 0"), a) == place(whole, "x == 1 and y == 0")
    assert whole.between(a, domain(SQUARE, "s", s=Rectangle(0.5, 0.5, 1, 1)), None, Budget()) is None


@pytest.mark.parametrize("names", ["x", "xy", "xyz"])
def test_zones_meet_across_a_periodic_seam(names):
    whole, a, b = zones(axes(periodic="x", **dict.fromkeys(names, (0, 1))), "x < 0.25")
    found = whole.between(a, b, None, Budget())
    assert [(p.low[0], p.normal[0], p.share) for p in found.patches] == [(0, -1, 0.5), (0.25, 1, 0.5)]


def test_a_zone_that_goes_on_across_a_seam_has_no_interface_there():
    whole, a, b = zones(
        axes(periodic="x", x=(0, 1), y=(0, 1), z=(0, 1)), "s", s=Cylinder((-1, 0.5, 0.5), (2, 0.5, 0.5), 0.25)
    )
    assert measure(whole, whole.between(a, b, None, Budget())) == pytest.approx(pi / 2)


def bare(whole, *texts, **solids):
    return sorted(words for words, _ in whole.uncovered([place(whole, text, **solids) for text in texts]))


def test_what_no_place_covers_is_put_in_words():
    hole = Disk(0.3, 0.3, 0.1)
    plate = domain(axes(x=(0, 1), y=(0, 1), t=(0, 2)), "not s", s=hole)
    assert bare(plate, "t == 0", "x == 0 or y == 0 or y == 1", "x == 1 and y < 0.5") == [
        "the circle of radius 0.1 about (0.3, 0.3)",
        "x = 1, for y from 0.5 to 1",
    ]
    assert bare(plate, "boundary and not (on(s) and y > 0.3)", s=hole) == [
        "the arc from (0.4, 0.3) to (0.2, 0.3) of the circle of radius 0.1 about (0.3, 0.3)"
    ]
    assert bare(plate, "boundary and (t < 1 or x < 1)") == ["x = 1, for t from 1 to 2"]
    assert bare(Domain(LINE), "x == 0") == ["x = 1"]
    assert bare(Domain(SQUARE), "boundary and (x < 1 or y < 0.5)") == ["x = 1, for y from 0.5 to 1"]
    assert len(Domain(MANY).boundary_parts()) == 20


def test_what_no_place_covers_in_three_dimensions():
    bore = Cylinder((0.5, 0.5, 0), (0.5, 0.5, 1), 0.25)
    block = domain(CUBE, "not s", s=bore)
    assert bare(block, "on(s)", "boundary and not on(s)", s=bore) == []
    assert bare(block, "boundary and x + z < 0.9", "boundary and x + z > 0.9") == []
    assert bare(block, "boundary and z < 1") == ["part of z = 1"]
    ((_, rest),) = block.uncovered([place(block, "boundary and not (on(s) and z > 0.75)", s=bore)])
    assert measure(block, rest) == pytest.approx(pi / 8, rel=1e-5)

"""Places on a box."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pinnate.errors import ProblemError
from pinnate.geometry import Coordinate, Domain
from pinnate.language import Scope, Source

BOX = Domain((Coordinate("x", 0, 1), Coordinate("y", 0, 0.3), Coordinate("t", 0, 5)))


def place(text, box=BOX):
    scope = Scope([c.name for c in box.coordinates], [], {})
    _, condition, words = scope.equation(Source(f"0 = 0 {text}", "test"))
    return box.place(condition, words, scope.budget)


def test_the_boundary_is_the_spatial_faces_with_outward_normals():
    patches = place("on boundary").patches
    assert {(p.fixed, p.normal, p.share) for p in patches} == {
        (((0, 0),), (-1, 0, 0), 0.25),
        (((0, 1),), (1, 0, 0), 0.25),
        (((1, 0),), (0, -1, 0), 0.25),
        (((1, 0.3),), (0, 1, 0), 0.25),
    }


def test_periodic_faces_are_no_boundary():
    box = Domain((Coordinate("x", 0, 1, periodic=True), Coordinate("y", 0, 1)))
    assert place("on boundary", box) == place("on y = 0 or y = 1", box)
    with pytest.raises(ProblemError, match="no `boundary`"):
        place("on boundary", Domain(box.coordinates[:1]))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("on y = 0.1*3", "on y = 0.3"),
        ("on 2*x - 1 = 0", "on 0.5 = x"),
        ("on boundary and x = 0", "on x = 0"),
        ("on boundary and y > 0", "on y = 0.3 or x = 1 or x = 0"),
        ("on boundary and not (x = 0 or y = 0)", "on x = 1 or y = 0.3"),
        ("on x = 0 or x = 0 and y = 0", "on x = 0"),
        ("in abs(x - 0.5) < 0.25", "in 0.25 < x <= 0.75"),
        ("in not boundary", "in x < 7"),
    ],
)
def test_equal_sets_are_equal_places(one, other):
    assert {place(one)} == {place(other)}


def test_only_a_patch_in_one_spatial_face_has_a_normal():
    texts = ["on x = 0.5", "on t = 0", "on x = 0 and y = 0", "on x = 1 and y = 0.1 and t = 0"]
    assert [place(text).patches[0].normal for text in texts] == [None, None, None, (1, 0, 0)]


def test_a_narrow_strip_keeps_every_point():
    strip = place("in 0.5 < x < 0.500001")
    x, normal, keep = strip.patches[0].map(np.array([[0.0, 0, 0], [1, 1, 1]]))
    assert strip.is_interior and normal is None and keep.all()
    assert x.tolist() == [[0.5, 0, 0], [0.500001, 0.3, 5]]


def test_a_point_maps_from_no_numbers():
    (point,) = place("on x = 1 and y = 0 and t = 2").patches
    assert point.map(np.empty((1, 0)))[0].tolist() == [[1, 0, 2]]


def test_a_tiny_disk_is_enclosed_closely():
    (patch,) = place("in (x - 0.4)^2 + (y - 0.2)^2 < 1e-8").patches
    assert (
        np.less_equal(patch.low[:2], [0.3999, 0.1999]).all() and np.less_equal([0.4001, 0.2001], patch.high[:2]).all()
    )
    assert patch.map(np.random.default_rng(0).random((500, 3)))[2].mean() > 0.5


def test_a_tiny_set_that_cannot_be_enclosed_is_not_taken_for_empty():
    assert place("in cos(x - 0.4)*cos(y - 0.2) > 1 - 1e-9").is_interior


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("on x = 2", "no point"),
        ("on x = 0 and x = 1", "no point"),
        ("in x > 1", "no point"),
        ("in x^2 + y^2 > 2", "no point"),
        ("on x = t", "cannot move"),
        ("on t^2 = 1", "one coordinate at a constant"),
        ("on x", "a condition is needed"),
        ("on boundry", "Did you mean `boundary`"),
    ],
)
def test_refusal(text, says):
    with pytest.raises(ProblemError, match=says):
        place(text)


def test_a_place_cannot_split_without_limit():
    box = Domain(tuple(Coordinate(f"x{i}", 0, 1) for i in range(30)))
    with pytest.raises(ProblemError, match="too many pieces"):
        place("on " + " and ".join(f"(x{i} = 0 or x{i} = 1)" for i in range(30)), box)


def test_contains_and_normal_allow_for_rounding():
    x = np.array([[0.5, 0.1 * 3, 1], [0.5, 0.1, 0], [0, 0, 1], [1, 0.31, 1], [np.nan, 0, 0]])
    assert BOX.contains(x).tolist() == [True, True, True, False, False]
    np.testing.assert_array_equal(BOX.normal(x), [[0, 1, 0], [np.nan] * 3, [-1, 0, 0], [np.nan] * 3, [np.nan] * 3])


SQUARE = Domain((Coordinate("x", 0, 1), Coordinate("y", 0, 1)))
ATOMS = {
    "x < 0.25": lambda x, y: x < 0.25,
    "x >= 0.5": lambda x, y: x >= 0.5,
    "0.25 < y < 0.75": lambda x, y: (y > 0.25) & (y < 0.75),
    "y > 0": lambda x, y: y > 0,
    "x = 1": lambda x, y: x == 1,
    "y = 0.5": lambda x, y: y == 0.5,
    "x + y < 0.9": lambda x, y: x + y < 0.9,
    "(x - 0.6)^2 < y*x/3": lambda x, y: (x - 0.6) ** 2 < y * x / 3,
    "boundary": lambda x, y: (x * (1 - x) * y * (1 - y)) == 0,
}
conditions = st.recursive(
    st.sampled_from(list(ATOMS.items())),
    lambda inner: st.one_of(
        st.builds(lambda a: (f"not ({a[0]})", lambda x, y: ~a[1](x, y)), inner),
        st.builds(lambda a, b: (f"({a[0]}) and ({b[0]})", lambda x, y: a[1](x, y) & b[1](x, y)), inner, inner),
        st.builds(lambda a, b: (f"({a[0]}) or ({b[0]})", lambda x, y: a[1](x, y) | b[1](x, y)), inner, inner),
    ),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(conditions)
def test_patches_are_exactly_the_points_that_meet_the_condition(condition):
    text, holds = condition
    generator = np.random.default_rng(0)
    inside = generator.random((300, 2))
    probes = np.where(generator.random((300, 2)) < 0.6, generator.integers(0, 5, (300, 2)) / 4, inside)
    try:
        found = place(f"on {text}", SQUARE)
    except ProblemError:
        assert not holds(*probes.T).any()
        return
    assert found.contains(probes)[holds(*probes.T)].all()
    assert sum(patch.share for patch in found.patches) == pytest.approx(1)
    assert np.array_equal(sum(patch.contains(inside) for patch in found.patches), holds(*inside.T))
    for patch in found.patches:
        x, _, keep = patch.map(generator.random((20, len(patch.free))))
        assert holds(*x[keep].T).all()

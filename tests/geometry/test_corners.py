"""Corners, holes and cells."""

import math

import numpy as np
import pytest
import trimesh
from numpy import pi

from pinnate.geometry import Domain
from pinnate.shapes import Ball, Cuboid, Cylinder, Disk, Polygon, Rectangle, Union
from pinnate.shapes.mesh import Mesh
from tests.domains import axes, domain, measure, place

SQUARE, CUBE = axes(x=(0, 1), y=(0, 1)), axes(x=(0, 1), y=(0, 1), z=(0, 1))
DIAGONAL = 0.5**0.5


def re_entrant(whole):
    return [vertex for vertex in whole.corners if vertex.angle > pi]


def mesh_of(low, high):
    box = trimesh.creation.box(bounds=[low, high])
    return Mesh(np.array(box.vertices), np.array(box.faces))


def test_the_corner_of_a_notch():
    whole = domain(SQUARE, "not s", s=Rectangle(0.75, 0.5, 1, 1))
    (vertex,) = re_entrant(whole)
    assert len(whole.corners) == 6 and len(Domain(SQUARE).corners) == 4 and whole.holes == []
    assert (*vertex.position, vertex.angle, *vertex.outward) == pytest.approx((0.75, 0.5, 1.5 * pi, DIAGONAL, DIAGONAL))
    assert (vertex.reach, vertex.size, vertex.along) == (1, pytest.approx(0.25), None)


def test_a_cut_from_a_corner_of_a_hole_ends_near_its_middle():
    whole = domain(SQUARE, "not s", s=Rectangle(0.1, 0.3, 0.5, 0.7))
    assert [vertex.reach for vertex in re_entrant(whole)] == [pytest.approx(0.4 * DIAGONAL, rel=0.2)] * 4
    assert sorted(vertex.size for vertex in re_entrant(whole)) == pytest.approx([0.1, 0.1, 0.3, 0.3])
    (hole,) = whole.holes
    assert (*hole.centre, hole.radius) == pytest.approx((0.3, 0.5, 0.2))


def test_curves_meet_at_their_true_angle_and_a_tangent_is_no_corner():
    lens = domain(SQUARE, s=Union(Disk(0.4, 0.5, 0.2), Disk(0.6, 0.5, 0.2)))
    assert [(*v.outward, v.angle) for v in lens.corners] == [
        pytest.approx((0, s, 4 * pi / 3), abs=1e-9) for s in (1, -1)
    ]
    assert (
        domain(SQUARE, s=Union(Disk(0.3, 0.5, 0.2), Rectangle(0.3, 0.3, 0.7, 0.7), Disk(0.7, 0.5, 0.2))).corners == []
    )


def test_a_digitised_outline_has_only_its_sharp_corners():
    angle = np.linspace(0, 1.5 * pi, 500)
    ring = 0.5 + 0.4 * np.vstack([[0, 0], np.stack([np.cos(angle), np.sin(angle)], axis=1)])
    whole = domain(SQUARE, s=Polygon(ring))
    assert sorted(vertex.angle / pi for vertex in whole.corners) == pytest.approx([0.5, 0.5, 1.5], abs=0.01)
    teeth = 0.5 + (0.3 + 0.05 * (np.arange(500) % 2))[:, None] * (ring[1:] - 0.5) / 0.4
    assert len(re_entrant(domain(SQUARE, s=Polygon(np.vstack([[0.5, 0.5], teeth]))))) == 250


@pytest.mark.parametrize(
    ("text", "solid"),
    [
        ("not s", Cuboid(0.5, 0.25, 0, 1, 1, 1)),
        ("not s", Union(Cuboid(0.5, 0.25, -1, 2, 2, 0.5), Cuboid(0.5, 0.25, 0.5, 2, 2, 2))),
        ("s", Union(Cuboid(0, 0, 0, 0.5, 1, 1), Cuboid(0, 0, 0, 1, 0.25, 1))),
        ("not s", mesh_of((0.5, 0.25, -1), (2, 2, 2))),
    ],
)
def test_the_edge_of_a_bracket_however_it_is_made(text, solid):
    whole = domain(CUBE, text, s=solid)
    (edge,) = re_entrant(whole)
    assert (*edge.position, edge.angle, edge.length) == pytest.approx((0.5, 0.25, 0.5, 1.5 * pi, 1), abs=1e-6)
    assert (*edge.outward, *np.abs(edge.along), edge.size) == pytest.approx(
        (DIAGONAL, DIAGONAL, 0, 0, 0, 1, 0.25), abs=0.01
    )
    assert measure(whole, whole.interior, 8) == pytest.approx(0.625)
    assert measure(whole, place(whole, "boundary"), 16) == pytest.approx(
        5.25, rel=0.01 if isinstance(solid, Mesh) else 1e-9
    )


def test_a_flat_face_of_a_mesh_is_a_plain_patch_and_a_cut_is_exact():
    whole = domain(CUBE, s=Union(mesh_of((0, 0, 0), (1, 0.25, 0.5)), mesh_of((0, 0, 0), (0.25, 1, 0.5))))
    (end,) = place(whole, "x == 1").patches
    assert (end.low, end.high, end.normal, end.mask) == ((1, 0, 0), (1, 0.25, 0.5), (1, 0, 0), None)
    assert measure(whole, place(whole, "z == 0.1"), 8) == pytest.approx(7 / 16, rel=1e-12)
    assert measure(whole, place(whole, "x + y == 1"), 8) == pytest.approx(DIAGONAL / 2, rel=1e-12)


def test_holes():
    plate = domain(SQUARE, "not s", s=Union(Disk(0, 0, 0.3), Disk(0.6, 0.6, 0.1)))
    assert [(*hole.centre, hole.radius) for hole in plate.holes] == [
        pytest.approx(h) for h in [(0, 0, 0.3), (0.6, 0.6, 0.1)]
    ]
    assert domain(SQUARE, s=Disk(0.5, 0.5, 0.3)).holes == []
    cut = Union(
        Cylinder((0.3, -1, 0.3), (0.3, 3, 0.3), 0.1),
        Ball(0.7, 0.7, 0.7, 0.2),
        Cylinder((0.8, 0.2, 0), (0.8, 0.2, 0.4), 0.05),
    )
    bore, ball, blind = domain(CUBE, "not s", s=cut).holes
    assert (*bore.centre, bore.radius, *bore.along) == pytest.approx((0.3, 0.5, 0.3, 0.1, 0, 1, 0))
    assert (ball.radius, ball.along, blind.radius, blind.along) == (pytest.approx(0.2), None, pytest.approx(0.05), None)


@pytest.mark.parametrize(
    ("coordinates", "text", "solid", "volume"),
    [
        (axes(x=(0, 1), t=(0, 1)), "abs(x - 0.5) > 0.1", None, 0.8),
        (SQUARE, "not s", Union(Disk(0.3, 0.3, 0.1), Rectangle(0.5, 0.5, 1, 1)), 0.75 - 0.01 * pi),
        (CUBE, "not s", Cylinder((0.5, 0.5, 0), (0.5, 0.5, 1), 0.25), 1 - pi / 16),
        (CUBE, "s", mesh_of((0.1, 0.2, 0.3), (0.9, 0.7, 0.8)), 0.2),
    ],
)
def test_cells_fill_the_domain(coordinates, text, solid, volume):
    whole = domain(coordinates, text, **({"s": solid} if solid else {}))
    points, cells = whole.cells(4000)
    sizes = np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]]) / math.factorial(points.shape[1])
    assert (sizes > 0).all() and sizes.sum() == pytest.approx(volume, rel=0.01) and 3000 < len(cells) < 6000
    assert whole.contains(np.pad(points, ((0, 0), (0, len(coordinates) - points.shape[1])))).all()

import itertools

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from trimesh import creation

from pinnate.shapes.mesh import Mesh

TURN = trimesh.transformations.rotation_matrix(0.7, [1, 2, 3])


def solid(surface):
    return Mesh(np.array(surface.vertices), np.array(surface.faces, np.int32))


def elbow():
    """An L of three unit squares, one high."""
    outline = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]
    return creation.extrude_triangulation(outline, [[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 5]], 1)


def integrate(mesh, integrand, order):
    total = 0.0
    for face in mesh.faces:
        unit, weights = face.rule(order)
        points, normals, areas = face.map(unit)
        total += (weights * areas) @ integrand(points, normals)
    return total


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(4, 300), st.sampled_from([1e-6, 1, 1e4]), st.sampled_from([0, 1e3]))
def test_a_convex_hull_agrees_with_its_planes(seed, count, scale, offset):
    random = np.random.default_rng(seed)
    cloud = Rotation.random(rng=random).apply(random.normal(size=(count, 3)) * 10 ** random.uniform(-2, 0, 3))
    hull, surface = ConvexHull(cloud), trimesh.convex.convex_hull(cloud)
    mesh = Mesh((surface.vertices + offset) * scale, surface.faces)

    def height(x):
        return ((x / scale - offset) @ hull.equations[:, :3].T + hull.equations[:, 3]).max(axis=1)

    x = np.concatenate([random.uniform(*mesh.bounds, (300, 3)), (cloud * 0.99 + offset) * scale])
    np.testing.assert_array_equal(mesh.contains(x), height(x) < 0)
    for axis in range(3):
        lines, positions = mesh.crossings(x, axis)
        counts, hits = np.bincount(lines, minlength=len(x)), x[lines]
        assert set(counts) <= {0, 2} and (counts[height(x) < 0] == 2).all()
        hits[:, axis] = positions
        np.testing.assert_allclose(height(hits), 0, atol=1e-9)
    for face in mesh.faces:
        points, normals, _ = face.map(random.random((10, 2)))
        np.testing.assert_allclose(height(points + 1e-3 * scale * normals), 1e-3, rtol=1e-5)
        touching, found = mesh.touches(points, 1e-9 * scale)
        assert touching.all() and np.allclose(found, normals)
    volume = integrate(mesh, lambda x, n: ((x - offset * scale) * n).sum(axis=1) / 3, 2)
    assert volume / scale**3 == pytest.approx(hull.volume, rel=1e-7)


@pytest.mark.parametrize("step", [0.125, 0.1])
def test_grid_points_in_line_with_edges_and_vertices(step):
    corners = np.concatenate([np.eye(3), -np.eye(3)]) * 8
    surface = trimesh.convex.convex_hull(corners).subdivide().subdivide()
    mesh = Mesh(surface.vertices * step, surface.faces)
    grid = np.array(list(itertools.product(range(-9, 10), repeat=3)))
    grid = grid[np.abs(grid).sum(axis=1) != 8]
    np.testing.assert_array_equal(mesh.contains(grid * step), np.abs(grid).sum(axis=1) < 8)
    for axis in range(3):
        lines, positions = mesh.crossings(grid * step, axis)
        chords = np.bincount(lines[::2], positions[1::2] - positions[::2], len(grid))
        expected = 2 * step * np.maximum(8 - np.abs(np.delete(grid, axis, axis=1)).sum(axis=1), 0)
        np.testing.assert_allclose(chords, expected, atol=1e-14)


def test_points_in_the_plane_of_a_slanted_wall():
    turn = Rotation.from_rotvec([0, 0, 0.3])
    surface = elbow().subdivide()
    mesh = Mesh(turn.apply(np.array(surface.vertices)), surface.faces)
    y, z = np.random.default_rng(0).uniform([0, -1], [2, 2], (2000, 2)).T
    inside = mesh.contains(turn.apply(np.column_stack([np.ones(2000), y, z])))
    is_level = (z > 0) & (z < 1)
    assert inside[is_level & (y < 1)].all() and not inside[~is_level].any()


def test_a_tilted_tube_of_needles():
    mesh = solid(creation.annulus(0.3, 0.5, 2, sections=2000).apply_transform(TURN))
    x = np.random.default_rng(0).uniform(-1.1, 1.1, (20_000, 3))
    radius = np.hypot(x[:, 0], x[:, 1])
    expected = (radius > 0.3) & (radius < 0.5) & (np.abs(x[:, 2]) < 1)
    np.testing.assert_array_equal(mesh.contains(x @ TURN[:3, :3].T), expected)
    areas = [face.map(np.full((1, 2), 0.5))[2][0] for face in mesh.faces]
    np.testing.assert_allclose(areas, np.pi * np.array([2, 1.2, 0.16, 0.16]), rtol=1e-5)


def test_touching_is_by_distance_also_past_edges_and_corners():
    mesh = solid(creation.box([2, 2, 2]).subdivide().subdivide())
    x = np.random.default_rng(0).uniform(-1.3, 1.3, (5000, 3))
    beyond = np.abs(x) - 1
    distance = np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(axis=1).clip(None, 0)
    touching, normals = mesh.touches(x, 0.2)
    np.testing.assert_array_equal(touching, distance <= 0.2)
    facing = touching & ((beyond > 0).sum(axis=1) <= 1)
    np.testing.assert_allclose(normals[facing], (np.eye(3)[beyond.argmax(axis=1)] * np.sign(x))[facing])


@pytest.mark.parametrize("x", [np.empty((0, 3)), np.array([[np.nan, np.inf, 0]])])
def test_no_points_and_points_that_are_not_finite(x):
    mesh = solid(creation.box())
    assert not mesh.contains(x).any() and not mesh.touches(x, 0.1)[0].any() and not len(mesh.crossings(x, 2)[0])


def test_equal_numbers_make_equal_meshes():
    assert len({solid(creation.box()), solid(creation.box()), solid(creation.box([1, 1, 2]))}) == 2


def test_the_map_is_uniform_by_area():
    surface = creation.uv_sphere(count=[24, 24])  # its triangles shrink toward the poles
    (face,) = solid(surface).faces
    unit = np.concatenate([np.random.default_rng(0).random((100_000, 2)), [[0, 0], [0, 1], [1, 0], [1, 1]]])
    points, _, areas = face.map(unit)
    np.testing.assert_allclose(areas, surface.area)
    assert np.linalg.norm(points, axis=1).min() > 0.99
    np.testing.assert_allclose(np.histogram(points[:, 2], 5, (-1, 1))[0], 20_000, rtol=0.03)


def test_a_small_cell_of_the_square_maps_to_a_small_patch():
    (face,) = solid(creation.icosphere(5)).faces
    random = np.random.default_rng(0)
    spreads = [
        face.map((cell + random.random((50, 2))) / 32)[0].std(axis=0).max() for cell in random.random((99, 2)) * 31
    ]
    assert np.median(spreads) < 0.08  # a square of that area has 0.03, and the sphere 0.58


def test_rules_converge_on_large_triangles():
    mesh = solid(creation.box(bounds=[[0, 0, 0], [1, 2, 0.1]]))
    exact = np.sin(9) * np.sin(18) / 9 * np.sin(0.9) / 9
    errors = [
        abs(
            integrate(mesh, lambda x, n: n[:, 0] * np.sin(9 * x[:, 0]) * np.cos(9 * x[:, 1:]).prod(axis=1), order)
            - exact
        )
        for order in (4, 24)
    ]
    assert errors[1] < 1e-12 < errors[0]


def test_small_features_share_faces_only_with_their_like():
    sizes = [10, 5, 4, 3, *[1] * 10, *[0.01] * 10]
    boxes = [creation.box([size] * 3).apply_translation([20 * k, 0, 0]) for k, size in enumerate(sizes)]
    faces = solid(trimesh.util.concatenate(boxes)).faces
    areas = [face.map(np.zeros((1, 2)))[2][0] for face in faces]
    assert len(faces) <= 32
    assert sum(areas) == pytest.approx(6 * np.square(sizes).sum()) and min(areas) == pytest.approx(60e-4)


def test_creases_are_merged_and_know_the_re_entrant_edge():
    surface = elbow().subdivide().subdivide().apply_transform(TURN)
    creases = Mesh(surface.vertices.astype(np.float32).astype(float), surface.faces).creases
    np.testing.assert_allclose(np.sort(creases.angles), np.pi * np.array([0.5] * 17 + [1.5]), atol=1e-5)
    assert np.linalg.norm(np.diff(creases.ends, axis=1), axis=2).sum() == pytest.approx(22)
    inner = creases.angles.argmax()
    np.testing.assert_allclose(creases.ends[inner].mean(axis=0) @ TURN[:3, :3], [1, 1, 0.5], atol=1e-5)
    np.testing.assert_allclose(creases.normals[inner].sum(axis=0) @ TURN[:3, :3], [1, 1, 0], atol=1e-5)


@pytest.mark.parametrize(("sections", "count"), [(6, 18), (18, 36), (10_000, 20_000)])
def test_facets_are_no_creases_and_a_rim_is_not_straightened(sections, count):
    assert len(solid(creation.cylinder(1, 1, sections=sections)).creases.angles) == count


def test_a_smooth_surface_has_no_creases():
    assert solid(creation.icosphere(3)).creases.ends.shape == (0, 2, 3)


def test_the_part_of_a_face_near_a_box():
    (face,) = solid(creation.icosphere(4)).faces
    np.testing.assert_allclose(face.bounds, [[-1] * 3, [1] * 3])
    above = np.array([[-2, -2, 0.9], [2, 2, 2]])
    cap = face.near(above)
    points, _, areas = cap.map(np.random.default_rng(0).random((20_000, 2)))
    assert points[:, 2].min() > 0.85
    assert np.mean(areas * (points[:, 2] > 0.9)) == pytest.approx(0.2 * np.pi, rel=0.02)
    assert len({cap, face.near(above), face}) == 2
    assert face.near(face.bounds) is face and face.near(face.bounds / 2) is None

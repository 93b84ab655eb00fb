import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from trimesh import creation

from pinnate import ProblemError
from pinnate.shapes import mesh_file
from pinnate.shapes.mesh import Mesh
from pinnate.shapes.mesh_file import read_mesh
from pinnate.shapes.mesh_repair import make_solid

FORMS = {
    "binary.stl": {"file_type": "stl"},
    "text.STL": {"file_type": "stl_ascii"},
    "part.Obj": {"file_type": "obj"},
    "binary.ply": {"file_type": "ply"},
    "text.PLY": {"file_type": "ply", "encoding": "ascii"},
}
ELBOW = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0)]  # a fan from its first corner leaves it
SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]


def content(surface, name):
    exported = surface.export(**FORMS[name])
    return exported.encode() if isinstance(exported, str) else exported


def cube(low=(0, 0, 0), size=1):
    return np.array(creation.box(bounds=[low, np.add(low, size)]).triangles)


def prism(outline, z=0):
    n = len(outline)
    walls = [[k, (k + 1) % n, (k + 1) % n + n, k + n] for k in range(n)]
    return [(x, y, z + h) for h in (0, 1) for x, y in outline], [[0, *range(n - 1, 0, -1)], [*range(n, 2 * n)], *walls]


def measures(vertices, triangles):
    surface = trimesh.Trimesh(vertices, triangles, process=False)
    assert surface.is_watertight and surface.is_winding_consistent
    return pytest.approx((surface.volume, surface.area), rel=1e-5)


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data)
        return read_mesh(tmp_path / name)

    return read


@pytest.mark.parametrize("name", FORMS)
def test_every_format(read, name):
    torus = creation.torus(2, 0.5)
    vertices, triangles = read(name, content(torus, name))
    assert (vertices.dtype, triangles.dtype) == (np.float64, np.int32)
    assert (vertices.shape, triangles.shape) == (torus.vertices.shape, torus.faces.shape)
    assert measures(vertices, triangles) == (torus.volume, torus.area)


def test_a_binary_stl_whose_header_says_solid(read):
    data = b"solid part".ljust(80) + content(creation.box(), "binary.stl")[80:] + b"\r\n"
    assert measures(*read("part.stl", data)) == (1, 6)


def test_several_solids_in_a_text_stl_from_windows(read):
    text = b"\n".join(content(creation.box().apply_translation([x, 0, 0]), "text.STL") for x in (0, 2))
    data = b"\xef\xbb\xbf" + text.upper().replace(b"\n", b"\r\n").replace(b"SOLID", b"SOLID Geh\xe4use")
    assert measures(*read("part.stl", data)) == (2, 12)


@pytest.mark.parametrize(("outline", "expected"), [(SQUARE, (2, 12)), (ELBOW, (6, 28))])
def test_obj_polygons_with_materials_and_relative_numbers(read, outline, expected):
    lines = ["mtllib missing.mtl", "vt 0 0", "vn 0 0 1"]
    for z in (0, 2):
        vertices, faces = prism(outline, z)
        lines += [f"o body{z}", f"usemtl steel{z}", *("v\t{} {} {}  # corner".format(*vertex) for vertex in vertices)]
        lines += ["f " + " ".join(f"{k - len(vertices)}/1/1" for k in face) for face in faces]
    assert measures(*read("part.obj", "\n".join(lines).encode())) == expected


@pytest.mark.parametrize(("outline", "expected"), [(SQUARE, (1, 6)), (ELBOW, (3, 14))])
def test_ply_polygons(read, outline, expected):
    vertices, faces = prism(outline)
    lines = ["ply", "format ascii 1.0", "comment TextureFile missing.png", f"element vertex {len(vertices)}"]
    lines += [*(f"property float {x}" for x in "xyz"), f"element face {len(faces)}"]
    lines += ["property list uchar int vertex_indices", "end_header"]
    lines += [" ".join(map(str, row)) for row in [*vertices, *([len(face), *face] for face in faces)]]
    assert measures(*read("part.ply", "\n".join(lines).encode())) == expected


@settings(derandomize=True, max_examples=12, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 1]), st.sampled_from([0, 1e-7]))
def test_any_winding_with_litter_and_seams_around_a_cavity_with_an_island(seed, reversed_share, noise):
    random = np.random.default_rng(seed)
    corners = np.concatenate([cube(size=5), cube((1, 1, 1), 3), cube((2, 2, 2)), cube((6, 0, 0))])
    litter = [[[0, 0, 0], [0, 0, 0], [5, 0, 0]], [[0, 0, 0], [2.5, 0, 0], [5, 0, 0]], [[7, 7, 7], [8, 8, 8], [9, 9, 9]]]
    corners = random.permutation(np.concatenate([corners, litter, random.choice(corners, 3)]))
    flipped = random.random(len(corners)) < reversed_share
    corners[flipped] = corners[flipped, ::-1]
    vertices, triangles = make_solid(corners + noise * random.normal(size=corners.shape), "part")
    assert (len(vertices), len(triangles)) == (32, 48)
    assert measures(vertices, triangles) == (125 - 27 + 1 + 1, 6 * (25 + 9 + 1 + 1))
    assert Mesh(vertices, triangles).contains(np.outer([0.5, 1.5, 2.5], [1, 1, 1])).tolist() == [True, False, True]


def test_a_sliver_that_closes_a_seam_hides_no_crease():
    corners = cube()
    a, b, c = np.roll(corners[0], -np.linalg.norm(corners[0] - np.roll(corners[0], -1, 0), axis=1).argmin(), 0)
    middle = (a + b) / 2
    mesh = Mesh(*make_solid(np.concatenate([corners[1:], [[a, middle, c], [middle, b, c], [a, b, middle]]]), "part"))
    assert len(mesh.faces) == 6
    np.testing.assert_allclose(mesh.creases.angles, [np.pi / 2] * 12)


def test_bodies_that_share_a_wall_or_an_edge():
    assert measures(*make_solid(np.concatenate([cube(), cube() * [-1, 1, 1]]), "part")) == (2, 10)
    vertices, triangles = make_solid(np.concatenate([cube(), cube((1, 1, 0))[:, ::-1]]), "part")
    assert np.linalg.det(vertices[triangles]).sum() / 6 == pytest.approx(2)


@pytest.mark.parametrize(("low", "size"), [((0.5, 0.4, 0.3), 1), ((0.999, 0.1, 0.1), 0.1), ((1, 0.2, 0.3), 0.5)])
def test_bodies_that_overlap_or_lie_on_each_other_are_refused(low, size):
    with pytest.raises(ProblemError, match=r"part runs into itself near \(.*unite them"):
        make_solid(np.concatenate([cube(), cube(low, size)]), "part")


def test_a_surface_that_crosses_itself_is_refused():
    sphere = creation.icosphere(2)
    vertices = np.array(sphere.vertices)
    vertices[0] *= -2
    with pytest.raises(ProblemError, match="runs into itself"):
        make_solid(vertices[sphere.faces], "part")


def test_an_open_mesh_is_refused_with_a_place(read):
    box = creation.box(bounds=[[0, 0, 0], [1, 1, 7]])
    box.update_faces(box.face_normals[:, 2] < 0.5)
    with pytest.raises(ProblemError, match=r"cup.stl is not closed.* 4 edges are open.* \(., ., 7\) to \(., ., 7\)"):
        read("cup.stl", content(box, "binary.stl"))


@pytest.mark.parametrize("corners", [[[0, 0, 0]] * 3, [[0, 0, 0], [1, 0, 0], [2, 0, 0]]])
def test_points_and_lines_are_refused(corners):
    with pytest.raises(ProblemError, match="encloses no volume"):
        make_solid(np.array([corners], float), "part")


@pytest.mark.parametrize("name", FORMS)
def test_damaged_files(read, name):
    box = creation.box()
    whole = content(box, name)
    with pytest.raises(ProblemError, match=f"{name} is empty"):
        read(name, b"")
    for data in [
        b"x,y\n1,2\n" * 99,
        np.random.default_rng(0).bytes(999),
        *(whole[:k] for k in range(1, len(whole) - 20, 13)),
    ]:
        with pytest.raises(ProblemError, match=f"{name} is (cut short|not closed)"):
            read(name, data)
    box.vertices[0, 0] = np.nan
    with pytest.raises(ProblemError, match=f"{name} has a coordinate that is NaN"):
        read(name, content(box, name))


def test_a_face_with_a_missing_vertex(read):
    with pytest.raises(ProblemError, match="damaged"):
        read("part.obj", content(creation.box(), "part.Obj") + b"\nf 1 2 99\n")


@pytest.mark.parametrize(("name", "message"), [("gone.stl", "no mesh file .*gone.stl"), ("part.step", "Export it as")])
def test_missing_files_and_other_formats(tmp_path, name, message):
    with pytest.raises(ProblemError, match=message):
        read_mesh(tmp_path / name)


@pytest.mark.parametrize("name", FORMS)
def test_too_many_triangles(read, monkeypatch, name):
    monkeypatch.setattr(mesh_file, "MAX_TRIANGLES", 11)
    with pytest.raises(ProblemError, match="has 12 triangles, and the limit is 11"):
        read(name, content(creation.box(), name))


def test_a_header_alone_tells_that_there_are_too_many(read):
    with pytest.raises(ProblemError, match="6,000,000 triangles, above the limit of 5,000,000"):
        read("part.stl", bytes(80) + (6_000_000).to_bytes(4, "little"))
    with pytest.raises(ProblemError, match="the limit is 5,000,000"):
        read("part.ply", b"ply\nformat ascii 1.0\nelement face 6000000\nend_header\n")

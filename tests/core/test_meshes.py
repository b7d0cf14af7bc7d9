import struct

import numpy as np
import open3d as o3d
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from pfnet_core import Cloud, Mesh, PFNetError, read_cloud, with_new_points, write_cloud
from pfnet_core.formats import common
from pfnet_core.geometry import Faces
from pfnet_core.pipeline.report import about_surface
from pfnet_core.scans.filling import layer_of
from tests.strategies import rotations, seeds

SURVEY = np.array([500_000, 4_500_000, 100])
BALL = trimesh.creation.icosphere(1)
RGB = np.rint(127 * (BALL.vertices + 1)).astype(np.uint8)
COLOURS = dict(zip(("red", "green", "blue"), RGB.T, strict=True))
NEW = np.random.default_rng(0).normal(size=(100, 3)) + 9
SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"
MAPPED = f"mtllib a.mtl\n{SQUARE}vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl skin\nf 1/1 2/2 3/3 4/4\n"
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex {}\nvertex {}\nendloop\nendfacet\n"


def stl(count, tail=b""):
    faces = [(0, 0, 0, 1, 0, 0, 1, 1, 0), (0, 0, 0, 1, 1, 0, 0, 1, 0)]
    body = b"".join(struct.pack("<12x9f2x", *face) for face in faces)
    return b"solid".ljust(80) + struct.pack("<I", count) + body + tail


@pytest.fixture
def ball(tmp_path):
    write_cloud(tmp_path / "ball.ply", Mesh.of_triangles(BALL.vertices, BALL.faces, COLOURS))
    return read_cloud(tmp_path / "ball.ply")


@pytest.fixture
def textured(tmp_path):
    """A square whose upper half is red, and whose lower half is blue."""
    pixels = np.repeat(np.array([[[255, 0, 0]] * 8, [[0, 0, 255]] * 8], np.uint8), 4, axis=0)
    Image.fromarray(pixels).save(tmp_path / "the skin.png")
    (tmp_path / "a.mtl").write_text("newmtl skin\nKd 1 1 1\nmap_Kd -s 1 1 1 C:\\x\\the skin.png\n")
    (tmp_path / "a.obj").write_text(MAPPED)
    return tmp_path / "a.obj"


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".glb"])
def test_open3d_reads_the_mesh_that_is_written(ball, tmp_path, suffix):
    left = write_cloud(file := tmp_path / f"a{suffix}", ball)
    theirs = o3d.io.read_triangle_mesh(str(file))
    corners = np.asarray(theirs.triangles)
    assert_allclose(np.asarray(theirs.vertices)[corners], BALL.triangles, atol=1e-6)
    assert left == ["the colours"] * (suffix == ".stl")
    if not left:
        assert_allclose(255 * np.asarray(theirs.vertex_colors)[corners], RGB[BALL.faces], atol=0.01)
    assert len(read_cloud(file).mesh.vertices) == len(BALL.vertices)


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".stl", ".glb", ".npz"])
def test_a_survey_mesh_keeps_its_millimetres(tmp_path, suffix):
    write_cloud(
        file := tmp_path / f"a{suffix}", Mesh.of_triangles(BALL.vertices + SURVEY, BALL.faces)
    )
    mesh = read_cloud(file).mesh
    assert_allclose(mesh.vertices[mesh.triangles] - SURVEY, BALL.triangles, atol=1e-6)


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".glb", ".npz"])
def test_a_completed_mesh_keeps_its_faces_and_is_known_again(ball, tmp_path, suffix):
    assert_allclose(ball.colours, 127 / 255 * (ball.points + 1), atol=0.01)
    write_cloud(file := tmp_path / f"a{suffix}", with_new_points(ball, NEW))
    back = read_cloud(file)
    assert_array_equal(back.mesh.triangles, BALL.faces)
    assert_allclose(back.mesh.vertices, [*BALL.vertices, *NEW], atol=1e-6)
    assert_allclose(255 * back.mesh.colours[: len(RGB)], RGB, atol=0.01)
    assert_allclose(back.points[back.generated], NEW, atol=1e-6)
    assert_array_equal(layer_of(back, generated=False).mesh.vertices, back.mesh.vertices[:-100])
    assert layer_of(back, generated=True).mesh is None


def test_what_has_no_faces_says_so_and_never_replaces_the_mesh(ball, tmp_path):
    assert write_cloud(tmp_path / "a.pcd", ball) == ["the faces"]
    assert len(read_cloud(tmp_path / "a.pcd")) == len(BALL.vertices)
    with pytest.raises(PFNetError, match="STL holds faces alone"):
        write_cloud(tmp_path / "a.stl", with_new_points(ball, NEW))
    before = ball.path.read_bytes()
    with pytest.raises(PFNetError, match="would lose the faces"):
        write_cloud(ball.path, ball[:100], overwrite=True)
    assert ball.path.read_bytes() == before


def test_cropping_the_samples_crops_the_mesh(ball):
    mesh = with_new_points(ball, NEW, np.flatnonzero(ball.points[:, 0] > 0.05)).mesh
    middles = BALL.triangles_center[:, 0]
    assert_allclose(mesh.vertices[mesh.triangles], BALL.triangles[middles > 0.05], atol=1e-6)
    assert_array_equal(mesh.loose, mesh.generated)


@pytest.mark.parametrize("suffix", [".obj", ".ply", ".glb"])
def test_a_texture_colours_the_samples_and_is_written_again(textured, suffix):
    cloud = read_cloud(textured)
    again = textured.with_name(f"b{suffix}")
    assert write_cloud(again, cloud) == []
    for each in (cloud, read_cloud(again)):
        upper = each.points[:, 1] > 0.5
        assert_array_equal(each.colours, np.column_stack([upper, 0 * upper, ~upper]))


@pytest.mark.parametrize("suffix", [".obj", ".ply"])
def test_a_texture_goes_with_its_mesh_to_another_folder(textured, suffix):
    (folder := textured.parent / "sent").mkdir()
    (folder / "the skin.png").write_text("another's")
    cloud = read_cloud(textured)
    for name in "bc":
        write_cloud(folder / f"{name}{suffix}", cloud)
    assert read_cloud(folder / f"c{suffix}").mesh.faces.texture.materials[0].image
    assert (folder / "the skin.png").read_text() == "another's"
    assert sorted(each.name for each in folder.glob("*.png")) == ["the skin-2.png", "the skin.png"]


def test_no_file_outside_a_meshs_folder_is_opened(textured):
    (folder := textured.parent / "below").mkdir()
    (folder / "a.obj").write_text(MAPPED.replace("a.mtl", "../a.mtl"))
    cloud = read_cloud(folder / "a.obj")
    assert cloud.colours is None
    assert "not in its folder" in write_cloud(folder / "a.ply", cloud)[0]


@given(seeds, st.integers(4, 12), rotations)
def test_triangles_cover_a_concave_face_exactly(seed, size, turn):
    rng = np.random.default_rng(seed)
    angles = (np.arange(size) + rng.uniform(0, 0.9, size)) * 2 * np.pi / size
    flat = rng.uniform(0.1, 1, (size, 1)) * np.column_stack(
        [np.cos(angles), np.sin(angles), 0 * angles]
    )
    mesh = Mesh(flat @ turn, Faces(np.arange(size), np.array([size])))
    a, b, c = flat[mesh.triangles.T]
    areas = np.cross(b - a, c - a)[:, 2]
    assert (areas > 0).all()
    assert areas.sum() == pytest.approx(np.cross(flat, np.roll(flat, -1, axis=0))[:, 2].sum())


SQUARES = {
    "tabs.obj": (SQUARE + "f 1 2 3 4\n").replace(" ", "\t"),
    "continued.obj": SQUARE + "f 1 2 \\\r\n3 4 # a quad\r\n",
    "commas.obj": SQUARE.replace("1", "1,0") + "vn 0 0 1\nf -4//1 -3//1 -2//1 -1//1\n",
    "colours.off": "COFF\n4 1 0\n"
    + SQUARE.replace("v ", "").replace("\n", " 9 9 9 255\n")
    + "4 0 1 2 3",
    "trailing.stl": stl(2, b"made by hand\n"),
    "text.stl": "solid a\n"
    + FACET.format("1,0 0 0", "1 1 0")
    + FACET.format("1 1 0", "0 1 0")
    + "endsolid",
}


@pytest.mark.parametrize("name", SQUARES)
def test_meshes_as_programs_save_them(tmp_path, name):
    content = SQUARES[name]
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    cloud = read_cloud(tmp_path / name)
    assert sorted(cloud.mesh.vertices.tolist()) == [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]]
    assert_allclose(cloud.points.mean(axis=0), [0.5, 0.5, 0], atol=0.01)


@pytest.mark.parametrize("suffix", [".ply", ".obj"])
def test_polygons_stay_polygons(tmp_path, suffix):
    (tmp_path / "a.obj").write_text(f"{SQUARE}v 2 0 0\ng lid\nf 1 2 3 4\ng side\nf 2 5 3\n")
    left = write_cloud(file := tmp_path / f"b{suffix}", read_cloud(tmp_path / "a.obj"))
    faces = read_cloud(file).mesh.faces
    assert (faces.sizes.tolist(), faces.corners.tolist()) == ([4, 3], [0, 1, 2, 3, 1, 4, 2])
    assert left == ["the groups"] if suffix == ".ply" else "g side\nf 2 5 3" in file.read_text()


def test_an_obj_keeps_its_creases(tmp_path):
    creased = "vn 0 0 1\nvn 0 1 0\nf 1//1 2//1 3//1\nf 1//2 3//2 4//2\n"
    (tmp_path / "a.obj").write_text(SQUARE + creased)
    assert (
        write_cloud(tmp_path / "b.obj", with_new_points(read_cloud(tmp_path / "a.obj"), NEW)) == []
    )
    assert (tmp_path / "b.obj").read_text().endswith(creased)


def test_a_cloud_with_a_stray_face_is_a_cloud_that_keeps_it(tmp_path):
    write_cloud(tmp_path / "a.ply", Mesh.of_triangles(NEW, [[3, 4, 5]]))
    cloud = read_cloud(tmp_path / "a.ply")
    assert (len(cloud), cloud.mesh, cloud.from_mesh) == (100, None, False)
    assert write_cloud(tmp_path / "b.ply", with_new_points(cloud, NEW + 1)) == []
    assert np.asarray(o3d.io.read_triangle_mesh(str(tmp_path / "b.ply")).triangles).tolist() == [
        [3, 4, 5]
    ]
    assert write_cloud(tmp_path / "c.ply", cloud[1:]) == ["the faces"]


def test_a_gltf_scene_is_joined_where_its_nodes_put_it(tmp_path):
    scene = trimesh.Scene()
    for shift in (0, 5):
        scene.add_geometry(
            BALL, transform=trimesh.transformations.translation_matrix([shift, 0, 0])
        )
    for name, data in trimesh.exchange.gltf.export_gltf(scene).items():
        (tmp_path / name).write_bytes(data)
    cloud = read_cloud(tmp_path / "model.gltf")
    assert_allclose(np.sort(cloud.mesh.vertices[:, 0])[[0, -1]], [-1, 6], atol=1e-6)
    assert (len(cloud.mesh.faces), cloud.up) == (2 * len(BALL.faces), "y")
    next(tmp_path.glob("*.bin")).unlink()
    with pytest.raises(PFNetError, match="which is not in its folder"):
        read_cloud(tmp_path / "model.gltf")


def test_points_alone_can_be_a_glb_or_an_obj(tmp_path):
    for name in ("a.glb", "a.obj"):
        assert write_cloud(tmp_path / name, Cloud(BALL.vertices, COLOURS)) == []
        back = read_cloud(tmp_path / name)
        assert_allclose([back.points, 255 * back.colours], [BALL.vertices, RGB], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.stl", stl(1), "more than its header"),
        ("a.stl", stl(4, b"?" * 100), "4 faces and the limit is 3"),
        ("a.off", b"OFF\n3 4 0\nnever read", "4 faces and the limit is 3"),
        ("a.obj", b"#" + b"\rv never read" * 4, "4 points and the limit is 3"),
        ("a.xyz", b"never read\r" * 300, "limit is 3"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_too_large_is_refused_unread(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(common, "MAX_POINTS", 3)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PFNetError, match=cause):
        read_cloud(tmp_path / name)


@pytest.mark.parametrize(
    ("first", "words"), [([], "an open"), ([0, 1, 2], ", volume"), ([0, 2, 1], "flipped faces")]
)
def test_a_surface_is_called_open_only_if_it_has_a_border(tmp_path, first, words):
    faces = np.append(BALL.faces[0, first], BALL.faces[1:]).reshape(-1, 3)
    trimesh.Trimesh(BALL.vertices, faces, process=False).export(file := tmp_path / "ball.ply")
    assert words in about_surface(read_cloud(file).mesh)

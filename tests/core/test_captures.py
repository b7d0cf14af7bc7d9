"""From a capture to a surface by the command. The network is a stub that proposes rubbish."""

from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_array_equal

from pfnet_core import (
    Cloud,
    PFNetError,
    complete,
    completed,
    read_cloud,
    with_new_points,
    write_cloud,
)
from pfnet_core.cli import complete as command
from pfnet_core.cli.main import main
from pfnet_core.geometry.fields import COLOUR, NORMAL
from pfnet_core.scans.filling import Method
from tests.captures import ball, cup_mesh, holed, tabletop, without
from tests.window.stubs import ScanBall

CENTRE = np.array([-1.5, 0, 1])


@pytest.fixture
def model(monkeypatch):
    stub = ScanBall(SimpleNamespace(runs=[], intact=False))
    monkeypatch.setattr(command, "load_model", lambda *_: stub)
    monkeypatch.setattr("pfnet_core.formats.surfaces.MESH_SAMPLES", 3000)
    return stub


@pytest.fixture
def scene(tmp_path):
    points, labels = tabletop()
    colours = np.array([(0, 0, 0), (200, 0, 0), (0, 200, 0)], np.uint8)[labels]
    fields = dict(zip(COLOUR, colours.T, strict=True)) | {"object": labels + 7}
    write_cloud(path := tmp_path / "scene.ply", Cloud(points, fields))
    return path


def run(source, target, *options):
    return main(["complete", str(source), "-o", str(target), *options])


def test_every_measured_point_is_saved_and_every_new_one_is_usable(model, scene, capsys):
    target = scene.with_name("whole.ply")
    assert run(scene, target) == 0
    said, source, saved = capsys.readouterr().out, read_cloud(scene), read_cloud(target)
    assert "2 objects stand on a floor" in said
    assert "hole of object 1, 0.9" in said
    assert "mouth of object 2" in said
    assert_array_equal(saved.points[: len(source)], source.points)
    assert_array_equal(saved.fields["source_object"][: len(source)], source.fields["object"])
    assert np.mean(saved.fields["object"][: len(source)] == tabletop()[1]) > 0.99
    new = saved[saved.generated]
    assert len(new) == pytest.approx(3500 * 0.45**2 / 4, rel=0.25)
    assert {(each, new.fields[each][0]) for each in ("method", "object", "red")} == {
        ("method", Method.CONTINUED),
        ("object", 1),
        ("red", 200),
    }
    assert new.fields["confidence"].min() > 0.9
    normals = np.column_stack([new.fields[name] for name in NORMAL])
    assert np.einsum("nx,nx->n", normals, new.points - CENTRE).min() > 0.97


def test_each_object_becomes_a_closed_stl_that_ends_on_the_floor(model, scene):
    assert run(scene, scene.with_name("thing.stl"), "--objects") == 0
    sphere, cup = (trimesh.load(scene.with_name(f"thing-{n}.stl")) for n in (1, 2))
    assert (sphere.is_volume, cup.is_volume) == (True, True)
    assert sphere.volume == pytest.approx(4 / 3 * np.pi, rel=0.03)
    assert cup.volume < 0.4 * np.pi / 4  # it is hollow
    assert np.linalg.norm(cup.vertices - (2, 0, 0), axis=1).min() < 0.05  # and has a bottom
    assert min(sphere.bounds[0, 2], cup.bounds[0, 2]) > -0.002


def test_asking_for_objects_says_when_there_is_no_floor(model, tmp_path, capsys):
    write_cloud(source := tmp_path / "a.ply", Cloud(without(ball(1500), (0, 0, 1), 0.5)[0]))
    assert run(source, tmp_path / "b.ply", "--objects") == 0
    assert "No floor was found" in capsys.readouterr().out


def test_a_hole_can_be_skipped(model):
    points = tabletop()[0]
    result = complete(points, model=model, skip=[1])
    assert (len(result.points), result.subjects[0].outcomes[0]) == (0, "skipped")
    with pytest.raises(PFNetError, match="no hole 9 to skip"):
        complete(ball(300), model=model, skip=[9])


def test_nothing_is_generated_where_a_files_sensor_looked(model):
    shell = ball(3000)[ball(3000)[:, 2] > 0.8]  # the stub's ball lies across it
    results = (complete(Cloud(shell, sensors=((0, 0, z),)), model=model) for z in (4, -2))
    from_above, from_below = (np.linalg.norm(each.points, axis=1) for each in results)
    assert from_above.min() < 0.8 < 0.9 < from_below.min()


def test_a_mesh_keeps_its_faces_and_gets_its_holes_stitched(model, tmp_path, capsys):
    whole = trimesh.creation.icosphere(3)
    holed(whole, ((0, 0, 1), 0.5), ((1, 0, 0), 0.2)).export(source := tmp_path / "holed.obj")
    target = tmp_path / "closed.ply"
    assert run(source, target) == 0
    assert "a closed surface" in capsys.readouterr().out
    before, after = read_cloud(source).mesh, read_cloud(target).mesh
    assert_array_equal(
        after.vertices[after.triangles[: len(before.faces)]].astype("f4"),
        before.vertices[before.triangles].astype("f4"),
    )
    assert_array_equal(after.generated, np.arange(len(after.vertices)) >= len(before.vertices))
    assert trimesh.load(target).volume == pytest.approx(whole.volume, rel=0.003)
    assert run(source, tmp_path / "open.stl", "--skip", "2") == 0
    assert "an open surface" in capsys.readouterr().out


def test_a_surface_never_replaces_its_scan_and_needs_a_format_with_faces(model, scene, capsys):
    assert run(scene, scene, "--mesh", "--overwrite") == 1
    assert "is the scan itself" in capsys.readouterr().err
    assert run(scene, scene.with_suffix(".las"), "--mesh") == 1
    assert "a surface needs PLY" in capsys.readouterr().err


def test_a_mug_of_one_skin_is_closed_by_an_inner_wall_unless_its_mouth_is_marked(model, tmp_path):
    cup_mesh().export(source := tmp_path / "mug.ply")
    assert run(source, tmp_path / "lined.stl") == 0
    lined = trimesh.load(tmp_path / "lined.stl")
    assert lined.is_volume
    assert lined.volume == pytest.approx(0.02 * 5 * np.pi, rel=0.1)
    assert run(source, tmp_path / "shut.stl", "--hole", "0", "0", "2") == 0
    assert trimesh.load(tmp_path / "shut.stl").volume > 0.8 * 2 * np.pi


def test_the_bottom_that_a_mugs_inner_wall_lacks_is_no_mouth(model, tmp_path):
    cup_mesh((0.8, 2), (0.8, 1), (0.8, 0.5)).export(source := tmp_path / "mug.ply")
    assert complete(read_cloud(source), model=model).subjects[0].outcomes != ("lined",)


def test_a_meshs_own_thin_plate_is_no_floor(model, tmp_path):
    knob = holed(trimesh.creation.icosphere(2, 0.5), ((0, 0, 0.5), 0.2))
    plate = trimesh.creation.box((4, 4, 0.002)).apply_translation((0, 0, -0.45))
    (plate + knob).export(source := tmp_path / "lid.ply")
    result = complete(read_cloud(source), model=model)
    assert (result.floor, len(result.holes)) == (None, 1)


@pytest.mark.parametrize("name", ["a.stl", "a.obj"])
def test_a_mesh_can_be_closed_in_place(model, tmp_path, name):
    mesh = holed(trimesh.creation.icosphere(2), ((0, 0, 1), 0.4))
    mesh.export(file := tmp_path / name)
    if name == "a.obj":  # shaded flat, with a normal for each face
        rows = [f"v {x} {y} {z}" for x, y, z in mesh.vertices]
        rows += [f"vn {x} {y} {z}" for x, y, z in mesh.face_normals]
        rows += [f"f {a}//{n} {b}//{n} {c}//{n}" for n, (a, b, c) in enumerate(mesh.faces + 1, 1)]
        file.write_text("\n".join(rows))
    assert run(file, file, "--overwrite") == 0
    closed = read_cloud(file).mesh
    assert trimesh.Trimesh(closed.vertices, closed.triangles).is_volume


def test_a_surface_names_the_measured_fields_that_it_lacks(model, tmp_path, capsys):
    write_cloud(source := tmp_path / "a.laz", Cloud(ball(500), {"intensity": np.arange(500)}))
    assert run(source, tmp_path / "a.obj") == 0
    assert "Left behind: the field intensity" in capsys.readouterr().out


def test_a_users_method_and_object_outlast_a_second_completion(model):
    points = without(ball(1500), (0, 0, 1), 0.5)[0]
    own = {name: np.full(len(points), 7) for name in ("method", "object")}
    first = with_new_points(Cloud(points, own), points[:5] * 1.001)
    fields = completed(first, complete(first, (0, 0, 1), model=model), model).fields
    for name, values in own.items():
        assert_array_equal(fields[f"source_{name}"][: len(points)], values)


def test_repeats_do_not_count_as_points(model):
    with pytest.raises(PFNetError, match="without repeats and strays there are 30"):
        complete(ball(30).repeat(5, axis=0), model=model)

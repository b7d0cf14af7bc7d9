import laspy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Cloud, PFNetError, Pose, read_cloud, write_cloud
from pfnet_core.cli.folders import files_in, targets_for, why_skipped
from pfnet_core.cli.main import main
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.geometry.outliers import outliers
from pfnet_core.scans.edits import Accept, Edited, RemoveOutliers, Select
from pfnet_core.scans.filling import with_new_points
from pfnet_core.scans.posing import levelled
from tests.strategies import offsets, rotations, units

SURVEY = np.array([500_000, 4_500_000, 100])


def test_a_survey_in_millimetres_comes_back_as_well_as_the_plain_shape(model, chair, tmp_path):
    def surveyed(points):
        return Pose.with_up("z").undo(points) * 1000 + SURVEY

    write_cloud(source := tmp_path / "in.las", Cloud(surveyed(chair.partial)))
    hole = map(str, surveyed(chair.hole))
    line = ["complete", str(source), "-o", str(tmp_path / "out.las"), "--model", model.name]
    assert main([*line, "--points", "512", "--up", "z", "--hole", *hole]) == 0
    before, after = laspy.read(source), laspy.read(tmp_path / "out.las")
    new = np.array(after.generated) == 1
    assert_array_equal(after.xyz[~new], before.xyz)
    assert_array_equal(after.synthetic, new)
    plain = Distances.between(model.complete(chair.partial, chair.hole).points, chair.missing)
    error = Distances.between(after.xyz[new], surveyed(chair.missing)).errors.total / 1000**2
    assert error == pytest.approx(plain.errors.total, rel=0.05)
    assert (np.array(after.part)[~new] == chair.partial_parts).mean() > 0.8


def test_one_bad_file_does_not_stop_a_folder(chair, tmp_path, capsys):
    for name in ("a.xyz", "deep/c.pcd"):
        write_cloud(tmp_path / name, Cloud(chair.partial))
    np.save(tmp_path / "d.npy", chair.partial)
    (tmp_path / "b.ply").write_text("ply\n")
    (tmp_path / "notes.md").touch()
    line = ["complete", str(tmp_path), "-o", str(out := tmp_path / "out"), "--points", "100"]
    assert main(line) == 1
    errors = capsys.readouterr().err
    assert "b.ply: it is cut short" in errors
    assert f"Skipped {tmp_path / 'notes.md'}" in errors
    assert [len(read_cloud(out / name)) for name in ("a.xyz", "deep/c.pcd", "d.ply")] == [1636] * 3
    assert main(line) == 1
    assert "4 of 4 files" in capsys.readouterr().err  # nothing is overwritten, or taken for a scan


def test_a_folders_other_files_are_skipped_for_their_own_reasons(tmp_path):
    (tmp_path / "a.txt").write_text("1 2 3\n")
    (tmp_path / "intrinsics.txt").write_text("525 0 320\n0 525 240\n0 0 1\n")
    (tmp_path / "dead.ply").symlink_to("gone.ply")
    scans, others = files_in(tmp_path, tmp_path / "out")
    assert scans == [tmp_path / "a.txt"]
    dead, camera = map(why_skipped, others)
    assert ("to nothing" in dead, "a scan that needs it" in camera) == (True, True)
    with pytest.raises(PFNetError, match=r"a\.txt is a file"):
        write_cloud(tmp_path / "a.txt" / "b.ply", Cloud(np.eye(3)))


def test_results_in_a_folder_have_names_of_their_own(tmp_path):
    names = ["a.copc.laz", "b.obj", "b.ply", "b.obj.ply", "c.e57"]
    targets = targets_for([tmp_path / name for name in names], tmp_path, tmp_path / "out").values()
    assert [each.name for each in targets] == [
        "a.laz",
        "b.obj.ply.ply",
        "b.ply",
        "b.obj.ply",
        "c.ply",
    ]


def test_the_command_refuses_five_points_and_to_leave_only_new_ones(tmp_path, capsys):
    write_cloud(source := tmp_path / "a.ply", Cloud(np.eye(5, 3)))
    (link := tmp_path / "link.ply").symlink_to(source)
    assert main(["complete", str(source), "-o", str(link), "--only-new", "--overwrite"]) == 1
    assert "is the scan itself" in capsys.readouterr().err
    assert main(["complete", str(source), "-o", str(tmp_path / "b.ply"), "--up", "auto"]) == 1
    assert "at least 64 points, got 5" in capsys.readouterr().err


@given(st.floats(3, 1e6), rotations)
def test_one_outlier_changes_nothing(model, chair, distance, rotation):
    result = model.complete([*chair.partial, rotation[0] * distance], chair.hole)
    assert_array_equal(result.points, model.complete(chair.partial, chair.hole).points)
    assert len(result.input_parts) == len(chair.partial) + 1


@given(units, offsets)
def test_padding_is_outlying_and_a_clean_shape_has_none(chair, unit, offset):
    cloud = np.concatenate([chair.partial * unit + offset, np.zeros((512, 3))])
    assert_array_equal(np.flatnonzero(outliers(cloud)), np.arange(1536, 2048))


def test_new_points_join_without_disturbing_the_fields():
    fields = {"red": np.array([5, 9], np.uint8), "part": np.array([7.5, 8.5])}
    merged = with_new_points(
        Cloud(np.array([[0.0, 0, 0], [1, 0, 0]]), fields), np.array([[0.9, 0, 0]])
    )
    assert {name: values.tolist() for name, values in merged.fields.items()} == {
        "red": [5, 9, 9],
        "source_part": [7.5, 8.5, 0],
        "generated": [0, 0, 1],
    }


@pytest.mark.parametrize("earlier", [{}, {"generated": np.array([0, 1]), "part": np.array([3, 3])}])
def test_a_scanners_own_confidence_is_kept_apart(earlier):
    cloud = Cloud(np.eye(2, 3), {"confidence": np.array([2, 0], np.uint8)} | earlier)
    fields = with_new_points(cloud, np.ones((1, 3)), confidence=np.array([0.5])).fields
    assert fields["source_confidence"].tolist() == [2, 0, 0]
    assert fields["confidence"].tolist() == [1, 0 if earlier else 1, 0.5]


def test_edits_select_clean_and_accept(chair):
    scan = Edited.of(Cloud(np.array([*chair.partial, [0.9, 0.9, 0.9]])))
    assert_array_equal(scan.after(RemoveOutliers()).rows, np.arange(1536))
    scan = scan.after(Accept(tuple(map(tuple, chair.missing)), 2000))
    right = {
        "outline": ((0, -9), (9, -9), (9, 9), (0, 9)),
        "origin": (0, 0, -5),
        "projection": np.eye(3),
    }
    kept, rest = (scan.after(Select(**right, keep=keep)).merged() for keep in (True, False))
    assert rest.points[:, 0].max() <= 0 <= kept.points[:, 0].min()
    assert len(kept) + len(rest) == 1537 + 2000
    with pytest.raises(PFNetError, match="leave 0 points"):
        scan.after(Select(**right | {"origin": (0, 0, 5)}, keep=True))


@given(rotations, rotations, st.sampled_from([1, -1]))
def test_levelling_turns_the_side_that_is_seen_up(tilt, start, side):
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 1]]) @ tilt + SURVEY
    pose = levelled(Pose(start), corners, eye=corners[0] + side * tilt[1])
    assert_allclose(pose.apply(side * tilt[1]), [0, 1, 0], atol=1e-6)

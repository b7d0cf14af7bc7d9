import shutil

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pfnet_core import Cloud, read_cloud, write_cloud
from pfnet_core.cli.main import main
from pfnet_core.datasets import open_dataset
from pfnet_core.datasets.splits import assign_splits
from pfnet_core.taxonomy import UNLABELLED


@pytest.fixture
def folder(tmp_path, samples):
    """Chairs with labels, and everything else as gadgets without, in millimetres."""
    for name, shape in samples.items():
        chair = shape.entry.category == "Chair"
        cloud = Cloud(
            shape.points[:600] * 1e3 + 4.5e6, {"part": shape.parts[:600]} if chair else {}
        )
        write_cloud(tmp_path / "mine" / ("chairs" if chair else "gadgets") / f"{name}.ply", cloud)
    return tmp_path / "mine"


def test_subfolders_are_categories_and_labels_are_optional(folder):
    dataset = open_dataset(folder)
    parts = {shape.entry.category: set(shape.parts) for shape in dataset.read(range(len(dataset)))}
    assert parts == {"Chair": {12, 13, 14, 15}, "gadgets": {UNLABELLED}}
    assert np.linalg.norm(dataset[0].points, axis=1).max() == pytest.approx(1)
    assert {entry.split for entry in dataset.entries} == {"train", "val", "test"}


def test_more_files_move_no_object_out_of_its_split(folder):
    before = set(open_dataset(folder).entries)
    for number in range(30):
        write_cloud(
            folder / "gadgets" / f"{number}.npz",
            Cloud(np.random.default_rng(number).random((300, 3))),
        )
    assert before < set(open_dataset(folder).entries)


def test_every_file_left_out_is_named_with_its_reason(folder):
    (folder / "notes.docx").write_text("hello")
    (folder / "chairs" / "cut.ply").write_text("ply\n")
    (folder / "chairs" / "sample-armchair.seg").write_text("1\n2\n")
    write_cloud(folder / "gadgets" / "few.xyz", Cloud(np.eye(3)))
    shutil.copy(folder / "gadgets" / "sample-desk.ply", folder / "gadgets" / "twin.ply")
    dataset = open_dataset(folder)
    reasons = {
        "docx": "known kinds",
        "cut.ply": "cut short",
        "armchair": "2 for 600",
        "few": "fewer than",
        "twin": "same object",
    }
    assert len(dataset) == 22
    assert len(dataset.notes) == len(reasons)
    assert all(
        any(name in note and why in note for note in dataset.notes) for name, why in reasons.items()
    )


def test_pictures_and_gltf_data_are_no_clouds_among_shapes_or_pairs(tmp_path):
    rng = np.random.default_rng(0)
    for role in ("partial", "complete"):
        write_cloud(tmp_path / "pairs" / role / "a.ply", Cloud(rng.random((300, 3))))
    for name in "abc":
        Image.new("RGB", (4, 4)).save(tmp_path / "pairs" / f"{name}.png")
    pairs = open_dataset(tmp_path / "pairs")
    assert ([entry.id for entry in pairs.entries], pairs.notes) == (["a"], [])
    (own := tmp_path / "own").mkdir()
    trimesh.creation.icosphere().export(own / "ball.gltf")
    (rng.random((300, 4), np.float32) * (9, 5, 2, 1)).astype("f4").tofile(own / "ball.bin")
    dataset = open_dataset(own)
    assert [entry.id for entry in dataset.entries] == ["ball"]
    assert any("ball.bin is a picture, or the data of" in note for note in dataset.notes)


@given(st.dictionaries(st.text(max_size=4), st.sampled_from(["train", "val", "test", None])))
def test_a_given_split_stands_unless_training_lacks_its_validation(objects):
    told = list(objects.values())
    for before, after in zip(told, assign_splits(list(objects), told), strict=True):
        assert before in (None, after) or (
            (before, after) == ("train", "val") and "val" not in told
        )


def test_files_under_train_stay_there_beside_val(folder):
    (folder / "train").mkdir()
    (folder / "gadgets").rename(folder / "train" / "gadgets")
    (folder / "chairs").rename(folder / "val")
    splits = {(entry.category, entry.split) for entry in open_dataset(folder).entries}
    assert splits == {("gadgets", "train"), ("All", "val")}


def test_a_copy_in_another_format_precision_order_or_unit_is_the_same_object(folder):
    desk = read_cloud(folder / "gadgets" / "sample-desk.ply").points - 4.5e6
    np.savetxt(folder / "gadgets" / "rounded.xyz", desk[::-1] / 1e3, fmt="%.3f")
    variant = desk.copy()
    variant[:20] += 30
    (folder / "test").mkdir()
    np.save(folder / "test" / "single.npy", desk.astype(np.float32))
    np.save(folder / "gadgets" / "variant.npy", variant)
    cone = trimesh.creation.cone(1, 2)
    cone.export(folder / "cone.stl")
    cone.subdivide().export(folder / "finer.obj")
    trimesh.creation.cone(1, 2.1).export(folder / "taller.obj")
    ids = {entry.id for entry in open_dataset(folder).entries}
    assert {"single", "variant", "cone", "taller"} <= ids
    assert not {"sample-desk", "rounded", "finer"} & ids


@pytest.mark.parametrize("count", [2048, 60_000])
@pytest.mark.parametrize("name", ["before.npy", "later.npy"])
def test_a_mesh_and_a_cloud_drawn_from_it_are_the_same_object(tmp_path, name, count):
    cone = trimesh.creation.cone(1, 2)
    cone.export(tmp_path / "cone.stl")
    np.save(tmp_path / name, trimesh.sample.sample_surface(cone, count, seed=0)[0])
    assert len(open_dataset(tmp_path)) == 1


def test_only_a_training_run_is_skipped_and_that_is_said(folder):
    (folder / "run").mkdir()
    for name in ("gadgets/run.json", "run/run.json", "run/checkpoint.pt"):
        (folder / name).write_text("{}")
    dataset = open_dataset(folder)
    assert len(dataset) == 22
    assert dataset.notes[-1] == f"{folder / 'run'} is a training run."


def test_labels_that_a_model_made_are_no_truth(folder):
    file = folder / "chairs" / "sample-armchair.ply"
    cloud = read_cloud(file)
    cloud.fields["generated"] = np.arange(len(cloud), dtype=np.uint8) % 2
    write_cloud(file, cloud, overwrite=True)
    dataset = open_dataset(folder)
    (shape,) = (dataset[i] for i, entry in enumerate(dataset.entries) if entry.id == file.stem)
    assert set(shape.parts) == {UNLABELLED}
    assert "a model made them" in dataset.notes[0]


def test_fine_tuning_says_the_held_out_error_before_and_after(folder, tmp_path, capsys):
    line = "train --init attention-pyramid --steps 2 --batch-size 4 --categories gadgets"
    assert main([*line.split(), "--data", str(folder), "--out", str(tmp_path / "run")]) == 0
    assert " before, " in capsys.readouterr().out


def test_export_says_when_a_runs_best_weights_are_untrained(folder, tmp_path, capsys):
    line = "train --init pfnet --model pfnet --steps 2 --batch-size 4 --learning-rate 0.1"
    run = tmp_path / "run"
    assert main([*line.split(), "--data", str(folder), "--out", str(run)]) == 0
    for name, source in (("best", run), ("last", run / "latest.safetensors")):
        capsys.readouterr()
        assert main(["export", f"--model={source}", f"--out={tmp_path / name}.safetensors"]) == 0
        assert ("started from" in capsys.readouterr().out) == (name == "best")

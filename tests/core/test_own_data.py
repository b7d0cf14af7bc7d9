import shutil

import numpy as np
import pytest

from pfnet_core import Cloud, write_cloud
from pfnet_core.cli.main import main
from pfnet_core.datasets import open_dataset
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


def test_fine_tuning_says_the_held_out_error_before_and_after(folder, tmp_path, capsys):
    line = "train --init attention-pyramid --steps 2 --batch-size 4 --categories gadgets"
    assert main([*line.split(), "--data", str(folder), "--out", str(tmp_path / "run")]) == 0
    assert " before, " in capsys.readouterr().out

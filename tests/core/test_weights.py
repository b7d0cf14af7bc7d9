import json
import os

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from pfnet_core import PFNetError, load_model
from pfnet_core.evaluation.locating import Located
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.weights import read_info

BUNDLED = bundled_weights()["pfnet"]


def test_saved_weights_give_the_same_result(model, samples, tmp_path):
    model.save(tmp_path / "copy.safetensors")
    copy, cloud = load_model(tmp_path / "copy.safetensors", "cpu"), samples["sample-guitar"].draw()
    assert copy.training == model.training
    assert_array_equal(
        copy.complete(cloud, (1, 0, 0)).points, model.complete(cloud, (1, 0, 0)).points
    )


@pytest.mark.parametrize("file", bundled_weights().values(), ids=bundled_weights())
def test_bundled_weights_are_small_and_their_cards_give_their_scores(file):
    assert file.stat().st_size <= 8e6
    assert {a.dtype.name for a in load_file(file).values() if a.ndim > 1} == {"float16"}
    card = file.with_suffix(".md").read_text(encoding="utf-8")
    scores = read_info(file).scores
    if per_category := scores.pop("per_category", None):
        assert f"--per-category {per_category}" in card
    assert scores
    for score in scores.values():
        if "f_score" in score:
            assert f"{score['chamfer']:.2f}; {score['f_score']:.3f}" in card
            continue
        kind = Errors if "to_truth" in score else Located if "median_error" in score else None
        assert (str(kind(**score)) if kind else f"{score['input_miou']:.1f}") in card


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "format version 99"),
        ({"model": "other"}, "the model 'other'"),
        ({"config": {}}, "damaged .*frame_rule"),
        ({"training": 5}, "damaged .*training"),
    ],
)
def test_a_description_that_does_not_fit_is_named(tmp_path, change, cause):
    with safe_open(BUNDLED, "numpy") as file:
        header = json.loads(file.metadata()["pfnet_workbench"])
    path = tmp_path / "changed.safetensors"
    save_file(load_file(BUNDLED), path, {"pfnet_workbench": json.dumps(header | change)})
    with pytest.raises(PFNetError, match=cause):
        load_model(path)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("cut.safetensors", lambda p: p.write_bytes(BUNDLED.read_bytes()[:99999]), "cut off"),
        ("notes.txt", lambda p: p.write_text("hello"), "not a weights file"),
        ("bert.safetensors", lambda p: save_file({"w": np.ones(2)}, p), "another program's"),
        ("empty.pth", lambda p: p.touch(), "cut off"),
        ("list.pth", lambda p: torch.save([1], p), "no state_dict"),
        ("checkpoint.pt", lambda p: torch.save({"learner": {}}, p), "its run folder"),
        ("other.pth", lambda p: torch.save({"state_dict": {}}, p), "published size"),
        ("folder", lambda p: p.mkdir(), "not a run folder"),
        ("absent", lambda p: None, "not a file, a folder or a bundled model"),
    ],
)
def test_foreign_files_are_named(tmp_path, name, write, cause):
    write(tmp_path / name)
    with pytest.raises(PFNetError, match=cause):
        load_model(tmp_path / name)


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    torch.save({"state_dict": MakesAFolder()}, tmp_path / "pickle.pth")
    with pytest.raises(PFNetError, match="plain tensors"):
        load_model(tmp_path / "pickle.pth")
    assert not (tmp_path / "made").exists()


def test_a_failed_write_leaves_the_old_file_whole(tmp_path):
    def write_half():
        with replacing(tmp_path / "file") as temporary:
            temporary.write_text("ne")
            raise OSError("disk full")

    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]

import json
import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from pfnet_core import PFNetError, load_model
from pfnet_core.evaluation.locating import Located
from pfnet_core.evaluation.metrics import Errors
from pfnet_core.models.loading import load_any
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.storage.weights import read_arrays, read_info, write_weights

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
    if upright := scores.pop("percent_upright", None):
        assert f"{upright:.1f}%" in card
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


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("attention-pyramid", {"width": 8192}, "do not fit"),
        ("attention-pyramid", {"encoder_blocks": 10**6}, "do not fit"),
        ("attention-pyramid", {"width": 10**30}, "do not fit"),
        ("attention-pyramid", {"input_size": 10**9}, "input_size must be from 1 to 32,768"),
        ("any-scan", {"seeds": 10**6}, "do not fit"),
        ("any-scan", {"refiner_blocks": 10**6}, "do not fit"),
        ("locator", {"tokens": 10**5}, "tokens must be"),
        ("grjointnet", {"channels": [4096] * 4}, "do not fit"),
        ("pfnet", {"fine_widths": [1] * 10**5}, "do not fit"),
        ("pfnet", {"zero_padding": -(10**9)}, "input_size must be"),
        ("pfnet", {"scales": [256, 10**9, 64]}, "scales must be"),
    ],
)
def test_a_huge_config_is_refused_before_it_is_built(tmp_path, monkeypatch, name, change, cause):
    arrays, info = read_arrays(bundled_weights()[name]), read_info(bundled_weights()[name])
    write_weights(tmp_path / "huge", arrays, replace(info, config=info.config | change))
    filled = []
    monkeypatch.setattr(torch.nn.init, "kaiming_uniform_", lambda w, **_: filled.append(w.numel()))
    with pytest.raises(PFNetError, match=cause):
        load_any(tmp_path / "huge")
    assert sum(filled) <= 2 * sum(array.size for array in arrays.values())
    assert len(filled) <= 2 * len(arrays)

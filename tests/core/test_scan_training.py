"""Training, scoring and exporting any-scan. Nothing here depends on how good its weights are."""

import json
import math
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from pfnet_core import load_model
from pfnet_core.cli.main import main
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation.protocols import make_case
from pfnet_core.evaluation.scoring import answer, evaluate
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe, find_model, trainable_models
from pfnet_core.storage.previews import Preview
from pfnet_core.storage.weights import read_info
from pfnet_core.tasks import scan_validation
from pfnet_core.training.config import Options
from pfnet_core.training.distributed import Team
from pfnet_core.training.presets import PRESETS
from pfnet_core.training.run import Run

CPU = Team(torch.device("cpu"))
SPEC = find_model("any-scan")


@pytest.fixture(autouse=True)
def short_validation(monkeypatch):
    monkeypatch.setattr(scan_validation, "_BATCH", 3)


@pytest.fixture(scope="module")
def own_folder(tmp_path_factory, samples):
    """Unlabelled shapes of no known category, with as few points as a data set takes."""
    folder = tmp_path_factory.mktemp("own")
    for split, name in (("train", "desk"), ("val", "guitar"), ("test", "dining-chair")):
        (folder / split / "things").mkdir(parents=True)
        points = np.random.default_rng(0).permutation(samples[f"sample-{name}"].points)
        np.savetxt(folder / split / "things" / f"{name}.xyz", points[:256])
    return folder


def test_a_stopped_run_ends_with_the_same_weights(tmp_path, own_folder):
    datasets = [open_dataset(own_folder), open_dataset("samples")]
    recipe = Recipe(**{**SPEC.recipe, "batch_size": 2})
    whole, broken = (
        Run.start(tmp_path / name, SPEC.name, datasets, CPU, recipe=recipe, steps=3)
        for name in ("whole", "broken")
    )
    *_, last = whole.train()
    stopped = broken.train()
    list(islice(stopped, 1))
    stopped.close()
    *_, resumed = Run.resume(broken.folder.path, datasets, CPU).train()
    states = [load_model(run.folder.latest_weights).network.state_dict() for run in (whole, broken)]
    torch.testing.assert_close(*states, rtol=0, atol=0)
    assert resumed | {"seconds": 0} == last | {"seconds": 0}
    assert all(math.isfinite(last[name]) for name in ("val_error", "val_f_score"))
    assert len(Preview.read(whole.folder.preview_file(3)).generated) == 4


def test_fine_tuning_exporting_and_listing(tmp_path, own_folder, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def pfnet(line):
        assert main([str(own_folder) if word == "DATA" else word for word in line.split()]) == 0
        return capsys.readouterr().out

    line = "train --model any-scan --init any-scan --data DATA --out run --batch-size 2 --steps 1"
    assert "Held-out error" in pfnet(line)
    pfnet("export --model run --out a.safetensors --data DATA --per-category 1")
    scores = read_info(Path("a.safetensors")).scores
    assert (scores["per_category"], scores["view"]["shapes"]) == (1, 1)
    report = pfnet("evaluate --model a.safetensors --data DATA --protocol view-any-pose --json")
    assert json.loads(report)["mean"] == scores["view-any-pose"]
    named = {"any-scan": Path("a.safetensors")}
    monkeypatch.setattr("pfnet_core.cli.models.named_weights", lambda: named)
    listing = pfnet("models")
    row = next(line for line in listing.splitlines() if "view-any-pose" in line)
    assert f"{scores['view-any-pose']['chamfer']:.2f}" in row
    assert "the first 1 shapes of each category" in listing


def test_it_is_scored_on_holes_with_as_many_points_as_the_others(samples):
    model, shape = load_model(SPEC.name, "cpu"), samples["sample-desk"]
    hinted, blind = (make_case(shape, protocol, 0) for protocol in ("paper", "blind"))
    result = answer(model, hinted)
    assert len(result.points) == 512
    assert (result.pose.rotation == np.eye(3)).all()
    assert math.isfinite(evaluate(model, [blind], give_category=False).mean.hole.total)


@pytest.mark.parametrize("preset", PRESETS.values())
def test_no_preset_sets_what_its_model_refuses(preset):
    for model in trainable_models():
        options = preset(Options(model=model, data=(), out=Path(), recipe=default_recipe(model)))
        find_model(options.model).check(options.recipe)

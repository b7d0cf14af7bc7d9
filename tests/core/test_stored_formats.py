"""Files as each released format wrote them. They are never regenerated: they must go on opening.

Each folder in tests/stored is a run of a tiny PF-Net on `blobs`, stopped after 2 of its 3 steps.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from pfnet_core import PFNetError, load_model
from pfnet_core.cli.main import main
from pfnet_core.datasets import SPLITS, Dataset, Entry, Shape, open_dataset
from pfnet_core.datasets.dataset import write_dataset
from pfnet_core.storage.previews import Preview
from pfnet_core.training.distributed import Team
from pfnet_core.training.run import Run
from tests import first_edition

RUNS = sorted((Path(__file__).parents[1] / "stored").iterdir())
POINTS = np.random.RandomState(0).rand(3, 100, 3)


def blobs(folder):
    shapes = [
        Shape(Entry(split, "Airplane", split), points, np.zeros(100, int))
        for split, points in zip(SPLITS, POINTS, strict=True)
    ]
    write_dataset(folder / "blobs.h5", "Blobs", shapes)
    return Dataset(folder / "blobs.h5", "blobs")


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_stored_weights_give_what_they_gave(run):
    result = load_model(run, "cpu").complete(POINTS[0], hole=(1, 0.5, 0))
    np.testing.assert_allclose(result.points, np.load(run / "completion.npy"), atol=1e-4)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_a_stored_run_resumes(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run")
    rows = Run.resume(copy, [blobs(tmp_path)], Team(torch.device("cpu"))).train()
    assert [row["step"] for row in rows] == [3]
    assert len((copy / "metrics.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("write", "fingerprint"),
    [(first_edition.mixed, "4327aa67d01c9699"), (first_edition.pairs, "1a4f65aa0f88c656")],
)
def test_a_stored_run_resumes_on_its_folder_as_that_was_read(write, fingerprint, tmp_path):
    run, folder = shutil.copytree(RUNS[1], tmp_path / "run"), write(tmp_path / "mine")
    plan = json.loads((run / "run.json").read_text())
    plan["data"] = [{"source": str(folder), "name": "mine", "fingerprint": fingerprint}]
    (run / "run.json").write_text(json.dumps(plan))
    todays = open_dataset(folder)
    assert todays.fingerprint != fingerprint
    assert main(["train", "--resume", str(run)]) == 0
    assert len((run / "metrics.jsonl").read_text().splitlines()) == 3
    assert len(todays[0].points), "the window may have it open"
    assert main(["train", "--resume", str(run), "--data", str(folder.rename(tmp_path / "b"))]) == 0


def test_a_stored_run_refuses_anothers_checkpoint(tmp_path):
    copy = shutil.copytree(RUNS[1], tmp_path / "run")
    shutil.copy(RUNS[0] / "checkpoint.pt", copy)
    with pytest.raises(PFNetError, match="does not belong"):
        Run.resume(copy, [blobs(tmp_path)], Team(torch.device("cpu")))


def test_a_version_1_preview_opens(tmp_path):
    np.savez(tmp_path / "0.npz", visible=POINTS, removed=POINTS[:, :5], generated=POINTS[:, :1])
    preview = Preview.read(tmp_path / "0.npz")
    np.testing.assert_array_equal(preview.partial, POINTS)
    assert [len(cloud) for cloud in preview.missing] == [5, 5, 5]

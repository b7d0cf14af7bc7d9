"""Files as each released format wrote them. They are never regenerated: they must go on opening.

Each folder in tests/stored is a run of a tiny PF-Net on `blobs`, stopped after 2 of its 3 steps.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from pfnet_core import PFNetError, load_model
from pfnet_core.datasets import SPLITS, Dataset, Entry, Shape
from pfnet_core.datasets.dataset import write_dataset
from pfnet_core.storage.previews import Preview
from pfnet_core.training.distributed import Team
from pfnet_core.training.run import Run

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

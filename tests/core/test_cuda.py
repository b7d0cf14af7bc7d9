"""What only a CUDA device can check. test_ops and test_gridding use one too, where there is one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from pfnet_core import load_locator, load_model
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.models.loading import ready_models
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe, trainable_models
from pfnet_core.tasks.any_scan import ScanCompletion
from pfnet_core.training.distributed import Team
from pfnet_core.training.run import Run

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
CPU, CUDA = Team(torch.device("cpu")), Team(torch.device("cuda:0"))


@pytest.fixture(autouse=True)
def few_workers():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("name", ready_models())
def test_a_completion_is_the_same_as_on_the_cpu(chair, name):
    ours, theirs = (
        load_model(name, device).complete(chair.partial, chair.hole) for device in ("cuda", "cpu")
    )
    assert Distances.between(ours.points, theirs.points).errors.total < 0.2
    if ours.input_parts is not None:
        assert np.mean(ours.input_parts == theirs.input_parts) > 0.99


def test_a_hole_is_found_where_the_cpu_finds_it(chair):
    ours, theirs = (load_locator(device=each).locate(chair.partial) for each in ("cuda", "cpu"))
    assert ours.position == pytest.approx(theirs.position, abs=1e-3)


@pytest.mark.parametrize("name", trainable_models())
def test_a_run_starts_as_on_the_cpu_and_resumes_there(tmp_path, monkeypatch, name):
    # CUDA draws other random numbers, and both have to start on one batch.
    maker = ScanCompletion.batch_maker
    monkeypatch.setattr(ScanCompletion, "batch_maker", lambda *given: maker(*given[:3], CPU.device))
    data, recipe = [open_dataset("samples")], replace(default_recipe(name), batch_size=4)

    def first_loss(team):
        run = Run.start(tmp_path / team.device.type, name, data, team, recipe=recipe, steps=2)
        rows = run.train()
        loss = next(rows)["loss"]
        rows.close()
        return loss

    assert first_loss(CUDA) == pytest.approx(first_loss(CPU), rel=0.03)
    for folder, team in (("cuda", CPU), ("cpu", CUDA)):
        (row,) = Run.resume(tmp_path / folder, data, team).train()
        assert np.isfinite(row["val_error"])


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("attention-pyramid", "mixed_precision"),
        ("grjointnet", "mixed_precision"),
        ("pfnet", "mixed_precision"),
        ("locator", "mixed_precision"),
        ("any-scan", "mixed_precision"),
        ("pfnet", "compile"),
        ("any-scan", "compile"),
    ],
)
def test_a_faster_way_gives_about_the_same_losses(tmp_path, name, option):
    def losses(on):
        recipe = Recipe(batch_size=8, learning_rate=1e-5, **{option: on})
        data, out = [open_dataset("samples")], tmp_path / str(on)
        run = Run.start(out, name, data, CUDA, recipe=recipe, steps=6, init=name)
        return [row["loss"] for row in run.train()]

    assert losses(False) == pytest.approx(losses(True), rel=0.03 if option == "compile" else 0.3)

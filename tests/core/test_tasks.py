"""Training and exporting know a model only through its task."""

from typing import NamedTuple

import numpy as np
import pytest
import torch

from pfnet_core import PFNetError
from pfnet_core.cli.main import main
from pfnet_core.datasets import open_dataset
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.network import Predictor
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import all_models
from pfnet_core.models.spec import ModelSpec
from pfnet_core.storage.previews import Preview
from pfnet_core.storage.weights import read_info
from pfnet_core.tasks.task import Losses, Task, Verdict
from pfnet_core.training.distributed import Team
from pfnet_core.training.run import Run

CPU = Team(torch.device("cpu"))


class Heights(NamedTuple):
    widths: torch.Tensor
    heights: torch.Tensor
    hint: None = None


class Guessing(Task):
    """Nothing like a hole: a shape's height from its width."""

    def batch_maker(self, network, shapes, device):
        sizes = torch.tensor(np.array([np.ptp(shape.draw(), axis=0) for shape in shapes])).float()
        return lambda indices, rng: Heights(sizes[indices, :1] + rng.normal(), sizes[indices, 1:2])

    def losses(self, network, batch, epoch):
        return Losses({"loss": (network(batch.widths) - batch.heights).square().mean()})

    def validate(self, model, shapes):
        return Verdict(1.0, {"val_shapes": len(shapes)})

    def preview(self, model, shapes):
        clouds = [shape.draw()[: 10 * number] for number, shape in enumerate(shapes)]
        return Preview(clouds, clouds[::-1], clouds)

    def scores(self, model, shapes, track):
        return {"shapes": len(list(track(shapes, "Counting")))}


class Guesser(Predictor):
    task = f"{__name__}:Guessing"

    def __init__(self, config):
        super().__init__(config)
        self.config, self.line = config, torch.nn.Linear(1, 1)

    def forward(self, widths):
        return self.line(widths)


@pytest.fixture
def start(tmp_path, monkeypatch):
    spec = ModelSpec(
        "guesser",
        "",
        f"{__name__}:Guesser",
        NetworkConfig(frame_rule="visible"),
        model_class="pfnet_core.models.trained:Trained",
    )
    monkeypatch.setitem(all_models(), spec.name, spec)

    def start(**recipe):
        datasets, recipe = [open_dataset("samples")], Recipe(batch_size=4, **recipe)
        return Run.start(tmp_path / "run", "guesser", datasets, CPU, recipe=recipe, steps=2)

    return start


def test_another_task_trains_previews_and_exports(start, tmp_path):
    run, out = start(), tmp_path / "guesser.safetensors"
    *_, last = run.train()
    assert (last["val_error"], last["val_shapes"]) == (1, 5)
    preview = Preview.read(run.folder.preview_file(2))
    assert [cloud.shape for cloud in preview.missing] == [(30, 3), (20, 3), (10, 3), (0, 3)]
    assert main(["export", f"--model={run.folder.path}", f"--out={out}", "--data=samples"]) == 0
    assert read_info(out).scores == {"shapes": len(open_dataset("samples").indices("test"))}


def test_a_task_with_nothing_to_discriminate_says_so(start):
    with pytest.raises(PFNetError, match="no adversarial loss"):
        list(start(discriminator=True).train())

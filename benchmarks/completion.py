"""From a whole shape and a viewpoint to the generated points."""

from collections.abc import Iterator
from functools import partial
from itertools import starmap

import torch
from torch import Tensor

from benchmarks.clouds import chair
from benchmarks.measuring import Result, race
from pfnet_core import Frame, Pose, complete, load_model
from pfnet_core.evaluation.views import make_view
from pfnet_core.geometry import Points
from pfnet_core.models.hole_model import HoleModel
from pfnet_core.models.loading import ready_models
from pfnet_core.models.model import Model
from pfnet_core.models.pfnet.config import PAPER
from pfnet_core.models.pfnet.layers import PooledMLP
from pfnet_core.models.pfnet.network import PFNet
from pfnet_core.models.region import spread
from pfnet_core.ops.farthest import farthest_indices_plain
from pfnet_core.sensors.crops import paper_crop


def measure(data: str) -> Iterator[Result]:
    cloud, paper = chair().draw(), PFNet(PAPER).eval()
    models = [
        HoleModel("pfnet-paper", paper),
        *(load_model(name, "cpu") for name in ready_models()),
    ]
    plain, *times = race(
        lambda: complete_plainly(paper, paper_crop(0).split(cloud)[0]),
        *(partial(_crop_and_complete, model, cloud) for model in models),
    )
    for model, ours in zip(models, times, strict=True):
        work, goal = f"crop and complete, `{model.name}`", 2 if model.network is paper else 15
        yield Result(work, "plain `pfnet-paper`", ours, plain, at_least=goal)
    view = make_view(chair(), "view-any-pose").partial
    scan, _ = spread(view, 100_000, seed=0, whole=True)
    (ours,) = race(lambda: complete(scan, device="cpu"), repeats=3)
    yield Result(
        "a tilted view of 100,000 points, with no options", "a second", ours, 1000, at_most=1
    )


def _crop_and_complete(model: Model, cloud: Points) -> None:
    given, missing = paper_crop(0).split(cloud)
    frame = Frame() if model.wants_complete_frame else None
    model.complete(given, missing.mean(axis=0), frame=frame, pose=Pose())


@torch.inference_mode()
def complete_plainly(network: PFNet, given: Points) -> Tensor:
    """As the paper describes it: sampling in torch, and every layer on every point."""
    size, *counts = network.config.scales
    padded = torch.zeros(1, size, 3)
    padded[0, : len(given)] = torch.from_numpy(given)
    scales = [padded] + [
        padded[:, farthest_indices_plain(padded, torch.tensor([start]), count)[0]]
        for start, count in enumerate(counts)
    ]
    encoder = network.encoder
    pooled = torch.stack(
        list(starmap(_pool_plainly, zip(encoder.branches, scales, strict=True))), dim=2
    )
    return network.decoder(encoder.norm(encoder.mix(pooled).mT).relu().squeeze(1))["fine"][0]


def _pool_plainly(branch: PooledMLP, points: Tensor) -> Tensor:
    features, maxima = points[0], []
    for depth, (linear, norm) in enumerate(zip(branch.linears, branch.norms, strict=True)):
        features = norm(linear(features)).relu()
        if depth >= branch.first_pooled:
            maxima.append(features.amax(dim=0))
    return torch.cat(maxima[::-1])[None]

"""What only a CUDA device can check. test_ops and test_gridding use one too, where there is one."""

import math
import warnings
from dataclasses import replace
from functools import partialmethod

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from pfnet_core import load_locator, load_model, load_orienter, ops
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.models.loading import ready_models
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import all_models, default_recipe, trainable_models
from pfnet_core.tasks.any_scan import ScanCompletion
from pfnet_core.tasks.holes import HoleCompletion, HoleLocating
from pfnet_core.tasks.orienting import Orientation
from pfnet_core.training.batches import Batches
from pfnet_core.training.distributed import Team
from pfnet_core.training.run import Run
from pfnet_core.training.trainer import Trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
CPU, CUDA = Team(torch.device("cpu")), Team(torch.device("cuda:0"))


@pytest.fixture(autouse=True)
def no_fallback():
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "A CUDA graph failed|Triton cannot run")
        yield


@pytest.mark.parametrize(
    ("size", "others"), [(1, 1), (5, 17), (300, 129), (2048, 8192), (9000, 50)]
)
def test_the_searches_agree_with_the_cpus_even_on_ties(size, others):
    torch.manual_seed(size)
    first, second = (torch.randint(20, (3, each, 3)).float() for each in (size, others))
    for search in (
        lambda a, _: ops.farthest_indices(a, 40, start=0),
        ops.nearest_indices,
        lambda a, b: ops.neighbour_indices(a, b, min(others, 16)),
    ):
        assert torch.equal(search(first.cuda(), second.cuda()).cpu(), search(first, second))


@pytest.mark.parametrize("name", ready_models())
def test_a_replayed_completion_follows_its_input(chair, name):
    model, clouds = load_model(name, "cuda"), (chair.partial, chair.partial[::2] * (1, 1.2, 1))
    first = [model.complete(each, chair.hole).points for each in clouds]
    for cloud, expected in 2 * [*zip(clouds, first, strict=True)]:
        again = model.complete(cloud, chair.hole).points
        assert Distances.between(again, expected).errors.total < 0.01


@pytest.mark.parametrize("name", trainable_models())
def test_replayed_steps_are_the_plain_ones(samples, monkeypatch, name):
    def trained():
        torch.manual_seed(0)
        recipe = replace(default_recipe(name), batch_size=4, learning_rate=1e-4, warp=True)
        network = all_models()[name].build()
        before = parameters_to_vector(network.parameters()).detach()
        batches = Batches([[*samples.values()] * 2], network, recipe, CUDA)
        losses = [row["loss"] for row in Trainer(network, recipe, CUDA).take_steps(batches, 0, 30)]
        return losses, float((parameters_to_vector(network.parameters()).cpu() - before).norm())

    replayed, moved = trained()
    monkeypatch.setattr("pfnet_core.ops.graphs._WARM_UP_CALLS", math.inf)
    plain, expected = trained()
    assert replayed == pytest.approx(plain, rel=0.03)
    assert moved == pytest.approx(expected, rel=0.1)


def test_a_function_that_cannot_be_recorded_still_runs():
    positive, values = ops.Replayed(lambda x: x[x > 0]), torch.tensor([1.0, -1.0]).cuda()
    with pytest.warns(UserWarning, match="A CUDA graph failed"):
        results = [positive(values).tolist() for _ in range(5)]
    assert results == [[1.0]] * 5
    assert torch.cuda.current_stream() == torch.cuda.default_stream()


def test_freeing_one_graph_leaves_another_whole():
    matrix = torch.randn(512, 512).cuda()
    first, second = (ops.Replayed(lambda x: x @ x) for _ in range(2))
    for square in [first] * 4 + [second] * 4:
        square(matrix)
    first.forget()
    torch.cuda.empty_cache()
    torch.testing.assert_close(second(matrix), matrix @ matrix)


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


def test_a_scan_is_stood_up_as_on_the_cpu(chair):
    ours, theirs = (load_orienter(device=each).orient(chair.partial) for each in ("cuda", "cpu"))
    assert ours.rotation == pytest.approx(theirs.rotation, abs=0.02)


def on_the_cpu(task, maker, network, shapes, device):
    return maker(task, network, shapes, CPU.device)


@pytest.mark.parametrize("name", trainable_models())
def test_a_run_starts_as_on_the_cpu_and_resumes_there(tmp_path, monkeypatch, name):
    # CUDA draws other random numbers, and both have to start on one batch.
    for task in (ScanCompletion, HoleCompletion, HoleLocating, Orientation):
        maker = partialmethod(on_the_cpu, task.batch_maker)
        monkeypatch.setattr(task, "batch_maker", maker)
    data, recipe = (
        [open_dataset("samples")],
        replace(default_recipe(name), batch_size=4, mixed_precision=False),
    )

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
        recipe = Recipe(batch_size=8, learning_rate=1e-5, **{"mixed_precision": False, option: on})
        data, out = [open_dataset("samples")], tmp_path / str(on)
        run = Run.start(out, name, data, CUDA, recipe=recipe, steps=6, init=name)
        return [row["loss"] for row in run.train()]

    assert losses(False) == pytest.approx(losses(True), rel=0.03)

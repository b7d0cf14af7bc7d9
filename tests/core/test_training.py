import json
import shutil
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given
from scipy.spatial import KDTree
from torch.utils._pytree import tree_map

from pfnet_core import PFNetError, load_model
from pfnet_core.datasets import open_dataset
from pfnet_core.errors import NotFiniteError
from pfnet_core.geometry import Frame
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import all_models, default_recipe, trainable_models
from pfnet_core.sensors.augment import warped
from pfnet_core.sensors.draws import Draws
from pfnet_core.tasks.hedging import air_loss, scatter_loss
from pfnet_core.tasks.task import task_of
from pfnet_core.training.batches import Batches
from pfnet_core.training.distributed import Team
from pfnet_core.training.optimisers import Soap
from pfnet_core.training.progress import Progress
from pfnet_core.training.run import Run
from pfnet_core.training.trainer import Trainer
from tests.strategies import clouds, seeds

CPU = Team(torch.device("cpu"))
PAPER_RECIPE = default_recipe("pfnet-paper")
QUICK = Recipe(batch_size=4)


@pytest.fixture(scope="module")
def dataset(small_shapenet):
    return open_dataset(small_shapenet)


@pytest.fixture
def start(tmp_path, dataset):
    def start(name="run", recipe=QUICK, **options):
        return Run.start(tmp_path / name, "pfnet", [dataset], CPU, recipe=recipe, **options)

    return start


def logged(run, term):
    return [json.loads(line)[term] for line in run.folder.log_file.read_text().splitlines()]


def assert_same_weights(first, second):
    states = [load_model(source, "cpu").network.state_dict() for source in (first, second)]
    torch.testing.assert_close(*states, rtol=0, atol=0)


def test_a_run_learns_and_its_folder_loads(start, small_shapenet):
    run = start(steps=40, recipe=Recipe(batch_size=8))
    rows = list(run.train())
    assert sum(row["fine"] for row in rows[-5:]) < 0.8 * sum(row["fine"] for row in rows[:5])
    assert {"val_paper", "val_click"} <= set(rows[-1])
    training = load_model(run.folder.path).training
    assert training["step"] == 40
    assert small_shapenet.name not in json.dumps(training)


@pytest.mark.parametrize(
    ("recipe", "steps"), [(QUICK, 22), (replace(PAPER_RECIPE, batch_size=4), 5)]
)
def test_a_stopped_or_killed_run_ends_with_the_same_weights(start, dataset, recipe, steps):
    whole, broken = start("whole", recipe, steps=steps), start("broken", recipe, steps=steps)
    list(whole.train())

    stopped = broken.train()
    list(islice(stopped, 2))
    stopped.close()
    # A copy taken between checkpoints is what a kill leaves.
    going = Run.resume(broken.folder.path, [dataset], CPU).train()
    list(islice(going, 2))
    remains = shutil.copytree(broken.folder.path, broken.folder.path.with_name("killed"))
    going.close()

    resumed = Run.resume(remains, [dataset], CPU)
    assert resumed.history.step == 2
    list(resumed.train())
    assert_same_weights(whole.folder.latest_weights, resumed.folder.latest_weights)
    assert logged(resumed, "loss") == logged(whole, "loss")


def test_a_resumed_run_judges_its_best_weights_anew(start, dataset):
    run = start(steps=12)
    rows = run.train()
    list(islice(rows, 10))
    run.history.best_error = 0.0  # as from a release whose validation was easier
    rows.close()
    resumed = Run.resume(run.folder.path, [dataset], CPU)
    list(resumed.train())
    errors = [row["val_error"] for row in resumed.history.log if "val_error" in row]
    assert resumed.history.best_error == pytest.approx(min(errors))


@pytest.mark.parametrize("otherwise", [False, True])
def test_errors_before_and_after_are_compared_only_if_validated_alike(start, dataset, otherwise):
    run = start(steps=3, init="pfnet")
    rows = run.train()
    next(rows)
    run.history.best_error /= 1 + otherwise
    rows.close()
    list(Run.resume(run.folder.path, [dataset], CPU).train())
    assert bool(Progress.of(run.folder).held_out) != otherwise


@pytest.mark.parametrize("spoil", [lambda file: file.unlink(), lambda file: file.write_bytes(b"0")])
def test_a_resumed_run_replaces_best_weights_that_are_gone_or_damaged(start, dataset, spoil):
    run = start(steps=12)
    rows = run.train()
    list(islice(rows, 10))
    run.history.best_error = 0.0
    rows.close()
    spoil(run.folder.best_weights)
    list(Run.resume(run.folder.path, [dataset], CPU).train())
    assert_same_weights(run.folder.best_weights, run.folder.latest_weights)


def test_minutes_become_stored_steps_and_the_trial_leaves_no_trace(start, dataset):
    timed = start("timed", minutes=0.01)
    assert Run.resume(timed.folder.path, [dataset], CPU).plan.steps == timed.plan.steps >= 1
    counted = start("counted", steps=timed.plan.steps)
    assert next(timed.train())["loss"] == next(counted.train())["loss"]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * name.endswith(("paper", "large")))
        for name in trainable_models()
    ],
)
def test_every_model_takes_steps_by_its_own_recipe(samples, name):
    recipe, network = replace(default_recipe(name), batch_size=2), all_models()[name].build()
    before = next(network.parameters()).clone()
    batches, trainer = (
        Batches([[*samples.values()]], network, recipe, CPU),
        Trainer(network, recipe, CPU),
    )
    *_, terms = (trainer.step(batches[step], epoch=0, rate=1e-4) for step in range(3))
    assert not torch.equal(next(network.parameters()), before)
    if recipe.discriminator:
        chamfer = terms["fine"] + 0.01 * terms["coarse"] + 0.02 * terms["mid"]
        assert terms["loss"] == pytest.approx(0.05 * terms["adversarial"] + 0.95 * chamfer, 1e-5)


@pytest.mark.parametrize("name", trainable_models())
def test_no_tensor_is_left_behind_on_the_cpu(samples, monkeypatch, name):
    """The meta device computes nothing, but refuses to mix with the CPU just as a GPU does."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # meta has none
    with torch.device("meta"):
        network = all_models()[name].build()
    recipe = Recipe(batch_size=2)
    batch = Batches([[*samples.values()]], network, recipe, CPU)[0]
    batch = tree_map(lambda each: each.to("meta"), batch)
    task_of(network, recipe).losses(network, batch, epoch=9).terms["loss"].backward()
    assert all(parameter.grad.is_meta for parameter in network.parameters())


def test_the_air_loss_pulls_only_points_that_are_off_the_surface():
    generated = torch.tensor([[[0, 0, 0], [0.03, 0, 0], [1, 0.24, 0], [0, 0, 0]]]).requires_grad_()
    loss = air_loss(generated, torch.tensor([[[0.0, 0, 0], [1, 0, 0]]]))
    loss.backward()
    assert loss.item() == pytest.approx(0.2 / 4)
    torch.testing.assert_close(generated.grad[0, 2], torch.tensor([0, 0.25, 0]))
    assert generated.grad.count_nonzero() == 1


def sheet(rows, columns, gap):
    return gap * torch.cartesian_prod(*map(torch.arange, (rows, columns, 1)))[None]


@pytest.mark.parametrize("missing", [sheet(16, 32, 0.02), sheet(8, 8, 0.05).repeat(1, 8, 1)])
def test_the_scatter_loss_pulls_only_points_without_company(missing):
    partial = sheet(8, 8, 0.02) + 5
    by_the_visible, lone = [5.07, 5.07, 5], [0.1, 0.1, 0.5]
    generated = torch.cat([sheet(20, 20, 0.015), torch.tensor([[by_the_visible, lone]])], dim=1)
    assert scatter_loss(generated[:, :-1], partial, missing) == 0
    scatter_loss(generated.requires_grad_(), partial, missing).backward()
    pulls = generated.grad[0, :, 2]
    assert pulls[-1] > 0
    assert (pulls[:-1] < 0).sum() == pulls[:-1].count_nonzero() == 5


@pytest.mark.parametrize(
    ("term", "figure", "price", "init"),
    [("air", "val_air", 0.4, None), ("scatter", "val_lone", 0.1, "pfnet")],
)
def test_a_weight_against_hedging_adds_that_much_of_its_loss(start, term, figure, price, init):
    def first_row(weight):
        recipe = replace(QUICK, **{f"{term}_weight": weight})
        return next(start(str(weight), recipe, steps=1, init=init).train())

    plain, charged = first_row(0), first_row(20)
    assert term not in plain
    assert charged[term] > 0
    told = charged["val_paper"] + charged["val_click"]
    assert told < charged["val_error"] == pytest.approx(told + price * charged[figure])
    assert charged["loss"] == pytest.approx(plain["loss"] + 20 * charged[term])


def test_training_from_other_weights_starts_ahead(start):
    fresh, tuned = start("fresh", steps=1), start("tuned", steps=1, init="pfnet")
    assert next(tuned.train())["fine"] < 0.8 * next(fresh.train())["fine"]
    assert tuned.plan.started_from == load_model("pfnet").training


def test_a_run_is_neither_overwritten_nor_shared(start, dataset):
    run = start(steps=3)
    with pytest.raises(PFNetError, match="already in use"):
        start(steps=3)
    rows = run.train()
    next(rows)
    with pytest.raises(PFNetError, match="already training"):
        Run.resume(run.folder.path, [dataset], CPU)
    rows.close()


def test_a_run_does_not_resume_on_other_data(start):
    with pytest.raises(PFNetError, match="not the data"):
        Run.resume(start(steps=3).folder.path, [open_dataset("samples")], CPU)


def test_a_diverging_run_says_so_and_keeps_its_checkpoint(start, dataset):
    run = start(steps=20, recipe=replace(QUICK, learning_rate=1e30))
    with pytest.raises(PFNetError, match="no longer finite"):
        list(run.train())
    assert Run.resume(run.folder.path, [dataset], CPU).history.step == 0


@pytest.mark.parametrize(
    ("error", "said"),
    [(PFNetError("Too few."), "Validation failed at step 1. Too few."), (NotFiniteError(), "rate")],
)
def test_only_points_that_are_not_finite_make_a_validation_a_divergence(start, error, said):
    def fail(*_):
        raise error

    run = start(steps=1)
    run.trainer.task.validate = fail
    with pytest.raises(PFNetError, match=said):
        list(run.train())


def test_a_share_of_the_shapes_lose_a_whole_part(samples):
    recipe = Recipe(batch_size=8, paper_crop_share=0, part_crop_share=1)
    network = all_models()["pfnet"].build()
    truth = Batches([[samples["sample-airliner"]]], network, recipe, CPU)[0].truth
    assert (truth.removed_parts == truth.removed_parts[:, :1]).all()
    assert len(truth.removed_parts.unique()) > 1


@given(clouds(smallest=4), seeds)
def test_a_warp_keeps_a_shape_symmetric_upright_and_near(half, seed):
    shape = np.concatenate([half, half * (1, 1, -1)])
    bent = warped(torch.from_numpy(shape)[None], Draws.seeded(seed, 1))[0].numpy()
    assert bent[len(half) :] == pytest.approx(bent[: len(half)] * (1, 1, -1))
    assert (np.diff(bent[shape[:, 1].argsort(), 1]) > -1e-9).all()
    assert (abs(bent - shape) <= 0.2 * np.ptp(shape, axis=0) + 1e-9).all()


def test_small_categories_are_warped_more_often(samples, monkeypatch):
    def flattened(shapes, warp):
        recipe = Recipe(batch_size=60, warp=warp)
        return (Batches([shapes], network, recipe, CPU)[0].truth.whole[..., 1].std(1) < 1e-6).sum()

    flat = torch.tensor([1, 0, 1])
    monkeypatch.setattr("pfnet_core.tasks.hole_batches.warped", lambda clouds, _: clouds * flat)
    network, chair = all_models()["locator"].build(), samples["sample-dining-chair"]
    assert 0 < flattened([chair] * 5000, True) < 20 < 40 < flattened([chair], True) <= 60
    assert flattened([chair], False) == 0


@pytest.mark.parametrize("name", ["attention-pyramid", "pfnet", "locator"])
def test_an_example_is_what_a_completion_would_make_of_its_points(samples, name):
    network = all_models()[name].build()
    recipe = Recipe(batch_size=4, paper_crop_share=1, hole_jitter=0, warp=True)
    cloud, hole, truth = Batches([[*samples.values()]], network, recipe, CPU)[0]
    holes, seen = truth.from_frame(hole[:, None]).numpy(), truth.from_frame(cloud).numpy()
    for at, (complete, missing) in enumerate(zip(truth.whole, truth.removed, strict=True)):
        partial = complete[~(complete[:, None] == missing).all(dim=2).any(dim=1)].numpy()
        assert len(partial) == pytest.approx(1536, abs=4)  # a draw has repeats
        assert holes[at, 0] == pytest.approx(missing.mean(dim=0).numpy(), abs=1e-5)
        frame = Frame.of_complete(partial)
        if network.config.frame_rule == "hole":
            frame = Frame.around_hole(partial, holes[at, 0])
        assert truth.centre[at, 0].numpy() == pytest.approx(frame.centre, abs=2e-3)
        assert truth.radius[at].item() == pytest.approx(frame.radius, abs=2e-3)
        assert np.mean(KDTree(partial).query(seen[at])[0] < 1e-5) > 0.99
        assert complete.norm(dim=1).max().item() == pytest.approx(1, abs=0.03)


def test_the_schedules():
    paper = [PAPER_RECIPE.rate_at(0, 1, epoch) for epoch in (0, 39, 40, 80)]
    assert paper == pytest.approx([1e-4, 1e-4, 2e-5, 4e-6])
    linear = [Recipe(learning_rate=1).rate_at(step, 1000, 0) for step in (49, 100, 400, 700)]
    assert linear == pytest.approx([0.5, 1, 1, 0.5])


def test_soap_beats_adam_on_a_skewed_problem():
    torch.manual_seed(0)
    inputs = (torch.randn(64, 8) * torch.logspace(0, -2, 8)) @ torch.linalg.qr(torch.randn(8, 8)).Q
    targets = inputs @ torch.randn(8, 5)

    def final_loss(optimizer_class):
        weight = torch.zeros(8, 5, requires_grad=True)
        optimizer = optimizer_class([weight], lr=0.05, weight_decay=0)
        for _ in range(300):
            optimizer.zero_grad()
            loss = (inputs @ weight - targets).square().mean()
            loss.backward()
            optimizer.step()
        return loss.item()

    assert final_loss(Soap) < final_loss(torch.optim.Adam) / 10


def test_soap_does_not_leap_where_momentum_meets_no_variance():
    weight = torch.zeros(4, 4, requires_grad=True)
    optimizer, weight.grad = Soap([weight], lr=1, weight_decay=0), torch.eye(4)
    optimizer.step()
    optimizer.state[weight]["variance"].zero_()  # as a new basis can leave it
    weight.grad, before = torch.zeros(4, 4), weight.detach().clone()
    optimizer.step()
    assert 0 < (weight - before).square().mean().sqrt() <= 2

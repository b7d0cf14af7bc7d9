"""Training on several data sets at once."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from pfnet_core import PFNetError, load_model
from pfnet_core.cli.main import main
from pfnet_core.cli.train import _parse
from pfnet_core.datasets import Entry, Shape, open_dataset
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.registry import default_recipe
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.training.config import Options, Plan
from pfnet_core.training.data import chances_of, select
from pfnet_core.training.distributed import Team
from pfnet_core.training.run import Run

CPU = Team(torch.device("cpu"))


@pytest.fixture
def boxes(tmp_path):
    folder, rng = tmp_path / "boxes", np.random.default_rng(0)
    (folder / "box").mkdir(parents=True)
    for number in range(10):
        np.save(folder / "box" / f"{number}.npy", rng.random((600, 3)))
    return folder


def shapes_of(**sizes):
    return [
        Shape(Entry("", name, "train"), None, None)
        for name, size in sizes.items()
        for _ in range(size)
    ]


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (Recipe(), [1 / 9, 2 / 9, 2 / 3]),
        (Recipe(data_shares=(3, 1)), [1 / 4, 1 / 2, 1 / 4]),
        (Recipe(data_shares=(1, 1), balance_categories=False), [0.1, 0.4, 0.5]),
    ],
)
def test_the_sets_take_their_shares_and_balance_their_own_categories(recipe, expected):
    chances = chances_of([shapes_of(a=1, b=4), shapes_of(a=20)], recipe)
    assert np.add.reduceat(chances, [0, 1, 5]) == pytest.approx(expected)


def test_a_category_need_be_in_only_one_set_but_each_set_must_give_shapes(boxes):
    datasets = [open_dataset("samples"), open_dataset(boxes)]
    assert all(train and val for train, val in select(datasets, ["Chair", "box"]))
    with pytest.raises(PFNetError, match="boxes has too few shapes"):
        select(datasets, ["Chair"])


def test_a_run_draws_from_and_validates_on_each_and_resumes_where_one_has_moved(boxes, tmp_path):
    def start(name):
        datasets, recipe = (
            map(open_dataset, ("samples", boxes)),
            Recipe(batch_size=8, data_shares=(1, 3)),
        )
        return Run.start(tmp_path / name, "pfnet", [*datasets], CPU, recipe=recipe, steps=3)

    unbroken, broken = start("unbroken"), start("broken")
    categories = torch.cat([unbroken.batches[step].truth.category for step in range(12)])
    assert 0.6 < (categories == categories.mode().values).float().mean() < 0.9
    *_, last = unbroken.train()
    assert last["val_error"] == pytest.approx(last["val_error_1"] / 4 + last["val_error_2"] * 3 / 4)

    rows = broken.train()
    next(rows)
    rows.close()
    moved, line = (
        shutil.move(boxes, tmp_path / "elsewhere"),
        ["train", "--resume", str(broken.folder.path)],
    )
    assert main(line) == 1
    assert main([*line, "--data", str(moved), "--device", "cpu"]) == 0
    assert [each.source for each in Plan.read(RunFolder(tmp_path / "broken")).data] == [
        "samples",
        str(moved),
    ]
    states = [
        load_model(run.folder.latest_weights, "cpu").network.state_dict()
        for run in (unbroken, broken)
    ]
    torch.testing.assert_close(*states, rtol=0, atol=0)

    with pytest.raises(PFNetError, match="not the data"):
        Run.resume(broken.folder.path, [open_dataset("samples")], CPU)


def test_the_command_line_takes_several_sets_and_their_shares():
    recipe = replace(default_recipe("pfnet"), data_shares=(2, 0.5))
    options = Options(model="pfnet", data=("a, b", "samples"), out=Path("run"), recipe=recipe)
    assert _parse(options.arguments()) == options == Options.from_flat(options.flat())
    assert _parse(replace(options, data=("a", "-b")).arguments()).data == ("a", "./-b")

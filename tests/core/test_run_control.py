"""Stopping, killing, failing and sharing a run, and describing one before it starts."""

import errno
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from pfnet_core import PFNetError, load_model
from pfnet_core.cli.main import main
from pfnet_core.cli.train import _parse
from pfnet_core.datasets import open_dataset
from pfnet_core.models.loading import load_any
from pfnet_core.models.recipe import Recipe
from pfnet_core.storage.previews import Preview
from pfnet_core.training.config import Options
from pfnet_core.training.distributed import Team
from pfnet_core.training.presets import PRESETS
from pfnet_core.training.progress import Progress, Status, smoothed
from pfnet_core.training.run import Run
from pfnet_core.training.trainer import Trainer

CPU = Team(torch.device("cpu"))


@pytest.fixture
def start(tmp_path):
    def start(model="pfnet", steps=3, batch_size=2, data="samples", **recipe):
        recipe = Recipe(batch_size=batch_size, **recipe)
        return Run.start(
            tmp_path / "run", model, [open_dataset(data)], CPU, recipe=recipe, steps=steps
        )

    return start


def resume(run):
    return Run.resume(run.folder.path, [open_dataset("samples")], CPU)


def test_the_folder_tells_the_state_and_takes_a_stop(start):
    run = start()
    rows = run.train()
    next(rows)
    assert Progress.of(run.folder).status is Status.TRAINING
    run.folder.stop_file.touch()
    assert Progress.of(run.folder).status is Status.STOPPING
    assert [row["step"] for row in rows] == [2]
    assert Progress.of(run.folder).status is Status.STOPPED
    assert [row["step"] for row in resume(run).train()] == [3]
    assert Progress.of(run.folder).status is Status.FINISHED
    first, last = (
        Preview.read(run.folder.preview_file(step)) for step in run.folder.preview_steps()
    )
    assert np.array_equal(first.partial, last.partial)
    assert np.not_equal(first.generated, last.generated).any()


def test_a_kill_during_a_save_leaves_a_whole_checkpoint(start):
    run = start()
    dying = f"""
import os, pathlib
from pfnet_core.cli.main import main
write = pathlib.Path.write_bytes
def half(path, data):
    write(path, data[: len(data) // 2] if "checkpoint" in path.name else data)
    "checkpoint" in path.name and os._exit(9)
pathlib.Path.write_bytes = half
main(["train", "--resume", {str(run.folder.path)!r}])
"""
    assert subprocess.run([sys.executable, "-c", dying], check=False).returncode == 9
    assert Progress.of(run.folder).status is Status.STOPPED
    assert [row["step"] for row in resume(run).train()] == [1, 2, 3]
    assert not list(run.folder.path.glob("*.tmp"))


def test_a_run_that_was_killed_before_it_had_a_plan_starts_again(start):
    killed = start()
    killed.folder.plan_file.rename(killed.folder.path / ".run.json.1.tmp")
    with pytest.raises(PFNetError, match="start it again"):
        resume(killed)
    run = start(steps=1)
    assert len(list(run.train())) == 1
    run.folder.plan_file.unlink()
    with pytest.raises(PFNetError, match="already in use"):
        start()


def test_another_programs_checkpoint_is_not_replaced(start, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "checkpoint.pt").write_text("mine")
    with pytest.raises(PFNetError, match="already in use"):
        start()


def test_another_runs_checkpoint_is_refused(start, tmp_path):
    other = start().folder.path.rename(tmp_path / "other")
    run = start()
    (other / "checkpoint.pt").replace(run.folder.checkpoint_file)
    with pytest.raises(PFNetError, match="does not belong to this run"):
        resume(run)


@pytest.mark.parametrize(
    ("owner", "name", "failure", "advice"),
    [
        (
            Path,
            "write_bytes",
            Mock(side_effect=OSError(errno.ENOSPC, "")),
            "free some",
        ),
        (Trainer, "_learn", lambda *_: torch.empty(2**60, dtype=torch.uint8), "smaller batch"),
    ],
)
def test_a_failure_says_what_to_do_and_keeps_the_checkpoint(start, owner, name, failure, advice):
    run = start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, failure)
        with pytest.raises(PFNetError, match=advice):
            list(run.train())
    assert len(list(resume(run).train())) == 3


def test_data_that_has_moved_is_asked_for_and_then_remembered(
    start, small_shapenet, tmp_path, capsys
):
    run = start(data=small_shapenet, steps=1)
    gone = replace(run.plan.data[0], source=str(tmp_path / "gone"))
    replace(run.plan, data=(gone,)).write(run.folder)
    line = ["train", "--resume", str(run.folder.path)]
    assert main(line) == 1
    assert "with --data" in capsys.readouterr().err
    assert main([*line, "--data", str(small_shapenet)]) == main(line) == 0


def test_a_last_batch_of_one_shape_trains(start):
    assert len(list(start(batch_size=16, steps=2).train())) == 2  # 17 samples are for training


@pytest.mark.parametrize(
    "model", ["any-scan", "attention-pyramid", "pfnet", "grjointnet", "locator"]
)
def test_mixed_precision_gives_about_the_same_loss(tmp_path, monkeypatch, model):
    monkeypatch.setattr("pfnet_core.ops.has_bfloat16", lambda device: True)

    def first_loss(mixed):
        recipe = Recipe(batch_size=2, mixed_precision=mixed)
        run = Run.start(
            tmp_path / str(mixed), model, [open_dataset("samples")], CPU, recipe=recipe, init=model
        )
        return next(run.trainer.take_steps(run.batches, 0, run.plan.steps))["loss"]

    full, mixed = first_loss(False), first_loss(True)
    assert mixed != full
    assert mixed == pytest.approx(full, rel=0.03)


def test_torchrun_spreads_a_run_over_two_processes(tmp_path):
    # Each process says where its weights ended, which only averaged gradients make the same.
    script = tmp_path / "train.py"
    script.write_text(f"""
import os, pathlib, sys
from pfnet_core.cli.main import main
from pfnet_core.training.trainer import Trainer
step = Trainer._learn
def noting(self, batch, *rest):
    terms = step(self, batch, *rest)
    weights = [*self.network.parameters(), *self.adversary.network.parameters()]
    seen = sum(each.sum().item() for each in weights), len(batch.cloud), batch.cloud.sum().item()
    pathlib.Path({str(tmp_path)!r}, os.environ["RANK"]).write_text(str(list(seen)))
    return terms
Trainer._learn = noting
sys.exit(main())
""")
    torchrun = "-m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2"
    train = (
        "train --model pfnet --data samples --steps 3 --batch-size 4 --discriminator --device cpu"
    )
    command = [sys.executable, *torchrun.split(), script, *train.split(), "--out", tmp_path / "run"]
    subprocess.run(command, check=True, timeout=240)
    first, second = (json.loads((tmp_path / rank).read_text()) for rank in "01")
    assert first[:2] == [second[0], 2]
    assert first[2] != second[2]
    assert load_model(tmp_path / "run").training["step"] == 3


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("model", ["attention-pyramid", "grjointnet-paper"])
def test_the_command_line_says_what_the_options_do(preset, model):
    options = PRESETS[preset](
        Options(model=model, data=("-my data",), out=Path("a b"), recipe=Recipe())
    )
    options = replace(
        options, recipe=replace(options.recipe, categories=("Chair", "my things"), augment=False)
    )
    assert _parse(options.arguments()) == options == Options.from_flat(options.flat())


@pytest.mark.parametrize("model", ["attention-pyramid", "locator"])
def test_fine_tuning_keeps_the_weights_against_hedging_of_the_bundled_weights(model, tmp_path):
    options = Options(model=model, data=("samples",), out=tmp_path / "run", recipe=Recipe())
    trained = load_any(model, "cpu").training["recipe"]
    recipe = PRESETS["Fine-tuning"](options).recipe
    for name in ("air_weight", "scatter_weight"):
        assert getattr(recipe, name) == trained.get(name, 0)


def test_a_preset_gives_the_defaults_and_options_override_them():
    line = ["--data", "mine", "--out", "run", "--preset"]
    plain = Options(model="pfnet", data=("mine",), out=Path("run"), recipe=Recipe())
    tuned = PRESETS["Fine-tuning"](plain)
    assert _parse([*line, "fine-tuning", "--model", "pfnet"]) == tuned
    assert _parse([*line, "paper", "--model", "pfnet"]).model == "pfnet-paper"
    short = _parse([*line, "fine-tuning", "--model=pfnet", "--steps", "5", "--batch-size", "3"])
    assert short == replace(
        tuned, minutes=None, steps=5, recipe=replace(tuned.recipe, batch_size=3)
    )
    assert _parse(["--preset", "trial", "--out", "run"]).data == ("samples",)


def test_every_option_has_help():
    assert all(schema["description"] for schema in Options.schemas().values())


def test_smoothing_by_hand():
    assert smoothed(np.array([2.0, 4, 0, 8]), 0.5).tolist() == [2, 3, 2, 4]

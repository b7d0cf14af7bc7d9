"""`pfnet train`."""

import argparse
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

import torch
import tyro

from pfnet_core.cli.terminal import open_with_progress, progress_bar
from pfnet_core.errors import PFNetError
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.models.registry import default_recipe, find_trainable
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.storage.shell import command_line
from pfnet_core.training.config import Options, Plan, check_threads
from pfnet_core.training.distributed import Team, join_team
from pfnet_core.training.presets import PRESET_NAMED, PresetName
from pfnet_core.training.progress import Progress
from pfnet_core.training.run import Run, follow
from pfnet_core.training.stages import read_stages


@dataclass(frozen=True, kw_only=True)
class Start(Options):
    """Train a model. Or continue a run with --resume RUN, or follow a file with --recipe FILE."""

    preset: PresetName | None = None
    """Defaults for the other options, as in the Train tab."""


@dataclass(frozen=True, kw_only=True)
class Resume:
    """Continue a run from its last checkpoint."""

    resume: Path
    """The run folder."""
    data: tuple[str, ...] = ()
    """Where the data sets that have moved are now, in any order."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""
    threads: int | None = None
    """How many CPU threads to use; by default, as many as before."""


@dataclass(frozen=True, kw_only=True)
class Stages:
    """Train by a recipe file, or continue to."""

    recipe: Path
    """A TOML file."""
    data: tuple[str, ...]
    """The data sets, in the order of the file's shares if it has any."""
    out: Path
    """The folder in which each stage gets a run folder."""
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""
    threads: int | None = None
    """How many CPU threads to use; by default, all."""


def main(argv: Sequence[str]) -> None:
    command = _parse(argv)
    check_threads(command.threads)
    torch.set_num_threads(command.threads or torch.get_num_threads())
    staged = isinstance(command, Stages)
    with _without_denormals(), join_team(command.device) as team:
        for each in _runs_of(command):
            if team.rank:
                with _stop_requests() as stop:
                    finished = follow(team, each.data, stop)
            elif isinstance(each, Resume):
                finished = _lead(_resume(each, team), staged)
            else:
                finished = _lead(_stage(each, team) if staged else _start(each, team), staged)
            if not finished:
                return


def _parse(argv: Sequence[str]) -> Options | Resume | Stages:
    """Peek at a few options first, as they decide the others and their defaults."""
    parser = argparse.ArgumentParser("pfnet train", add_help=False, allow_abbrev=False)
    parser.add_argument("--model")
    parser.add_argument("--preset", choices=PRESET_NAMED)
    chosen, others = parser.parse_known_args(argv)
    given = {word.partition("=")[0] for word in others}
    if "--resume" in given:
        return tyro.cli(Resume, args=argv, prog=parser.prog)
    if "--recipe" in given:
        if given & {"--steps", "--minutes", "--epochs"}:
            raise PFNetError("A recipe file sets its own length: change it there.")
        return tyro.cli(Stages, args=argv, prog=parser.prog)
    model = find_trainable(chosen.model or DEFAULT_MODEL).name
    default = Options(
        model=model, data=tyro.MISSING, out=tyro.MISSING, recipe=default_recipe(model)
    )
    if chosen.preset:
        default = PRESET_NAMED[chosen.preset](default)
        if chosen.model and default.model.removesuffix("-paper") != model.removesuffix("-paper"):
            raise PFNetError(f"{model} has no preset {chosen.preset}.")
        if given & {"--steps", "--epochs"}:
            default = replace(default, minutes=None)
    flat = (tyro.conf.OmitArgPrefixes,)
    start = tyro.cli(
        Start, args=others, prog=parser.prog, default=Start(**vars(default)), config=flat
    )
    return Options(**{field.name: getattr(start, field.name) for field in fields(Options)})


def _runs_of(command: Options | Resume | Stages) -> Sequence[Options | Resume]:
    if isinstance(command, Stages):
        return read_stages(command.recipe, command.data, command.out)
    return [command]


def _start(options: Options, team: Team) -> Run:
    options.check()  # before the data, which can take a minute
    return Run.start(
        options.out,
        options.model,
        [open_with_progress(source) for source in options.data],
        team,
        recipe=options.recipe,
        steps=options.steps,
        minutes=options.minutes,
        init=options.init,
    )


def _stage(options: Options, team: Team) -> Run:
    folder = RunFolder(options.out)
    if not folder.plan_file.exists():
        return _start(options, team)
    plan = Plan.read(folder)
    if (plan.model, plan.recipe, plan.steps) != (
        options.model,
        options.recipe,
        options.steps or plan.steps,
    ):
        raise PFNetError(f"{folder.path} was trained by another recipe: choose a new folder.")
    return Run.resume(folder.path, [*map(open_with_progress, options.data)], team)


def _resume(command: Resume, team: Team) -> Run:
    plan = Plan.read(RunFolder(command.resume))
    if plan.threads and not command.threads:
        torch.set_num_threads(min(plan.threads, os.cpu_count() or 1))
    return Run.resume(command.resume, plan.open_data(command.data, open_with_progress), team)


def _lead(run: Run, staged: bool) -> bool:
    """Whether it finished."""

    def say(message: str) -> None:
        print(message, flush=True)
        with suppress(OSError):  # a full disk is for the next save to report
            run.folder.append_message(message)

    with _stop_requests() as stop, progress_bar() as bar, closing(run.train(stop)) as rows:
        say(f"Training {run.plan.model}: {run.history.step:,} of {run.plan.steps:,} steps done.")
        task = bar.add_task("", total=run.plan.steps, completed=run.history.step)
        for row in rows:
            bar.update(task, completed=row["step"], description=f"loss {row['loss']:.3f}")
            if scores := [f"{name} {row[name]:.2f}" for name in row if name.startswith("val_")]:
                say(f"step {row['step']:,}: {', '.join(scores)}")
    if held_out := Progress.of(run.folder).held_out:
        say(held_out)
    finished = run.history.step >= run.plan.steps
    if finished:
        say(f"Finished {run.plan.steps:,} steps. The best weights: {run.folder.best_weights}")
    else:
        resume = command_line(["pfnet", "train", "--resume", str(run.folder.path)])
        way = "the same command." if staged else resume
        say(f"Stopped and saved at step {run.history.step:,}. Continue with: {way}")
    return finished


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Fading averages would otherwise slow many CPUs down."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def _stop_requests() -> Iterator[Callable[[], bool]]:
    """Ctrl+C or a scheduler's SIGTERM is only noted, so that a step is never cut in half."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop.is_set
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

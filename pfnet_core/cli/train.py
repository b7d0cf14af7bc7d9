"""`pfnet train`."""

import argparse
import os
import shlex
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
from pfnet_core.training.config import Options, Plan, check_threads
from pfnet_core.training.distributed import Team, join_team
from pfnet_core.training.presets import PRESET_NAMED, PresetName
from pfnet_core.training.progress import Progress
from pfnet_core.training.run import Run, follow


@dataclass(frozen=True, kw_only=True)
class Start(Options):
    """Train a model. To continue a run instead: pfnet train --resume RUN."""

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


def main(argv: Sequence[str]) -> None:
    command = _parse(argv)
    check_threads(command.threads)
    torch.set_num_threads(command.threads or torch.get_num_threads())
    with _without_denormals(), join_team(command.device) as team:
        if team.rank:
            with _stop_requests() as stop:
                follow(team, command.data, stop)
        else:
            _lead(_resume(command, team) if isinstance(command, Resume) else _start(command, team))


def _parse(argv: Sequence[str]) -> Options | Resume:
    """Peek at a few options first, as they decide the others and their defaults."""
    parser = argparse.ArgumentParser("pfnet train", add_help=False, allow_abbrev=False)
    parser.add_argument("--model")
    parser.add_argument("--preset", choices=PRESET_NAMED)
    chosen, others = parser.parse_known_args(argv)
    given = {word.partition("=")[0] for word in others}
    if "--resume" in given:
        return tyro.cli(Resume, args=argv, prog=parser.prog)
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


def _resume(command: Resume, team: Team) -> Run:
    plan = Plan.read(RunFolder(command.resume))
    if plan.threads and not command.threads:
        torch.set_num_threads(min(plan.threads, os.cpu_count() or 1))
    return Run.resume(command.resume, plan.open_data(command.data, open_with_progress), team)


def _lead(run: Run) -> None:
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
    if run.history.step < run.plan.steps:
        resume = shlex.join(["pfnet", "train", "--resume", str(run.folder.path)])
        say(f"Stopped and saved at step {run.history.step:,}. Continue with: {resume}")
    else:
        say(f"Finished {run.plan.steps:,} steps. The best weights: {run.folder.best_weights}")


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

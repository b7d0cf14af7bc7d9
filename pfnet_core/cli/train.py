"""`pfnet train`."""

import argparse
import shlex
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
import tyro

from pfnet_core.cli.terminal import open_with_progress, progress_bar
from pfnet_core.errors import PFNetError
from pfnet_core.models import DEFAULT_MODEL
from pfnet_core.models.registry import find_trainable
from pfnet_core.ops import choose_device
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.training.plan import Plan
from pfnet_core.training.recipe import Recipe, default_recipe
from pfnet_core.training.run import Run


@dataclass(frozen=True, kw_only=True)
class Machine:
    device: str = "auto"
    """cpu, cuda, cuda:1, mps, or auto for the best there is."""
    threads: int | None = None
    """How many CPU threads to use; by default, all."""


@dataclass(frozen=True, kw_only=True)
class Start(Machine):
    """Train a model. To continue a run instead: pfnet train --resume RUN."""

    data: str
    """ShapeNet-Part's folder or zip."""
    out: Path
    """A new folder for the run."""
    model: str = DEFAULT_MODEL
    """One of `pfnet models`. It decides the recipe's defaults."""
    minutes: float | None = None
    """Train for about this long. A short trial turns it into a number of steps, once."""
    steps: int | None = None
    """Train for exactly this many steps."""
    init: str | None = None
    """Weights to start from: a bundled name, a file or a run folder."""
    recipe: tyro.conf.OmitArgPrefixes[Recipe]

    def open(self) -> Run:
        device = choose_device(self.device)
        RunFolder(self.out).check_unused()  # before the data, which can take a minute
        return Run.start(
            self.out,
            self.model,
            open_with_progress(self.data),
            device,
            recipe=self.recipe,
            steps=self.steps,
            minutes=self.minutes,
            init=self.init,
        )


@dataclass(frozen=True, kw_only=True)
class Resume(Machine):
    """Continue a run from its last checkpoint."""

    resume: Path
    """The run folder."""
    data: str | None = None
    """Where the data is now, if it has moved."""

    def open(self) -> Run:
        device = choose_device(self.device)
        data = self.data or Plan.read(RunFolder(self.resume)).data
        return Run.resume(self.resume, open_with_progress(data), device)


def main(argv: Sequence[str]) -> None:
    command = _parse(argv)
    if command.threads is not None:
        if command.threads < 1:
            raise PFNetError("The number of threads must be at least 1.")
        torch.set_num_threads(command.threads)
    torch.set_flush_denormal(True)  # fading averages would otherwise slow many CPUs down
    try:
        run = command.open()
        _train(run)
    finally:
        torch.set_flush_denormal(False)
    if run.history.step < run.plan.steps:
        resume = shlex.join(["pfnet", "train", "--resume", str(run.folder.path)])
        print(f"Stopped and saved at step {run.history.step:,}. Continue with: {resume}")
    else:
        print(f"Finished {run.plan.steps:,} steps. The best weights: {run.folder.best_weights}")


def _parse(argv: Sequence[str]) -> Start | Resume:
    """Peek at --resume and --model first, as they decide the other options and their defaults."""
    parser = argparse.ArgumentParser("pfnet train", add_help=False, allow_abbrev=False)
    parser.add_argument("--resume")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    peeked, _ = parser.parse_known_args(argv)
    if peeked.resume is not None:
        return tyro.cli(Resume, args=argv, prog=parser.prog)
    recipe = default_recipe(find_trainable(peeked.model).name)
    default = Start(data=tyro.MISSING, out=tyro.MISSING, recipe=recipe)
    return tyro.cli(Start, args=argv, prog=parser.prog, default=default)


def _train(run: Run) -> None:
    with _stop_requests() as stop, progress_bar() as bar, closing(run.train()) as rows:
        bar.console.print(
            f"{run.plan.model}: {run.history.step:,} of {run.plan.steps:,} steps done."
        )
        task = bar.add_task("", total=run.plan.steps, completed=run.history.step)
        for row in rows:
            bar.update(task, completed=row["step"], description=f"loss {row['loss']:.3f}")
            if scores := [f"{name} {row[name]:.2f}" for name in row if name.startswith("val_")]:
                bar.console.print(f"step {row['step']:,}: {', '.join(scores)}")
            if stop.is_set():
                break


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl+C or a scheduler's SIGTERM sets the event, so that a step is never cut in half."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)

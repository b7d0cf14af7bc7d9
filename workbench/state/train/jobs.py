"""Reading run folders and checking a form, in worker processes."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from pfnet_core.datasets import open_dataset
from pfnet_core.errors import PFNetError, explain
from pfnet_core.models.loading import find_weights, load_any
from pfnet_core.models.registry import all_models
from pfnet_core.models.spec import Kind
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.storage.weights import read_info
from pfnet_core.training.config import Options
from pfnet_core.training.data import select
from pfnet_core.training.progress import Progress

_MAX_POINTS_IN_A_CURVE = 1500
_MESSAGE_CHARACTERS = 20_000


@dataclass(frozen=True, eq=False)
class RunView:
    folder: RunFolder
    progress: Progress | None = None
    """None until the trainer has opened its data and written its plan."""
    messages: str = ""
    previews: tuple[int, ...] = ()
    weights: tuple[Path, ...] = ()
    """Those of the best and the latest that exist."""

    @property
    def completes(self) -> bool:
        """Whether its model does, unlike a locator or an orienter."""
        spec = self.progress and all_models().get(self.progress.plan.model)
        return bool(spec and spec.kind is Kind.NETWORK)

    @property
    def failure(self) -> str:
        """The sentence that the trainer ended on, if it failed."""
        last = self.messages.rstrip().rpartition("\n")[2]
        return last.removeprefix("pfnet: ") if last.startswith("pfnet: ") else ""


@dataclass(frozen=True)
class DataReport:
    summary: str
    notes: list[str]


def look_at(paths: list[Path]) -> list[RunView]:
    return [_view(RunFolder(path)) for path in paths if path.is_dir()]


def check(options: Options) -> DataReport:
    """The mistakes that only show in the data, the first weights or the machine."""
    options.check()
    datasets = [open_dataset(source) for source in options.data]
    selections = select(datasets, options.recipe.categories)
    file = find_weights(options.init) if options.init else Path()
    if file.suffix == ".safetensors" and (held := read_info(file).model) != options.model:
        raise PFNetError(f"{options.init} holds weights of {held}, not of {options.model}.")
    if options.device not in ("auto", "cpu"):
        from pfnet_core.ops import choose_device

        choose_device(options.device)
    train, val = (
        " + ".join(f"{len(each):,}" for each in split) for split in zip(*selections, strict=True)
    )
    notes = [note for dataset in datasets for note in dataset.notes]
    return DataReport(f"{train} shapes to train on, {val} to validate on.", notes)


def export(run: Path, target: Path) -> None:
    load_any(run, "cpu").save(target, half=True)


def _view(folder: RunFolder) -> RunView:
    messages, progress = "", None
    try:
        if folder.messages_file.exists():
            text = folder.messages_file.read_text(encoding="utf-8", errors="replace")
            messages = text[-_MESSAGE_CHARACTERS:]
        if folder.plan_file.exists():
            files = (folder.plan_file, folder.log_file, folder.stop_file)
            times = (file.stat().st_mtime_ns for file in files if file.exists())
            progress = _progress(folder, (folder.is_training(), *times))
    except (PFNetError, OSError) as error:
        messages += f"pfnet: {explain(error)}\n"
    weights = tuple(filter(Path.exists, (folder.best_weights, folder.latest_weights)))
    return RunView(folder, progress, messages, tuple(folder.preview_steps()), weights)


@lru_cache(maxsize=64)
def _progress(folder: RunFolder, stamp: tuple[int, ...]) -> Progress:
    """A long log is averaged down to what a plot can show."""
    progress, curves = Progress.of(folder), {}
    for name, curve in progress.curves.items():
        length = curve.shape[1]
        starts = np.arange(0, length, length // _MAX_POINTS_IN_A_CURVE + 1)
        curves[name] = np.add.reduceat(curve, starts, axis=1) / np.diff([*starts, length])
    return replace(progress, curves=curves)

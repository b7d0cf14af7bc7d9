"""What the state asks of its worker processes. Imports neither Qt nor, until it runs, torch."""

import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pfnet_core import Completion, Crop, Frame, load_model
from pfnet_core.datasets import Dataset, Shape, open_dataset
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.geometry import Points, Position, as_position
from workbench.processes.child import report_progress

if TYPE_CHECKING:
    from pfnet_core.models.model import Model


@dataclass(frozen=True)
class ModelChoice:
    source: str
    device: str
    opening: int = 0
    """Counts the user's choices, so that choosing a file again reads it again."""


@dataclass(frozen=True, eq=False)
class Request:
    cloud: Points
    """The complete shape, in its unit sphere."""
    crop: Crop
    hole: Position | None
    """None stands for the removed points' centroid."""
    model: ModelChoice


@dataclass(frozen=True, eq=False)
class Outcome:
    request: Request
    visible: Points
    removed: Points
    completion: Completion
    distances: dict[str, Distances]
    """Between each level and the removed points."""
    seconds: float
    device: str
    heeds_hole: bool


def complete(request: Request) -> Outcome:
    model = _ready_model(request.model)
    visible, removed = request.crop.split(request.cloud)
    hole = request.hole or as_position(removed.mean(axis=0))
    frame = Frame() if model.wants_complete_frame else None
    started = time.perf_counter()
    completion = model.complete(visible, hole, frame=frame)
    seconds = time.perf_counter() - started
    levels = completion.levels
    distances = {name: Distances.between(level, removed) for name, level in levels.items()}
    return Outcome(
        request, visible, removed, completion, distances, seconds, str(model.device), frame is None
    )


def warm_up(choice: ModelChoice) -> None:
    _ready_model(choice)


def open_with_progress(path: str) -> Dataset:
    def report(done: int, total: int) -> None:
        if done % max(1, total // 200) == 0:
            report_progress(done / total)

    return open_dataset(path, report)


def read_shape(file: Path, index: int) -> Shape:
    return _dataset(file)[index]


_dataset = lru_cache(maxsize=1)(Dataset)


@lru_cache(maxsize=1)
def _ready_model(choice: ModelChoice) -> "Model":
    import torch

    # Threads gain little on one small cloud, and would fight the renderer for the cores.
    torch.set_num_threads(max(1, torch.get_num_threads() // 2))
    model = load_model(choice.source, choice.device)
    # The first call compiles the kernels, which should not count as a completion's time.
    model.complete(np.random.default_rng(0).random((64, 3)), hole=(0, 0, 0))
    return model

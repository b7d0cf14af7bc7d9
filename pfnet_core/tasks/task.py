"""All that training and exporting know of a model's job."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from pfnet_core.datasets import Shape
from pfnet_core.geometry import Indices
from pfnet_core.models.network import Predictor
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.trained import Trained
from pfnet_core.storage.previews import Preview

NetworkT = TypeVar("NetworkT", bound=Predictor)
ModelT = TypeVar("ModelT", bound=Trained)
BatchT = TypeVar("BatchT", bound=tuple[Any, ...])
"""A NamedTuple of tensors, or of further ones. Any other field passes through untouched."""

BatchMaker = Callable[[Indices, np.random.Generator], BatchT]
"""From the indices of a batch's shapes to the batch. All its chance comes from the generator,
which follows from the seed, the rank and the step, and it keeps no state: resuming is exact."""

Track = Callable[[Sequence[Shape], str], Iterable[Shape]]
"""Goes through shapes, and shows the progress under a description."""


class Losses(NamedTuple):
    terms: dict[str, Tensor]
    """For the log, and under "loss" the one to minimise. Every process has the same names."""
    generated: Tensor | None = None
    """(B, n, 3): what a discriminator should tell from `real`, if the task can have one."""
    real: Tensor | None = None


class Verdict(NamedTuple):
    error: float
    """What the best weights have least of."""
    figures: dict[str, float]
    """For the log. Their names start with "val_"."""


class Task(ABC, Generic[NetworkT, ModelT, BatchT]):
    """A network's class names its task, and its spec the class of the model around it."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    @abstractmethod
    def batch_maker(
        self, network: NetworkT, shapes: Sequence[Shape], device: torch.device
    ) -> BatchMaker[BatchT]:
        """Called once a run, with the complete training shapes of all its data sets."""

    @abstractmethod
    def losses(self, network: NetworkT, batch: BatchT, epoch: int) -> Losses:
        """Call the network on a batch, which is on its device. Autocast may be on."""

    @abstractmethod
    def validate(self, model: ModelT, shapes: Sequence[Shape]) -> Verdict:
        """Judge the weights on one data set's held-out shapes, the same way each time."""

    @abstractmethod
    def preview(self, model: ModelT, shapes: Sequence[Shape]) -> Preview:
        """What the weights make of each of a few held-out shapes, the same way each time."""

    @abstractmethod
    def scores(self, model: ModelT, shapes: Sequence[Shape], track: Track) -> dict[str, Any]:
        """What an exported file stores of its results on a test split, as JSON values."""


def task_of(network: Predictor, recipe: Recipe) -> Task[Any, Any, Any]:
    return resolve_name(network.task)(recipe)

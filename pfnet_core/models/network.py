"""What the trainer and `Model` ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pfnet_core.models.config import NetworkConfig


@dataclass(frozen=True)
class Labelling:
    """A batch of logits."""

    category: Tensor
    """(B, 16)."""
    levels: dict[str, Tensor]
    """(B, n, 50) for each level. In training, a level's every k-th point will do."""
    at: Callable[[Tensor], Tensor]
    """From any points of the shapes (B, n, 3) to (B, n, 50)."""


@dataclass(frozen=True)
class Prediction:
    """A batch of results, in the network's frame."""

    levels: dict[str, Tensor]
    """(B, n, 3) each, in decoder order. Children lie together, in their parents' order."""
    scales: tuple[Tensor, ...] = ()
    """(B, n, 3) each: what the encoder read."""
    grids: dict[str, Tensor] = field(default_factory=dict)
    """(B, N, N, N) each."""
    labelling: Labelling | None = None
    extras: dict[str, Tensor] = field(default_factory=dict)
    """Whatever else the network's own loss needs."""
    new: Tensor | None = None
    """(B, n): where a last level that is the whole shape fills the hole, if the network knows."""

    @property
    def parents(self) -> dict[str, Tensor]:
        """(n,) for each level after the first: each point's row in the level before."""
        return {
            name: torch.arange(level.shape[1]) * above.shape[1] // level.shape[1]
            for (_, above), (name, level) in pairwise(self.levels.items())
        }


class Truth(NamedTuple):
    """A batch of answers, in each complete shape's unit sphere."""

    removed: Tensor
    """(B, 512, 3)."""
    removed_parts: Tensor
    whole: Tensor
    """(B, 2048, 3), in random order."""
    whole_parts: Tensor
    category: Tensor
    """(B,)."""
    centre: Tensor
    """(B, 1, 3): the network's frame, in that sphere."""
    radius: Tensor
    """(B, 1, 1)."""

    def from_frame(self, points: Tensor) -> Tensor:
        """Losses are measured here, so that a generous frame cannot make errors look small."""
        return points * self.radius + self.centre

    def to_frame(self, points: Tensor) -> Tensor:
        return (points - self.centre) / self.radius


class Predictor(nn.Module, ABC):
    config: NetworkConfig
    input_size: int
    """How many points of the partial cloud it takes."""
    task = "pfnet_core.tasks.holes:HoleCompletion"
    """The `Task` that trains and scores it, as "module:Class"."""
    regenerates_whole = False
    """Whether its last level is the whole shape, rather than the missing region."""
    segments = False
    """Whether its predictions have a `labelling`."""
    settles = False
    """Whether `Model` settles its last level by default."""
    replayable = False
    """Whether it and its loss may run as a CUDA graph: `ops.Replayed` says what that takes."""
    loss_follows_epoch = True
    """Whether its loss can change with the epoch, which then needs a graph of its own."""

    @abstractmethod
    def __init__(self, config: Any) -> None:
        super().__init__()

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @abstractmethod
    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        """Complete `cloud` (B, input_size, 3), in farthest-point order, at `hole` (B, 3)."""


class Network(Predictor):
    """A predictor that learns from one hole with a hint."""

    @abstractmethod
    def loss(self, prediction: Prediction, truth: Truth, epoch: int) -> dict[str, Tensor]:
        """Named terms for the log, and under "loss" the one to minimise."""

"""What the trainer and `Model` ask of a network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from pfnet_core.models.config import NetworkConfig


@dataclass(frozen=True)
class Prediction:
    """A batch of results, in the network's frame."""

    levels: dict[str, Tensor]
    """(B, n, 3) each, in decoder order. The last is the missing region."""
    parents: dict[str, Tensor]
    """(n,) for each level after the first: each point's row in the level before."""
    scales: tuple[Tensor, ...]
    """(B, n, 3) each: what the encoder read."""


class Network(nn.Module, ABC):
    config: NetworkConfig
    input_size: int
    """How many visible points it takes."""
    output_size: int
    """How many points its last level has."""

    @abstractmethod
    def __init__(self, config: Any) -> None:
        super().__init__()

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @abstractmethod
    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        """Complete `cloud` (B, input_size, 3), in farthest-point order, at `hole` (B, 3)."""

    @abstractmethod
    def loss(self, levels: dict[str, Tensor], truth: Tensor, epoch: int) -> dict[str, Tensor]:
        """Named terms for the log, and under "loss" the one to minimise."""

    @abstractmethod
    def new_discriminator(self) -> nn.Module:
        """A network from missing regions (B, output_size, 3) to logits (B, 1) of being real."""

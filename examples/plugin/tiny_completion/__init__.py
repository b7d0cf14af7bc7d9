"""A model for PF-Net Workbench. This module is imported to list models, so it needs no torch."""

from dataclasses import dataclass

from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.spec import ModelSpec


@dataclass(frozen=True, kw_only=True)
class TinyConfig(NetworkConfig):
    width: int


SPEC = ModelSpec(
    name="tiny",
    summary="A PointNet and one linear layer",
    network_class="tiny_completion.network:Tiny",
    config=TinyConfig(frame_rule="hole", width=64),
    recipe={"batch_size": 8},
)

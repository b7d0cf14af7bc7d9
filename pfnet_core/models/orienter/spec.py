"""The orienter's size, and how it trains."""

from dataclasses import dataclass

from pfnet_core.models.any_scan.spec import REFUSED_OPTIONS
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.spec import Kind, ModelSpec


@dataclass(frozen=True, kw_only=True)
class OrienterConfig(NetworkConfig):
    input_size: int
    tokens: int
    width: int
    blocks: int


SPECS = (
    ModelSpec(
        "orienter",
        "Stands a scan up for the rest",
        "pfnet_core.models.orienter.network:Orienting",
        OrienterConfig(frame_rule="visible", input_size=512, tokens=64, width=96, blocks=5),
        Kind.ORIENTER,
        recipe={"batch_size": 48, "optimizer": "muon", "learning_rate": 4e-3, "epochs": 12},
        refused_options=REFUSED_OPTIONS,
        model_class="pfnet_core.models.orienter.model:Orienter",
    ),
)

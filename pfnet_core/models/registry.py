"""The models that can be built and trained."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pfnet_core.errors import PFNetError
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.pfnet.config import COMPACT, PAPER

if TYPE_CHECKING:
    from pfnet_core.models.network import Network


@dataclass(frozen=True)
class ModelSpec:
    name: str
    summary: str
    network_class: str
    """As "module:Class", so that listing the models needs no torch."""
    config: NetworkConfig

    def build(self, config: NetworkConfig | None = None) -> "Network":
        """An untrained network."""
        return resolve_name(self.network_class)(config or self.config)


_PFNET = "pfnet_core.models.pfnet.network:PFNet"

MODELS = {
    spec.name: spec
    for spec in (
        ModelSpec("pfnet", "Compact PF-Net, for any crop", _PFNET, COMPACT),
        ModelSpec("pfnet-paper", "PF-Net as published", _PFNET, PAPER),
    )
}


def find_model(name: str) -> ModelSpec:
    if name not in MODELS:
        raise PFNetError(f"There is no model {name!r}; the models are {', '.join(MODELS)}.")
    return MODELS[name]

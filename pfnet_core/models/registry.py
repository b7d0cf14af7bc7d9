"""The models that can be built and trained."""

from dataclasses import dataclass
from enum import Enum, auto
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pfnet_core.errors import PFNetError
from pfnet_core.models.attention import config as attention
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.grjointnet import config as grjointnet
from pfnet_core.models.pfnet import config as pfnet

if TYPE_CHECKING:
    from pfnet_core.models.network import Predictor


class Kind(Enum):
    NETWORK = auto()
    """Learns to complete."""
    RULE = auto()
    """Completes without learning."""
    LOCATOR = auto()
    """Learns to find the hole."""


@dataclass(frozen=True)
class ModelSpec:
    name: str
    summary: str
    network_class: str
    """As "module:Class", so that listing the models needs no torch."""
    config: NetworkConfig
    kind: Kind = Kind.NETWORK

    def build(self, config: NetworkConfig | None = None) -> "Predictor":
        """An untrained network."""
        return resolve_name(self.network_class)(config or self.config)


_PYRAMID = "pfnet_core.models.attention.pyramid:AttentionPyramid"
_PFNET = "pfnet_core.models.pfnet.network:PFNet"
_GRJOINTNET = "pfnet_core.models.grjointnet.network:GRJointNet"
_MIRROR = "pfnet_core.models.mirror:Mirror"
_VOTING = "pfnet_core.models.attention.voting:HoleVoting"

MODELS = {
    spec.name: spec
    for spec in (
        ModelSpec("attention-pyramid", "Our own, with parts", _PYRAMID, attention.PYRAMID),
        ModelSpec("pfnet", "Compact PF-Net", _PFNET, pfnet.COMPACT),
        ModelSpec("pfnet-paper", "PF-Net as published", _PFNET, pfnet.PAPER),
        ModelSpec("grjointnet", "Compact GRJointNet, with parts", _GRJOINTNET, grjointnet.COMPACT),
        ModelSpec("grjointnet-paper", "GRJointNet as published", _GRJOINTNET, grjointnet.PAPER),
        ModelSpec("mirror", "Symmetry alone", _MIRROR, NetworkConfig(frame_rule="hole"), Kind.RULE),
        ModelSpec(
            "locator", "Finds the hole for the rest", _VOTING, attention.LOCATOR, Kind.LOCATOR
        ),
    )
}


def find_model(name: str) -> ModelSpec:
    if name not in MODELS:
        raise PFNetError(f"There is no model {name!r}; the models are {', '.join(MODELS)}.")
    return MODELS[name]


def trainable_models() -> list[str]:
    return [name for name, spec in MODELS.items() if spec.kind is not Kind.RULE]


def find_trainable(name: str) -> ModelSpec:
    if (spec := find_model(name)).kind is Kind.RULE:
        raise PFNetError(f"{name} has nothing to learn: use it as it is.")
    return spec

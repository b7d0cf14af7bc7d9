"""What the registry knows of a model. Needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pfnet_core.models.config import NetworkConfig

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
    recipe: Mapping[str, Any] = field(default_factory=dict)
    """Where its training differs from `Recipe`'s defaults."""
    weights: Path | None = None
    """What its name loads, if another package brings it trained."""

    def build(self, config: NetworkConfig | None = None) -> "Predictor":
        """An untrained network."""
        return resolve_name(self.network_class)(config or self.config)

"""What the registry knows of a model. Needs no torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from pfnet_core.errors import PFNetError
from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.recipe import Recipe

if TYPE_CHECKING:
    from pfnet_core.models.network import Predictor
    from pfnet_core.models.trained import Trained


class Kind(Enum):
    NETWORK = auto()
    """Learns to complete."""
    RULE = auto()
    """Completes without learning."""
    LOCATOR = auto()
    """Learns to find the hole."""
    ORIENTER = auto()
    """Learns to stand a scan up."""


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
    fine_tuning: Mapping[str, Any] = field(default_factory=dict)
    """What else its recipe needs when it goes on from its own weights."""
    refused_options: Mapping[str, str] = field(default_factory=dict)
    """Options of `Recipe` that must stay at their defaults, each with the reason."""
    model_class: str = "pfnet_core.models.hole_model:HoleModel"
    """The `Trained` that runs its network on a caller's points, as "module:Class"."""

    def build(self, config: NetworkConfig | None = None) -> "Predictor":
        """An untrained network."""
        return resolve_name(self.network_class)(config or self.config)

    def wrap(self, network: "Predictor", training: dict[str, Any] | None = None) -> "Trained":
        """`network` as callers use it."""
        return resolve_name(self.model_class)(self.name, network, training)

    def check(self, recipe: Recipe) -> None:
        """Raise what is wrong with `recipe`, in itself or for this model."""
        recipe.check()
        usual = Recipe(**self.recipe)
        for option, reason in self.refused_options.items():
            if getattr(recipe, option) != getattr(usual, option):
                raise PFNetError(f"{self.name} takes no {option.replace('_', ' ')}: {reason}.")

"""A network with its weights and their history."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from pfnet_core.models.network import Prediction, Predictor
from pfnet_core.models.preparation import NetworkInput
from pfnet_core.storage.weights import WeightsInfo, to_half_precision, write_weights


class Trained:
    def __init__(
        self, name: str, network: Predictor, training: dict[str, Any] | None = None
    ) -> None:
        self.name = name
        self.network = network
        self.training = training or {}
        """The data, recipe and steps behind the weights."""

    @property
    def device(self) -> torch.device:
        """Where the weights are. A model without any works on the CPU."""
        return next(self.network.parameters(), torch.empty(0)).device

    def save(
        self, path: str | Path, *, half: bool = False, scores: dict[str, Any] | None = None
    ) -> None:
        """Write one file that describes itself."""
        arrays = {
            name: value.cpu().contiguous().numpy()
            for name, value in self.network.state_dict().items()
        }
        info = WeightsInfo(self.name, asdict(self.network.config), self.training, scores or {})
        write_weights(Path(path), to_half_precision(arrays) if half else arrays, info)

    def _predict(self, given: NetworkInput) -> Prediction:
        if self.network.training:  # asking is free, and `eval` visits every layer
            self.network.eval()
        device = self.device
        return self.network(given.cloud[None].to(device), given.hole[None].to(device))

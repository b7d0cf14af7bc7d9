"""A network with its weights and their history."""

import threading
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.utils._pytree import tree_map_only

from pfnet_core.errors import NotFiniteError
from pfnet_core.models.network import Prediction, Predictor
from pfnet_core.models.preparation import NetworkInput
from pfnet_core.ops import Replayed
from pfnet_core.storage.weights import WeightsInfo, to_half_precision, write_weights

_CUDNN_FLAGS = threading.Lock()
"""They are the whole process's."""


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
        return self._run(given.cloud[None], given.hole[None])

    def _run(self, *inputs: Any) -> Prediction:
        """The network's answer. On CUDA it lasts until this thread asks the same again."""
        if self.network.training:  # asking is free, and `eval` visits every layer
            self.network.eval()
        device = self.device
        inputs = tree_map_only(Tensor, lambda each: each.to(device), inputs)
        if device.type != "cuda":
            return self.network(*inputs)
        # Convolutions default to TF32, whose rounding makes GRJointNet draw other cells.
        with _CUDNN_FLAGS, torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            if not self.network.replayable:
                return self.network(*inputs)
            weights = next(self.network.parameters()).data_ptr()
            return self._replayed(*inputs, key=(threading.get_ident(), weights))

    def _check_finite(self, answer: ArrayLike) -> None:
        if not np.isfinite(np.asarray(answer)).all():
            raise NotFiniteError(f"The weights of {self.name} give numbers that are not finite.")

    @cached_property
    def _replayed(self) -> Replayed[Prediction]:
        return Replayed(self.network)

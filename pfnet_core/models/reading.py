"""Building a model from a weights file, ours or the PF-Net authors'."""

from pathlib import Path

import torch

from pfnet_core.errors import PFNetError
from pfnet_core.models.pfnet.authors import read_authors_generator
from pfnet_core.models.registry import all_models
from pfnet_core.models.restoring import restore_network
from pfnet_core.models.trained import Trained
from pfnet_core.storage.weights import read_arrays, read_info

_TORCH_SUFFIXES = (".pth", ".pt")


def read_model(path: Path) -> Trained:
    if path.suffix.lower() in _TORCH_SUFFIXES:
        return all_models()["pfnet-paper"].wrap(read_authors_generator(path))
    info = read_info(path)
    if info.model not in all_models():
        raise PFNetError(f"{path} holds the model {info.model!r}, which is not installed.")
    spec = all_models()[info.model]
    tensors = {name: torch.from_numpy(array) for name, array in read_arrays(path).items()}
    return spec.wrap(restore_network(spec, info.config, tensors, path), info.training)

"""Building a model from a weights file, ours or the PF-Net authors'."""

from pathlib import Path

import torch

from pfnet_core.errors import PFNetError
from pfnet_core.models.model import Model
from pfnet_core.models.network import Network
from pfnet_core.models.pfnet.authors import read_authors_generator
from pfnet_core.models.registry import MODELS
from pfnet_core.storage.records import from_fields
from pfnet_core.storage.weights import read_arrays, read_info

_TORCH_SUFFIXES = (".pth", ".pt")


def read_model(path: Path) -> Model:
    if path.suffix.lower() in _TORCH_SUFFIXES:
        return Model("pfnet-paper", read_authors_generator(path))
    info = read_info(path)
    if info.model not in MODELS:
        raise PFNetError(f"{path} holds the model {info.model!r}, which this release lacks.")
    spec = MODELS[info.model]
    config = from_fields(type(spec.config), info.config, path)
    tensors = {name: torch.from_numpy(array) for name, array in read_arrays(path).items()}
    try:
        network: Network = spec.build(config)
        network.load_state_dict(tensors)
    except (RuntimeError, ValueError) as error:
        raise PFNetError(f"The tensors in {path} do not fit the model it describes.") from error
    return Model(info.model, network, info.training)

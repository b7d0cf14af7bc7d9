"""Checkpoints saved by the PF-Net authors' training script."""

from pathlib import Path

from torch import Tensor, nn

from pfnet_core.errors import PFNetError
from pfnet_core.models.pfnet.config import PAPER
from pfnet_core.models.pfnet.decoder import COARSE, MID
from pfnet_core.models.pfnet.discriminator import Discriminator
from pfnet_core.models.pfnet.network import PFNet
from pfnet_core.storage.torch_files import read_torch_file


def _pooled_mlp(ours: str, theirs: str, depth: int) -> dict[str, str]:
    return {
        f"{ours}.{our_kind}.{layer}": f"{theirs}{their_kind}{layer + 1}"
        for our_kind, their_kind in (("linears", "conv"), ("norms", "bn"))
        for layer in range(depth)
    }


# Our layers' names, and theirs.
_GENERATOR = {
    **_pooled_mlp("encoder.branches.0", "latentfeature.Convlayers1.0.", 6),
    **_pooled_mlp("encoder.branches.1", "latentfeature.Convlayers2.0.", 6),
    **_pooled_mlp("encoder.branches.2", "latentfeature.Convlayers3.0.", 6),
    "encoder.mix": "latentfeature.conv1",
    "encoder.norm": "latentfeature.bn1",
    **{f"decoder.trunk.{layer}": f"fc{layer + 1}" for layer in range(3)},
    "decoder.coarse": "fc3_1",
    "decoder.mid.spread": "fc2_1",
    "decoder.mid.layers.0": "conv2_1",
    "decoder.fine.spread": "fc1_1",
    **{f"decoder.fine.layers.{layer}": f"conv1_{layer + 1}" for layer in range(3)},
}
_DISCRIMINATOR = {
    **_pooled_mlp("points", "", 4),
    **{f"linears.{layer}": f"fc{layer + 1}" for layer in range(3)},
    **{f"norms.{layer}": f"bn_{layer + 1}" for layer in range(3)},
    "verdict": "fc4",
}
# Their outputs run channel by channel, ours point by point.
_POINTS_OF_SPREAD = {"fc2_1": COARSE, "fc1_1": MID}


def read_authors_generator(path: Path) -> PFNet:
    tensors = _read_tensors(path)
    if "bn_1.weight" in tensors:
        raise PFNetError(f"{path} is PF-Net's discriminator: choose the generator, point_netG.")
    network = PFNet(PAPER)
    _fill(network, _GENERATOR, tensors, path)
    return network


def read_authors_discriminator(path: Path) -> Discriminator:
    network = Discriminator()
    _fill(network, _DISCRIMINATOR, _read_tensors(path), path)
    return network


def _read_tensors(path: Path) -> dict[str, Tensor]:
    match read_torch_file(path):
        case {"state_dict": dict(tensors)}:
            # DataParallel adds the prefix.
            return {str(name).removeprefix("module."): value for name, value in tensors.items()}
        case {"learner": _}:
            raise PFNetError(f"{path} is only for resuming: choose its run folder instead.")
    raise PFNetError(f"{path} is not a checkpoint of the PF-Net authors' code: no state_dict.")


def _fill(
    network: nn.Module, names: dict[str, str], tensors: dict[str, Tensor], path: Path
) -> None:
    for name, ours in network.state_dict().items():
        layer, kind = name.rsplit(".", 1)
        theirs = tensors.get(f"{names[layer]}.{kind}")
        if not isinstance(theirs, Tensor) or theirs.squeeze().shape != ours.squeeze().shape:
            raise PFNetError(
                f"{path} is not PF-Net at its published size: {names[layer]}.{kind} is missing "
                "or has another shape."
            )
        if points := _POINTS_OF_SPREAD.get(names[layer]):
            theirs = theirs.unflatten(0, (-1, points)).transpose(0, 1)
        ours.copy_(theirs.reshape(ours.shape))

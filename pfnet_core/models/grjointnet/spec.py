"""GRJointNet's two sizes, and how they train."""

from pfnet_core.models.grjointnet.config import COMPACT, PAPER
from pfnet_core.models.pfnet import spec as pfnet
from pfnet_core.models.spec import ModelSpec

_NETWORK = "pfnet_core.models.grjointnet.network:GRJointNet"

_RECIPE = {"batch_size": 32, "learning_rate": 3e-3, "part_crop_share": 0.08}
_PAPER_RECIPE = pfnet.PAPER_RECIPE | {
    "epochs": 150,
    "batch_size": 16,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "schedule": "halve",
    "discriminator": False,
}

SPECS = (
    ModelSpec("grjointnet", "Compact GRJointNet, with parts", _NETWORK, COMPACT, recipe=_RECIPE),
    ModelSpec("grjointnet-paper", "GRJointNet as published", _NETWORK, PAPER, recipe=_PAPER_RECIPE),
)

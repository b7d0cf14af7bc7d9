"""PF-Net's two sizes, and how they train."""

from pfnet_core.models.pfnet.config import COMPACT, PAPER
from pfnet_core.models.spec import ModelSpec

_NETWORK = "pfnet_core.models.pfnet.network:PFNet"

PAPER_RECIPE = {
    "epochs": 201,
    "batch_size": 8,
    "optimizer": "adam",
    "learning_rate": 1e-4,
    "weight_decay": 1e-3,
    "schedule": "paper",
    "discriminator": True,
    "paper_crop_share": 1.0,
    "hole_jitter": 0.0,
    "augment": False,
    "balance_categories": False,
    "mixed_precision": False,
}

SPECS = (
    ModelSpec("pfnet", "Compact PF-Net", _NETWORK, COMPACT),
    ModelSpec("pfnet-paper", "PF-Net as published", _NETWORK, PAPER, recipe=PAPER_RECIPE),
)

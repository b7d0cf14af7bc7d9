"""The any-scan model's two sizes, and how they train."""

from dataclasses import replace

from pfnet_core.models.any_scan.config import ANY_SCAN, LARGE
from pfnet_core.models.spec import ModelSpec

_CROP_OPTIONS = "smallest_crop", "largest_crop", "paper_crop_share", "part_crop_share"
_LOSS_OPTIONS = "discriminator", "extra_part_weight", "air_weight", "scatter_weight"
REFUSED_OPTIONS = {
    **dict.fromkeys((*_CROP_OPTIONS, "hole_jitter"), "it simulates its own scans"),
    **dict.fromkeys(_LOSS_OPTIONS, "that is for the loss of a hole model"),
    "warp": "its augmentation already warps",
}

_BUNDLED = ModelSpec(
    "any-scan",
    "Any scan, in any pose",
    "pfnet_core.models.any_scan.network:AnyScan",
    ANY_SCAN,
    recipe={"batch_size": 32, "optimizer": "muon", "learning_rate": 2.2e-3, "epochs": 20},
    refused_options=REFUSED_OPTIONS,
    model_class="pfnet_core.models.any_scan.model:AnyScanModel",
)
SPECS = (
    _BUNDLED,
    replace(
        _BUNDLED, name="any-scan-large", summary="The same, for training on a GPU", config=LARGE
    ),
)

"""The attention pyramid, and how it trains."""

from pfnet_core.models.attention.config import PYRAMID
from pfnet_core.models.spec import ModelSpec

SPECS = (
    ModelSpec(
        "attention-pyramid",
        "Our own, with parts",
        "pfnet_core.models.attention.pyramid:AttentionPyramid",
        PYRAMID,
        recipe={"batch_size": 32, "part_crop_share": 0.08},
        fine_tuning={"air_weight": 20, "scatter_weight": 15},  # or it goes back to hedging
    ),
)

"""The locator's size, and how it trains."""

from pfnet_core.models.attention.config import EncoderConfig
from pfnet_core.models.spec import Kind, ModelSpec

SPECS = (
    ModelSpec(
        "locator",
        "Finds the hole for the rest",
        "pfnet_core.models.locator.network:HoleVoting",
        EncoderConfig(frame_rule="visible", input_size=640, tokens=96, width=96, encoder_blocks=4),
        Kind.LOCATOR,
        recipe={"batch_size": 32, "learning_rate": 3e-3, "paper_crop_share": 0.1},
        refused_options=dict.fromkeys(("air_weight", "scatter_weight"), "it generates no points"),
        model_class="pfnet_core.models.locator.model:Locator",
    ),
)

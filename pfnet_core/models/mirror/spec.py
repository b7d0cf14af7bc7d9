"""The mirror baseline."""

from pfnet_core.models.config import NetworkConfig
from pfnet_core.models.spec import Kind, ModelSpec

SPECS = (
    ModelSpec(
        "mirror",
        "Symmetry alone",
        "pfnet_core.models.mirror.network:Mirror",
        NetworkConfig(frame_rule="hole"),
        Kind.RULE,
    ),
)

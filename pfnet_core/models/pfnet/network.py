"""PF-Net's generator and its loss."""

import torch
from torch import Tensor, nn

from pfnet_core.models.layers import towards_plus_z
from pfnet_core.models.network import Network, Prediction, Truth
from pfnet_core.models.pfnet.config import PFNetConfig
from pfnet_core.models.pfnet.decoder import COARSE, MID, Decoder
from pfnet_core.models.pfnet.encoder import Encoder
from pfnet_core.ops import chamfer_distance, farthest_points

_HOLE_SIZE = 0.5
"""A large hole's radius in the frame: the unit of the decoder's output around a hole."""


class PFNet(Network):
    config: PFNetConfig
    replayable = True

    def __init__(self, config: PFNetConfig) -> None:
        super().__init__(config)
        self.config = config
        self.input_size = config.scales[0] - config.zero_padding
        self.reads_hole = config.frame_rule == "hole"
        self.encoder = Encoder(7 if self.reads_hole else 3, config.encoder_widths)
        self.decoder = Decoder(self.encoder.width, config)

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        scales = self.take_scales(cloud)
        if self.reads_hole:
            levels = self._grow_around(hole, scales)
        else:
            levels = self.decoder(self.encoder(scales))
        return Prediction(levels, scales)

    def take_scales(self, cloud: Tensor) -> tuple[Tensor, ...]:
        _, second, third = self.config.scales
        if not self.config.zero_padding:
            return cloud, cloud[:, :second], cloud[:, :third]
        padded = nn.functional.pad(cloud, (0, 0, 0, self.config.scales[0] - cloud.shape[1]))
        return padded, farthest_points(padded, second, 0), farthest_points(padded, third, 1)

    def _grow_around(self, hole: Tensor, scales: tuple[Tensor, ...]) -> dict[str, Tensor]:
        """Tell each point where the hole is, and grow the pyramid outwards from there.

        The paper's frame and zero padding reveal the hole; a scan's frame does not.
        """
        hole, mirror = hole[:, None], towards_plus_z(hole)

        def describe(points: Tensor) -> Tensor:
            offsets = (points - hole) * mirror
            return torch.cat([points * mirror, offsets, offsets.norm(dim=2, keepdim=True)], dim=2)

        levels = self.decoder(self.encoder([describe(scale) for scale in scales]))
        return {name: hole + _HOLE_SIZE * level * mirror for name, level in levels.items()}

    def loss(self, prediction: Prediction, truth: Truth, epoch: int) -> dict[str, Tensor]:
        spread = farthest_points(truth.removed, MID)
        targets = {"coarse": spread[:, :COARSE], "mid": spread, "fine": truth.removed}
        terms = {
            name: self._distance(truth.from_frame(level), targets[name])
            for name, level in prediction.levels.items()
        }
        _, coarse, mid = max(stage for stage in self.config.level_weights if stage[0] <= epoch)
        return {"loss": terms["fine"] + coarse * terms["coarse"] + mid * terms["mid"], **terms}

    def _distance(self, level: Tensor, target: Tensor) -> Tensor:
        """The paper's CD: 100 times the average of the two directions."""
        to_truth, from_truth = chamfer_distance(level, target)
        distances = 100 * (to_truth + from_truth) / 2
        return (distances.sqrt() if self.config.root_loss else distances).mean()

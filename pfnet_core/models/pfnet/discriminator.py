"""PF-Net's discriminator."""

from itertools import pairwise

from torch import Tensor, nn

from pfnet_core.models.pfnet.layers import PooledMLP, batch_norm


class Discriminator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.points = PooledMLP((3, 64, 64, 128, 256), pooled=3)
        widths = (self.points.width, 256, 128, 16)
        self.linears = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.norms = nn.ModuleList(batch_norm(width) for width in widths[1:])
        self.verdict = nn.Linear(widths[-1], 1)

    def forward(self, region: Tensor) -> Tensor:
        """Missing regions (B, N, 3) to logits (B, 1) of being real."""
        features = self.points(region)
        for linear, norm in zip(self.linears, self.norms, strict=True):
            features = norm(linear(features)).relu()
        return self.verdict(features)

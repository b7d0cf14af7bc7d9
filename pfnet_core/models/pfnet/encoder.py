"""PF-Net's multi-resolution encoder."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pfnet_core.models.pfnet.layers import PooledMLP, batch_norm, pointwise


class Encoder(nn.Module):
    def __init__(self, channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        branches = [PooledMLP((channels, *widths), pooled=4) for _ in range(3)]
        self.branches = nn.ModuleList(branches)
        self.mix = pointwise(3, 1)
        self.norm = batch_norm(1)
        self.width = branches[0].width

    def forward(self, scales: Sequence[Tensor]) -> Tensor:
        """Three clouds (B, n, channels) to the latent (B, width)."""
        pooled = [branch(scale) for branch, scale in zip(self.branches, scales, strict=True)]
        mixed = self.mix(torch.stack(pooled, dim=2)).transpose(1, 2)
        return self.norm(mixed).relu().squeeze(1)

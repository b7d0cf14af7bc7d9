"""PF-Net's point pyramid decoder."""

from itertools import pairwise

from torch import Tensor, nn

from pfnet_core.models.pfnet.config import PFNetConfig
from pfnet_core.models.pfnet.layers import pointwise

COARSE, MID, FINE = 64, 128, 512


class Growth(nn.Module):
    """Grows children from each point of a level. They lie together, in their parents' order."""

    def __init__(self, inputs: int, widths: tuple[int, ...], parents: int, children: int) -> None:
        super().__init__()
        self.spread = nn.Linear(inputs, parents * widths[0])
        self.layers = nn.ModuleList(pointwise(*pair) for pair in pairwise((*widths, 3 * children)))

    def forward(self, code: Tensor, parents: Tensor) -> Tensor:
        features = self.spread(code).unflatten(1, (parents.shape[1], -1))
        for layer in self.layers:
            features = layer(features.relu())
        return (parents[:, :, None] + features.unflatten(2, (-1, 3))).flatten(1, 2)


class Decoder(nn.Module):
    def __init__(self, latent_width: int, config: PFNetConfig) -> None:
        super().__init__()
        f1, f2, f3 = config.decoder_widths
        self.trunk = nn.ModuleList(
            nn.Linear(*pair) for pair in pairwise((latent_width, f1, f2, f3))
        )
        self.coarse = nn.Linear(f3, COARSE * 3)
        self.mid = Growth(f2, (config.mid_width,), COARSE, MID // COARSE)
        self.fine = Growth(f1, config.fine_widths, MID, FINE // MID)

    def forward(self, latent: Tensor) -> dict[str, Tensor]:
        f1 = self.trunk[0](latent).relu()
        f2 = self.trunk[1](f1).relu()
        f3 = self.trunk[2](f2).relu()
        coarse = self.coarse(f3).unflatten(1, (COARSE, 3))
        mid = self.mid(f2, coarse)
        return {"coarse": coarse, "mid": mid, "fine": self.fine(f1, mid)}

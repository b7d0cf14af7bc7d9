"""The locator's network: each token says how near the rim it is, and votes for the centre."""

import torch
from torch import Tensor, nn

from pfnet_core import ops
from pfnet_core.models.attention.config import EncoderConfig
from pfnet_core.models.attention.encoder import Encoder, plane_loss
from pfnet_core.models.layers import mlp
from pfnet_core.models.network import Network, Prediction, Truth

_RIM_SHARPNESS = 20
_VOTE_SPREAD = 0.05


class HoleVoting(Network):
    config: EncoderConfig
    replayable = True
    loss_follows_epoch = False
    task = "pfnet_core.tasks.holes:HoleLocating"

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__(config)
        self.config, self.input_size = config, config.input_size
        self.place = mlp(3, 64, config.width)
        self.encoder = Encoder(config)
        self.overview = nn.Linear(2 * config.width, config.width)
        self.head = mlp(config.width, 2 * config.width, 4)

    def forward(self, cloud: Tensor, hole: Tensor) -> Prediction:
        """`hole` is what it has to find, and is not read."""
        signs = torch.ones_like(cloud[:, :1])
        if self.training:  # it is asked about mirror images too
            signs[1::2, :, 2] = -1
        centres = cloud[:, : self.config.tokens]
        tokens = self.encoder(cloud * signs, centres * signs, self.place(3 * centres * signs))
        said = self.head(tokens.features + self.overview(tokens.summary)[:, None])
        return Prediction(
            levels={"votes": centres + 0.4 * said[..., :3] * signs},
            scales=(cloud, centres),
            extras={
                "log_weights": said[..., 3].log_softmax(dim=1),
                "planes": tokens.planes * signs[..., 2],
            },
        )

    def loss(self, prediction: Prediction, truth: Truth, epoch: int) -> dict[str, Tensor]:
        centres, log_weights = (
            truth.from_frame(prediction.scales[1]),
            prediction.extras["log_weights"],
        )
        at_rim = (-_RIM_SHARPNESS * ops.nearest_distances(centres, truth.removed).sqrt()).softmax(1)
        votes = truth.from_frame(prediction.levels["votes"])
        misses = (votes - truth.removed.mean(dim=1, keepdim=True)).norm(dim=2)
        terms = {
            "rim": -(at_rim * log_weights).sum(dim=1).mean(),
            "votes": (at_rim * misses).sum(dim=1).mean(),
            # The likelihood of the true centre, which makes a cluster's weight a confidence.
            "surprise": -torch.logsumexp(log_weights - misses / _VOTE_SPREAD, dim=1).mean(),
            "plane": plane_loss(prediction.extras["planes"], truth),
        }
        loss = terms["rim"] + 10 * terms["votes"] + 0.5 * terms["surprise"] + 5 * terms["plane"]
        return {"loss": loss, **terms}

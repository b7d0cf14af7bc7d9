"""The any-scan network."""

import torch
from torch import Tensor, nn

from pfnet_core.models.any_scan.config import AnyScanConfig
from pfnet_core.models.any_scan.heads import FRONTS, UPS, DirectionVotes, PartHead
from pfnet_core.models.any_scan.stages import Encoder, Refiner, SeedDecoder, Tokens
from pfnet_core.models.local_geometry import frame_of
from pfnet_core.models.network import Labelling, Prediction, Predictor
from pfnet_core.taxonomy import CATEGORIES


class AnyScan(Predictor):
    """It finds its own frame, so a cloud may come in any. A `hole` of NaN stands for none."""

    config: AnyScanConfig
    segments = settles = replayable = True
    loss_follows_epoch = False
    task = "pfnet_core.tasks.any_scan:ScanCompletion"

    def __init__(self, config: AnyScanConfig) -> None:
        super().__init__(config)
        self.config, self.input_size = config, config.input_size
        width = config.width
        self.encoder = Encoder(config)
        self.seeds, self.refiner = SeedDecoder(config), Refiner(config)
        # These three only teach the encoder how a scan lies. The orienter finds the pose.
        self.up, self.heading = DirectionVotes(width, UPS), DirectionVotes(width, FRONTS)
        self.height = nn.Linear(width, 1)
        self.category = nn.Linear(width, len(CATEGORIES) + 1)
        self.intact = nn.Linear(2 * width, 1)
        self.parts = PartHead(width, config.mid_width)

    def forward(self, cloud: Tensor, hole: Tensor, for_loss: bool = True) -> Prediction:
        centre, radius = frame_of(cloud)
        framed, hole = (cloud - centre) / radius, (hole[:, None] - centre) / radius
        hint = nn.functional.pad(hole, (0, 1), value=1).where(hole[..., :1].isfinite(), 0)
        tokens = self.encoder(framed, hint)
        path, features = self.seeds(tokens, hint)
        leaves = self.refiner(path[:, -1], features, framed, tokens.centre)
        anchors = torch.cat([tokens.points, path[:, -1].detach()], dim=1)
        anchor_features = torch.cat([tokens.features, features], dim=1)

        def parts_at(points: Tensor) -> Tensor:
            some = slice(len(points))  # a model labels by the first of its looks alone
            framed = (points - centre[some]) / radius[some]
            return self.parts(framed, anchors[some], anchor_features[some])

        levels = {"coarse": path[:, -1], "mid": leaves.mid, "fine": leaves.fine}
        overview = torch.cat([tokens.summary, features.mean(dim=1)], dim=1)
        return Prediction(
            {name: level * radius + centre for name, level in levels.items()},
            scales=(cloud, cloud[:, : self.config.tokens]),
            labelling=Labelling(self.category(tokens.summary).float(), {}, parts_at),
            extras={
                "on_surface": leaves.on_surface,
                "unmeasured": leaves.unmeasured,
                "intact": self.intact(overview).float()[:, 0],
                **(self._pose(tokens) if for_loss else {}),
                "centres": tokens.centres * radius + centre,
                "path": path * radius[:, None] + centre[:, None],
            },
        )

    def _pose(self, tokens: Tokens) -> dict[str, Tensor]:
        voters = tokens.features, tokens.summary, tokens.points, tokens.spread, tokens.normal
        heights = self.height(tokens.features).float()[..., 0]
        return {"up": self.up(*voters), "heading": self.heading(*voters), "heights": heights}

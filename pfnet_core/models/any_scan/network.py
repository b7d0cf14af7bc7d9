"""The any-scan network."""

import torch
from torch import Tensor, nn

from pfnet_core.models.any_scan.blocks import Hints
from pfnet_core.models.any_scan.config import AnyScanConfig
from pfnet_core.models.any_scan.heads import FRONTS, UPS, BoundsHead, DirectionVotes, PartHead
from pfnet_core.models.any_scan.stages import Encoder, Refiner, SeedDecoder, Tokens
from pfnet_core.models.local_geometry import frame_of
from pfnet_core.models.network import Labelling, Prediction, Predictor
from pfnet_core.taxonomy import CATEGORIES


class AnyScan(Predictor):
    """It finds its own frame, so a cloud may come in any. A hint of NaN stands for none."""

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
        self.bounds = BoundsHead(2 * width) if config.takes_bounds else None

    def forward(
        self, cloud: Tensor, hole: Tensor, bounds: Tensor | None = None, for_loss: bool = True
    ) -> Prediction:
        """`bounds` (B, 2, 3) are the corners of a box that the complete shape is to fill."""
        if bounds is None:
            bounds = cloud.new_full((len(cloud), 2, 3), torch.nan)
        centre, radius = frame_of(cloud)
        framed = (cloud - centre) / radius
        hints = Hints(hole[:, None], bounds).framed(centre, radius)
        tokens = self.encoder(framed, hints)
        path, features = self.seeds(tokens, hints)
        leaves = self.refiner(path[:, -1], features, framed, tokens.centre)
        anchors = torch.cat([tokens.points, path[:, -1].detach()], dim=1)
        anchor_features = torch.cat([tokens.features, features], dim=1)

        def parts_at(points: Tensor) -> Tensor:
            some = slice(len(points))  # a model labels by the first of its looks alone
            framed = (points - centre[some]) / radius[some]
            return self.parts(framed, anchors[some], anchor_features[some])

        levels = {"coarse": path[:, -1], "mid": leaves.mid, "fine": leaves.fine}
        overview = torch.cat([tokens.summary, features.mean(dim=1)], dim=1)
        extras = {
            "on_surface": leaves.on_surface,
            "unmeasured": leaves.unmeasured,
            "intact": self.intact(overview).float()[:, 0],
            **(self._pose(tokens) if for_loss else {}),
            "centres": tokens.centres * radius + centre,
            "path": path * radius[:, None] + centre[:, None],
        }
        if self.bounds is not None:
            corners, scales = self.bounds(overview, framed, leaves.fine)
            extras |= {"bounds": corners * radius + centre, "bounds_scale": scales * radius}
        return Prediction(
            {name: level * radius + centre for name, level in levels.items()},
            scales=(cloud, cloud[:, : self.config.tokens]),
            labelling=Labelling(self.category(tokens.summary).float(), {}, parts_at),
            extras=extras,
        )

    def _pose(self, tokens: Tokens) -> dict[str, Tensor]:
        voters = tokens.features, tokens.summary, tokens.points, tokens.spread, tokens.normal
        heights = self.height(tokens.features).float()[..., 0]
        return {"up": self.up(*voters), "heading": self.heading(*voters), "heights": heights}

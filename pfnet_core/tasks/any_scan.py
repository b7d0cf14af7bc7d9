"""The task on any scan: complete it and name it, with or without a hint."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from pfnet_core import ops
from pfnet_core.datasets import Shape
from pfnet_core.evaluation.protocols import VIEW_PROTOCOLS
from pfnet_core.evaluation.scoring import evaluate_views
from pfnet_core.evaluation.views import make_view
from pfnet_core.models.any_scan.examples import Examples, simulate
from pfnet_core.models.any_scan.loss import loss_terms
from pfnet_core.models.any_scan.model import AnyScanModel
from pfnet_core.models.any_scan.network import AnyScan
from pfnet_core.models.loading import load_orienter
from pfnet_core.storage.previews import Preview
from pfnet_core.tasks import scan_validation
from pfnet_core.tasks.scan_batches import ScanBatchMaker
from pfnet_core.tasks.task import BatchMaker, Losses, Task, Track, Verdict

_PREVIEWED_MISSING = 1024


class ScanCompletion(Task[AnyScan, AnyScanModel, Examples]):
    def batch_maker(
        self, network: AnyScan, shapes: Sequence[Shape], device: torch.device
    ) -> BatchMaker[Examples]:
        simulation = partial(
            simulate,
            input_size=network.input_size,
            orienter=load_orienter(device=str(device)).network.eval(),
            augment=self.recipe.augment,
        )
        return ScanBatchMaker(shapes, simulation, device, enclosed=True)

    def losses(self, network: AnyScan, batch: Examples, epoch: int) -> Losses:
        prediction = network(batch.cloud, batch.hole, batch.bounds)
        with torch.autocast(batch.cloud.device.type, enabled=False):  # it measures small gaps
            return Losses(loss_terms(prediction, batch))

    def validate(self, model: AnyScanModel, shapes: Sequence[Shape]) -> Verdict:
        return scan_validation.validate(model.network, shapes, model.device)

    @torch.no_grad()
    def preview(self, model: AnyScanModel, shapes: Sequence[Shape]) -> Preview:
        """One look at each shape's `view`, since the pipeline would cost as much as many steps."""
        network, views = model.network.eval(), [make_view(shape, "view") for shape in shapes]
        scans = (torch.from_numpy(view.partial).float()[None] for view in views)
        clouds = torch.cat([ops.farthest_points(scan, network.input_size) for scan in scans])
        no_holes = torch.full((len(views), 3), torch.nan, device=model.device)
        prediction = network(clouds.to(model.device), no_holes)
        return Preview(
            list(clouds.numpy()),
            [view.missing[:_PREVIEWED_MISSING] for view in views],
            list(prediction.levels["fine"].cpu().numpy()),
        )

    def scores(self, model: AnyScanModel, shapes: Sequence[Shape], track: Track) -> dict[str, Any]:
        return {
            name: evaluate_views(model, track(shapes, f"Scoring under {name}"), name).summary
            for name in VIEW_PROTOCOLS
        }

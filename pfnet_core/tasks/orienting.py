"""The orienter's task: stand up depth views in any pose."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from pfnet_core.datasets import Shape
from pfnet_core.evaluation.views import View, make_view
from pfnet_core.geometry import Pose
from pfnet_core.models import MIN_POINTS
from pfnet_core.models.orienter.learning import Examples, loss_terms, simulate
from pfnet_core.models.orienter.model import Orienter
from pfnet_core.models.orienter.network import Orienting
from pfnet_core.storage.previews import Preview
from pfnet_core.tasks.scan_batches import ScanBatchMaker
from pfnet_core.tasks.task import BatchMaker, Losses, Task, Track, Verdict

_PREVIEWED = 1024


class Orientation(Task[Orienting, Orienter, Examples]):
    def batch_maker(
        self, network: Orienting, shapes: Sequence[Shape], device: torch.device
    ) -> BatchMaker[Examples]:
        simulation = partial(simulate, input_size=network.input_size, augment=self.recipe.augment)
        return ScanBatchMaker(shapes, simulation, device, enclosed=False)

    def losses(self, network: Orienting, batch: Examples, epoch: int) -> Losses:
        with torch.autocast(batch.cloud.device.type, enabled=False):  # it is too small to gain
            return Losses(loss_terms(network(batch.cloud, batch.cloud[:, 0]), batch))

    def validate(self, model: Orienter, shapes: Sequence[Shape]) -> Verdict:
        upright = _percent_upright(model, shapes)
        return Verdict(1 - upright / 100, {"val_up": upright})

    def preview(self, model: Orienter, shapes: Sequence[Shape]) -> Preview:
        """Each view as it was stood up, in the shape as it should stand."""
        posed = [_posed(model, shape) for shape in shapes]
        return Preview(
            partial=[pose.apply(view.partial[:_PREVIEWED]) for view, pose in posed],
            missing=[view.pose.apply(view.complete[:_PREVIEWED]) for view, _ in posed],
            generated=[view.partial[:0] for view, _ in posed],
        )

    def scores(self, model: Orienter, shapes: Sequence[Shape], track: Track) -> dict[str, Any]:
        return {"percent_upright": _percent_upright(model, track(shapes, "Standing views up"))}


def _posed(model: Orienter, shape: Shape) -> tuple[View, Pose]:
    view = make_view(shape, "view-any-pose")
    return view, model.orient(view.partial) if len(view.partial) >= MIN_POINTS else Pose()


def _percent_upright(model: Orienter, shapes: Iterable[Shape]) -> float:
    posed = (_posed(model, shape) for shape in shapes)
    return 100 * float(np.mean([view.is_upright(pose) for view, pose in posed]))

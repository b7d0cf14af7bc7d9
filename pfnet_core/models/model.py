"""A trained network, ready to complete a caller's points."""

from dataclasses import asdict
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Points, Pose, as_points, as_position
from pfnet_core.models.completion import Completion
from pfnet_core.models.network import Network
from pfnet_core.models.preparation import prepare_input
from pfnet_core.models.resampling import resample
from pfnet_core.storage.weights import WeightsInfo, to_half_precision, write_weights
from pfnet_core.taxonomy import find_category

FEWEST_POINTS = 64
MOST_GENERATED = 1_000_000


class Model:
    def __init__(self, name: str, network: Network, training: dict[str, Any] | None = None) -> None:
        self.name = name
        self.network = network
        self.training = training or {}
        """The data, recipe and steps behind the weights."""

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @property
    def wants_complete_frame(self) -> bool:
        """Whether it trained in the complete shape's frame, and so should be given `frame=`."""
        return self.network.config.frame_rule == "complete"

    @torch.inference_mode()
    def complete(
        self,
        points: ArrayLike,
        hole: ArrayLike | None = None,
        *,
        category: str | None = None,
        pose: Pose | None = None,
        count: int | None = None,
        frame: Frame | None = None,
        seed: int = 0,
    ) -> Completion:
        """Generate the region that `points` (N, 3) lack, in their coordinates.

        Args:
            points: 64 or more, in any unit and at any offset.
            hole: the rough centre of the missing region.
            category: a name such as "Chair", for models that use one.
            pose: the rotation into ShapeNet's axes, if the points are not Y-up and facing +X.
            count: how many points to return; by default, the last level's.
            frame: overrides the frame that `points` and `hole` imply.
            seed: for thinning a large cloud, and for adding points to reach `count`.
        """
        visible = _checked_cloud(points)
        position = None if hole is None else as_position(hole, "hole")
        category = None if category is None else find_category(category).name
        _check_options(count, pose, frame)
        if position is not None:
            frame = frame or Frame.around_hole(visible, position)
        elif frame is None or not self.wants_complete_frame:
            raise PFNetError("Say where points are missing, roughly, with hole=(x, y, z).")

        pose, rng = pose or Pose(), np.random.default_rng(seed)
        posed_frame = Frame(as_position(pose.apply(frame.centre)), frame.radius)
        posed_hole = pose.apply(position or frame.centre)
        given = prepare_input(
            pose.apply(visible), posed_hole, posed_frame, self.network.input_size, rng
        )
        prediction = self.network.eval()(
            given.cloud[None].to(self.device), given.hole[None].to(self.device)
        )

        def restore(batch: Tensor) -> Points:
            return frame.restore(pose.undo(batch[0].cpu().numpy()))

        levels = {name: restore(level) for name, level in prediction.levels.items()}
        *_, region = levels.values()
        if not np.isfinite(region).all():
            raise PFNetError(f"The weights of {self.name} give points that are not finite.")
        return Completion(
            points=frame.restore(resample(frame.normalise(region), count, rng))
            if count
            else region,
            levels=levels,
            parents={name: rows.cpu().numpy() for name, rows in prediction.parents.items()},
            seen=visible[given.rows],
            scales=tuple(map(restore, prediction.scales)),
            frame=frame,
            hole=position,
            category=category,
        )

    def save(
        self, path: str | Path, *, half: bool = False, scores: dict[str, Any] | None = None
    ) -> None:
        """Write one file that `load_model` opens."""
        arrays = {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}
        info = WeightsInfo(self.name, asdict(self.network.config), self.training, scores or {})
        write_weights(Path(path), to_half_precision(arrays) if half else arrays, info)


def _check_options(count: object, pose: object, frame: object) -> None:
    if count is not None and not (
        isinstance(count, Integral) and 1 <= int(count) <= MOST_GENERATED
    ):
        raise PFNetError(f"count must be an integer from 1 to {MOST_GENERATED:,}, not {count}.")
    for value, kind in ((pose, Pose), (frame, Frame)):
        if value is not None and not isinstance(value, kind):
            raise PFNetError(f"Expected a pfnet_core.{kind.__name__}, got {type(value).__name__}.")


def _checked_cloud(points: ArrayLike) -> Points:
    cloud = as_points(points)
    if len(cloud) < FEWEST_POINTS:
        raise PFNetError(f"Completion needs at least {FEWEST_POINTS} points, got {len(cloud)}.")
    if (cloud == cloud[0]).all():
        raise PFNetError("All the points are the same, so there is no shape to complete.")
    return cloud

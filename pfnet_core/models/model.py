"""A model, ready to complete a caller's points."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Indices, Points, Pose, Transform, as_position
from pfnet_core.models.completion import MAX_GENERATED, MIN_POINTS, Completion, Grid
from pfnet_core.models.loading import load_locator
from pfnet_core.models.locator.model import Locator
from pfnet_core.models.network import Labelling
from pfnet_core.models.preparation import checked_cloud, prepare_input, without_outliers
from pfnet_core.models.region import farthest_from, matching_count, resample
from pfnet_core.models.settling import settled
from pfnet_core.models.trained import Trained
from pfnet_core.ops.gridding import grid_positions
from pfnet_core.taxonomy import CATEGORIES, Category, find_category

_LABELLED_AT_ONCE = 16_384


class Model(Trained):
    @property
    def wants_complete_frame(self) -> bool:
        """Whether it trained in the complete shape's frame, and so should be given `frame=`."""
        return self.network.config.frame_rule == "complete"

    @property
    def segments(self) -> bool:
        return self.network.segments

    @cached_property
    def settles(self) -> bool:
        """Whether the last level's haze and specks are drawn in. Set it to choose."""
        return self.network.settles

    @cached_property
    def locator(self) -> Locator:
        """What estimates a hole that is not given: the bundled locator, until another is set."""
        return load_locator(device=str(self.device))

    @torch.inference_mode()
    def complete(
        self,
        points: ArrayLike,
        hole: ArrayLike | None = None,
        *,
        category: str | None = None,
        pose: Pose | None = None,
        count: int | Literal["match"] | None = None,
        frame: Frame | None = None,
        seed: int = 0,
    ) -> Completion:
        """Generate the region that `points` (N, 3) lack, in their coordinates.

        Args:
            points: 64 or more, in any unit and at any offset.
            hole: the rough centre of the missing region; by default, estimated.
            category: a name such as "Chair", which the parts then belong to; by default, predicted.
            pose: the rotation into ShapeNet's axes, if the points are not Y-up and facing +X.
            count: how many points to return, or "match" for the input's density; by default, 512.
            frame: overrides the frame that `points` and `hole` imply.
            seed: for thinning a large cloud, and for adding points to reach `count`.
        """
        cloud = checked_cloud(points)
        partial = without_outliers(cloud)
        position = None if hole is None else as_position(hole, "hole")
        chosen = None if category is None else find_category(category)
        _check_options(count, pose, frame)
        estimate = None
        if position is None and not (frame and self.wants_complete_frame):
            estimate = self.locator.locate(cloud, pose=pose, seed=seed)
            position = estimate.position
        frame = frame or Frame.around_hole(partial, np.array(position))
        transform, rng = Transform(frame, pose or Pose()), np.random.default_rng(seed)
        given = prepare_input(
            partial, position or frame.centre, transform, self.network.input_size, rng
        )
        prediction = self._predict(given)

        framed = {name: _first(level) for name, level in prediction.levels.items()}
        *_, last = framed
        framed[last] = self._finished(framed[last], given.cloud[: len(partial)])
        levels = {name: transform.restore(level) for name, level in framed.items()}
        region, rows = self._region(levels[last], partial, given.rows, count, rng)
        result = Completion(
            points=region,
            levels=levels,
            parents={name: above.cpu().numpy() for name, above in prediction.parents.items()},
            seen=partial[given.rows],
            scales=tuple(transform.restore(_first(scale)) for scale in prediction.scales),
            frame=frame,
            hole=position,
            estimate=estimate,
            grids={name: _place_grid(grid, transform) for name, grid in prediction.grids.items()},
            category=chosen.name if chosen else None,
        )
        if not (labelling := prediction.labelling):
            return result
        predicted = CATEGORIES[int(labelling.category[0].argmax())]
        chosen = chosen or predicted
        level_parts = {name: _likeliest(each, chosen) for name, each in labelling.levels.items()}
        return replace(
            result,
            category=chosen.name,
            predicted_category=predicted.name,
            parts=level_parts[last][rows],
            input_parts=self._label(cloud, transform, labelling, chosen),
            level_parts=level_parts,
        )

    def segment(
        self, points: ArrayLike, *, category: str | None = None, pose: Pose | None = None
    ) -> Indices:
        """(N,) part ids for a whole cloud (N, 3). The options are those of `complete`."""
        cloud = checked_cloud(points)
        if not self.segments:
            raise PFNetError(f"{self.name} does not segment.")
        # The networks only know shapes with a hole, so each half is labelled with one in the other.
        end = cloud[np.linalg.norm(cloud - cloud.mean(axis=0), axis=1).argmax()]
        order = np.argsort(np.linalg.norm(cloud - end, axis=1), kind="stable")
        cut, half = min(len(cloud) // 8, len(cloud) - MIN_POINTS), (len(cloud) + 1) // 2
        parts = np.empty(len(cloud), np.int64)
        for rows in (order, order[::-1]):
            hole = cloud[rows[: cut + 1]].mean(axis=0)
            result = self.complete(cloud[rows[cut:]], hole, category=category, pose=pose)
            parts[rows[-half:]], category = np.asarray(result.input_parts)[-half:], result.category
        return parts

    def _finished(self, level: Points, seen: Tensor) -> Points:
        if not np.isfinite(level).all():
            raise PFNetError(f"The weights of {self.name} give points that are not finite.")
        return settled(level, seen.double().numpy()) if self.settles else level

    def _region(
        self,
        level: Points,
        partial: Points,
        seen: Indices,
        count: int | Literal["match"] | None,
        rng: np.random.Generator,
    ) -> tuple[Points, Indices]:
        """The points to return, and the row of the last level that each comes from."""
        rows: Indices = np.arange(len(level))
        if self.network.regenerates_whole:
            rows = farthest_from(partial, level, count)
        if count == "match":
            count = matching_count(level[rows], partial[seen], len(partial))
        region, sources = resample(level[rows], count or len(rows), rng)
        return region, rows[sources]

    def _label(
        self, points: Points, transform: Transform, labelling: Labelling, category: Category
    ) -> Indices:
        slices = np.array_split(points, len(points) // _LABELLED_AT_ONCE + 1)
        framed = (torch.from_numpy(transform.normalise(each)).float()[None] for each in slices)
        logits = (labelling.at(each.to(self.device)) for each in framed)
        return np.concatenate([_likeliest(each, category) for each in logits])


def _first(batch: Tensor) -> NDArray[Any]:
    return batch[0].cpu().numpy()


def _likeliest(logits: Tensor, category: Category) -> Indices:
    own = category.parts
    return _first(logits[..., own.start : own.stop].argmax(dim=2)) + own.start


def _place_grid(weights: Tensor, transform: Transform) -> Grid:
    corners = torch.cat([torch.zeros(1, 3), torch.eye(3)])
    origin, *ends = transform.restore(grid_positions(corners, weights.shape[1]).numpy())
    return Grid(_first(weights), origin, np.array(ends) - origin)


def _check_options(count: object, pose: object, frame: object) -> None:
    if count not in (None, "match") and not (
        isinstance(count, Integral) and 1 <= int(count) <= MAX_GENERATED
    ):
        raise PFNetError(
            f'count must be "match" or an integer from 1 to {MAX_GENERATED:,}, not {count}.'
        )
    for value, kind in ((pose, Pose), (frame, Frame)):
        if value is not None and not isinstance(value, kind):
            raise PFNetError(f"Expected a pfnet_core.{kind.__name__}, got {type(value).__name__}.")

"""A network that fills one hole in an upright shape, around a caller's points."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Indices, Points, Pose, Transform, as_position
from pfnet_core.models.completion import (
    MIN_POINTS,
    USUAL_COUNT,
    Completion,
    Count,
    Grid,
    check_seed,
)
from pfnet_core.models.model import Model, check_options, first_of, likeliest_parts
from pfnet_core.models.preparation import checked_cloud, prepare_input, without_outliers
from pfnet_core.models.region import farthest_from, matching_count, resample
from pfnet_core.models.settling import settled
from pfnet_core.ops.gridding import grid_positions
from pfnet_core.taxonomy import CATEGORIES, find_category

_SPARSE, _DENSIFIED = 400, 768
"""The networks never trained on repeats, and do far better with points between neighbours."""


class HoleModel(Model):
    """Without `hole` it asks its locator, and without `pose` it takes the points as they stand."""

    @torch.inference_mode()
    def complete(
        self,
        points: ArrayLike,
        hole: ArrayLike | None = None,
        *,
        category: str | None = None,
        pose: Pose | None = None,
        count: Count = None,
        frame: Frame | None = None,
        seed: int = 0,
    ) -> Completion:
        cloud = checked_cloud(points)
        partial = without_outliers(cloud)
        position = None if hole is None else as_position(hole, "hole")
        chosen = None if category is None else find_category(category)
        check_options(count, pose, frame)
        check_seed(seed)
        estimate = None
        if position is None and not (frame and self.wants_complete_frame):
            estimate = self.locator.locate(cloud, pose=pose, seed=seed)
            position = estimate.position
        frame = frame or Frame.around_hole(partial, np.array(position))
        transform, rng = Transform(frame, pose or Pose()), np.random.default_rng(seed)
        dense, measured = partial, np.arange(len(partial))
        if len(partial) < _SPARSE and not self.wants_complete_frame:
            measured = np.argsort(np.linalg.norm(partial - frame.centre, axis=1))  # in any order
            dense, sources = resample(partial[measured], _DENSIFIED, rng)
            measured = measured[sources]
        given = prepare_input(
            dense, position or frame.centre, transform, self.network.input_size, rng
        )
        seen = partial[measured[given.rows]]
        prediction = self._predict(given)

        framed = {name: first_of(level) for name, level in prediction.levels.items()}
        *_, last = framed
        framed[last] = self._finished(framed[last], given.cloud[: len(dense)])
        levels = {name: transform.restore(level) for name, level in framed.items()}
        rows: Indices = np.arange(len(levels[last]))
        if prediction.new is not None:
            rows, count = np.flatnonzero(first_of(prediction.new)), count or USUAL_COUNT
        elif self.network.regenerates_whole:
            rows = farthest_from(partial, levels[last], count)
        matching = matching_count(levels[last][rows], seen, len(partial))
        wanted = matching if count == "match" else count or len(rows)
        region, sources = resample(levels[last][rows], wanted, rng)
        result = Completion(
            points=region,
            levels=levels,
            parents={name: above.cpu().numpy() for name, above in prediction.parents.items()},
            seen=seen,
            scales=tuple(transform.restore(first_of(scale)) for scale in prediction.scales),
            frame=frame,
            pose=transform.pose,
            matching_count=matching,
            hole=position,
            estimate=estimate,
            grids={name: _place_grid(grid, transform) for name, grid in prediction.grids.items()},
            category=chosen.name if chosen else None,
        )
        if not (labelling := prediction.labelling):
            return result
        predicted = CATEGORIES[int(labelling.category[0].argmax())]
        chosen = chosen or predicted
        level_parts = {
            name: likeliest_parts(each, chosen) for name, each in labelling.levels.items()
        }
        return replace(
            result,
            category=chosen.name,
            predicted_category=predicted.name,
            parts=level_parts[last][rows[sources]],
            input_parts=self._label(cloud, transform, labelling, chosen),
            level_parts=level_parts,
        )

    def segment(
        self, points: ArrayLike, *, category: str | None = None, pose: Pose | None = None
    ) -> Indices:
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
        self._check_finite(level)
        return settled(level, seen.double().numpy()) if self.settles else level


def _place_grid(weights: Tensor, transform: Transform) -> Grid:
    corners = torch.cat([torch.zeros(1, 3), torch.eye(3)])
    origin, *ends = transform.restore(grid_positions(corners, weights.shape[1]).numpy())
    return Grid(first_of(weights), origin, np.array(ends) - origin)

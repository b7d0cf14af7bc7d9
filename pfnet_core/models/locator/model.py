"""Estimating where points are missing, from the input points alone."""

from dataclasses import replace

import numpy as np
import scipy
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from pfnet_core.geometry import Frame, Points, Pose, Transform, as_position
from pfnet_core.models.completion import MAX_CANDIDATES, Candidate, HoleEstimate, check_seed
from pfnet_core.models.preparation import (
    NetworkInput,
    checked_cloud,
    prepare_input,
    without_outliers,
)
from pfnet_core.models.trained import Trained

_CLUSTER_RADIUS = 0.2
_MIN_CONFIDENCE = 0.03
_SIDES = torch.tensor([[1.0, 1.0, 1.0], [1.0, 1.0, -1.0]])


class Locator(Trained):
    @torch.inference_mode()
    def locate(self, points: ArrayLike, *, pose: Pose | None = None, seed: int = 0) -> HoleEstimate:
        """The likely centres of the region that `points` (N, 3) lack, in their coordinates."""
        check_seed(seed)
        partial = without_outliers(checked_cloud(points))
        transform, rng = (
            Transform(Frame.of_complete(partial), pose or Pose()),
            np.random.default_rng(seed),
        )
        size = self.network.input_size
        given = prepare_input(partial, transform.frame.centre, transform, size, rng)
        # Two opinions are a little more exact, and treat left and right alike.
        votes, weights = zip(*(self._votes(given, signs) for signs in _SIDES), strict=True)
        clusters = heaviest_clusters(np.concatenate(votes), np.concatenate(weights) / len(_SIDES))
        return HoleEstimate(
            tuple(
                Candidate(as_position(transform.restore(centre), "the locator's answer"), weight)
                for centre, weight in clusters
            )
        )

    def _votes(self, given: NetworkInput, signs: Tensor) -> tuple[Points, NDArray[np.floating]]:
        prediction = self._predict(replace(given, cloud=given.cloud * signs))
        votes, log_weights = prediction.levels["votes"], prediction.extras["log_weights"]
        return (votes[0].cpu() * signs).numpy(), log_weights[0].exp().cpu().numpy()


def heaviest_clusters(votes: Points, weights: NDArray[np.floating]) -> list[tuple[Points, float]]:
    """The centres and weights of clusters of `votes`, heaviest first. There is always one."""
    distances, clusters = scipy.spatial.distance.cdist(votes, votes), list[tuple[Points, float]]()
    while len(clusters) < MAX_CANDIDATES:
        peak = (np.exp(-2 * (distances / _CLUSTER_RADIUS) ** 2) @ weights).argmax()
        members = weights * (distances[peak] < _CLUSTER_RADIUS)
        if clusters and members.sum() < _MIN_CONFIDENCE:
            break
        clusters.append((members @ votes / members.sum(), min(float(members.sum()), 1.0)))
        weights = weights - members
    return sorted(clusters, key=lambda cluster: -cluster[1])

"""What every model that completes offers its callers."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Indices, Points, Pose, Transform
from pfnet_core.models.completion import Completion, Count, check_count
from pfnet_core.models.loading import load_locator
from pfnet_core.models.locator.model import Locator
from pfnet_core.models.network import Labelling
from pfnet_core.models.trained import Trained
from pfnet_core.taxonomy import Category

_LABELLED_AT_ONCE = 16_384


class Model(Trained, ABC):
    scored_count: int | None = None
    """How many points the hole protocols ask of it; by default, its own."""

    @property
    def wants_complete_frame(self) -> bool:
        """Whether it trained in the complete shape's frame, and so should be given `frame=`."""
        return self.network.config.frame_rule == "complete"

    @property
    def segments(self) -> bool:
        return self.network.segments

    @property
    def has_guesses(self) -> bool:
        """Whether each `seed` gives another guess at the shape, and not just other points on it."""
        return False

    @cached_property
    def settles(self) -> bool:
        """Whether the network's haze is drawn together into surfaces. Set it to choose."""
        return self.network.settles

    @cached_property
    def locator(self) -> Locator:
        """What estimates a hole for a model that needs one: the bundled one, until it is set."""
        return load_locator(device=str(self.device))

    @abstractmethod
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
        """Generate what `points` (N, 3) lack, in their coordinates.

        Args:
            points: 64 or more, in any unit and at any offset.
            hole: the rough centre of the missing region.
            category: a name such as "Chair", which the parts then belong to; by default, predicted.
            pose: the rotation into ShapeNet's axes: Y up, and facing +X.
            count: how many points to return, or "match" for the input's density.
            frame: overrides the frame that `points` and `hole` imply.
            seed: for thinning and spreading points. If it `has_guesses`, 0 gives the likeliest.
        """

    @abstractmethod
    def segment(
        self, points: ArrayLike, *, category: str | None = None, pose: Pose | None = None
    ) -> Indices:
        """(N,) part ids for a whole cloud (N, 3). The options are those of `complete`."""

    def _label(
        self, points: Points, transform: Transform, labelling: Labelling, category: Category
    ) -> Indices:
        slices = np.array_split(points, len(points) // _LABELLED_AT_ONCE + 1)
        framed = (torch.from_numpy(transform.normalise(each)).float()[None] for each in slices)
        logits = (labelling.at(each.to(self.device)) for each in framed)
        return np.concatenate([likeliest_parts(each, category) for each in logits])


def first_of(batch: Tensor) -> NDArray[Any]:
    return batch[0].cpu().numpy()


def likeliest_parts(logits: Tensor, category: Category) -> Indices:
    own = category.parts
    return first_of(logits[..., own.start : own.stop].argmax(dim=2)) + own.start


def check_options(count: object, pose: object, frame: object = None) -> None:
    check_count(count)
    for value, kind in ((pose, Pose), (frame, Frame)):
        if value is not None and not isinstance(value, kind):
            raise PFNetError(f"Expected a pfnet_core.{kind.__name__}, got {type(value).__name__}.")

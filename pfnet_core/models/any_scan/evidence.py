"""What speaks for and against a new point, and the confidence that follows."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import scipy

from pfnet_core.geometry import Indices
from pfnet_core.geometry.vectors import Mask, Values
from pfnet_core.models.any_scan import calibration
from pfnet_core.models.completion import Confidence


class Origin(IntEnum):
    NETWORK = 0
    MIRROR = 1
    PRIMITIVE = 2
    FOREIGN = 3
    """Another model."""


class Evidence(NamedTuple):
    """Of n points."""

    hinted: bool
    magnification: float
    """How much thicker than it is the network saw the object."""
    origin: Indices
    to_looks: Values
    """The mean distance at which the looks pass."""
    on_surface: Values
    """Their mean logit there."""
    unmeasured: Values
    to_scan: Values
    spacing: Values
    """Of the scan, where it is nearest."""
    to_images: Values
    """(mirrors, n)."""
    qualities: Values
    """(mirrors, 1)."""
    exposure: Values

    @property
    def confidence(self) -> Confidence:
        """The chance that each is on the true surface."""
        terms = (calibration.WEIGHTS[name] * each for name, each in self.features.items())
        return scipy.special.expit(sum(terms))

    @property
    def features(self) -> dict[str, Values]:
        """By the names of `calibration.WEIGHTS`."""
        ones, copied = np.ones(len(self.origin)), self.is_copied
        on_images = self.qualities * np.exp(-((self.to_images / 0.02) ** 2))
        beside = self.qualities * np.interp(self.to_images, (0.02, 0.04, 0.1, 0.14), (0, 1, 1, 0))
        disagreement = np.log(self.to_looks / 0.04 + 0.25)
        return {
            "one": ones,
            "hinted": ones * self.hinted,
            "magnification": ones * np.log(self.magnification),
            "foreign": ones * (self.origin == Origin.FOREIGN),
            "mirrored": ones * (self.origin == Origin.MIRROR),
            "primitive": ones * (self.origin == Origin.PRIMITIVE),
            "on_surface": self.on_surface,
            "unmeasured": self.unmeasured.clip(-4, 4),
            "disagreement": disagreement * ~copied,
            "copied_disagreement": disagreement * copied,
            "remoteness": np.log(self.to_scan / 0.04 + 0.25),
            "on_scan": np.exp(-((self.to_scan / 0.025) ** 2)),
            "on_image": on_images.max(axis=0, initial=0),
            "on_more_images": on_images.sum(axis=0) - on_images.max(axis=0, initial=0),
            "beside_image": beside.max(axis=0, initial=0),
            "exposure": self.exposure,
        }

    @property
    def is_copied(self) -> Mask:
        """Which follow from the measured points, and not from a network."""
        return np.isin(self.origin, (Origin.MIRROR, Origin.PRIMITIVE))

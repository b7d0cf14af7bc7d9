"""Random crops of a shape in its unit sphere, for training and for the `click` protocol."""

import numpy as np

from pfnet_core.datasets.shape import CLOUD_SIZE
from pfnet_core.geometry import PAPER_VIEWPOINTS, Crop, Points, Position, as_position

PAPER_COUNT = CLOUD_SIZE // 4
SMALLEST_SHARE, LARGEST_SHARE = 0.1, 0.5
SMALLEST_PART = 0.02
VIEWPOINT_DISTANCES = (1.0, 1.45)


def paper_crop(number: int) -> Crop:
    """512 points from one of the paper's five viewpoints, which take turns."""
    return Crop(PAPER_VIEWPOINTS[number % len(PAPER_VIEWPOINTS)], PAPER_COUNT)


def any_viewpoint(rng: np.random.Generator) -> Position:
    direction = rng.normal(size=3)
    return as_position(direction / np.linalg.norm(direction) * rng.uniform(*VIEWPOINT_DISTANCES))


def any_crop(
    cloud: Points,
    rng: np.random.Generator,
    shares: tuple[float, float] = (SMALLEST_SHARE, LARGEST_SHARE),
) -> Crop:
    """Between two `shares` of `cloud`: as often from a viewpoint as around a surface point."""
    position = any_viewpoint(rng) if rng.random() < 0.5 else cloud[rng.integers(len(cloud))]
    share = rng.uniform(*shares)
    return Crop(as_position(position), round(share * len(cloud)))

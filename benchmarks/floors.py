"""How often a floor is found, rightly and wrongly: python -m benchmarks.floors DATA."""

import numpy as np
import tyro

from pfnet_core.cleaning.repeats import distinct
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation.views import make_view
from pfnet_core.geometry import Points
from pfnet_core.surfaces.floors import find_layout

_FLOOR_POINTS, _FLOOR_REACH, _NOISE = 6000, 1.4, 0.003


def main(data: str, /, every: int = 4) -> None:
    """On each `every`th validation shape: alone, as one depth view, and standing on a floor."""
    dataset, rng = open_dataset(data), np.random.default_rng(0)
    held_out = [n for n, entry in enumerate(dataset.entries) if entry.split == "val"][::every]
    rows = []
    for shape in map(dataset.__getitem__, held_out):
        points = shape.in_unit_sphere()
        floor = rng.uniform(-_FLOOR_REACH, _FLOOR_REACH, (_FLOOR_POINTS, 3))
        floor[:, 1] = rng.normal(points[:, 1].min(), _NOISE, _FLOOR_POINTS)
        clouds = points, make_view(shape, "view-any-pose").partial, np.concatenate([points, floor])
        rows.append([_has_a_floor(each.astype(float)) for each in clouds])
    alone, viewed, standing = np.sum(rows, axis=0)
    print(f"Of {len(rows)}, a floor is found in {alone} alone, {viewed} views, {standing} on one.")


def _has_a_floor(points: Points) -> bool:
    return find_layout(points[distinct(points)]) is not None


if __name__ == "__main__":
    tyro.cli(main)

"""What complete objects get, in docs/results.md: python -m benchmarks.intact DATA [--every N].

DATA is a data set, or an NPZ file with `ID/complete` for each object.
"""

import numpy as np
import scipy
import tyro

from pfnet_core import Frame, NotAnObjectError, complete, load_model
from pfnet_core.datasets import Split, open_dataset
from pfnet_core.evaluation.metrics import IN_AIR
from pfnet_core.evaluation.scans import gaps
from pfnet_core.geometry import Points
from pfnet_core.models import SCAN_MODEL


def main(data: str, /, model: str = SCAN_MODEL, split: Split = "test", every: int = 1) -> None:
    """Turn every n-th object at random, and count those that get points, or a piece far off."""
    loaded, rng = load_model(model), np.random.default_rng(0)
    objects = _objects(data, split, every)
    added = far_off = refused = 0
    for points in objects:
        turn = scipy.spatial.transform.Rotation.random(None, rng)
        cloud = turn.apply(Frame.of_complete(points).normalise(points))
        try:
            new = complete(cloud, model=loaded).points
        except NotAnObjectError:
            refused += 1
            continue
        added += len(new) > 0
        far_off += bool((gaps(new, cloud) > IN_AIR).any())
    print(f"Of {len(objects)}: {added} get points, {far_off} far off; {refused} are refused.")


def _objects(data: str, split: Split, every: int) -> list[Points]:
    if data.endswith(".npz"):
        with np.load(data) as arrays:
            return [arrays[key] for key in arrays if key.endswith("/complete")][::every]
    dataset = open_dataset(data)
    return [shape.points for shape in dataset.read(dataset.indices(split)[::every])]


if __name__ == "__main__":
    tyro.cli(main)

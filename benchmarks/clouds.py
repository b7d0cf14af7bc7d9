"""What the benchmarks work on."""

from functools import cache

import numpy as np

from pfnet_core.datasets import SAMPLES, Shape, open_dataset
from pfnet_core.geometry import Points


@cache
def samples() -> list[Shape]:
    dataset = open_dataset(SAMPLES)
    return dataset.read(range(len(dataset)))


def chair() -> Shape:
    return next(shape for shape in samples() if shape.entry.id == "sample-dining-chair")


def scan_of(shape: Shape, count: int, seed: int = 0) -> Points:
    """Any number of distinct points near the shape's surface."""
    rng = np.random.default_rng(seed)
    return rng.choice(shape.in_unit_sphere(), count) + rng.normal(0, 0.01, (count, 3))

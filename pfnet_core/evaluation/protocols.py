"""The fixed crops that models are scored on."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from pfnet_core.datasets import Entry, Shape
from pfnet_core.datasets.crops import any_crop, paper_crop
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Points

Protocol = Literal["paper", "click"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)

_CLICK_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Case:
    """One question for a model, in the complete shape's unit sphere."""

    entry: Entry
    visible: Points
    removed: Points
    hole: Points
    """(3,): what the model is told."""


def make_cases(shapes: Iterable[Shape], protocol: Protocol) -> Iterator[Case]:
    """One case a shape. `shapes` are a split in a data set's order, by category and id."""
    if protocol not in PROTOCOLS:
        raise PFNetError(f"The protocols are {' and '.join(PROTOCOLS)}, not {protocol!r}.")
    numbers: Counter[str] = Counter()
    for shape in shapes:
        cloud = shape.draw()
        if protocol == "paper":
            visible, removed = paper_crop(numbers[shape.entry.category]).split(cloud)
            # All that the paper's frame reveals: the centroids of the two pieces cancel.
            hole = -3 * visible.mean(axis=0)
        else:
            rng = np.random.default_rng([shape.entry.seed, 1])
            visible, removed = any_crop(cloud, rng).split(cloud)
            hole = removed.mean(axis=0) + rng.normal(0, _CLICK_NOISE, 3)
        numbers[shape.entry.category] += 1
        yield Case(shape.entry, visible, removed, hole)

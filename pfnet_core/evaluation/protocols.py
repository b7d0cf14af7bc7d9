"""The protocols that models are scored under, and the fixed crops of those with a hole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np

from pfnet_core.datasets import Entry, Shape
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Crop, Indices, Points
from pfnet_core.sensors.crops import PAPER_COUNT, any_crop, any_viewpoint, paper_crop

if TYPE_CHECKING:
    from typing_extensions import TypeIs

HoleProtocol = Literal["paper", "click", "rough", "blind"]
ViewProtocol = Literal["view", "view-any-pose"]
PairProtocol = Literal["stored", "corners", "corners-simple", "corners-moderate", "corners-hard"]
Protocol = Literal[HoleProtocol, ViewProtocol, PairProtocol]
HOLE_PROTOCOLS: tuple[HoleProtocol, ...] = get_args(HoleProtocol)
VIEW_PROTOCOLS: tuple[ViewProtocol, ...] = get_args(ViewProtocol)
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)
TOLD_PROTOCOLS: tuple[HoleProtocol, ...] = ("paper", "click")
"""Those that choose and describe weights. They give `hole`, so the locator plays no part."""

_CLICK_NOISE = _ROUGH_MISS = 0.1


@dataclass(frozen=True, eq=False)
class Case:
    """One question for a model, in the complete shape's unit sphere."""

    entry: Entry
    crop: Crop
    partial: Points
    missing: Points
    hole: Points | None
    """(3,): what the model is told."""
    partial_parts: Indices
    missing_parts: Indices

    @property
    def complete(self) -> Points:
        return np.concatenate([self.partial, self.missing])


def is_pair(protocol: Protocol) -> "TypeIs[PairProtocol]":
    return protocol in get_args(PairProtocol)


def is_view(protocol: Protocol) -> "TypeIs[ViewProtocol]":
    return protocol in VIEW_PROTOCOLS


def make_cases(shapes: Iterable[Shape], protocol: HoleProtocol) -> Iterator[Case]:
    """One case a shape. `shapes` are a split in a data set's order, by category and id."""
    if protocol not in HOLE_PROTOCOLS:
        known = ", ".join(HOLE_PROTOCOLS)
        raise PFNetError(f"The protocols with a hole are {known}, not {protocol!r}.")
    numbers: Counter[str] = Counter()
    for shape in shapes:
        yield make_case(shape, protocol, numbers[shape.entry.category])
        numbers[shape.entry.category] += 1


def make_case(shape: Shape, protocol: HoleProtocol, number: int) -> Case:
    """`number` is the shape's place among those of its category and split."""
    complete, rng = shape.drawn(), np.random.default_rng([shape.entry.seed, 1])
    if protocol == "paper":
        crop = paper_crop(number)
    elif protocol == "click":
        crop = any_crop(complete.points, rng)
    else:
        crop = Crop(any_viewpoint(rng), PAPER_COUNT)
    gone = crop.removes(complete.points)
    partial, missing = complete.points[~gone], complete.points[gone]
    noise = rng.normal(0, _CLICK_NOISE, 3)
    holes = {
        # All that the paper's frame reveals: the centroids of the two pieces cancel.
        "paper": -3 * partial.mean(axis=0),
        "click": missing.mean(axis=0) + noise,
        "rough": missing.mean(axis=0) + _ROUGH_MISS * noise / np.linalg.norm(noise),
        "blind": None,
    }
    parts = complete.parts[~gone], complete.parts[gone]
    return Case(shape.entry, crop, partial, missing, holes[protocol], *parts)

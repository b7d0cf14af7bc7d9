"""Which shapes a run learns from and how often, and which judge it. Needs no torch."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfnet_core.datasets import SAMPLES, Dataset, Shape
from pfnet_core.errors import PFNetError
from pfnet_core.models.recipe import Recipe

_MAX_OF_A_CATEGORY = 32
"""Scores weigh categories equally, so more of the large ones would cost time and add little."""
_SAMPLES_PER_HELD_OUT = 5


class Selection(NamedTuple):
    train: list[int]
    val: list[int]


def select(datasets: Sequence[Dataset], categories: Sequence[str]) -> list[Selection]:
    """Each data set's shapes of `categories`, or all of them if there are none."""
    fingerprints = [dataset.fingerprint for dataset in datasets]
    for number, dataset in enumerate(datasets):
        if not dataset.has_truth:
            raise PFNetError(f"{dataset.name} has no complete shapes to learn from.")
        if dataset.fingerprint in fingerprints[:number]:
            raise PFNetError(
                f"The data in {dataset.source} is given twice: give it once, with a larger share."
            )
    present = {
        entry.category.lower(): entry.category for each in datasets for entry in each.entries
    }
    for name in categories:
        if name.lower() not in present:
            data, known = " + ".join(each.name for each in datasets), ", ".join(present.values())
            raise PFNetError(f"{data} has no category {name!r}; it has {known}.")
    wanted = {name.lower() for name in categories} or set(present)
    return [_select(dataset, wanted) for dataset in datasets]


def shares_of(sizes: Sequence[int], recipe: Recipe) -> NDArray[np.float64]:
    """The share of the examples that each data set gives, from their numbers of shapes."""
    shares = np.array(recipe.data_shares or np.sqrt(sizes), float)
    return shares / shares.sum()


def chances_of(sets: Sequence[Sequence[Shape]], recipe: Recipe) -> NDArray[np.float64]:
    """For the shapes of all `sets`, end to end, the chance that an example is made of each."""
    chances = []
    for shapes, share in zip(sets, shares_of(list(map(len, sets)), recipe), strict=True):
        counts = Counter(shape.entry.category for shape in shapes)
        sizes = np.array([counts[shape.entry.category] for shape in shapes])
        weights = sizes**-0.5 if recipe.balance_categories else np.ones(len(shapes))
        chances.append(share * weights / weights.sum())
    return np.concatenate(chances)


def _select(dataset: Dataset, wanted: set[str]) -> Selection:
    def among_wanted(rows: Sequence[int]) -> list[int]:
        return [row for row in rows if dataset.entries[row].category.lower() in wanted]

    if dataset.source == SAMPLES:  # they have no splits of their own
        rows = among_wanted(range(len(dataset)))
        val = rows[::_SAMPLES_PER_HELD_OUT]
        train = [row for row in rows if row not in val]
    else:
        train, val = among_wanted(dataset.indices("train")), among_wanted(dataset.indices("val"))
    if not val and len(train) > 1:  # the data set's own are all of other categories
        val = [train.pop()]
    if not (train and val):
        raise PFNetError(
            f"{dataset.name} has too few shapes of those categories to train and validate on: "
            "add more."
        )
    by_category = defaultdict(list)
    for row in val:
        by_category[dataset.entries[row].category].append(row)
    return Selection(
        train, [row for rows in by_category.values() for row in rows[:_MAX_OF_A_CATEGORY]]
    )

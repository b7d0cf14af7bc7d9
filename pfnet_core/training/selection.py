"""Which shapes of a data set a run learns from, and which judge it. Needs no torch."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pfnet_core.datasets import SAMPLES, Dataset
from pfnet_core.errors import PFNetError

_MAX_OF_A_CATEGORY = 32
"""Scores weigh categories equally, so more of the large ones would cost time and add little."""
_SAMPLES_PER_HELD_OUT = 5


class Selection(NamedTuple):
    train: list[int]
    val: list[int]


def select(dataset: Dataset, categories: Sequence[str]) -> Selection:
    """Of `categories`, or of all if there are none."""
    present = {entry.category.lower(): entry.category for entry in dataset.entries}
    for name in categories:
        if name.lower() not in present:
            known = ", ".join(present.values())
            raise PFNetError(f"{dataset.name} has no category {name!r}; it has {known}.")
    wanted = {name.lower() for name in categories} or set(present)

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
        raise PFNetError("Those categories have too few shapes to train and validate on: add more.")
    by_category = defaultdict(list)
    for row in val:
        by_category[dataset.entries[row].category].append(row)
    return Selection(
        train, [row for rows in by_category.values() for row in rows[:_MAX_OF_A_CATEGORY]]
    )

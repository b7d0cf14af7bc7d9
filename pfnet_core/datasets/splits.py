"""Splits for data that comes with none, or with too few."""

import hashlib
from collections.abc import Iterable, Sequence

from pfnet_core.datasets.shape import Split

SPLIT_FOLDERS: dict[str, Split] = {
    "train": "train",
    "val": "val",
    "validation": "val",
    "test": "test",
}


def split_named(folders: Iterable[str]) -> Split | None:
    return next(filter(None, (SPLIT_FOLDERS.get(each.lower()) for each in folders)), None)


def assign_splits(
    ids: Sequence[str], given: Sequence[Split | None], held_out: float = 0.1
) -> list[Split]:
    """Each object's split. `held_out` is the share of validation, and again of test.

    A given split stands, but for the validation that training needs where none is given.
    """
    lots = list(map(lot_of, ids))
    lacks_val = "val" not in given
    may_become: dict[Split, list[bool]] = {
        "val": [each is None or (each == "train" and lacks_val) for each in given],
        "test": [each is None for each in given],
    }
    splits: list[Split] = [each or "train" for each in given]
    for index, lot in enumerate(lots):
        if lot < held_out and may_become["val"][index]:
            splits[index] = "val"
        elif lot > 1 - held_out and may_become["test"][index]:
            splits[index] = "test"
    # In a small folder the lots can leave a split empty. It takes the object that came nearest.
    for (split, allowed), nearest in zip(may_become.items(), (min, max), strict=True):
        training = [index for index, each in enumerate(splits) if each == "train"]
        movable = [index for index in training if allowed[index]]
        if split not in splits and movable and len({lots[index] for index in training}) > 1:
            drawn = nearest(lots[index] for index in movable)
            for index in movable:
                splits[index] = split if lots[index] == drawn else "train"
    return splits


def lot_of(id_: str) -> float:
    """From 0 to 1, by the name alone, so that adding or moving files moves no other."""
    return int.from_bytes(hashlib.sha256(id_.lower().encode()).digest()[:4]) / 2**32

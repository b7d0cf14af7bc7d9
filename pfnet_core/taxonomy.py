"""ShapeNet-Part's 16 categories and 50 parts."""

from dataclasses import dataclass
from itertools import accumulate

from pfnet_core.errors import PFNetError


@dataclass(frozen=True)
class Category:
    name: str
    synset: str
    parts: range
    """The global ids of its parts."""


_TABLE = (
    ("Airplane", "02691156", ("body", "wing", "tail", "engine")),
    ("Bag", "02773838", ("handle", "body")),
    ("Cap", "02954340", ("crown", "peak")),
    ("Car", "02958343", ("roof", "hood", "wheel", "body")),
    ("Chair", "03001627", ("back", "seat", "leg", "arm")),
    ("Earphone", "03261776", ("earpiece", "headband", "other")),
    ("Guitar", "03467517", ("head", "neck", "body")),
    ("Knife", "03624134", ("blade", "handle")),
    ("Lamp", "03636649", ("base", "shade", "canopy", "tube")),
    ("Laptop", "03642806", ("keyboard", "screen")),
    ("Motorbike", "03790512", ("tank", "seat", "wheel", "handlebar", "light", "frame")),
    ("Mug", "03797390", ("handle", "body")),
    ("Pistol", "03948459", ("barrel", "grip", "trigger")),
    ("Rocket", "04099429", ("body", "fin", "nose")),
    ("Skateboard", "04225987", ("wheel", "deck", "truck")),
    ("Table", "04379243", ("top", "leg", "drawer")),
)

PART_NAMES = tuple(part for _, _, parts in _TABLE for part in parts)
"""The name of each global part id, 0 to 49."""

CATEGORIES = tuple(
    Category(name, synset, range(end - len(parts), end))
    for (name, synset, parts), end in zip(
        _TABLE, accumulate(len(parts) for _, _, parts in _TABLE), strict=True
    )
)

CATEGORY_OF_PART = tuple(row for row, category in enumerate(CATEGORIES) for _ in category.parts)
"""For each global part id, its category's place in `CATEGORIES`."""

UNLABELLED = 255
"""Stands for a part or a category that the data does not give."""


def category_number(name: str) -> int:
    """A category's place in `CATEGORIES`, or `UNLABELLED` for a name from elsewhere."""
    names = [category.name for category in CATEGORIES]
    return names.index(name) if name in names else UNLABELLED


def known_category(name: str) -> str | None:
    """`name` if the models know it, as they may not know the folders of a user's own data."""
    return None if category_number(name) == UNLABELLED else name


def find_category(name: str) -> Category:
    """The category with this name, in any case, or with this synset number."""
    for category in CATEGORIES:
        if name.lower() in (category.name.lower(), category.synset):
            return category
    known = ", ".join(category.name for category in CATEGORIES)
    raise PFNetError(f"There is no category {name!r}; the categories are {known}.")

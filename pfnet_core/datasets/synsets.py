"""ShapeNetCore's 55 categories, which the benchmarks file under WordNet's synset numbers."""

from pfnet_core.taxonomy import CATEGORIES

NAMES = {category.synset: category.name for category in CATEGORIES} | {
    "02747177": "Trash bin",
    "02801938": "Basket",
    "02808440": "Bathtub",
    "02818832": "Bed",
    "02828884": "Bench",
    "02843684": "Birdhouse",
    "02871439": "Bookshelf",
    "02876657": "Bottle",
    "02880940": "Bowl",
    "02924116": "Bus",
    "02933112": "Cabinet",
    "02942699": "Camera",
    "02946921": "Can",
    "02992529": "Cellphone",
    "03046257": "Clock",
    "03085013": "Keyboard",
    "03207941": "Dishwasher",
    "03211117": "Display",
    "03325088": "Faucet",
    "03337140": "File cabinet",
    "03513137": "Helmet",
    "03593526": "Jar",
    "03691459": "Loudspeaker",
    "03710193": "Mailbox",
    "03759954": "Microphone",
    "03761084": "Microwave",
    "03928116": "Piano",
    "03938244": "Pillow",
    "03991062": "Flowerpot",
    "04004475": "Printer",
    "04074963": "Remote",
    "04090263": "Rifle",
    "04256520": "Sofa",
    "04330267": "Stove",
    "04401088": "Telephone",
    "04460130": "Tower",
    "04468005": "Train",
    "04530566": "Watercraft",
    "04554684": "Washer",
}
SYNSETS = {name: synset for synset, name in NAMES.items()}
_BY_SPELLING = NAMES | {name.lower() + end: name for name in SYNSETS for end in ("", "s")}


def category_named(label: str) -> str:
    """The category that a folder's name stands for. Any other name is a category of its own."""
    return _BY_SPELLING.get(label.lower().replace("_", " "), label)

"""Collections of complete shapes."""

from pfnet_core.datasets.cache import BUILT_IN, SAMPLES, SOLIDS, open_dataset
from pfnet_core.datasets.dataset import Dataset
from pfnet_core.datasets.shape import CLOUD_SIZE, SPLITS, Entry, Shape, Split
from pfnet_core.datasets.shapenet import SHAPENET

__all__ = [
    "BUILT_IN",
    "CLOUD_SIZE",
    "SAMPLES",
    "SHAPENET",
    "SOLIDS",
    "SPLITS",
    "Dataset",
    "Entry",
    "Shape",
    "Split",
    "open_dataset",
]

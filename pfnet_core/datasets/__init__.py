"""Collections of complete shapes."""

from pfnet_core.datasets.cache import SAMPLES, open_dataset
from pfnet_core.datasets.dataset import Dataset
from pfnet_core.datasets.shape import CLOUD_SIZE, SPLITS, Entry, Shape, Split
from pfnet_core.datasets.shapenet import SHAPENET

__all__ = [
    "CLOUD_SIZE",
    "SAMPLES",
    "SHAPENET",
    "SPLITS",
    "Dataset",
    "Entry",
    "Shape",
    "Split",
    "open_dataset",
]

"""Collections of complete shapes, and perhaps of partial ones."""

from pfnet_core.datasets.benchmarks import Benchmark
from pfnet_core.datasets.cache import BUILT_IN, EDITION, SAMPLES, open_dataset
from pfnet_core.datasets.dataset import Dataset, Subset
from pfnet_core.datasets.shape import CLOUD_SIZE, SPLITS, Entry, Shape, Split
from pfnet_core.datasets.shapenet import SHAPENET

__all__ = [
    "BUILT_IN",
    "CLOUD_SIZE",
    "EDITION",
    "SAMPLES",
    "SHAPENET",
    "SPLITS",
    "Benchmark",
    "Dataset",
    "Entry",
    "Shape",
    "Split",
    "Subset",
    "open_dataset",
]

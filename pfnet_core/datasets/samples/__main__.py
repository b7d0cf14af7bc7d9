"""Rewrite the bundled file: `python -m pfnet_core.datasets.samples`."""

from pfnet_core.datasets.dataset import write_dataset
from pfnet_core.datasets.samples import build_samples
from pfnet_core.storage.assets import SAMPLES_FILE

if __name__ == "__main__":
    write_dataset(SAMPLES_FILE, "Sample shapes", build_samples())

"""The data processes' jobs. Imports no Qt."""

from functools import lru_cache
from pathlib import Path

from pfnet_core.datasets import Dataset, Shape, open_dataset
from workbench.processes.child import report_progress


def open_with_progress(path: str) -> Dataset:
    def report(done: int, total: int) -> None:
        if done % max(1, total // 200) == 0:
            report_progress(done / total)

    return open_dataset(path, report)


def read_shape(file: Path, index: int) -> Shape:
    return _dataset(file)[index]


_dataset = lru_cache(maxsize=1)(Dataset)

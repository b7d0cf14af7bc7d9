"""A data set's shape as a protocol asks about it, and the methods that answer."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pfnet_core import Frame
from pfnet_core.datasets import Dataset, open_dataset
from pfnet_core.evaluation.methods import FolderMethod
from pfnet_core.evaluation.protocols import Protocol
from pfnet_core.evaluation.suite import Key, Question, Suite
from workbench.state.document import ShapeName
from workbench.state.result import ModelChoice


@dataclass(frozen=True, eq=False)
class Asked:
    suite: Suite
    key: Key
    question: Question

    @property
    def frame(self) -> Frame:
        """The complete shape's, in which the window shows it. Only stored pairs have another."""
        truth = self.question.complete
        return (
            Frame.of_complete(truth)
            if self.suite.protocol == "stored" and truth is not None
            else Frame()
        )


@lru_cache(maxsize=1)
def dataset_of(data: str, converted: str) -> Dataset:
    return Dataset(Path(converted), data) if converted else open_dataset(data)


@lru_cache(maxsize=8)
def asked(name: ShapeName, protocol: Protocol) -> Asked:
    dataset = dataset_of(name.data, name.converted)
    index = name.index_in(dataset)
    suite = _suite(dataset, protocol, dataset.entries[index].split)
    keys = suite.keys_of(index)
    key = next((each for each in keys if each.view == name.variant), keys[0])
    return Asked(suite, key, suite.question(key))


@lru_cache(maxsize=8)
def results_in(folder: ModelChoice, suite: Suite) -> FolderMethod:
    return FolderMethod(folder.source, Path(folder.source), suite)


_suite = lru_cache(maxsize=8)(Suite)

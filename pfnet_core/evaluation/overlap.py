"""Whether a model has trained on the objects that it is scored on."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pfnet_core.datasets import SAMPLES, Benchmark, Dataset, Subset

_FROM_SHAPENET = [each for each in Benchmark if each.is_from_shapenet]
_DISJOINT = Benchmark.SHAPENET_34, Benchmark.UNSEEN_21


def trained_on(training: dict[str, Any], dataset: Dataset) -> bool:
    """By the data's fingerprint; or by its name, which outlives added files and other copies."""
    prints = (str(stage.get("data_fingerprint")) for stage in _stages(training))
    return any(dataset.fingerprint in each for each in prints) or dataset.name in _names(training)


def default_split(dataset: Dataset, trainings: Iterable[dict[str, Any]]) -> Subset:
    """A folder of pairs without split folders is a test set, until a model has trained on it."""
    is_split = dataset.has_own_splits or any(trained_on(each, dataset) for each in trainings)
    return "test" if is_split else "all"


def overlap_note(
    name: str, training: dict[str, Any], dataset: Dataset, split: Subset
) -> str | None:
    # The samples all count as test shapes.
    if (split in ("train", "all") or dataset.source == SAMPLES) and trained_on(training, dataset):
        return f"{name} has trained on some of the shapes that are scored."
    if dataset.benchmark not in _FROM_SHAPENET:
        return None
    others = [
        each
        for each in _FROM_SHAPENET
        if each in _names(training)
        and each != dataset.benchmark
        and (each, dataset.benchmark) != _DISJOINT
    ]
    if not others:
        return None
    return (
        f"{name} has trained on {' and '.join(others)}, where ShapeNet is split differently: "
        f"it has seen some of {dataset.name}'s {'' if split == 'all' else f'{split} '}objects."
    )


def _stages(training: Any) -> Iterator[dict[str, Any]]:
    while isinstance(training, dict):
        yield training
        training = training.get("started_from")


def _names(training: dict[str, Any]) -> list[str]:
    texts = (str(stage.get("data", "")) for stage in _stages(training))
    return [name for text in texts for name in re.split(r" \+ |, ", text)]

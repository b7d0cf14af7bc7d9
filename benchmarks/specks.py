"""The figures on specks in docs/results.md: python -m benchmarks.specks DATA."""

import numpy as np
import scipy
import tyro

from pfnet_core import load_model
from pfnet_core.datasets import Split, open_dataset
from pfnet_core.evaluation.protocols import HoleProtocol, make_cases
from pfnet_core.evaluation.scoring import answer
from pfnet_core.geometry import Points
from pfnet_core.models import DEFAULT_MODEL

_CLEAR, _MAX_POINTS = 0.08, 11


def main(
    data: str,
    /,
    model: str = DEFAULT_MODEL,
    split: Split = "test",
    protocol: HoleProtocol = "paper",
) -> None:
    """Count the shapes with a speck: a few new points, with no other point near them."""
    dataset, loaded = open_dataset(data), load_model(model)
    cases = list(make_cases(dataset.read(dataset.indices(split)), protocol))
    counts = {"removed": sum(_has_speck(case.missing, case.partial) for case in cases)}
    for name in ("raw", "settled"):
        loaded.settles = name == "settled"
        counts[name] = sum(_has_speck(answer(loaded, case).points, case.partial) for case in cases)
    for name, count in counts.items():
        print(f"{name}: {count} of {len(cases)} shapes, {count / len(cases):.1%}")


def _has_speck(region: Points, partial: Points) -> bool:
    tree = scipy.spatial.KDTree(np.concatenate([partial, np.unique(region, axis=0)]))
    links = tree.sparse_distance_matrix(tree, _CLEAR, output_type="coo_matrix")
    _, groups = scipy.sparse.csgraph.connected_components(links, directed=False)
    apart = np.setdiff1d(groups[len(partial) :], groups[: len(partial)])
    return bool((np.bincount(groups)[apart] <= _MAX_POINTS).any())


if __name__ == "__main__":
    tyro.cli(main)

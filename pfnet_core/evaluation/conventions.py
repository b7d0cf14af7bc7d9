"""How each benchmark scores a whole output, as its reference code does."""

from dataclasses import dataclass, field, replace

from pfnet_core.datasets import Benchmark, Dataset
from pfnet_core.evaluation.protocols import PairProtocol, Protocol
from pfnet_core.evaluation.published import HEADLINES


@dataclass(frozen=True)
class Convention:
    headline: str
    """The measure that methods are ranked by."""
    l2_factor: int = 1000
    in_unit_sphere: bool = True
    """Whether distances are in the complete shape's radius, and not in the files' unit."""
    ignores_zeros: bool = False
    """Whether Chamfer distances skip the points that PoinTr's code takes for padding."""
    weighs_categories: bool = True
    """Whether the mean is of the categories' means, and not of all inputs."""
    test_inputs: int | None = None
    """How many the whole test split has."""
    published: dict[str, float] = field(default_factory=dict)
    """The headline, by method."""


_CORNERS = Convention("CD-L2", ignores_zeros=True)
_CUTS = 8 * 3
_OWN: dict[Benchmark | None, Convention] = {
    Benchmark.PCN: Convention(
        "CD-L1",
        in_unit_sphere=False,
        ignores_zeros=True,
        test_inputs=1200,
        published=HEADLINES[Benchmark.PCN],
    ),
    Benchmark.SHAPENET_55: replace(
        _CORNERS, test_inputs=_CUTS * 10_518, published=HEADLINES[Benchmark.SHAPENET_55]
    ),
    Benchmark.SHAPENET_34: replace(_CORNERS, test_inputs=_CUTS * 3400),
    Benchmark.UNSEEN_21: replace(_CORNERS, test_inputs=_CUTS * 2305),
    Benchmark.MVP: Convention(
        "CD-L2",
        10_000,
        in_unit_sphere=False,
        weighs_categories=False,
        test_inputs=41_600,
    ),
    Benchmark.KITTI: Convention(
        "MMD",
        in_unit_sphere=False,
        ignores_zeros=True,
        test_inputs=2401,
        published=HEADLINES[Benchmark.KITTI],
    ),
}


def own_protocol(dataset: Dataset) -> Protocol:
    """The one that the field reports on this data set."""
    if dataset.has_partials:
        return "stored"
    return "corners" if dataset.benchmark in _OWN else "paper"


def convention_of(dataset: Dataset, protocol: PairProtocol) -> Convention:
    if protocol == own_protocol(dataset) and dataset.benchmark in _OWN:
        return _OWN[dataset.benchmark]
    return Convention("CD-L1") if protocol == "stored" else _CORNERS

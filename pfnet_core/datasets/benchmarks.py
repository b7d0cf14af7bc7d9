"""The published data sets that are known by their layout."""

from enum import StrEnum
from pathlib import Path


class Benchmark(StrEnum):
    SHAPENET_PART = "ShapeNet-Part"
    PCN = "PCN"
    SHAPENET_55 = "ShapeNet-55"
    SHAPENET_34 = "ShapeNet-34"
    UNSEEN_21 = "ShapeNet-Unseen21"
    MVP = "MVP"
    KITTI = "KITTI"
    MODELNET = "ModelNet"

    @property
    def is_from_shapenet(self) -> bool:
        return self not in (Benchmark.KITTI, Benchmark.MODELNET)


def own_name(folder: Path) -> str:
    """Never a benchmark's, since tables and weights know those by their names."""
    return f"{folder.name} (own shapes)" if folder.name in list(Benchmark) else folder.name

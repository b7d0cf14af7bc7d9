"""Data sets that are too large to convert, or whose coordinates count: they are read in place."""

import os
from pathlib import Path
from types import ModuleType

from pfnet_core.datasets.layouts import kitti, modelnet, mvp, shapenet55
from pfnet_core.datasets.layouts.listing import Listing
from pfnet_core.datasets.layouts.pairs import has_pcn_folders, is_pcn_split, list_pairs
from pfnet_core.errors import PFNetError

__all__ = ["Listing", "benchmark_folder", "list_benchmark", "list_pairs"]


def benchmark_folder(path: Path) -> Path:
    """`path`, or the one benchmark inside it that unzipping made."""
    if is_pcn_split(path):
        raise PFNetError(f"{path} is one split of PCN: give the folder that holds it.")
    if not path.is_dir() or _is_benchmark(path):
        return path
    inner = [each for each in path.glob("[!._]*") if each.is_dir() and os.access(each, os.R_OK)]
    found = sorted(filter(_is_benchmark, inner))
    if found and len(inner) > 1:
        names = ", ".join(each.name for each in found)
        raise PFNetError(f"{path} holds several data sets ({names} among them): choose one.")
    return found[0] if found else path


def list_benchmark(path: Path) -> Listing | None:
    """Any but PCN, which `list_pairs` finds."""
    layout = _layout_at(path)
    return layout.list_at(path) if layout else None


def _layout_at(path: Path) -> ModuleType | None:
    return next((each for each in (shapenet55, mvp, kitti, modelnet) if each.is_at(path)), None)


def _is_benchmark(path: Path) -> bool:
    return has_pcn_folders(path) or _layout_at(path) is not None

"""Weights files: safetensors that say what they hold and how it was trained."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pfnet_core.errors import PFNetError
from pfnet_core.storage.atomic import replacing
from pfnet_core.storage.records import from_json, to_json

FORMAT_VERSION = 1
_METADATA_KEY = "pfnet_workbench"

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class WeightsInfo:
    model: str
    """The registered model, which says what class to build."""
    config: dict[str, Any]
    """That class's config, with its frame rule."""
    training: dict[str, Any] = field(default_factory=dict)
    """The data, recipe and steps behind the weights. It holds no paths, as weights get shared."""
    scores: dict[str, Any] = field(default_factory=dict)
    """By protocol, the mean errors on the test split, where they were measured."""


def write_weights(path: Path, arrays: Arrays, info: WeightsInfo) -> None:
    header = to_json(info, FORMAT_VERSION)
    with replacing(path) as temporary:
        temporary.write_bytes(save(dict(arrays), metadata={_METADATA_KEY: header}))


def read_info(path: Path) -> WeightsInfo:
    with _opened(path) as file:
        header = (file.metadata() or {}).get(_METADATA_KEY)
    if header is None:
        raise PFNetError(f"{path} holds another program's weights, not PF-Net Workbench's.")
    return from_json(WeightsInfo, header, path, FORMAT_VERSION)


def read_arrays(path: Path) -> Arrays:
    with _opened(path) as file:
        return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118


def to_half_precision(arrays: Arrays) -> Arrays:
    """Matrices as float16. Vectors stay: they are tiny, and variances can underflow."""
    return {
        name: array.astype(np.float16) if array.ndim > 1 else array
        for name, array in arrays.items()
    }


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, framework="numpy") as file:
            yield file
    except SafetensorError as error:
        raise PFNetError(f"{path} is cut off, or is not a weights file.") from error

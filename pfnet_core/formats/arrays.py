"""NumPy's NPY and NPZ."""

from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.columns import name_columns
from pfnet_core.formats.common import AXES, check_count, cloud_of, fields_of
from pfnet_core.geometry import Cloud
from pfnet_core.geometry.cloud import COLOUR, NORMAL, Fields

_POINT_KEYS = ("points", "xyz", "vertices", "pos", "positions", "coords", "pc", "pointcloud")
_TRIPLES = {"colors": COLOUR, "colours": COLOUR, "rgb": COLOUR, "normals": NORMAL}


def read(path: Path) -> Cloud:
    if path.suffix.lower() == ".npy":
        return _from_array(np.load(path, mmap_mode="r", allow_pickle=False))
    with ZipFile(path) as archive:
        arrays = {
            name.removesuffix(".npy"): _read_member(archive, name)
            for name in archive.namelist()
            if name.endswith(".npy")
        }
    if set(AXES) <= {key.lower() for key in arrays}:
        axes = [key for key in arrays if key.lower() in AXES]
        cloud = cloud_of({key: arrays.pop(key).ravel() for key in axes})
    else:
        cloud = _from_array(arrays.pop(_points_key(arrays)))
    return replace(cloud, fields=cloud.fields | _per_point(arrays, len(cloud)))


def write(file: BinaryIO, cloud: Cloud, suffix: str) -> None:
    # Not np.savez, whose own parameters would capture a field called "file".
    with ZipFile(file, "w") as archive:
        fields = {name + "_" * (name == "points"): each for name, each in cloud.fields.items()}
        for name, values in {"points": cloud.points, **fields}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, values, allow_pickle=False)


def _read_member(archive: ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        if np.lib.format.read_magic(member) == (1, 0):  # all but arrays with huge headers
            check_count(max(np.lib.format.read_array_header_1_0(member)[0], default=0))
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)


def _points_key(arrays: Fields) -> str:
    possible = [key for key, array in arrays.items() if array.dtype.names or array.ndim > 1]
    named = [key for key in possible if key.lower() in _POINT_KEYS]
    others = [key for key in possible if key.lower() not in _TRIPLES]
    if len(keys := named or others) != 1:
        raise PFNetError(
            f'it is not clear which of its arrays ({", ".join(arrays)}) to take; name one "points"'
        )
    return keys[0]


def _from_array(array: NDArray[Any]) -> Cloud:
    if array.dtype.names:
        check_count(array.size)
        return cloud_of(fields_of(array.ravel()))
    if array.ndim == 3 and len(array) == 1:  # a batch of one
        array = array[0]
    if array.ndim != 2 or array.dtype.kind not in "iuf" or max(array.shape) < 3:
        raise PFNetError(f"it holds {array.dtype} of shape {array.shape}, not one (N, 3) cloud")
    if array.shape[1] != 3 and 3 <= len(array) < array.shape[1]:
        array = array.T
    check_count(len(array))
    columns = [np.array(column) for column in array.T]
    return cloud_of(name_columns(columns, header=None, chosen=(1, 2, 3)))


def _per_point(arrays: Fields, count: int) -> Fields:
    fields: Fields = {}
    for key, array in arrays.items():
        if key.lower() in _TRIPLES and array.shape == (count, 3):
            fields |= zip(_TRIPLES[key.lower()], array.T, strict=True)
        elif array.shape[:1] == (count,) and not array.dtype.names:
            fields[key] = array
    return fields

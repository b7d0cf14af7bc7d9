"""NumPy's NPY and NPZ, and HDF5."""

from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.formats.columns import Chosen, cloud_of_table, find_axes
from pfnet_core.formats.common import AXES, check_count, cloud_of, distinct, with_faces
from pfnet_core.formats.records import fields_of
from pfnet_core.formats.storing import TEXTURE, face_labels
from pfnet_core.geometry import Cloud, Faces, as_position
from pfnet_core.geometry.cloud import Extra
from pfnet_core.geometry.fields import COLOUR, NORMAL, Fields, has_numbers

_MAX_LISTED = 12
_POINT_KEYS = (
    "points",
    "xyz",
    "vertices",
    "pos",
    "positions",
    "coord",
    "coords",
    "pc",
    "pointcloud",
)
_FACE_KEYS = ("faces", "triangles")
_TRIPLES = dict.fromkeys(("colors", "colours", "color", "rgb"), COLOUR)
_TRIPLES |= dict.fromkeys(("normals", "normal"), NORMAL)
_SENSORS = "sensors"
_MAX_BYTES = 2**32


@dataclass(frozen=True)
class _Keys:
    """The names that a file had for what is now a cloud's own."""

    points: str = "points"
    faces: str = "faces"
    triples: tuple[str, ...] = ()


def read(path: Path, chosen: Chosen) -> Cloud:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _from_array(np.load(path, mmap_mode="r", allow_pickle=False), chosen)
    arrays, unread = _read_npz(path) if suffix == ".npz" else _read_hdf5(path)
    if set(AXES) <= set(map(_word, arrays)):
        axes = [key for key in arrays if _word(key) in AXES]
        if len(axes) > len(AXES):
            raise PFNetError(f"it holds several clouds ({_listed(axes)})")
        keys, cloud = _Keys(), cloud_of({_word(key): arrays.pop(key).ravel() for key in axes})
    else:
        keys = _Keys(_points_key(arrays))
        cloud = _from_array(arrays.pop(keys.points), chosen)
    fields, faces, sensors = dict(cloud.fields), Faces.of_triangles([]), []
    extras = list(map(Extra, unread))
    for key, array in arrays.items():
        if array.shape[:2] == (1, len(cloud)) and len(cloud) > 4:  # a batch of one
            array = array[0]
        word, threes = _word(key), array.shape[1:] == (3,) and array.dtype.kind in "iuf"
        if (
            word in _TRIPLES
            and threes
            and len(array) == len(cloud)
            and _TRIPLES[word][0] not in fields
        ):
            fields |= zip(_TRIPLES[word], array.T, strict=True)
            keys = replace(keys, triples=(*keys.triples, key))
        elif word in _FACE_KEYS and threes and array.dtype.kind != "f" and array.size and not faces:
            faces, keys = Faces.of_triangles(array), replace(keys, faces=key)
        elif key == _SENSORS and threes and np.isfinite(array).all():
            sensors = [as_position(each) for each in array]
        elif array.shape[:1] == (len(cloud),) and not array.dtype.names and key not in fields:
            fields[key] = array
        else:
            extras.append(Extra(f"the array {key}", "arrays", {key: array}))
    extras.append(Extra("", "arrays", keys))
    cloud = replace(cloud, fields=fields, sensors=tuple(sensors), extras=tuple(extras))
    return with_faces(cloud, faces)


def write(file: BinaryIO, cloud: Cloud, path: Path) -> list[str]:
    extras, fields, left = cloud.extras_of("arrays"), dict(cloud.fields), []
    keys = next((each for each in extras if isinstance(each, _Keys)), _Keys())
    arrays: list[tuple[str, NDArray[Any]]] = [(keys.points, cloud.points)]
    for key in keys.triples:
        if has_numbers(fields, names := _TRIPLES[_word(key)]):
            arrays.append((key, np.column_stack([fields.pop(name) for name in names])))
    if mesh := cloud.mesh:
        arrays.append((keys.faces, mesh.triangles))
        left = face_labels(mesh.faces) + [TEXTURE] * bool(mesh.faces.texture)
    if cloud.sensors:
        arrays.append((_SENSORS, np.array(cloud.sensors)))
    arrays += [
        *fields.items(),
        *(item for e in extras if isinstance(e, dict) for item in e.items()),
    ]
    # Not np.savez, whose own parameters would capture a field called "file".
    with ZipFile(file, "w") as archive:
        for name, (_, values) in zip(distinct(name for name, _ in arrays), arrays, strict=True):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                plain = np.array(values.tolist(), str) if values.dtype.kind == "T" else values
                np.lib.format.write_array(member, plain, allow_pickle=False)
    return left


def _read_npz(path: Path) -> tuple[Fields, list[str]]:
    """The arrays, and labels for those that only unpickling could read."""
    arrays, unread = {}, []
    with ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                if not name.endswith(".npy"):
                    unread.append(f"the file {name}")
                    continue
                if np.lib.format.read_magic(member) == (1, 0):  # all but arrays with huge headers
                    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
                    if dtype.hasobject:
                        unread.append(f"the array {name.removesuffix('.npy')}")
                        continue
                    _check_size(shape, dtype)
                member.seek(0)
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(
                    member, allow_pickle=False
                )
    if unread and not arrays:
        raise PFNetError("it holds only Python objects, which are not safe to load")
    return arrays, unread


def _read_hdf5(path: Path) -> tuple[Fields, list[str]]:
    """As `_read_npz`. Attributes are not read, nor is what lies in other files."""
    import h5py

    arrays, unread = {}, list[str]()

    def visit(name: str, item: Any) -> None:
        unread.extend(f"the attribute {key}" for key in item.attrs)
        if isinstance(item, h5py.Dataset):
            if item.external or item.is_virtual or item.dtype.hasobject or item.shape is None:
                unread.append(f"the array {name}")
            else:
                _check_size(item.shape, item.dtype)
                arrays[name] = np.asarray(item[()])

    with h5py.File(path, "r") as file:
        visit("", file)
        file.visititems(visit)
    return arrays, unread


def _check_size(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    check_count(max(shape, default=0))
    if prod(shape) * dtype.itemsize > _MAX_BYTES:
        raise PFNetError(f"it holds an array of shape {shape}, which is too large for one cloud")


def _word(key: str) -> str:
    return key.rpartition("/")[2].lower()


def _points_key(arrays: Fields) -> str:
    possible = [key for key, array in arrays.items() if array.dtype.names or array.ndim > 1]
    named = [key for key in possible if _word(key) in _POINT_KEYS]
    others = [key for key in possible if _word(key) not in (*_TRIPLES, *_FACE_KEYS)]
    # Neither a pose nor a batch's labels.
    sides = {key: arrays[key].shape[-2:] or (0,) for key in others}
    large = [key for key, each in sides.items() if max(each) > 4 and min(each) >= 3]
    if len(keys := named or large or others) != 1:
        raise PFNetError(
            f'it is not clear which of its arrays ({_listed([*arrays])}) to take; name one "points"'
        )
    return keys[0]


def _from_array(array: NDArray[Any], chosen: Chosen) -> Cloud:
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
    if array.shape[1] < 3 or not len(array):
        raise PFNetError(f"it holds an array of shape {array.shape}, not one (N, 3) cloud")
    columns = [np.array(column, column.dtype.newbyteorder("=")) for column in array.T]
    return cloud_of_table(columns, None, find_axes(columns, None, chosen))


def _listed(keys: list[str]) -> str:
    more = len(keys) - _MAX_LISTED
    return ", ".join(keys[:_MAX_LISTED]) + (f" and {more:,} more" if more > 0 else "")

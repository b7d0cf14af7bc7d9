"""A folder of a user's own complete clouds and meshes as a data set."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pfnet_core.datasets.shape import Entry, Shape, Split
from pfnet_core.errors import PFNetError, explain
from pfnet_core.formats import READABLE, read_cloud
from pfnet_core.geometry import Cloud, Frame, Indices
from pfnet_core.geometry.outliers import outliers
from pfnet_core.taxonomy import CATEGORIES, UNLABELLED, Category

_MIN_POINTS, _MAX_POINTS = 256, 8192
_HELD_OUT = 0.1
"""The share of validation, and again of test."""
_SPLIT_FOLDERS: dict[str, Split] = {
    "train": "train",
    "val": "val",
    "validation": "val",
    "test": "test",
}
_KNOWN = {key: each for each in CATEGORIES for key in (each.name.lower(), each.synset)}


class OwnFolder:
    def __init__(self, path: Path, files: Iterable[str]) -> None:
        self.path, self.name = path, path.name
        self._files = list(map(Path, files))
        self.notes: list[str] = []
        """After `read`: each file or set of labels that was left out, and why."""

    def read(self, progress: Callable[[int, int], None]) -> list[Shape]:
        shapes, first_of = [], dict[tuple[str, ...] | bytes, Path]()
        for done, file in enumerate(self._files, 1):
            progress(done, len(self._files))
            if file.suffix.lower() == ".seg":
                continue
            try:
                cloud = self._cloud(file)
            except (PFNetError, OSError) as error:
                self.notes.append(explain(error))
                continue
            # Two copies of an object could land on both sides of the split.
            keys = (file.with_suffix("").parts, hashlib.sha256(cloud.points.tobytes()).digest())
            if twin := first_of.get(keys[0]) or first_of.get(keys[1]):
                self.notes.append(f"{file} is the same object as {twin}.")
                continue
            first_of |= dict.fromkeys(keys, file)
            shapes.append(self._shape(file, cloud))
        if not shapes:
            reason = self.notes[0] if self.notes else f"It has no {', '.join(READABLE)} files."
            raise PFNetError(
                f"{self.path} is not ShapeNet-Part, and has no usable shape of its own. {reason}"
            )
        return _with_held_out(shapes)

    def _cloud(self, file: Path) -> Cloud:
        cloud = read_cloud(file)
        if len(np.unique(cloud.points[:: len(cloud) // _MAX_POINTS + 1], axis=0)) < _MIN_POINTS:
            raise PFNetError(f"{file} has fewer than {_MIN_POINTS} different points.")
        return cloud

    def _shape(self, file: Path, cloud: Cloud) -> Shape:
        *folders, name = file.relative_to(self.path).with_suffix("").parts
        told = next(filter(None, (_SPLIT_FOLDERS.get(each.lower()) for each in folders)), None)
        label, *deeper = [each for each in folders if each.lower() not in _SPLIT_FOLDERS] or ["All"]
        known = _KNOWN.get(label.lower()) or _KNOWN.get(label.lower().removesuffix("s"))
        id_ = "/".join([*deeper, name]).encode(errors="replace").decode()
        category = known.name if known else label.encode(errors="replace").decode()
        entry = Entry(id_, category, _split_of(id_, told))
        rows = np.flatnonzero(~outliers(cloud.points))
        rows = np.random.default_rng(entry.seed).permutation(rows)[:_MAX_POINTS]
        points = Frame.of_complete(cloud.points[rows]).normalise(cloud.points[rows])
        try:
            parts = _parts(file, cloud, known)[rows]
        except (ValueError, OSError) as error:
            self.notes.append(f"The labels of {file} are not used: {error}.")
            parts = np.full(len(rows), UNLABELLED)
        return Shape(entry, points, parts)


def _parts(file: Path, cloud: Cloud, category: Category | None) -> Indices:
    """From a .seg file beside it, which counts from 1 as ShapeNet's do, or from a part field."""
    beside = file.with_suffix(".seg")
    if not beside.is_file() and "part" not in cloud.fields:
        return np.full(len(cloud), UNLABELLED)
    if category is None:
        raise PFNetError("the models only know the parts of ShapeNet's categories")
    own = category.parts
    if beside.is_file():
        parts = np.loadtxt(beside, int, ndmin=1, encoding="utf-8-sig") - 1 + own.start
    else:
        parts = cloud.fields["part"]
    if parts.shape != (len(cloud),):
        raise PFNetError(f"there are {len(parts):,} for {len(cloud):,} points")
    if not np.isin(parts, own).all():
        first = 1 if beside.is_file() else own.start
        raise PFNetError(f"those of a {category.name} run from {first} to {first + len(own) - 1}")
    return parts


def _lot(id_: str) -> float:
    """From 0 to 1, by the name alone, so that adding or moving files moves no other."""
    return int.from_bytes(hashlib.sha256(id_.lower().encode()).digest()[:4]) / 2**32


def _split_of(id_: str, told: Split | None) -> Split:
    if told in ("val", "test"):
        return told
    if _lot(id_) < _HELD_OUT:
        return "val"
    return "test" if _lot(id_) > 1 - _HELD_OUT and not told else "train"


def _with_held_out(shapes: list[Shape]) -> list[Shape]:
    """In a small folder the lots can leave a split empty. It takes the object that came nearest."""
    for split, nearest in (("val", min), ("test", max)):
        ids = {shape.entry.id for shape in shapes if shape.entry.split == "train"}
        if len(ids) > 1 and all(shape.entry.split != split for shape in shapes):
            moved = nearest(ids, key=_lot)
            shapes = [
                replace(shape, entry=replace(shape.entry, split=split))  # type: ignore[arg-type]
                if shape.entry.id == moved
                else shape
                for shape in shapes
            ]
    return shapes

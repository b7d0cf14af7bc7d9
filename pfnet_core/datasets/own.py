"""A folder of a user's own complete clouds and meshes as a data set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pfnet_core.datasets.benchmarks import own_name
from pfnet_core.datasets.shape import Entry, Shape, Split
from pfnet_core.datasets.splits import SPLIT_FOLDERS, assign_splits, split_named
from pfnet_core.datasets.twins import Twins
from pfnet_core.errors import PFNetError, explain
from pfnet_core.formats import READABLE, is_scan, read_cloud
from pfnet_core.geometry import Cloud, Frame, Indices
from pfnet_core.geometry.outliers import outliers
from pfnet_core.taxonomy import CATEGORIES, UNLABELLED, Category

_MIN_POINTS, _MAX_POINTS = 256, 8192
_KNOWN = {key: each for each in CATEGORIES for key in (each.name.lower(), each.synset)}


class OwnFolder:
    version = 4

    def __init__(self, path: Path, files: Iterable[str]) -> None:
        self.path, self.name = path, own_name(path)
        self._files, self._twins = list(map(Path, files)), Twins()
        self.notes: list[str] = []
        """After `read`: each file or set of labels that was left out, and why."""

    def read(self, progress: Callable[[int, int], None]) -> list[Shape]:
        shapes, given, named, files = [], [], dict[Path, Path](), self._in_order()
        for done, file in enumerate(files, 1):
            progress(done, len(files))
            if file.suffix.lower() == ".seg":
                continue
            try:
                cloud = self._cloud(file)
            except (PFNetError, OSError) as error:
                self.notes.append(explain(error))
                continue
            if twin := named.get(file.with_suffix("")) or self._twin(file, cloud):
                self.notes.append(f"{file} is the same object as {twin}.")
                continue
            named[file.with_suffix("")] = file
            shapes.append(self._shape(file, cloud))
            given.append(self._split(file))
        if not shapes:
            reason = self.notes[0] if self.notes else f"It has no {', '.join(READABLE)} files."
            raise PFNetError(
                f"{self.path} is not ShapeNet-Part or a benchmark, and has no usable shape of its "
                f"own. {reason}"
            )
        splits = self._splits([shape.entry.id for shape in shapes], given)
        return [
            replace(shape, entry=replace(shape.entry, split=split))
            for shape, split in zip(shapes, splits, strict=True)
        ]

    def _in_order(self) -> list[Path]:
        """Of two copies the first is kept, so those that are held out come first."""
        return sorted(self._files, key=lambda file: self._split(file) not in ("val", "test"))

    def _twin(self, file: Path, cloud: Cloud) -> Path | None:
        return self._twins.earlier(file, cloud)

    def _splits(self, ids: Sequence[str], given: Sequence[Split | None]) -> list[Split]:
        return assign_splits(ids, given)

    def _split(self, file: Path) -> Split | None:
        return split_named(file.parent.relative_to(self.path).parts)

    def _cloud(self, file: Path) -> Cloud:
        if file.suffix.lower() in READABLE and not is_scan(file):
            raise PFNetError(f"{file} is a picture, or the data of a glTF file.")
        cloud = read_cloud(file)
        if len(np.unique(cloud.points[:: len(cloud) // _MAX_POINTS + 1], axis=0)) < _MIN_POINTS:
            raise PFNetError(f"{file} has fewer than {_MIN_POINTS} different points.")
        return cloud

    def _shape(self, file: Path, cloud: Cloud) -> Shape:
        *folders, name = file.relative_to(self.path).with_suffix("").parts
        label, *deeper = [each for each in folders if each.lower() not in SPLIT_FOLDERS] or ["All"]
        known = _KNOWN.get(label.lower()) or _KNOWN.get(label.lower().removesuffix("s"))
        id_ = "/".join([*deeper, name]).encode(errors="replace").decode()
        category = known.name if known else label.encode(errors="replace").decode()
        entry = Entry(id_, category, "train")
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
    elif "generated" in cloud.fields:
        raise PFNetError("a model made them, when it completed this scan")
    else:
        parts = cloud.fields["part"]
    if parts.shape != (len(cloud),):
        raise PFNetError(f"there are {len(parts):,} for {len(cloud):,} points")
    if not np.isin(parts, own).all():
        first = 1 if beside.is_file() else own.start
        raise PFNetError(f"those of a {category.name} run from {first} to {first + len(own) - 1}")
    return parts

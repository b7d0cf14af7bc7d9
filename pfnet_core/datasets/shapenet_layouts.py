"""ShapeNet-Part's three published layouts.

pts   <synset>/points/<id>.pts and <synset>/points_label/<id>.seg, labels from 1 in each category
txt   <synset>/<id>.txt with "x y z nx ny nz label", labels from 0 to 49
hdf5  ply_data_<split><n>.h5 with data, label and pid
"""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources.abc import Traversable

import h5py
import numpy as np

from pfnet_core.datasets.shape import SPLITS, Entry, Shape, Split
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Points
from pfnet_core.taxonomy import CATEGORIES, find_category

_LISTS_FOLDER = "train_test_split"
_HDF5_NAME = re.compile(r"ply_data_(train|val|test)\d+\.h5")


def is_layout_root(folder: Traversable) -> bool:
    try:
        names = [child.name for child in folder.iterdir()]
    except PermissionError:
        return False
    return any(name == _LISTS_FOLDER or _HDF5_NAME.fullmatch(name) for name in names)


def read_layout(root: Traversable, progress: Callable[[int, int], None]) -> list[Shape]:
    """Every shape, once.

    The official lists overlap. Splits are read in the order train, val, test, and a later one
    takes the shape, so nothing held out is trained on.
    """
    if (root / _LISTS_FOLDER).is_dir():
        entries = _listed_entries(root)
        shapes = []
        for entry in entries:
            shapes.append(_read_text_shape(root, entry))
            progress(len(shapes), len(entries))
    else:
        files = _hdf5_files(root)
        by_id = {}
        for done, (file, split) in enumerate(files, 1):
            by_id.update({shape.entry.id: shape for shape in _read_hdf5(file, split)})
            progress(done, len(files))
        shapes = list(by_id.values())
    if not shapes:
        raise PFNetError(f"The data set at {root} lists no shapes.")
    return shapes


def _listed_entries(root: Traversable) -> list[Entry]:
    entries = {}
    for split in SPLITS:
        with _reading(root / _LISTS_FOLDER / f"shuffled_{split}_file_list.json") as content:
            for listed in json.loads(content):
                _, synset, shape_id = str(listed).split("/")
                entries[synset, shape_id] = Entry(shape_id, find_category(synset).name, split)
    return list(entries.values())


def _read_text_shape(root: Traversable, entry: Entry) -> Shape:
    category = find_category(entry.category)
    folder = root / category.synset
    if not (folder / "points").is_dir():
        with _reading(folder / f"{entry.id}.txt") as content:
            table = _parse_table(content, columns=7)
            return _checked_shape(entry, _checked_points(table[:, :3]), table[:, 6])
    with _reading(folder / "points" / f"{entry.id}.pts") as content:
        points = _checked_points(_parse_table(content, columns=3))
    with _reading(folder / "points_label" / f"{entry.id}.seg") as content:
        labels = _parse_table(content, columns=1)[:, 0]
        return _checked_shape(entry, points, labels - 1 + category.parts.start)


def _hdf5_files(root: Traversable) -> list[tuple[Traversable, Split]]:
    files = []
    for split in SPLITS:
        listing = root / f"{split}_hdf5_file_list.txt"
        with _reading(listing) as content:
            files += [(root / name, split) for name in content.decode("utf-8-sig").split()]
    return files


def _read_hdf5(file: Traversable, split: Split) -> list[Shape]:
    with _reading(file) as content, h5py.File(io.BytesIO(content)) as stored:
        shapes = []
        rows = zip(stored["data"][:], stored["label"][:], stored["pid"][:], strict=True)
        for points, label, parts in rows:
            # This layout has no ids, so the points serve as one.
            shape_id = hashlib.sha256(points.tobytes()).hexdigest()[:16]
            entry = Entry(shape_id, CATEGORIES[label.item()].name, split)
            shapes.append(_checked_shape(entry, _checked_points(points), parts))
        return shapes


def _parse_table(content: bytes, columns: int) -> Points:
    lines = content.decode("utf-8-sig").splitlines()
    if not any(map(str.strip, lines)):
        raise ValueError("it is empty")
    try:
        table = np.loadtxt(lines, dtype=np.float32, comments=None, ndmin=2)
        if table.shape[1] == columns:
            return table
    except ValueError:
        pass
    number, line = next(
        (number, line) for number, line in enumerate(lines, 1) if not _is_row(line, columns)
    )
    expected = f"{columns} numbers with spaces between" if columns > 1 else "one number"
    raise ValueError(f"line {number} should be {expected}, but is {line[:60]!r}")


def _is_row(line: str, columns: int) -> bool:
    try:
        return not line.strip() or np.loadtxt([line], comments=None).size == columns
    except ValueError:
        return False


def _checked_points(points: Points) -> Points:
    if points.ndim != 2 or points.shape[1] != 3:
        raise ValueError(f"expected points of shape (N, 3), got {points.shape}")
    if not np.isfinite(points).all():
        raise ValueError("it has coordinates that are not finite")
    if (points == points[0]).all():
        raise ValueError("all its points are the same")
    return points


def _checked_shape(entry: Entry, points: Points, parts: Points) -> Shape:
    if parts.shape != (len(points),):
        raise ValueError(f"it has {len(parts)} labels for {len(points)} points")
    if not np.isin(parts, find_category(entry.category).parts).all():
        raise ValueError(f"it has a label that is no part of the category {entry.category}")
    return Shape(entry, points, parts.astype(np.uint8))


@contextmanager
def _reading(file: Traversable) -> Iterator[bytes]:
    """Yield a file's content, and blame the file for whatever goes wrong in the block."""
    if not file.is_file():
        raise PFNetError(f"The data set is incomplete: {file} is missing.")
    try:
        yield file.read_bytes()
    except (ValueError, TypeError, LookupError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise PFNetError(f"{file} is damaged: {str(error).rstrip('.')}.") from error

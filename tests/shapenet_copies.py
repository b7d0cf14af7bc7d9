"""Writes shapes in ShapeNet-Part's published layouts."""

import json
from dataclasses import replace

import h5py
import numpy as np

from pfnet_core.taxonomy import CATEGORIES, find_category

LAYOUTS = ("pts", "txt", "hdf5")


def deal(shapes, size=700):
    """Thinned shapes by split: every fourth for test, every eighth for validation."""
    thinned = [replace(s, points=s.points[:size], parts=s.parts[:size]) for s in shapes]
    return {"train": thinned[1::2], "val": thinned[2::8], "test": thinned[::4]}


def write(folder, layout, splits):
    for split, shapes in splits.items():
        if layout == "hdf5":
            _write_hdf5(folder, split, shapes)
            continue
        names = [
            f"shape_data/{find_category(s.entry.category).synset}/{s.entry.id}" for s in shapes
        ]
        listing = _new(folder / "train_test_split" / f"shuffled_{split}_file_list.json")
        listing.write_text(json.dumps(names))
        for shape in shapes:
            _write_text(folder, layout, shape)


def _write_text(folder, layout, shape):
    category, name = find_category(shape.entry.category), shape.entry.id
    home = folder / category.synset
    if layout == "txt":
        table = np.column_stack([shape.points, 0 * shape.points, shape.parts])
        np.savetxt(_new(home / f"{name}.txt"), table, "%.6f")
    else:
        np.savetxt(_new(home / "points" / f"{name}.pts"), shape.points, "%.5f")
        labels = shape.parts - category.parts.start + 1
        np.savetxt(_new(home / "points_label" / f"{name}.seg"), labels, "%d")


def _write_hdf5(folder, split, shapes):
    name = f"ply_data_{split}0.h5"
    _new(folder / f"{split}_hdf5_file_list.txt").write_text(name + "\n")
    with h5py.File(folder / name, "w") as file:
        file["data"] = np.array([shape.points for shape in shapes])
        file["label"] = [[CATEGORIES.index(find_category(s.entry.category))] for s in shapes]
        file["pid"] = np.array([shape.parts for shape in shapes])


def _new(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path

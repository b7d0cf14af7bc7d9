"""Small copies of the benchmarks' layouts, filled with the sample shapes."""

import h5py
import numpy as np
import trimesh

from pfnet_core import Cloud, write_cloud
from pfnet_core.datasets.synsets import SYNSETS

NAMES = {
    "train": ["sample-armchair", "sample-business-jet", "sample-desk"],
    "val": ["sample-office-chair"],
    "test": ["sample-dining-chair", "sample-airliner"],
}
BOX = np.array([[x, y, z] for z in (-1, 1) for x, y in ((-1, -1), (-1, 1), (1, 1), (1, -1))]) / 2
"""Its edge from corner 0 to corner 3 runs along X."""


def dealt(samples, splits=("train", "val", "test"), count=1024):
    """Each shape's split, entry and points, which have PCN's radius of a half."""
    for split in splits:
        for name in NAMES[split]:
            points = samples[name].in_unit_sphere()[:count] / 2
            yield split, samples[name].entry, points.astype(np.float32)


def side(points, view=0):
    """Half of the points."""
    return points[np.argsort(points @ (np.cos(view), 0.3, np.sin(view)))[: len(points) // 2]]


def pcn(folder, samples):
    for split, entry, points in dealt(samples):
        name = f"{SYNSETS[entry.category]}/{entry.id}"
        write_cloud(folder / split / "complete" / f"{name}.pcd", Cloud(points))
        for view in range(8 if split == "train" else 1):
            file = folder / split / "partial" / name / f"{view:02}.pcd"
            write_cloud(file, Cloud(side(points, view)))
    (folder / "PCN.json").write_text("[]")
    return folder


def shapenet55(folder, samples):
    (folder / "shapenet_pc").mkdir(parents=True)
    lists = {"train": [], "test": []}
    for split, entry, points in dealt(samples, lists):
        lists[split].append(name := f"{SYNSETS[entry.category]}-{entry.id}.npy")
        np.save(folder / "shapenet_pc" / name, points + 0.1)
    for name, kept in (("ShapeNet-55", 3), ("ShapeNet-34", 1)):
        (folder / name).mkdir()
        for split, names in lists.items():
            (folder / name / f"{split}.txt").write_text("\n".join(names[:kept]) + "\n")
    return folder


def mvp(folder, samples):
    folder.mkdir(parents=True, exist_ok=True)
    labels = {"Airplane": 0, "Chair": 3, "Table": 6}
    for split in ("train", "test"):
        _, entries, clouds = zip(*dealt(samples, [split], 256), strict=True)
        with h5py.File(folder / f"MVP_{split.title()}_CP.h5", "w") as file:
            file["complete_pcds"] = clouds
            file["incomplete_pcds"] = [side(each, view) for each in clouds for view in range(26)]
            file["labels"] = np.repeat([labels[entry.category] for entry in entries], 26)
    return folder


def kitti(folder, cars):
    """`cars` are in PCN's frame. Each becomes 4 m long, and is parked askew with Z up."""
    (folder / "bboxes").mkdir(parents=True)
    for number, points in enumerate(cars):
        cos, sin = np.cos(number + 2), np.sin(number + 2)
        car, box = (
            4 * each @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + (20, -7, -1)
            for each in (points[:, [0, 2, 1]], BOX * (1, 0.4, 0.3))
        )
        write_cloud(folder / "cars" / f"frame_0_car_{number}.pcd", Cloud(car))
        np.savetxt(folder / "bboxes" / f"frame_0_car_{number}.txt", box)
    return folder


def modelnet(folder, layout):
    """Tall boxes, under two categories."""
    folder.mkdir(parents=True)
    labels, box = ["chair", "night_stand"], trimesh.creation.box((1, 1, 3))
    upright = trimesh.sample.sample_surface(box, 300, seed=0)[0][:, [0, 2, 1]]
    for split, numbers in (("train", (1, 2)), ("test", (3,))):
        ids = {f"{label}_{number:04}": label for label in labels for number in numbers}
        if layout == "hdf5":
            (folder / "shape_names.txt").write_text("\n".join(labels))
            with h5py.File(folder / f"ply_data_{split}0.h5", "w") as file:
                file["data"] = [upright] * len(ids)
                file["label"] = [[labels.index(label)] for label in ids.values()]
            continue
        for id_, label in ids.items():
            (folder / label / split).mkdir(parents=True, exist_ok=True)
            if layout == "off":
                box.export(folder / label / split / f"{id_}.off")
            else:
                np.savetxt(folder / label / f"{id_}.txt", np.tile(upright, 2), "%.6f", ",")
                (folder / f"modelnet40_{split}.txt").write_text("\n".join(ids))
    return folder

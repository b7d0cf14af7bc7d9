"""A folder of shapes as 0.1.0 read it, so that a run from then resumes on the same data and split.

It must not change: a run's fingerprint covers every point, label and split.
"""

import hashlib
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pfnet_core.datasets.own import OwnFolder
from pfnet_core.datasets.shape import SPLITS, Split
from pfnet_core.datasets.splits import lot_of
from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Points
from pfnet_core.geometry.surface import scatter

_SUFFIXES = (
    *(".ply", ".pcd", ".las", ".laz", ".xyz", ".pts", ".csv", ".txt", ".asc", ".tsv"),
    *(".npy", ".npz", ".obj", ".off", ".stl"),
)
_HELD_OUT, _MESH_SAMPLES = 0.1, 32_768


class FirstEditionFolder(OwnFolder):
    def __init__(self, path: Path, files: Iterable[str]) -> None:
        super().__init__(path, files)
        self.name = path.name
        self._first_with = dict[bytes, Path]()

    def _in_order(self) -> list[Path]:
        skipped = {file.parent for file in self._files if file.name == "run.json"}
        return [
            file
            for file in self._files
            if file.suffix.lower() in _SUFFIXES and skipped.isdisjoint(file.parents)
        ]

    def _cloud(self, file: Path) -> Cloud:
        cloud = super()._cloud(file)
        if cloud.from_mesh:
            is_trimeshs = file.suffix.lower() in (".obj", ".off")
            return Cloud(_sampled(file) if is_trimeshs else cloud.points)
        return Cloud(cloud.points, {n: each for n, each in cloud.fields.items() if n == "part"})

    def _twin(self, file: Path, cloud: Cloud) -> Path | None:
        first = self._first_with.setdefault(hashlib.sha256(cloud.points.tobytes()).digest(), file)
        return None if first == file else first

    def _splits(self, ids: Sequence[str], given: Sequence[Split | None]) -> list[Split]:
        splits = list(map(_split, ids, given))
        for split, nearest in zip(SPLITS[1:], (min, max), strict=True):
            training = {id_ for id_, each in zip(ids, splits, strict=True) if each == "train"}
            if len(training) > 1 and split not in splits:
                moved = nearest(training, key=lot_of)
                splits = [
                    split if id_ == moved else each for id_, each in zip(ids, splits, strict=True)
                ]
        return splits


def _split(id_: str, given: Split | None) -> Split:
    if given in ("val", "test"):
        return given
    if lot_of(id_) < _HELD_OUT:
        return "val"
    return "test" if lot_of(id_) > 1 - _HELD_OUT and not given else "train"


def _sampled(file: Path) -> Points:
    """trimesh cuts polygons and orders materials in its own way, which gives other samples."""
    import trimesh

    data = io.BytesIO(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    try:
        scene = trimesh.load_scene(
            data, file.suffix.lower()[1:], process=False, skip_materials=True
        )
        meshes = [each for each in scene.geometry.values() if len(getattr(each, "faces", ()))]
        triangles = np.concatenate([mesh.triangles for mesh in meshes])
    except Exception as error:  # it raises whatever the bytes lead it to
        raise PFNetError(f"{file} could not be read when the run was started.") from error
    finite = triangles[np.isfinite(triangles).all(axis=(1, 2))]
    return scatter(finite, _MESH_SAMPLES, np.random.default_rng(0))[0]

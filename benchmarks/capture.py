"""From a capture to a mesh, against Open3D's way there; and ten million points' memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

import open3d as o3d
import psutil

from benchmarks.measuring import Result, timed
from benchmarks.vases import Vase
from pfnet_core import Cloud, complete, completed, surface_of, write_cloud
from pfnet_core.geometry import Points

_NEIGHBOURS, _TURNS = 20, 3
_MANY, _LIMIT_MB = 10_000_000, 3000


def measure(data: str) -> Iterator[Result]:
    points = Vase.scanned("ribbed", 160_000).points[:150_000]
    _ours(points)
    turns = [(timed(lambda: _ours(points)), timed(lambda: _poisson(points))) for _ in range(_TURNS)]
    ours, theirs = map(median, zip(*turns, strict=True))
    peer = "Open3D's normals, orientation and Poisson"
    yield Result("a capture of 150,000 points to a mesh", peer, ours, theirs, at_most=2)
    with tempfile.TemporaryDirectory() as folder:
        source, points = (
            Path(folder, "capture.ply"),
            Vase.scanned(count=7_200_000, floor=True).points,
        )
        write_cloud(source, Cloud(points[:_MANY]))
        for suffix in ("stl", "ply"):
            peak = _peak_mb("complete", str(source), "-o", str(source.with_name(f"out.{suffix}")))
            work = f"memory for ten million points on a floor, to {suffix.upper()}"
            yield Result(work, "the limit", peak, _LIMIT_MB, at_most=1, unit="MB")


def _ours(points: Points) -> None:
    result = complete(cloud := Cloud(points))
    surface_of(completed(cloud, result), result)


def _poisson(points: Points) -> None:
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    cloud.estimate_normals(o3d.geometry.KDTreeSearchParamKNN(_NEIGHBOURS))
    cloud.orient_normals_consistent_tangent_plane(_NEIGHBOURS)
    o3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud)


def _peak_mb(*arguments: str) -> float:
    process, peak = (
        psutil.Popen([sys.executable, "-m", "pfnet_core", *arguments], stdout=subprocess.DEVNULL),
        0,
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.005)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    return peak / 1e6

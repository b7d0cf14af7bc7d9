"""Farthest points and Chamfer distance."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

import fpsample
import numpy as np
import open3d as o3d
import torch
from scipy.spatial import KDTree

from benchmarks.clouds import chair, samples, scan_of
from benchmarks.measuring import Result, race
from pfnet_core import ops

_BUCKET_HEIGHTS = range(3, 8)


def measure(data: str) -> Iterator[Result]:
    yield from _farthest_points(2048, 1024)
    yield from _farthest_points(16_384, 2048)
    yield from _chamfer(32, 512)
    yield from _chamfer(8, 2048)


def _farthest_points(size: int, count: int) -> Iterator[Result]:
    points = scan_of(chair(), size).astype(np.float32)
    cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points))
    ours, by_open3d, by_fpsample, *by_buckets = race(
        partial(ops.farthest_indices, torch.from_numpy(points)[None], count, 0),
        partial(cloud.farthest_point_down_sample, count),
        partial(fpsample.fps_sampling, points, count, 0),
        *(partial(fpsample.bucket_fps_kdline_sampling, points, count, h) for h in _BUCKET_HEIGHTS),
    )
    work = f"farthest points, {size:,} to {count:,}"
    plain, peer = min((by_open3d, "Open3D"), (by_fpsample, "fpsample"))
    yield Result(work, peer, ours, plain, at_least=3)
    yield Result(
        work, "fpsample's buckets, at their best height", ours, min(by_buckets), at_least=3
    )


def _chamfer(batch: int, size: int) -> Iterator[Result]:
    shapes = list(islice(cycle(samples()), batch))
    first, second = (
        np.array([scan_of(shape, size, seed) for shape in shapes], np.float32) for seed in (0, 1)
    )
    predicted, truth = torch.from_numpy(first).requires_grad_(), torch.from_numpy(second)

    def by_us() -> None:
        torch.add(*ops.chamfer_distance(predicted, truth)).mean().backward()

    def by_cdist() -> None:
        distances = torch.cdist(predicted, truth)
        torch.add(*(distances.min(dim).values.square().mean() for dim in (1, 2))).backward()

    def by_trees() -> None:
        for one, other in zip(first, second, strict=True):
            KDTree(one).query(other), KDTree(other).query(one)

    ours, cdist, trees = race(by_us, by_cdist, by_trees, repeats=3)
    work = f"Chamfer with gradient, {batch} × {size:,} × {size:,}"
    yield Result(work, "`torch.cdist`", ours, cdist, at_least=5)
    yield Result(work, "scipy's KDTree, with no gradient", ours, trees, at_least=2)

"""The searches as Triton kernels, for CUDA. Clouds come as (B, 3, N) float32 planes.

Of equally near or far points the first wins, as in the plain and the numba versions.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor


def farthest(planes: Tensor, starts: Tensor, count: int) -> Tensor:
    size = planes.shape[2]
    chosen, width = starts.new_empty(len(planes), count), triton.next_power_of_2(size)
    _farthest[(len(planes),)](
        planes, starts, chosen, size, count, width, num_warps=max(1, width // 512)
    )
    return chosen


def nearest(queries: Tensor, targets: Tensor) -> Tensor:
    (clouds, _, size), rows = queries.shape, 128
    found = queries.new_empty(clouds, size, dtype=torch.long)
    grid = (clouds * triton.cdiv(size, rows),)
    _nearest[grid](queries, targets, found, size, targets.shape[2], rows, 16)
    return found


def neighbours(queries: Tensor, targets: Tensor, count: int) -> Tensor:
    (clouds, _, size), width = queries.shape, triton.next_power_of_2(targets.shape[2])
    found, rows = queries.new_empty(clouds, size, count, dtype=torch.long), max(1, 1024 // width)
    _neighbours[(clouds * triton.cdiv(size, rows),)](
        queries, targets, found, size, targets.shape[2], count, rows, width,
        num_warps=max(1, width // 1024),
    )  # fmt: skip
    return found


@triton.jit
def _load(planes, size, columns):
    """Beyond the cloud's end its last point repeats, which then loses every tie."""
    at = planes + tl.minimum(columns, size - 1)
    return tl.load(at), tl.load(at + size), tl.load(at + 2 * size)


@triton.jit
def _squares(dx, dy, dz):
    squares = dx * dx + dy * dy + dz * dz
    return tl.where(squares < 1e38, squares, 1e38)  # also for NaN


@triton.jit(do_not_specialize=["size", "count"])
def _farthest(planes, starts, chosen, size, count, width: tl.constexpr) -> None:
    cloud = tl.program_id(0).to(tl.int64)
    planes += cloud * 3 * size
    x, y, z = _load(planes, size, tl.arange(0, width))
    gaps, latest = tl.full([width], 1e38, tl.float32), tl.load(starts + cloud).to(tl.int32)
    for step in range(count):
        tl.store(chosen + cloud * count + step, latest)
        px, py, pz = _load(planes, size, latest)
        gaps = tl.minimum(gaps, _squares(x - px, y - py, z - pz))
        latest = tl.argmax(gaps, 0).to(tl.int32)


@triton.jit(do_not_specialize=["size", "others"])
def _nearest(
    queries, targets, found, size, others,
    rows: tl.constexpr, width: tl.constexpr,
) -> None:  # fmt: skip
    blocks = tl.cdiv(size, rows)
    cloud = (tl.program_id(0) // blocks).to(tl.int64)
    own = tl.program_id(0) % blocks * rows + tl.arange(0, rows)
    x, y, z = _load(queries + cloud * 3 * size, size, own[:, None])
    least, best = tl.full([rows, width], 1e38, tl.float32), tl.zeros([rows, width], tl.int32)
    for start in range(0, others, width):
        columns = start + tl.arange(0, width)[None, :]
        tx, ty, tz = _load(targets + cloud * 3 * others, others, columns)
        squares = _squares(x - tx, y - ty, z - tz)
        best, least = tl.where(squares < least, columns, best), tl.minimum(squares, least)
    best = tl.where(least == tl.min(least, 1)[:, None], best, others - 1)
    tl.store(found + cloud * size + own, tl.min(best, 1), own < size)


@triton.jit(do_not_specialize=["size", "others", "count"])
def _neighbours(
    queries, targets, found, size, others, count,
    rows: tl.constexpr, width: tl.constexpr,
) -> None:  # fmt: skip
    blocks = tl.cdiv(size, rows)
    cloud = (tl.program_id(0) // blocks).to(tl.int64)
    own, columns = tl.program_id(0) % blocks * rows + tl.arange(0, rows), tl.arange(0, width)
    x, y, z = _load(queries + cloud * 3 * size, size, own[:, None])
    tx, ty, tz = _load(targets + cloud * 3 * others, others, columns[None, :])
    squares = tl.where(columns[None, :] < others, _squares(x - tx, y - ty, z - tz), float("inf"))
    for rank in range(count):
        best = tl.argmin(squares, 1)
        tl.store(found + (cloud * size + own) * count + rank, best, own < size)
        squares = tl.where(columns[None, :] == best[:, None], float("inf"), squares)

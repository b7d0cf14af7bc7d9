"""The compiled CPU loops.

Clouds come as (B, 3, N): with x, y and z each contiguous, the inner loops vectorise. A float
that is not negative sorts like the integer with the same bits, and integer minima and maxima
vectorise where float ones do not, so the searches run on an integer view of the distances.

A cloud is cut into blocks of nearby points, and a block is skipped where its bounding box shows
that nothing in it can change. The answers are exact, and ties go to the lowest index.

They share a file because numba's cache does not notice a change to a callee in another. They
spell out what array expressions would say, since each of those takes numba seconds to compile.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int32]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_NO_ROW = np.int32(2**31 - 1)
_LANES = 32
"""What one turn of a vectorised loop takes. A remainder would be done one at a time."""


def _compiled(function: _Function) -> _Function:
    compiled = njit(nogil=True)(function)
    with suppress(RuntimeError):  # with no folder to write to, each process compiles anew
        compiled.enable_caching()
    return cast(_Function, compiled)


def _inlined(function: _Function) -> _Function:
    # By LLVM: numba's own inlining counts references inside the loops, which then run half as fast.
    return cast(_Function, njit(forceinline=True)(function))


class _Blocks(NamedTuple):
    rows: Rows
    """(blocks, size): where each point came from. The last point repeats to fill its block."""
    points: Floats
    """(3, blocks, size)."""
    low: Floats
    """(3, blocks and more): the boxes' corners, padded to whole lanes."""
    high: Floats


@_compiled
def _along_z_curve(cloud: Floats) -> Rows:
    """The rows in an order that keeps neighbours together: a counting sort of Morton cells."""
    count = cloud.shape[1]
    depth = 3 if count < 1024 else 4 if count < 8192 else 5
    side, extent, corner = 1 << depth, 1e-30, np.empty(3, np.float32)
    for axis in range(3):
        low = high = cloud[axis, 0]
        for i in range(count):
            low, high = min(low, cloud[axis, i]), max(high, cloud[axis, i])
        corner[axis], extent = low, max(extent, high - low)
    interleaved, slots = np.zeros(side, np.int32), np.zeros((1 << 3 * depth) + 1, np.int32)
    for bit in range(depth):
        for value in range(side):
            interleaved[value] |= (value >> bit & 1) << 3 * bit
    cells, rows, scale = np.zeros(count, np.int32), np.zeros(count, np.int32), side / extent
    for i in range(count):
        for axis in range(3):
            place = (cloud[axis, i] - corner[axis]) * scale
            cells[i] |= interleaved[int(place) if 0 <= place < side else side - 1] << axis
        slots[cells[i] + 1] += 1
    for cell in range(1, len(slots)):
        slots[cell] += slots[cell - 1]
    for i in range(count):
        rows[slots[cells[i]]] = i
        slots[cells[i]] += 1
    return rows


@_compiled
def _in_blocks(cloud: Floats) -> _Blocks:
    order = _along_z_curve(cloud)
    size = _LANES if len(order) < 4096 else 2 * _LANES
    count = -(-len(order) // size)
    rows, points = np.empty((count, size), np.int32), np.empty((3, count, size), np.float32)
    boxes = 3, -(-count // _LANES) * _LANES
    low, high = np.full(boxes, np.inf, np.float32), np.full(boxes, -np.inf, np.float32)
    for block in range(count):
        for i in range(size):
            row = rows[block, i] = order[min(block * size + i, len(order) - 1)]
            for axis in range(3):
                value = points[axis, block, i] = cloud[axis, row]
                low[axis, block] = min(low[axis, block], value)
                high[axis, block] = max(high[axis, block], value)
    return _Blocks(rows, points, low, high)


@_inlined
def _to_box(low: Floats, high: Floats, box: int, x: float, y: float, z: float) -> float:
    """The squared distance. Rounding is monotonic, so no point in the box comes out nearer."""
    return (
        (min(max(x, low[0, box]), high[0, box]) - x) ** 2
        + (min(max(y, low[1, box]), high[1, box]) - y) ** 2
        + (min(max(z, low[2, box]), high[2, box]) - z) ** 2
    )


@_inlined
def _to_point(points: Floats, block: int, i: int, x: float, y: float, z: float) -> float:
    return (
        (points[0, block, i] - x) ** 2
        + (points[1, block, i] - y) ** 2
        + (points[2, block, i] - z) ** 2
    )


@_inlined
def _largest(bits: Rows, rows: Rows, line: int) -> tuple[np.int32, np.int32]:
    """The largest of a line of `bits`, and the lowest of the `rows` that have it."""
    largest, lowest = bits[line, 0], _NO_ROW
    for i in range(bits.shape[1]):
        largest = max(largest, bits[line, i])
    for i in range(bits.shape[1]):
        lowest = min(lowest, rows[line, i] if bits[line, i] == largest else _NO_ROW)
    return largest, lowest


@_compiled
def farthest(clouds: Floats, starts: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    chosen = np.empty((len(clouds), count), np.int64)
    for b in range(len(clouds)):
        cloud = clouds[b]
        rows, points, low, high = _in_blocks(cloud)
        distances = np.full(rows.shape, np.inf, np.float32)
        # Of each block: its farthest point's distance and row.
        peaks = np.full((1, low.shape[1]), 0.0, np.float32)
        peak_rows = np.full(peaks.shape, cloud.shape[1] - 1, np.int32)
        for block in range(len(rows)):
            peaks[0, block] = np.inf
        bits, peak_bits = distances.view(np.int32), peaks.view(np.int32)
        reached, queue = np.empty(peaks.size, np.uint8), np.empty(peaks.size, np.uint32)
        eights, latest = reached.view(np.uint64), starts[b]
        for step in range(count):
            chosen[b, step] = latest
            x, y, z = cloud[0, latest], cloud[1, latest], cloud[2, latest]
            for block in range(len(reached)):
                reached[block] = _to_box(low, high, block, x, y, z) < peaks[0, block]
            queued = 0
            for eight in range(len(eights)):
                if eights[eight]:
                    for block in range(8 * eight, 8 * eight + 8):
                        queue[queued] = block  # kept by counting, since a branch would mispredict
                        queued += reached[block]
            for turn in range(queued):
                block = queue[turn]
                for i in range(rows.shape[1]):
                    distance = _to_point(points, block, i, x, y, z)
                    distances[block, i] = min(distances[block, i], distance)
                peak_bits[0, block], peak_rows[0, block] = _largest(bits, rows, block)
            latest = _largest(peak_bits, peak_rows, 0)[1]
    return chosen


@_compiled
def nearest(queries: Floats, targets: Floats) -> NDArray[np.int64]:
    found = np.empty((len(queries), queries.shape[2]), np.int64)
    gaps = np.empty(targets.shape[2], np.float32)
    gap_bits = gaps.view(np.int32)
    for b in range(len(queries)):
        rows, points, low, high = _in_blocks(queries[b])
        xs, ys, zs = targets[b, 0], targets[b, 1], targets[b, 2]
        distances, best = np.empty(rows.shape[1], np.float32), np.empty(rows.shape[1], np.int32)
        bits = distances.view(np.int32)
        for block in range(len(rows)):
            for target in range(len(gaps)):
                gaps[target] = _to_box(low, high, block, xs[target], ys[target], zs[target])
            distances[:], best[:] = np.inf, 0
            worst = bits[0]
            for target in range(len(gaps)):
                if gap_bits[target] < worst:
                    x, y, z, index = xs[target], ys[target], zs[target], np.int32(target)
                    for i in range(len(best)):
                        distance = _to_point(points, block, i, x, y, z)
                        best[i] = index if distance < distances[i] else best[i]
                        distances[i] = min(distances[i], distance)
                    worst = np.int32(0)
                    for i in range(len(best)):
                        worst = max(worst, bits[i])
            for i in range(len(best)):
                found[b, rows[block, i]] = best[i]
    return found


@_compiled
def neighbours(queries: Floats, targets: Floats, count: int) -> NDArray[np.int64]:
    """Queries go in an order where the last one's neighbours rule out most targets for the next."""
    found = np.zeros((len(queries), queries.shape[2], count), np.int64)
    distances, kept = np.empty(targets.shape[2], np.float32), np.empty(count, np.float32)
    in_reach = np.zeros(-(-len(distances) // 8) * 8, np.uint8)
    best = np.zeros(count, np.int64)
    for b in range(len(queries)):
        xs, ys, zs = targets[b, 0], targets[b, 1], targets[b, 2]
        kept[:] = np.inf
        for query in _along_z_curve(queries[b]):
            x, y, z = queries[b, 0, query], queries[b, 1, query], queries[b, 2, query]
            for i in range(len(distances)):
                distances[i] = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2
            reach = np.float32(0 if kept[-1] < np.inf else np.inf)
            for slot in range(count):
                reach, kept[slot] = max(reach, distances[best[slot]]), np.inf
            _keep_nearest(kept, best, distances, reach, in_reach)
            for slot in range(count):
                found[b, query, slot] = best[slot]
    return found


@_inlined
def _keep_nearest(
    kept: Floats,
    rows: NDArray[np.int64],
    distances: Floats,
    reach: np.float32,
    flags: NDArray[np.uint8],
) -> None:
    """Insert those within `reach`. `flags` is room to mark them, and to skip eight at once."""
    for i in range(len(distances)):
        flags[i] = distances[i] <= reach
    eights = flags.view(np.uint64)
    for eight in range(len(eights)):
        if not eights[eight]:
            continue
        for i in range(8 * eight, 8 * eight + 8):
            if flags[i] and distances[i] < kept[-1]:
                _insert(kept, rows, distances[i], i)


@_inlined
def _insert(kept: Floats, rows: NDArray[np.int64], distance: float, row: int) -> None:
    """Put a row in its place among `rows`, which are sorted by `kept`, and drop the last."""
    slot = len(kept) - 1
    while slot > 0 and kept[slot - 1] > distance:
        kept[slot], rows[slot] = kept[slot - 1], rows[slot - 1]
        slot -= 1
    kept[slot], rows[slot] = distance, row

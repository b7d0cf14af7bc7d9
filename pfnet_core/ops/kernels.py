"""The compiled CPU loops.

Clouds come as (B, 3, N): with x, y and z each contiguous, the inner loops vectorise. A float
that is not negative sorts like the integer with the same bits, and integer minima and maxima
vectorise where float ones do not, so the searches run on an integer view of the distances.
Ties go to the lowest index.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Planes = NDArray[np.float32]


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def farthest(clouds: Planes, starts: NDArray[np.int64], count: int) -> NDArray[np.int64]:
    batch, _, size = clouds.shape
    chosen = np.empty((batch, count), np.int64)
    distances = np.empty(size, np.float32)
    bits = distances.view(np.int32)
    for b in range(batch):
        xs, ys, zs = clouds[b, 0], clouds[b, 1], clouds[b, 2]
        distances[:] = np.inf
        latest = starts[b]
        for step in range(count):
            chosen[b, step] = latest
            x, y, z = xs[latest], ys[latest], zs[latest]
            for i in range(size):
                distance = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2
                distances[i] = distance if distance < distances[i] else distances[i]
            largest = bits[0]
            for i in range(size):
                largest = max(largest, bits[i])
            latest = 0
            while bits[latest] != largest:
                latest += 1
    return chosen


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def nearest(queries: Planes, targets: Planes) -> NDArray[np.int32]:
    batch, _, size = queries.shape
    found = np.zeros((batch, size), np.int32)
    distances = np.empty(size, np.float32)
    for b in range(batch):
        xs, ys, zs, best = queries[b, 0], queries[b, 1], queries[b, 2], found[b]
        distances[:] = np.inf
        # Targets outermost: the inner loop then needs no reduction.
        for target in range(targets.shape[2]):
            x, y, z = targets[b, 0, target], targets[b, 1, target], targets[b, 2, target]
            index = np.int32(target)
            for i in range(size):
                distance = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2
                best[i] = index if distance < distances[i] else best[i]
                distances[i] = min(distances[i], distance)
    return found


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def neighbours(queries: Planes, targets: Planes, count: int) -> NDArray[np.int64]:
    batch, _, size = queries.shape
    found = np.zeros((batch, size, count), np.int64)
    distances, kept = np.empty(targets.shape[2], np.float32), np.empty(count, np.float32)
    for b in range(batch):
        xs, ys, zs = targets[b, 0], targets[b, 1], targets[b, 2]
        for query in range(size):
            x, y, z = queries[b, 0, query], queries[b, 1, query], queries[b, 2, query]
            for i in range(len(distances)):
                distances[i] = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2
            kept[:], best = np.inf, found[b, query]
            for i in range(len(distances)):
                if distances[i] < kept[count - 1]:
                    slot = count - 1
                    while slot > 0 and kept[slot - 1] > distances[i]:
                        kept[slot], best[slot] = kept[slot - 1], best[slot - 1]
                        slot -= 1
                    kept[slot], best[slot] = distances[i], i
    return found

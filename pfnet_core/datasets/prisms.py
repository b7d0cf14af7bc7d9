"""Generated prisms: cartons, steps, nuts, gears and other solids with sharp edges and flat faces.

One side of such a solid is a folded sheet, which the other data has only as a whole object.
"""

import numpy as np
import scipy
from numpy.random import Generator

from pfnet_core.datasets.pieces import POINTS, Kinds, X, Y, Z, between, generated, tilt
from pfnet_core.datasets.shape import Shape
from pfnet_core.geometry import Points
from pfnet_core.geometry.surface import scatter

_SQUARE = np.array([(-1.0, -1), (1, -1), (1, 1), (-1, 1)])
_CIRCLE_SIDES = 48
_ON_ITS_SIDE = tilt(X, np.pi / 2)


def prism(number: int) -> Shape:
    return generated(number, _KINDS)


def _extruded(outlines: list[Points], height: float, rng: Generator, taper: float = 1) -> Points:
    """Points on a polygon in X and Z, less any holes after it, drawn out along Y."""
    from mapbox_earcut import triangulate_float64

    flat, ends = np.concatenate(outlines), np.cumsum([*map(len, outlines)])
    low, high = np.insert(flat, 1, 0, axis=1), np.insert(taper * flat, 1, height, axis=1)
    cap = triangulate_float64(flat, ends.astype(np.uint32)).reshape(-1, 3)
    after = np.concatenate(
        [np.roll(rows, -1) for rows in np.split(np.arange(len(flat)), ends[:-1])]
    )
    walls = np.stack([low, low[after], high[after], low, high[after], high], axis=1)
    return scatter(np.concatenate([low[cap], high[cap], walls.reshape(-1, 3, 3)]), POINTS, rng)[0]


def _polygon(sides: int) -> Points:
    """Regular, with a side square with the axes."""
    angles = (2 * np.arange(sides) + 1) * np.pi / sides
    return np.column_stack([np.sin(angles), -np.cos(angles)])


def _either_way(points: Points, rng: Generator, on_its_side: float) -> Points:
    return points @ _ON_ITS_SIDE if rng.random() < on_its_side else points


def _carton(rng: Generator) -> Points:
    return _extruded([_SQUARE * between(rng, 0.25, 1, 2)], 2 * float(between(rng, 0.15, 1)), rng)


def _column(rng: Generator) -> Points:
    """Of three to eight sides: straight, tapered or a pyramid."""
    outline = _polygon(int(rng.integers(3, 9))) * (
        1,
        1 if rng.random() < 0.75 else rng.uniform(0.5, 1),
    )
    if rng.random() < 0.5:
        return _either_way(_extruded([outline], float(between(rng, 0.4, 5)), rng), rng, 0.3)
    taper = rng.uniform(0.2, 0.85) * (rng.random() < 0.5)
    return _extruded([outline], float(between(rng, 0.7, 3)), rng, taper)


def _steps(rng: Generator) -> Points:
    """Blocks side by side, as in stairs, an L, a T or a U. Some tops slope, as a roof does."""
    count, kind = int(rng.integers(2, 6)), rng.random()
    widths, heights = between(rng, 0.4, 1, count), rng.uniform(0.2, 1, count)
    if kind < 0.35:
        widths, heights = np.ones(count), np.arange(1, count + 1) / count
    elif kind < 0.6:
        widths, heights = (widths + widths[::-1]) / 2, np.maximum(heights, heights[::-1])
    edges, tops = np.cumsum([0, *widths]) / widths.sum(), heights.repeat(2)
    if kind > 0.35 and rng.random() < 0.35:
        tops[1:-1] = np.maximum(heights[1:], heights[:-1]).repeat(2)
        tops[[0, -1]] *= rng.uniform(0.02, 0.8)
    skyline = np.column_stack([edges.repeat(2)[1:-1], tops])
    outline = np.array([(0, 0), *skyline, (1, 0)]) * (1, between(rng, 0.4, 1.4))
    standing = _extruded([outline], float(between(rng, 0.25, 2)), rng)[:, [0, 2, 1]]
    return standing @ tilt(Z, rng.choice([0, 0, 0, np.pi / 2, np.pi]))


def _nut(rng: Generator) -> Points:
    """Or a gear, a washer or a roll of tape."""
    outline, reach = _polygon(rng.choice([4, 6, 6, 8, _CIRCLE_SIDES, _CIRCLE_SIDES])), 0.7
    if len(outline) == _CIRCLE_SIDES:
        reach = 0.88
    elif rng.random() < 0.25:
        teeth = int(rng.integers(6, 20))
        outline = _polygon(4 * teeth) * np.tile([1, 1, 0.8, 0.8], teeth)[:, None]
    bore = _polygon(_CIRCLE_SIDES) * reach * rng.uniform(0.3, 0.95)
    return _either_way(_extruded([outline, bore], float(between(rng, 0.2, 1.6)), rng), rng, 0.2)


def _crystal(rng: Generator) -> Points:
    """The hull of a few corners, often symmetric, lying on its largest face."""
    corners = rng.normal(size=(rng.integers(5, 12), 3))
    corners *= between(rng, 0.5, 1, 3) / np.linalg.norm(corners, axis=1, keepdims=True)
    if rng.random() < 0.6:
        corners = np.concatenate([corners, corners * (-1 if rng.random() < 0.5 else 1 - 2 * Z)])
    hull = scipy.spatial.ConvexHull(corners)
    points, faces = scatter(corners[hull.simplices], POINTS, rng)
    down = hull.equations[np.bincount(faces).argmax(), :3]
    return scipy.spatial.transform.Rotation.align_vectors([-Y], [down])[0].apply(points)


_KINDS: Kinds = {
    "Carton": (_carton, 3),
    "Column": (_column, 3),
    "Crystal": (_crystal, 1),
    "Nut": (_nut, 2),
    "Steps": (_steps, 3),
}

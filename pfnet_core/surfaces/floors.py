"""A floor or a table top, and the separate things that stand on it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import scipy

from pfnet_core.geometry import Frame, Indices, Points
from pfnet_core.geometry.vectors import Values, means_by, tangents
from pfnet_core.surfaces.grouping import MIN_OBJECT_POINTS, largest_first, stacked, with_stray_parts
from pfnet_core.surfaces.planes import heights_over, hull_depths, large_planes, plane_through
from pfnet_core.surfaces.surfels import Surfels, cells_of, clusters, spacing_of, thinned, tree_of

FLOOR, BACKGROUND = 0, -1
"""The labels of points that belong to no object. The objects are numbered from 1."""

_EVEN_POINTS, _MIN_FLOOR_POINTS = 4000, 200
_ROUGH_TOLERANCE, _MIN_TOLERANCE, _MIN_GAP, _MIN_MARGIN = 0.015, 0.001, 0.012, 0.03
_MAX_EDGE = 0.1
"""In the capture's radius."""
_MIN_SHARE, _PLANES_TRIED = 0.15, 3
_DEVIATIONS = 3.5
_THIN, _NOISY = 0.014, 0.06
"""A floor's tolerance, in its own radius: what needs no excuse, and the most that noise excuses."""
_MIN_SHADED, _SHADOW = 0.25, 2.0
_MIN_EDGE, _MAX_POST = 0.01, 3
"""Of a plate's points, those on its edge; and a post's height, in its floor's radius."""
_MIN_COVER = 0.4
"""Of its convex hull. The rest is in shadow."""
_MIN_AREA_RATIO = 1.8
"""A floor is so many times the footprint of what stands on it. A foot or a brim is less."""
_MAX_THINNED = 40_000
_POINTS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Floor:
    plane: Points
    """(4,), facing up."""
    tolerance: float
    """How far its own points lie from the plane."""

    @property
    def up(self) -> Points:
        return self.plane[:3]

    @property
    def axes(self) -> Points:
        """(3, 3): a rotation whose columns are two level directions, and up."""
        return np.column_stack([*tangents(self.up), self.up])

    def heights(self, points: Points) -> Values:
        return heights_over(self.plane, points)

    def lifted(self, points: Points) -> Points:
        """With those that are below it moved up onto it."""
        return points - self.heights(points).clip(max=0)[:, None] * self.up


@dataclass(frozen=True, eq=False)
class Layout:
    """What stands where."""

    floor: Floor
    markers: Points
    """Evenly spread over all that is clear of the floor."""
    owners: Indices
    """Each marker's object, from 1 for the largest, or `BACKGROUND`."""
    gap: float
    """What is farther than this from an object's markers is no part of it."""

    @property
    def count(self) -> int:
        return int(self.owners.max())

    @cached_property
    def _tree(self) -> "scipy.spatial.KDTree":
        return tree_of(self.markers)

    def labels(self, points: Points) -> Indices:
        """For each of `points`: its object, `FLOOR` or `BACKGROUND`."""
        tree, owners = self._tree, np.append(self.owners, BACKGROUND)
        labels = np.full(len(points), BACKGROUND, np.int16)
        for start in range(0, len(points), _POINTS_AT_ONCE):
            some, own = points[start:][:_POINTS_AT_ONCE], labels[start:][:_POINTS_AT_ONCE]
            heights = self.floor.heights(some)
            above = heights > self.floor.tolerance
            nearest = tree.query(some[above], eps=0.5, distance_upper_bound=self.gap, workers=-1)[1]
            own[above] = owners[nearest]
            own[(own == BACKGROUND) & (np.abs(heights) < 2 * self.floor.tolerance)] = FLOOR
        return labels


def find_layout(points: Points) -> Layout | None:
    """None unless something stands on a floor. `points` are distinct, and have no outliers."""
    if len(points) < _MIN_FLOOR_POINTS + MIN_OBJECT_POINTS:
        return None
    even = Surfels.of(thinned(points[:: len(points) // _MAX_THINNED + 1], _EVEN_POINTS))
    radius = Frame.of_complete(even.points).radius
    planes = large_planes(even.points, even.normals, _ROUGH_TOLERANCE * radius, _MIN_SHARE)
    for plane in islice(planes, _PLANES_TRIED):
        rough = _fitted(plane, points, radius)
        for floor in (rough, Floor(-rough.plane, rough.tolerance)):
            if layout := _layout_on(floor, points, even.points, radius):
                return layout
    return None


def _fitted(plane: Points, points: Points, radius: float) -> Floor:
    tolerance, up = _ROUGH_TOLERANCE * radius, plane[:3]
    for _ in range(4):
        own = points[np.abs(heights_over(plane, points)) < tolerance]
        plane = plane_through(own)
        deviation = 1.4826 * np.median(np.abs(heights_over(plane, own)))
        tolerance = max(_DEVIATIONS * deviation, _MIN_TOLERANCE * radius)
    return Floor(plane * np.copysign(1, plane[:3] @ up), float(tolerance))


def _layout_on(floor: Floor, points: Points, even: Points, radius: float) -> Layout | None:
    level, things = floor.axes[:, :2], points[floor.heights(points) > 2 * floor.tolerance]
    if len(things) < MIN_OBJECT_POINTS or not _is_one_sheet(floor, points, even):
        return None
    ground = even[np.abs(floor.heights(even)) < floor.tolerance] @ level
    spacing = spacing_of(things)
    gap = max(3 * spacing, _MIN_GAP * radius)
    cells = cells_of(things, gap / 2.5)
    markers, weights = means_by(cells, things), np.bincount(cells)
    flat, heights = markers @ level, floor.heights(markers)
    local, margins = np.column_stack([flat, heights]), hull_depths(flat, ground)
    groups = stacked(clusters(markers, gap), local, weights, gap)
    inside = np.bincount(groups, margins > _MIN_MARGIN * radius) >= 0.9 * np.bincount(groups)
    large = largest_first(groups, weights)
    standing = [n for n in large if inside[n] and _stands(heights[groups == n], floor, gap)]
    groups = with_stray_parts(groups, standing, inside, local, weights, gap, spacing)
    owners = np.full(len(markers), BACKGROUND)
    for number, group in enumerate((n for n in largest_first(groups, weights) if n in standing), 1):
        owners[groups == group] = number
    depths = -floor.heights(even)
    on_edge = (depths > floor.tolerance) & (depths < floor.tolerance + _MAX_EDGE * radius)
    has_edge = on_edge.sum() > _MIN_EDGE * len(ground)
    if not standing or not _is_floor(ground, flat, heights, owners, bool(has_edge)):
        return None
    return Layout(floor, markers, owners, gap)


def _stands(heights: Values, floor: Floor, gap: float) -> bool:
    low, high = np.quantile(heights, [0, 0.9])
    reaches_down = low < 2 * floor.tolerance + max(gap, 0.3 * high)
    return bool(reaches_down and high > 4 * floor.tolerance and len(heights) > 8)


def _is_one_sheet(floor: Floor, points: Points, even: Points) -> bool:
    """Whether it is thin and whole, and has nothing close under it. A table's top has two faces."""
    heights, flat = floor.heights(even), even @ floor.axes[:, :2]
    own = np.abs(heights) < floor.tolerance
    if own.sum() < _MIN_FLOOR_POINTS:
        return False
    area = _hull_area(flat[own])
    reach = np.sqrt(area / np.pi)
    if floor.tolerance > _THIN * reach:
        # Noise has tails, which the two faces of a board lack. It takes many points to tell.
        offsets = np.abs(floor.heights(points)) / floor.tolerance
        offsets = offsets[offsets < 1]
        if floor.tolerance > _NOISY * reach or len(offsets) < 5000 or np.mean(offsets > 0.5) < 0.04:
            return False
    under = (heights < -2 * floor.tolerance) & (heights > -0.4 * reach)
    if np.count_nonzero(hull_depths(flat[under], flat[own]) > 0.1 * reach) > 0.05 * own.sum():
        return False
    covered = spacing_of(np.pad(flat[own], ((0, 0), (0, 1)))) ** 2 * own.sum()
    return bool(covered > _MIN_COVER * area)


def _is_floor(
    ground: Points, flat: Points, heights: Values, owners: Indices, has_edge: bool
) -> bool:
    """Whether the plane is no part of what is on it, as a table's top is of its legs."""
    standing, area = owners > 0, _hull_area(ground)
    reach = np.sqrt(area / np.pi)
    # Beside a wall, or what may be an apron or a leg, it takes a shadow to show a floor.
    if np.count_nonzero(~standing) > 0.1 * standing.sum():
        tree = tree_of(ground)
        spacing = np.median(tree.query(ground, [3])[0])
        if np.mean(tree.query(flat[standing])[0] > spacing) < _MIN_SHADED:
            return False
    footprints = [_hull_area(flat[owners == each]) for each in range(1, owners.max() + 1)]
    if area < _MIN_AREA_RATIO * sum(footprints):
        return False
    if owners.max() == 1 and not has_edge and _is_post(flat[standing], heights[standing], ground):
        return True
    return not all(
        _is_leg(flat[owners == each], heights[owners == each], reach)
        for each in range(1, owners.max() + 1)
    )


def _is_post(flat: Points, heights: Values, ground: Points) -> bool:
    """Unlike a pedestal, it has no wide end. Its shadow shows where the sensor was."""
    reach, height = np.sqrt(_hull_area(ground) / np.pi), heights.max()
    width = scipy.spatial.distance.pdist(flat[_hull(flat).vertices]).max()
    if height > _MAX_POST * reach or width > 0.25 * height:
        return False
    turns, steps = np.radians(np.arange(0, 360, 3)), np.linspace(0.1, 0.4, 12) * reach
    rays = np.column_stack([np.cos(turns), np.sin(turns)])[:, None] * steps[:, None]
    gaps = tree_of(ground).query(flat.mean(axis=0) + rays)[0].mean(axis=1)
    return bool(gaps.max() > _SHADOW * np.median(gaps))


def _is_leg(flat: Points, heights: Values, reach: float) -> bool:
    """Long beside the plane, and thin where it meets it."""
    near = flat[heights < 0.45 * heights.max()]
    girth = np.quantile(np.linalg.norm(near - near.mean(axis=0), axis=1), 0.9) if len(near) else 0
    return bool(heights.max() > 0.45 * reach and girth < 0.08 * heights.max())


def _hull_area(flat: Points) -> float:
    return float(_hull(flat).volume)


def _hull(flat: Points) -> "scipy.spatial.ConvexHull":
    return scipy.spatial.ConvexHull(flat, qhull_options="QJ")

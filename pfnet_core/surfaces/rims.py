"""Where a measured surface ends."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Mask, dot, principal_axes, tangents, unit
from pfnet_core.surfaces.planes import hull_depths
from pfnet_core.surfaces.surfels import Surfels, components, tree_of

_MIN_ANGLE = np.radians(90)
_PROBE, _CLEARANCE, _LINK = 0.9, 0.7, 1.8
"""In a neighbourhood's radius."""
_MIN_RIM_POINTS = 6
_MAX_CLOSING, _MAX_OVAL = 0.6, 1.6
_SECTORS = 12


@dataclass(frozen=True, eq=False)
class Rim:
    indices: Indices
    """Among the surfels."""
    points: Points
    onward: Points
    """At each point, the direction in which the surface would go on."""
    spacing: float

    @cached_property
    def centre(self) -> Points:
        return self.points.mean(axis=0)

    @cached_property
    def radius(self) -> float:
        """The mean distance from the centre."""
        return float(np.linalg.norm(self.points - self.centre, axis=1).mean())

    @cached_property
    def axes(self) -> Points:
        """As columns: the normal, on the side that the surface heads to; the width; the length."""
        axes = principal_axes(self.points)[1]
        return axes * np.copysign(1, self.onward.mean(axis=0) @ axes[:, 0])

    @cached_property
    def local(self) -> Points:
        """The points along `axes`."""
        return (self.points - self.centre) @ self.axes

    @cached_property
    def closing(self) -> float:
        """1 around a hole in a plane, 0 at the end of a tube, and -1 around a sheet."""
        return float(dot(self.onward, unit(self.centre - self.points)).mean())

    @property
    def is_loop(self) -> bool:
        turns = np.arctan2(self.local[:, 1], self.local[:, 2]) % (2 * np.pi)
        steps = np.diff(np.sort(turns), append=turns.min() + 2 * np.pi)
        return bool(steps.max() < max(2 * np.pi / _SECTORS, 6 * self.spacing / self.radius))

    @property
    def is_flat(self) -> bool:
        return bool(self.local[:, 0].std() < 0.02 * self.radius + 0.4 * self.spacing)

    @property
    def is_round(self) -> bool:
        """Whether it is a flat circle or oval."""
        width, length = self.local[:, 1:].std(axis=0)
        if not (self.is_flat and self.is_loop and length < _MAX_OVAL * width):
            return False
        radii = np.linalg.norm(self.local[:, 1:] / (width, length), axis=1)
        return bool(radii.std() / radii.mean() < 0.06 + 0.3 * self.spacing / self.radius)

    @property
    def is_steep(self) -> bool:
        """Whether a wall ends here, and heads neither across it nor flatly away."""
        return -0.95 < self.closing < _MAX_CLOSING

    @property
    def is_slot(self) -> bool:
        """Whether it has the long, straight and parallel sides of a gap between slats."""
        width, length = np.abs(self.local[:, 1]), np.abs(self.local[:, 2])
        sides = width[length < 0.75 * length.max()]
        if len(sides) < _MIN_RIM_POINTS or length.max() < 2 * np.median(sides):
            return False
        return bool(sides.std() < 0.04 * sides.mean() + 0.8 * self.spacing)

    def spans(self, points: Points, depth: float) -> Mask:
        """Which of `points` would close it: those inside it, and within `depth` of its plane."""
        local = (points - self.centre) @ self.axes
        inside = hull_depths(local[:, 1:], self.local[:, 1:]) > 2 * self.spacing
        return inside & (np.abs(local[:, 0]) < depth)


def find_rims(surfels: Surfels) -> list[Rim]:
    """The connected runs of boundary points, largest first."""
    indices, onward = boundary(surfels)
    if len(indices) < _MIN_RIM_POINTS:
        return []
    points, reach = surfels.points[indices], surfels.reach[indices]
    gaps, nearest = tree_of(points).query(points, min(len(points), 12))
    linked = gaps < _LINK * np.minimum(reach[:, None], reach[nearest])
    # Two rims on either side of a strip point away from each other.
    ahead = dot(unit(points[nearest] - points[:, None]), onward[:, None])
    linked &= (ahead > -0.5) | (dot(onward[nearest], onward[:, None]) > -0.3)
    labels = components(np.column_stack([linked.nonzero()[0], nearest[linked]]), len(points))
    rims = []
    for label in np.flatnonzero(np.bincount(labels) >= _MIN_RIM_POINTS):
        own = labels == label
        behind = surfels.neighbours[indices[own], -1]
        spacing = float(np.sqrt(np.median(surfels.areas[behind])))
        rims.append(Rim(indices[own], points[own], onward[own], spacing))
    return sorted(rims, key=lambda rim: -rim.radius)


def boundary(surfels: Surfels) -> tuple[Indices, Points]:
    """The points with no neighbours on one side (Bendels et al., 2006), and that side."""
    first, second = tangents(surfels.normals)
    offsets = surfels.points[surfels.neighbours[:, 1:]] - surfels.points[:, None]
    turns = np.sort(np.arctan2(dot(offsets, second[:, None]), dot(offsets, first[:, None])))
    angles = np.diff(turns, append=turns[:, :1] + 2 * np.pi)
    found = np.flatnonzero(angles.max(axis=1) > _MIN_ANGLE)
    middles = (turns + angles / 2)[found, angles[found].argmax(axis=1), None]
    onward = np.cos(middles) * first[found] + np.sin(middles) * second[found]
    # Chance leaves wide angles too, but no room behind them.
    reach = surfels.reach[found]
    room = surfels.nearest(surfels.points[found] + _PROBE * reach[:, None] * onward)[0]
    clear = room > _CLEARANCE * reach
    return found[clear], onward[clear]


def surroundings(surfels: Surfels, rim: Rim, width: float) -> Indices:
    """The surfels within `width` of `rim` along the surface, and so not on a wall behind it."""
    extent = np.linalg.norm(rim.local, axis=1).max() + width
    near = np.union1d(surfels.tree.query_ball_point(rim.centre, extent), rim.indices).astype(int)
    others = np.searchsorted(near, surfels.neighbours[near]).clip(max=len(near) - 1)
    linked = near[others] == surfels.neighbours[near]
    graph = scipy.sparse.csr_matrix(
        (surfels.gaps[near][linked], (linked.nonzero()[0], others[linked])), (len(near),) * 2
    )
    starts = np.searchsorted(near, rim.indices)
    distances = scipy.sparse.csgraph.dijkstra(graph, False, starts, limit=width, min_only=True)
    return near[np.isfinite(distances)]

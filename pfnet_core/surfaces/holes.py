"""What each rim is, and whether the scan alone can fill it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from pfnet_core.geometry import Frame, Points, Position, as_position
from pfnet_core.geometry.vectors import unit
from pfnet_core.surfaces.floors import Floor
from pfnet_core.surfaces.free_space import Sight, seen_through
from pfnet_core.surfaces.patches import Patch, continued, mirrored
from pfnet_core.surfaces.planes import hull_depths
from pfnet_core.surfaces.rims import Rim, surroundings
from pfnet_core.surfaces.stitching import Border
from pfnet_core.surfaces.surfels import Surfels

Kind = Literal["hole", "edge", "mouth", "gap", "base"]

_MIN_RADIUS = 2.5
"""In spacings. Chance leaves smaller gaps between points."""
_MAX_STEEP_ERROR = 0.15
"""In spacings. Domes over hollow studs and lids over through-holes claim nearly twice that."""
_MIN_CLOSING, _GRAZING, _FACING = 0.15, 0.4, 0.9
_MIN_MOUTH, _MAX_ERROR = 0.06, 0.01
"""In the object's radius. A smaller mouth may be a stump. Past that error the network wins."""
_MAX_TROUGH = 0.8
"""Depth over width. Half a round ring has 0.5, and a deeper one is a vessel, like a cake tin."""
_BAND, _MIN_BAND_SHARE = 0.6, 0.6
_MAX_PATCHED, _MAX_MIRRORED, _HULL_POINTS = 60, 8, 4000


@dataclass(frozen=True, eq=False)
class Hole:
    """A place where the measured surface ends."""

    rim: Rim
    kind: Kind
    """A "hole" has surface all around it, and an "edge" is any other end of what was measured.
    The rest lack nothing: a vessel's "mouth", a "gap" as between slats, and the "base" it stood on.
    """
    patch: Patch | None = None
    """What the scan itself says is there."""

    @property
    def centre(self) -> Position:
        return as_position(self.rim.centre)

    @property
    def width(self) -> float:
        return 2 * self.rim.radius

    @property
    def is_opening(self) -> bool:
        return self.kind not in ("hole", "edge")


def find_holes(
    surfels: Surfels,
    rims: Sequence[Rim],
    mirrors: Callable[[], Points],
    floor: Floor | None = None,
    sights: Sequence[Sight] = (),
    borders: Sequence[Border] | None = None,
) -> list[Hole]:
    """Largest first. `mirrors` gives the object's mirror planes (n, 4), if they are needed.

    A mesh has `borders`, which are exact, in place of `rims`.
    """
    radius, mirrors = Frame.of_complete(surfels.points).radius, cache(mirrors)
    found: list[tuple[Rim, Kind]]
    if borders is None:
        rims = [rim for rim in rims if rim.radius >= _MIN_RADIUS * rim.spacing]
        found = [(rim, _kind_of(rim, surfels, radius, floor)) for rim in rims]
    else:
        found = [
            (rim := b.among(surfels), _kind_of_border(rim, surfels, radius, floor)) for b in borders
        ]
    ends = [rim for rim, kind in found if kind in ("mouth", "base") and not _is_on(floor, rim)]
    cut = [
        rim
        for rim in ends
        if _is_of_a_ring(rim, ends, surfels) or _is_of_a_break(rim, found, surfels)
    ]
    found = [(rim, "edge" if rim in cut else kind) for rim, kind in found]
    holes, tried = [], 0
    for rim, kind in found:
        patch = None
        if kind == "hole" and borders is None and _is_outline(rim, sights):
            kind = "edge"
        if kind == "hole" and tried < _MAX_PATCHED and rim.radius >= _MIN_RADIUS * rim.spacing:
            patch = _continuation(surfels, rim)
            tried += 1
            if tried <= _MAX_MIRRORED and not _is_exact(patch, surfels):
                patch = _best(patch, surfels, rim, mirrors())
        facing = [s for s in sights if abs(s.towards(rim.centre) @ rim.axes[:, 0]) > _GRAZING]
        if patch and seen_through(facing, patch.points, 3 * rim.spacing).mean() > 0.2:
            kind, patch = "gap", None
        holes.append(
            Hole(rim, kind, patch if patch and patch.error < _MAX_ERROR * radius else None)
        )
    return holes


def _mouth_or_base(rim: Rim, surfels: Surfels, radius: float, floor: Floor | None) -> Kind | None:
    if _is_on(floor, rim):
        return "base"
    if rim.radius > _MIN_MOUTH * radius and rim.is_round:
        # A neck that narrows looks like a hole, but for lying level at the very top.
        on_top = floor and rim.axes[:, 0] @ floor.up > 0.99 and rim.closing < 0.9
        if rim.is_steep or on_top:
            return "mouth" if floor or _has_a_foot(rim, surfels) else "base"
    return None


def _kind_of(rim: Rim, surfels: Surfels, radius: float, floor: Floor | None) -> Kind:
    if end := _mouth_or_base(rim, surfels, radius, floor):
        return end
    if rim.closing < _MIN_CLOSING or not rim.is_loop:
        return "edge"
    return "gap" if rim.is_slot or _is_framed(rim, surfels) else "hole"


def _kind_of_border(rim: Rim, surfels: Surfels, radius: float, floor: Floor | None) -> Kind:
    if _mouth_or_base(rim, surfels, radius, floor) == "mouth" and _is_outermost(rim, surfels):
        return "mouth"
    if _is_on(floor, rim) or (rim.is_steep and rim.is_round):
        return "base"
    return "hole" if rim.closing > 0 else "edge"


def _is_of_a_ring(rim: Rim, ends: list[Rim], surfels: Surfels) -> bool:
    """One side of a ring ends in two circles, one around the other, which face the same way."""
    offsets = surfels.points - rim.centre
    heights = offsets @ rim.axes[:, 0]
    radii = np.linalg.norm(offsets @ rim.axes[:, 1:], axis=1)
    for other in ends:
        width = abs(rim.radius - other.radius)
        between = abs(radii - (rim.radius + other.radius) / 2) < width / 4
        if (
            rim.axes[:, 0] @ other.axes[:, 0] > 0
            and np.linalg.norm(rim.centre - other.centre) < width / 2
            and between.any()
            and np.median(abs(heights[between])) < _MAX_TROUGH * width
        ):
            return True
    return False


def _is_of_a_break(rim: Rim, found: list[tuple[Rim, Kind]], surfels: Surfels) -> bool:
    """Where a piece of a leg or a pipe is missing, the two ends face each other across nothing."""
    for other, _ in found:
        way = unit(other.centre - rim.centre)
        facing = min(rim.axes[:, 0] @ way, -other.axes[:, 0] @ way) > _FACING
        if facing and other.is_steep and 0.5 < other.radius / rim.radius < 2:
            offsets = surfels.points - (rim.centre + other.centre) / 2
            halfway = offsets[abs(offsets @ way) < np.linalg.norm(other.centre - rim.centre) / 6]
            if (np.linalg.norm(np.cross(halfway, way), axis=1) >= 1.5 * rim.radius).all():
                return True
    return False


def _is_outermost(rim: Rim, surfels: Surfels) -> bool:
    """Unlike the end of a mug's inner wall, whose bottom the scanner did not reach."""
    depths = hull_depths(rim.points, surfels.points[:: len(surfels) // _HULL_POINTS + 1])
    return bool(np.median(depths) < rim.spacing)


def _is_on(floor: Floor | None, rim: Rim) -> bool:
    return bool(
        floor and np.quantile(floor.heights(rim.points), 0.8) < floor.tolerance + 3 * rim.spacing
    )


def _has_a_foot(rim: Rim, surfels: Surfels) -> bool:
    """Whether the far end is flat. If not, the object stood on this end, which went unseen."""
    depths = (rim.centre - surfels.points) @ rim.axes[:, 0]
    level = np.abs(surfels.normals @ rim.axes[:, 0]) > 0.97
    foot = level & (depths > np.quantile(depths, 0.998) - 2 * rim.spacing - 0.02 * rim.radius)
    return bool(surfels.areas[foot].sum() > 0.2 * np.pi * rim.radius**2)


def _is_outline(rim: Rim, sights: Sequence[Sight]) -> bool:
    """Whether the surface turns away from every sensor here, as it does inside a frame of tubes."""
    facing = [sight.towards(rim.centre) @ rim.axes[:, 0] for sight in sights]
    return bool(rim.is_steep and max(facing, default=0) < -_GRAZING)


def _is_framed(rim: Rim, surfels: Surfels) -> bool:
    """Whether only a narrow strip runs around it, as a handle does."""
    band = surroundings(surfels, rim, _BAND * rim.radius)
    full = np.pi * rim.radius**2 * ((1 + _BAND) ** 2 - 1)
    return bool(rim.is_flat and surfels.areas[band].sum() < _MIN_BAND_SHARE * rim.closing * full)


def _continuation(surfels: Surfels, rim: Rim) -> Patch | None:
    """A steep wall may be a tube's, which lacks nothing. Cut off flat, it tells of no end."""
    if not rim.is_steep:
        return continued(surfels, rim)
    patch = None if rim.is_flat else continued(surfels, rim)
    return patch if patch and patch.error < _MAX_STEEP_ERROR * rim.spacing else None


def _is_exact(patch: Patch | None, surfels: Surfels) -> bool:
    """Whether it is as near the truth as a measured point is."""
    return patch is not None and patch.error < max(1.5 * surfels.blur, 0.1) * surfels.spacing


def _best(patch: Patch | None, surfels: Surfels, rim: Rim, planes: Points) -> Patch | None:
    for plane in _with_rotations(planes):
        image = mirrored(surfels, rim, plane)
        if image and (patch is None or image.error < patch.error):
            patch = image
        if _is_exact(patch, surfels):
            break
    return patch


def _with_rotations(planes: Points) -> list[Points]:
    """Two mirrors at a slant suggest an axis, about which any plane is one."""
    slanted = [each for each in planes[1:] if abs(each[:3] @ planes[0, :3]) > 0.1]
    if not slanted:
        return list(planes)
    across = slanted[0] - planes[0] * (slanted[0][:3] @ planes[0, :3])
    across /= np.linalg.norm(across[:3])
    turns = np.pi * np.array([3, 1, 5, 2, 4]) / 6
    return [*planes, *(np.cos(turn) * planes[0] + np.sin(turn) * across for turn in turns)]

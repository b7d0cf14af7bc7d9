"""Where a capture was seen from: as its file says, or as a single view makes evident."""

import numpy as np

from pfnet_core.geometry import Cloud, Frame, Indices, Points
from pfnet_core.geometry.vectors import unit
from pfnet_core.models.any_scan.viewpoint import Viewpoints
from pfnet_core.surfaces.floors import Floor
from pfnet_core.surfaces.free_space import Sight

_PROBES, _SEARCHED = 1000, 4000
_MARGIN, _CAMERA_DISTANCES = 0.05, (0.5, 30)
"""In the capture's radius."""
_CLEAR = 1.5
"""A sensor stands at least so many of an object's radii from its centre."""
_MAX_SCENE_OVERLAP, _MAX_EXPOSED = 0.015, 0.12
_MAX_SENSORS, _SAME_DIRECTION = 8, 0.95


def stated_sights(cloud: Cloud | None, indices: Indices, points: Points) -> list[Sight]:
    """For `points`, which are `cloud`'s at `indices`."""
    if cloud is None or not cloud.sensors:
        return []
    if cloud.sensor:
        return [Sight(np.array(cloud.sensor), points)]
    if "scan" not in cloud.fields:
        return []
    scans = cloud.fields["scan"][indices]
    return [
        Sight(np.array(position), points[scans == scan])
        for scan, position in enumerate(cloud.sensors[:_MAX_SENSORS])
        if np.count_nonzero(scans == scan) > _PROBES // 10
    ]


def camera_at_origin(points: Points, floor: Floor) -> list[Sight]:
    """A depth camera's own coordinates show in a scene, whose shadows then fall just so."""
    frame, origin = Frame.of_complete(points), np.zeros(3)
    if not (_is_near(origin, frame) and floor.heights(origin) > 0.1 * frame.radius):
        return []
    sight = Sight(origin, points)
    return [sight] if _overlap(sight, frame) < _MAX_SCENE_OVERLAP else []


def possible_viewpoints(points: Points, floor: Floor | None) -> Points:
    """(n, 3): the places from which an object's distinct `points` are a single view."""
    frame = Frame.of_complete(points)
    if not (found := Viewpoints.of(frame.normalise(points[:: len(points) // _SEARCHED + 1]))):
        return np.empty((0, 3))
    # A shell is a single view from either side.
    positions = frame.restore(np.concatenate([found.positions[:4], -found.positions[:4]]))
    origin = frame.normalise(np.zeros(3))  # a depth camera's own place, and then exact
    agrees = np.abs(unit(found.positions) @ unit(origin)).max() > _SAME_DIRECTION
    if agrees and _is_near(np.zeros(3), frame) and np.linalg.norm(origin) > _CLEAR:
        positions = np.concatenate([np.zeros((1, 3)), positions])
    return positions[floor.heights(positions) > 0] if floor else positions


def evident_sight(viewpoints: Points, points: Points, hidden: Points) -> list[Sight]:
    """The first of `viewpoints` that sees all `points` and few of those held to be `hidden`."""
    # From close behind a ball, little of its hidden side is in the way of its front.
    whole = Frame.of_complete(np.concatenate([points, hidden]))
    viewpoints = viewpoints[np.linalg.norm(whole.normalise(viewpoints), axis=1) > _CLEAR]
    if not (len(viewpoints) and len(hidden)):
        return []
    frame, probes = Frame.of_complete(points), hidden[:: len(hidden) // _PROBES + 1]
    rough = [Sight(at, points[:: len(points) // _SEARCHED + 1]) for at in viewpoints]
    overlaps = np.array([_overlap(each, frame) for each in rough])
    exposed = np.array([np.mean(s.clearance(probes) > _MARGIN * frame.radius) for s in rough])
    fitting = (overlaps < 1.5 * overlaps.min() + 0.03) & (exposed < _MAX_EXPOSED)
    fitting &= exposed < exposed.min() + 0.03
    return [Sight(viewpoints[fitting.argmax()], points)] if fitting.any() else []


def _is_near(position: Points, frame: Frame) -> bool:
    low, high = _CAMERA_DISTANCES
    return bool(low < np.linalg.norm(frame.normalise(position)) < high)


def _overlap(sight: Sight, frame: Frame) -> float:
    return sight.overlap(
        sight.returns[:: len(sight.returns) // _PROBES + 1], _MARGIN * frame.radius
    )

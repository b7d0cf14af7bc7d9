"""One object scanned from a place of the caller's choosing."""

import math

import numpy as np
import torch

from pfnet_core.datasets import Entry, Shape
from pfnet_core.geometry import Frame, Points, Pose, Position, Transform
from pfnet_core.sensors.depth import Camera, scan_lines, visible
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.surfaces import SURFACE_POINTS, Surfaces

_DISTANCE = 3.0
"""Of the sensor, in radii of the object."""


def scan_from(
    points: Points, towards: Position, pose: Pose, *, lidar: bool = False, noise: float = 0.0
) -> tuple[Points, Points]:
    """What a sensor measures of a complete object, and the surface that is hidden from it.

    Args:
        points: (N, 3). Gaps between few points are filled first, so that they hide the far side.
        towards: a position in the sensor's direction from the object's centre.
        pose: says which way is up, about which a lidar spins.
        noise: the deviation along each ray, in radii of the object.
    """
    transform = Transform(Frame.of_complete(points), pose)
    framed, draws = transform.normalise(points), Draws.seeded(0, 1)
    surface = Surfaces.of(Shape(Entry("", "", "test"), framed, np.zeros(len(framed), np.uint8)))
    if len(framed) > SURFACE_POINTS:
        surface = surface._replace(points=torch.from_numpy(framed).float()[None])
    x, y, z = transform.normalise(towards)
    place = math.atan2(z, x), math.atan2(y, math.hypot(x, z)), _DISTANCE
    camera = Camera(*torch.tensor(place).view(3, 1, 1))
    seen = visible(surface, camera, draws)
    swept = seen & scan_lines(surface.points, camera, draws) if lidar else seen
    measured, hidden = (surface.points[each].double().numpy() for each in (swept, ~seen))
    rays = measured - _DISTANCE * camera.axes[0, 2].numpy()
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    measured += noise * np.random.default_rng(0).normal(size=(len(rays), 1)) * rays
    return transform.restore(measured), transform.restore(hidden)

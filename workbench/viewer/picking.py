"""From the cursor to a point in the scene."""

import numpy as np

from pfnet_core.geometry import Points, Position, as_position
from workbench.scene import Scene, Spheres
from workbench.viewer.camera import Camera, Pixel

_REACH = 12
"""Pixels. Clouds have gaps, so a click beside a sphere counts too."""
_SURFACE_RADIUS = 0.04


def pick(scene: Scene, camera: Camera, cursor: Pixel) -> tuple[str, int] | None:
    """The layer and row of the front sphere under the cursor, or else of the closest in reach."""
    spheres = Spheres.joined(list(scene.values()))
    pixels, depths = camera.project(spheres.centres)
    drawn = (depths > 0) & (spheres.radii > 0)
    radii = spheres.radii * camera.focal_length / np.where(drawn, depths, 1)
    gaps = np.where(drawn, np.linalg.norm(pixels - cursor, axis=1) - radii, np.inf)
    if not (gaps <= _REACH).any():
        return None
    fronts = np.where(gaps <= 0, depths - spheres.radii, np.inf)
    best = int(fronts.argmin() if (gaps <= 0).any() else gaps.argmin())
    for name, layer in scene.items():
        if best < len(layer.centres):
            return name, best
        best -= len(layer.centres)
    return None


def pick_surface(cloud: Points, camera: Camera, cursor: Pixel) -> Position | None:
    """The point of `cloud`, in its unit sphere, that is under the cursor on the near surface."""
    # Fat spheres close the gaps, through which the cursor would reach the far side.
    hit = pick({"": Spheres.of(cloud, _SURFACE_RADIUS, np.zeros(3))}, camera, cursor)
    return as_position(cloud[hit[1]]) if hit else None


def point_among(cloud: Points, camera: Camera, cursor: Pixel) -> Points:
    """Under the cursor, as deep as the points around it: in a hole, about level with its rim."""
    pixels, depths = camera.project(cloud)
    around = np.argsort(np.linalg.norm(pixels - cursor, axis=1))[: len(cloud) // 10 + 1]
    return camera.unproject(cursor, float(np.percentile(depths[around], 25)))


def point_on_globe(camera: Camera, cursor: Pixel, radius: float, *, far_side: bool) -> Points:
    """Where the cursor meets the sphere around the origin; beside it, the nearest of its rim."""
    ray = camera.unproject(cursor, 1.0) - camera.eye
    ray /= np.linalg.norm(ray)
    closest = camera.eye - (camera.eye @ ray) * ray
    miss = float(np.linalg.norm(closest))
    if miss >= radius:
        return closest * radius / miss
    return closest + (1 if far_side else -1) * np.sqrt(radius**2 - miss**2) * ray

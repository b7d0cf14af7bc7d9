"""From the cursor to a point in the scene."""

import numpy as np
import scipy

from pfnet_core.geometry import Points, Position, as_position
from workbench.scene import Scene, Spheres
from workbench.viewer.camera import Camera, Pixel

_REACH = 12
"""Pixels. Clouds have gaps, so a click beside a sphere counts too."""
_SURFACE_RADIUS = 0.04
_RAYS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_STEP = 5
"""In cells of depth from one cell to the next: steeper than this, the surface has an edge."""
_NOTHING = 1e3


def pick(scene: Scene, camera: Camera, cursor: Pixel) -> tuple[str, int] | None:
    """The layer and row of the front sphere under the cursor, or else of the closest in reach."""
    spheres = Spheres.joined(list(scene.values()))
    pixels, depths = camera.project(spheres.centres)
    drawn = (depths > 0) & (spheres.radii > 0)
    radii = spheres.radii * camera.scales(depths)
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
    radius = min(_SURFACE_RADIUS, 5 / len(cloud) ** 0.5)
    hit = pick({"": Spheres.of(cloud, radius, np.zeros(3))}, camera, cursor)
    return as_position(cloud[hit[1]]) if hit else None


def pick_hole(cloud: Points, spacing: float, camera: Camera, cursor: Pixel) -> Points:
    """The middle of the rim around the cursor, whatever shows through it.

    With no rim, the place under the cursor that is as deep as the near surface around it.
    """
    pixels, depths = camera.project(cloud)
    pixels, depths, cell = pixels[depths > 0], depths[depths > 0], 1.5 * spacing
    side = cell * float(camera.scales(camera.target_depth))
    reach, centre, found = int(1 / cell) + 2, np.array(cursor), None
    for _ in range(3):  # from its middle, the rim is sampled evenly
        cells = np.rint((pixels - centre) / side).astype(int) + reach
        near = ((cells >= 0) & (cells <= 2 * reach)).all(axis=1)
        front = np.full((2 * reach + 1,) * 2, _NOTHING)
        np.minimum.at(front, tuple(cells[near].T), depths[near])
        front = scipy.ndimage.grey_opening(front, 3)  # closes the gaps between points
        steps = np.arange(reach)[:, None, None] * np.column_stack([np.cos(_RAYS), np.sin(_RAYS)])
        profiles = front[tuple(np.rint(steps + reach).astype(int).T)]
        jumps = np.diff(profiles)
        rays, firsts = np.arange(len(_RAYS)), (np.abs(jumps) > _STEP * cell).argmax(axis=1)
        rays = rays[jumps[rays, firsts] < -_STEP * cell]
        if len(rays) < 0.7 * len(_RAYS):
            break
        ends = firsts[rays] + 1
        found = camera.unproject(centre + side * steps[ends, rays], profiles[rays, ends]).mean(0)
        centre, _ = camera.project(found)
    if found is not None:
        return found
    if not len(depths):
        return camera.unproject(cursor, camera.target_depth)
    around = np.argsort(np.linalg.norm(pixels - cursor, axis=1))[:200]
    return camera.unproject(cursor, np.percentile(depths[around], 20))


def point_on_globe(camera: Camera, cursor: Pixel, radius: float, *, far_side: bool) -> Points:
    """Where the cursor meets the sphere around the origin; beside it, the nearest of its rim."""
    start = camera.unproject(cursor, 1.0)
    ray = camera.unproject(cursor, 2.0) - start
    ray /= np.linalg.norm(ray)
    closest = start - (start @ ray) * ray
    miss = float(np.linalg.norm(closest))
    if miss >= radius:
        return closest * radius / miss
    return closest + (1 if far_side else -1) * np.sqrt(radius**2 - miss**2) * ray

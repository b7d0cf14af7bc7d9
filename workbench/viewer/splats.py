"""Spheres drawn in numpy: for thumbnails, and for the view where there is no OpenGL."""

import numpy as np
from numpy.typing import NDArray

from workbench.scene import Spheres
from workbench.viewer.camera import Camera
from workbench.viewer.shading import in_sight, lighting

_LARGEST_RADIUS = 40


def draw_splats(spheres: Spheres, camera: Camera) -> NDArray[np.uint8]:
    """(height, width, 4) RGBA, transparent where there is no sphere."""
    spheres = in_sight(spheres, camera)
    # Back to front, so that the highest row to cover a pixel owns it.
    spheres = spheres[np.argsort(spheres.radii - camera.to_view(spheres.centres)[:, 2])]
    centres, depths = camera.project(spheres.centres)
    radii = np.clip(spheres.radii * camera.focal_length / depths, 1, _LARGEST_RADIUS)

    owners = np.full((camera.height, camera.width), -1)
    reaches = np.ceil(radii).astype(int)
    for reach in np.unique(reaches):
        (rows,) = np.nonzero(reaches == reach)
        square = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, 1, -1)
        x, y = np.floor(centres[rows].T[..., None]).astype(int) + square
        gaps = np.hypot(x + 0.5 - centres[rows, :1], y + 0.5 - centres[rows, 1:])
        inside = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
        covered = inside & (gaps <= radii[rows, None])
        np.maximum.at(owners, (y[covered], x[covered]), rows[np.nonzero(covered)[0]])

    y, x = np.nonzero(owners >= 0)
    rows = owners[y, x]
    factor, gloss = lighting((np.column_stack([x, y]) + 0.5 - centres[rows]) / radii[rows, None])
    image = np.zeros((camera.height, camera.width, 4), np.uint8)
    image[y, x, :3] = 255 * np.minimum(spheres.colours[rows] * factor + gloss, 1)
    image[y, x, 3] = 255
    return image

"""How a sphere is lit, and which are worth drawing: shared by both renderers."""

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Points
from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera

NEAREST_DEPTH = 0.05

_LIGHT = np.array([-0.35, -0.45, -0.82])
"""Towards the lamp, in view space: above the viewer's left shoulder."""
_HAZE = 0.3


def lighting(offsets: Points) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """A colour's factor and the white added to it, each (..., 1), across a sphere's face.

    `offsets` (..., 2) are from its centre on screen, in radii.
    """
    bulge = np.sqrt(np.clip(1 - np.square(offsets).sum(axis=-1, keepdims=True), 0, 1))
    facing = np.clip(offsets @ _LIGHT[:2, None] - bulge * _LIGHT[2], 0, 1)
    return 0.52 + 0.48 * facing, 0.16 * facing**12


def in_sight(spheres: Spheres, camera: Camera) -> Spheres:
    pixels, depths = camera.project(spheres.centres)
    radii = (spheres.radii * camera.focal_length / np.maximum(depths, NEAREST_DEPTH))[:, None]
    inside = ((pixels + radii > 0) & (pixels - radii < (camera.width, camera.height))).all(axis=1)
    return spheres[inside & (depths - spheres.radii > NEAREST_DEPTH) & (spheres.radii > 0)]


def hazed(spheres: Spheres, camera: Camera, background: Colours) -> Spheres:
    """Fade what lies behind the camera's target, which tells the far side from the near."""
    behind = np.clip(camera.to_view(spheres.centres)[:, 2:] - camera.distance, 0, 1)
    colours = spheres.colours + _HAZE * behind * (background - spheres.colours)
    return Spheres(spheres.centres, spheres.radii, colours)


def typical_radius(spheres: Spheres, camera: Camera) -> float:
    """In pixels."""
    radii = spheres.radii * camera.focal_length / camera.to_view(spheres.centres)[:, 2]
    return float(np.median(radii)) if len(radii) else 1.0


def relief(depths: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    """(height, width): darkens what lies behind its neighbours, which gives flat dots a shape.

    `depths` are 0 where nothing is drawn.
    """
    drawn = depths > 0
    padded = np.pad(np.where(drawn, depths, np.float32(1e3)), reach, mode="edge")
    near, middle, far = slice(-2 * reach), slice(reach, -reach), slice(2 * reach, None)
    around = (padded[near, middle], padded[far, middle], padded[middle, near], padded[middle, far])
    behind = sum(np.maximum(depths - each, 0) for each in around)
    return 0.45 + 0.55 * np.exp(-12 * behind)

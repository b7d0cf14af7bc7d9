"""How a sphere is lit, and which are worth drawing: shared by both renderers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Points
from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera

NEAREST_DEPTH = 0.05
EMPTY_DEPTH = np.float32(1e3)
MAX_DOMES = 12_000
"""More spheres than this are too small to tell from flat dots."""

_LIGHT = np.array([-0.35, -0.45, -0.82])
"""Towards the lamp, in view space: above the viewer's left shoulder."""
_HAZE = 0.3


@dataclass(frozen=True, eq=False)
class Shot:
    spheres: Spheres
    camera: Camera
    background: Colours


def lighting(offsets: Points) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """The `shading` across a sphere's face."""
    return shading(facing_the_lamp(offsets))


def facing_the_lamp(offsets: Points) -> NDArray[np.floating]:
    """(..., 1), from 0 to 1, for `offsets` (..., 2) from a sphere's centre on screen, in radii."""
    bulge = np.sqrt(np.clip(1 - np.square(offsets).sum(axis=-1, keepdims=True), 0, 1))
    return np.clip(offsets @ _LIGHT[:2, None] - bulge * _LIGHT[2], 0, 1)


def shading(facing: NDArray[np.floating]) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """A colour's factor, and the white added to it."""
    return 0.52 + 0.48 * facing, 0.16 * facing**12


def in_sight(spheres: Spheres, camera: Camera) -> Spheres:
    pixels, depths = camera.project(spheres.centres)
    radii = (spheres.radii * camera.focal_length / np.maximum(depths, NEAREST_DEPTH))[:, None]
    inside = ((pixels + radii > 0) & (pixels - radii < (camera.width, camera.height))).all(axis=1)
    return spheres[inside & (depths - spheres.radii > NEAREST_DEPTH) & (spheres.radii > 0)]


def hazed(spheres: Spheres, camera: Camera, background: Colours) -> Spheres:
    depths = camera.to_view(spheres.centres)[:, 2]
    return Spheres(
        spheres.centres, spheres.radii, haze(spheres.colours, depths, camera, background)
    )


def haze(
    colours: Colours, depths: NDArray[np.floating], camera: Camera, background: Colours
) -> Colours:
    """Fade what lies behind the camera's target, which tells the far side from the near."""
    share = _HAZE * np.clip(depths - camera.distance, 0, 1)
    return (colours.T * (1 - share) + np.outer(background, share)).T


def typical_radius(spheres: Spheres, camera: Camera) -> float:
    """In pixels."""
    radii = spheres.radii * camera.focal_length / camera.to_view(spheres.centres)[:, 2]
    return float(np.median(radii)) if len(radii) else 1.0


def relief(gaps: Iterable[NDArray[np.floating]]) -> NDArray[np.floating]:
    """Darkens what lies behind its four neighbours by `gaps`, which gives flat dots a shape."""
    return 0.45 + 0.55 * np.exp(-12 * sum(np.maximum(gap, 0) for gap in gaps))

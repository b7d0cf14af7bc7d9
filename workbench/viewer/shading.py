"""How a sphere is lit, and which are worth drawing: shared by both renderers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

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
_HAZE = 0.35


@dataclass(frozen=True, eq=False)
class Shot:
    spheres: Spheres
    camera: Camera
    background: Colours
    meshes: Sequence[Spheres] = ()
    """Those that Open3D draws as their triangles, which a draft has among `spheres`."""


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
    radii = (spheres.radii * camera.scales(depths))[:, None]
    inside = ((pixels + radii > 0) & (pixels - radii < (camera.width, camera.height))).all(axis=1)
    return spheres[inside & (depths - spheres.radii > NEAREST_DEPTH) & (spheres.radii > 0)]


def tinted(spheres: Spheres, camera: Camera, background: Colours) -> Spheres:
    """Light the surfels, from both sides, and fade what lies behind the camera's target."""
    behind = spheres.centres @ camera.axes[2] - camera.target @ camera.axes[2]
    haze = _HAZE * np.clip(behind, 0, 1)
    facing = np.abs(spheres.normals @ (_LIGHT @ camera.axes))
    light = np.where(is_surfel(spheres), 0.4 + 0.6 * facing, 1)
    colours = spheres.colours.T * (light * (1 - haze)) + np.outer(background, haze)
    return replace(spheres, colours=colours.T)


def is_surfel(spheres: Spheres) -> NDArray[np.bool_]:
    return np.einsum("nx,nx->n", spheres.normals, spheres.normals) > 0


def typical_radius(spheres: Spheres, camera: Camera) -> float:
    """In pixels."""
    radii = spheres.radii * camera.scales(camera.to_view(spheres.centres)[:, 2])
    return float(np.median(radii)) if len(radii) else 1.0


def relief(gaps: Iterable[NDArray[np.floating]], radius: float) -> NDArray[np.floating]:
    """Eye-dome lighting (Boucheny, 2009): darkens what lies behind its neighbours by `gaps`.

    Steps as small as a disc's `radius` are the discs' own, and no edge of the surface.
    """
    return 0.35 + 0.65 * np.exp(-10 * sum(np.maximum(gap - 2.5 * radius, 0) for gap in gaps))

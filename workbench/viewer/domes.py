"""Spheres and surfaces as one triangle mesh in view space.

Only the half of a sphere that faces the camera is built, with the light baked into its colours.
For the same number of triangles that gives a far rounder outline than a whole sphere does.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pfnet_core.geometry import Points
from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera
from workbench.viewer.shading import lighting, tinted, typical_radius


class Mesh(NamedTuple):
    vertices: Points
    triangles: NDArray[np.int32]
    colours: Colours

    def plus(self, other: "Mesh") -> "Mesh":
        other = other._replace(triangles=other.triangles + len(self.vertices))
        return Mesh._make(map(np.concatenate, zip(self, other, strict=True)))


def surface_mesh(surface: Spheres, camera: Camera, background: Colours) -> Mesh:
    """Its triangles, each lit as a surfel is."""
    assert surface.triangles is not None
    corners = surface.triangles
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
    flat = Spheres.of(corners.reshape(-1, 3), 0, surface.colours[0], normals.repeat(3, axis=0))
    triangles = np.arange(len(flat.radii), dtype=np.int32).reshape(-1, 3)
    return Mesh(camera.to_view(flat.centres), triangles, tinted(flat, camera, background).colours)


def dome_mesh(spheres: Spheres, camera: Camera, *, coarse: bool) -> Mesh:
    centres = camera.to_view(spheres.centres)
    typical_pixels = typical_radius(spheres, camera)
    rings, segments = (2, 8) if coarse else (3, 24) if typical_pixels > 9 else (2, 12)
    corners, triangles = _dome(rings, segments)
    factor, gloss = lighting(corners[:, :2])
    firsts = np.arange(len(centres), dtype=np.int32) * len(corners)
    return Mesh(
        (centres[:, None] + spheres.radii[:, None, None] * corners).reshape(-1, 3),
        (firsts[:, None, None] + triangles).reshape(-1, 3),
        np.minimum(spheres.colours[:, None] * factor + gloss, 1).reshape(-1, 3),
    )


@cache
def _dome(rings: int, segments: int) -> tuple[Points, NDArray[np.int32]]:
    """A unit half sphere that bulges towards -z: its pole, then ring after ring."""
    around = np.linspace(0, 2 * np.pi, segments, endpoint=False)
    corners = [np.array([[0.0, 0.0, -1.0]])]
    for tilt in np.linspace(0, np.pi / 2, rings + 1)[1:]:
        x, y = np.sin(tilt) * np.cos(around), np.sin(tilt) * np.sin(around)
        corners.append(np.column_stack([x, y, np.full(segments, -np.cos(tilt))]))
    this = np.arange(segments) + 1
    after = np.roll(this, -1)
    triangles = [np.column_stack([0 * this, after, this])]
    for inner in range(0, (rings - 1) * segments, segments):
        triangles.append(inner + np.column_stack([this, after, this + segments]))
        triangles.append(inner + np.column_stack([after, after + segments, this + segments]))
    return np.concatenate(corners), np.concatenate(triangles, dtype=np.int32)

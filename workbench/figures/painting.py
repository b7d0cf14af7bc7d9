"""Smooth spheres on a transparent ground, at any size."""

import numpy as np
from PIL import Image

from workbench.scene import Spheres
from workbench.viewer.camera import Camera
from workbench.viewer.shading import in_sight, is_surfel, lighting, tinted, typical_radius
from workbench.viewer.splats import draw_splats

_MAX_ONE_BY_ONE, _TINY_PIXELS = 20_000, 0.7
_MAX_DOUBLED_PIXELS = 3_000_000


def paint_spheres(spheres: Spheres, camera: Camera) -> Image.Image:
    spheres = tinted(in_sight(spheres, camera), camera, np.ones(3))
    tiny = typical_radius(spheres, camera) < _TINY_PIXELS
    if len(spheres.radii) > _MAX_ONE_BY_ONE or tiny or is_surfel(spheres).any():
        # All at once, with edges smoothed by shrinking.
        scale = 2 if camera.width * camera.height < _MAX_DOUBLED_PIXELS else 1
        larger = camera.resized(scale * camera.width, scale * camera.height)
        return Image.fromarray(draw_splats(spheres, larger)).reduce(scale)
    centres, depths = camera.project(spheres.centres)
    radii = np.maximum(spheres.radii * camera.scales(depths), 0.6)
    size = np.array([camera.width, camera.height])
    lows = np.clip(centres - radii[:, None] - 1, 0, size).astype(int)
    highs = np.clip(centres + radii[:, None] + 2, 0, size).astype(int)
    # Premultiplied by alpha, so that laying one sphere over the rest is one blend.
    canvas = np.zeros((camera.height, camera.width, 4), np.uint8)
    for row in np.argsort(spheres.radii - depths):
        (left, top), (right, bottom) = lows[row], highs[row]
        offsets = np.mgrid[left:right, top:bottom].T + 0.5 - centres[row]
        cover = np.clip(radii[row] + 0.5 - np.linalg.norm(offsets, axis=2, keepdims=True), 0, 1)
        factor, gloss = lighting(offsets / radii[row])
        colour = np.dstack(
            [np.minimum(spheres.colours[row] * factor + gloss, 1), np.ones_like(cover)]
        )
        patch = canvas[top:bottom, left:right]
        patch[:] = np.rint(patch + cover * (255 * colour - patch))
    return Image.frombuffer("RGBa", tuple(size.tolist()), canvas, "raw", "RGBa", 0, 1).convert(
        "RGBA"
    )

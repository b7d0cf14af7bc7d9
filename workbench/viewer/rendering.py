"""The render process's jobs."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from workbench.viewer.domes import dome_mesh, surface_mesh
from workbench.viewer.shading import MAX_DOMES, Shot, in_sight, is_surfel, tinted

if TYPE_CHECKING:
    from workbench.viewer.open3d_canvas import Open3DCanvas

_canvas: "Open3DCanvas | None" = None


def render_all(shots: Sequence[Shot]) -> list[NDArray[np.uint8]]:
    return list(map(render, shots))


def render(shot: Shot) -> NDArray[np.uint8]:
    """RGB, by Open3D."""
    canvas = _canvas_of_size(shot.camera.width, shot.camera.height)
    camera, background = shot.camera, shot.background
    spheres = tinted(in_sight(shot.spheres, camera), camera, background)
    if not (len(spheres.centres) or shot.meshes):
        return np.rint(255 * background).astype(np.uint8).reshape(1, 1, 3)
    dots = is_surfel(spheres)
    if (~dots).sum() > MAX_DOMES:
        dots |= spheres.radii <= np.sort(spheres.radii[~dots])[-MAX_DOMES - 1]
    mesh = dome_mesh(spheres[~dots], camera, coarse=bool(dots.any()))
    for surface in shot.meshes:
        mesh = mesh.plus(surface_mesh(surface, camera, background))
    return canvas.draw(mesh, spheres[dots], camera, background)


def prefer_egl() -> None:
    """With no display to find, Open3D uses EGL, which works under X11, Wayland and neither."""
    if sys.platform == "linux":
        os.environ.pop("DISPLAY", None)
        os.environ.pop("XDG_SESSION_TYPE", None)
        os.environ["WAYLAND_DISPLAY"] = "/no-such-display"


def _canvas_of_size(width: int, height: int) -> "Open3DCanvas":
    global _canvas
    if _canvas and _canvas.size == (width, height):
        return _canvas
    if _canvas:
        _canvas.close()
        _canvas = None
    prefer_egl()
    try:
        from workbench.viewer.open3d_canvas import Open3DCanvas
    except (ImportError, OSError) as error:
        raise PFNetError(f"Open3D could not be loaded ({error}).") from error
    _canvas = Open3DCanvas(width, height)
    return _canvas

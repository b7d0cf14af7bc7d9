"""The render process's jobs."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera
from workbench.viewer.domes import dome_mesh
from workbench.viewer.shading import hazed, in_sight
from workbench.viewer.splats import draw_splats

if TYPE_CHECKING:
    from workbench.viewer.open3d_canvas import Open3DCanvas

_MOST_DOMES = 12_000

_canvas: "Open3DCanvas | None" = None


@dataclass(frozen=True, eq=False)
class Shot:
    spheres: Spheres
    camera: Camera
    background: Colours
    draft: bool
    """Fewer triangles and rough edges, for while things move."""


def render_all(shots: Sequence[Shot], *, opengl: bool) -> list[NDArray[np.uint8]]:
    return list(map(render if opengl else render_without_opengl, shots))


def render(shot: Shot) -> NDArray[np.uint8]:
    """RGB, by Open3D."""
    canvas = _canvas_of_size(shot.camera.width, shot.camera.height)
    spheres = hazed(in_sight(shot.spheres, shot.camera), shot.camera, shot.background)
    if not len(spheres.centres):
        return np.rint(255 * shot.background).astype(np.uint8).reshape(1, 1, 3)
    # A dense layer is drawn as flat dots, which a scan has too many of to tell from spheres.
    dense = (spheres.radii <= np.median(spheres.radii)) & (len(spheres.radii) > _MOST_DOMES)
    dense |= spheres.radii < np.sort(spheres.radii)[-_MOST_DOMES:][0]
    mesh = dome_mesh(spheres[~dense], shot.camera, draft=shot.draft or bool(dense.any()))
    return canvas.draw(mesh, spheres[dense], shot.camera, shot.background, smooth=not shot.draft)


def render_without_opengl(shot: Shot) -> NDArray[np.uint8]:
    """RGBA, by numpy."""
    return draw_splats(hazed(shot.spheres, shot.camera, shot.background), shot.camera)


def _canvas_of_size(width: int, height: int) -> "Open3DCanvas":
    global _canvas
    if _canvas and _canvas.size == (width, height):
        return _canvas
    if _canvas:
        _canvas.close()
        _canvas = None
    if sys.platform == "linux":
        # With no display to find, Open3D uses EGL, which works under X11, Wayland and neither.
        os.environ.pop("DISPLAY", None)
        os.environ.pop("XDG_SESSION_TYPE", None)
        os.environ["WAYLAND_DISPLAY"] = "/no-such-display"
    try:
        from workbench.viewer.open3d_canvas import Open3DCanvas
    except (ImportError, OSError) as error:
        raise PFNetError(f"Open3D could not be loaded ({error}).") from error
    _canvas = Open3DCanvas(width, height)
    return _canvas

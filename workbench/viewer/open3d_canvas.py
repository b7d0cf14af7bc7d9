"""A hidden Open3D window that draws meshes. Only the render process imports this."""

import numpy as np
import open3d as o3d
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera, Pixel
from workbench.viewer.domes import Mesh
from workbench.viewer.shading import EMPTY_DEPTH, NEAREST_DEPTH, relief, typical_radius

_SUBPIXELS = ((0.125, 0.375), (0.375, -0.125), (-0.125, -0.375), (-0.375, 0.125))
"""A hidden window has no antialiasing, so a smooth frame is the mean of shifted ones."""


class Open3DCanvas:
    """Its size is fixed, and closing one blanks any other: keep one at a time."""

    def __init__(self, width: int, height: int) -> None:
        o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
        self.size = (width, height)
        self._window = o3d.visualization.Visualizer()
        if not self._window.create_window(width=width, height=height, visible=False):
            raise PFNetError("Open3D found no OpenGL 3.3 on this computer.")
        # The view stays blank until it has seen some bounds, with their centre ahead of the eye.
        bounds = o3d.geometry.AxisAlignedBoundingBox((-1, -1, 4), (1, 1, 6))
        self._window.add_geometry(bounds)
        self._window.remove_geometry(bounds, reset_bounding_box=False)
        self._mesh = o3d.geometry.TriangleMesh()
        self._dots = o3d.geometry.PointCloud()
        for geometry in (self._mesh, self._dots):
            self._window.add_geometry(geometry, reset_bounding_box=False)

    def draw(
        self, mesh: Mesh, dots: Spheres, camera: Camera, background: Colours
    ) -> NDArray[np.uint8]:
        """(height, width, 3) RGB of a mesh that is already in view space, and of flat dots."""
        self._mesh.vertices = o3d.utility.Vector3dVector(mesh.vertices)
        self._mesh.triangles = o3d.utility.Vector3iVector(mesh.triangles)
        self._mesh.vertex_colors = o3d.utility.Vector3dVector(mesh.colours)
        self._window.update_geometry(self._mesh)
        centres, radius = camera.to_view(dots.centres), typical_radius(dots, camera)
        self._dots.points = o3d.utility.Vector3dVector(centres)
        self._dots.colors = o3d.utility.Vector3dVector(np.array(dots.colours))
        self._window.update_geometry(self._dots)
        options = self._window.get_render_option()
        options.background_color, options.light_on = background, False
        options.point_size = max(2 * radius, 1.5)
        farthest = max(each[:, 2].max(initial=0) for each in (mesh.vertices, centres)) + 1
        total = self._capture(camera, farthest, _SUBPIXELS[0])
        for shift in _SUBPIXELS[1:]:
            total += self._capture(camera, farthest, shift)
        total *= 255 / len(_SUBPIXELS)
        if len(centres):
            depths = np.asarray(self._window.capture_depth_float_buffer(do_render=True))
            total *= _relief(depths, max(1, round(radius)))[..., None]
        return np.rint(total, out=total).astype(np.uint8)

    def close(self) -> None:
        self._window.destroy_window()

    def _capture(self, camera: Camera, farthest: float, shift: Pixel) -> Colours:
        view = self._window.get_view_control()
        view.set_constant_z_near(NEAREST_DEPTH)
        view.set_constant_z_far(farthest)
        parameters = view.convert_to_pinhole_camera_parameters()
        # The system may have given the window more pixels than were asked for.
        width, height = parameters.intrinsic.width, parameters.intrinsic.height
        focal = camera.focal_length
        parameters.intrinsic.set_intrinsics(
            width,
            height,
            focal * width / camera.width,
            focal * height / camera.height,
            width / 2 - 0.5 + shift[0],
            height / 2 - 0.5 + shift[1],
        )
        parameters.extrinsic = np.eye(4)
        view.convert_from_pinhole_camera_parameters(parameters, allow_arbitrary=True)
        return np.asarray(self._window.capture_screen_float_buffer(do_render=True))


def _relief(depths: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    """Of each pixel. `depths` (height, width) are 0 where nothing is drawn."""
    padded = np.pad(np.where(depths > 0, depths, EMPTY_DEPTH), reach, mode="edge")
    near, middle, far = slice(-2 * reach), slice(reach, -reach), slice(2 * reach, None)
    around = (padded[near, middle], padded[far, middle], padded[middle, near], padded[middle, far])
    return relief(depths - each for each in around)

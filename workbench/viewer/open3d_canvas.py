"""A hidden Open3D window that draws meshes. Only the render process imports this."""

import numpy as np
import open3d as o3d
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Points
from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera, Pixel
from workbench.viewer.domes import Mesh
from workbench.viewer.shading import EMPTY_DEPTH, NEAREST_DEPTH, relief, typical_radius

_SUBPIXELS = ((0.125, 0.375), (0.375, -0.125), (-0.125, -0.375), (-0.375, 0.125))
"""A hidden window has no antialiasing, so a smooth frame is the mean of shifted ones."""
_SIZES_PER_DOUBLING = 2
_SQUARE = np.pi**0.5
"""The side of a square dot with the area of a disc of radius 1."""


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
        self._mesh.vertices = _for_the_pinhole(mesh.vertices, camera)
        self._mesh.triangles = o3d.utility.Vector3iVector(mesh.triangles)
        self._mesh.vertex_colors = o3d.utility.Vector3dVector(mesh.colours)
        self._window.update_geometry(self._mesh)
        options = self._window.get_render_option()
        options.background_color, options.light_on = background, False
        options.mesh_show_back_face = True
        centres = camera.to_view(dots.centres)
        farthest = max(each[:, 2].max(initial=0) for each in (mesh.vertices, centres)) + 1
        picture, front = np.zeros(1), np.full((1, 1), np.inf)
        # Open3D gives all dots one size, so each size is drawn apart, and the nearest shows.
        sizes = np.rint(_SIZES_PER_DOUBLING * np.log2(dots.radii))
        for size in np.unique(sizes) if len(sizes) else [0]:
            some = sizes == size
            self._dots.points = _for_the_pinhole(centres[some], camera)
            self._dots.colors = o3d.utility.Vector3dVector(dots.colours[some])
            self._window.update_geometry(self._dots)
            options.point_size = max(_SQUARE * typical_radius(dots[some], camera), 1.5)
            frame = self._capture(camera, farthest, _SUBPIXELS[0])
            for shift in _SUBPIXELS[1:]:
                frame += self._capture(camera, farthest, shift)
            if not len(sizes):
                return np.rint(frame * (255 / len(_SUBPIXELS))).astype(np.uint8)
            depths = np.asarray(self._window.capture_depth_float_buffer(do_render=True))
            depths = np.where(depths > 0, depths, EMPTY_DEPTH)
            picture = np.where((depths < front)[..., None], frame, picture)
            front = np.minimum(front, depths)
        reach = max(2, round(typical_radius(dots, camera)))
        shade = _relief(front, reach, float(np.median(dots.radii)))[..., None]
        return np.rint(picture * shade * (255 / len(_SUBPIXELS))).astype(np.uint8)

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


def _for_the_pinhole(points: Points, camera: Camera) -> "o3d.utility.Vector3dVector":
    """Open3D's camera has perspective, so an orthographic view spreads far points to undo it."""
    if camera.orthographic:
        points = np.column_stack([points[:, :2] * points[:, 2:] / camera.distance, points[:, 2]])
    return o3d.utility.Vector3dVector(points)


def _relief(depths: NDArray[np.floating], reach: int, radius: float) -> NDArray[np.floating]:
    """Of each pixel. The ground stays as it is."""
    padded = np.pad(depths, reach, mode="edge")
    near, middle, far = slice(-2 * reach), slice(reach, -reach), slice(2 * reach, None)
    around = (padded[near, middle], padded[far, middle], padded[middle, near], padded[middle, far])
    return np.where(depths < EMPTY_DEPTH, relief((depths - each for each in around), radius), 1)

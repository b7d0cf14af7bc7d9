"""The data process's job of drawing a shape small."""

import numpy as np
from numpy.typing import NDArray

from workbench.scene import Spheres
from workbench.state.document import ShapeName
from workbench.state.jobs.holding import shape_of
from workbench.state.palette import part_colours
from workbench.viewer.camera import Camera
from workbench.viewer.splats import draw_splats


def draw_thumbnail(name: ShapeName, side: int) -> NDArray[np.uint8]:
    """RGBA, in the colours of its parts."""
    shape = shape_of(name)
    points = shape.in_unit_sphere()
    camera = Camera(side, side).framing(points, margin=0.98)
    return draw_splats(Spheres.of(points, 0.026, part_colours(shape.parts)), camera)

"""The data process's job of drawing a shape small. Imports no Qt."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workbench.scene import Spheres
from workbench.state.palette import part_colours
from workbench.state.reading import read_shape
from workbench.viewer.camera import Camera
from workbench.viewer.splats import draw_splats


def draw_thumbnail(file: Path, index: int, side: int) -> NDArray[np.uint8]:
    """RGBA, in the colours of its parts."""
    shape = read_shape(file, index)
    points = shape.in_unit_sphere()
    camera = Camera(side, side).framing(points, margin=0.98)
    return draw_splats(Spheres.of(points, 0.026, part_colours(shape.parts)), camera)

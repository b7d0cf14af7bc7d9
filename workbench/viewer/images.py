"""Arrays as Qt images."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage

_FORMATS = {3: QImage.Format.Format_RGB888, 4: QImage.Format.Format_RGBA8888}


def to_image(pixels: NDArray[np.uint8]) -> QImage:
    """From (height, width, 3 or 4). The image owns its memory."""
    height, width, channels = pixels.shape
    borrowed = QImage(pixels.data, width, height, width * channels, _FORMATS[channels])
    return borrowed.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)

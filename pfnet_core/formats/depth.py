"""A 16-bit depth image, with its camera's intrinsics. X points right, Y down and Z ahead."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pfnet_core.errors import PFNetError
from pfnet_core.formats.common import check_count
from pfnet_core.geometry import Cloud

_NAMES = (
    "intrinsics",
    "intrinsic",
    "camera",
    "camera_intrinsic",
    "camera-intrinsics",
    "cam_K",
    "intrinsic_depth",
)
_MATRICES = ("intrinsic_matrix", "cam_k", "k", "camera_matrix", "intrinsics")
_MILLIMETRE, _MAX_CAMERA_BYTES = 0.001, 4096
_NO_RETURN = (0, 65535)


def is_depth_image(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.mode.startswith("I")
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


def is_camera(path: Path) -> bool:
    """Whether a text file has a depth image's intrinsics, which would read as three points."""
    named = path.stem in _NAMES or path.with_suffix(".png").exists()
    return named and path.stat().st_size < _MAX_CAMERA_BYTES and bool(_read_camera(path))


def read(path: Path, intrinsics: Sequence[float] | None) -> Cloud:
    with Image.open(path) as image:
        if not image.mode.startswith("I"):
            raise PFNetError("it is a picture, and not a 16-bit depth image")
        check_count(image.width * image.height)
        depth = np.asarray(image)
    camera = (
        dict(zip(("fx", "fy", "cx", "cy"), intrinsics, strict=True))
        if intrinsics
        else _camera_of(path)
    )
    height, width = depth.shape
    if (size := (camera.get("width", width), camera.get("height", height))) != (width, height):
        raise PFNetError(
            f"it is {width} × {height}, and its intrinsics are for {size[0]} × {size[1]}"
        )
    if not (0 < abs(camera["fx"]) < np.inf and 0 < abs(camera["fy"]) < np.inf):
        raise PFNetError("its focal lengths must be finite, and not zero")
    rows, columns = np.nonzero(~np.isin(depth, _NO_RETURN))
    z = depth[rows, columns] * _metres_a_step(camera.get("depth_scale", 1))
    x, y = (columns - camera["cx"]) / camera["fx"], (rows - camera["cy"]) / camera["fy"]
    return Cloud(np.column_stack([x * z, y * z, z]), sensors=((0.0, 0.0, 0.0),))


def _camera_of(path: Path) -> dict[str, Any]:
    """From a file of its own name, or of a usual one in its folder or the one above."""
    folder = path.absolute().parent
    stems = [
        folder / path.stem,
        *(each / name for each in (folder, folder.parent) for name in _NAMES),
    ]
    for file in (Path(f"{stem}{suffix}") for stem in stems for suffix in (".json", ".txt")):
        if file.is_file() and (camera := _read_camera(file)):
            return camera
    raise PFNetError(
        f"a depth image needs its camera's intrinsics: put fx, fy, cx and cy in {path.stem}.json "
        "or intrinsics.json beside it"
    )


def _read_camera(file: Path) -> dict[str, Any] | None:
    """None if it is some other file, such as a pose."""
    text = file.read_text("utf-8-sig", "replace")
    try:
        told = json.loads(text) if file.suffix == ".json" else {"k": text.replace(",", " ").split()}
        camera = {key.lower().replace("pp", "c"): value for key, value in told.items()}
        if not {"fx", "fy", "cx", "cy"} <= set(camera):
            values = np.array(next(camera[key] for key in _MATRICES if key in camera), float)
            matrix = values.reshape(4, 4)[:3, :3] if values.size == 16 else values.reshape(3, 3)
            matrix = matrix.T if matrix[2, :2].any() else matrix  # Open3D's is by columns
            if np.tril(matrix, -1).any() or matrix[0, 0] <= 1:
                return None
            camera |= {
                "fx": matrix[0, 0],
                "fy": matrix[1, 1],
                "cx": matrix[0, 2],
                "cy": matrix[1, 2],
            }
    except (ValueError, TypeError, AttributeError, StopIteration):
        return None
    return camera


def _metres_a_step(scale: float) -> float:
    """Open3D and TUM give steps a metre, RealSense metres a step, and BOP millimetres a step."""
    if not 0 < scale < np.inf:
        raise PFNetError("its depth_scale must be positive")
    return 1 / scale if scale >= 100 else scale if scale <= 0.01 else scale * _MILLIMETRE

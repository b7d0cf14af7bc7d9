"""Spheres drawn in numpy, in milliseconds: the view in motion, thumbnails, and figures of scans.

Each sphere stamps a disc of palette numbers. They grow towards the eye, so the largest number
on a pixel is the one that shows.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.scene import Colours, Spheres
from workbench.viewer.camera import Camera
from workbench.viewer.shading import (
    EMPTY_DEPTH,
    MAX_DOMES,
    NEAREST_DEPTH,
    Shot,
    facing_the_lamp,
    is_surfel,
    relief,
    shading,
    tinted,
)

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

_LARGEST_RADIUS = 150
_SIZES_PER_DOUBLING = 12
_BAND = 32
"""Lines that are coloured at once, since `take` copies its indices."""
_MAX_STAMPED = 4_000_000
"""Pixels, hidden ones too. Beyond it, a draft is drawn smaller."""


class _Discs(NamedTuple):
    """The spheres in sight, from back to front."""

    rows: Integers
    x: Integers
    y: Integers
    radii: Floats
    depths: Floats


def draw_splats(spheres: Spheres, camera: Camera) -> NDArray[np.uint8]:
    """(height, width, 4) RGBA, transparent where there is no sphere."""
    return _drawn(spheres, _discs(spheres, camera), camera)


def draw_draft(shot: Shot, patience: float = 1) -> NDArray[np.uint8]:
    """RGBA that looks as Open3D's frame will. Where it would take long, it comes out smaller."""
    spheres, camera = tinted(shot.spheres, shot.camera, shot.background), shot.camera
    discs = _discs(spheres, camera)
    excess = (np.pi * np.square(discs.radii).sum() / (patience * _MAX_STAMPED)) ** 0.5
    if excess > 1:
        camera = camera.resized(camera.width / excess, camera.height / excess)
        discs = _discs(spheres, camera)
    return _drawn(spheres, discs, camera)


def _drawn(spheres: Spheres, discs: _Discs, camera: Camera) -> NDArray[np.uint8]:
    flat = len(discs.rows) > MAX_DOMES or is_surfel(spheres)[discs.rows].any()
    return (_flat if flat else _lit)(discs, spheres.colours.take(discs.rows, axis=0), camera)


def _discs(spheres: Spheres, camera: Camera) -> _Discs:
    x, y, depths = camera.axes @ spheres.centres.T - (camera.axes @ camera.eye)[:, None]
    scale, fronts = camera.scales(depths), depths - spheres.radii
    x, y = x * scale + camera.width / 2, y * scale + camera.height / 2
    radii = np.clip(spheres.radii * scale, 1, _LARGEST_RADIUS)
    inside = (x > -radii) & (x < camera.width + radii) & (y > -radii) & (y < camera.height + radii)
    rows = np.flatnonzero(inside & (fronts > NEAREST_DEPTH) & (spheres.radii > 0))
    rows = rows[np.argsort(-fronts[rows].astype(np.float32))]
    columns, lines = (np.floor(axis[rows]).astype(int) for axis in (x, y))
    return _Discs(rows, columns, lines, radii[rows], depths[rows])


def _lit(discs: _Discs, colours: Colours, camera: Camera) -> NDArray[np.uint8]:
    """With as many tones as a disc of the usual size can show."""
    tones = round(3 * float(np.median(discs.radii))) if len(colours) else 1
    factor, gloss = shading(np.linspace(0, 1, tones))
    channels = np.minimum(colours.T[:, :, None] * factor + gloss, 1)
    return _painted(_stamped(discs, tones, camera), channels.reshape(3, -1))


def _flat(discs: _Discs, colours: Colours, camera: Camera) -> NDArray[np.uint8]:
    """One tone each, darker where the disc lies behind those around it."""
    numbers, radius = _stamped(discs, 1, camera), float(np.median(discs.radii))
    reach = round(1.5 * radius)
    depths, gaps = np.append(EMPTY_DEPTH, discs.depths), []
    for right, down in ((reach, 0), (-reach, 0), (0, reach), (0, -reach)):
        x, y = (
            (discs.x + right).clip(0, camera.width - 1),
            (discs.y + down).clip(0, camera.height - 1),
        )
        gaps.append(discs.depths - depths[numbers[y, x]])
    return _painted(
        numbers, colours.T * relief(gaps, radius / float(camera.scales(camera.distance)))
    )


def _stamped(discs: _Discs, tones: int, camera: Camera) -> Integers:
    """(height, width) palette numbers: 0 for nothing, then each disc's tones in turn."""
    margin = 2 * int(discs.radii.max(initial=0) * 1.1 + 1)  # so that no stamp needs clipping
    numbers = np.zeros((camera.height + 2 * margin, camera.width + 2 * margin), np.int32)
    stride = numbers.shape[1]
    centres = (discs.y + margin) * stride + discs.x + margin
    sizes = np.rint(_SIZES_PER_DOUBLING * np.log2(discs.radii)).astype(np.int8)
    for size in np.flatnonzero(np.bincount(sizes)):
        x, y, facing = _disc(int(size))
        ranks = np.flatnonzero(sizes == size).astype(np.int32)[:, None]
        stamps = 1 + tones * ranks + np.rint((tones - 1) * facing).astype(np.int32)
        np.maximum.at(numbers.ravel(), (centres[ranks] + (y * stride + x)).ravel(), stamps.ravel())
    return numbers[margin:-margin, margin:-margin]


@lru_cache(maxsize=64)
def _disc(size: int) -> tuple[Integers, Integers, Floats]:
    """Its pixels' x and y from the centre, and how squarely each faces the lamp."""
    radius = 2 ** (size / _SIZES_PER_DOUBLING)
    square = np.mgrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    x, y = offsets = square[:, np.hypot(*square) <= radius]
    return x, y, facing_the_lamp(offsets.T / radius)[:, 0]


def _painted(numbers: Integers, channels: Floats) -> NDArray[np.uint8]:
    """From the palette's red, green and blue (3, n)."""
    palette = np.full((1 + channels.shape[1], 4), 255, np.uint8)
    palette[0], palette.T[:3, 1:] = 0, 255 * channels
    picture = np.empty(numbers.shape, np.uint32)
    for top in range(0, len(numbers), _BAND):
        band = slice(top, top + _BAND)
        palette.view(np.uint32).take(numbers[band], out=picture[band], mode="clip")
    return picture.view(np.uint8).reshape(*numbers.shape, 4)

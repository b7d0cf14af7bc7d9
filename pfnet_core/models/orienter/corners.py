"""Telling two faces of a box from an open laptop.

A box has six ways up, which share its chance, and a laptop has one. So the likeliest pose of
two faces is often the laptop's, although people scan far more boxes.
"""

import numpy as np

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values, principal_axes

_ON_A_FACE, _SKIN = 0.025, 0.08
_MIN_EXPLAINED, _MIN_FACE = 0.93, 0.1
_MIN_THICKNESS, _MIN_EDGES = 0.005, 0.015
_TWO_SHEETS = 0.88
"""Mean over deviation of a face's offsets: 0.8 for a sensor's noise, and 1 for a slab's sides."""


def box_faces(cloud: Points, rotation: Points) -> Points | None:
    """Their outward normals (2, 3), if `cloud` stands on one face, and is just that and a wall.

    `cloud` is in the unit sphere.
    """
    inwards = rotation[[1, 0, 0, 2, 2]] * np.c_[[1, 1, -1, 1, -1]]
    base, *walls = (_to_the_lowest_face(cloud @ each) for each in inwards)
    explained = [np.mean(np.minimum(base, wall) < _ON_A_FACE) for wall in walls]
    wall = walls[best := int(np.argmax(explained))]
    faces = [
        (own < 2 * _ON_A_FACE) & (other > _SKIN) for own, other in ((base, wall), (wall, base))
    ]
    if explained[best] < _MIN_EXPLAINED or np.mean(faces, axis=1).min() < _MIN_FACE:
        return None
    outwards = -inwards[[0, best + 1]]
    return None if any(map(_is_a_slab, (cloud[face] for face in faces), outwards)) else outwards


def _to_the_lowest_face(heights: Values) -> Values:
    return np.abs(heights - np.median(heights[heights < np.quantile(heights, 0.005) + _SKIN]))


def _is_a_slab(face: Points, outwards: Points) -> bool:
    """Whether it shows both of its sides, or edges that turn away from the other face."""
    normal = principal_axes(face)[1][:, 0]
    offsets = face @ normal * np.copysign(1, normal @ outwards)
    if np.abs(offsets - offsets.mean()).mean() > _TWO_SHEETS * offsets.std() + 1e-4:
        return True
    noise = 1.48 * np.median(np.abs(offsets - np.median(offsets)))
    return bool(np.mean(offsets > np.median(offsets) + 3 * noise + _MIN_THICKNESS) > _MIN_EDGES)

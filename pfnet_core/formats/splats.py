"""Gaussian splats (Kerbl et al., 2023), which PLY files hold as fields of their centres."""

from dataclasses import replace

import numpy as np
import scipy

from pfnet_core.geometry import Cloud, Points
from pfnet_core.geometry.fields import COLOUR, Fields, has_numbers

BASE_COLOUR = ("f_dc_0", "f_dc_1", "f_dc_2")
_HARMONIC = 0.5 / np.sqrt(np.pi)
"""The constant spherical harmonic."""
_OPAQUE = 4.0
"""The logit of 0.98."""


def with_colours(cloud: Cloud) -> Cloud:
    """With the colour that a splat has from every side, if `cloud` is splats and has no other."""
    if not has_numbers(cloud.fields, BASE_COLOUR) or has_numbers(cloud.fields, COLOUR):
        return cloud
    colours = {
        name: np.rint(255 * (0.5 + _HARMONIC * cloud.fields[own]).clip(0, 1)).astype(np.uint8)
        for name, own in zip(COLOUR, BASE_COLOUR, strict=True)
    }
    return replace(cloud, fields=cloud.fields | colours)


def shapes_for(new: Points, fields: Fields) -> dict[str, float]:
    """If `fields` are splats', what makes `new` opaque balls that just close up."""
    if not has_numbers(fields, ("opacity", "scale_0", "rot_0")):
        return {}
    scale = float(np.nanmedian(fields["scale_0"]))
    if len(new) > 3 and (spacing := np.median(scipy.spatial.KDTree(new).query(new, [4])[0])):
        scale = float(np.log(spacing / 2))
    return {"opacity": _OPAQUE, "rot_0": 1} | {f"scale_{axis}": scale for axis in range(3)}

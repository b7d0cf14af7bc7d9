"""The surface of revolution through a scan: a can, a bottle, a bowl or a pear."""

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Mask, Values, dot, principal_axes, tangents, unit
from pfnet_core.models.any_scan.primitives.ends import SECTORS, End
from pfnet_core.models.any_scan.primitives.sample import BLUR, SPACING, Primitive, Sample, blurs

_TOLERANCES = 0.3, 0.2, 0.15, 0.1, 0.1, 0.07, 0.07, 0.05
"""How far a normal may miss the axis, in each round."""
_NEIGHBOURS = 24
_MIN_ARC = 0.25
"""Of a ring: less of it than this does not show that it is round."""
_MAX_RADIUS, _MIN_WALLS, _LEVEL = 1.2, 0.25, 0.97
_AXIS_POINTS, _FINALISTS, _TIE, _MIN_MEETING = 400, 2, 0.005, 0.6
_MAX_LEAN, _LEAN_OF_NOISE = 0.08, 0.3
"""The mean sine by which the walls' normals may miss the axis, and how much more with noise."""
_DOWNWARDS = -0.7
"""A level end that faces further down than this is one that the object stood on."""
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def fit_revolution(sample: Sample, guess: Points) -> Primitive | None:
    """The scan's walls, taken all round. The `guess` says which of their ends have a lid."""
    fits = [_Rings(sample.points, *axis) for axis in _axes(sample, guess)]
    if not fits:
        return None
    # A round bowl fits any axis through its centre, and its own leaves the least to invent.
    rings = min(fits, key=lambda each: each.misses.clip(max=0.03).mean() - 0.004 * each.arc)
    measured = rings.misses < 0.02
    # Any plane is a disc about its normal, so only the walls show what is round.
    on_wall = measured & (np.abs(sample.normals @ rings.frame[0]) < _LEVEL)
    walls, along = rings.profile[on_wall], rings.along[on_wall]
    if on_wall.mean() < _MIN_WALLS or walls[:, 1].max() > _MAX_RADIUS:
        return None
    if _is_oval(Sample(*(each[on_wall] for each in sample)), rings):
        return None
    (scanned, sectors), guessed = rings.place(sample.points), rings.place(guess)[0]
    ends = [End(rings.profile[measured], sectors[measured], sign) for sign in (-1, 1)]
    mouths = [end for end, other in (ends, ends[::-1]) if _is_mouth(end, other, rings.frame[0])]
    lids = {end: lid for end in ends if end not in mouths and len(lid := end.lid(guessed))}
    closing = np.concatenate([walls[:0], *lids.values()])
    final = [end for end in (*mouths, *lids) if end.is_outermost(scanned)]

    def replaces(points: Points) -> Mask:
        """Not what goes on from where a wall ends, unless past a mouth or a lid."""
        places = rings.place(points)[0]
        gaps, nearest = scipy.spatial.KDTree(walls).query(places)
        beside = np.abs(dot(places - walls[nearest], along[nearest])) < SPACING
        at_ends = [blurs(places, closing), *(end.reaches(places) for end in final)]
        return np.any([(gaps < BLUR) & beside, *at_ends], axis=0)

    directions = np.concatenate([along, np.tile((0, 1), (len(closing), 1))])
    surface = rings.revolved(np.concatenate([walls, closing]), directions)
    return Primitive(surface, rings.misses, replaces)


class _Rings:
    """Points about an axis: the `profile` that they lie around, and their `misses` of it."""

    def __init__(self, points: Points, centre: Points, axis: Points) -> None:
        self.centre, self.frame = centre, np.stack([axis, *tangents(axis)])
        places, sectors = self.place(points)
        near = scipy.spatial.KDTree(places).query(places, min(_NEIGHBOURS, len(places)))[1]
        deviations, axes = principal_axes(places[near])
        across, self.along = axes[..., 0], axes[..., 1]
        offsets = dot(places[near].mean(axis=1) - places, across)
        self.profile = places + across * offsets[:, None]
        present = np.zeros((len(places), SECTORS), bool)
        np.put_along_axis(present, sectors[near], True, axis=1)
        self.arc = float(present.mean())
        is_round = (present.mean(axis=1) >= _MIN_ARC) | (places[:, 1] < 2 * SPACING)
        self.misses = np.where(is_round, np.maximum(abs(offsets), 1.5 * deviations[:, 0]), np.inf)

    def place(self, points: Points) -> tuple[Values, Indices]:
        """Each point's height and radius (n, 2), and its sector."""
        height, first, second = self.frame @ (points - self.centre).T
        sectors = (np.arctan2(second, first) / (2 * np.pi) * SECTORS // 1).astype(int) % SECTORS
        return np.column_stack([height, np.hypot(first, second)]), sectors

    def revolved(self, profile: Values, directions: Values) -> Points:
        """Each ring's points scatter along the profile's `directions`, or the rings would show."""
        rows = np.unique(profile // SPACING, axis=0, return_index=True)[1]
        counts = np.ceil(2 * np.pi * np.abs(profile[rows, 1]) / SPACING + 1e-9).astype(int)
        ring = np.repeat(rows, counts)
        numbers = np.arange(len(ring))
        shifts = SPACING * (numbers * _GOLDEN_RATIO % 1 - 0.5)
        height, radius = (profile[ring] + shifts[:, None] * directions[ring]).T
        turn = 2 * np.pi * numbers / np.repeat(counts, counts)
        local = [height, radius * np.cos(turn), radius * np.sin(turn)]
        return self.centre + np.column_stack(local) @ self.frame


def _is_mouth(end: End, other: End, axis: Points) -> bool:
    """A chip counts for more than the pose: the orienter can stand a plain cup on its lip."""
    stood_on = end.sign * axis[1] < _DOWNWARDS and not end.is_chipped
    return end.is_open and other.is_flat and not stood_on


def _is_oval(walls: Sample, rings: _Rings) -> bool:
    """One side of a flat handle lies near a wide circle, but its normals lean along that circle."""
    around = unit(np.cross(rings.frame[0], walls.middles - rings.centre))
    lean = np.average(np.abs(dot(around, walls.normals)), weights=walls.flatness + 1e-9)
    return bool(lean > _MAX_LEAN + _LEAN_OF_NOISE * (1 - walls.flatness.mean()))


def _axes(sample: Sample, guess: Points) -> list[tuple[Points, Points]]:
    """The likeliest axes, if any is likely: a point on each, and its direction.

    Every normal of a surface of revolution meets its axis (Pottmann and Randrup, 1998).
    """
    _, points, normals, flatness = (each[:_AXIS_POINTS] for each in sample)
    whole = np.concatenate([points, guess])
    directions = np.concatenate([np.eye(3), principal_axes(whole)[1].T])
    centres = np.tile(whole.mean(axis=0), (len(directions), 1))
    for tolerance in _TOLERANCES:
        across = np.stack(tangents(directions), axis=1)
        offsets = points - centres[:, None]
        moments = np.cross(offsets, normals)
        errors = dot(moments, directions[:, None])
        slopes = [moments @ across.mT, np.cross(normals, -directions[:, None]) @ across.mT]
        jacobian = np.concatenate(slopes, axis=2)
        weighted = jacobian.mT * (flatness / (1 + (errors / tolerance) ** 2) ** 2)[:, None]
        damping = 1e-2 * len(points) * np.eye(4)
        step = -np.linalg.solve(weighted @ jacobian + damping, weighted @ errors[..., None]).mT
        directions = unit(directions + (step[..., :2] @ across)[:, 0])
        centres = centres + (step[..., 2:] @ across)[:, 0]
    meeting = np.exp(-((errors / tolerance) ** 2)) @ flatness / (flatness.sum() + 1e-9)
    best = np.flatnonzero(meeting > max(np.sort(meeting)[-_FINALISTS] - _TIE, _MIN_MEETING))
    return [(centres[n], directions[n]) for n in best]

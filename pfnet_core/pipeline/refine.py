"""One object's new points: the scan's own evidence first, and the network for the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from pfnet_core.geometry import Frame, Indices, Points
from pfnet_core.geometry.vectors import Mask, unit
from pfnet_core.models.any_scan.mirrors import find_mirrors
from pfnet_core.models.completion import MIN_CONFIDENCE, Completion
from pfnet_core.models.region import spread_indices
from pfnet_core.pipeline.repair import Repair, Subject
from pfnet_core.scans.filling import Method
from pfnet_core.surfaces.blending import blended
from pfnet_core.surfaces.floors import Floor
from pfnet_core.surfaces.free_space import Sight, seen_through
from pfnet_core.surfaces.holes import Hole, find_holes
from pfnet_core.surfaces.patches import Patch
from pfnet_core.surfaces.rims import Rim
from pfnet_core.surfaces.stitching import Border
from pfnet_core.surfaces.surfels import Surfels, tree_of

_MIRROR_POINTS = 2048
_NEAR, _FREE_MARGIN, _SEAM, _BESIDE_PATCH = 0.03, 0.015, 0.05, 0.05
"""In the object's radius."""
_STITCHED = 0.3
"""A mesh's hole with less than this share of its radius is closed better without the network."""
_DENSE = 0.02
"""With a finer spacing than this share of its radius, a scan's rims show all that it lacks."""
_MAX_CONFIDENCE, _STEEP = 0.99, -0.7


@dataclass(frozen=True, eq=False)
class Observations:
    """What is known of one object without a network."""

    number: int
    surfels: Surfels
    count: int
    """Of the distinct points that they stand for."""
    floor: Floor | None
    sights: Sequence[Sight]
    viewpoints: Points
    """(n, 3): the places from which it is a single view, or a part of one."""
    rims: Sequence[Rim]
    """Of a cloud."""
    borders: Sequence[Border] | None
    """Of a mesh."""


def refine(
    proposal: Completion, observed: Observations, skipped: Collection[int], *, patches: bool
) -> Repair:
    """`skipped` are indices into the object's holes.

    Without `patches`, the network's points stand, if they are clear of the floor and free space.
    """
    surfels, floor, sights = observed.surfels, observed.floor, observed.sights
    radius = Frame.of_complete(surfels.points).radius
    holes = find_holes(
        surfels,
        observed.rims,
        lambda: _mirror_planes(surfels.points),
        floor,
        sights,
        observed.borders,
    )
    marked = _marked(holes, proposal.hole)
    for index, hole in enumerate(holes):
        if index == marked and hole.kind == "mouth":  # the user knows better
            holes[index] = hole = replace(hole, kind="edge")
        if not patches or index in skipped or marked not in (None, index):
            holes[index] = replace(hole, patch=None)
    guesses, nearest = proposal.points, _nearest_holes(holes, proposal.points)
    kept = ~np.isin(nearest, list(skipped))
    if patches:
        shows_all = observed.borders is not None or surfels.spacing < _DENSE * radius
        if proposal.hole is not None:
            kept &= not any(hole.patch for hole in holes)
        else:
            one_sided = bool(len(observed.viewpoints))
            kept &= ~_superseded(guesses, holes, nearest, radius, one_sided, shows_all)
        if observed.borders and proposal.hole is None:
            small = [n for n, hole in enumerate(holes) if hole.rim.radius < _STITCHED * radius]
            kept &= ~np.isin(nearest, small)
        for hole in holes:
            if proposal.hole is None and (hole.kind == "gap" or (floor and hole.kind == "mouth")):
                kept &= ~hole.rim.spans(guesses, _BESIDE_PATCH * radius)
        rims = [hole.rim for hole in holes if not (hole.patch or hole.is_opening)]
        guesses = blended(guesses, surfels, rims, _SEAM * radius)
    if floor:
        kept &= floor.heights(guesses) > -_NEAR * radius
    margin = _FREE_MARGIN * radius + 3 * surfels.blur * surfels.spacing
    kept[kept] = ~seen_through(sights, guesses[kept], margin)
    assert proposal.confidence is not None
    reached = nearest[
        kept & (proposal.confidence >= (proposal.default_threshold or MIN_CONFIDENCE))
    ]
    for index in np.unique(reached[reached >= 0]).tolist():
        if holes[index].kind in ("mouth", "base") and not floor:  # the outline of a round thing
            holes[index] = replace(holes[index], kind="edge")
    outcomes = tuple(
        _outcome(h, i in skipped, i in reached, bool(observed.borders)) for i, h in enumerate(holes)
    )
    subject = Subject(
        observed.number, proposal.pose, proposal.category, tuple(sights), tuple(holes), outcomes
    )
    repair = Repair.of(replace(proposal, points=guesses), subject).taking(np.flatnonzero(kept))
    density = observed.count / surfels.areas.sum()
    for patch in filter(None, (hole.patch for hole in holes)):
        repair = _with_patch(repair, patch, subject.number, density, radius)
    return repair


def _marked(holes: list[Hole], mark: Sequence[float] | None) -> int | None:
    """The hole that a mark lies in the middle of; -1 if there is none."""
    if mark is None:
        return None
    offsets = [np.linalg.norm(hole.rim.centre - mark) / hole.rim.radius for hole in holes]
    return int(np.argmin(offsets)) if min(offsets, default=np.inf) < 1.1 else -1


def _nearest_holes(holes: list[Hole], points: Points) -> Indices:
    if not holes:
        return np.full(len(points), -1)
    owners = np.repeat(np.arange(len(holes)), [len(hole.rim.points) for hole in holes])
    return owners[tree_of(np.concatenate([hole.rim.points for hole in holes])).query(points)[1]]


def _superseded(
    guesses: Points,
    holes: list[Hole],
    nearest: Indices,
    radius: float,
    one_sided: bool,
    dense: bool,
) -> Mask:
    """The guesses at what a patch has filled, or at what is not missing."""
    settled = np.array([bool(hole.patch) or hole.is_opening for hole in holes], bool)
    # A steep vessel or a tube can be a single view from one end, and still lack nothing.
    ends = [hole.kind for hole in holes if hole.is_opening and hole.rim.closing > _STEEP]
    vessel = settled.all() and ("mouth" in ends or ends.count("base") > 1)
    if vessel or (not one_sided and (dense or (holes and settled.all()))):
        return np.append(settled, True)[nearest]
    filled = [hole.patch.points for hole in holes if hole.patch]
    if not filled:
        return np.zeros(len(guesses), bool)
    return tree_of(np.concatenate(filled)).query(guesses)[0] < _BESIDE_PATCH * radius


def _with_patch(repair: Repair, patch: Patch, number: int, density: float, radius: float) -> Repair:
    # Twice the expected error allows for detail that the surroundings give no hint of.
    chance = scipy.special.erf(_NEAR * radius / (np.sqrt(2) * 2 * patch.error + 1e-300))
    return repair.extended(
        points=patch.points,
        confidence=min(chance, _MAX_CONFIDENCE),
        methods=Method.MIRRORED if patch.mirrored else Method.CONTINUED,
        objects=number,
        weights=density * patch.area / len(patch.points),
    )


def _outcome(hole: Hole, skipped: bool, reached: bool, of_mesh: bool) -> str:
    if skipped:
        return "skipped"
    if hole.patch:
        return "mirrored" if hole.patch.mirrored else "continued"
    if reached and not hole.is_opening:
        return "network"
    if not of_mesh:
        return "left open"
    return "lined" if hole.kind == "mouth" else "stitched"


def _mirror_planes(points: Points) -> Points:
    frame = Frame.of_complete(points)
    even = points[spread_indices(points, min(len(points), _MIRROR_POINTS))]
    planes = []
    for mirror in find_mirrors(frame.normalise(even), np.empty((0, 3))):
        image = frame.restore(mirror.image)
        far = np.linalg.norm(image - even, axis=1).argmax()
        normal = unit(image[far] - even[far])
        planes.append([*normal, normal @ (image[far] + even[far]) / 2])
    return np.reshape(planes, (-1, 4))

"""From a network's last level to the points that the caller asked for."""

from dataclasses import replace

import numpy as np
import scipy
import torch

from pfnet_core.geometry import Indices, Points
from pfnet_core.models.completion import MAX_GENERATED, MIN_POINTS, USUAL_COUNT, Completion, Count
from pfnet_core.ops import farthest_indices

_NEIGHBOURS = 9
_OUTLIER = 2.5
_EVEN_POINTS = 3072
_AREA_SAMPLES = 256
_DISC_REACH = 0.5
"""Of the way to the third neighbour, so that the discs about cover the surface."""


def select(proposal: Completion, count: Count, min_confidence: float, seed: int = 0) -> Completion:
    """The points of `proposal` that reach `min_confidence`, thinned or spread out to `count`."""
    result = proposal
    if proposal.confidence is not None:
        result = proposal.taking(np.flatnonzero(proposal.confidence >= min_confidence))
    if not len(result.points):
        return replace(result, matching_count=0)
    share = len(result.points) / len(proposal.points)
    matching = int(np.clip(round(share * proposal.matching_count), 1, MAX_GENERATED))
    if len(result.points) <= _NEIGHBOURS:  # too few to show a surface to spread over
        matching = min(matching, len(result.points))
    wanted = matching if count == "match" else count or len(result.points)
    points, sources = spread(result.points, wanted, seed, whole=result.hole is None)
    return replace(result.taking(sources), points=points, matching_count=matching)


def farthest_from(partial: Points, complete: Points, count: Count) -> Indices:
    """The rows of a regenerated `complete` shape that lie farthest from the `partial` points.

    More than it has cannot be had that way, so the usual number is left for `resample` to fill.
    """
    distances, _ = scipy.spatial.KDTree(partial, balanced_tree=False, compact_nodes=False).query(
        complete
    )
    if count == "match":  # those that are clear of the input
        spacing = np.median(
            scipy.spatial.KDTree(complete).query(complete, k=_NEIGHBOURS + 1)[0][:, -1]
        )
        count = max(int((distances > spacing).sum()), MIN_POINTS)
    wanted = count if count and count <= len(complete) else USUAL_COUNT
    return np.sort(np.argsort(-distances, kind="stable")[:wanted])


def matching_count(
    region: Points, seen: Points, partial_count: int, samples: int = _AREA_SAMPLES
) -> int:
    """How many points give `region` the density of the visible ones, of which `seen` is a sample.

    An even sample of both pieces falls on each in proportion to its area.
    """
    if not len(region):
        return 0
    new = int((spread_indices(np.concatenate([region, seen]), samples) < len(region)).sum())
    return int(np.clip(partial_count * new / max(samples - new, 1), 1, MAX_GENERATED))


def spread(points: Points, count: int, seed: int, *, whole: bool) -> tuple[Points, Indices]:
    """As `resample`. But all that a `whole` scan lacks has many sheets, which triangles would web.

    There each point grows into a disc in its tangent plane: a surfel (Pfister et al., 2000).
    """
    rng = np.random.default_rng(seed)
    if not whole or count <= len(points) or len(points) <= _NEIGHBOURS:
        return resample(points, count, rng)
    gaps, neighbours = scipy.spatial.KDTree(points).query(points, _NEIGHBOURS + 1)
    patches = points[neighbours] - points[neighbours].mean(axis=1, keepdims=True)
    tangents = np.linalg.eigh(patches.mT @ patches)[1][..., 1:]
    radii = _DISC_REACH * np.minimum(gaps[:, 3], 1.3 * np.median(gaps[:, 3]))
    # Evenly through the discs' areas, since chance would leave many of them empty.
    areas = np.cumsum(radii**2)
    sources = np.searchsorted(areas, (np.arange(count) + rng.random()) / count * areas[-1])
    reach, turn = radii[sources] * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)
    steps = reach[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    return points[sources] + np.einsum("nxt,nt->nx", tangents[sources], steps), sources


def resample(points: Points, count: int, rng: np.random.Generator) -> tuple[Points, Indices]:
    """`count` points, and the row that each comes from.

    Fewer by farthest-point sampling. More by filling triangles of neighbours: that leaves webs
    between uneven points, so the first few thousand are an even choice from many.
    """
    if count == len(points):
        return points, np.arange(count)
    rows = np.sort(np.unique(points, axis=0, return_index=True)[1])
    if count <= len(rows) or len(rows) <= _NEIGHBOURS:
        rows = rows[spread_indices(points[rows], count)]
        return points[rows], rows
    bed_size = min(count, max(_EVEN_POINTS, len(rows)))
    pool, origins = _filled(points[rows], 4 * bed_size, rng)
    chosen = spread_indices(pool, bed_size)
    region, bed_rows = _filled(pool[chosen], count, rng)
    return region, rows[origins[chosen[bed_rows]]]


def _filled(points: Points, count: int, rng: np.random.Generator) -> tuple[Points, Indices]:
    gaps, neighbours = scipy.spatial.KDTree(points).query(points, k=_NEIGHBOURS + 1)
    # An outlier's neighbours are far, and their triangles would fill the air.
    on_surface = np.flatnonzero(gaps[:, -1] <= _OUTLIER * np.median(gaps[:, -1]))
    anchors = np.resize(rng.permutation(on_surface), count - len(points))
    others = neighbours[anchors[:, None], rng.integers(1, _NEIGHBOURS + 1, (len(anchors), 2))]
    corners = points[np.column_stack([anchors, others])]
    added = np.einsum("nc,ncx->nx", rng.dirichlet(np.ones(3), len(anchors)), corners)
    return np.concatenate([points, added]), np.concatenate([np.arange(len(points)), anchors])


def spread_indices(points: Points, count: int) -> Indices:
    # Scaled first: float32 would lose a survey's millimetres, and overflow on huge units.
    centred = points - points.mean(axis=0)
    scaled = torch.from_numpy(centred / (np.abs(centred).max() or 1)).float()
    return farthest_indices(scaled[None], count)[0].numpy()

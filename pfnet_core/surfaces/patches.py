"""Filling one hole from the scan itself: by continuing its surroundings, or from a mirror image."""

from dataclasses import dataclass

import numpy as np
import scipy
import skimage

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.surface import scatter
from pfnet_core.geometry.vectors import Mask, Values, dot, means_by, unit
from pfnet_core.surfaces.kriging import Kriging
from pfnet_core.surfaces.normals import consistent_normals
from pfnet_core.surfaces.rims import Rim, boundary, surroundings
from pfnet_core.surfaces.surfels import Surfels, cells_of, clusters, components, tree_of

_WIDTHS = 0.6, 0.25
"""Of the band that is continued, in the hole's radius. A narrow one keeps clear of edges."""
_MIN_WIDTH, _BARE, _SEAM = 3.0, 1.7, 0.9
"""In spacings: of that band; from the scan to where it surely ends; and to the first new point."""
_MAX_SITES, _MIN_SITES = 220, 24
_MAX_STEPS, _MARGIN = 10, 0.35
_MIN_BORDERED = 0.6
_ASYMMETRY = 1.4
"""How much more the two sides differ in a hole than in the band that they were fitted on."""
_ICP_POINTS, _ICP_ROUNDS = 600, 10


@dataclass(frozen=True, eq=False)
class Patch:
    points: Points
    """Evenly spread, about as the surfels are."""
    area: float
    error: float
    """The distance from the true surface to expect."""
    mirrored: bool = False


@dataclass(frozen=True, eq=False)
class _Relief:
    """A surface as a smooth height over a quadric."""

    quadric: Values
    height: Kriging

    def __call__(self, points: Points) -> Values:
        """About the signed distance from it."""
        feet, heights = _dropped(points, self.quadric)
        return heights - self.height(feet)

    def deviation(self, points: Points) -> Values:
        return self.height.deviation(_dropped(points, self.quadric)[0])


def continued(surfels: Surfels, rim: Rim) -> Patch | None:
    """The smooth surface through the band around `rim`, if it closes the hole."""
    widths = {max(share * rim.radius, _MIN_WIDTH * rim.spacing) for share in _WIDTHS}
    patches = (_continued(surfels, rim, width) for width in sorted(widths, reverse=True))
    # Estimates far below the noise rank by chance, and then the wider band is the steadier.
    least = surfels.blur * surfels.spacing / 2
    return min(filter(None, patches), key=lambda patch: max(patch.error, least), default=None)


def mirrored(surfels: Surfels, rim: Rim, plane: Points) -> Patch | None:
    """What lies across `plane` (normal, offset), fitted to the band around `rim`, if it closes."""
    band = surroundings(surfels, rim, max(_WIDTHS[0] * rim.radius, _MIN_WIDTH * rim.spacing))
    ring = (surfels.points[band] - rim.centre) / rim.radius
    reflection = np.eye(3) - 2 * np.outer(plane[:3], plane[:3])
    opposite = rim.centre @ reflection + 2 * plane[3] * plane[:3]
    extent = np.linalg.norm(ring, axis=1).max() + _MARGIN
    source = surfels.tree.query_ball_point(opposite, extent * rim.radius)
    if min(len(source), len(band)) < _MIN_SITES:
        return None
    image = (surfels.points[source] - opposite) @ reflection / rim.radius
    image, normals = _registered(image, surfels.normals[source] @ reflection, ring)
    spacing = rim.spacing / rim.radius
    gaps, partners = tree_of(image).query(ring)
    if np.quantile(gaps, 0.9) > 1.5 * spacing:
        return None
    # What differs between the two sides is carried smoothly over the hole, so that no step is left.
    offsets = dot(ring - image[partners], normals[partners])[:, None] * normals[partners]
    cells = _sites(ring, spacing)
    sites, offsets = means_by(cells, ring), means_by(cells, offsets)
    weights = np.bincount(cells) / (scipy.spatial.distance.cdist(image, sites) + 2 * spacing) ** 4
    points = (image + weights @ offsets / weights.sum(axis=1)[:, None]) * rim.radius + rim.centre
    labels = np.full(len(points), -1)
    if (bare := _uncovered(surfels, rim, points)).any():
        labels[bare] = clusters(points[bare], 3 * rim.spacing)
    inside = _bordered(rim, points, labels, 0)
    if inside is None:
        return None
    near = tree_of(points[inside]).query(points)[0] < 3 * rim.spacing
    if _leaves_a_gap(surfels.points[band], points[near], rim):
        return None
    misfit = np.sqrt(np.average((offsets**2).sum(axis=1), weights=np.bincount(cells)))
    near &= _uncovered(surfels, rim, points, _SEAM)
    area = float(surfels.areas[source][near].sum())
    return Patch(points[near], area, float(_ASYMMETRY * misfit * rim.radius), mirrored=True)


def _continued(surfels: Surfels, rim: Rim, width: float) -> Patch | None:
    band = surroundings(surfels, rim, width)
    if len(band) < _MIN_SITES:
        return None
    ring = (surfels.points[band] - rim.centre) @ rim.axes / rim.radius
    spacing = rim.spacing / rim.radius
    surface = _fitted(ring, consistent_normals(surfels, band) @ rim.axes, spacing)
    step = max(1 / _MAX_STEPS, spacing)
    margins = np.array([2, 1, 1]) * _MARGIN + step
    low, high = rim.local.min(axis=0) / rim.radius, rim.local.max(axis=0) / rim.radius
    if (high - low).max() > 6:
        return None
    axes = [
        np.arange(a, b + step, step) for a, b in zip(low - margins, high + margins, strict=True)
    ]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    values = surface(grid.reshape(-1, 3)).reshape(grid.shape[:3])
    if not values.min() < 0 < values.max():
        return None
    places, triangles, *_ = skimage.measure.marching_cubes(values, 0)
    local = grid[0, 0, 0] + step * places
    vertices = rim.centre + rim.radius * local @ rim.axes.T
    bare = _uncovered(surfels, rim, vertices)
    edges = np.concatenate([triangles[:, :2], triangles[:, 1:], triangles[:, ::2]])
    labels = np.where(bare, components(edges[bare[edges].all(axis=1)], len(vertices)), -1)
    inside = _bordered(rim, vertices, labels, step * rim.radius)
    if inside is None or ((places == 0) | (places == np.array(values.shape) - 1))[inside].any():
        return None
    near = tree_of(local[inside]).query(local)[0] < 2 * spacing
    corners = vertices[triangles[near[triangles].any(axis=1)]]
    sides = corners[:, 1:] - corners[:, :1]
    area = float(np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2)
    points = scatter(corners, int(12 * area / rim.spacing**2) + 16, np.random.default_rng(0))[0]
    points = means_by(cells_of(points, rim.spacing), points)
    new = _uncovered(surfels, rim, points, _SEAM)
    error = surface.deviation(local[inside]).mean()
    return (
        Patch(points[new], area * float(new.mean()), float(error * rim.radius))
        if new.any()
        else None
    )


def _fitted(points: Points, normals: Points, spacing: float) -> _Relief:
    """The quadric carries the band's curvature across the hole, and the height its detail."""
    cells = _sites(points, spacing)
    sites, normals = means_by(cells, points), unit(means_by(cells, normals))
    counts = np.bincount(cells).astype(float)
    # A central difference is exact for a quadric.
    slopes = [(_monomials(sites + axis) - _monomials(sites - axis)) / 2 for axis in np.eye(3)]
    terms = np.concatenate([5 * _monomials(sites), *slopes])
    targets = np.concatenate([np.zeros(len(sites)), *normals.T])
    weights = np.tile(np.sqrt(counts / counts.sum()), 4)
    # A plane leaves the square of the height free, which would add a second sheet.
    damping = 0.02 * np.eye(10)[4:]
    quadric = np.linalg.lstsq(
        np.concatenate([weights[:, None] * terms, damping]), np.append(weights * targets, [0] * 6)
    )[0]
    means = means_by(cells, np.column_stack(_dropped(points, quadric)))
    return _Relief(quadric, Kriging.fit(means[:, :3], means[:, 3], counts))


def _dropped(points: Points, quadric: Values) -> tuple[Points, Values]:
    """Where `points` fall onto the quadric, by Newton's method, and from what height."""
    feet, mixed = points, np.eye(3)[[1, 2, 0]] * quadric[7:, None]
    hessian = 2 * np.diag(quadric[4:7]) + mixed + mixed.T
    for _ in range(3):
        slopes = quadric[1:4] + feet @ hessian
        steps = _monomials(feet) @ quadric / dot(slopes, slopes).clip(min=0.05)
        feet = feet - steps[:, None] * slopes
    return feet, np.copysign(np.linalg.norm(points - feet, axis=1), _monomials(points) @ quadric)


def _monomials(points: Points) -> Values:
    return np.column_stack([np.ones(len(points)), points, points**2, points * points[:, [1, 2, 0]]])


def _sites(points: Points, spacing: float) -> Indices:
    """Groups of neighbours, few enough to solve for."""
    cell = spacing * max(0.5, np.sqrt(len(points) / _MAX_SITES))
    while (cells := cells_of(points, cell)).max() >= _MAX_SITES:
        cell *= 1.15
    return cells


def _uncovered(surfels: Surfels, rim: Rim, points: Points, spacings: float = _BARE) -> Mask:
    return np.isinf(surfels.nearest(points, spacings * rim.spacing)[0])


def _bordered(rim: Rim, points: Points, labels: Indices, slack: float) -> Mask | None:
    """The piece of the labelled `points` that `rim` runs around, if there is one."""
    bare = np.flatnonzero(labels >= 0)
    if not len(bare):
        return None
    gaps, nearest = tree_of(points[bare]).query(rim.points + 2 * rim.spacing * rim.onward)
    beside = labels[bare[nearest[gaps < 2.5 * rim.spacing + slack]]]
    if not len(beside) or (counts := np.bincount(beside)).max() < _MIN_BORDERED * len(gaps):
        return None
    return labels == counts.argmax()


def _registered(image: Points, normals: Points, target: Points) -> tuple[Points, Points]:
    """`image` and its normals, moved onto `target` by point-to-plane ICP."""
    target = target[:: len(target) // _ICP_POINTS + 1]
    for _ in range(_ICP_ROUNDS):
        gaps, partners = tree_of(image).query(target)
        near = gaps <= 3 * np.median(gaps)
        points, across = image[partners[near]], normals[partners[near]]
        terms = np.column_stack([np.cross(points, across), across])
        # A direction in which the band slides along itself is left alone.
        move = np.linalg.lstsq(terms, dot(target[near] - points, across), rcond=0.02)[0]
        turn = scipy.spatial.transform.Rotation.from_rotvec(move[:3])
        image, normals = turn.apply(image) + move[3:], turn.apply(normals)
    return image, normals


def _leaves_a_gap(band: Points, patch: Points, rim: Rim) -> bool:
    """Whether the image has a hole of its own, or runs out."""
    edge = boundary(Surfels.of(np.concatenate([band, patch])))[0]
    return bool(np.count_nonzero(edge >= len(band)) > 0.1 * len(rim.points))

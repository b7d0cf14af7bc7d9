"""From points to a closed surface.

What the points enclose comes from Poisson reconstruction (Kazhdan et al., 2006), solved on a
grid by fast sine transforms. What encloses nothing, such as a sheet or a wire, gets the least
thickness that the grid can hold. Marching cubes then gives a manifold with no border.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import scipy
import skimage
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Frame, Indices, Points
from pfnet_core.geometry.vectors import Mask, Values, dot, means_by, principal_axes, tangents
from pfnet_core.surfaces.floors import Floor
from pfnet_core.surfaces.free_space import Sight, seen_through
from pfnet_core.surfaces.normals import outward_normals
from pfnet_core.surfaces.rims import Rim
from pfnet_core.surfaces.surfels import Surfels, cells_of, components, thinned, tree_of

Volume = NDArray[np.float32]

_MAX_SURFELS = 80_000
_MAX_CELLS, _MIN_SIDES, _MAX_SIDE = 6_000_000, (96, 160), 400
_CELL = 0.7
"""In spacings."""
_PADDING, _MIN_PADDING = 0.06, 5
_BLUR, _SHELL_BLUR = 0.9, 0.7
"""In cells."""
_SHEET, _SOLID = 0.3, 0.6
"""The one-sidedness below which a surfel encloses nothing, and above which it counts in full."""
_SHEET_DENSITY, _MAX_BOOST, _WALL = 0.45, 2.0, 0.5
_FIRM = 0.12
"""A field that stays below this within a cell of a point has lost it."""
_GUESS_CELL = 0.025
"""In the scan's radius."""
_SEEN_WITHIN = 0.05
"""A sensor that saw this share of its points from behind was looking into a vessel."""
_MIN_PIECE, _MIN_GUESSED_PIECE = 0.002, 0.25
"""Of the largest piece's faces: for one that holds a known point, and for one that holds none."""
_SMOOTHING_ROUNDS = 4
_FOOT_LAYERS = 2
"""The layers of coarse cells in which an object stands on the floor."""
_SOLE, _LEVEL = 3.0, 0.7
"""The height in cells below which surface is an object's sole, if its normal is so upright."""
_LOCAL = 2.0, 6.0
"""In cells from the points: between these, a low level goes back to one half."""


@dataclass(frozen=True, eq=False)
class _Grid:
    axes: Points
    """(3, 3): a rotation, by columns."""
    origin: Points
    cell: float
    shape: tuple[int, ...]
    on_floor: bool

    def places(self, points: Points) -> Points:
        return (points - self.origin) @ self.axes / self.cell

    def points(self, places: Points) -> Points:
        return self.origin + self.cell * places @ self.axes.T


def reconstruct(
    points: Points,
    guesses: Points,
    floor: Floor | None = None,
    sights: Sequence[Sight] = (),
    openings: Sequence[Rim] = (),
) -> tuple[Points, Indices]:
    """The vertices and outward triangles of a closed surface through distinct `points`.

    It follows `guesses` loosely, and only where there are no `points`. It ends flat on `floor`,
    keeps out of what `sights` saw through, and leaves `openings` open.
    """
    surfels, known = joined(Surfels.resolving(points, _MAX_SURFELS), guesses)
    normals, sidedness = outward_normals(surfels, floor.up if floor else None)
    grid = _grid_around(surfels, floor, thin=bool(np.median(sidedness) < _SOLID))
    places, owners, areas = _discs(surfels, grid)
    shares = np.interp(sidedness, (_SHEET, _SOLID), (0, 1))
    if floor:  # it closes the solid itself, and a sole on it would lie inside, and raise the level
        heights = floor.heights(surfels.points)
        low = heights < min(_SOLE * grid.cell, float(np.quantile(heights, 0.9)) / 2)  # no mat's top
        shares[known:][(low & (np.abs(normals @ floor.up) > _LEVEL))[known:]] = 0
    weights = areas * shares[owners]
    field = _enclosure(grid, places, (normals @ grid.axes)[owners], weights)
    doors = [rim.centre[None] for rim in openings]
    if len(sights) == 1:
        towards = sights[0].towards(surfels.points[:known])
        within = (dot(normals[:known], towards) < -0.3) & (sidedness[:known] > _SHEET)
        if within.mean() > _SEEN_WITHIN:
            doors.append((surfels.points[:known] + 6 * grid.cell * towards)[within])
    _hollow(field, grid, places, sights, doors)
    if (bare := _bare(field, grid, surfels, known)[owners]).any():
        np.maximum(field, _shell(grid.shape, places[bare], areas[bare]), out=field)
    field = scipy.ndimage.grey_closing(field, 3)  # a pinhole of a cell or two is noise
    vertices, triangles = _without_specks(*_contour(field, grid), surfels.points[:known], grid.cell)
    vertices = _smoothed(vertices, triangles)
    # Smoothing overshoots a little at the foot.
    return floor.lifted(vertices) if floor else vertices, triangles


def joined(known: Surfels, guesses: Points) -> tuple[Surfels, int]:
    """The `known` surfels and then smoothed `guesses`, with the number of the former."""
    if not len(guesses):
        return known, len(known)
    cell = max(_GUESS_CELL * Frame.of_complete(known.points).radius, 0.7 * known.spacing)
    guesses = means_by(cells_of(guesses, cell), guesses)
    guesses = Surfels.of(np.concatenate([guesses, thinned(known.points, 8000)])).smoothed()[
        : len(guesses)
    ]
    guesses = guesses[np.isinf(known.nearest(guesses, cell / 2)[0])]
    return Surfels.of(np.concatenate([known.points, guesses])), len(known)


def _grid_around(surfels: Surfels, floor: Floor | None, *, thin: bool) -> _Grid:
    """A `thin` object gets finer cells, since they set the thickness of its sheets."""
    axes = floor.axes if floor else principal_axes(surfels.points)[1]
    axes = axes * (np.linalg.det(axes), 1, 1)
    middle = surfels.points.mean(axis=0)
    local = (surfels.points - middle) @ axes
    low, high = local.min(axis=0), local.max(axis=0)
    longest = float((high - low).max())
    cell = np.clip(_CELL * surfels.spacing, longest / _MAX_SIDE, longest / _MIN_SIDES[thin])
    cell = max(cell, np.cbrt(np.prod(high - low + 2 * _PADDING * longest) / _MAX_CELLS))
    padding = max(_PADDING * longest, _MIN_PADDING * cell)
    low, high = low - padding, high + padding
    if floor:  # it passes half a cell below the lowest layer
        low[2] = cell / 2 - floor.heights(middle)
    shape = tuple(scipy.fft.next_fast_len(int(n) + 1, real=True) for n in (high - low) / cell)
    return _Grid(axes, middle + axes @ low, float(cell), shape, floor is not None)


def _discs(surfels: Surfels, grid: _Grid) -> tuple[Points, Indices, Values]:
    """Each surfel as a spiral of about one sample a cell: their places, surfels and areas."""
    areas = surfels.areas / grid.cell**2
    counts = np.rint(1.5 * areas).clip(1, 48).astype(int)
    owners = np.repeat(np.arange(len(surfels)), counts)
    steps = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
    # Wider than its area asks, since points that fall at random leave gaps between them.
    radii = np.sqrt(steps / counts[owners] * np.minimum(areas, 48)[owners])
    turns = (steps + owners) * np.pi * (3 - np.sqrt(5))
    first, second = (each[owners] for each in tangents(surfels.normals @ grid.axes))
    offsets = radii[:, None] * (np.cos(turns)[:, None] * first + np.sin(turns)[:, None] * second)
    return grid.places(surfels.points)[owners] + offsets, owners, (areas / counts)[owners]


def _enclosure(grid: _Grid, places: Points, normals: Points, weights: Values) -> Volume:
    """About 0.5 inside, -0.5 outside, and 0 at the `places` that have weight."""
    shape = grid.shape
    dipoles = np.concatenate([places - normals / 2, places + normals / 2])
    field = _splat(shape, dipoles, np.concatenate([weights, -weights]))
    # The field is zero around the grid. A floor mirrors it instead, so that walls run down to it.
    frequencies = [np.pi * (np.arange(n, dtype=np.float32) + 1) / n for n in shape]
    field = scipy.fft.dstn(field, axes=(0, 1), workers=-1)
    last, back, kind = (scipy.fft.dst, scipy.fft.idst, 2)
    if grid.on_floor:
        last, back, kind = scipy.fft.dct, scipy.fft.idct, 4
        frequencies[2] -= np.pi / 2 / shape[2]
    squares = reduce(np.add.outer, [each**2 for each in frequencies])
    field = last(field, kind, workers=-1) * np.exp(-(_BLUR**2) / 2 * squares) / squares
    field = scipy.fft.idstn(back(field, kind, workers=-1), axes=(0, 1), workers=-1)
    return field - _level(shape, places, _sampled(field, places), weights)


def _level(shape: tuple[int, ...], places: Points, values: Values, weights: Values) -> Volume:
    """The field's value at the points nearby: beside a gap, or in a haze, it is not one half."""
    level = np.full([-(-n // 8) for n in shape], 0.5, np.float32)
    for step, prior in ((8, 0.3), (4, 1.0), (2, 0.3)):
        if step < 8:
            level = _doubled(level, [-(-n // step) for n in shape])
        at = (places + 0.5) / step - 0.5
        total, mass = (
            _blurred(_splat(level.shape, at, each), 1.0) for each in (weights * values, weights)
        )
        level = (total + prior * level) / (mass + prior)
    # Or a sheet that is seen from one side would swell far into the air behind it.
    gaps = 2 * scipy.ndimage.distance_transform_edt(_splat(level.shape, at, weights) <= 0)
    least = np.interp(gaps, _LOCAL, (0.15, 0.5)).astype(np.float32)
    return _doubled(level.clip(least, 1.5), shape)


def _hollow(
    field: Volume, grid: _Grid, places: Points, sights: Sequence[Sight], doors: list[Points]
) -> None:
    """Empty what was seen through, and all that can be reached from `doors`."""
    if not (sights or doors):
        return
    coarse = tuple(-(-n // 2) for n in grid.shape)
    empty = np.zeros(coarse, bool)
    if sights:
        cells = np.argwhere(field[::2, ::2, ::2] > 0)
        free = seen_through(sights, grid.points(2 * cells + 0.5), 3 * grid.cell)
        empty[tuple(cells[free].T)] = True
    if doors:
        wall = _blurred(_splat(coarse, (places - 0.5) / 2, np.ones(len(places))), 0.5) > _WALL
        if grid.on_floor:  # a vessel has a bottom, although nobody saw it
            foot = wall[..., : wall.any(axis=(0, 1)).argmax() + _FOOT_LAYERS].any(axis=2)
            wall[..., 0] |= skimage.morphology.convex_hull_image(foot)
        rooms = scipy.ndimage.label(~wall)[0]
        cells = (grid.places(np.concatenate(doors)) / 2).astype(int).clip(0, np.array(coarse) - 1)
        empty |= np.isin(rooms, rooms[tuple(cells.T)]) & ~wall
    fullness = 0.5 - _blurred(empty.astype(np.float32), 0.6)
    np.minimum(field, _doubled(fullness, grid.shape), out=field)


def _bare(field: Volume, grid: _Grid, surfels: Surfels, known: int) -> Mask:
    """The surfels that the solid has lost, together with most of their neighbours."""
    near, places = scipy.ndimage.maximum_filter(field, 3), grid.places(surfels.points)
    bare = _sampled(near, places) < _FIRM
    if known < len(surfels):  # a guess just off the solid is noise, not a detail
        bare[known:] = _sampled(scipy.ndimage.maximum_filter(near, 5), places[known:]) < _FIRM
    return bare & (bare[surfels.neighbours].mean(axis=1) > 0.4)


def _shell(shape: tuple[int, ...], places: Points, areas: Values) -> Volume:
    """Positive within about a cell of `places`, whose density is evened out to keep it smooth."""
    density = _sampled(_blurred(_splat(shape, places, areas), _SHELL_BLUR), places)
    areas = areas * (_SHEET_DENSITY / density).clip(max=_MAX_BOOST)
    return 2 * (_blurred(_splat(shape, places, areas), _SHELL_BLUR) - _SHEET_DENSITY / 2)


def _contour(field: Volume, grid: _Grid) -> tuple[Points, Indices]:
    # A value of nearly zero would put several vertices in one place, which STL then merges.
    field = np.where(np.abs(field) < 0.005, np.float32(-0.005), field)
    field = np.pad(field, 1, "edge")
    for axis, side in product(range(3), (0, -1)):
        layer = field[(slice(None),) * axis + (side,)]
        layer[:] = -np.abs(layer)
    if not field.max() > 0:
        raise PFNetError("The points show no surface to make a mesh of.")
    places, triangles, *_ = skimage.measure.marching_cubes(field, 0, gradient_direction="ascent")
    return grid.points(places.astype(float) - 1), triangles.astype(np.int64)


def _smoothed(vertices: Points, triangles: Indices) -> Points:
    """Without the grid's slivers and ripples, and no smaller (Taubin, 1995)."""
    ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    mean = scipy.sparse.csr_array((1 / np.bincount(ends[0])[ends[0]], ends), (len(vertices),) * 2)
    for step in (0.5, -0.53) * _SMOOTHING_ROUNDS:
        vertices = vertices + step * (mean @ vertices - vertices)
    return vertices


def _without_specks(
    vertices: Points, triangles: Indices, known: Points, cell: float
) -> tuple[Points, Indices]:
    """Without crumbs, nor bubbles inside the solid, which no scanner could have seen."""
    pieces = components(np.concatenate([triangles[:, :2], triangles[:, 1:]]), len(vertices))
    owners = pieces[triangles[:, 0]]
    volumes = np.bincount(owners, np.linalg.det((vertices - vertices.mean(axis=0))[triangles]))
    sizes = np.bincount(owners)
    near = np.isfinite(tree_of(known).query(vertices, distance_upper_bound=2 * cell)[0])
    least = np.where(np.bincount(pieces, near) > 0, _MIN_PIECE, _MIN_GUESSED_PIECE)
    kept = ((volumes > 0) & (sizes >= least * sizes.max()))[pieces]
    return vertices[kept], (np.cumsum(kept) - 1)[triangles[kept[triangles[:, 0]]]]


def _splat(shape: Sequence[int], places: Points, values: Values) -> Volume:
    """`values` shared out to the eight cells around each place."""
    places = places.clip(0, np.array(shape) - 1.001)
    low = places.astype(int)
    shares = np.stack([low + 1 - places, places - low]).astype(np.float32)
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    volume, first, values = np.zeros(shape, np.float32), low @ strides, values.astype(np.float32)
    for x, y, z in product((0, 1), repeat=3):
        share = shares[x, :, 0] * shares[y, :, 1] * shares[z, :, 2]
        np.add.at(volume.reshape(-1), first + strides @ (x, y, z), values * share)
    return volume


def _sampled(volume: Volume, places: Points) -> Values:
    return scipy.ndimage.map_coordinates(volume, places.T, order=1, mode="nearest")


def _blurred(volume: Volume, cells: float) -> Volume:
    return scipy.ndimage.gaussian_filter(volume, cells, truncate=3)


def _doubled(volume: Volume, shape: Sequence[int]) -> Volume:
    """At twice the resolution, linearly, and cut to `shape`."""
    for axis, size in enumerate(shape):
        volume = scipy.ndimage.convolve1d(volume.repeat(2, axis), [0.25, 0.5, 0.25], axis)
        volume = volume[(slice(None),) * axis + (slice(size),)]
    return volume

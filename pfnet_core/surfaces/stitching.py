"""Closing a mesh's holes with new triangles, and changing none that it has (Liepa, 2003)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Values, dot, principal_axes, unit
from pfnet_core.surfaces.rims import Rim
from pfnet_core.surfaces.surfels import Surfels, tree_of

_MAX_INNER = 6000
_PULL, _PULL_ROUNDS = 0.3, 4


@dataclass(frozen=True, eq=False)
class Border:
    """A closed run of edges that have one face each."""

    loop: Indices
    """Its vertices, in the order in which a face that closes it has them."""
    rim: Rim

    def among(self, surfels: Surfels) -> Rim:
        """As a rim of the mesh's samples, with evenly spaced points."""
        corners = np.concatenate([self.rim.points, self.rim.points[:1]])
        lengths = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
        count = max(int(lengths[-1] / surfels.spacing), 8)
        steps = np.linspace(0, lengths[-1], count, endpoint=False)
        points = np.column_stack([np.interp(steps, lengths, axis) for axis in corners.T])
        onward = self.rim.onward[np.searchsorted(lengths, steps, "right") - 1]
        return Rim(surfels.nearest(points)[1], points, onward, surfels.spacing)


def welded(vertices: Points, triangles: Indices) -> Indices:
    """With one vertex for each place, since a seam of a texture or of normals is no hole."""
    _, firsts, places = np.unique(vertices, axis=0, return_index=True, return_inverse=True)
    triangles = firsts[places.ravel()][triangles]
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def find_borders(vertices: Points, triangles: Indices) -> list[Border]:
    """Of `welded` triangles. Where holes touch at a vertex, each is a border of its own."""
    starts, ends, thirds = (np.roll(triangles, -turn, axis=1).ravel() for turn in range(3))
    keys = np.minimum(starts, ends) * len(vertices) + np.maximum(starts, ends)
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    lone = firsts[counts == 1]
    links: dict[int, list[int]] = defaultdict(list)
    for edge in lone.tolist():
        links[int(starts[edge])].append(edge)
        links[int(ends[edge])].append(edge)
    borders = []
    for loop, edges in _loops(links, starts, ends):
        if np.mean(starts[edges] == loop) > 0.5:
            loop, edges = np.roll(loop[::-1], 1), edges[::-1]
        first, second, third = (vertices[each[edges]] for each in (starts, ends, thirds))
        along = unit(second - first)
        onward = unit(first - third - dot(first - third, along)[:, None] * along)
        spacing = float(np.median(np.linalg.norm(second - first, axis=1)))
        borders.append(Border(loop, Rim(loop, vertices[loop], onward, spacing / 4)))
    return sorted(borders, key=lambda border: -border.rim.radius)


def faces_around(triangles: Indices, borders: Sequence[Border]) -> Iterator[Indices]:
    """For each border, the triangles that touch it, which are all that `stitched` needs."""
    owners = np.arange(triangles.size) // 3
    touching = scipy.sparse.csr_array((np.ones(len(owners), bool), (triangles.ravel(), owners)))
    return (triangles[np.unique(touching[border.loop].indices)] for border in borders)


def stitched(
    vertices: Points, triangles: Indices, border: Border, guides: Points
) -> tuple[Points, Indices]:
    """New vertices, and the triangles that close `border`, which number those after `vertices`.

    They go on from the faces around with the least bending, and through any `guides`.
    """
    loop, rim = border.loop, border.rim
    if len(loop) == 3:
        return np.empty((0, 3)), loop[None]
    around, planar = triangles[np.isin(triangles, loop).any(axis=1)], _in_plane(rim)
    if planar and _repeats_an_edge(planar[1], loop, around):
        planar = None
    flat, patch = planar or _in_circle(rim.points)
    count = len(loop)
    numbers = np.concatenate([loop, len(vertices) + np.arange(len(flat) - count)])
    if len(flat) == count:
        return np.empty((0, 3)), numbers[patch]
    membrane = _laplacian(np.column_stack([flat, np.zeros(len(flat))]), patch)[0]
    inner = _solved(membrane[count:, count:], -membrane[count:, :count] @ (rim.points - rim.centre))
    if not (rim.is_flat and rim.is_steep) or len(guides):  # a cut-off end is closed flat
        used, local = np.unique(np.concatenate([numbers[patch], around]), return_inverse=True)
        fixed = vertices[used[: -len(inner)]] - rim.centre
        inner = _faired(
            fixed, inner, local.reshape(-1, 3), np.searchsorted(used, loop), guides - rim.centre
        )
    return inner + rim.centre, numbers[patch]


def vertex_normals(vertices: Points, triangles: Indices) -> Points:
    corners = vertices[triangles]
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sums = [np.bincount(triangles.ravel(), axis.repeat(3), len(vertices)) for axis in faces.T]
    return unit(np.column_stack(sums))


def _loops(
    links: dict[int, list[int]], starts: Indices, ends: Indices
) -> list[tuple[Indices, Indices]]:
    """Each loop's vertices, and the edge that leaves each. A run that ends nowhere is dropped."""
    loops = []
    for first in list(links):
        path, edges, places = [first], list[int](), {first: 0}
        while links[here := path[-1]]:
            edge = max(links[here], key=lambda each: ends[each] == here)
            there = int(starts[edge] + ends[edge]) - here
            links[here].remove(edge)
            links[there].remove(edge)
            edges.append(edge)
            if (place := places.get(there)) is None:
                places[there] = len(path)
                path.append(there)
                continue
            loops.append((np.array(path[place:]), np.array(edges[place:])))
            for vertex in path[place + 1 :]:
                del places[vertex]
            del path[place + 1 :], edges[place:]
    return loops


def _in_plane(rim: Rim) -> tuple[Points, Indices] | None:
    """Even triangles inside the border as seen along its normal, unless it crosses itself there."""
    from matplotlib.path import Path as Outline

    outline, count = rim.local[:, 1:] / rim.radius, len(rim.points)
    ahead = np.roll(outline, -1, axis=0)
    area = (outline[:, 0] * ahead[:, 1] - outline[:, 1] * ahead[:, 0]).sum() / 2
    if abs(area) < 1e-6:
        return None
    outline = outline * (np.sign(area), 1)
    sides, shape = np.linalg.norm(ahead - rim.local[:, 1:] / rim.radius, axis=1), Outline(outline)
    step = max(float(np.median(sides)), np.sqrt(abs(area) / _MAX_INNER))
    inner = _lattice(outline.min(axis=0), outline.max(axis=0), step)
    gaps, nearest = tree_of((outline + np.roll(outline, -1, axis=0)) / 2).query(inner)
    inner = inner[shape.contains_points(inner) & (gaps > 0.7 * np.maximum(sides[nearest], step))]
    flat = np.concatenate([outline, inner])
    patch = scipy.spatial.Delaunay(flat, qhull_options="QJ").simplices
    patch = patch[shape.contains_points(flat[patch].mean(axis=1))]
    return (flat, patch) if _is_disc(flat, patch, count) else None


def _repeats_an_edge(patch: Indices, loop: Indices, around: Indices) -> bool:
    """Whether it joins two of the border's vertices that the faces `around` join already."""
    edges = np.column_stack([patch.ravel(), np.roll(patch, -1, axis=1).ravel()])
    new = loop[edges[(edges < len(loop)).all(axis=1)]]
    old = np.column_stack([around.ravel(), np.roll(around, -1, axis=1).ravel()])
    chords = {*map(tuple, new.tolist())} & {*map(tuple, new[:, ::-1].tolist())}
    return not chords.isdisjoint(map(tuple, old.tolist()))


def _in_circle(points: Points) -> tuple[Points, Indices]:
    """Triangles in a disc whose edge has the border's lengths. That works for any border."""
    sides = np.linalg.norm(np.roll(points, -1, axis=0) - points, axis=1)
    sides = 2 * np.pi * (sides + 0.2 * sides.mean()) / (1.2 * sides.sum())
    turns = np.cumsum(sides) - sides
    outline = np.column_stack([np.cos(turns), np.sin(turns)])
    # A point just inside each edge keeps a chord, which the mesh may have already, from forming.
    ring = (outline + np.roll(outline, -1, axis=0)) / 2 * (1 - sides / 2).clip(min=0.4)[:, None]
    step = max(float(sides.mean()), np.sqrt(np.pi / _MAX_INNER))
    inner = _lattice(-np.ones(2), np.ones(2), step)
    inner = inner[np.linalg.norm(inner, axis=1) < np.linalg.norm(ring, axis=1).min() - step / 2]
    flat = np.concatenate([outline, ring, inner])
    return flat, scipy.spatial.Delaunay(flat).simplices


def _lattice(low: Points, high: Points, step: float) -> Points:
    rows, columns = np.mgrid[: (high - low)[0] / (0.866 * step), : (high - low)[1] / step]
    places = np.column_stack([0.866 * rows.ravel(), (columns + rows % 2 / 2).ravel()])
    return low + step * (places + 0.25)


def _is_disc(flat: Points, patch: Indices, count: int) -> bool:
    """Whether its edge is the first `count` points in order, with no chord and no flat triangle."""
    starts, ends = patch.ravel(), np.roll(patch, -1, axis=1).ravel()
    outer = (starts < count) & (ends < count)
    areas = np.linalg.det(flat[patch[:, 1:]] - flat[patch[:, :1]])
    return bool(
        len(patch) == 2 * len(flat) - count - 2
        and np.count_nonzero((ends[outer] - starts[outer]) % count == 1) == count
        and areas.min() > 1e-9
    )


def _faired(
    fixed: Points, inner: Points, triangles: Indices, loop: Indices, guides: Points
) -> Points:
    free = len(fixed) + np.arange(len(inner))
    laplacian, areas = _laplacian(np.concatenate([fixed, inner]), triangles)
    rows = np.concatenate([loop, free])
    bending = laplacian[rows].T @ scipy.sparse.diags_array(1 / areas[rows]) @ laplacian[rows]
    own, load = bending[len(fixed) :, len(fixed) :], -bending[len(fixed) :, : len(fixed)] @ fixed
    inner = _solved(own, load)
    if len(guides) < 8:
        return inner
    patches = guides[tree_of(guides).query(guides, 8)[1]]
    guides, normals = patches.mean(axis=1), principal_axes(patches)[1][..., 0]
    for stiffness in np.geomspace(100, 1, _PULL_ROUNDS):
        # Guides draw their nearest vertex, so that the patch stretches out to all of them.
        nearest = tree_of(inner).query(guides)[1]
        moves = dot(guides - inner[nearest], normals)[:, None] * normals
        counts = np.bincount(nearest, minlength=len(inner))
        sums = np.column_stack([np.bincount(nearest, axis, len(inner)) for axis in moves.T])
        pull = _PULL / stiffness * (counts > 0) / areas[free].mean()
        targets = inner + sums / counts.clip(min=1)[:, None]
        inner = _solved(own + scipy.sparse.diags_array(pull), load + pull[:, None] * targets)
    return inner


def _laplacian(vertices: Points, triangles: Indices) -> tuple["scipy.sparse.csr_array", Values]:
    """The cotangent matrix, and each vertex's area."""
    corners = vertices[triangles]
    first, second = (np.roll(corners, turn, axis=1) - corners for turn in (-1, 1))
    doubled = np.linalg.norm(np.cross(first[:, 0], second[:, 0]), axis=1)
    doubled = np.maximum(doubled, 1e-3 * doubled.mean() + 1e-300)
    weights = (dot(first, second) / doubled[:, None] / 2).clip(0.01, 10).ravel()
    ends = tuple(np.roll(triangles, turn, axis=1).ravel() for turn in (-1, 1))
    links = scipy.sparse.csr_array((weights, ends), (len(vertices),) * 2)
    links = links + links.T
    areas = np.bincount(triangles.ravel(), doubled.repeat(3) / 6, len(vertices))
    return (scipy.sparse.diags_array(links.sum(axis=1)) - links).tocsr(), areas.astype(float)


def _solved(matrix: "scipy.sparse.csr_array", load: Points) -> Points:
    return scipy.sparse.linalg.splu(matrix.tocsc()).solve(load)

"""From polygons to the triangles that fill them."""

import numpy as np

from pfnet_core.geometry.points import Indices, Points


def triangulate(vertices: Points, corners: Indices, sizes: Indices) -> tuple[Indices, Indices]:
    """Triangles as (T, 3) places in `corners`, and (T,) the polygon that each belongs to."""
    starts = np.cumsum(sizes) - sizes
    triangles, owners = [np.empty((0, 3), int)], [np.empty(0, int)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        polygons = np.flatnonzero(sizes == size)
        rings = starts[polygons, None] + np.arange(size)
        if size > 3:
            outlines = vertices[corners[rings]]
            edges = outlines[:, 1:] - outlines[:, :1]
            turns = np.cross(edges[:, :-1], edges[:, 1:])
            normals = turns.sum(axis=1)
            folded = (np.einsum("ftx,fx->ft", turns, normals) < 0).any(axis=1)
            if size == 4:  # the other diagonal lies inside
                rings[folded] = np.roll(rings[folded], 1, axis=1)
            else:
                for row in np.flatnonzero(folded):
                    triangles.append(rings[row][_ears(outlines[row], normals[row])])
                    owners.append(np.full(len(triangles[-1]), polygons[row]))
                rings, polygons = rings[~folded], polygons[~folded]
        fan = np.column_stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)])
        triangles.append(rings[:, fan].reshape(-1, 3))
        owners.append(np.repeat(polygons, size - 2))
    return np.concatenate(triangles), np.concatenate(owners)


def _ears(outline: Points, normal: Points) -> Indices:
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(outline - outline[0], np.abs(normal).argmax(), axis=1))
    ears = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    first, second, third = outline[ears.T]
    return (
        ears if np.cross(second - first, third - first).sum(axis=0) @ normal > 0 else ears[:, ::-1]
    )

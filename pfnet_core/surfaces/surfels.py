"""Points as small discs of surface (Pfister et al., 2000), and the arithmetic that they share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from pfnet_core.geometry import Indices, Points
from pfnet_core.geometry.vectors import Values, dot, means_by, principal_axes

NEIGHBOURS = 20
_PROBES = 2000
_CELL_BITS = 21
_MAX_BLUR, _MIN_RESOLVED = 0.25, 3000


@dataclass(frozen=True, eq=False)
class Surfels:
    points: Points
    normals: Points
    """Of either sign."""
    roughness: Values
    """The standard deviation of each one's neighbours from their plane."""
    neighbours: Indices
    """(N, k), nearest first, beginning with the point itself."""
    gaps: Values
    """(N, k): the distances to them."""
    tree: "scipy.spatial.KDTree"

    @classmethod
    def of(cls, points: Points, neighbours: int = NEIGHBOURS) -> "Surfels":
        """`points` are distinct."""
        tree = tree_of(points)
        gaps, nearest = tree.query(points, range(1, min(neighbours, len(points)) + 1), workers=-1)
        deviations, axes = principal_axes(points[nearest])
        return cls(points, axes[..., 0], deviations[:, 0], nearest, gaps, tree)

    @classmethod
    def resolving(cls, points: Points, count: int) -> "Surfels":
        """At most `count`, and far enough apart that noise does not hide which way they face."""
        spacing = spacing_of(points)
        best = thinned(points, count, spacing)
        blur = _blur_of(best)
        while blur > _MAX_BLUR and len(best) > 2 * _MIN_RESOLVED:
            coarser = thinned(points, len(best) // 2, spacing)
            if (less := _blur_of(coarser)) > 0.92 * blur:  # thin parts, which only blur more
                break
            best, blur = coarser, less
        return cls.of(best)

    def __len__(self) -> int:
        return len(self.points)

    @property
    def reach(self) -> Values:
        """The distance to the last neighbour."""
        return self.gaps[:, -1]

    @cached_property
    def areas(self) -> Values:
        """The surface that each stands for. An outlier gets no more than its neighbours do."""
        reach = np.minimum(self.reach, 1.3 * np.median(self.reach[self.neighbours], axis=1))
        return np.pi * reach**2 / self.gaps.shape[1]

    @cached_property
    def spacing(self) -> float:
        """The side of the square that a usual one stands for."""
        return float(np.sqrt(np.median(self.areas)))

    @property
    def blur(self) -> float:
        """The usual roughness, in spacings."""
        return float(np.median(self.roughness) / self.spacing)

    def smoothed(self, some: Indices | slice = slice(None)) -> Points:
        """Each point moved onto its neighbours' plane."""
        points, normals = self.points[some], self.normals[some]
        offsets = self.points[self.neighbours[some]].mean(axis=1) - points
        return points + normals * dot(offsets, normals)[:, None]

    def nearest(self, points: Points, within: float = np.inf) -> tuple[Values, Indices]:
        """Each point's distance to a surfel, and that surfel. Beyond `within`: infinity and any."""
        gaps, nearest = self.tree.query(points, distance_upper_bound=within, workers=-1)
        return gaps, np.minimum(nearest, len(self) - 1)


def tree_of(points: Points) -> "scipy.spatial.KDTree":
    return scipy.spatial.KDTree(points, balanced_tree=False, compact_nodes=False)


def spacing_of(points: Points) -> float:
    """The side of the square that a usual point stands for. `points` are distinct."""
    count = min(NEIGHBOURS, len(points))
    reach = tree_of(points).query(points[:: len(points) // _PROBES + 1], [count])[0]
    return float(np.median(reach) * np.sqrt(np.pi / count))


def _blur_of(points: Points) -> float:
    """What `Surfels.blur` would be, judged at a few of `points`."""
    count = min(NEIGHBOURS, len(points))
    gaps, nearest = tree_of(points).query(
        points[:: len(points) // _PROBES + 1], range(1, count + 1)
    )
    roughness = principal_axes(points[nearest])[0][:, 0]
    return float(np.median(roughness) / (np.median(gaps[:, -1]) * np.sqrt(np.pi / count)))


def cells_of(points: Points, cell: float) -> Indices:
    """For each point, the number of its cube among those that hold any."""
    cubes = ((points - points.min(axis=0)) / cell).astype(np.int64)
    return np.unique(cubes @ (1, 2**_CELL_BITS, 4**_CELL_BITS), return_inverse=True)[1]


def thinned(points: Points, count: int, spacing: float | None = None) -> Points:
    """At most `count` evenly spread points. They are means of cubes, and so less noisy."""
    if len(points) <= count:
        return points
    cell = (spacing or spacing_of(points)) * np.sqrt(len(points) / count)
    while (found := (cells := cells_of(points, cell)).max() + 1) > count:
        cell *= 1.05 * np.sqrt(found / count)
    return means_by(cells, points)


def components(pairs: Indices, count: int) -> Indices:
    """A label for each of `count` nodes, shared by those that `pairs` (E, 2) connect."""
    graph = scipy.sparse.coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), (count, count))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]


def clusters(points: Points, gap: float) -> Indices:
    """A label for each point, shared by those that steps shorter than `gap` connect."""
    return components(tree_of(points).query_pairs(gap, output_type="ndarray"), len(points))

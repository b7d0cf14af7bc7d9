"""Changes to a scan, as small records that can be undone, stored and done again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from pfnet_core.errors import PFNetError
from pfnet_core.geometry import Cloud, Indices, Points, Position
from pfnet_core.geometry.outliers import outliers
from pfnet_core.models import MIN_POINTS
from pfnet_core.pipeline.filling import sample_rows, with_new_points

_ROWS_AT_ONCE = 500_000
_OUTLIER_NEIGHBOURS, _OUTLIER_FACTOR, _OUTLIER_SAMPLE = 8, 3.5, 200_000


@dataclass(frozen=True)
class Select:
    """Keeps or deletes what lies inside an outline on screen, at any depth."""

    outline: tuple[tuple[float, float], ...]
    origin: Position
    """The eye."""
    projection: tuple[Position, Position, Position]
    """Rows that turn an offset from `origin` into (x d, y d, d), for a pixel and its depth."""
    keep: bool
    kind: Literal["select"] = "select"

    def contains(self, points: Points) -> NDArray[np.bool_]:
        from matplotlib.path import Path as Outline

        seen = (points - self.origin) @ np.transpose(self.projection)
        pixels = seen[:, :2] / np.maximum(seen[:, 2:], 1e-12)
        return Outline(self.outline).contains_points(pixels) & (seen[:, 2] > 0)


@dataclass(frozen=True)
class RemoveOutliers:
    """Deletes the measured points whose neighbours are much farther away than is usual."""

    kind: Literal["outliers"] = "outliers"


@dataclass(frozen=True)
class Accept:
    """Adds a completion. It holds the points, so that it outlasts the weights that made them."""

    points: tuple[Position, ...]
    count: int
    """How many points they are spread out to."""
    kind: Literal["accept"] = "accept"


Edit = Select | RemoveOutliers | Accept


@dataclass(frozen=True, eq=False)
class Edited:
    """A cloud under edits. It stays whole, so a step costs a list of rows and not a copy."""

    source: Cloud
    rows: Indices
    """The measured points that remain."""
    new: Points = field(default_factory=lambda: np.empty((0, 3)))

    @classmethod
    def of(cls, cloud: Cloud) -> "Edited":
        return cls(cloud, np.arange(len(cloud), dtype=np.int32))

    def after(self, edit: Edit) -> "Edited":
        if isinstance(edit, Accept):
            from pfnet_core.models.region import resample

            added, _ = resample(np.array(edit.points), edit.count, np.random.default_rng(0))
            return replace(self, new=np.concatenate([self.new, added]))
        if isinstance(edit, Select):
            inside = np.concatenate([edit.contains(each) for each in self._measured_slices()])
            rows = self.rows[inside == edit.keep]
            new = self.new[edit.contains(self.new) == edit.keep]
        else:
            rows, new = self.rows[~self._outliers()], self.new
        if len(rows) < MIN_POINTS:
            raise PFNetError(
                f"That would leave {len(rows)} points, and a model needs {MIN_POINTS}."
            )
        return replace(self, rows=rows, new=new)

    def merged(self) -> Cloud:
        return with_new_points(self.source, self.new, self.rows)

    def _measured_slices(self) -> Iterator[Points]:
        pieces = np.array_split(self.rows, len(self.rows) // _ROWS_AT_ONCE + 1)
        return map(self.source.points.__getitem__, pieces)

    def _outliers(self) -> NDArray[np.bool_]:
        sample = self.source.points[self.rows[sample_rows(len(self.rows), _OUTLIER_SAMPLE)]]
        tree = scipy.spatial.KDTree(np.unique(sample[~outliers(sample)], axis=0))
        kth = [min(_OUTLIER_NEIGHBOURS, tree.n)]
        limit = _OUTLIER_FACTOR * np.median(tree.query(tree.data[::8], kth)[0])
        gaps = (
            tree.query(each, kth, distance_upper_bound=limit, workers=-1)[0][:, 0]
            for each in self._measured_slices()
        )
        return np.concatenate([np.isinf(each) for each in gaps])

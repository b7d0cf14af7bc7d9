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
from pfnet_core.models.completion import Confidence
from pfnet_core.scans.filling import Method, sample_rows, with_new_points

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
class Piece:
    """A run of a completion's points that one method made for one object."""

    size: int
    count: int
    """How many points they are spread out to."""
    method: int = Method.NETWORK.value
    object: int = 1


@dataclass(frozen=True)
class Accept:
    """Adds a completion. It holds the points, so that it outlasts the weights that made them."""

    points: tuple[Position, ...]
    count: int
    """How many points they are spread out to."""
    confidence: tuple[float, ...] | None = None
    """One for each of `points`, where they have been judged."""
    whole: bool = False
    """Whether they are all that was missing, rather than one hole's."""
    pieces: tuple[Piece, ...] = ()
    """By default, all are the network's."""
    kind: Literal["accept"] = "accept"

    def __post_init__(self) -> None:
        if self.confidence is not None and len(self.confidence) != len(self.points):
            raise PFNetError("An accepted completion needs one confidence for each point.")
        if self.pieces and sum(piece.size for piece in self.pieces) != len(self.points):
            raise PFNetError("An accepted completion's pieces must add up to its points.")


Edit = Select | RemoveOutliers | Accept


@dataclass(frozen=True, eq=False)
class Edited:
    """A cloud under edits. It stays whole, so a step costs a list of rows and not a copy."""

    source: Cloud
    rows: Indices
    """The measured points that remain."""
    new: Points = field(default_factory=lambda: np.empty((0, 3)))
    confidence: Confidence = field(default_factory=lambda: np.empty(0))
    """Of `new`; NaN for a point that was never judged."""
    origins: Indices = field(default_factory=lambda: np.empty((0, 2), np.int16))
    """Of `new`: each one's method and object."""

    @classmethod
    def of(cls, cloud: Cloud) -> "Edited":
        return cls(cloud, np.arange(len(cloud), dtype=np.int32))

    def after(self, edit: Edit) -> "Edited":
        if isinstance(edit, Accept):
            return self._with(edit)
        if isinstance(edit, Select):
            inside = np.concatenate([edit.contains(each) for each in self._measured_slices()])
            rows = self.rows[inside == edit.keep]
            stays = edit.contains(self.new) == edit.keep
        else:
            rows, stays = self.rows[~self._outliers()], np.ones(len(self.new), bool)
        if len(rows) < MIN_POINTS:
            raise PFNetError(
                f"That would leave {len(rows)} points, and a model needs {MIN_POINTS}."
            )
        return replace(
            self,
            rows=rows,
            new=self.new[stays],
            confidence=self.confidence[stays],
            origins=self.origins[stays],
        )

    def merged(self) -> Cloud:
        """Beside judged points, the others have confidence 0, so that no threshold trusts them."""
        confidence = None if np.isnan(self.confidence).all() else np.nan_to_num(self.confidence)
        own = {"method": self.origins[:, 0].astype(np.uint8), "object": self.origins[:, 1]}
        return with_new_points(self.source, self.new, self.rows, confidence=confidence, fields=own)

    def _with(self, edit: Accept) -> "Edited":
        from pfnet_core.models.region import spread

        points = np.array(edit.points)
        judged = np.array(edit.confidence or [np.nan] * len(points))
        new, confidence, origins, start = [self.new], [self.confidence], [self.origins], 0
        for piece in edit.pieces or [Piece(len(points), edit.count)]:
            whole = edit.whole or piece.method != Method.NETWORK
            added, sources = spread(points[start : start + piece.size], piece.count, 0, whole=whole)
            new.append(added)
            confidence.append(judged[start + sources])
            origins.append(np.full((len(added), 2), (piece.method, piece.object), np.int16))
            start += piece.size
        return replace(
            self, new=np.vstack(new), confidence=np.hstack(confidence), origins=np.vstack(origins)
        )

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

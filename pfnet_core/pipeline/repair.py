"""What the pipeline returns: a completion, with what it found out about the capture."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from pfnet_core.geometry import Indices, Points, Pose, as_position
from pfnet_core.geometry.vectors import Values
from pfnet_core.models.completion import MAX_GENERATED, Completion, Count
from pfnet_core.scans.edits import Accept, Piece
from pfnet_core.scans.filling import Method
from pfnet_core.surfaces.floors import Floor, Layout
from pfnet_core.surfaces.free_space import Sight
from pfnet_core.surfaces.holes import Hole

_BY_POINT = "points", "confidence", "parts", "methods", "objects", "weights"


@dataclass(frozen=True, eq=False)
class Subject:
    """One of a capture's objects."""

    number: int
    """From 1 for the largest on a floor, as in the field `object`."""
    pose: Pose
    category: str | None
    sights: tuple[Sight, ...] = ()
    holes: tuple[Hole, ...] = ()
    outcomes: tuple[str, ...] = ()
    """For each of `holes`, what was done about it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Survey:
    """What a capture holds."""

    subjects: tuple[Subject, ...]
    layout: Layout | None = None
    """The floor and what stands where, if there is a floor."""
    stray_share: float = 0.0
    """Of its points, less any padding: those that were ignored."""

    @property
    def floor(self) -> Floor | None:
        return self.layout.floor if self.layout else None

    @property
    def holes(self) -> list[Hole]:
        """Of all the objects. `skip` numbers them from 1."""
        return [hole for subject in self.subjects for hole in subject.holes]

    def above_the_floor(self, points: Points) -> Points:
        return self.floor.lifted(points) if self.floor else points


@dataclass(frozen=True, eq=False, kw_only=True)
class Repair(Survey, Completion):
    """`points` are those of all the objects. What describes a network's work is the first one's."""

    methods: Indices
    """(M,): each point's `Method`."""
    objects: Indices
    """(M,): each point's object."""
    weights: Values
    """(M,): how many points each would be at the scan's density."""

    @classmethod
    def of(cls, completion: Completion, subject: Subject) -> "Repair":
        """A network's points as they are."""
        count = len(completion.points)
        return cls(
            **{each.name: getattr(completion, each.name) for each in fields(Completion)},
            subjects=(subject,),
            methods=np.full(count, Method.NETWORK, np.uint8),
            objects=np.full(count, subject.number, np.int16),
            weights=np.full(count, completion.matching_count / max(count, 1)),
        )

    def extended(self, **added: Any) -> "Repair":
        """With more `points`, and their values in every field that has one for each."""
        longer: dict[str, Any] = dict.fromkeys(_BY_POINT)
        for name, values in added.items():
            if (own := getattr(self, name)) is not None and values is not None:
                values = np.broadcast_to(values, (len(added["points"]), *own.shape[1:]))
                longer[name] = np.concatenate([own, values.astype(own.dtype)])
        return replace(self, **longer)

    def joined(self, other: "Repair") -> "Repair":
        return self.extended(**{name: getattr(other, name) for name in _BY_POINT})

    def taking(self, indices: Indices) -> "Repair":
        taken = Completion.taking(self, indices)
        own = {name: getattr(self, name)[indices] for name in ("methods", "objects", "weights")}
        assert isinstance(taken, Repair)
        return replace(taken, **own)

    def scaled_up(self, factor: float) -> "Repair":
        """For a scan with `factor` times the points of the sample that this was made from."""
        weights = factor * self.weights
        return replace(self, weights=weights, matching_count=round(weights.sum()))

    def above(self, min_confidence: float) -> "Repair":
        kept = self
        if self.confidence is not None:
            kept = self.taking(np.flatnonzero(self.confidence >= min_confidence))
        return replace(
            kept, matching_count=min(int(np.ceil(kept.weights.sum() - 0.5)), MAX_GENERATED)
        )

    def pieces(self, count: Count) -> list[tuple[Indices, int]]:
        """The points of each object and method, with their share of `count` by area."""
        keys = self.objects * len(Method) + self.methods
        pieces = [np.flatnonzero(keys == key) for key in np.unique(keys)]
        if count is None or not pieces:
            return [(piece, len(piece)) for piece in pieces]
        total = max(self.matching_count, 1) if count == "match" else count
        shares = np.cumsum([0, *(self.weights[piece].sum() + 1e-9 for piece in pieces)])
        counts = np.diff(np.rint(shares / shares[-1] * total)).astype(int).tolist()
        if count == "match":  # too few points show no surface to spread over
            counts = [
                n if len(p) > 9 else min(n, len(p)) for p, n in zip(pieces, counts, strict=True)
            ]
        return [(piece, n) for piece, n in zip(pieces, counts, strict=True) if n]

    def count_for(self, count: Count) -> int:
        """How many points `spread` gives."""
        return sum(wanted for _, wanted in self.pieces(count))

    def spread(self, count: Count, seed: int = 0) -> "Repair":
        """Thinned or spread out to `count`, with none below the floor."""
        from pfnet_core.models.region import spread

        points, sources = [self.points[:0]], list[Indices]([np.arange(0)])
        for piece, wanted in self.pieces(count):
            whole = self.hole is None or self.methods[piece[0]] != Method.NETWORK
            new, origins = spread(self.points[piece], wanted, seed, whole=whole)
            points.append(new)
            sources.append(piece[origins])
        result = self.taking(np.concatenate(sources))
        return replace(result, points=self.above_the_floor(np.concatenate(points)))

    def accepted(self, count: Count) -> Accept:
        """The edit that keeps it, spread out to `count`."""
        pieces = self.pieces(count)
        kept = self.taking(np.concatenate([piece for piece, _ in pieces]))
        return Accept(
            tuple(map(as_position, kept.points)),
            sum(wanted for _, wanted in pieces),
            None if kept.confidence is None else tuple(kept.confidence.tolist()),
            whole=self.hole is None,
            pieces=tuple(
                Piece(len(own), wanted, int(self.methods[own[0]]), int(self.objects[own[0]]))
                for own, wanted in pieces
            ),
        )

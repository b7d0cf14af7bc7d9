"""What a model returns."""

from dataclasses import dataclass

from pfnet_core.geometry import Frame, Indices, Points, Position


@dataclass(frozen=True, eq=False)
class Completion:
    """The missing region and how it came about. All points are in the caller's coordinates."""

    points: Points
    """(M, 3): the missing region."""
    levels: dict[str, Points]
    """The decoder's levels, in order."""
    parents: dict[str, Indices]
    """For each level after the first, each point's row in the level before."""
    seen: Points
    """The reduced cloud that the network was given."""
    scales: tuple[Points, ...]
    """What the encoder read at each scale, densest first."""
    frame: Frame
    hole: Position | None
    category: str | None = None
    parts: Indices | None = None
    """(M,) part ids, or None where the model does not segment."""
    input_parts: Indices | None = None
    """(N,) the same for the caller's points, in the caller's order."""

    def family(self, level: str, row: int) -> dict[str, list[int]]:
        """By level, the rows of a generated point's ancestors, itself and its descendants."""
        names = list(self.levels)
        depth = names.index(level)
        rows = {level: [row]}
        for child, parent in zip(names[depth:0:-1], names[:depth][::-1], strict=True):
            rows[parent] = self.parents[child][rows[child]].tolist()
        for parent, child in zip(names[depth:], names[depth + 1 :], strict=False):
            rows[child] = [i for i, up in enumerate(self.parents[child]) if up in rows[parent]]
        return {name: rows[name] for name in names}

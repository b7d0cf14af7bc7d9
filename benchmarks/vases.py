"""A dense capture with a known surface: a vase 60 cm high, with three holes. All is in metres."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy

from pfnet_core.geometry import Points
from pfnet_core.geometry.vectors import Values

HEIGHT, NOISE = 0.6, 0.0004
PROFILES: dict[str, Callable[[Values], Values]] = {
    "plain": lambda z: 0.11 + 0.05 * np.sin(2 * np.pi * z / HEIGHT),
    "slender": lambda z: 0.06 + 0.09 * np.exp(-(((z - 0.22) / 0.16) ** 2)) + 0.12 * z**4,
    "ribbed": lambda z: 0.13 + 0.04 * np.sin(9 * z) + 0.003 * np.sin(2 * np.pi * z / 0.05),
}
_HOLES = (0.16, 0.0, 0.08), (0.3, 2.3, 0.06), (0.47, 4.0, 0.04)
"""Each one's height, bearing and radius."""


@dataclass(frozen=True, eq=False)
class Vase:
    profile: str
    points: Points
    holes: list[Points]
    """What each hole took away, without noise."""
    rotation: Points

    @classmethod
    def scanned(
        cls, profile: str = "plain", count: int = 150_000, *, floor: bool = False, seed: int = 0
    ) -> "Vase":
        """Tilted at random. A floor adds half as many points again, and hides the base."""
        rng, radius = np.random.default_rng(seed), PROFILES[profile]
        outline = _outline(profile, base=not floor)
        weights = outline[:, 0] * np.linalg.norm(np.gradient(outline, axis=0), axis=1)
        radii, heights = rng.choice(outline, count, p=weights / weights.sum()).T
        points, holes = _revolved(radii, heights, rng.uniform(0, 2 * np.pi, count)), list[Points]()
        for height, bearing, size in _HOLES:
            at = np.array([height + rng.uniform(-0.02, 0.02)])
            centre = _revolved(radius(at), at, bearing + rng.uniform(-0.3, 0.3, 1))
            inside = np.linalg.norm(points - centre, axis=1) < size
            points, holes = points[~inside], [*holes, points[inside]]
        if floor:
            ground = rng.uniform(-0.45, 0.45, (count // 2, 3)) * (1, 1, 0)
            seen = np.linalg.norm(ground, axis=1) > outline[0, 0]
            points = np.concatenate([points, ground[seen]])
        rotation = scipy.spatial.transform.Rotation.random(None, rng).as_matrix()
        points = points + rng.normal(0, NOISE, points.shape)
        return cls(profile, points @ rotation, [hole @ rotation for hole in holes], rotation)

    def errors(self, points: Points) -> Values:
        """The distances from the true surface."""
        x, y, z = (points @ self.rotation.T).T
        outline = scipy.spatial.KDTree(_outline(self.profile, base=True))
        return outline.query(np.column_stack([np.hypot(x, y), z]))[0]


def _outline(profile: str, *, base: bool) -> Points:
    heights = np.linspace(0, HEIGHT, 30_000)
    wall = np.column_stack([PROFILES[profile](heights), heights])
    return np.concatenate([np.linspace((0, 0), wall[0], 5000 * base), wall])


def _revolved(radii: Values, heights: Values, turns: Values) -> Points:
    return np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])

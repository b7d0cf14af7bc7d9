"""What generated shapes are made of: lathed pieces, their unions, and warps."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import scipy
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from pfnet_core.datasets.shape import Entry, Shape, Split
from pfnet_core.geometry import Frame, Points, Position
from pfnet_core.geometry.surface import scatter
from pfnet_core.taxonomy import UNLABELLED

POINTS = 8192
_SPLITS: tuple[Split, ...] = ("val", "test") + ("train",) * 18
ROUND, SQUARE = 2.0, 60.0
_AROUND = np.linspace(0, 2 * np.pi, 41)
X, Y, Z = np.eye(3)

Vector = Points | Position
Kinds = dict[str, tuple[Callable[[Generator], Points], int]]
"""Each category's maker, and its share of the shapes."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A profile swept around Y along a superellipse, then scaled, turned and moved."""

    profile: Points
    """(n, 2): a closed outline, as distance from the axis and height."""
    size: Vector
    exponent: float = ROUND
    place: Vector = (0.0, 0.0, 0.0)
    turn: Points = field(default_factory=lambda: np.eye(3))

    def triangles(self) -> Points:
        x, z = np.cos(_AROUND), np.sin(_AROUND)
        reach = self.profile[:, :1] / self._reach(x, z)
        grid = np.stack(np.broadcast_arrays(reach * x, self.profile[:, 1:], reach * z), axis=2)
        grid = (grid * self.size) @ self.turn.T + self.place
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
        return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)

    def contains(self, points: Points) -> NDArray[np.bool_]:
        from matplotlib.path import Path as Outline

        x, y, z = ((points - self.place) @ self.turn / self.size).T
        inside = (np.abs(y) < 1) & (np.abs(x) < 1.5) & (np.abs(z) < 1.5)
        section = np.column_stack([self._reach(x[inside], z[inside]), y[inside]])
        inside[inside] = Outline(self.profile).contains_points(section)
        return inside

    def mirrored(self, axis: Points = Z) -> "Piece":
        flip = 1 - 2 * axis
        return replace(self, place=flip * self.place, turn=flip[:, None] * self.turn)

    def _reach(self, x: Points, z: Points) -> Points:
        return (np.abs(x) ** self.exponent + np.abs(z) ** self.exponent) ** (1 / self.exponent)


def generated(number: int, kinds: Kinds) -> Shape:
    """The same shape for a number at every call. A tenth of them is held out."""
    names = [name for name, (_, share) in kinds.items() for _ in range(share)]
    turn, place = divmod(number, len(names))
    entry = Entry(f"{number:05}", names[place], _SPLITS[turn % len(_SPLITS)])
    points = kinds[entry.category][0](np.random.default_rng(entry.seed))
    points = Frame.of_complete(points).normalise(points).astype(np.float32)
    return Shape(entry, points, np.full(POINTS, UNLABELLED, np.uint8))


def outside_of(pieces: list[Piece], rng: Generator) -> Points:
    """Points on the outside of the union."""
    triangles = [piece.triangles() for piece in pieces]
    count = POINTS if len(pieces) == 1 else 3 * POINTS // 2
    points, faces = scatter(np.concatenate(triangles), count, rng)
    owners = np.repeat(np.arange(len(pieces)), list(map(len, triangles)))[faces]
    for number, piece in enumerate(pieces if len(pieces) > 1 else ()):
        outside = (owners == number) | ~piece.contains(points)
        points, owners = points[outside], owners[outside]
    return np.resize(points, (POINTS, 3))


def between(rng: Generator, low: ArrayLike, high: ArrayLike, count: int | None = None) -> Points:
    """Log-uniform, as sizes are."""
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def capped(radii: ArrayLike, heights: ArrayLike) -> Points:
    return np.array([(0, -1), *np.column_stack([radii, heights]), (0, 1)])


def rounded(exponent: float, taper: float = 0.0) -> Points:
    """From a sphere's profile, at 2, to a cylinder's."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, 25)
    radii, heights = np.abs(np.cos(angles)), np.sin(angles)
    reach = (radii**exponent + np.abs(heights) ** exponent) ** (1 / exponent)
    return np.column_stack([radii / reach * (1 + taper * heights / reach), heights / reach])


def turned(rng: Generator) -> Points:
    """A bottle's, with a neck, or a vase's or a chess piece's."""
    if rng.random() < 0.5:
        shoulder, neck = rng.uniform(-0.2, 0.7), rng.uniform(0.2, 0.7)
        throat = shoulder + (1 - shoulder) * rng.uniform(0.2, 0.9)
        knots = [-1, shoulder, throat, 1]
        radii = [rng.uniform(0.85, 1), rng.uniform(0.85, 1), neck, neck * rng.uniform(0.8, 1.2)]
    else:
        knots = [-1, *np.sort(rng.uniform(-0.9, 0.9, rng.integers(1, 5))), 1]
        radii = list(rng.uniform(0.25, 1, len(knots)))
    heights = np.linspace(-1, 1, 28)
    outline = np.interp(heights, knots, radii)
    smooth = scipy.ndimage.gaussian_filter1d(outline, rng.uniform(0.3, 2.5), mode="nearest")
    return capped(smooth, heights)


def ring(thickness: float) -> Points:
    around = _AROUND[::4]
    return np.column_stack([1 - thickness + thickness * np.cos(around), np.sin(around)])


def tilt(axis: Points, angle: float) -> Points:
    return scipy.spatial.transform.Rotation.from_rotvec(angle * axis).as_matrix()


def any_piece(rng: Generator, size: Points, place: Vector = (0.0, 0.0, 0.0)) -> Piece:
    """A block, a cylinder along any axis, a turned piece or a blob."""
    kind, taper = rng.random(), rng.uniform(-0.3, 0.3) * (rng.random() < 0.3)
    if kind < 0.4:
        exponent = float(between(rng, 5, SQUARE))
        return Piece(rounded(exponent, taper), size, exponent, place)
    profile = rounded(30, taper) if kind < 0.7 else turned(rng) if kind < 0.8 else rounded(2)
    axis = np.abs(np.log(size) - np.median(np.log(size))).argmax()  # the odd one out
    turn = np.roll(np.eye(3), axis - 1, axis=0)
    wide, tall, deep = size @ turn
    return Piece(profile, (wide, tall, wide if rng.random() < 0.7 else deep), ROUND, place, turn)


def strut(start: Points, end: Points, radius: float, profile: Points) -> Piece:
    turn = scipy.spatial.transform.Rotation.align_vectors([end - start], [Y])[0].as_matrix()
    size = radius, float(np.linalg.norm(end - start)) / 2 + radius / 2, radius
    return Piece(profile, size, ROUND, (start + end) / 2, turn)


def handle(rng: Generator, wall: float, height: float) -> Piece:
    reach, thickness = height * rng.uniform(0.4, 0.8), rng.uniform(0.08, 0.2)
    size = reach * rng.uniform(0.6, 1), reach * thickness * rng.uniform(1, 2), reach
    return Piece(ring(thickness), size, rng.uniform(2, 4), wall * X, tilt(X, np.pi / 2))


def lumpy(points: Points, rng: Generator, amount: float) -> Points:
    waves = np.sin(points @ rng.normal(0, 1.8, (3, 6)) + rng.uniform(0, 2 * np.pi, 6))
    return points + waves @ rng.normal(0, amount, (6, 3))


def bent(points: Points, curvature: float) -> Points:
    """With its X axis on an arc."""
    x, y, z = points.T
    radius = 1 / curvature - z
    return np.column_stack([radius * np.sin(x * curvature), y, -radius * np.cos(x * curvature)])

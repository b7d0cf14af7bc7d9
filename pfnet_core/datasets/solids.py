"""Generated solids: the cans, boxes, fruit, pots, tools and figures that ShapeNet-Part lacks.

Each is a union of lathed pieces, stands upright and square with the axes, and has no labels.
"""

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

_POINTS = 8192
_SPLITS: tuple[Split, ...] = ("val", "test") + ("train",) * 18
_ROUND, _SQUARE = 2.0, 60.0
_AROUND = np.linspace(0, 2 * np.pi, 41)
_X, _Y, _Z = np.eye(3)

Vector = Points | Position


@dataclass(frozen=True, eq=False)
class Piece:
    """A profile swept around Y along a superellipse, then scaled, turned and moved."""

    profile: Points
    """(n, 2): a closed outline, as distance from the axis and height."""
    size: Vector
    exponent: float = _ROUND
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

    def mirrored(self, axis: Points = _Z) -> "Piece":
        flip = 1 - 2 * axis
        return replace(self, place=flip * self.place, turn=flip[:, None] * self.turn)

    def _reach(self, x: Points, z: Points) -> Points:
        return (np.abs(x) ** self.exponent + np.abs(z) ** self.exponent) ** (1 / self.exponent)


def solid(number: int) -> Shape:
    """The same shape for a number at every call. A tenth of them is held out."""
    kinds = [name for name, (_, share) in _KINDS.items() for _ in range(share)]
    turn, place = divmod(number, len(kinds))
    entry = Entry(f"{number:05}", kinds[place], _SPLITS[turn % len(_SPLITS)])
    points = _KINDS[entry.category][0](np.random.default_rng(entry.seed))
    points = Frame.of_complete(points).normalise(points).astype(np.float32)
    return Shape(entry, points, np.full(_POINTS, UNLABELLED, np.uint8))


def _surface(pieces: list[Piece], rng: Generator) -> Points:
    """Points on the outside of the union."""
    triangles = [piece.triangles() for piece in pieces]
    count = _POINTS if len(pieces) == 1 else 3 * _POINTS // 2
    points, faces = scatter(np.concatenate(triangles), count, rng)
    owners = np.repeat(np.arange(len(pieces)), list(map(len, triangles)))[faces]
    for number, piece in enumerate(pieces if len(pieces) > 1 else ()):
        outside = (owners == number) | ~piece.contains(points)
        points, owners = points[outside], owners[outside]
    return np.resize(points, (_POINTS, 3))


def _between(rng: Generator, low: float, high: float, count: int | None = None) -> Points:
    """Log-uniform, as sizes are."""
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def _capped(radii: ArrayLike, heights: ArrayLike) -> Points:
    return np.array([(0, -1), *np.column_stack([radii, heights]), (0, 1)])


def _rounded(exponent: float, taper: float = 0.0) -> Points:
    """From a sphere's profile, at 2, to a cylinder's."""
    angles = np.linspace(-np.pi / 2, np.pi / 2, 25)
    radii, heights = np.abs(np.cos(angles)), np.sin(angles)
    reach = (radii**exponent + np.abs(heights) ** exponent) ** (1 / exponent)
    return np.column_stack([radii / reach * (1 + taper * heights / reach), heights / reach])


def _turned(rng: Generator) -> Points:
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
    return _capped(smooth, heights)


def _ring(thickness: float) -> Points:
    around = _AROUND[::4]
    return np.column_stack([1 - thickness + thickness * np.cos(around), np.sin(around)])


def _tilt(axis: Points, angle: float) -> Points:
    return scipy.spatial.transform.Rotation.from_rotvec(angle * axis).as_matrix()


def _any_piece(rng: Generator, size: Points, place: Vector = (0.0, 0.0, 0.0)) -> Piece:
    """A block, a cylinder along any axis, a turned piece or a blob."""
    kind, taper = rng.random(), rng.uniform(-0.3, 0.3) * (rng.random() < 0.3)
    if kind < 0.4:
        exponent = float(_between(rng, 5, _SQUARE))
        return Piece(_rounded(exponent, taper), size, exponent, place)
    profile = _rounded(30, taper) if kind < 0.7 else _turned(rng) if kind < 0.8 else _rounded(2)
    axis = np.abs(np.log(size) - np.median(np.log(size))).argmax()  # the odd one out
    turn = np.roll(np.eye(3), axis - 1, axis=0)
    wide, tall, deep = size @ turn
    return Piece(profile, (wide, tall, wide if rng.random() < 0.7 else deep), _ROUND, place, turn)


def _strut(start: Points, end: Points, radius: float, profile: Points) -> Piece:
    turn = scipy.spatial.transform.Rotation.align_vectors([end - start], [_Y])[0].as_matrix()
    size = radius, float(np.linalg.norm(end - start)) / 2 + radius / 2, radius
    return Piece(profile, size, _ROUND, (start + end) / 2, turn)


def _handle(rng: Generator, wall: float, height: float) -> Piece:
    reach, thickness = height * rng.uniform(0.4, 0.8), rng.uniform(0.08, 0.2)
    size = reach * rng.uniform(0.6, 1), reach * thickness * rng.uniform(1, 2), reach
    return Piece(_ring(thickness), size, rng.uniform(2, 4), wall * _X, _tilt(_X, np.pi / 2))


def _lumpy(points: Points, rng: Generator, amount: float) -> Points:
    waves = np.sin(points @ rng.normal(0, 1.8, (3, 6)) + rng.uniform(0, 2 * np.pi, 6))
    return points + waves @ rng.normal(0, amount, (6, 3))


def _bent(points: Points, curvature: float) -> Points:
    """With its X axis on an arc."""
    x, y, z = points.T
    radius = 1 / curvature - z
    return np.column_stack([radius * np.sin(x * curvature), y, -radius * np.cos(x * curvature)])


def _box(rng: Generator) -> Points:
    exponent = float(_between(rng, 8, 200))
    upright = exponent if rng.random() < 0.75 else rng.uniform(3.5, 10)
    size = _between(rng, 0.2, 1, 3) if rng.random() < 0.8 else rng.uniform(0.85, 1, 3)
    taper = rng.uniform(-0.15, 0.15) * (rng.random() < 0.15)
    return _surface([Piece(_rounded(exponent, taper), size, upright)], rng)


def _can(rng: Generator) -> Points:
    taper = rng.uniform(-0.5, 0.5) * (rng.random() < 0.3)
    depth = 1 if rng.random() < 0.85 else rng.uniform(0.5, 1)
    size = 1, float(_between(rng, 0.25, 3.5)), depth
    return _surface([Piece(_rounded(float(_between(rng, 8, 100)), taper), size)], rng)


def _ball(rng: Generator) -> Points:
    if rng.random() < 0.35:
        return _surface([Piece(_rounded(2), (1, 1, 1))], rng)
    profile = _rounded(rng.uniform(1.8, 2.6), rng.uniform(-0.35, 0.35) * rng.random())
    profile[:, 1] *= 1 - rng.uniform(-0.1, 0.2) * np.exp(-12 * profile[:, 0] ** 2)  # a dimple
    size = 1, float(np.exp(rng.normal(0.05, 0.2))), rng.uniform(0.9, 1)
    return _lumpy(_surface([Piece(profile, size)], rng), rng, rng.uniform(0, 0.025))


def _bottle(rng: Generator) -> Points:
    height, flat = float(_between(rng, 0.9, 3.5)), rng.random() < 0.35
    depth, exponent = (rng.uniform(0.45, 1), rng.uniform(2, 5)) if flat else (1, _ROUND)
    pieces = [Piece(_turned(rng), (1, height, depth), exponent)]
    return _surface(pieces + [_handle(rng, 0.8, height)] * (rng.random() < 0.15), rng)


def _vessel(rng: Generator) -> Points:
    """A cup, a bowl, a plate or a tray."""
    height, wall = float(_between(rng, 0.1, 1.5)), rng.uniform(0.02, 0.08)
    foot = rng.uniform(0.35, 0.8) if height < 0.5 and rng.random() < 0.7 else rng.uniform(0.7, 1)
    rise = np.linspace(0, 1, 12)
    radii = foot + (1 - foot) * (1 - (1 - rise) ** rng.uniform(1, 2.5))
    floor = min(wall / height, 0.8) - 1
    outside = np.column_stack([radii, 2 * rise - 1])
    inside = np.column_stack([radii - wall, floor + (1 - floor) * rise])
    profile = np.array([(0, -1), *outside, *inside[::-1], (0, floor)])
    depth, exponent = (1, _ROUND) if rng.random() < 0.85 else (rng.uniform(0.6, 1), 8)
    pieces = [Piece(profile, (1, height, depth), exponent)]
    if rng.random() < 0.12:
        pieces.append(_any_piece(rng, np.array([0.7, 0.05, 0.12]), (1.7, 0.7 * height, 0)))
    return _surface(pieces, rng)


def _tool(rng: Generator) -> Points:
    """Lying along X: a stick, perhaps with a head, a shaft or two jaws, and perhaps bent."""
    girth = float(_between(rng, 0.04, 0.25))
    grip = np.array([1, girth * rng.uniform(0.4, 1), girth])
    pieces, kind = [_any_piece(rng, grip)], rng.random()
    if kind < 0.35:
        head = _between(rng, 0.08, 0.5, 3) * (1, 0.4, 1)
        pieces.append(_any_piece(rng, head, (1, 0, head[2] * rng.choice([0, 0, 0.6]))))
    elif kind < 0.55:
        shaft = np.array([rng.uniform(0.4, 1.2), *grip[1:] * rng.uniform(0.15, 0.6)])
        pieces.append(_any_piece(rng, shaft, (0.9 + shaft[0], 0, 0)))
    elif kind < 0.75:
        turn, along = _tilt(_Y, rng.uniform(0.1, 0.5)), rng.uniform(0, 0.8)
        jaw = replace(pieces[0], turn=turn @ pieces[0].turn, place=along * turn[:, 0])
        pieces = [jaw, jaw.mirrored()]
    points = _surface(pieces, rng)
    return _bent(points, rng.uniform(0.1, 1.1)) if kind > 0.85 else points


def _assembly(rng: Generator) -> Points:
    """A body with pieces on its sides, as appliances and toys have."""
    body = _between(rng, 0.3, 1, 3)
    pieces = [_any_piece(rng, body)]
    for _ in range(rng.integers(1, 5)):
        size, side = _between(rng, 0.06, 0.6, 3), rng.integers(3)
        place = body * rng.uniform(-0.8, 0.8, 3) * (rng.random(3) < 0.55)
        place[side] = rng.choice([-1, 1]) * (0.9 * body[side] + size[side] * rng.uniform(-0.3, 0.8))
        added = [_any_piece(rng, size, place)]
        for axis, chance in ((_Z, 0.8), (_X, 0.3)):
            if place @ axis and rng.random() < chance:
                added += [each.mirrored(axis) for each in added]
        pieces += added
    return _surface(pieces, rng)


def _figure(rng: Generator) -> Points:
    """An animal or a statue: a trunk with a head and limbs."""
    trunk = rng.uniform(0.3, 0.6) * np.ones(3)
    trunk[rng.integers(2)] = rng.uniform(0.5, 1)
    neck = trunk * (rng.uniform(0.6, 1) if trunk[0] > trunk[1] else 0.1, rng.uniform(0.7, 1.2), 0)
    blob = _rounded(rng.uniform(2, 3))
    head = rng.uniform(0.2, 0.4) * rng.uniform(0.8, 1.2, 3)
    pieces = [Piece(blob, trunk), Piece(blob, head, place=neck)]
    for _ in range(rng.integers(4)):
        ear = rng.random() < 0.25
        joint = neck + 0.1 * _Z if ear else trunk * rng.uniform((-0.7, -0.6, 0.4), (0.7, 0.5, 0.8))
        end = joint + rng.normal((0, 0.5 if ear else -0.7, 0.1), (0.2, 0.2, 0.1))
        limb = _strut(joint, end, rng.uniform(0.06, 0.2), _rounded(3))
        pieces += [limb, limb.mirrored()]
    return _lumpy(_surface(pieces, rng), rng, rng.uniform(0, 0.04))


def _frame(rng: Generator) -> Points:
    """Tubes between joints, with wheels or boards, as carts, racks and cycles have."""
    extent = rng.uniform((0.6, 0.4, 0.05), (1, 0.9, 0.6))
    joints, tube = extent * rng.uniform((-1, -1, 0), 1, (6, 3)), rng.uniform(0.015, 0.05)
    pieces = [_strut(joints[n], joints[rng.integers(n)], tube, _rounded(8)) for n in range(1, 6)]
    pieces += [each.mirrored() for each in pieces]
    if rng.random() < 0.5:
        reach = extent[0] * rng.uniform(0.25, 0.7)
        place = extent * (0.9, -0.6, rng.choice([0, 1]))
        size, thickness = (reach, 1.5 * tube, reach), min(2 * tube / reach, 0.4)
        wheel = Piece(_ring(thickness), size, _ROUND, place, _tilt(_X, np.pi / 2))
        wheels = [wheel, wheel.mirrored(_X)]
        pieces += wheels + [each.mirrored() for each in wheels if place[2]]
    for joint in joints[: rng.integers(3)]:
        board = extent * rng.uniform(0.2, 1, 3) * (1, 0, 1) + tube * _Y
        pieces.append(Piece(_rounded(_SQUARE), board, _SQUARE, joint * (0.5, 1, 0)))
    return _surface(pieces, rng)


_KINDS: dict[str, tuple[Callable[[Generator], Points], int]] = {
    "Assembly": (_assembly, 4),
    "Ball": (_ball, 2),
    "Bottle": (_bottle, 2),
    "Box": (_box, 3),
    "Can": (_can, 2),
    "Figure": (_figure, 2),
    "Frame": (_frame, 1),
    "Tool": (_tool, 3),
    "Vessel": (_vessel, 2),
}
"""Each category's maker, and its share of the shapes."""

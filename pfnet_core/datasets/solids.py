"""Generated solids: the cans, boxes, fruit, pots, tools and figures that ShapeNet-Part lacks.

Each is a union of lathed pieces, stands upright and square with the axes, and has no labels.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pfnet_core.datasets.pieces import (
    ROUND,
    SQUARE,
    Kinds,
    Piece,
    X,
    Y,
    Z,
    any_piece,
    bent,
    between,
    generated,
    handle,
    lumpy,
    outside_of,
    ring,
    rounded,
    strut,
    tilt,
    turned,
)
from pfnet_core.datasets.shape import Shape
from pfnet_core.geometry import Points


def solid(number: int) -> Shape:
    return generated(number, _KINDS)


def _box(rng: Generator) -> Points:
    exponent = float(between(rng, 8, 200))
    upright = exponent if rng.random() < 0.75 else rng.uniform(3.5, 10)
    size = between(rng, 0.2, 1, 3) if rng.random() < 0.8 else rng.uniform(0.85, 1, 3)
    taper = rng.uniform(-0.15, 0.15) * (rng.random() < 0.15)
    return outside_of([Piece(rounded(exponent, taper), size, upright)], rng)


def _can(rng: Generator) -> Points:
    taper = rng.uniform(-0.5, 0.5) * (rng.random() < 0.3)
    depth = 1 if rng.random() < 0.85 else rng.uniform(0.5, 1)
    size = 1, float(between(rng, 0.25, 3.5)), depth
    return outside_of([Piece(rounded(float(between(rng, 8, 100)), taper), size)], rng)


def _ball(rng: Generator) -> Points:
    if rng.random() < 0.35:
        return outside_of([Piece(rounded(2), (1, 1, 1))], rng)
    profile = rounded(rng.uniform(1.8, 2.6), rng.uniform(-0.35, 0.35) * rng.random())
    profile[:, 1] *= 1 - rng.uniform(-0.1, 0.2) * np.exp(-12 * profile[:, 0] ** 2)  # a dimple
    size = 1, float(np.exp(rng.normal(0.05, 0.2))), rng.uniform(0.9, 1)
    return lumpy(outside_of([Piece(profile, size)], rng), rng, rng.uniform(0, 0.025))


def _bottle(rng: Generator) -> Points:
    height, flat = float(between(rng, 0.9, 3.5)), rng.random() < 0.35
    depth, exponent = (rng.uniform(0.45, 1), rng.uniform(2, 5)) if flat else (1, ROUND)
    pieces = [Piece(turned(rng), (1, height, depth), exponent)]
    return outside_of(pieces + [handle(rng, 0.8, height)] * (rng.random() < 0.15), rng)


def _vessel(rng: Generator) -> Points:
    """A cup, a bowl, a plate or a tray."""
    height, wall = float(between(rng, 0.1, 1.5)), rng.uniform(0.02, 0.08)
    foot = rng.uniform(0.35, 0.8) if height < 0.5 and rng.random() < 0.7 else rng.uniform(0.7, 1)
    rise = np.linspace(0, 1, 12)
    radii = foot + (1 - foot) * (1 - (1 - rise) ** rng.uniform(1, 2.5))
    floor = min(wall / height, 0.8) - 1
    outside = np.column_stack([radii, 2 * rise - 1])
    inside = np.column_stack([radii - wall, floor + (1 - floor) * rise])
    profile = np.array([(0, -1), *outside, *inside[::-1], (0, floor)])
    depth, exponent = (1, ROUND) if rng.random() < 0.85 else (rng.uniform(0.6, 1), 8)
    pieces = [Piece(profile, (1, height, depth), exponent)]
    if rng.random() < 0.12:
        pieces.append(any_piece(rng, np.array([0.7, 0.05, 0.12]), (1.7, 0.7 * height, 0)))
    return outside_of(pieces, rng)


def _tool(rng: Generator) -> Points:
    """Lying along X: a stick, perhaps with a head, a shaft or two jaws, and perhaps bent."""
    girth = float(between(rng, 0.04, 0.25))
    grip = np.array([1, girth * rng.uniform(0.4, 1), girth])
    pieces, kind = [any_piece(rng, grip)], rng.random()
    if kind < 0.35:
        head = between(rng, 0.08, 0.5, 3) * (1, 0.4, 1)
        pieces.append(any_piece(rng, head, (1, 0, head[2] * rng.choice([0, 0, 0.6]))))
    elif kind < 0.55:
        shaft = np.array([rng.uniform(0.4, 1.2), *grip[1:] * rng.uniform(0.15, 0.6)])
        pieces.append(any_piece(rng, shaft, (0.9 + shaft[0], 0, 0)))
    elif kind < 0.75:
        turn, along = tilt(Y, rng.uniform(0.1, 0.5)), rng.uniform(0, 0.8)
        jaw = replace(pieces[0], turn=turn @ pieces[0].turn, place=along * turn[:, 0])
        pieces = [jaw, jaw.mirrored()]
    points = outside_of(pieces, rng)
    return bent(points, rng.uniform(0.1, 1.1)) if kind > 0.85 else points


def _assembly(rng: Generator) -> Points:
    """A body with pieces on its sides, as appliances and toys have."""
    body = between(rng, 0.3, 1, 3)
    pieces = [any_piece(rng, body)]
    for _ in range(rng.integers(1, 5)):
        size, side = between(rng, 0.06, 0.6, 3), rng.integers(3)
        place = body * rng.uniform(-0.8, 0.8, 3) * (rng.random(3) < 0.55)
        place[side] = rng.choice([-1, 1]) * (0.9 * body[side] + size[side] * rng.uniform(-0.3, 0.8))
        added = [any_piece(rng, size, place)]
        for axis, chance in ((Z, 0.8), (X, 0.3)):
            if place @ axis and rng.random() < chance:
                added += [each.mirrored(axis) for each in added]
        pieces += added
    return outside_of(pieces, rng)


def _figure(rng: Generator) -> Points:
    """An animal or a statue: a trunk with a head and limbs."""
    trunk = rng.uniform(0.3, 0.6) * np.ones(3)
    trunk[rng.integers(2)] = rng.uniform(0.5, 1)
    neck = trunk * (rng.uniform(0.6, 1) if trunk[0] > trunk[1] else 0.1, rng.uniform(0.7, 1.2), 0)
    blob = rounded(rng.uniform(2, 3))
    head = rng.uniform(0.2, 0.4) * rng.uniform(0.8, 1.2, 3)
    pieces = [Piece(blob, trunk), Piece(blob, head, place=neck)]
    for _ in range(rng.integers(4)):
        ear = rng.random() < 0.25
        joint = neck + 0.1 * Z if ear else trunk * rng.uniform((-0.7, -0.6, 0.4), (0.7, 0.5, 0.8))
        end = joint + rng.normal((0, 0.5 if ear else -0.7, 0.1), (0.2, 0.2, 0.1))
        limb = strut(joint, end, rng.uniform(0.06, 0.2), rounded(3))
        pieces += [limb, limb.mirrored()]
    return lumpy(outside_of(pieces, rng), rng, rng.uniform(0, 0.04))


def _frame(rng: Generator) -> Points:
    """Tubes between joints, with wheels or boards, as carts, racks and cycles have."""
    extent = rng.uniform((0.6, 0.4, 0.05), (1, 0.9, 0.6))
    joints, tube = extent * rng.uniform((-1, -1, 0), 1, (6, 3)), rng.uniform(0.015, 0.05)
    pieces = [strut(joints[n], joints[rng.integers(n)], tube, rounded(8)) for n in range(1, 6)]
    pieces += [each.mirrored() for each in pieces]
    if rng.random() < 0.5:
        reach = extent[0] * rng.uniform(0.25, 0.7)
        place = extent * (0.9, -0.6, rng.choice([0, 1]))
        size, thickness = (reach, 1.5 * tube, reach), min(2 * tube / reach, 0.4)
        wheel = Piece(ring(thickness), size, ROUND, place, tilt(X, np.pi / 2))
        wheels = [wheel, wheel.mirrored(X)]
        pieces += wheels + [each.mirrored() for each in wheels if place[2]]
    for joint in joints[: rng.integers(3)]:
        board = extent * rng.uniform(0.2, 1, 3) * (1, 0, 1) + tube * Y
        pieces.append(Piece(rounded(SQUARE), board, SQUARE, joint * (0.5, 1, 0)))
    return outside_of(pieces, rng)


_KINDS: Kinds = {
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

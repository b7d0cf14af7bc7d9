"""Generated props: statues, pots, stones, pipes and hardware. Many have no symmetry."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import scipy
from numpy.random import Generator

from pfnet_core.datasets.pieces import (
    ROUND,
    SQUARE,
    Kinds,
    Piece,
    X,
    Y,
    any_piece,
    between,
    capped,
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


def prop(number: int) -> Shape:
    return generated(number, _KINDS)


def _stone(rng: Generator) -> Points:
    """A ball, cut by planes with more or less rounded edges. It lies on one of them."""
    normals = np.vstack([-Y, rng.normal(size=(rng.integers(4, 16), 3))])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) * rng.uniform(
        0.5, 1, (len(normals), 1)
    )
    rays, sharpness = outside_of([Piece(rounded(2), (1, 1, 1))], rng), between(rng, 4, 40)
    cuts = (np.maximum(rays @ normals.T, 0) ** sharpness).sum(axis=1, keepdims=True)
    points = rays * (1 + cuts) ** (-1 / sharpness) * between(rng, 0.5, 1, 3)
    return lumpy(points, rng, rng.uniform(0, 0.06))


def _limb(rng: Generator, joint: Points, way: Points, girth: float, bend: float) -> list[Piece]:
    """Two bones and a hand, a paw or a foot."""
    middle = joint + way / 2 + rng.normal(0, bend, 3)
    end = middle + way / 2 + rng.normal(0, bend, 3)
    tip = Piece(rounded(2.5), girth * rng.uniform((0.8, 0.6, 0.7), (1.8, 1, 1)), place=end)
    return [
        strut(joint, middle, girth, rounded(3)),
        strut(middle, end, 0.75 * girth, rounded(3)),
        tip,
    ]


def _pair(rng: Generator, joint: Points, way: Points, girth: float, bend: float) -> list[Piece]:
    """Limbs on both sides, as often in different poses as in one."""
    left, right = (_limb(rng, joint, way, girth, bend) for _ in range(2))
    return left + [each.mirrored() for each in (left if rng.random() < 0.5 else right)]


def _head(rng: Generator, place: Points, size: float) -> list[Piece]:
    skull, snout = size * rng.uniform(0.8, 1.2, 3), size * between(rng, 0.2, 0.6)
    ear = place + skull * rng.uniform((-0.3, 0, 0.4), (0.1, 0.8, 0.9))
    pricked = strut(ear, ear + size * rng.normal((0, 0.4, 0.2), 0.3), 0.25 * size, rounded(2))
    nose = Piece(rounded(2.5), snout * np.array([1.5, 1, 1]), place=place + skull * (0.8, -0.2, 0))
    return [Piece(rounded(2.3), skull, place=place), nose, pricked, pricked.mirrored()]


def _on_a_plinth(rng: Generator, pieces: list[Piece], floor: float, reach: Points) -> Points:
    if rng.random() < 0.5:
        size, exponent = reach * between(rng, (1, 0.1, 1), (1.6, 0.6, 1.6)), rng.choice([2, 30])
        pieces = [*pieces, Piece(rounded(30), size, exponent, (0, floor - size[1], 0))]
    return lumpy(outside_of(pieces, rng), rng, rng.uniform(0, 0.02))


def _statue(rng: Generator) -> Points:
    """A bust, or a person who stands, sits or wears a robe."""
    trunk, kind = rng.uniform((0.13, 0.28, 0.18), (0.25, 0.38, 0.28)), rng.random()
    size, girth = rng.uniform(0.11, 0.2), rng.uniform(0.05, 0.09)
    top = (trunk[1] + size) * Y + rng.normal(0, 0.02, 3)
    pieces = [Piece(rounded(2.8, 0.15), trunk, 2.5), strut(0 * Y, top, 0.55 * size, rounded(8))]
    pieces += _head(rng, top, size)
    if kind < 0.25:
        pieces[0] = Piece(rounded(2.5, 0.3), trunk * (0.8, 0.5, 1.3), 2.5, trunk * (0, 0.4, 0))
        return _on_a_plinth(rng, pieces, 0, np.array([0.12, 0.3, 0.12]))
    pieces += _pair(rng, trunk * (0, 0.7, 1), np.array([0.1, -0.45, 0.1]), 0.8 * girth, 0.12)
    drop = rng.uniform(0.3, 0.85)
    if kind < 0.5:
        robe = trunk * (1.15, 0, 1.1) + (0.1 + drop / 2) * Y
        pieces.append(Piece(rounded(8, -0.25), robe, ROUND, (0.1 - trunk[1] - drop / 2) * Y))
    else:
        way = np.array([0.5 * (kind > 0.85), -drop, 0.03])
        pieces += _pair(rng, trunk * (0, -0.8, 0.5), way, 1.2 * girth, 0.04)
    return _on_a_plinth(rng, pieces, -0.8 * trunk[1] - drop, np.array([0.22, 0.3, 0.26]))


def _animal(rng: Generator) -> Points:
    """Standing on four legs, or crouching."""
    girth, legs = rng.uniform(0.16, 0.4), rng.uniform(0.1, 0.6)
    trunk = np.array([0.5, girth, girth * rng.uniform(0.7, 1)])
    head = trunk * (0.9, 0.5, 0) + rng.normal((0.15, 0.2, 0), (0.06, 0.14, 0.08))
    size, thickness = rng.uniform(0.1, 0.25), girth * rng.uniform(0.2, 0.45)
    pieces = [Piece(rounded(2.4), trunk, 2.4), strut(0.3 * X, head, 0.7 * size, rounded(4))]
    pieces += _head(rng, head, size) + _limb(rng, -0.45 * X, -0.3 * X, 0.5 * thickness, 0.1)
    for end in (-0.6, 0.6):
        pieces += _pair(rng, trunk * (end, -0.4, 0.55), -legs * Y, thickness, 0.04)
    return _on_a_plinth(rng, pieces, -0.4 * girth - legs, trunk + 0.05)


def _pot(rng: Generator) -> Points:
    """A vase, a jug or a teapot: open or with a lid, and perhaps with handles and a spout."""
    height, profile = float(between(rng, 0.55, 2)), turned(rng)
    outline, pieces = profile[1:-1], []
    waist = float(outline[len(outline) // 2, 0])
    if outline[-1, 0] > 0.65 * outline[:, 0].max() and rng.random() < 0.8:
        inside = outline[:0:-1] - (rng.uniform(0.03, 0.08), 0)
        profile = np.array([*profile[:-1], *inside, (0, inside[-1, 1])])
    elif rng.random() < 0.6:
        pieces.append(
            Piece(rounded(2), 0.15 * between(rng, 0.6, 1.4, 3), place=(height + 0.08) * Y)
        )
    if rng.random() < 0.65:
        grip = handle(rng, waist, min(height, 1.2))
        pieces += [grip, grip.mirrored(X)][: 1 + (rng.random() < 0.25)]
        if rng.random() < 0.4:
            tip = np.array([-waist - rng.uniform(0.3, 0.8), height * rng.uniform(0.4, 1), 0])
            pieces.append(strut(-0.9 * waist * X, tip, rng.uniform(0.07, 0.2), rounded(8, -0.3)))
    body = Piece(profile, (1, height, 1))
    points = outside_of([body, *pieces], rng)
    # A handle is a whole ring, half of which lies in the hollow.
    hollow = replace(body, profile=capped(outline[:, 0] - 0.09, outline[:, 1].clip(-0.9, 1)))
    return np.resize(points[~hollow.contains(points)], points.shape)


def _pipe(rng: Generator) -> Points:
    """A bent tube, lying down: a horn, a hook, a clamp, a root or a long fruit."""
    joints = 10
    bends = rng.uniform(0, 0.5) * rng.normal(rng.choice([0, 1]), rng.uniform(0, 1), joints)
    headings = np.cumsum(scipy.ndimage.gaussian_filter1d(bends, 1))
    headings -= headings.mean()
    rise = np.full(joints, rng.normal(0, 0.2) * (rng.random() < 0.3))
    path = np.cumsum(np.column_stack([np.cos(headings), rise, np.sin(headings)]), axis=0) / 5
    ends = np.where(rng.random(2) < 0.5, 1, rng.uniform(0.3, 1, 2))
    radii = between(rng, 0.03, 0.25) * np.interp(
        range(joints), (0, 3, 6, 9), (ends[0], 1, 1, ends[1])
    )
    links = [
        strut(*link, radius, rounded(6))
        for link, radius in zip(pairwise(path), radii, strict=False)
    ]
    return outside_of(links, rng)


def _cutout(rng: Generator) -> Points:
    """Flat, lying along X: a bar with eyes, blades or a bowl, as spanners and cutlery are."""
    thickness, width = float(between(rng, 0.012, 0.08)), rng.uniform(0.04, 0.16)
    pieces = [Piece(rounded(12), (1, thickness, width), rng.uniform(4, 20))]
    for end in (1, -1)[: rng.integers(1, 3)]:
        size = np.array([rng.uniform(0.15, 0.45), thickness, rng.uniform(0.12, 0.35)])
        place, kind = (
            (end * (0.9 + 0.8 * size[0]), 0, size[2] * rng.choice([0, 0, 0.7])),
            rng.random(),
        )
        profile = ring(rng.uniform(0.15, 0.3)) if kind < 0.4 else rounded(12)
        pieces.append(Piece(profile, size, ROUND if kind < 0.7 else 8, place))
    if rng.random() < 0.25:
        turn = tilt(Y, rng.uniform(0.05, 0.4))
        pieces = [replace(each, turn=turn, place=turn @ each.place) for each in pieces]
        pieces += [each.mirrored() for each in pieces]
    points = outside_of(pieces, rng)
    dish, sweep = rng.uniform((0, -0.2), (1.5, 0.2)) * (rng.random(2) < 0.4)
    points[:, 1] += dish * points[:, 2] ** 2 + sweep * np.sin(2 * points[:, 0] + rng.uniform(0, 6))
    return points


def _blocks(rng: Generator) -> Points:
    """Each block is joined to the last, as in a bracket, a drill or a step. Some have studs."""
    size, place, pieces = between(rng, 0.15, 1, 3), np.zeros(3), []
    studs = rng.random() < 0.25
    for _ in range(rng.integers(1 if studs else 2, 5)):
        pieces.append(
            Piece(rounded(SQUARE), size, SQUARE, place) if studs else any_piece(rng, size, place)
        )
        if studs:
            pitch = max(size[[0, 2]].min() / 2, size[[0, 2]].max() / 5)
            xs, zs = (pitch * np.arange(1 - n, n, 2) for n in (size[[0, 2]] // pitch).clip(min=1))
            tops = (place + np.array([x, size[1], z]) for x in xs for z in zs)
            pieces += [Piece(rounded(20), np.full(3, 0.6 * pitch), place=top) for top in tops]
        next_size = np.where(rng.random(3) < 0.3, size, between(rng, 0.1, 0.9, 3))
        shift = (size - next_size) * rng.integers(-1, 2, 3) * (1, 1, rng.random() < 0.3)
        side = rng.choice(3, p=(0.35, 0.55, 0.1))
        shift[side] = 0.95 * (size[side] + next_size[side])
        size, place = next_size, place + shift
    return outside_of(pieces, rng)


_KINDS: Kinds = {
    "Animal": (_animal, 2),
    "Blocks": (_blocks, 3),
    "Cutout": (_cutout, 3),
    "Pipe": (_pipe, 2),
    "Pot": (_pot, 3),
    "Statue": (_statue, 3),
    "Stone": (_stone, 1),
}

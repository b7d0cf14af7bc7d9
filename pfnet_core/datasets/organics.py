"""Generated organics: fruit, loaves and carved figures, which are plump and never quite regular."""

from dataclasses import replace

import numpy as np
import scipy
from numpy.random import Generator

from pfnet_core.datasets.pieces import (
    POINTS,
    Kinds,
    Piece,
    X,
    Y,
    Z,
    between,
    generated,
    lumpy,
    outside_of,
    rounded,
    tilt,
)
from pfnet_core.datasets.shape import Shape
from pfnet_core.geometry import Points
from pfnet_core.geometry.surface import scatter
from pfnet_core.geometry.vectors import dot, unit

_BALL = rounded(2)
_NEWTON_STEPS = 7


def organic(number: int) -> Shape:
    return generated(number, _KINDS)


def _fruit(rng: Generator) -> Points:
    """Tapered, with a dimple or a tip at either end, and perhaps lobed or creased."""
    corners = Piece(_BALL, (1, 1, 1)).triangles()
    x, y, z = corners.T
    around, waist = np.arctan2(z, x), np.hypot(x, z)
    radii = np.ones_like(y)
    for end in (-1, 1):
        radii += rng.normal(0, 0.1) * np.exp((end * y - 1) * between(rng, 6, 30))
    if rng.random() < 0.2:
        radii += rng.uniform(0.02, 0.12) * waist * np.abs(np.cos(around * rng.integers(3, 9) / 2))
    elif rng.random() < 0.2:
        radii -= rng.uniform(0.02, 0.08) * waist * np.exp(-((around / 0.2) ** 2))
    girth = radii * (1 + rng.normal(0, 0.13) * y)
    height, depth = np.exp(rng.normal(0.03, 0.13)), rng.uniform(0.92, 1)
    corners = np.stack([girth * x, height * radii * y, depth * girth * z]).T
    return _laid_down(scatter(corners, POINTS, rng)[0], rng)


def _gourd(rng: Generator) -> Points:
    """A belly and a neck, as a pear has."""
    size = rng.uniform(0.4, 0.8) * np.array([1, rng.uniform(1, 1.5), 1])
    neck = Piece(_BALL, size, place=rng.uniform(0.6, 1.1) * Y + rng.normal(0, 0.07, 3))
    return _laid_down(_blended([Piece(_BALL, (1, 1, 1)), neck], rng.uniform(0.15, 0.4), rng), rng)


def _loaf(rng: Generator) -> Points:
    """Or a tuber, a cushion or a cake of soap. Some are flat below."""
    size = between(rng, (1, 0.5, 0.9), (2.2, 1, 1.1))
    exponents = between(rng, 2, 4.5, 2) if rng.random() < 0.7 else (2, 2)
    points = outside_of([Piece(rounded(exponents[0]), size, exponents[1])], rng)
    points[:, 1:] *= 1 + rng.normal(0, 0.1) * points[:, :1] / size[0]
    return _stood(lumpy(points, rng, rng.uniform(0.005, 0.04)), rng)


def _carving(rng: Generator) -> Points:
    """A compact animal or idol, whose head, haunches and ears flow into its body."""
    body = between(rng, (0.65, 0.65, 0.6), (1.2, 1.1, 0.8))
    skull = rng.uniform(0.3, 0.6) * rng.uniform(0.85, 1.2, 3)
    neck = (body + 0.5 * skull) * (tilt(Z, rng.uniform(0.3, 1.6)) @ X)
    head = [Piece(_BALL, skull, place=neck)]
    head += [_swelling(rng, neck + 0.8 * skull * X, 0.5 * skull)] * (rng.random() < 0.7)
    if rng.random() < 0.7:
        size = skull * between(rng, (0.15, 0.3, 0.15), (0.45, 1.3, 0.4))
        ear = _swelling(rng, neck + skull * (-0.2, 0.7, 0.5) + 0.6 * size[1] * Y, size)
        head += [ear, ear.mirrored()]
    glance = tilt(Y, rng.normal(0, 0.7) * (rng.random() < 0.5))
    pieces = [Piece(_BALL, body, turn=tilt(Z, rng.uniform(0, 0.5)))]
    for each in head:
        pieces += [
            replace(each, place=neck + glance @ (each.place - neck), turn=glance @ each.turn)
        ]
    for _ in range(rng.integers(4)):
        way = unit(rng.uniform((-1, -1, 0), (1, 0.3, 1)))
        limb = _swelling(rng, rng.uniform(0.7, 1) * body * way, between(rng, 0.18, 0.55, 3))
        pieces += [limb, limb.mirrored()]
    points = _blended(pieces, rng.uniform(0.03, 0.1), rng)
    return _stood(lumpy(points, rng, rng.uniform(0, 0.025)), rng)


def _swelling(rng: Generator, place: Points, size: Points) -> Piece:
    return Piece(_BALL, size, place=place, turn=tilt(unit(rng.normal(size=3)), rng.normal(0, 0.5)))


def _blended(ellipsoids: list[Piece], fillet: float, rng: Generator) -> Points:
    """Their union with its creases filled: the zero set of a soft minimum of their distances."""
    points = outside_of(ellipsoids, rng)
    places = np.array([each.place for each in ellipsoids])[:, None]
    to_balls = np.array([each.turn / each.size for each in ellipsoids])
    for _ in range(_NEWTON_STEPS):
        local = (points - places) @ to_balls
        slopes = unit(local) @ to_balls.mT
        distances = (np.sqrt(dot(local, local)) - 1) / np.sqrt(dot(slopes, slopes))
        weights = scipy.special.softmax(-distances / fillet, axis=0)
        depths = fillet * scipy.special.logsumexp(-distances / fillet, axis=0)
        points = points + depths[:, None] * unit((weights[..., None] * unit(slopes)).sum(axis=0))
    return points


def _laid_down(points: Points, rng: Generator) -> Points:
    """Half of all fruit rolls onto its side."""
    angle = rng.normal(np.pi / 2 * (rng.random() < 0.5), 0.15)
    return lumpy(points, rng, rng.uniform(0.003, 0.022)) @ tilt(Z, angle)


def _stood(points: Points, rng: Generator) -> Points:
    if rng.random() < 0.6:
        points[:, 1] = points[:, 1].clip(min=points[:, 1].min() * rng.uniform(0.65, 0.95))
    return points


_KINDS: Kinds = {
    "Carving": (_carving, 4),
    "Fruit": (_fruit, 5),
    "Gourd": (_gourd, 1),
    "Loaf": (_loaf, 2),
}

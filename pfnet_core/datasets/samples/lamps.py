"""Lamps. Lengths are in centimetres."""

from pfnet_core.datasets.samples.solids import (
    Design,
    Solid,
    cushion,
    lathe,
    shell,
    smooth,
    tube,
    turned,
)


def table_lamp() -> Design:
    vase = [(0, 1), (3, 2), (4, 5), (9, 13), (6, 21), (1.5, 26), (1.2, 32), (1.2, 38), (0, 38)]
    return {
        "base": [_foot(9)],
        "shade": [shell([(17, 32), (10, 54)], 0.3), _bulb(42)],
        "tube": [lathe(smooth(vase))],
    }


def desk_lamp() -> Design:
    elbow, neck = (-10, 28, 0), (12, 47, 0)
    reflector = shell(smooth([(9.5, -13), (8, -6), (3.4, -3), (3.4, 3), (0.3, 3.5)]), 0.3)
    joint = tube([(-10, 28, -1.8), (-10, 28, 1.8)], 1.9)
    return {
        "base": [_foot(9.5)],
        "shade": [turned(solid, "z", 30) + neck for solid in (reflector, _bulb(-7))],
        "tube": [tube([(0, 1, 0), elbow], 1), joint, tube([elbow, neck], 1)],
    }


def pendant_lamp() -> Design:
    dome = smooth([(20, 0), (19, 10), (11, 17), (4, 18), (3.5, 24), (0.3, 25)])
    return {
        "shade": [shell(dome, 0.3), _bulb(10)],
        "canopy": [_foot(7) * (1, -1, 1) + (0, 62, 0)],
        "tube": [tube([(0, 13, 0), (0, 61, 0)], 0.7)],
    }


def _foot(radius: float) -> Solid:
    return lathe([(0, 0), (radius, 0), (radius, 1.5), (0.8 * radius, 2.5), (0, 3)])


def _bulb(height: float) -> Solid:
    return cushion((0, height, 0), (6, 9, 6), 2)

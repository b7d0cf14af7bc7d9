"""Chairs, facing +X. Lengths are in centimetres."""

from pfnet_core.datasets.samples.solids import (
    Design,
    Solid,
    box,
    cushion,
    paired,
    radial,
    smooth,
    tube,
    turned,
)
from pfnet_core.geometry import Position


def dining_chair() -> Design:
    post = box((0, 24, 19), (3.6, 50, 3.6))
    rails = [box((0, 46, 0), (2.6, 8, 38)), box((0, 10, 0), (2.4, 4, 38))]
    slats = [box((0, 27, z), (1.6, 32, 4.2)) for z in (-10, 0, 10)]
    legs = [box((x, 22, 19), (3.6, 44, 3.6)) for x in (-19, 19)]
    stretcher = box((0, 16, 19), (38, 2.8, 2))
    return {
        "back": _reclined([*paired(post), *rails, *slats], 8, (-19, 46, 0)),
        "seat": [cushion((1, 44.5, 0), (45, 6, 44), 10)],
        "leg": [*paired(*legs, stretcher), box((0, 16, 0), (2, 2.8, 38))],
    }


def armchair() -> Design:
    legs = [tube([(x, 24, 27), (1.2 * x, 0, 31)], [3, 1.7]) for x in (-26, 26)]
    return {
        "back": _reclined([cushion((0, 30, 0), (15, 66, 62))], 12, (-26, 26, 0)),
        "seat": [cushion((4, 32, 0), (64, 20, 60), 6)],
        "leg": paired(*legs),
        "arm": paired(cushion((0, 42, 33), (64, 42, 12))),
    }


def office_chair() -> Design:
    spoke = tube([(0, 14, 0), (30, 8, 0)], [2.6, 1.7])
    castor = cushion((29, 3.5, 0), (7, 7, 5), 2.5)
    column = tube([(0, y, 0) for y in (10, 28, 29, 44)], [3.2, 3.2, 2, 2])
    spine = tube(smooth([(-8, 44, 0), (-29, 42, 0), (-29, 56, 0), (-30, 74, 0)]), 2.2)
    support = tube(smooth([(0, 44, 16), (0, 44, 29), (0, 54, 29), (0, 67, 29)]), 1.7)
    return {
        "back": [*_reclined([cushion((0, 25, 0), (7, 52, 45), 3.5)], 9, (-23, 54, 0)), spine],
        "seat": [cushion((2, 47, 0), (49, 9, 49), 4)],
        "leg": [column, *radial(spoke, "y", 5), *radial(castor, "y", 5)],
        "arm": paired(support, cushion((2, 68, 29), (28, 3.5, 7))),
    }


def cantilever_chair() -> Design:
    runner = [(-24, 0, 0), (-24, 0, 23), (-10, 0, 23), (10, 0, 23), (24, 0, 23)]
    riser = [(24, 12, 23), (24, 32, 23), (24, 43, 23), (10, 43, 23), (-10, 43, 23)]
    post = tube(smooth([(-10, 43, 23), (-22, 43, 23), (-23, 56, 23), (-28, 86, 23)]), 1.5)
    return {
        "back": [*_reclined([cushion((0, 12, 0), (4, 26, 47), 8)], 9, (-23, 62, 0)), *paired(post)],
        "seat": [cushion((1, 45, 0), (44, 5, 46), 8)],
        "leg": paired(tube(smooth(runner + riser), 1.5)),
    }


def _reclined(solids: list[Solid], degrees: float, hinge: Position) -> list[Solid]:
    """A back that was modelled upright on the origin, leant and put in place."""
    return [turned(solid, "z", degrees) + hinge for solid in solids]

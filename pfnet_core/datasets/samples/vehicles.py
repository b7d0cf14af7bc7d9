"""Things on wheels, heading towards +X. Lengths are in centimetres."""

from pfnet_core.datasets.samples.solids import (
    Design,
    Solid,
    box,
    cushion,
    hull,
    lathe,
    paired,
    smooth,
    tube,
    turned,
)
from pfnet_core.geometry import Position


def saloon_car() -> Design:
    boot = [(-225, 42, 80, 66), (-215, 28, 96, 84), (-165, 22, 98, 88)]
    bonnet = [(90, 20, 96, 90), (170, 22, 86, 87), (215, 24, 76, 80), (225, 34, 60, 58)]
    rear_window = [(-175, 70, 94, 68), (-105, 50, 140, 74)]
    windscreen = [(-30, 50, 144, 76), (30, 50, 140, 76), (105, 70, 92, 72)]
    hood = hull([(100, 80, 97, 68), (160, 72, 90, 66), (208, 62, 79, 58)], 6)
    mirror = cushion((70, 101, 90), (10, 12, 24))
    return {
        "roof": [cushion((-37, 140, 0), (142, 12, 118), 4)],
        "hood": [hood],
        "wheel": paired(*(_wheel((x, 33, 84), 34, 24) for x in (-135, 140))),
        "body": [
            hull(smooth(boot + bonnet), 6),
            hull(rear_window + windscreen, 5),
            *paired(mirror),
        ],
    }


def skateboard() -> Design:
    tail = [(-40, 13.4, 14.4, 2), (-39, 13, 14.2, 7), (-34, 11.2, 12.4, 10), (-27, 9, 10.2, 10)]
    half_deck = [*tail, (-18, 9, 10.2, 10)]
    deck = half_deck + [(-x, *section) for x, *section in reversed(half_deck)]
    axles = [tube([(x, 3, -8), (x, 3, 8)], 0.9) for x in (-22, 22)]
    hangers = [tube([(x, 3, 0), (x, 9, 0)], [1.5, 2.2]) for x in (-22, 22)]
    plates = [box((x, 8.7, 0), (8, 1, 6)) for x in (-22, 22)]
    return {
        "wheel": paired(*(_wheel((x, 3, 8.5), 3, 3.6) for x in (-22, 22))),
        "deck": [hull(smooth(deck), 8)],
        "truck": [*axles, *hangers, *plates],
    }


def _wheel(centre: Position, radius: float, width: float) -> Solid:
    face = [(0, 0.35), (0.6, 0.25), (0.65, 0.5), (0.9, 0.5), (1, 0.3)]
    profile = face + [(reach, -side) for reach, side in reversed(face)]
    return turned(lathe(profile) * (radius, width, radius), "x", 90) + centre

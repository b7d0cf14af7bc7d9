"""Things that fly, nose towards +X. Lengths are in metres."""

from pfnet_core.datasets.samples.solids import (
    Design,
    Solid,
    cushion,
    hull,
    lathe,
    paired,
    radial,
    smooth,
    tube,
    turned,
    wing,
)
from pfnet_core.geometry import Position


def airliner() -> Design:
    tail_cone = [(-19, 0.9, 1.4, 0.2), (-13, -0.9, 1.9, 1.5), (-8, -2, 2, 2), (-4, -2, 2, 2)]
    nose = [(11, -2, 2, 2), (15.5, -2, 2, 2), (18, -1.5, 0.4, 1.1), (19, -0.7, -0.5, 0.1)]
    main_wing = wing(
        [(5.5, -1.2, 0, 9), (2, -0.8, 6, 5), (-3.8, 0.4, 17, 1.7), (-5.4, 1.9, 17.8, 0.8)]
    )
    tailplane = wing([(-13.5, 1, 0, 4.4), (-18, 1.5, 6.8, 1.4)])
    pylon = cushion((2.6, -1.2, 5.8), (4, 1, 0.4))
    return {
        "body": [hull(smooth(tail_cone + nose))],
        "wing": paired(main_wing),
        "tail": [_fin((-11.3, 1.3, 0), (-17.2, 8, 0), 6.4, 2), *paired(tailplane)],
        "engine": paired(_engine((5.8, -2.2, 5.8), 4.6, 1.1), pylon),
    }


def business_jet() -> Design:
    tail_cone = [(-9.5, 0.4, 0.8, 0.15), (-6, -0.6, 1.1, 0.8), (-3, -1.1, 1.1, 1.1)]
    nose = [
        (4, -1.1, 1.1, 1.1),
        (7, -1.1, 1.1, 1.1),
        (8.5, -0.9, 0.2, 0.65),
        (10, -0.5, -0.4, 0.05),
    ]
    main_wing = wing([(2.8, -0.8, 0, 4.8), (-2.2, -0.2, 9, 1.3), (-3.2, 0.9, 9.5, 0.6)])
    tailplane = wing([(-8.2, 4, 0, 2.1), (-10.2, 4, 3.6, 0.9)])
    pylon = cushion((-4.4, 0.5, 1), (2, 0.25, 1))
    return {
        "body": [hull(smooth(tail_cone + nose))],
        "wing": paired(main_wing),
        "tail": [_fin((-5.4, 0.7, 0), (-8.3, 4, 0), 3.4, 1.9), *paired(tailplane)],
        "engine": paired(_engine((-2.7, 0.6, 1.8), 3.4, 0.62), pylon),
    }


def fighter_jet() -> Design:
    rear = [(-7, -0.45, 0.45, 1.2), (-3, -0.7, 0.7, 1.5), (2, -0.8, 0.8, 1.4)]
    nose = [(3.5, -0.6, 0.7, 0.7), (7, -0.6, 0.4, 0.55), (9.5, -0.3, -0.25, 0.03)]
    canopy = cushion((4.6, 0.65, 0), (3.8, 1.3, 1), 2)
    main_wing = wing([(4, 0.2, 0.5, 8.5), (1, 0.2, 2, 5.4), (-3.2, 0.1, 6.4, 1.5)], 0.05)
    tailplane = wing([(-5, 0, 1, 3), (-7.6, 0, 4.2, 1.1)], 0.05)
    return {
        "body": [hull(smooth(rear + nose), 2.5), canopy],
        "wing": paired(main_wing, tube([(-1.8, 0.1, 6.45), (-4.9, 0.1, 6.45)], 0.1)),
        "tail": paired(_fin((-3.8, 0.3, 1.1), (-6.4, 3.4, 1.8), 3.2, 1.1), tailplane),
        "engine": paired(_engine((-5.4, 0, 0.6), 2.8, 0.6)),
    }


def rocket() -> Design:
    body = lathe([(0, -5), (0.42, -5), (0.25, -4.5), (0.5, -4.4), (0.5, 3), (0, 3)])
    nose = lathe(smooth([(0, 2.9), (0.5, 2.9), (0.52, 3.1), (0.45, 4.1), (0, 5.2)]))
    fin = wing([(-2.5, 0, 0.4, 1.9), (-3.9, 0, 1.4, 0.9)], 0.05)
    canard = wing([(2.4, 0, 0.4, 0.9), (1.8, 0, 0.9, 0.3)], 0.05)
    return {
        "body": [turned(body, "z", -90)],
        "fin": [*radial(fin, "x", 4), *radial(canard, "x", 4)],
        "nose": [turned(nose, "z", -90)],
    }


def _fin(root: Position, tip: Position, root_chord: float, tip_chord: float) -> Solid:
    """An upright wing whose leading edge runs from `root` to `tip`."""
    stations = [(x, -z, y, chord) for (x, y, z), chord in ((root, root_chord), (tip, tip_chord))]
    return turned(wing(stations, 0.08), "x", -90)


def _engine(intake: Position, length: float, radius: float) -> Solid:
    profile = [(0, -0.1), (0.8, -0.1), (0.85, 0), (1, -0.15), (1, -0.5), (0.6, -0.9), (0, -1)]
    return turned(lathe(profile) * (radius, length, radius), "z", -90) + intake

"""Things to hold or wear. Lengths are in centimetres."""

from pfnet_core.datasets.samples.solids import (
    Design,
    box,
    cushion,
    hull,
    lathe,
    paired,
    shell,
    smooth,
    tube,
    turned,
    wing,
)


def coffee_mug() -> Design:
    handle = smooth([(4, 8.2, 0), (7.4, 8.6, 0), (7.4, 2, 0), (4, 2.2, 0)])
    body = [(0, 0), (3.9, 0), (4.2, 0.4), (4.2, 10), (3.8, 10), (3.8, 0.6), (0, 0.6)]
    return {"handle": [tube(handle, 0.45) * (1, 1, 1.5)], "body": [lathe(body)]}


def tapered_mug() -> Design:
    handle = smooth([(4.4, 8.2, 0), (7.2, 10, 0), (8.4, 6, 0), (5.6, 3, 0), (3.5, 2.6, 0)])
    wall = shell(smooth([(2.7, 0.2), (4, 2.5), (4.5, 7), (4.9, 10.5)]), 0.35)
    foot = tube([(0, 0, 0), (0, 0.6, 0)], 2.9)
    return {"handle": [tube(handle, 0.42) * (1, 1, 1.4)], "body": [wall, foot]}


def guitar() -> Design:
    lower_bout = [(0, 3), (1, 13), (9, 19), (19, 18), (27, 10)]
    upper_bout = [(34, 14.5), (42, 14), (46, 9), (46.5, 3)]
    body = hull(smooth([(x, -2.5, 2.5, width) for x, width in lower_bout + upper_bout]), 10)
    neck = hull([(34, -3.4, -1, 3), (88, -3.2, -1, 2.2)], 4)
    head = hull([(87, -3.2, -1.2, 2.2), (91, -2.6, -0.8, 3.8), (104, -1, 0.6, 4.2)], 6)
    pegs = [cushion((x, 0.12 * x - 12.6, 5.2), (2, 1, 3.4)) for x in (93, 97, 101)]
    lying = {
        "head": [head, *paired(*pegs)],
        "neck": [neck],
        "body": [body, box((14, -3, 0), (3, 1.6, 12)), box((25, -2.8, 0), (4, 1.2, 8))],
    }
    # A hull runs along X, but ShapeNet's guitars stand upright.
    return {part: [turned(solid, "z", 90) for solid in group] for part, group in lying.items()}


def laptop() -> Design:
    hinge = (-11.3, 1, 0)
    lid = turned(box((0, 11.5, 0), (0.7, 23, 33)), "z", 16) + hinge
    key_rows = [box((x, 1.5, 0), (1.3, 0.4, 28)) for x in (-8, -6, -4, -2, 0, 2)]
    return {"keyboard": [box((0, 0.7, 0), (23.5, 1.4, 33)), *key_rows], "screen": [lid]}


def baseball_cap() -> Design:
    crown = shell(smooth([(9.3, 0), (9.3, 5.5), (6.5, 9.8), (0.15, 10.3)]), 0.15)
    button = cushion((0, 10.4, 0), (1.6, 0.8, 1.6), 2)
    # Side by side across the brim: (z, x of the front edge, x where it meets the crown).
    half_peak = [(-8.6, 5.5, 3.6), (-8, 13.5, 4.6), (-5, 16.8, 7.8), (-2, 17.6, 9.1)]
    outline = smooth(half_peak + [(-z, front, back) for z, front, back in reversed(half_peak)])
    peak = wing([(front, 0.7 - z**2 / 100, z, front - back) for z, front, back in outline], 0.03)
    return {"crown": [crown, button], "peak": [peak]}


def headphones() -> Design:
    half_band = [(0, 2, -9.3), (0, 9, -9.8), (0, 15.5, -5)]
    band = smooth(half_band + [(x, y, -z) for x, y, z in reversed(half_band)])
    cup = lathe(
        [(0, 0), (2.4, 0), (2.8, -1.2), (4.2, -1.2), (4.7, 0), (4.2, 1.6), (2.6, 2.8), (0, 3)]
    )
    ear = (0, 0, 6.6)
    return {
        "earpiece": paired(turned(cup * (0.9, 1, 1.05), "x", 96) + ear),
        "headband": [tube(band, 0.55) * (2.8, 1, 1)],
    }

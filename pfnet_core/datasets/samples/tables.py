"""Tables, long side along Z. Lengths are in centimetres."""

from pfnet_core.datasets.samples.solids import (
    Design,
    box,
    cushion,
    lathe,
    paired,
    radial,
    smooth,
    tube,
)


def dining_table() -> Design:
    legs = [box((x, 36.5, 66), (7, 73, 7)) for x in (-35, 35)]
    long_aprons = [box((x, 68, 0), (2.5, 9, 132)) for x in (-35, 35)]
    short_apron = box((0, 68, 66), (70, 9, 2.5))
    return {
        "top": [box((0, 74, 0), (86, 4, 150)), *long_aprons, *paired(short_apron)],
        "leg": paired(*legs),
    }


def pedestal_table() -> Design:
    column = [(0, 14), (8, 16), (8, 26), (3, 31), (10, 42), (4, 56), (4, 66), (14, 72), (0, 72)]
    foot = tube(smooth([(3, 22, 0), (18, 24, 0), (27, 4, 0), (38, 2, 0)]), 3)
    return {
        "top": [lathe([(0, 71), (48, 71), (50, 73), (50, 75), (0, 75)])],
        "leg": [lathe(smooth(column)), *radial(foot, "y", 4)],
    }


def desk() -> Design:
    legs = [tube([(x, 73, 58), (1.1 * x, 0, 63)], [3, 2]) for x in (-25, 25)]
    cabinet = box((0, 56, 41), (54, 34, 32))
    fronts = [box((27.5, y, 41), (3, 13, 28)) for y in (47.5, 63.5)]
    knobs = [cushion((30.5, y, 41), (4, 3, 10)) for y in (47.5, 63.5)]
    return {
        "top": [box((0, 74, 0), (64, 3.5, 136))],
        "leg": paired(*legs),
        "drawer": paired(cabinet, *fronts, *knobs),
    }

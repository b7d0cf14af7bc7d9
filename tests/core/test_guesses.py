"""Other seeds, other completions: the box that is drawn, and the network that fills it."""

import numpy as np
from hypothesis import given

from pfnet_core.models.any_scan.bounds import Bounds
from pfnet_core.models.orienter.squaring import QUARTER_TURNS
from tests.strategies import seeds


def any_bounds(rng):
    return Bounds(np.sort(rng.uniform(-1, 1, (2, 3)), axis=0), rng.uniform(0.01, 0.2, (2, 3)))


@given(seeds)
def test_looks_from_every_side_agree_on_one_box(seed):
    bounds = any_bounds(np.random.default_rng(seed))
    turns = np.array([turn * (1, 1, side) for turn in QUARTER_TURNS for side in (1, -1)])
    corners, scales = bounds.corners @ turns.mT, bounds.scales @ np.abs(turns.mT)
    order = corners.argsort(axis=1)
    agreed = Bounds.agreed(*(np.take_along_axis(x, order, 1) for x in (corners, scales)), turns)
    np.testing.assert_allclose(agreed.corners, bounds.corners, atol=1e-9)
    np.testing.assert_allclose(agreed.scales, bounds.scales, atol=1e-9)


@given(seeds)
def test_a_drawn_box_holds_the_scan_and_stays_plausible(seed):
    rng = np.random.default_rng(seed)
    bounds = any_bounds(rng)
    scan = rng.uniform(*bounds.corners, (200, 3))
    low, high = box = bounds.drawn(seed, scan)
    assert ((low <= scan) & (scan <= high)).all()
    assert (np.abs(box - bounds.corners) <= 2.001 * bounds.scales).all()
    np.testing.assert_array_equal(box, bounds.drawn(seed, scan))

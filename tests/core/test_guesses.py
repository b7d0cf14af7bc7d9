"""Other seeds, other completions: the box that is drawn, and the network that fills it."""

from dataclasses import replace

import numpy as np
import trimesh
from hypothesis import given
from numpy.testing import assert_array_equal

from pfnet_core import Pose, complete, load_model
from pfnet_core.evaluation.scans import gaps
from pfnet_core.models.any_scan.bounds import Bounds
from pfnet_core.models.any_scan.fusion import Fusion
from pfnet_core.models.any_scan.looks import Looks
from pfnet_core.models.any_scan.network import AnyScan
from pfnet_core.models.inspection import influence
from pfnet_core.models.orienter.squaring import QUARTER_TURNS
from pfnet_core.models.registry import all_models
from tests.captures import ball, sampled, without
from tests.strategies import seeds


def front_of_a_box():
    whole = sampled(trimesh.creation.box((1, 1.6, 0.6)), 120_000)
    return whole[(whole[:, 2] > 0.299) | (whole[:, 2] > 0.2) & (whole[:, 0] > 0.499)]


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


def test_a_mirrored_look_swaps_its_faces_back():
    turn = np.array([[[0, 0, -1], [0, 1, 0], [-1, 0, 0]]])  # the look's x is the scan's -z
    corners, scales = np.array([[[-1, -2, -3], [4, 5, 6]]]), np.array([[[1, 2, 3], [4, 5, 6]]])
    agreed = Bounds.agreed(corners, scales, turn)
    assert agreed.corners.tolist() == [[-6, -2, -4], [3, 5, 1]]
    assert agreed.scales.tolist() == [[6, 2, 4], [3, 5, 1]]


def test_seeds_give_other_depths_and_doubt_what_the_likeliest_lacks():
    any_scan, scan = load_model("any-scan", "cpu"), front_of_a_box()
    likeliest, *others = (any_scan.complete(scan, seed=seed) for seed in range(5))
    assert np.ptp([np.quantile(each.points[:, 2], 0.1) for each in others]) > 0.1
    for other in others:
        assert_array_equal(other.pose.rotation, likeliest.pose.rotation)
        assert_array_equal(other.seen, likeliest.seen)
    apart = np.concatenate([gaps(each.points, likeliest.points) > 0.05 for each in others])
    confidence = np.concatenate([each.confidence for each in others])
    assert confidence[apart].mean() < 0.8 * confidence[~apart].mean()
    assert_array_equal(any_scan.complete(scan, seed=1).points, others[0].points)


def test_a_guess_has_its_own_bounds_and_attention():
    any_scan, scan = load_model("any-scan", "cpu"), front_of_a_box()
    likeliest, other = (any_scan.complete(scan, seed=seed) for seed in (0, 1))
    assert likeliest.bounds is None
    low, high = other.pose.apply(other.bounds)
    assert (
        np.mean((low - 0.02 < other.pose.apply(scan)) & (other.pose.apply(scan) < high + 0.02)) == 1
    )
    told, untold = (influence(any_scan, each, 0).weights for each in (other, likeliest))
    assert not np.allclose(told, untold)


def test_a_guess_keeps_points_of_half_the_confidence(monkeypatch):
    def doubtful(self, surface=Fusion.new_surface, **options):
        points, confidence = surface(self, **options)
        return points, np.full_like(confidence, 0.07)

    monkeypatch.setattr(Fusion, "new_surface", doubtful)
    likeliest, other = (complete(front_of_a_box(), seed=seed) for seed in (0, 1))
    assert len(likeliest.points) == 0 < len(other.points)


def test_only_the_likeliest_looks_say_whether_anything_is_missing():
    scan, hidden = without(ball(3000), (0, 0, 1), 1.2)
    sure = np.full((2, len(hidden)), 3.0)
    lacking, intact = (
        Fusion(
            scan, scan, Looks(np.stack([hidden] * 2), sure, sure, np.full(2, logit)), hinted=False
        )
        for logit in (-9, 9)
    )
    assert len(intact.new_surface(settle=False, likeliest=lacking)[0])
    assert not len(lacking.new_surface(settle=False, likeliest=intact)[0])


def test_weights_that_take_no_bounds_have_one_guess(chair):
    spec = all_models()["any-scan"]
    model = spec.wrap(AnyScan(replace(spec.config, takes_bounds=False)))
    first, second = (model.propose(chair.partial, chair.hole, pose=Pose(), seed=n) for n in (0, 1))
    assert not model.has_guesses
    assert len(first.points)
    assert_array_equal(first.points, second.points)

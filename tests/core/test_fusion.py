"""The steps after the any-scan network, on shapes whose answers are known."""

import numpy as np
import pytest
from hypothesis import given, settings

from pfnet_core import Frame
from pfnet_core.evaluation.scans import gaps
from pfnet_core.models.any_scan.evidence import Origin
from pfnet_core.models.any_scan.fusion import Fusion
from pfnet_core.models.any_scan.looks import Looks
from pfnet_core.models.any_scan.mirrors import find_mirrors
from pfnet_core.models.any_scan.viewpoint import Viewpoints, _best_apart
from pfnet_core.models.region import spread, spread_indices
from tests.strategies import rotations, seeds


def sphere(rng, count):
    points = rng.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def armchair(samples):
    """Most of one half, the rest of it, and all of it."""
    points = samples["sample-armchair"].points
    whole = Frame.of_complete(points).normalise(points)
    scan = whole[whole[:, 2] < 0.15]
    return scan[spread_indices(scan, len(scan))], whole[whole[:, 2] >= 0.15], whole


def blurred(points, rng, looks=4):
    return rng.choice(points, (looks, 2048)) + rng.normal(0, 0.015, (looks, 2048, 3))


@settings(max_examples=5)
@given(seeds, rotations)
def test_a_blurred_guess_shows_the_plane_that_reflects_the_scan_sharply(armchair, seed, turn):
    scan, missing, whole = (each @ turn for each in armchair)
    mirrors = find_mirrors(scan, blurred(missing, np.random.default_rng(seed))[0])
    best = max(mirrors, key=lambda mirror: mirror.quality)
    assert gaps(best.image, whole).mean() < 0.025
    assert gaps(missing, best.image).mean() < 0.025


@settings(max_examples=5)
@given(seeds, rotations)
def test_a_view_shows_what_its_sensor_looked_through(seed, turn):
    # A sensor on +Z sees a wavy sheet, with a gap in the middle.
    rng = np.random.default_rng(seed)
    image = rng.uniform(-0.6, 0.6, (8000, 2))
    image = image[np.abs(image).max(axis=1) > 0.3]
    depths = 0.25 * np.sin(7 * image).prod(axis=1)
    scan = np.column_stack([image * (1 - depths[:, None] / 4), depths])
    behind_it, in_the_gap = (0.45, 0.45, -0.08), (0, 0, 0)
    exposure = Viewpoints.of(scan @ turn).exposure(np.array([behind_it, in_the_gap]) @ turn)
    assert exposure.tolist() == [0, 1]
    assert Viewpoints.of(sphere(rng, 6000)) is None


@given(seeds)
def test_the_search_for_a_viewpoint_follows_more_than_its_best_valley(seed):
    directions = sphere(np.random.default_rng(seed), 128)
    chosen = directions[_best_apart(directions, directions[:, 0], 0.4)]
    assert chosen[0, 0] == directions[:, 0].min()
    assert len(chosen) > 4
    assert (np.linalg.norm(chosen[:, None] - chosen, axis=2) + np.eye(len(chosen))).min() > 0.4


@pytest.mark.parametrize("intact", [False, True])
def test_fusion_adds_what_is_missing_unless_the_network_finds_nothing_missing(armchair, intact):
    scan, missing, whole = armchair
    haze, logits = blurred(missing, np.random.default_rng(0)), np.ones((4, 2048))
    looks = Looks(haze, logits, logits, np.full(4, 5.0 if intact else -5.0))
    points, confidence = Fusion(scan, scan, looks, hinted=False).new_surface(settle=True)
    assert len(points) == len(confidence)
    if intact:
        assert not len(points)
    else:
        assert np.mean(points[:, 2] > 0.1) > 0.95
        assert np.average(gaps(points, whole), weights=confidence) < gaps(haze[0], whole).mean()
        assert gaps(missing, points).mean() < 0.03


@given(seeds)
def test_discs_spread_points_over_their_own_surface(seed):
    points = sphere(np.random.default_rng(seed), 800)
    dense, sources = spread(points, 5000, seed, whole=True)
    assert len(np.unique(dense, axis=0)) == 5000
    assert np.abs(np.linalg.norm(dense, axis=1) - 1).max() < 0.03
    assert np.linalg.norm(dense - points[sources], axis=1).max() < 0.12
    assert len(np.unique(spread(points, 1600, seed, whole=True)[1])) > 0.85 * 800


def test_a_wide_haze_of_few_points_is_left_out_beside_a_hole_that_the_looks_agree_on():
    rng = np.random.default_rng(0)
    bowl = sphere(rng, 12_000)
    bowl = bowl[bowl[:, 1] < 0]
    notch = np.linalg.norm(bowl - (1, 0, 0), axis=1) < 0.35
    scan, haze = bowl[~notch], blurred(bowl[notch], rng, looks=8)
    haze[:, :80] = rng.uniform(-0.6, 0.6, (8, 80, 3)) * (1, 0.1, 1)  # a doubtful lid
    logits = np.ones((8, 2048))
    looks, pool = Looks(haze, logits, logits, np.full(8, -5.0)), scan[spread_indices(scan, 2048)]
    points, _ = Fusion(scan, pool, looks, hinted=False).new_surface(settle=True)
    assert np.linalg.norm(points, axis=1).min() > 0.85
    assert gaps(bowl[notch], points).mean() < 0.03


@pytest.mark.parametrize(("height", "kept"), [(0.06, False), (0.6, True)])
def test_looks_may_disagree_more_on_an_open_side_than_beside_the_scan(height, kept):
    rng = np.random.default_rng(0)
    scan = rng.uniform(-1, 1, (6000, 3)) * (1, 0, 1)
    sheets = rng.uniform(-0.2, 0.2, (2, 2048, 3)) * (1, 0, 1)
    # Most points lie on a far sheet, which sets the blur. Over the rest, the two looks part.
    sheets[:, 1400:] += (0.5, height, 0)
    sheets[:, :1400] += (-0.5, 1, 0)
    sheets[1, :1400, 1] += 0.01
    sheets[1, 1400:, 1] += 0.034
    logits = np.full((2, 2048), 6.0)
    looks = Looks(sheets, logits, logits, np.full(2, -5.0))
    points, _ = Fusion(scan, scan[:2048], looks, hinted=False).new_surface(settle=False)
    assert (points[:, 0] < 0).any()
    assert (points[:, 0] > 0).any() == kept


@settings(max_examples=4)
@given(seeds, rotations)
def test_a_doubtful_guess_continues_a_surface_but_does_not_double_it(seed, turn):
    rng = np.random.default_rng(seed)
    scan = rng.uniform((-0.7, 0, -0.7), (0, 0, 0.7), (6000, 3))
    beyond = rng.uniform((0, 0, -0.7), (0.3, 0, 0.7), (1024, 3))
    above = rng.uniform((-0.6, 0.07, -0.7), (-0.3, 0.07, 0.7), (1024, 3))
    guess, logits = np.concatenate([beyond, above])[None] @ turn, np.full((1, 2048), -30.0)
    looks = Looks(guess, logits, logits, np.full(1, -5.0))
    fusion = Fusion(scan @ turn, scan[:2048] @ turn, looks, hinted=False)
    points = fusion.new_surface(settle=False)[0] @ turn.T
    assert np.abs(points[:, 1]).max() < 0.01
    assert gaps(beyond[abs(beyond[:, 0] - 0.07) < 0.02], points).max() < 0.04
    assert points[:, 0].max() < 0.13
    assert gaps(points, scan[:2048]).min() > 0.025


@pytest.mark.parametrize(("belief", "apart", "exposure"), [(1, 0, 0), (-1, 0, 1), (1, 0.1, 0.3)])
def test_a_gap_in_a_view_is_a_shadow_if_the_looks_agree_on_a_surface(belief, apart, exposure):
    image = np.random.default_rng(0).uniform(-0.6, 0.6, (8000, 2))
    depths = 0.25 * np.sin(7 * image).prod(axis=1)
    sheet = np.column_stack([image * (1 - depths[:, None] / 4), depths])
    reach = np.abs(image).max(axis=1)
    scan, guess = sheet[reach > 0.3], sheet[reach < 0.05]
    both = np.stack([np.concatenate([scan[:400], np.add(guess, (0, 0, z))]) for z in (0, apart)])
    logits = np.full(both.shape[:2], float(belief))
    looks = Looks(both, logits, logits, np.full(2, -5.0))
    evidence = Fusion(scan, scan[:2048], looks, hinted=False).evidence(guess, Origin.NETWORK)
    assert evidence.exposure == pytest.approx(exposure)

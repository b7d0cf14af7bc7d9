import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from pfnet_core import load_model
from pfnet_core.evaluation.protocols import make_cases
from pfnet_core.evaluation.scoring import evaluate
from pfnet_core.models.recipe import Recipe
from pfnet_core.models.settling import settled
from pfnet_core.tasks.holes import HoleCompletion
from tests.strategies import rotations, seeds

STEP = 0.03
SHEET = STEP * np.mgrid[:20, :40, :1].reshape(3, -1).T.astype(float)
PATCH, SEEN = SHEET[:400], SHEET[400:]
"""Two halves of one flat sheet, at z = 0."""


def with_patch(*extra):
    """Where the `extra` points end up, when they come with a well-filled patch."""
    return settled(np.concatenate([PATCH, *extra]), SEEN)[len(PATCH) :]


def hazy_bar(seed):
    """Along Z, from the patch."""
    heights = np.linspace(0.05, 1.2, 30)[:, None]
    return np.hstack([np.random.default_rng(seed).normal((0.15, 0.6), 0.04, (30, 2)), heights])


def test_a_well_filled_surface_is_left_alone():
    assert_array_equal(settled(PATCH, SEEN), PATCH)


@given(seeds)
def test_a_haze_becomes_a_thin_line_that_keeps_most_of_its_length(seed):
    before = hazy_bar(seed)
    after = with_patch(before)
    roughness = [np.abs(np.diff(each[5:, :2], 2, axis=0)).mean() for each in (before, after)]
    assert roughness[1] < roughness[0] / 3
    assert after[:, 2].max() > 0.75 * before[:, 2].max()


@given(seeds, st.integers(1, 11))
def test_every_speck_ends_up_linked_to_the_surface(seed, count):
    specks = np.random.default_rng(seed).uniform((-0.5, -0.5, 0.2), 1, (count, 3))
    cloud = np.concatenate([settled(np.concatenate([PATCH, specks]), SEEN), SEEN])
    linked = np.abs(cloud[:, 2]) < 1e-9
    for _ in range(count):
        linked = KDTree(cloud[linked]).query(cloud)[0] < 1.61 * STEP
    assert linked.all()


def test_a_trail_closes_up_along_its_own_line():
    trail = np.array([[0.15, 0.6, height] for height in (0.04, 0.08, 0.12, 0.2, 0.35, 0.6)])
    after = with_patch(trail)
    assert_allclose(after[:, :2], trail[:, :2], atol=0.01)
    assert np.diff(np.sort(after[:, 2])).max() < 1.61 * STEP


def test_a_piece_of_its_own_stays_where_it_is():
    shade = STEP * np.mgrid[:4, :4, :1].reshape(3, -1).T + (0, 0, 0.5)
    assert_array_equal(with_patch(shade), shade)


@given(seeds, rotations)
def test_turning_the_clouds_turns_the_result(seed, rotation):
    generated = np.concatenate([PATCH, hazy_bar(seed)])
    turned = settled(generated @ rotation.T, SEEN @ rotation.T)
    assert_allclose(turned @ rotation, settled(generated, SEEN), atol=1e-5)


@pytest.mark.parametrize("generated", [np.zeros((512, 3)), np.repeat(5 * np.eye(3), 5, axis=0)])
def test_repeated_points_stay_finite(generated):
    assert np.isfinite(settled(generated, SEEN)).all()


def test_the_pyramid_settles_its_last_level_unless_told_not_to(model, samples):
    raw = load_model(device="cpu")
    raw.settles = False
    moved = []
    for case in make_cases(samples.values(), "click"):
        ours, its_own = (each.complete(case.partial, case.hole) for each in (model, raw))
        assert_array_equal(ours.points, ours.levels["fine"])
        assert_array_equal(ours.levels["mid"], its_own.levels["mid"])
        moved.append((ours.points != its_own.points).any(axis=1).mean())
    assert 0 < np.mean(moved) < 0.2


@pytest.mark.parametrize("name", ["pfnet", "grjointnet", "mirror"])
def test_the_baselines_give_their_own_points(name):
    assert not load_model(name, "cpu").settles


def test_validation_scores_the_raw_points_and_leaves_the_model_as_it_was(model, samples):
    shapes, raw = list(samples.values()), load_model(device="cpu")
    raw.settles = False
    expected = evaluate(raw, make_cases(shapes, "click")).mean.hole.total
    assert HoleCompletion(Recipe()).validate(model, shapes).figures["val_click"] == expected
    assert evaluate(model, make_cases(shapes, "click")).mean.hole.total != expected

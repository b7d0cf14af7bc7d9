"""Slender scans, which the network sees in stouter proportions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pfnet_core import complete, load_model
from pfnet_core.evaluation.scans import gaps, score_scan
from pfnet_core.geometry import Stretch
from pfnet_core.models.inspection import influence
from tests.strategies import TILT, rotations, seeds


def rod(seed, width, depth, count=4000):
    rng = np.random.default_rng(seed)
    turns = rng.uniform(0, 2 * np.pi, count)
    return np.column_stack(
        [rng.uniform(-1, 1, count), width * np.cos(turns), depth * np.sin(turns)]
    )


@given(seeds, rotations, st.floats(0.01, 0.2))
def test_a_rod_gets_stouter_and_stays_round(seed, turn, radius):
    points = rod(seed, radius, radius)
    stretch = Stretch.to_stout(points @ turn)
    stout = stretch.apply(points @ turn)
    assert_allclose(stretch.undo(stout), points @ turn, atol=1e-12)
    assert np.linalg.norm(stout, axis=1).max() == pytest.approx(1)
    assert 1.1 < stretch.across / stretch.along < 2.501
    assert_allclose(np.linalg.norm((stout @ turn.T)[:, 1:], axis=1), stretch.across * radius, 0.1)


@given(seeds, rotations, st.floats(0.3, 1), st.floats(0, 1))
def test_a_stout_or_flat_shape_stays_as_it_is(seed, turn, width, depth):
    assert Stretch.to_stout(rod(seed, width, depth) @ turn) == Stretch()


def handle(width, depth):
    """One side of it, and all of it."""
    whole = rod(0, width, depth, 12_000)
    whole[:, 1:] *= (1 - whole[:, :1] ** 8) ** 0.5
    return whole[whole[:, 2] > 0.1 * depth] @ TILT, whole @ TILT


def test_a_flat_handle_keeps_its_thickness():
    scan, whole = handle(0.09, 0.045)
    result = complete(scan)
    assert gaps(result.points, whole).mean() < 0.012
    score = score_scan(scan, result.points, whole)
    assert score.chamfer < 0.7 * score.input_chamfer


def test_another_guess_at_a_handle_has_a_box_around_it():
    scan, model = handle(0.04, 0.04)[0], load_model("any-scan", "cpu")
    result = model.complete(scan, seed=2)
    assert result.stretch.across > 2
    (low, high), points = map(result.transform.normalise, (result.bounds, scan))
    assert ((low - 0.02 < points) & (points < high + 0.02)).all()
    assert influence(model, result, 0).weights.sum() > 0


def test_a_handles_parts_come_from_its_true_proportions():
    scan, model = handle(0.09, 0.045)[0], load_model("any-scan", "cpu")
    result = model.complete(scan, category="Knife")
    assert np.mean(result.input_parts == model.segment(scan, category="Knife")) > 0.999

"""Slender scans, which the network sees in stouter proportions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pfnet_core import Frame, complete
from pfnet_core.evaluation.scans import gaps, score_scan
from pfnet_core.geometry import Stretch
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


@pytest.mark.parametrize(("width", "depth"), [(0.09, 0.045), (0.04, 0.04)])
def test_a_handle_keeps_its_thickness(width, depth):
    whole = rod(0, width, depth, 12_000)
    whole[:, 1:] *= (1 - whole[:, :1] ** 8) ** 0.5
    scan, whole = whole[whole[:, 2] > 0.1 * depth] @ TILT, whole @ TILT
    result = complete(scan)
    assert result.stretch.across > 2
    assert result.frame.radius == pytest.approx(Frame.of_complete(scan).radius, rel=0.05)
    assert gaps(result.points, whole).mean() < 0.012
    score = score_scan(scan, result.points, whole)
    assert score.chamfer < 0.7 * score.input_chamfer

import numpy as np
import pytest
from hypothesis import given, settings

from pfnet_core import Crop, load_model
from pfnet_core.evaluation.metrics import Distances
from tests.strategies import rotations


@pytest.fixture(scope="module")
def mirror():
    return load_model("mirror", "cpu")


@settings(max_examples=8)
@given(rotations)
def test_a_wing_comes_back_in_any_pose(mirror, samples, rotation):
    pieces = Crop((0, 0, 1), 400).split(samples["sample-airliner"].draw())
    partial, missing = (piece @ rotation for piece in pieces)
    result = mirror.complete(partial, missing.mean(axis=0))
    assert Distances.between(result.points, missing).errors.total < 2


def test_a_plane_through_the_hole_loses_to_one_that_fills_it(mirror):
    box = np.random.default_rng(0).uniform(-1, 1, (2048, 3))
    box = box / np.abs(box).max(axis=1, keepdims=True) * (0.8, 0.3, 0.4)
    partial, missing = Crop((1, 0, 0), 400).split(box)
    result = mirror.complete(partial, missing.mean(axis=0))
    assert Distances.between(result.points, missing).errors.total < 5


def test_a_flat_cloud_still_gets_finite_points(mirror):
    flat = np.random.default_rng(0).random((64, 3)) * (1, 0, 1)
    assert np.isfinite(mirror.complete(flat, (1, 0, 1)).points).all()

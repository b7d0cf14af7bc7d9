import numpy as np
import pytest
import torch
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Crop, PFNetError, Pose, load_locator, load_model
from pfnet_core.evaluation.locating import evaluate_locator
from pfnet_core.evaluation.protocols import make_cases
from pfnet_core.models.loading import SCAN_MODEL, ready_models
from pfnet_core.models.locator.model import heaviest_clusters
from pfnet_core.models.registry import find_model
from tests.strategies import clouds, offsets, rotations, units


@pytest.fixture(scope="module")
def locator():
    return load_locator(device="cpu")


def test_most_holes_in_the_samples_are_found(locator, samples):
    assert evaluate_locator(locator, make_cases(samples.values(), "blind")).percent_within > 80


@pytest.mark.parametrize("name", [name for name in ready_models() if name != SCAN_MODEL])
def test_every_bundled_hole_model_shares_the_estimate(locator, chair, name):
    model = load_model(name, "cpu")
    result = model.complete(chair.partial)
    assert result.estimate == locator.locate(chair.partial)
    assert not result.estimate.unsure
    assert np.linalg.norm(result.hole - chair.missing.mean(axis=0)) < 0.2
    told = model.complete(chair.partial, result.hole)
    assert told.estimate is None
    assert_array_equal(result.points, told.points)


@given(units, offsets, rotations)
def test_the_estimate_is_in_the_callers_coordinates(locator, chair, unit, offset, rotation):
    pose = Pose(rotation)
    found = np.array(locator.locate(pose.undo(chair.partial) * unit + offset, pose=pose).position)
    assert_allclose(
        pose.apply((found - offset) / unit), locator.locate(chair.partial).position, atol=1e-3
    )


@given(clouds(smallest=64))
def test_a_mirror_image_gets_the_mirrored_estimate(locator, cloud):
    found, opposite = (locator.locate(each) for each in (cloud, cloud * [1, 1, -1]))
    assert_allclose(np.multiply(opposite.position, [1, 1, -1]), found.position, atol=1e-4)


def test_every_other_training_shape_is_seen_in_the_mirror():
    network, flip = find_model("locator").build(), torch.tensor([1, 1, -1])
    cloud = torch.rand(network.input_size, 3, generator=torch.Generator().manual_seed(0))
    plain, mirrored = network.train()(torch.stack([cloud, cloud * flip]), torch.zeros(2, 3)).levels[
        "votes"
    ]
    torch.testing.assert_close(mirrored, plain * flip)


def test_it_is_unsure_more_often_where_there_is_no_hole(locator, samples):
    complete = [shape.draw() for shape in samples.values()]
    cropped = [Crop((1, 0, 0), 512).split(cloud)[0] for cloud in complete]
    of_whole, of_cropped = (
        sum(locator.locate(c).unsure for c in each) for each in (complete, cropped)
    )
    assert of_whole > of_cropped + 3


def test_clusters_by_hand():
    votes = np.array([[0, 0, 0], [0.1, 0, 0], [1, 0, 0], [2, 0, 0]])
    (first, heavy), (second, light) = heaviest_clusters(votes, np.array([0.2, 0.4, 0.39, 0.01]))
    assert (first[0], heavy, second[0], light) == pytest.approx((0.2 / 3, 0.6, 1, 0.39))


def test_locators_and_models_are_not_confused():
    with pytest.raises(PFNetError, match="does not complete"):
        load_model("locator")
    with pytest.raises(PFNetError, match="does not locate"):
        load_locator("pfnet")

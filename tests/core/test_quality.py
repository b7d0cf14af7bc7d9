"""How good the bundled weights have to be, on the sample shapes, which none of them trained on.

Each bound is about a tenth beyond what they reach. Tighten them when new weights do better.
"""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose

from pfnet_core import Pose, complete, load_locator, load_model
from pfnet_core.evaluation.metrics import Distances
from pfnet_core.evaluation.protocols import make_cases
from pfnet_core.evaluation.report import mean_of
from pfnet_core.evaluation.scans import gaps, score_scan
from pfnet_core.evaluation.views import make_view, score_view
from tests.captures import sampled
from tests.strategies import TILT


@pytest.fixture(scope="module")
def cases(samples):
    shapes = [*samples.values()][::2]
    return dict(zip((each.entry for each in shapes), make_cases(shapes, "paper"), strict=True))


@pytest.mark.parametrize(
    ("name", "points", "max_error"),
    [
        ("attention-pyramid", None, 1.85),
        ("attention-pyramid", 300, 2.5),
        ("attention-pyramid", 64, 8.2),
        ("pfnet", None, 2.3),
        ("pfnet", 64, 4.7),
        ("grjointnet", None, 4.7),
        ("any-scan", None, 5.7),
    ],
)
def test_the_hole_error(cases, name, points, max_error):
    model, errors = load_model(name, "cpu"), []
    for case in cases.values():
        new = model.complete(case.partial[:points], case.hole, pose=Pose(), count=512).points
        errors.append(Distances.between(new, case.missing).errors.total)
    assert np.mean(errors) < max_error


@pytest.mark.parametrize(
    ("name", "min_accuracy"),
    [("attention-pyramid", 0.955), ("grjointnet", 0.95), ("any-scan", 0.94)],
)
def test_the_inputs_parts(cases, name, min_accuracy):
    model, right = load_model(name, "cpu"), []
    for entry, case in cases.items():
        result = model.complete(case.partial, case.hole, pose=Pose(), category=entry.category)
        right.append(np.mean(result.input_parts == case.partial_parts))
    assert np.mean(right) > min_accuracy


def test_every_hole_is_located(cases):
    locator = load_locator(device="cpu")
    for case in cases.values():
        found = locator.locate(case.partial).position
        assert np.linalg.norm(found - case.missing.mean(axis=0)) < 0.07


@pytest.mark.parametrize("name", ["sample-dining-chair", "sample-armchair"])
def test_a_tilted_chair_is_stood_up_and_faces_forward(samples, name):
    surveyed = samples[name].points @ TILT.T * 1000 + (500_000, 4_500_000, 100)
    pose = load_model("any-scan", "cpu").orient(surveyed)
    assert_allclose(pose.rotation @ TILT, np.eye(3), atol=0.1)


def test_a_hole_model_fills_a_tilted_chair(chair):
    result = complete(chair.partial @ TILT.T, TILT @ chair.hole, model="pfnet", count=None)
    assert result.pose.rotation[1] @ TILT[:, 1] > 0.98
    assert gaps(result.points @ TILT, chair.missing).mean() < 0.06


def test_an_egg_gets_its_far_side(egg):
    score = score_scan(egg[0], complete(egg[0]).points, egg[1])
    assert score.chamfer < 0.3 * score.input_chamfer


def test_two_faces_of_a_box_get_the_other_four():
    box = sampled(trimesh.creation.box((1.1, 1.3, 1.1)), 8000)
    view = box[(box[:, 0] > 0.5499) | (box[:, 1] > 0.6499)] @ TILT
    score = score_scan(view, complete(view).points, box @ TILT)
    assert score.chamfer < 0.15 * score.input_chamfer


def test_depth_views_in_any_pose_are_stood_up_and_completed(samples):
    model, shapes = load_model("any-scan", "cpu"), [*samples.values()][::4]
    scores = [score_view(model, make_view(shape, "view-any-pose")) for shape in shapes]
    mean = mean_of(scores)
    assert mean.chamfer < 0.45 * mean.input_chamfer
    assert mean.f_score > 0.6
    assert mean.percent_upright > 80

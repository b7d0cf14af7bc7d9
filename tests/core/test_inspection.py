import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pfnet_core import Pose
from pfnet_core.models.inspection import influence, stages
from pfnet_core.models.registry import find_model
from pfnet_core.scans.measuring import hole_radius, spacing_and_normals
from pfnet_core.sensors.viewing import scan_from


def untrained(name):
    torch.manual_seed(0)
    spec = find_model(name)
    return spec.wrap(spec.build().eval())


@pytest.fixture(scope="module")
def ball():
    points = np.random.default_rng(0).normal(size=(10_000, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("name", ["any-scan", "attention-pyramid", "pfnet", "grjointnet", "mirror"])
def test_stages_show_every_level_and_hold_most_of_the_weights(name, chair):
    model = untrained(name)
    found, result = stages(model), model.complete(chair.partial, chair.hole, pose=Pose())
    assert found[0].shape == result.seen.shape
    sizes = {stage.shows: stage.shape[0] for stage in found if stage.shows in result.levels}
    assert sizes == {name: len(level) for name, level in result.levels.items()}
    total = model.network.parameter_count
    assert 0.6 * total <= sum(stage.parameters for stage in found) <= total


@pytest.mark.parametrize("name", ["attention-pyramid", "any-scan"])
def test_a_seed_attends_to_the_input_near_it(name, chair):
    model = untrained(name)
    for block in model.network.seeds.blocks:
        getattr(block, "signs", torch.empty(0)).fill_(1)  # or heads would look at mirror images
    result = model.complete(chair.partial, chair.hole, pose=Pose())
    for seed in (0, 9):
        found = influence(model, result, seed)
        gaps = np.linalg.norm(found.points - result.levels["coarse"][seed], axis=1)
        assert np.average(gaps, weights=found.weights) < 0.9 * gaps.mean()


def test_pfnets_critical_points_alone_give_the_same_pooled_features(chair):
    model = untrained("pfnet-paper")
    result = model.complete(chair.partial, chair.hole)
    critical = influence(model, result, 0).points
    assert len(critical) < len(np.unique(result.seen, axis=0))
    for branch, scale in zip(model.network.encoder.branches, result.scales, strict=True):
        kept = (scale[:, None] == critical).all(axis=2).any(axis=1)
        framed = torch.from_numpy(result.frame.normalise(scale)).float()
        torch.testing.assert_close(branch(framed[None, kept]), branch(framed[None]))


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.sampled_from("xyz"))
def test_a_sensor_sees_the_side_that_faces_it(ball, turn, rise, up):
    towards = np.array([np.cos(rise) * np.cos(turn), np.sin(rise), np.cos(rise) * np.sin(turn)])
    seen, hidden = scan_from(50 * ball + 7, tuple(100 * towards + 7), Pose.with_up(up))
    assert len(seen) + len(hidden) == len(ball)
    assert np.quantile((seen - 7) @ towards, 0.01) > 0
    assert np.quantile((hidden - 7) @ towards, 0.99) < 25


def test_a_lidar_leaves_lines_and_noise_is_as_asked(ball):
    seen, _ = scan_from(ball, (3, 0, 0), Pose())
    swept, _ = scan_from(ball, (3, 0, 0), Pose(), lidar=True)
    assert 0.25 < len(swept) / len(seen) < 0.45
    noisy, _ = scan_from(ball, (3, 0, 0), Pose(), noise=0.01)
    assert np.linalg.norm(noisy - seen, axis=1).mean() == pytest.approx(0.008, rel=0.1)


def test_spacing_normals_and_a_holes_radius_are_measured(ball):
    spacing, normals = spacing_and_normals(ball)
    assert 1 < spacing / (4 * np.pi / len(ball)) ** 0.5 < 1.2
    assert np.abs((normals * ball).sum(axis=1)).min() > 0.9
    gone = np.linalg.norm(ball - (1, 0, 0), axis=1) < 0.3
    assert hole_radius(ball[~gone], (1, 0, 0), ball[:0]) == pytest.approx(0.3, rel=0.05)
    assert hole_radius(ball[~gone], None, ball[gone]) == pytest.approx(0.3, rel=0.3)
    assert hole_radius(ball, tuple(ball[0]), ball[:0]) is None

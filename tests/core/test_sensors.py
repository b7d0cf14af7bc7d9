import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pfnet_core import load_orienter, ops
from pfnet_core.datasets import Entry, Shape
from pfnet_core.models.any_scan.examples import simulate
from pfnet_core.models.orienter.standing import likeliest_rotations
from pfnet_core.sensors import scans
from pfnet_core.sensors.depth import Camera, depth_noise, visible
from pfnet_core.sensors.draws import Draws
from pfnet_core.sensors.mixture import SENSORS, sensor_counts
from pfnet_core.sensors.poses import Poses
from pfnet_core.sensors.surfaces import SURFACE_POINTS, Surfaces
from pfnet_core.taxonomy import UNLABELLED
from tests.strategies import seeds

few = settings(max_examples=4)


def ball(count):
    points = np.random.default_rng(0).normal(size=(count, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return Shape(Entry("ball", "Ball", "train"), points, np.full(count, UNLABELLED))


@pytest.fixture(scope="module")
def sphere():
    return Surfaces.of(ball(SURFACE_POINTS))


@pytest.fixture(scope="module")
def surfaces(samples):
    """Labelled and not, dense and as sparse as a data set may be."""
    shapes = [samples["sample-desk"], samples["sample-guitar"], ball(256)]
    return Surfaces.joined([Surfaces.of(shape) for shape in shapes], torch.device("cpu"))


def examples(surfaces, seed, size):
    indices = torch.arange(size) % 3
    category = torch.tensor([15, 6, UNLABELLED])[indices]
    return simulate(
        surfaces.take(indices),
        category,
        sensor_counts(size, seed % 10 / 10),
        Draws.seeded(seed, size),
        input_size=128,
    )


@pytest.mark.parametrize("count", [256, 2500, 9000])
def test_a_surface_is_dense_and_stays_on_its_shape(count):
    surface = Surfaces.of(ball(count))
    assert surface.points.shape == (1, SURFACE_POINTS, 3)
    assert surface.own.item() == min(count, SURFACE_POINTS)
    assert surface.points.norm(dim=2).median() > 0.85
    samples = min(3.2 * count, SURFACE_POINTS)
    assert surface.spacing.item() ** 2 * samples == pytest.approx(4 * math.pi, rel=0.25)


@given(seeds)
def test_a_spheres_visible_side_faces_the_camera(sphere, seed):
    draws = Draws.seeded(seed, 1)
    camera = Camera.random(draws)
    seen, facing = visible(sphere, camera, draws)[0], sphere.points[0] @ camera.axes[0, 2]
    horizon = 1 / camera.distance.item()
    assert seen[facing > horizon + 0.2].float().mean() > 0.95
    assert (facing[seen] > horizon - 0.35).float().mean() > 0.98


@given(seeds)
def test_depth_noise_is_small(sphere, seed):
    draws = Draws.seeded(seed, 1)
    assert depth_noise(sphere.points, Camera.random(draws), draws).norm(dim=2).median() < 0.02


@pytest.mark.parametrize("sensor", SENSORS)
@few
@given(seeds)
def test_a_scan_samples_what_it_covers_and_only_an_intact_one_covers_all(surfaces, sensor, seed):
    points, covered = sensor(surfaces, Draws.seeded(seed, 3))
    assert points.shape == (3, scans.SCAN_POINTS, 3)
    assert covered.all(dim=1).tolist() == [sensor is scans.intact] * 3
    kept = surfaces.points.masked_fill(~covered[..., None], 9)
    gaps = ops.nearest_distances(points[:, ::16], kept).sqrt()
    assert (gaps.median(dim=1).values < 0.03).all()


@few
@given(seeds, st.integers(2, 5))
def test_the_same_seed_gives_the_same_batch(surfaces, seed, size):
    first, again, other = (examples(surfaces, each, size) for each in (seed, seed, seed + 1))
    torch.testing.assert_close(first, again, rtol=0, atol=0, equal_nan=True)
    assert not torch.equal(first.cloud, other.cloud)
    hints = {"hole": first.hole.nan_to_num(), "bounds": first.bounds.nan_to_num()}
    assert all(value.isfinite().all() for value in first._replace(**hints))


def test_some_examples_come_with_the_box_of_their_complete_shape(surfaces):
    batch = examples(surfaces, 0, 24)
    told = batch.bounds.isfinite().flatten(1).all(dim=1)
    assert 0 < told.sum() < 12
    assert batch.bounds[~told].isnan().all()
    box = torch.stack(batch.complete[told].aminmax(dim=1), dim=1)
    torch.testing.assert_close(batch.bounds[told], box, rtol=0, atol=0.05)


@few
@given(seeds)
def test_only_crops_come_with_a_hint_which_points_at_them(surfaces, seed):
    batch = examples(surfaces, seed, 10)
    hinted = batch.hole.isfinite().all(dim=1)
    assert hinted.tolist() in ([False] * 9 + [True], [False] * 8 + [True] * 2)
    assert batch.hole[~hinted].isnan().all()
    gone = batch.complete[-1, batch.missing[-1]]
    assert (batch.hole[-1] - gone.mean(dim=0)).norm() < 0.5
    assert ops.nearest_distances(batch.target[-1:], gone[None]).max() < 1e-8


@given(seeds)
def test_poses_are_rotations_and_upright_ones_lean_little(seed):
    rotation, _, upright = Poses.random(Draws.seeded(seed, 32))
    torch.testing.assert_close(rotation @ rotation.mT, torch.eye(3).expand(32, 3, 3))
    assert (rotation.det() > 0).all()
    assert (rotation[upright[:, 0], 1, 1] > 0.7).all()


@few
@given(seeds)
def test_an_examples_pose_carries_y_to_up(surfaces, seed):
    batch = simulate(
        surfaces,
        torch.zeros(3).long(),
        sensor_counts(3, 0.5),
        Draws.seeded(seed, 3),
        input_size=128,
        augment=False,
    )
    heights = (batch.complete @ batch.up[..., None])[..., 0]
    torch.testing.assert_close(heights, surfaces.points[..., 1])


@few
@given(seeds)
def test_most_scans_without_a_hint_lie_as_the_orienter_stands_them(samples, seed):
    desk, orienter = Surfaces.of(samples["sample-desk"]), load_orienter(device="cpu").network.eval()
    batch = simulate(
        desk.take(torch.zeros(12).long()),
        torch.zeros(12).long(),
        (8, 0, 0, 0, 0, 4),
        Draws.seeded(seed, 12),
        input_size=512,
        orienter=orienter,
        augment=False,
    )
    heights = (batch.complete @ batch.up[..., None])[..., 0]
    torch.testing.assert_close(heights, desk.points[..., 1].expand(12, -1))
    stands = likeliest_rotations(orienter, batch.cloud)[:, 1, 1] > 0.99
    assert (stands & ~batch.upright[:, 0])[:8].sum() >= 6


@given(seeds)
def test_a_deformed_shape_is_in_its_unit_sphere(surfaces, seed):
    points = surfaces.deformed(Draws.seeded(seed, 3), torch.ones(3, 1, dtype=torch.bool)).points
    torch.testing.assert_close(points.mean(dim=1), torch.zeros(3, 3))
    torch.testing.assert_close(points.norm(dim=2).amax(dim=1), torch.ones(3))


@given(seeds, st.lists(st.integers(0, 5), min_size=1, max_size=20).filter(any))
def test_indices_fall_in_proportion_to_their_weights(seed, weights):
    indices = Draws.seeded(seed, 1).indices(torch.tensor([weights]).float(), 2 * sum(weights))
    assert indices[0].bincount(minlength=len(weights)).tolist() == [2 * each for each in weights]

"""What holds of the orienter whatever its weights. test_quality.py judges the bundled ones."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from pfnet_core import PFNetError, Pose, load_model, load_orienter, ops
from pfnet_core.models.local_geometry import fibonacci_sphere
from pfnet_core.models.orienter.corners import box_faces
from pfnet_core.models.orienter.network import logits
from pfnet_core.models.orienter.squaring import snapped
from pfnet_core.models.registry import find_model
from tests.strategies import rotations, seeds

few = settings(max_examples=5)


@pytest.fixture(scope="module")
def orienter():
    return load_orienter(device="cpu")


@pytest.fixture(scope="module")
def desk(samples):
    return samples["sample-desk"].in_unit_sphere()


@few
@given(seeds, rotations)
@pytest.mark.parametrize("side", [1, -1])
def test_the_networks_answer_turns_and_mirrors_with_the_scan(desk, side, seed, turn):
    torch.manual_seed(seed)
    network, turn = find_model("orienter").build().double(), torch.from_numpy(side * turn)
    cloud = ops.farthest_points(torch.from_numpy(desk).double()[None], 256)
    directions = fibonacci_sphere(40).double()
    plain, turned = (network(each, each[:, 0]).extras for each in (cloud, cloud @ turn + 5))
    for name in ("up", "front"):
        expected = logits(plain[name], directions)
        assert expected.std() > 0.01
        torch.testing.assert_close(logits(turned[name], directions @ turn), expected)


@few
@given(seeds, rotations)
def test_a_known_way_up_is_kept_exactly(orienter, desk, seed, turn):
    up = np.random.default_rng(seed).normal(size=3)
    rotation = orienter.orient(desk @ turn, up=up).rotation
    assert_allclose(rotation[1], up / np.linalg.norm(up), atol=1e-12)
    assert np.linalg.det(rotation) == pytest.approx(1)


@few
@given(rotations)
def test_flat_faces_make_a_rough_pose_exact(desk, turn):
    rough = Rotation.from_rotvec((0.1, -0.12, 0.08)).as_matrix() @ turn
    assert_allclose(snapped(desk @ turn, rough), turn, atol=0.02)


def _slab(seed, *, round_):
    """A table's top as a sensor sees it: one noisy face."""
    rng = np.random.default_rng(seed)
    flat = rng.uniform(-1, 1, (2500, 2))
    x, z = (flat[np.linalg.norm(flat, axis=1) < 1] if round_ else flat * (1, 0.6)).T
    return np.column_stack([x, rng.normal(0, 0.004, len(x)), z])


@few
@given(seeds, rotations)
def test_one_round_face_is_levelled_and_keeps_its_heading(seed, turn):
    heading = Rotation.from_euler("y", 0.5).as_matrix() @ turn
    rough = Rotation.from_euler("x", 0.15).as_matrix() @ heading
    assert_allclose(snapped(_slab(seed, round_=True) @ turn, rough), heading, atol=0.01)


@few
@given(seeds, rotations)
@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 0, 2), (0, 2, 1)])
def test_one_rectangular_face_is_squared_by_its_outline(axes, seed, turn):
    rough = Rotation.from_rotvec(np.take((0.1, 0.4, 0.08), axes)).as_matrix() @ turn
    assert_allclose(snapped(_slab(seed, round_=False)[:, axes] @ turn, rough), turn, atol=0.02)


@few
@given(seeds, rotations)
@pytest.mark.parametrize("degrees", [15, 35])
def test_one_slanted_face_leaves_the_pose_alone(degrees, seed, turn):
    slanted = Rotation.from_euler("x", degrees, degrees=True).apply(_slab(seed, round_=False))
    assert_allclose(snapped(slanted @ turn, turn), turn)


@few
@given(seeds, rotations)
def test_a_curved_surface_leaves_the_pose_alone(seed, turn):
    egg = fibonacci_sphere(2000).double().numpy() * (1, 0.7, 0.6)
    noise = np.random.default_rng(seed).normal(0, 0.003, egg.shape)
    assert_allclose(snapped(egg + noise, turn), turn)


def _two_faces(seed, noise=0.0, thickness=0.0):
    """A base on y = 0 and a wall on x = 0, in about the unit sphere."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 1, (2000, 3)) * (1.1, 0.9, 1.3)
    across = rng.normal(0, noise, 2000) + thickness * rng.integers(2, size=2000)
    points[:1000, 1], points[1000:, 0] = across[:1000], across[1000:]
    return points


@few
@given(seeds, rotations)
@pytest.mark.parametrize("noise", [0, 0.008])
def test_two_faces_at_a_right_angle_are_stood_up_as_a_box(orienter, noise, seed, turn):
    points = _two_faces(seed, noise) @ turn
    assert_allclose(box_faces(points, turn), -turn[[1, 0]])
    heights = orienter.orient(points).apply(points)[:, 1]
    assert np.mean(heights > heights.max() - 0.1) > 0.45


@few
@given(seeds, rotations)
def test_a_laptops_slabs_edges_or_slanted_lid_are_no_box(seed, turn):
    assert box_faces(_two_faces(seed, thickness=0.02) @ turn, turn) is None
    edge = np.random.default_rng(seed).uniform((1.1, -0.04, 0), (1.1, 0, 1.3), (40, 3))
    assert box_faces(np.concatenate([_two_faces(seed, 0.002), edge]) @ turn, turn) is None
    slanted = _two_faces(seed) @ [[1, 0, 0], [-0.25, 1, 0], [0, 0, 1]]
    assert box_faces(slanted @ turn, turn) is None


@pytest.mark.parametrize(("degrees", "square"), [(3, 3), (25, 0), (-70, -90), (160, 180)])
def test_squaring_takes_the_least_turn_and_leaves_a_square_pose(orienter, desk, degrees, square):
    given, expected = Rotation.from_euler("y", [[degrees], [square]], degrees=True).as_matrix()
    assert_allclose(orienter.squared(desk, Pose(given)).rotation, expected, atol=0.02)


@pytest.mark.parametrize(
    "points", [np.linspace(0, 1, 300).reshape(-1, 3), np.tile(np.eye(3), (30, 1))]
)
def test_a_line_or_a_few_spots_still_get_a_pose(orienter, points):
    assert np.linalg.det(orienter.orient(points).rotation) == pytest.approx(1)


def test_mistakes_are_named(orienter, desk):
    with pytest.raises(PFNetError, match="way up"):
        orienter.orient(desk, up=(0, 0, 0))
    with pytest.raises(PFNetError, match="finds poses, and does not complete"):
        load_model("orienter")
    with pytest.raises(PFNetError, match="does not find poses"):
        load_orienter("locator")

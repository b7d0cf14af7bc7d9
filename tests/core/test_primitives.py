"""Balls, boxes and surfaces of revolution, from one side and a blurred guess at the other."""

import numpy as np
import pytest
import trimesh
from hypothesis import example, given, settings

from pfnet_core import Frame, Pose
from pfnet_core.evaluation.scans import gaps
from pfnet_core.models.any_scan.fusion import Fusion
from pfnet_core.models.any_scan.looks import Looks
from pfnet_core.models.any_scan.primitives.choice import find_primitive
from pfnet_core.models.region import spread_indices
from tests.captures import ball, cup, without
from tests.strategies import rotations, seeds

HEIGHTS = np.linspace(-0.8, 0.8, 40)
WALL = np.column_stack([0.4 + 0.12 * np.sin(4 * HEIGHTS), HEIGHTS])
SOLIDS = {
    "ball": trimesh.creation.icosphere(4),
    "box": trimesh.creation.box((1.4, 0.9, 0.6)),
    "can": trimesh.creation.cylinder(0.5, 1.4, sections=64),
    "vase": trimesh.creation.revolve([(0, -0.8), *WALL, (0, 0.8)], sections=64),
}


def halves(mesh, seed, turn):
    """What faces a sensor, and what does not, in the unit sphere of the first."""
    points, faces = trimesh.sample.sample_surface(mesh, 12_000, seed=seed)
    seen = mesh.face_normals[faces] @ (0.7, 0.5, 0.5) > 0.05
    points = Frame.of_complete(points[seen]).normalise(points) @ turn
    noise = np.random.default_rng(seed).normal(0, 0.003, points.shape)
    return (points + noise)[seen], points[~seen]


def blurred(points, seed, *shape):
    rng = np.random.default_rng(seed)
    return rng.choice(points, shape) + rng.normal(0, 0.03, (*shape, 3))


def pool_of(scan):
    return scan[spread_indices(scan, 2048)]


@settings(max_examples=4)
@given(seeds, rotations)
@pytest.mark.parametrize("name", SOLIDS)
def test_a_simple_solids_hidden_side_is_exact(name, seed, turn):
    scan, hidden = halves(SOLIDS[name], seed, turn)
    found = find_primitive(scan, pool_of(scan), blurred(hidden, seed, 3000)).points
    assert np.quantile(gaps(hidden, found), 0.98) < 0.03
    assert np.quantile(gaps(found, np.concatenate([scan, hidden])), 0.98) < 0.04


@pytest.mark.parametrize("name", ["box", "can"])
def test_a_side_that_the_guess_lacks_is_not_invented(name):
    scan, _ = halves(SOLIDS[name], 0, np.eye(3))
    assert find_primitive(scan, pool_of(scan), blurred(scan, 0, 3000)) is None


def test_a_bowl_that_the_guess_leaves_open_is_no_ball():
    scan, _ = halves(SOLIDS["ball"], 0, np.eye(3))
    found = find_primitive(scan, pool_of(scan), blurred(scan, 0, 3000))
    assert gaps(found.points, scan).max() < 0.12


def test_the_broad_side_of_an_oval_bar_is_not_taken_for_a_round_one():
    bar = trimesh.creation.cylinder(0.2, 1.9, sections=64).apply_scale((1, 0.5, 1))
    points = trimesh.sample.sample_surface(bar, 12_000, seed=0)[0]
    scan = points[(points[:, 1] > 0.01) & (abs(points[:, 2]) < 0.94)]
    round_bar = trimesh.creation.cylinder(0.24, 1.9).apply_translation((0, -0.134, 0))
    guess = trimesh.sample.sample_surface(round_bar, 3000, seed=0)[0]
    assert find_primitive(scan, pool_of(scan), guess) is None


@settings(max_examples=4)
@given(seeds, rotations)
def test_a_thin_cylinders_hidden_side_has_its_radius(seed, turn):
    scan, hidden = halves(trimesh.creation.cylinder(0.12, 1.9, sections=64), seed, turn)
    sparse = scan[::5]
    found = find_primitive(
        sparse, sparse[spread_indices(sparse, len(sparse))], blurred(hidden, seed, 3000)
    )
    assert np.median(gaps(hidden, found.points)) < 0.013


@settings(max_examples=4)
@given(seeds, rotations)
@example(0, -Pose.with_up("z").rotation.T)
@pytest.mark.parametrize("hole", [0, 0.3])
def test_a_chipped_cup_gets_its_lip_and_no_lid_whatever_the_guess(hole, seed, turn):
    whole = (cup(12_000, seed) - (0, 0, 0.8)) / 1.6
    scan, chip = without(whole, (0.62, 0, 0.75), 0.45)
    scan, wall = without(scan, (-0.62, 0, -0.06), hole)
    lid = ball(1000, seed) * (0.6, 0.6, 0) + (0, 0, 0.78)
    guess = np.concatenate([blurred(np.concatenate([chip, wall]), seed, 1000), lid]) @ turn
    found = find_primitive(scan @ turn, pool_of(scan) @ turn, guess)
    assert gaps(found.points, whole @ turn).max() < 0.06
    assert gaps(chip @ turn, found.points).max() < 0.04
    assert found.replaces(lid @ turn).all()


@pytest.mark.parametrize(("up", "strip"), [("z", 0.3), ("-z", 0)])
def test_a_cans_unseen_end_keeps_its_lid_if_it_is_below_or_a_strip_is_unseen_too(up, strip):
    whole = (cup(12_000) - (0, 0, 0.8)) / 1.6
    scan = whole[(whole[:, 0] < 0) | (abs(whole[:, 1]) >= strip)]
    lid = ball(1000) * (0.6, 0.6, 0) + (0, 0, 0.78)
    turn = Pose.with_up("z").rotation.T * (1 if up == "z" else -1)
    guess = np.concatenate([blurred(whole, 0, 1000), lid]) @ turn
    found = find_primitive(scan @ turn, pool_of(scan) @ turn, guess)
    assert gaps(lid @ turn, found.points).max() < 0.05


def test_the_guess_at_a_square_cap_on_a_can_is_not_replaced():
    cap = trimesh.creation.box((0.4, 0.4, 0.4)).apply_translation((0.1, 0, 0.9))
    meshes = SOLIDS["can"], cap
    points, faces = trimesh.sample.sample_surface(
        whole := sum(meshes[1:], meshes[0]), 12_000, seed=0
    )
    seen = whole.face_normals[faces] @ (0.9, 0.4, 0) > 0.05
    found = find_primitive(points[seen], pool_of(points[seen]), blurred(points[~seen], 0, 3000))
    assert not found.replaces(points[~seen & (points[:, 2] > 0.9)]).any()


def test_a_flat_spot_does_not_shift_a_ball():
    points = ball(12_000)
    seen, flattened = points @ (1, 0, 0.15) > 0.05, points.clip(max=(1, 1, 0.9))
    scan, hidden = flattened[seen], points[~seen & (points[:, 2] < 0.7)]
    found = find_primitive(scan, pool_of(scan), blurred(hidden, 0, 3000))
    assert np.linalg.norm(found.points, axis=1) == pytest.approx(1, abs=0.005)


def test_a_few_strays_put_no_lid_on_an_open_box():
    scan, hidden = halves(SOLIDS["box"], 0, np.eye(3))
    lid = hidden[:, 2] < hidden[:, 2].min() + 0.01
    top = scan[:, 2] > scan[:, 2].max() - 0.03
    walls = np.concatenate([hidden[~lid], scan[top]])
    guess = np.concatenate([blurred(walls, 0, 3000), blurred(hidden[lid], 0, 90)])
    assert find_primitive(scan[~top], pool_of(scan[~top]), guess) is None


@pytest.mark.parametrize("name", ["sample-armchair", "sample-desk", "sample-guitar"])
def test_other_shapes_are_no_primitives(samples, name):
    points = samples[name].in_unit_sphere()
    scan, hidden = points[points[:, 2] < 0.1], points[points[:, 2] >= 0.1]
    assert find_primitive(scan, pool_of(scan), blurred(hidden, 0, 3000)) is None


def test_a_primitive_replaces_the_haze_but_not_a_handle():
    scan, hidden = halves(SOLIDS["can"], 0, np.eye(3))
    outermost = hidden[hidden[:, 0].argmin()] * (1, 1, 0) + (0, 0, hidden[:, 2].mean())
    handle = outermost - np.linspace(0, 0.4, 150)[:, None] * (1, 0, 0)
    haze = np.concatenate([blurred(hidden, 0, 4, 1900), np.tile(handle, (4, 1, 1))], axis=1)
    logits = np.ones(haze.shape[:2])
    looks = Looks(haze, logits, logits, np.full(4, -5.0))
    points, _ = Fusion(scan, pool_of(scan), looks, hinted=False).new_surface(settle=True)
    assert gaps(handle[60:], points).max() < 0.04
    assert np.mean(gaps(points, np.concatenate([scan, hidden, handle])) < 0.03) > 0.97


def test_a_guess_that_goes_on_from_a_walls_end_leaves_no_gap():
    scan, hidden = halves(SOLIDS["vase"], 0, np.eye(3))
    end = np.quantile(scan[:, 2], 0.2)
    guess = np.concatenate([hidden, scan[scan[:, 2] < end]])
    scan = scan[scan[:, 2] >= end]
    found = find_primitive(scan, pool_of(scan), guess)
    kept = np.concatenate([found.points, guess[~found.replaces(guess)]])
    assert gaps(guess, kept).max() < 0.04

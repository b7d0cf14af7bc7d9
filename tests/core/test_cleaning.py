"""Strays and noise, which a network must not take for shape."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from numpy.testing import assert_array_equal

from pfnet_core.cleaning.noise import denoised
from pfnet_core.cleaning.repeats import distinct
from pfnet_core.cleaning.strays import strays
from pfnet_core.evaluation.scans import gaps
from tests.captures import ball, sampled
from tests.strategies import clouds, offsets, rotations, seeds, units

few = settings(max_examples=5)


def _dome(count, seed):
    points = ball(2 * count, seed)
    return points[points[:, 2] > 0]


@few
@given(seeds, rotations, units, offsets)
@pytest.mark.parametrize(("count", "specks"), [(1000, 3), (4000, 10), (4000, 200), (30_000, 900)])
def test_specks_are_strays_and_the_surface_is_not(count, specks, seed, turn, unit, offset):
    surface, around = _dome(count, seed), np.random.default_rng(seed).uniform(-2, 2, (specks, 3))
    found = strays(np.concatenate([surface, around]) @ turn * unit + offset)
    assert not found[: len(surface)].any()
    assert found[len(surface) :][gaps(around, surface) > 0.6].all()


@few
@given(seeds, rotations, units, offsets)
def test_repeats_neither_make_a_speck_a_part_nor_a_surface_specks(seed, turn, unit, offset):
    surface = np.tile(_dome(2000, seed), (2, 1))
    cloud = np.concatenate([surface, np.tile((0.1, 0.2, 6), (500, 1))]) @ turn * unit + offset
    assert strays(cloud).tolist() == [False] * len(surface) + [True] * 500
    assert distinct(cloud).tolist() == [*range(len(surface) // 2), len(surface)]


def _rod(length, height):
    return np.linspace((-length / 2, 0, height), (length / 2, 0, height), 30)


@few
@given(seeds)
@pytest.mark.parametrize(
    ("length", "away", "is_stray"), [(0.4, 0.7, False), (0.4, 1.6, True), (0.04, 0.7, True)]
)
def test_a_small_dense_piece_is_a_part_if_it_is_long_and_not_far(length, away, is_stray, seed):
    surface = _dome(8000, seed)
    found = strays(np.concatenate([surface, _rod(length, 1 + away)]))
    assert found.tolist() == [False] * len(surface) + [is_stray] * 30


def test_a_chain_of_small_pieces_stays_whole():
    rungs = [_rod(0.2, height) for height in np.arange(1.3, 2.5, 0.3)]
    assert not strays(np.concatenate([_dome(8000, 0), *rungs])).any()


@few
@given(seeds, rotations)
def test_a_veil_of_flying_pixels_behind_the_outline_is_stray(seed, turn):
    surface, rng = _dome(25_000, seed), np.random.default_rng(seed)
    turns, depths = rng.uniform(0, 2 * np.pi, 500), rng.uniform(0, 0.8, 500)
    veil = np.column_stack([np.cos(turns), np.sin(turns), -depths])
    found = strays(np.concatenate([surface, veil]) @ turn)
    assert not found[: len(surface)].any()
    assert found[len(surface) :][depths > 0.15].mean() > 0.9


@few
@given(seeds, rotations)
@pytest.mark.parametrize("count", [300, 1000, 2500])
@pytest.mark.parametrize("sparse", ["side", "floor"])
def test_a_sparse_surface_beside_a_dense_one_is_kept(sparse, count, seed, turn):
    floor = np.random.default_rng(seed).uniform(-3, 3, (count, 3)) * (1, 1, 0)
    rest = floor if sparse == "floor" else -_dome(count, seed + 1)
    assert not strays(np.concatenate([_dome(40_000, seed), rest]) @ turn).any()


@given(clouds())
def test_a_tiny_cloud_keeps_all_but_a_few_points_and_stays_finite(cloud):
    assert strays(cloud).sum() <= 3 + len(cloud) // 10
    assert np.isfinite(denoised(cloud)).all()


@few
@given(seeds, rotations, units, offsets)
@pytest.mark.parametrize("noise", [0.01, 0.025])
def test_a_dense_noisy_sheet_gets_thin_and_keeps_its_size(noise, seed, turn, unit, offset):
    dome = _dome(12_000, seed)
    noisy = dome + np.random.default_rng(seed).normal(0, noise, dome.shape)
    radii = np.linalg.norm(denoised(noisy @ turn * unit + offset) - offset, axis=1) / unit
    assert radii.std() < 0.55 * noise
    assert radii.mean() == pytest.approx(1, abs=noise / 2)


@few
@given(seeds)
@pytest.mark.parametrize("thickness", [0.02, 0.05, 1])
@pytest.mark.parametrize("count", [2000, 12_000])
def test_the_two_sides_of_a_clean_slab_are_not_taken_for_noise(count, thickness, seed):
    points = sampled(trimesh.creation.box((1.6, 1.2, thickness)), count, seed)
    assert_array_equal(denoised(points), points)


@few
@given(seeds)
def test_clean_ribs_are_not_taken_for_noise(seed):
    ribs = [
        trimesh.creation.box(bounds=((x, -1, 0), (x + 0.02, 1, 0.05)))
        for x in np.arange(-1, 1, 0.06)
    ]
    points = sampled(trimesh.util.concatenate(ribs), 10_000, seed)
    assert_array_equal(denoised(points), points)

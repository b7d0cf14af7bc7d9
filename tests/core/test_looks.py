"""What several looks settle on."""

import numpy as np
from hypothesis import given, settings

from pfnet_core.evaluation.scans import gaps
from pfnet_core.models.any_scan.looks import Looks
from tests.captures import ball
from tests.strategies import rotations, seeds


def looks_at(clouds):
    logits = np.zeros(np.shape(clouds)[:2])
    return Looks(np.array(clouds), logits, logits, logits[:, 0])


@settings(max_examples=3)
@given(seeds)
def test_looks_that_differ_in_depth_settle_on_one_sheet(seed):
    radii = np.linspace(0.6, 0.8, 8)
    looks = looks_at([radius * ball(1536, seed // 2 + n) for n, radius in enumerate(radii)])
    settled = np.linalg.norm(looks.settled, axis=1)
    assert abs(settled.mean() - radii.mean()) < 0.02
    assert settled.std() < radii.std() / 4


@settings(max_examples=3)
@given(seeds, rotations)
def test_both_sides_of_a_slab_that_they_agree_on_stay_apart(seed, rotation):
    sides = np.random.default_rng(seed).uniform(-0.4, 0.4, (8, 1536, 3))
    sides[..., 2] = 0.03 * np.sign(sides[..., 2])
    settled = looks_at(sides @ rotation).settled
    assert np.mean(np.abs(np.abs(settled @ rotation[2]) - 0.03) < 0.005) > 0.95
    assert gaps(sides[0] @ rotation, settled).max() < 0.03

"""Each measure against its definition, with all pairs of points."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from pfnet_core import PFNetError
from pfnet_core import evaluation as measures
from pfnet_core.datasets import Entry
from pfnet_core.evaluation.conventions import Convention
from pfnet_core.evaluation.matching import SHORTLIST, References
from pfnet_core.evaluation.pairs import Pair, corner_pair, score_pair, whole_output

ENTRY = Entry("a", "Chair", "test")


@given(st.integers(0, 2**32), st.integers(1, 40), st.integers(1, 40))
def test_the_measures_follow_their_definitions(seed, size, true_size):
    rng = np.random.default_rng(seed)
    output, truth = rng.random((size, 3)) / 30, rng.random((true_size, 3)) / 30
    pairs = cdist(output, truth)
    there, back = pairs.min(axis=1), pairs.min(axis=0)
    precision, recall = np.mean(there < 0.01), np.mean(back < 0.01)
    credits = [
        np.exp(-1000 * each.min(axis=1) ** 2)
        * (len(each) / len(each.T))
        / (each.argmin(axis=1) == each.argmin(axis=1)[:, None]).sum(axis=1)
        for each in (pairs, pairs.T)
    ]
    expected = {
        measures.chamfer_l1: (there.mean() + back.mean()) / 2,
        measures.chamfer_l2: np.mean(there**2) + np.mean(back**2),
        measures.f_score: 2 * precision * recall / (precision + recall or 1),
        measures.fidelity: np.mean(there**2),
        measures.density_aware_chamfer: 1 - (credits[0].mean() + credits[1].mean()) / 2,
    }
    for measure, value in expected.items():
        assert measure(output, truth) == pytest.approx(value)


@pytest.mark.parametrize("cloud", [np.empty((0, 3)), np.ones((3, 2)), [[np.nan, 0, 0]]])
def test_what_is_no_cloud_is_refused(cloud):
    with pytest.raises(PFNetError):
        measures.chamfer_l1(cloud, np.eye(3))


def test_the_shortlist_holds_the_best_match():
    rng = np.random.default_rng(0)
    sphere = rng.normal(size=(300, 3))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    output, *cars = sphere * rng.uniform(
        (0.3, 0.05, 0.05), (0.5, 0.15, 0.15), (3 * SHORTLIST, 1, 3)
    )
    least = min(measures.chamfer_l2(output, car) for car in cars)
    shortlist = References(cars).shortlist(output)
    assert len(shortlist) == SHORTLIST
    assert measures.minimal_matching_distance(output, shortlist) == pytest.approx(least, rel=1e-5)


def test_padding_is_skipped_by_pointrs_chamfer_distances_and_not_by_its_f_score():
    pair, padded = Pair(ENTRY, np.eye(3), np.eye(3), None), np.eye(4, 3)
    pointr = score_pair(pair, padded, Convention("CD-L1", in_unit_sphere=False, ignores_zeros=True))
    mvp = score_pair(pair, padded, Convention("CD-L2", 10_000, in_unit_sphere=False))
    assert (pointr["CD-L1"], pointr["F-score"]) == (0, pytest.approx(6 / 7))
    assert (mvp["CD-L1"], mvp["CD-L2"]) == (125, 2500)


@pytest.mark.parametrize(
    ("view", "corner", "gone"), [("simple-1", (1, 1, -1), 1024), ("hard-7", (-1, -1, -1), 3072)]
)
def test_a_corner_takes_its_nearest_points_and_the_farthest_of_the_rest_stay(
    samples, view, corner, gone
):
    pair = corner_pair(samples["sample-armchair"], view)
    reach, kept = (cdist(each, [corner]).ravel() for each in (pair.complete, pair.partial))
    assert kept[0] == kept.min() == np.sort(reach)[gone]
    assert len(pair.partial) == min(2048, 4096 - gone)
    assert cdist(pair.partial[:1], pair.partial).argmax() == 1


@pytest.mark.parametrize("count", [300, 4096])
def test_a_models_output_has_as_many_points_as_the_truth(samples, count):
    points = samples["sample-desk"].points
    output = whole_output(Pair(ENTRY, points[:500], points[:count], None), points[500:900])
    assert len(output) == count
    assert measures.fidelity(output, points) < 1e-3

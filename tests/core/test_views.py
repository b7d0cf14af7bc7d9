"""The measures of a completed scan, and the protocols that use them."""

import csv
import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from pfnet_core import NotAnObjectError, Pose
from pfnet_core.datasets import Entry
from pfnet_core.evaluation.export import board_as_text
from pfnet_core.evaluation.scans import ScanScore, calibration, chamfer_l1, gaps, score_scan
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.evaluation.suite import Key, Setting
from pfnet_core.evaluation.views import make_view, score_view
from tests.strategies import clouds, offsets, rotations, units

LINE = np.linspace(-1, 1, 21)[:, None] * (1, 0, 0)
ASIDE = np.array([0, 1, 0])
SEGMENTING = SimpleNamespace(segments=True)


def test_the_measures_by_hand():
    partial, new = LINE[:11], np.concatenate([LINE[:1], LINE[11:13] + 0.02 * ASIDE, [ASIDE]])
    score = score_scan(partial, new, LINE, confidence=[0.9, 0.8, 0.7, 0.76])
    assert score.input_chamfer == pytest.approx(50 * 5.5 / 21)
    assert (score.precision, score.recall) == (3 / 4, 2 / 10)
    assert score.f_score == pytest.approx(2 * 0.75 * 0.2 / 0.95)
    assert (score.banded, score.banded_near, score.percent_worse) == (2, 1, 0)
    assert score_scan(partial, [9 * ASIDE], LINE).percent_worse == 100


@given(clouds(20))
def test_the_missing_points_score_best_and_none_change_nothing(truth):
    partial, missing = truth[:10], truth[10:]
    best, idle = (score_scan(partial, new, truth) for new in (missing, missing[:0]))
    assert (best.chamfer, best.f_score) == (0, 1)
    assert (idle.chamfer, idle.f_score, idle.percent_worse) == (idle.input_chamfer, 0, 0)
    assert score_scan(truth, [], truth).f_score == 1


@given(clouds(40), rotations, units, offsets)
def test_the_measures_follow_the_clouds_units_and_not_their_place(truth, rotation, unit, offset):
    given = truth[:20], truth[10:] + 0.1 * np.sin(9 * truth[10:]), truth
    plain, moved = score_scan(*given), score_scan(*(unit * c @ rotation + offset for c in given))
    assert moved.chamfer == pytest.approx(unit * plain.chamfer, rel=1e-3)
    assert moved.f_score == pytest.approx(plain.f_score)


def test_a_dense_patch_does_not_outweigh_a_stray_point():
    stray = np.concatenate([LINE[1:], [5 * ASIDE]])
    crowded = np.concatenate([stray, np.repeat(LINE[5:6], 500, axis=0)])
    assert chamfer_l1(crowded, LINE) == pytest.approx(chamfer_l1(stray, LINE))


def test_both_protocols_have_one_fixed_view_which_hides_much(samples):
    shape = samples["sample-desk"]
    view, again, turned = (make_view(shape, name) for name in ("view", "view", "view-any-pose"))
    assert_array_equal(view.partial, again.partial)
    assert_allclose(turned.pose.apply(turned.partial), view.partial, atol=1e-9)
    assert not np.allclose(turned.complete, view.complete, atol=0.1)
    assert 0.2 < len(view.missing) / len(view.complete) < 0.9
    assert len(view.partial) + len(view.missing) == len(view.complete)
    assert 0 < np.median(gaps(view.partial, view.complete)) < 0.02
    other = make_view(replace(shape, entry=replace(shape.entry, id="other")), "view")
    assert len(other.partial) != len(view.partial)


@pytest.mark.parametrize(("tilt", "named", "found"), [(15, "Table", 100), (25, None, 0)])
def test_up_and_the_category_are_scored_where_they_are_not_told(
    samples, monkeypatch, tilt, named, found
):
    view = make_view(samples["sample-desk"], "view-any-pose")
    off = Rotation.from_euler("yx", (120, tilt), degrees=True).as_matrix()

    def complete(points, model, pose):
        assert pose is None
        pose = Pose(off @ view.pose.rotation)
        return SimpleNamespace(
            points=view.missing, confidence=None, pose=pose, predicted_category=named
        )

    monkeypatch.setattr("pfnet_core.evaluation.views.complete", complete)
    score = score_view(SEGMENTING, view)
    assert (score.percent_upright, score.category_accuracy, score.f_score) == (found, found, 1)


def test_a_refused_view_counts_as_nothing_added(samples, monkeypatch):
    def complete(points, model, pose):
        assert_array_equal(pose.rotation, np.eye(3))
        raise NotAnObjectError("It is a plane.")

    monkeypatch.setattr("pfnet_core.evaluation.views.complete", complete)
    view = make_view(samples["sample-desk"], "view")
    for each in (view, replace(view, partial=view.partial[:9])):
        score = score_view(SEGMENTING, each)
        assert score.chamfer == score.input_chamfer
        assert (score.f_score, score.percent_upright) == (0, None)


def test_the_mean_is_over_all_categories_and_calibration_over_all_points():
    chair, knife = ScanScore(4, 1, 1, 1, 1, 0, 10, 10), ScanScore(2, 3, 0, 0, 0, 100, 70, 30)
    names = "Chair", "Chair", "Chair", "Knife"
    keys = [Key(index, Entry("", name, "test")) for index, name in enumerate(names)]
    assert calibration([replace(chair, banded=0)]) is None
    board = Scoreboard(Setting("d", "test", "view"), keys, {"m": [chair, chair, chair, knife]})
    mean = json.loads(board_as_text(board, ".json"))["mean"]
    assert (mean["chamfer"], mean["percent_worse"], mean["calibration"]) == (2, 50, 60)
    *_, row = csv.DictReader(board_as_text(board, ".csv").splitlines())
    assert (row["shapes"], row["CD-L1 input"], row["calibration"]) == ("4", "3.00", "60.0")
    assert "% up" not in row
    assert "| mean | 4 | 3.00 | 2.00 |" in board_as_text(board, ".md")
    assert "mean & 4 & 3.00 & 2.00 &" in board_as_text(board, ".tex")

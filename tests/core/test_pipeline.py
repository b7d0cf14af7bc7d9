"""`pfnet_core.complete` and `pfnet complete`, with the bundled any-scan."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import (
    Cloud,
    Crop,
    PFNetError,
    Pose,
    complete,
    completed,
    load_model,
    load_orienter,
    read_cloud,
    surface_of,
    write_cloud,
)
from pfnet_core.cli.main import main
from pfnet_core.evaluation.scans import gaps
from pfnet_core.models.completion import MIN_CONFIDENCE
from pfnet_core.pipeline.report import about_strays, figure
from pfnet_core.taxonomy import UNLABELLED, find_category
from tests.captures import ball
from tests.strategies import TILT

SURVEY = np.array([500_000, 4_500_000, 100])


@pytest.fixture(scope="module")
def result(egg):
    return complete(egg[0])


def run(source, target, *options):
    return main(["complete", str(source), "-o", str(target), *options])


@pytest.mark.parametrize("count", [10, 80])
def test_strays_around_a_scan_leave_its_completion_as_it_was(egg, result, count):
    around = np.random.default_rng(0).uniform(-2, 2, (count, 3))
    around = around[gaps(around, egg[0]) > 0.5]
    beside = complete(np.concatenate([egg[0], around, np.zeros((20_000, 3))]))
    assert_allclose(beside.points, result.points)
    share = 100 * len(around) / (len(egg[0]) + len(around))
    assert about_strays(beside).startswith(f"{figure(share)}% of the points are strays")
    assert not about_strays(result)


def _dense_egg():
    sphere = ball(60_000)
    return (sphere * (0.75, 1, 0.75))[sphere @ (0.8, 0.3, 0.52) > 0.33] @ TILT.T


def test_a_few_new_points_still_shape_the_surface_of_a_dense_scan():
    cloud = Cloud(_dense_egg())
    repair = complete(cloud, count=512)
    assert gaps(repair.points, surface_of(completed(cloud, repair), repair).vertices).mean() < 0.1


def test_a_dense_noisy_scan_still_gets_its_hidden_side(egg):
    seen, rng = _dense_egg(), np.random.default_rng(0)
    new = complete(seen + rng.normal(0, 0.02, seen.shape)).points
    assert np.median(gaps(egg[1][gaps(egg[1], seen) > 0.2], new)) < 0.08


def test_a_one_sided_scan_gets_points_at_its_own_density(egg, result):
    partial, whole = egg
    assert len(result.points) == pytest.approx(len(whole) - len(partial), rel=0.3)
    assert list(result.levels) == ["coarse", "mid", "fine"]
    assert (result.category, result.parts, result.input_parts) == (None, None, None)


def test_unit_and_offset_change_nothing_else(egg, result):
    moved = complete(egg[0] * 1000 + SURVEY)
    assert gaps((moved.points - SURVEY) / 1000, result.points).mean() < 0.02
    assert_allclose(moved.pose.rotation, result.pose.rotation, atol=1e-3)


def test_repeated_points_add_no_density(egg, result):
    assert len(complete(np.tile(egg[0], (5, 1))).points) == len(result.points)


def test_a_threshold_keeps_the_surer_points_and_a_count_is_exact(egg):
    # A smooth egg's hidden side is exact, so that no point of it is better than another.
    egg = [each * (1 + 0.12 * np.sin(4 * each[:, :1] + 3 * each[:, 1:2])) for each in egg]
    result = complete(egg[0])
    assert result.confidence.shape == (len(result.points),)
    assert MIN_CONFIDENCE <= result.confidence.min() <= result.confidence.max() <= 1
    median = float(np.median(result.confidence))
    surer = complete(egg[0], min_confidence=median, count=300)
    assert len(surer.points) == 300
    assert surer.confidence.min() >= median
    assert gaps(surer.points, egg[1]).mean() < gaps(result.points, egg[1]).mean()


def test_a_scan_larger_than_the_sample_is_matched_and_labelled_whole(chair):
    dense = np.tile(chair.partial, (78, 1))
    dense += np.random.default_rng(0).normal(0, 0.003, dense.shape)
    small, large = (
        complete(points, chair.hole, pose=Pose(), category="Chair")
        for points in (dense[: len(dense) // 2], dense)
    )
    assert len(large.points) == pytest.approx(2 * len(small.points), rel=0.15)
    assert large.input_parts.shape == (78 * len(chair.partial),)
    assert np.isin(large.input_parts, find_category("Chair").parts).all()


def test_several_holes_are_filled_at_once_and_a_hint_picks_one(egg):
    whole = egg[1]
    rest, first = Crop(tuple(TILT[:, 0]), 700).split(whole)
    rest, second = Crop(tuple(-TILT[:, 0]), 700).split(rest)

    def filled(new):
        return [np.mean(gaps(hole, new) < 0.1) > 0.7 for hole in (first, second)]

    assert filled(complete(rest).points) == [True, True]
    assert filled(complete(rest, first.mean(axis=0)).points) == [True, False]


@pytest.mark.parametrize("model", ["any-scan", "attention-pyramid", "mirror"])
def test_a_complete_object_gets_nothing(egg, samples, model):
    for whole in (egg[1], samples["sample-dining-chair"].points @ TILT.T):
        assert complete(whole, model=model).points.shape == (0, 3)


def test_its_own_output_gets_nothing(egg, result):
    assert not len(complete(np.concatenate([egg[0], result.points])).points)


def test_a_hole_model_gets_the_orienters_pose_and_a_confidence(chair):
    result = complete(chair.partial @ TILT.T, TILT @ chair.hole, model="pfnet", count=None)
    assert_allclose(result.pose.rotation, load_orienter().orient(chair.partial @ TILT.T).rotation)
    assert result.confidence.shape == (512,)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": np.eye(63, 3)}, "at least 64 points"),
        ({"points": np.outer(np.arange(99), (1, 2, 3))}, "on a line"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"hole": (500, 0, 0)}, "far from all the points"),
        ({"count": 0}, "count must be"),
        ({"seed": -1}, "seed must be"),
        ({"pose": np.eye(3)}, "Expected a pfnet_core.Pose"),
        ({"model": "locator"}, "does not complete"),
    ],
)
def test_bad_input_is_named(egg, change, cause):
    with pytest.raises(PFNetError, match=cause):
        complete(**{"points": egg[0]} | change)


def test_any_scan_gives_a_family_to_each_point(chair):
    result = load_model("any-scan", "cpu").complete(chair.partial, chair.hole, pose=Pose())
    assert result.family("mid", 5) == {"coarse": [1], "mid": [5], "fine": list(range(30, 36))}


def test_the_command_needs_no_options_and_leaves_its_own_output_alone(egg, tmp_path, capsys):
    scan, whole, again = (tmp_path / f"{name}.ply" for name in ("scan", "whole", "again"))
    write_cloud(scan, Cloud(egg[0], {"confidence": np.full(len(egg[0]), 7.0)}))
    assert run(scan, whole) == 0
    assert "none of the 16" in capsys.readouterr().out
    saved = read_cloud(whole)
    assert_allclose(saved.points[saved.generated], complete(read_cloud(scan)).points, atol=1e-6)
    assert_array_equal(saved.fields["confidence"] == 1, ~saved.generated)
    assert_array_equal(saved.fields["source_confidence"][~saved.generated], 7)
    assert_array_equal(saved.fields["part"], UNLABELLED)
    assert run(whole, again, "--model", "pfnet") == 0
    assert "Nothing was added" in capsys.readouterr().out
    assert again.read_bytes() == whole.read_bytes()


def test_the_command_writes_a_complete_file_as_it_came_and_refuses_a_plane(egg, tmp_path, capsys):
    np.savetxt(source := tmp_path / "egg.xyz", egg[1], fmt="%.4f")
    assert run(source, target := tmp_path / "out.xyz") == 0
    assert "looks complete" in capsys.readouterr().out
    assert target.read_bytes() == source.read_bytes()
    np.savetxt(source, egg[1] * (1, 1, 0))
    assert run(source, target := tmp_path / "plane.ply") == 1
    assert "in a plane" in capsys.readouterr().err
    assert not target.exists()

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Cloud, Pose, read_cloud, write_cloud
from pfnet_core.cli import complete as command
from pfnet_core.geometry import Transform
from pfnet_core.models.any_scan.model import AnyScanModel
from pfnet_core.scans.edits import Accept, Select
from workbench.scene import rgb
from workbench.state import palette
from workbench.state.scan import jobs
from workbench.state.scan.layers import NEW, scan_scene
from workbench.state.scan.setup import Choices, ScanFile, Setup

FOUND = Pose.with_up("z")


@pytest.fixture
def oracle(monkeypatch, chair, model):
    """Stands in for any-scan's weights: it knows the chair's pose and missing points."""
    told = SimpleNamespace(intact=False, category="Chair", poses=[])
    missing = FOUND.undo(chair.missing)
    some = model.complete(FOUND.undo(chair.partial), missing.mean(axis=0), pose=FOUND)

    def propose(self, points, hole=None, *, category=None, pose=None, seed=0):
        told.poses.append(pose)
        result = replace(
            some,
            points=missing,
            confidence=np.linspace(0, 0.99, len(missing), dtype=np.float32),
            matching_count=len(points) // 2,
            pose=pose or FOUND,
            hole=hole,
            category=category or told.category,
            input_parts=None,
        )
        return result.taking(np.arange(0)) if told.intact and hole is None else result

    def orient(self, points, *, seed=0):
        told.poses.append(None)
        return FOUND

    monkeypatch.setattr(AnyScanModel, "propose", propose)
    monkeypatch.setattr(AnyScanModel, "orient", orient)
    return told


@pytest.fixture
def opened(tmp_path, chair):
    def opened(points=None, name="scan.ply"):
        points = FOUND.undo(chair.partial) if points is None else points
        write_cloud(tmp_path / name, Cloud(points))
        return jobs.open_scan(ScanFile(str(tmp_path / name)), ()).file

    return opened


def ask(file, setup=None, **choices):
    return jobs.complete(file, setup or Setup(), Choices(**choices), "cpu")


def saved(file, target, setup=None, **choices):
    jobs.save(file, setup or Setup(), Choices(**choices), "cpu", target, "all")
    return target


@pytest.mark.parametrize(
    ("copies", "choices", "options"),
    [
        (1, {}, ""),
        (45, {}, ""),
        (1, {"min_confidence": 0.6, "count": 100}, "--min-confidence 0.6 --points 100"),
        (1, {"model": "attention-pyramid"}, "--model attention-pyramid"),
    ],
)
def test_saving_writes_what_the_command_does(
    oracle, opened, chair, tmp_path, copies, choices, options
):
    points = FOUND.undo(chair.partial).repeat(copies, axis=0)
    file = opened(points + np.random.default_rng(0).normal(0, 0.002, points.shape))
    command.main([file.path, "-o", str(tmp_path / "a.ply"), "--device", "cpu", *options.split()])
    expected, accept = read_cloud(tmp_path / "a.ply"), ask(file, **choices).answer.accept
    assert expected.generated.sum() == accept.count
    for setup in (Setup(), Setup((accept,), hole=None)):
        written = read_cloud(saved(file, tmp_path / "b.ply", setup, **choices))
        assert_array_equal(written.points, expected.points)
        for name in ("generated", "confidence", "part"):
            assert_array_equal(written.fields[name], expected.fields[name])


def test_a_hole_model_locates_its_hole_in_the_found_pose(oracle, opened, chair):
    reply = ask(opened(), model="attention-pyramid")
    assert reply.found is FOUND
    assert np.linalg.norm(FOUND.apply(reply.answer.completion.hole) - chair.missing.mean(0)) < 0.2


def test_the_network_runs_once_a_change_and_the_pose_is_found_once(oracle, opened):
    file = opened()
    ask(file, count=50)
    oracle.poses.clear()
    sure, everything = (ask(file, min_confidence=each).answer for each in (0.5, 0))
    assert sure.completion.confidence.min() >= 0.5
    assert sure.accept.count < sure.proposed == everything.accept.count
    assert ask(file, min_confidence=1).answer.accept is None
    assert oracle.poses == []
    for x in (0.1, 0.2):
        ask(file, Setup(hole=(x, 0, 0)))
    assert oracle.poses == [FOUND, FOUND]


def test_new_points_are_coloured_by_confidence_and_drawn_as_densely_as_the_scan(
    oracle, opened, chair
):
    file = opened(FOUND.undo(chair.partial).repeat(80, axis=0))
    digest, answer = jobs.digest(file, ()), ask(file, min_confidence=0).answer
    new = scan_scene(digest, Transform(digest.frame), Choices(), answer, rgb("#808080"))[NEW]
    assert_allclose(new.colours, palette.confidence_colours(answer.completion.confidence))
    assert (answer.accept.count, len(new.centres)) == (61_440, 30_000)


def test_a_complete_object_is_saved_as_it_came(oracle, opened, tmp_path):
    oracle.intact, file = True, opened(name="scan.xyz")
    with (tmp_path / "scan.xyz").open("a") as text:
        text.write("\n\n")
    file = jobs.open_scan(file, ()).file
    assert "looks complete" in ask(file).remark
    assert saved(file, tmp_path / "a.xyz").read_bytes() == (tmp_path / "scan.xyz").read_bytes()
    assert read_cloud(saved(file, tmp_path / "a.ply")).fields == {}


def test_its_own_output_gets_nothing_unless_a_hole_is_marked(oracle, opened, tmp_path):
    file = opened()
    assert "completed before" in ask(file, Setup((ask(file).answer.accept,))).remark
    assert ask(file, Setup((ask(file, Setup(hole=(0, 0, 0))).answer.accept,))).answer.accept
    again = jobs.open_scan(ScanFile(str(saved(file, tmp_path / "done.ply"))), ()).file
    assert "completed before" in ask(again).remark
    assert ask(again, Setup(hole=(0, 0, 0))).answer.accept


def test_two_objects_are_refused_until_cropped_to_one(oracle, opened, chair):
    one = FOUND.undo(chair.partial)
    file = opened(np.concatenate([one, one + np.array([20, 0, 0])]))
    assert ask(file).answer is None
    assert "no single object" in ask(file).remark
    box = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    crop = Select(box, (0, 0, -5), ((1, 0, 0), (0, 1, 0), (0, 0, 1)), keep=True)
    assert ask(file, Setup((crop,))).answer.accept


def test_points_that_were_never_judged_get_no_confidence(oracle, opened, chair, tmp_path):
    file, old = opened(), Accept(tuple(map(tuple, chair.missing[:20])), 20)
    alone = read_cloud(saved(file, tmp_path / "a.ply", Setup((old,), hole=None)))
    assert "confidence" not in alone.fields
    mixed = read_cloud(saved(file, tmp_path / "a.ply", Setup((old,)))).fields["confidence"]
    assert (set(mixed[:1536]), set(mixed[1536:1556])) == ({1}, {0})
    assert mixed[1556:].min() > 0

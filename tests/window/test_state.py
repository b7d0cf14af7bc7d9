from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pfnet_core.datasets import Entry
from pfnet_core.models.any_scan.model import AnyScanModel
from workbench.scene import rgb
from workbench.state import palette
from workbench.state.appearance import Appearance, Colouring
from workbench.state.compare.jobs import errors_from
from workbench.state.compare.panes import pane_caption, pane_errors, pane_scene
from workbench.state.completing import complete
from workbench.state.cut import Cut
from workbench.state.history import History
from workbench.state.layers import build_scene
from workbench.state.library import Filter
from workbench.state.outcome import ModelChoice, Request
from workbench.state.parts import describe_point, summarise_parts

GHOST = rgb("#808080")


@pytest.fixture(scope="module")
def outcome(samples):
    shape = samples["sample-airliner"].drawn()
    return complete(Request(shape, Cut((0, 0, 1)), ModelChoice("pfnet", "cpu"), wants_parts=True))


@pytest.fixture
def look(qapp, outcome):
    look = Appearance()
    look.declare_layers(outcome)
    return look


@pytest.fixture
def scene(outcome, look):
    return lambda: build_scene(outcome, look, GHOST)


def test_a_gesture_is_one_step_and_a_new_step_ends_redo():
    history = History(0)
    for history.current in (1, 2, 3):
        assert not history.can_undo
    history.commit()
    history.undo()
    assert (history.current, history.can_undo, history.can_redo) == (0, False, True)
    history.redo()
    assert history.current == 3
    history.undo()
    history.current = 7
    history.commit()
    assert not history.can_redo


def test_filters_combine():
    entries = [
        Entry("a1", "Chair", "test"),
        Entry("b1", "Chair", "train"),
        Entry("1", "Mug", "val"),
    ]
    assert Filter().select(entries) == [0, 1, 2]
    assert Filter(category="Chair", split="train").select(entries) == [1]
    assert Filter(search=" CHAIR  a1 ").select(entries) == [0]
    assert Filter(search=".*").select(entries) == []


def test_the_hole_is_the_removed_points_centroid(outcome):
    assert_allclose(outcome.completion.hole, outcome.layers["removed"].points.mean(axis=0))


def test_children_grow_out_of_their_parents(outcome, look, scene):
    levels = outcome.completion.levels
    look.growth = 1.5
    halfway = (np.repeat(levels["coarse"], 2, axis=0) + levels["mid"]) / 2
    assert_allclose(scene()["coarse"].centres, levels["coarse"])
    assert_allclose(scene()["mid"].centres, halfway)
    assert not scene()["fine"].radii.any()


def test_stepping_shows_the_levels_so_far(look, scene):
    look.go_to_stage(1)
    assert list(scene()) == ["input", "coarse"]
    look.go_to_stage(9)
    assert list(scene()) == ["input", "coarse", "mid", "fine"]


def test_a_selected_points_family_shows_even_from_hidden_levels(look, scene):
    look.restyle("coarse", visible=False)
    look.select(("mid", 5))
    assert np.flatnonzero(scene()["coarse"].radii).tolist() == [2]
    in_colour = (scene()["fine"].colours != GHOST).any(axis=1)
    assert np.flatnonzero(in_colour).tolist() == [20, 21, 22, 23]


def test_errors_are_painted_both_ways(outcome, look, scene):
    distances = outcome.layers["fine"].distances
    look.set_colouring(Colouring.ACCURACY)
    assert_allclose(scene()["fine"].colours, palette.error_colours(distances.to_truth))
    look.set_colouring(Colouring.COMPLETENESS)
    assert_allclose(scene()["removed"].colours, palette.error_colours(distances.from_truth))
    assert (scene()["fine"].colours == GHOST).all()
    look.set_colouring(Colouring.LAYER)
    assert "removed" not in scene()
    look.restyle("removed", visible=True)
    look.set_colouring(Colouring.COMPLETENESS)
    look.set_colouring(Colouring.LAYER)
    assert "removed" in scene()


def test_another_model_labels_the_output_of_one_that_does_not_segment(outcome, look, scene):
    assert outcome.labelled_by == "attention-pyramid"
    body, wing, *_ = summarise_parts(outcome)
    assert min(body.input_iou, wing.generated_iou) > 0.6
    look.set_colouring(Colouring.WRONG_PART)
    given = outcome.layers["input"]
    wrong = (scene()["input"].colours != GHOST).any(axis=1)
    assert (wrong == (given.predicted_parts != given.true_parts)).all()
    assert "but truly" in describe_point(given, wrong.argmax())
    assert describe_point(given, wrong.argmin()) in ("body", "wing", "tail", "engine")


def test_any_scan_is_measured_by_its_points_in_the_shape_as_it_stands(outcome):
    result = complete(replace(outcome.request, model=ModelChoice("any-scan", "cpu")))
    assert_allclose(result.completion.pose.rotation, np.eye(3))
    assert result.result.points is result.completion.points
    assert pane_errors(result, None) == result.layers["result"].distances.errors


def test_an_empty_result_of_no_category_can_be_shown_in_every_way(outcome, look, monkeypatch):
    def nothing(*args, **options):
        unnamed = {"category": None, "parts": None, "input_parts": None, "level_parts": {}}
        return replace(propose(*args, **options), **unnamed).taking(np.arange(0))

    propose = AnyScanModel.propose
    monkeypatch.setattr(AnyScanModel, "propose", nothing)
    blind = replace(outcome.request.cut, blind=True)
    empty = complete(replace(outcome.request, cut=blind, model=ModelChoice("any-scan", "cpu")))
    assert summarise_parts(empty) == []
    assert pane_caption(empty, None, timed=False).startswith("nothing added: acc. 0.00")
    assert errors_from(empty.request, [(0, 0, 1)]) == [pane_errors(empty, None).total]
    look.declare_layers(empty)
    look.growth = 0.5
    for colouring in Colouring:
        look.set_colouring(colouring)
        assert np.isfinite(build_scene(empty, look, GHOST)["coarse"].centres).all()
        assert not len(pane_scene(empty, None, colouring, GHOST)["result"].centres)


def test_a_result_replaces_the_levels_once_they_have_grown(outcome, look):
    whole = complete(replace(outcome.request, model=ModelChoice("grjointnet", "cpu")))
    look.declare_layers(whole)
    assert list(build_scene(whole, look, GHOST)) == ["input", "result"]
    look.growth = 1.5
    assert list(build_scene(whole, look, GHOST)) == ["input", "sparse", "dense"]
    look.go_to_stage(1)
    assert list(build_scene(whole, look, GHOST)) == ["sparse"]
    look.declare_layers(outcome)
    assert list(build_scene(outcome, look, GHOST)) == ["input", "coarse", "mid", "fine"]

import json
import multiprocessing
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from pfnet_core import Cloud, read_cloud, write_cloud
from pfnet_core.cli.main import main
from pfnet_core.evaluation.export import board_as_text
from pfnet_core.models.hole_model import HoleModel
from pfnet_core.models.registry import find_model
from tests.captures import ball, tabletop
from tests.window.stubs import BACK, FOUND, LEG, SEAT, ScanBall
from workbench import files
from workbench.scene import rgb
from workbench.state import palette
from workbench.state.comparison import DIRECTIONS
from workbench.state.drawing import Pane
from workbench.tabs.help import Manual
from workbench.tabs.overlays import Overlay
from workbench.theme import DARK, LIGHT

COARSE, MID, FINE = palette.LEVELS
EMPTY_CORNER = QPoint(40, 200)
CHECK_BOX = QPoint(8, 8)
SURVEY = np.array([500_000, 4_500_000, 100])


def child(name):
    return next(each for each in multiprocessing.active_children() if each.name == name)


def test_a_click_moves_the_cut_and_undo_moves_it_back(launch):
    user = launch()
    assert user.library.shows_samples
    assert user.tab.browser.card.isVisible()
    first = user.pixels_in(FINE)
    assert len(first) > 1000

    cloud = user.session.sample.points
    top = user.pixel_of(cloud[cloud[:, 1].argmax()])
    user.click(user.view, top)
    second = user.pixels_in(FINE)
    assert np.linalg.norm(first.mean(axis=0) - top.toTuple()) > 250
    assert np.linalg.norm(second.mean(axis=0) - top.toTuple()) < 150
    near_click = np.linalg.norm(user.pixels_in(palette.INPUT) - top.toTuple(), axis=1) < 50
    assert near_click.sum() < 100  # the handle's dot is blue too
    score = user.session.layers["fine"].scores["missing"]
    assert user.tab.score_panel.cells[3][3].text() == f"{score.chamfer:.2f}"
    assert user.tab.model_panel.timing.text().endswith("ms on cpu")

    user.press("ctrl+z")
    assert np.array_equal(user.pixels_in(FINE), first)
    user.press("ctrl+shift+z")
    assert np.array_equal(user.pixels_in(FINE), second)


def test_the_guesses_are_stepped_through_where_the_model_has_several(launch):
    user = launch()
    guess = user.tab.model_panel.guess
    assert not guess.isEnabled()
    user.press("d")
    likeliest = user.session.result.completion.points
    assert guess.text() == "Likeliest"

    user.press("shift+r")
    assert guess.text() == "Seed 1"
    assert not np.allclose(user.session.result.completion.points.mean(0), likeliest.mean(0))
    user.click(guess, guess.rect().bottomRight() - QPoint(6, 5))
    assert guess.text() == "Likeliest"
    assert_array_equal(user.session.result.completion.points, likeliest)

    assert guess.hasFocus()
    user.press("shift+r")
    assert guess.text() == "Seed 1"
    user.press("n")
    assert guess.text() == "Likeliest"


def test_colours_come_and_go_with_their_toggles(launch):
    user = launch()
    for name, key, colour in (("coarse", "3", COARSE), ("mid", "4", MID), ("fine", "5", FINE)):
        shown = len(user.pixels_in(colour))
        user.click(user.tab.layer_panel.rows[name].toggle, CHECK_BOX)
        assert len(user.pixels_in(colour)) < shown / 20
        user.press(key)
        assert len(user.pixels_in(colour)) == shown > 200
    assert user.tab.layer_panel.rows["scale 2"].count.text() == "64"

    user.click(user.tab.level_bar.stages.button(1))
    assert len(user.pixels_in(FINE)) == 0 < len(user.pixels_in(COARSE))
    user.press("bracketleft", "ctrl+2")
    before = len(user.pixels_in(FINE))
    assert before > 200
    user.click(user.view, user.pixel_of(user.session.layers["coarse"].points[0]))
    assert user.session.look.selected
    assert 0 < len(user.pixels_in(FINE)) < before / 5
    user.press("Escape", "s")
    assert len(user.pixels_in(palette.INPUT)) < 100
    assert len(user.pixels_in(palette.ERROR_STOPS[-1])) > 50

    user.press("m")
    missing = user.session.layers["missing"].points
    user.hover(user.pixel_of(missing[user.view.camera.project(missing)[1].argmin()]))
    _, name, row = user.view.hovered
    assert (name, user.view.hover_text) == (
        "missing", user.session.layers["fine"].uncovered.describe(row),
    )  # fmt: skip

    for theme in (LIGHT, DARK):
        user.press("t")
        assert np.allclose(user.screen()[200, 5], rgb(theme.view))


def test_cuts_and_sensors_follow_their_handles_live(launch):
    user = launch()
    session, tools = user.session, user.view.tools
    first, centres = session.document, []
    user.drag(
        tools.rings()[0].pixel,
        user.pixel_of((0, -0.9, 0)),
        user.pixel_of((0, 0.9, 0)),
        on_the_way=lambda: centres.append(user.pixels_in(FINE).mean(axis=0)),
    )
    assert centres[0][1] - centres[1][1] > 60
    user.press("ctrl+z")
    assert session.document == first

    before, marker = user.pixels_in(FINE).mean(axis=0), user.pixel_of(tools.marker)
    user.drag(marker, marker + QPointF(0, -120))
    assert user.pixels_in(FINE).mean(axis=0)[1] < before[1] - 60

    user.press("ctrl+5", "equal")
    assert session.document.cuts[0].position == (-1, 1, 0)
    assert user.tab.layer_panel.rows["missing"].count.text() == "614"

    def depth(name):
        return user.view.camera.project(session.layers[name].points)[1].mean()

    user.press("c")
    assert depth("missing") < depth("input")
    user.press("d")
    assert depth("missing") > depth("input")
    ring, seen = tools.rings()[0].pixel, []
    path = ring + QPointF(-150, 0), ring + QPointF(150, 0)
    user.drag(ring, *path, on_the_way=lambda: seen.append(session.result.request.document.sensor))
    assert seen[0] != seen[1] == session.document.sensor


def test_the_mouse_and_the_keys_move_the_camera(launch):
    user = launch()
    user.press("f")
    document, first = user.session.document, user.pixels_in(FINE)
    user.drag(EMPTY_CORNER, EMPTY_CORNER + QPoint(60, 0), button=3)
    assert user.pixels_in(FINE).mean(axis=0) - first.mean(axis=0) == pytest.approx((60, 0), abs=12)
    user.click(user.view, button=4)
    assert user.pixels_in(FINE).std(axis=0) == pytest.approx(1.15 * first.std(axis=0), rel=0.04)
    user.press("f")
    assert np.array_equal(user.pixels_in(FINE), first)
    user.drag(EMPTY_CORNER, EMPTY_CORNER + QPoint(-30, 0), EMPTY_CORNER + QPoint(300, 0))
    assert np.linalg.norm(user.pixels_in(FINE).mean(axis=0) - first.mean(axis=0)) > 30
    assert user.session.document == document

    user.press("shift+o", "alt+3")
    assert (user.pixel_of((0.3, -1, 0.2)) - user.pixel_of((0.3, 1, 0.2))).manhattanLength() < 0.01
    user.session.change(hint=(0, 0, 1.8))
    user.settle()
    user.press("f")
    new = user.session.layers["fine"].points
    assert all(user.view.rect().contains(user.pixel_of(each).toPoint()) for each in new)


def test_a_data_set_is_browsed_and_remembered(launch, small_shapenet):
    user = launch(str(small_shapenet))
    assert user.tab.browser.count.text() == "20 shapes"
    assert not user.tab.browser.card.isVisible()

    def shape():
        return user.session.document.source

    user.click(user.tab.browser.search)
    user.type("mug")
    user.press("Escape", "n")
    assert shape().category == "Mug"
    user.press("ctrl+f")
    user.type("lamp")
    for key, name in (("Return", "desk"), ("n", "pendant"), ("p", "desk")):
        user.press(key)
        assert shape().id == f"sample-{name}-lamp"
    user.press("r")
    assert shape().id != "sample-desk-lamp"
    user.click(user.tab.browser.grid, QPoint(40, 40))
    assert shape().id == "sample-desk-lamp"
    user.window.close()

    user = launch()
    assert (user.library.dataset.name, shape().id) == ("ShapeNet-Part", "sample-desk-lamp")


def test_parts_are_coloured_named_isolated_and_removed(launch):
    user = launch(model="pfnet")
    legend, points = user.view.legend, user.session.sample.points
    assert not legend.isVisible()
    user.press("e")
    assert "Parts by attention-pyramid" in legend.caption.text()
    assert [row[0].text() for row in legend.rows[:4]] == ["back", "seat", "leg", "arm"]
    assert all(len(user.pixels_in(palette.part_colour(part))) > 1000 for part in (BACK, SEAT, LEG))

    user.hover(user.pixel_of(points[points[:, 1].argmax()]))
    assert user.view.hover_text == "back"
    user.click(legend.rows[2][0])
    assert len(user.pixels_in(palette.part_colour(SEAT))) < 200  # its swatch
    assert len(user.pixels_in(palette.part_colour(LEG))) > 1000

    assert not legend.rows[3][-1].isEnabled()  # this chair has no arms
    user.click(legend.rows[2][-1])
    assert LEG not in user.session.layers["input"].values("true part")
    user.press("ctrl+z", "w")
    given = user.session.layers["input"]
    assert LEG in given.values("true part")
    wrong = given.points[given.values("predicted part") != given.values("true part")]
    user.session.show(isolated_part=None)
    user.hover(user.pixel_of(wrong[user.view.camera.project(wrong)[1].argmin()]))
    assert "but truly" in user.view.hover_text
    user.press("F7")
    assert [row[0].text() for row in legend.rows if row[0].isVisible()][-1] == "arm"
    assert legend.y() >= max(pane.bottom() for pane in user.view.panes())


def test_the_grids_stand_side_by_side_and_thin_with_the_threshold(launch):
    user = launch(model="grjointnet")
    stages = [button.text() for button in user.tab.level_bar.stages.buttons()]
    assert stages == ["Input", "Sparse", "Dense", "Result"]
    user.press("v")
    first, second = user.view.panes()
    new = user.pixels_in(FINE)
    assert len(new) > 200
    assert all(second.contains(*pixel) for pixel in new.tolist())
    assert any(first.contains(*pixel) for pixel in user.pixels_in(palette.INPUT).tolist())
    slider = user.tab.level_bar.threshold
    user.click(slider, QPoint(slider.width() - 4, slider.height() // 2))
    assert len(user.pixels_in(FINE)) < 0.7 * len(new)
    user.hover(QPointF(*np.median(user.pixels_in(palette.INPUT)[:50], axis=0)))
    assert user.view.hovered is None  # a grid's vertex is no row of the input


def test_candidates_have_labels_apart_and_a_click_chooses_one(launch, monkeypatch):
    def tag(overlay, *args):
        draw_tag(overlay, *args)
        plates[:] = overlay._plates

    user, plates, draw_tag = launch(), [], Overlay.tag
    monkeypatch.setattr(Overlay, "tag", tag)
    panel = user.tab.model_panel
    places = panel.categories.geometry(), user.tab.spoil_panel.geometry()
    user.press("h", "alt+1")
    user.view.set_camera(user.view.camera.zoomed(0.2))
    user.settle()
    assert user.view.tools.marker is None
    assert not plates[0].intersects(plates[1])
    assert "Unsure" in panel.remark.text()
    assert (panel.categories.geometry(), user.tab.spoil_panel.geometry()) == places
    second = user.view.tools.candidates[1].position
    user.click(user.view, user.pixel_of(second))
    assert user.session.result.completion.hole == second
    user.session.choose(count=1)
    user.settle()
    assert panel.remark.text().startswith("1 new point.")


def test_it_teaches(launch, settings, tmp_path):
    settings.remove("help/toured")
    HoleModel("pfnet", find_model("pfnet").build()).save(weights := tmp_path / "new.safetensors")
    user = launch(model=str(weights))
    assert user.window.tour.text.text().startswith("1 of 4")
    user.click(user.window.tour.next)
    assert user.window.tour.text.text().startswith("2 of 4")

    user.press("F6")
    stages = {each.text().split("\n")[0]: each for each in user.tab.architecture.buttons.buttons()}
    assert "128 × 3" in stages["Mid"].text()
    user.click(stages["Scale 3"])
    assert list(user.view.scenes[0]) == ["input", "scale 3"]
    user.click(stages["Coarse"])
    assert list(user.view.scenes[0]) == ["input", "coarse"]
    user.press("i")
    user.click(user.view, user.pixel_of(user.session.layers["coarse"].points[0]))
    assert user.view.pictures[0].legend.title.endswith("critical points")

    user.press("F1")
    manual = user.window.findChild(Manual)
    manual.page.anchorClicked.emit(QUrl("scans.md#saving"))
    assert manual.page.toPlainText().startswith("Your own scans")
    assert manual.page.verticalScrollBar().value() > 0
    heading = manual.page.document().find(
        "pfnet complete", manual.page.toPlainText().rfind("\npfnet complete\n")
    )
    assert heading.blockFormat().headingLevel() == 2
    assert not heading.charFormat().fontFixedPitch()


def test_a_listed_hole_is_turned_to_and_claims_no_fill_while_another_is_marked(
    told, launch, tmp_path
):
    told.intact = True
    points = np.random.default_rng(0).normal(size=(6000, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    centres = np.array([(0, -0.6, -0.8), (1, 0, 0)])
    intact = (np.linalg.norm(points[:, None] - centres, axis=2) > (0.4, 0.3)).all(axis=1)
    write_cloud(tmp_path / "ball.ply", Cloud(points[intact]))
    user = launch(tmp_path / "ball.ply")
    session, panel = user.session, user.tab.surface_panel
    first = user.view.camera.yaw, user.view.camera.pitch
    user.tab.pages.setCurrentIndex(3)
    for row, centre in enumerate(centres):
        user.click(
            panel.holes.viewport(), panel.holes.visualItemRect(panel.holes.item(row)).center()
        )
        assert_allclose(session.transform.pose.undo(-user.view.camera.axes[2]), centre, atol=0.1)
    assert "rims" in user.view.scenes[0]
    assert panel.holes.item(0).text().endswith("from its surroundings")

    session.change(hint=(0.95, 0.1, 0))
    user.settle()
    assert panel.holes.item(0).text().endswith("wide")
    assert session.result.hole_radius == pytest.approx(0.3, rel=0.15)
    session.test_at((0, 1, 0))
    assert "Ctrl+0" in panel.about_floor.text()
    user.library.open("samples")
    user.settle()
    assert user.tab.browser.isVisible()
    user.window.files.open(str(tmp_path / "ball.ply"))
    assert (user.view.camera.yaw, user.view.camera.pitch) != first
    user.settle()
    assert (user.view.camera.yaw, user.view.camera.pitch) == first


@pytest.mark.parametrize("side", [-1, 1])
def test_a_one_sided_scan_opens_facing_its_measured_side(launch, monkeypatch, tmp_path, side):
    def with_a_back(self, points, *arguments, propose=ScanBall.propose, **options):
        result = propose(self, points, *arguments, **options)
        return replace(result, points=result.points - (side, 0, 0))

    monkeypatch.setattr(ScanBall, "propose", with_a_back)
    points = ball(3000)
    write_cloud(tmp_path / "half.ply", Cloud(points[side * points[:, 0] > 0.1]))
    user = launch(tmp_path / "half.ply")
    assert user.view.direction_of((side, 0, 0)) @ user.view.camera.axes[2] < -0.3


def test_a_scan_is_posed_cleaned_completed_and_reopened(launch, chair, tmp_path, monkeypatch):
    noise = np.random.default_rng(0).normal(0, 0.004, (15_360, 3))
    points = FOUND.undo([*chair.partial.repeat(10, axis=0) + noise, [40, 0, 0]]) + SURVEY
    write_cloud(tmp_path / "scan.ply", Cloud(points))
    user = launch(tmp_path / "scan.ply")
    session = user.session
    assert (session.model, user.tab.pages.currentIndex()) == ("any-scan", 1)
    assert len(user.pixels_in(palette.INPUT)) > 10_000  # the outlier has not shrunk it to a dot
    user.tab.prepare_panel.angle.setValue(180)
    user.press("shift+x")
    assert_allclose(
        session.transform.pose.rotation, np.diag([1, -1, -1]) @ FOUND.rotation, atol=1e-9
    )
    user.press("u")
    assert_array_equal(session.transform.pose.rotation, FOUND.rotation)

    user.click(user.view)
    marker = user.pixel_of(session.document.hint)
    user.drag(marker, marker + QPointF(12, 0))
    assert (
        user.pixel_of(session.result.completion.hole) - marker - QPointF(12, 0)
    ).manhattanLength() < 3

    user.press("shift+o", "b")
    user.drag(QPointF(5, 5), QPointF(user.view.width() - 5, user.view.height() * 0.3))
    assert len(user.pixels_in(palette.SELECTED)) > 500
    user.press("Delete")
    assert len(session.sample.points) < 15_000
    assert user.pixels_in(palette.INPUT)[:, 1].min() > user.view.height() * 0.28
    user.press("ctrl+z")
    user.press("o")
    measured, added = len(session.sample.points), session.result.count
    assert measured == 15_360
    user.press("shift+a")
    assert (len(session.layers["accepted"].points), session.result.completion) == (added, None)
    user.press("shift+t")
    user.click(user.view, user.pixel_of(points[0]))
    assert user.tab.score_panel.cells[4][0].text() == "Result"

    monkeypatch.setattr(files, "confirm_discarding", lambda *_: False)
    assert not user.window.close()
    session.save(tmp_path / "done.ply")
    user.window.files.save_scene(tmp_path / "scene.json")
    user.settle()
    saved = read_cloud(tmp_path / "done.ply")
    assert_array_equal(saved.points[~saved.generated], points[:-1])
    assert saved.generated.sum() == added
    assert user.window.close()

    again = launch(tmp_path / "scene.json")
    assert again.session.document == session.document
    assert again.view.camera.orthographic
    assert_array_equal(again.session.sample.points, session.sample.points)


def test_edits_can_be_saved_on_the_way_out_and_the_folder_is_remembered(
    launch, tmp_path, monkeypatch
):
    np.savetxt(tmp_path / "a.xyz", [*ball(600), (9, 9, 9)])
    np.savetxt(tmp_path / "b.xyz", [*ball(500), (9, 9, 9)])
    (done := tmp_path / "done").mkdir()
    offered = []

    def choose_the_other_folder(dialog):
        offered.append(Path(dialog.selectedFiles()[0]))
        dialog.selectedFiles = lambda: [str(done / offered[-1].name)]
        return True

    monkeypatch.setattr(QFileDialog, "exec", choose_the_other_folder)
    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.standardButton(box.defaultButton()))
    user = launch(tmp_path / "a.xyz")
    user.press("o")
    user.window.files.open(str(tmp_path / "b.xyz"))
    user.settle()
    assert (~read_cloud(done / "a-completed.xyz").generated).sum() == 600
    assert user.session.document.name == "b.xyz"
    user.press("o")
    assert not user.window.close()
    user.wait_until(user.window.isHidden)
    assert offered == [tmp_path / "a-completed.xyz", done / "b-completed.xyz"]
    assert offered[1].exists()


def test_answering_about_columns_asks_before_it_drops_edits(launch, tmp_path, monkeypatch):
    np.savetxt(tmp_path / "a.xyz", [*ball(600), (9, 9, 9)])
    table = np.insert(ball(500), 0, 0, axis=1)
    np.savetxt(tmp_path / "b.csv", table, delimiter=",", header="a,b,c,d", comments="")
    user = launch(tmp_path / "a.xyz")
    user.window.files.open(str(tmp_path / "b.csv"))
    user.settle()
    user.view.setFocus()
    user.press("o")
    user.window.explore.columns.setText("b c d")
    buttons = QMessageBox.StandardButton
    for answer, name in ((buttons.Cancel, "a.xyz"), (buttons.Discard, "b.csv")):
        monkeypatch.setattr(QMessageBox, "exec", lambda box, answer=answer: answer)
        user.window.explore.columns.returnPressed.emit()
        user.settle()
        assert user.session.document.name == name


def test_without_a_floor_the_category_is_named_and_no_search_is_made_up(launch, tmp_path):
    np.savetxt(tmp_path / "a.xyz", ball(600))
    user = launch(tmp_path / "a.xyz")
    explore = user.window.explore
    assert "Predicted category: Chair." in explore.model_panel.remark.text()
    assert explore.surface_panel.about_floor.text() == "No floor was found."
    explore.surface_panel.finds_floor.click()
    user.settle()
    assert not explore.surface_panel.about_floor.text()


def test_a_chosen_object_fills_the_view(launch, tmp_path):
    np.savetxt(tmp_path / "table.xyz", tabletop()[0])
    user = launch(tmp_path / "table.xyz")
    both = user.view.camera.distance
    user.session.choose(subject=2)
    user.settle()
    assert user.view.camera.distance < both / 2
    assert_allclose(user.session.transform.restore(user.view.camera.target), (2, 0, 0.5), atol=0.3)


def test_a_dropped_table_is_asked_about_opens_and_is_recent(launch, chair, tmp_path):
    table, file = np.column_stack([np.zeros(1536), chair.partial]), tmp_path / "table.csv"
    np.savetxt(file, table, delimiter=",", header="a,b,c,d", comments="")
    user, data = launch(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(file)])
    drag = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window, kind(QPointF(600, 300), *drag))
    user.settle()
    assert "which columns" in user.window.banner.message.text()
    user.type("b c d")
    user.press("Return")
    assert_array_equal(user.session.sample.points, chair.partial)
    assert not user.window.banner.isVisible()
    assert [each.text() for each in user.window.files.opening[1].menu().actions()] == [str(file)]
    user.press("F7")
    titles = [each.title for each in user.view.pictures]
    assert titles == ["input", "any-scan", "attention-pyramid", "truth"]
    scale = user.pixels_in(palette.CONFIDENCE_STOPS[0])
    below = scale[:, 1] > max(pane.bottom() for pane in user.view.panes())
    assert below.sum() > 20  # the legend covers no pane


def test_panes_share_a_crop_that_the_globe_can_set_and_a_scene_keeps(launch, tmp_path):
    user = launch()
    user.press("F7")
    comparison, viewpoints = user.workspace.comparison, user.workspace.viewpoints
    for colour, expected in ((FINE, [0, 1, 1, 1, 1, 0]), (palette.MISSING, [0, 0, 0, 0, 0, 1])):
        pixels = user.pixels_in(colour).tolist()
        assert [
            any(pane.contains(*each) for each in pixels) for pane in user.view.panes()
        ] == expected

    user.press("ctrl+g", "ctrl+2", "F5")
    assert user.tab.model_panel.timing.text().endswith("ms on cpu")
    assert len(viewpoints.errors) == len(DIRECTIONS)
    user.press("F7", "ctrl+minus", "ctrl+minus", "ctrl+minus")
    user.click(user.tab.globe_panel.globe, QPoint(66, 66))
    position = np.array(user.session.document.cuts[0].position)
    assert position @ -user.view.camera.axes[2] > 1
    assert {each.request.document for each in comparison.results.values()} == {
        user.session.document
    }
    error = comparison.results["attention-pyramid"].answer.scores["missing"].chamfer
    assert viewpoints.errors[(DIRECTIONS @ position).argmax()] == pytest.approx(error, rel=1e-3)

    panes = comparison.panes
    comparison.set_panes(Pane(level="input"), Pane(str(tmp_path / "no-weights")))
    user.settle()
    for scene in user.view.scenes:  # with no model's answer, they still follow the crop
        assert_allclose(scene["input"].centres, user.session.layers["input"].points)
    comparison.set_panes(*panes)
    user.settle()

    user.press("shift+v", "s", "n")
    assert [pane.level for pane in comparison.panes] == ["coarse", "mid", "fine"]
    user.session.show(user.session.look.restyled("input", colour="#123456"))
    user.view.set_camera(user.view.camera.orbited(40, 10).zoomed(1.3))
    user.window.files.save_scene(tmp_path / "scene.json")
    user.press("n")
    saved = json.loads((tmp_path / "scene.json").read_text())
    user.window.close()

    again = launch(tmp_path / "scene.json", model="mirror")
    again.window.files.save_scene(tmp_path / "again.json")
    again.settle()
    assert json.loads((tmp_path / "again.json").read_text()) == saved


def test_it_scores_as_the_command_does_and_a_scene_keeps_the_worst_case(launch, capsys, tmp_path):
    user = launch(model="pfnet")
    user.press("F8")
    user.tab.protocols.setCurrentText("click protocol")
    evaluator = user.workspace.evaluator
    user.tab.start.trigger()
    user.tab.cancel.trigger()
    user.settle()
    assert (evaluator.share_done, evaluator.board) == (None, None)
    user.press("ctrl+Return")
    main(
        [
            "evaluate",
            "--model",
            "pfnet",
            "--data",
            "samples",
            "--protocol",
            "click",
            "--format",
            "md",
        ]
    )
    table = capsys.readouterr().out
    assert board_as_text(evaluator.board, ".md") == table

    user.click(user.tab.tables.tabBar(), user.tab.tables.tabBar().tabRect(3).center())
    user.click(user.tab.shapes.viewport(), QPoint(30, 8))
    errors = evaluator.board.figures["pfnet"]["hole"]
    worst = evaluator.board.keys[errors.argmax()]
    user.window.files.save_scene(tmp_path / "scene.json")
    user.settle()
    user.window.close()

    again = launch(tmp_path / "scene.json")
    assert board_as_text(again.workspace.evaluator.board, ".md") == table
    assert again.tab.protocols.currentText() == "click protocol"
    assert again.session.document.source.id == worst.entry.id
    score = again.session.result.answer.scores["missing"]
    assert score.chamfer == pytest.approx(errors.max(), rel=1e-3)


def test_every_tab_fits_the_screen_and_a_key_has_one_meaning(launch):
    user, meanings = launch(), {}
    for tab in ("F5", "F7", "F8", "F9"):
        user.press(tab)
        assert user.window.minimumSizeHint().width() <= 1280
        assert user.window.minimumSizeHint().height() <= 720
        actions = [each for menu in user.window._menus for each in menu.actions()]
        actions = [each for each in actions if each.text() not in ("", "Open recent")]
        assert all(action.shortcuts() and action.toolTip() for action in actions)
        keys = [(key.toString(), each.text()) for each in actions for key in each.shortcuts()]
        assert len(keys) == len(dict(keys))
        for key, text in keys:
            if "Ctrl" not in key:
                assert meanings.setdefault(key, text) == text


def test_mistakes_and_crashes_are_explained_and_survived(launch, tmp_path):
    user = launch(str(tmp_path / "<b>nowhere"), model="mirror", real=True)
    assert "<b>nowhere: no such file" in user.window.banner.message.text()
    assert user.library.shows_samples
    assert not user.window.renderer_banner.isVisible()
    assert len(user.pixels_in(FINE)) > 400

    os.kill(child("rendering").pid, signal.SIGSTOP)  # so that it dies in the middle of a frame
    user.view.set_camera(user.view.camera)
    user.wait_until(lambda: user.window.renderer.busy)
    child("rendering").kill()
    user.settle()
    assert "stopped unexpectedly" in user.window.renderer_banner.message.text()
    assert len(user.pixels_in(FINE)) > 400

    process = child("model")
    process.kill()
    process.join()
    user.press("ctrl+2")
    assert user.session.result.request.document.cuts[0].position == (0, 0, 1)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", os.devnull)
        user.click(user.window.renderer_banner.retry_button)
    assert "no OpenGL 3.3" in user.window.renderer_banner.message.text()
    user.press("3")
    assert not len(user.pixels_in(FINE))


def test_without_a_display_it_says_so():
    bare = {"PATH": os.environ["PATH"]}
    done = subprocess.run([sys.executable, "-m", "workbench"], env=bare, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"no display" in done.stderr

import multiprocessing
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF

from pfnet_core import load_model
from workbench.scene import rgb
from workbench.state import palette
from workbench.theme import DARK, LIGHT

COARSE, MID, FINE = palette.LEVELS
EMPTY_CORNER = QPoint(40, 200)
CHECK_BOX = QPoint(8, 8)


def child(name):
    return next(each for each in multiprocessing.active_children() if each.name == name)


def test_a_click_moves_the_cut_and_undo_moves_it_back(launch):
    user = launch()
    assert user.library.shows_samples
    assert user.tab.browser.card.isVisible()
    assert not user.window.renderer_banner.isVisible()
    first = user.pixels_in(FINE)
    assert len(first) > 1000

    cloud = user.explorer.shape.points
    top = user.pixel_of(cloud[cloud[:, 1].argmax()])
    user.click(user.view, top)
    second = user.pixels_in(FINE)
    assert np.linalg.norm(first.mean(axis=0) - top.toTuple()) > 250
    assert np.linalg.norm(second.mean(axis=0) - top.toTuple()) < 150
    near_click = np.linalg.norm(user.pixels_in(palette.INPUT) - top.toTuple(), axis=1) < 60
    assert near_click.sum() < 100  # the handle's dot is blue too
    errors = user.explorer.outcome.layers["fine"].distances.errors
    assert user.tab.model_panel.cells[3, 3].text() == f"{errors.total:.2f}"
    assert user.tab.model_panel.timing.text().endswith("ms on cpu")

    user.press("ctrl+z")
    assert np.array_equal(user.pixels_in(FINE), first)
    user.press("ctrl+shift+z")
    assert np.array_equal(user.pixels_in(FINE), second)


def test_colours_come_and_go_with_their_toggles(launch):
    user = launch()
    for name, key, colour in (("coarse", "3", COARSE), ("mid", "4", MID), ("fine", "5", FINE)):
        shown = len(user.pixels_in(colour))
        user.click(user.tab.layer_panel.rows[name].toggle, CHECK_BOX)
        assert len(user.pixels_in(colour)) < shown / 20
        user.press(key)
        assert len(user.pixels_in(colour)) == shown > 200
    assert not len(user.pixels_in(palette.SCALES[2]))
    user.press("8")
    assert len(user.pixels_in(palette.SCALES[2])) > 200
    assert user.tab.layer_panel.rows["scale 3"].count.text() == "64"

    user.click(user.tab.level_bar.stages.button(1))
    assert len(user.pixels_in(FINE)) == 0 < len(user.pixels_in(COARSE))
    user.press("bracketleft", "ctrl+1")
    assert len(user.pixels_in(FINE)) > 200
    user.press("bracketleft", "g")
    before = len(user.pixels_in(FINE))
    user.click(user.view, user.pixel_of(user.explorer.outcome.completion.levels["coarse"][0]))
    assert user.look.selected
    assert 0 < len(user.pixels_in(FINE)) < before / 5
    user.press("Escape", "s")
    assert len(user.pixels_in(palette.INPUT)) < 100
    assert len(user.pixels_in(palette.ERROR_STOPS[1])) > 50

    user.press("t")
    assert np.allclose(user.screen()[200, 5], rgb(LIGHT.view))
    user.press("t")
    assert np.allclose(user.screen()[200, 5], rgb(DARK.view))


def test_the_cut_follows_its_handles_live(launch):
    user = launch()
    first, centres = user.explorer.cut, []
    user.drag(
        user.view.handle_pixel(),
        user.pixel_of((0, -0.9, 0)),
        user.pixel_of((0, 0.9, 0)),
        on_the_way=lambda: centres.append(user.pixels_in(FINE).mean(axis=0)),
    )
    assert centres[0][1] - centres[1][1] > 60
    user.press("ctrl+z")
    assert user.explorer.cut == first

    before = user.pixels_in(FINE).mean(axis=0)
    user.drag(user.view.hole_pixel(), user.view.hole_pixel() + QPointF(0, -120))
    assert user.pixels_in(FINE).mean(axis=0)[1] < before[1] - 5

    user.press("ctrl+5", "equal")
    assert user.explorer.outcome.request.cut.position == (-1, 1, 0)
    assert user.tab.layer_panel.rows["removed"].count.text() == "614"
    user.press("c")
    assert user.view.camera.project(user.explorer.outcome.layers["removed"].points)[1].mean() < (
        user.view.camera.project(user.explorer.outcome.layers["input"].points)[1].mean()
    )


def test_the_mouse_orbits_pans_and_zooms_and_f_frames(launch):
    user = launch()
    cut, first = user.explorer.cut, user.pixels_in(FINE)
    user.drag(EMPTY_CORNER, EMPTY_CORNER + QPoint(60, 0), button=3)
    assert user.pixels_in(FINE).mean(axis=0) - first.mean(axis=0) == pytest.approx((60, 0), abs=12)
    user.click(user.view, button=4)
    assert len(user.pixels_in(FINE)) > 1.15 * len(first)
    user.press("f")
    assert np.array_equal(user.pixels_in(FINE), first)
    user.drag(EMPTY_CORNER, EMPTY_CORNER + QPoint(-30, 0), EMPTY_CORNER + QPoint(300, 0))
    assert np.linalg.norm(user.pixels_in(FINE).mean(axis=0) - first.mean(axis=0)) > 30
    assert user.explorer.cut == cut


def test_a_data_set_is_browsed_and_remembered(launch, small_shapenet):
    user = launch(str(small_shapenet))
    user.wait_until(lambda: not user.library.shows_samples)
    user.settle()
    assert user.tab.browser.count.text() == "20 shapes"
    assert not user.tab.browser.card.isVisible()

    user.click(user.tab.browser.search)
    user.type("mug")
    user.press("Escape", "n")
    assert user.explorer.shape.entry.category == "Mug"
    user.press("ctrl+f")
    user.type("lamp")
    user.press("Return")
    assert user.explorer.shape.entry.id == "sample-desk-lamp"
    user.press("n")
    assert user.explorer.shape.entry.id == "sample-pendant-lamp"
    user.press("p")
    assert user.explorer.shape.entry.id == "sample-desk-lamp"
    user.press("r")
    assert user.explorer.shape.entry.id != "sample-desk-lamp"
    user.click(user.tab.browser.grid, QPoint(40, 40))
    assert user.explorer.shape.entry.id == "sample-desk-lamp"
    user.window.close()

    again = launch()
    assert (again.library.dataset.name, again.explorer.shape.entry.id) == (
        "ShapeNet-Part",
        "sample-desk-lamp",
    )


def test_mistakes_and_crashes_are_explained_and_survived(launch, tmp_path):
    user = launch(str(tmp_path / "<b>nowhere"))
    assert "<b>nowhere: no such file" in user.tab.data_banner.message.text()
    assert user.library.shows_samples

    (tmp_path / "notes.txt").write_text("not weights")
    user.explorer.choose_model(str(tmp_path / "notes.txt"))
    user.settle()
    assert "not a weights file" in user.tab.model_banner.message.text()
    assert user.tab.model_panel.models.currentText() == "pfnet"

    assert user.tab.data_banner.isVisible()
    load_model().save(tmp_path / "mine.safetensors")
    for source in (str(tmp_path / "mine.safetensors"), "pfnet"):
        user.explorer.choose_model(source)
        user.settle()
    assert not user.tab.model_banner.isVisible()
    assert user.tab.model_panel.models.itemText(5).endswith("/mine")

    process = child("model")
    process.kill()
    process.join()
    user.press("ctrl+2")
    assert user.explorer.outcome.request.cut.position == (0, 0, 1)

    os.kill(child("rendering").pid, signal.SIGSTOP)  # so that it dies in the middle of a frame
    user.view.set_camera(user.view.camera)
    user.wait_until(lambda: user.window.renderer.busy)
    child("rendering").kill()
    user.settle()
    assert "stopped unexpectedly" in user.window.renderer_banner.message.text()
    assert len(user.pixels_in(FINE)) > 1000
    user.click(user.window.renderer_banner.retry_button)
    assert not user.window.renderer_banner.isVisible()


def test_without_opengl_it_says_so_and_still_draws(launch, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", os.devnull)
    user = launch()
    assert "without OpenGL" in user.window.renderer_banner.message.text()
    assert len(user.pixels_in(FINE)) > 1000
    user.press("5")
    assert not len(user.pixels_in(FINE))


def test_without_a_display_it_says_so():
    bare = {"PATH": os.environ["PATH"]}
    done = subprocess.run([sys.executable, "-m", "workbench"], env=bare, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"no display" in done.stderr

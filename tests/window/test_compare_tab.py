import json

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from pfnet_core.cli.main import main
from workbench.state import palette
from workbench.state.compare.viewpoints import DIRECTIONS


def test_panes_share_a_crop_that_the_globe_can_set_and_a_scene_keeps(launch, tmp_path):
    user = launch()
    user.press("F7")
    comparison, viewpoints = user.workspace.comparison, user.workspace.viewpoints
    new = user.pixels_in(palette.LEVELS[-1]).tolist()
    assert [any(pane.contains(*pixel) for pixel in new) for pane in user.view.panes()] == [True] * 4

    user.press("ctrl+minus", "ctrl+minus", "g")
    assert len(viewpoints.errors) == len(DIRECTIONS)
    user.click(user.tab.globe_panel.globe, QPoint(66, 66))
    position = np.array(user.explorer.cut.position)
    assert position @ -user.view.camera.axes[2] > 1
    assert {outcome.request.cut for outcome in comparison.outcomes.values()} == {user.explorer.cut}
    error = comparison.outcomes["attention-pyramid"].result.distances.errors.total
    assert viewpoints.errors[(DIRECTIONS @ position).argmax()] == pytest.approx(error, rel=1e-3)

    user.press("v", "s", "n")
    assert [pane.level for pane in comparison.panes] == ["coarse", "mid", "fine"]
    user.look.restyle("input", colour="#123456")
    user.view.set_camera(user.view.camera.orbited(40, 10).zoomed(1.3))
    user.window.files.save_scene(tmp_path / "scene.json")
    user.press("n")
    saved = json.loads((tmp_path / "scene.json").read_text())
    user.window.close()

    again = launch(tmp_path / "scene.json", model="mirror")
    again.window.files.save_scene(tmp_path / "again.json")
    again.settle()
    assert json.loads((tmp_path / "again.json").read_text()) == saved


def test_the_window_scores_as_the_command_does_and_opens_the_worst_case(launch, capsys):
    user = launch()
    user.press("F8")
    user.tab.protocols.setCurrentText("click protocol")
    evaluator = user.workspace.evaluator
    user.press("ctrl+Return", "ctrl+period")
    assert (evaluator.share_done, evaluator.evaluation) == (None, None)
    user.press("ctrl+Return")
    user.wait_until(lambda: evaluator.evaluation)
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
    assert evaluator.evaluation.as_text(".md") == capsys.readouterr().out

    user.click(user.tab.tables.tabBar(), user.tab.tables.tabBar().tabRect(1).center())
    user.click(user.tab.shapes.viewport(), QPoint(30, 8))
    worst = max(evaluator.shapes, key=lambda shape: shape.score.hole.total)
    assert user.explorer.shape.entry == worst.entry
    assert user.explorer.outcome.result.distances.errors.total == pytest.approx(
        worst.score.hole.total, rel=1e-3
    )


def test_every_tab_fits_the_screen_and_every_action_has_a_key_of_its_own(launch):
    user = launch()
    for key in ("F5", "F6", "F7", "F8", "F9"):
        user.press(key)
        assert user.window.minimumSizeHint().width() <= 1280
        assert user.window.minimumSizeHint().height() <= 720
        menus = user.window._menus
        actions = [
            each
            for menu in menus
            for each in menu.actions()
            if each.text() and each.text() != "Open recent"
        ]
        assert all(action.shortcuts() and action.toolTip() for action in actions)
        keys = [key.toString() for action in actions for key in action.shortcuts()]
        assert len(keys) == len(set(keys))

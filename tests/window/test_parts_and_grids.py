import numpy as np
from PySide6.QtCore import QPoint

from workbench.state import palette
from workbench.state.compare.panes import Pane

BACK, SEAT, LEG = 12, 13, 14
CHECK_BOX = QPoint(8, 8)


def test_parts_are_coloured_named_isolated_and_removed(launch):
    user = launch()
    legend, shape = user.view.legend, user.explorer.shape
    assert not legend.isVisible()
    user.press("a")
    assert "Parts by attention-pyramid" in legend.caption.text()
    assert [row.name.text() for row in legend.rows[:4]] == ["back", "seat", "leg", "arm"]
    assert all(len(user.pixels_in(palette.part_colour(part))) > 1000 for part in (BACK, SEAT, LEG))

    user.hover(user.pixel_of(shape.points[shape.points[:, 1].argmax()]))
    assert user.view.hover_text == "back"
    user.click(legend.rows[2].name)
    assert len(user.pixels_in(palette.part_colour(SEAT))) < 200  # its swatch
    assert len(user.pixels_in(palette.part_colour(LEG))) > 1000

    assert not legend.rows[3].remove.isEnabled()  # this chair has no arms
    user.click(legend.rows[2].remove)
    layers = user.explorer.outcome.layers
    assert set(layers["removed"].true_parts) == {LEG}
    assert LEG not in layers["input"].true_parts
    user.press("ctrl+z")
    assert user.explorer.outcome.request.cut.part is None


def test_the_grids_stand_side_by_side_and_thin_with_the_threshold(launch):
    user = launch(model="grjointnet")
    assert [button.text() for button in user.tab.level_bar.stages.buttons()] == [
        "Input", "Sparse", "Dense", "Result",
    ]  # fmt: skip
    user.press("v")
    first, second = user.view.panes()
    new = user.pixels_in(palette.LEVELS[-1])
    assert len(new) > 200
    assert all(second.contains(*pixel) for pixel in new.tolist())
    assert any(first.contains(*pixel) for pixel in user.pixels_in(palette.INPUT).tolist())
    slider = user.tab.level_bar.threshold
    user.click(slider, QPoint(slider.width() - 4, slider.height() // 2))
    assert len(user.pixels_in(palette.LEVELS[-1])) < 0.7 * len(new)


def test_the_hole_is_found_without_its_marker_and_the_count_can_match(launch):
    user = launch(model="attention-pyramid")
    user.press("h")
    outcome = user.explorer.outcome
    found = outcome.completion.estimate.position
    assert np.linalg.norm(found - outcome.layers["removed"].points.mean(axis=0)) < 0.2
    assert user.view.hole_pixel() is None

    user.press("minus", "minus", "minus", "h")
    user.click(user.tab.model_panel.count.match, CHECK_BOX)
    assert 100 < len(user.explorer.outcome.result.points) < 450
    assert len(user.pixels_in(palette.LEVELS[-1])) > 500


def test_any_scan_explores_and_compares_with_and_without_the_marker(launch):
    user = launch(model="any-scan")
    for key in ("a", "h", "m", "F7"):
        user.press(key)
        assert user.explorer.outcome.result is user.explorer.outcome.layers["result"]
    user.workspace.comparison.change_pane(0, Pane("any-scan"))
    user.settle()
    assert "comp." in user.view.caption(Pane("any-scan"))

import shlex

from PySide6.QtCore import QPoint
from PySide6.QtGui import QGuiApplication

from workbench.state import palette


def test_a_run_starts_learns_outlives_the_window_stops_and_is_used(launch, tmp_path):
    user = launch()
    user.press("F9")
    form = user.tab.form

    def fill(name, text):
        user.click(form.fields[name].editor)
        user.press("ctrl+a")
        user.type(text)

    assert [name for name, field in form.fields.items() if field.isVisible()] == [
        "model", "data", "out", "init", "minutes",
    ]  # fmt: skip
    user.click(form.more, QPoint(8, 8))
    fill("categories", "Chair, Table, Airplane, Lamp")
    user.wait_until(lambda: form.verdict.text().startswith("10 shapes"))
    form.fields["model"].set_value("pfnet")
    form.fields["model"].edited.emit()
    assert form.fields["categories"].value == ["Chair", "Table", "Airplane", "Lamp"]
    fill("steps", "many")
    user.wait_until(lambda: form.verdict.text().startswith("Steps:"))
    assert not form.start.isEnabled()
    fill("steps", "2000")
    user.wait_until(form.start.isEnabled)
    user.press("ctrl+shift+c")
    assert shlex.split(QGuiApplication.clipboard().text())[:4] == [
        "pfnet",
        "train",
        "--model",
        "pfnet",
    ]
    user.click(form.start_button)
    run = tmp_path / "runs" / "run-1"
    try:
        user.wait_until(lambda: "loss" in user.tab.curves.plots)
        user.window.close()

        user = launch()
        user.press("F9")
        runs, panel = user.workspace.runs, user.tab.run_panel
        user.wait_until(lambda: runs.view and runs.view.progress.step >= 100)
        assert panel.listing.item(0).text() == "run-1 · training"
        user.settle()
        user.click(panel.buttons["Stop"])
        user.wait_until(panel.resume.isEnabled)
    finally:
        (run / "stop").touch()
    (line,) = user.tab.curves.plots["loss"].listDataItems()
    losses = line.getData()[1]
    assert losses[-5:].mean() < 0.9 * losses[:10].mean()
    assert panel.listing.item(0).text() == "run-1 · stopped"
    user.settle()
    assert len(user.pixels_in(palette.RESULT)) > 100

    user.click(panel.buttons["Use latest"])
    assert user.tab is user.window.explore
    assert user.session.result.request.model.source == str(run / "latest.safetensors")


def test_data_sets_come_and_go_and_refused_options_are_disabled(launch, small_shapenet):
    user = launch()
    user.press("F9")
    form, data = user.tab.form, user.tab.form.fields["data"]
    user.click(data.buttons[0])
    user.type(str(small_shapenet))
    user.press("Tab")
    user.wait_until(lambda: form.verdict.text().startswith("17 + "))
    user.press("ctrl+shift+c")
    words = shlex.split(QGuiApplication.clipboard().text())
    assert words[words.index("--data") + 1 :][:2] == ["samples", str(small_shapenet)]
    user.click(data.buttons[1])
    user.wait_until(lambda: form.verdict.text().startswith("17 shapes"))
    assert data.value == ["samples"]

    for model, enabled in (("any-scan", False), ("pfnet", True)):
        form.fields["model"].set_value(model)
        form.fields["model"].edited.emit()
        assert form.fields["air_weight"].isEnabled() == enabled
        assert ("Not for any-scan" in form.fields["air_weight"].toolTip()) != enabled
        user.wait_until(form.start.isEnabled)

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from pfnet_core import Cloud, Pose, read_cloud, write_cloud
from pfnet_core.cli import complete as command
from workbench import files
from workbench.state import palette
from workbench.state.scan.session import ScanSession
from workbench.state.scan.setup import ScanFile, Setup, rotation_of

SURVEY = np.array([500_000, 4_500_000, 100])


def test_a_scan_is_posed_cleaned_completed_saved_and_reopened(launch, chair, tmp_path, monkeypatch):
    dense = chair.partial.repeat(10, axis=0) + np.random.default_rng(0).normal(
        0, 0.004, (15_360, 3)
    )
    points = Pose.with_up("z").undo([*dense, [40, 0, 0]]) + SURVEY
    write_cloud(tmp_path / "scan.ply", Cloud(points))
    user = launch(tmp_path / "scan.ply", "attention-pyramid")
    scan = user.workspace.scan
    assert scan.choices.model == "attention-pyramid"
    user.press("z")
    assert len(user.pixels_in(palette.INPUT)) > 10_000  # the outlier has not shrunk it to a dot

    truth = Pose.with_up("z").undo(chair.missing.mean(axis=0)) + SURVEY
    scan.change(hole=tuple(truth))
    user.press("v")
    marker = user.pixel_of(user.view.hole())
    user.drag(marker, marker + QPointF(12, 0))
    assert (user.pixel_of(user.view.hole()) - marker - QPointF(12, 0)).manhattanLength() < 3
    assert len(user.pixels_in(palette.LEVELS[-1])) > 1000

    user.press("b")
    user.drag(QPointF(5, 5), QPointF(user.view.width() - 5, user.view.height() * 0.3))
    assert len(user.pixels_in(palette.SELECTED)) > 500
    user.press("Delete")
    assert scan.digest.measured_count < 15_000
    assert user.pixels_in(palette.INPUT)[:, 1].min() > user.view.height() * 0.28
    user.press("ctrl+z")
    user.press("o")
    assert scan.digest.measured_count == 15_360

    added = scan.answer.accept.count
    user.press("a")
    assert (scan.digest.accepted_count, scan.answer) == (added, None)
    user.press("e")
    user.click(user.view, user.pixel_of(scan.transform.normalise(points[0])))
    assert "in the file's units" in user.tab.complete_panel.verdict.text()

    monkeypatch.setattr(files, "confirm_discarding", lambda *_: False)
    assert not user.window.close()
    scan.save(tmp_path / "done.ply")
    user.window.files.save_scene(tmp_path / "scene.json")
    user.settle()
    saved = read_cloud(tmp_path / "done.ply")
    assert_array_equal(saved.points[saved.fields["generated"] == 0], points[:-1].astype("f4"))
    assert saved.fields["generated"].sum() == added
    assert user.window.close()

    again = launch(tmp_path / "scene.json")
    assert again.workspace.scan.setup == scan.setup
    assert_allclose(again.workspace.scan.digest.accepted, scan.digest.accepted, rtol=0)


def test_a_scan_opens_as_the_command_completes_it_and_a_plane_waits_to_be_cropped(
    launch, chair, tmp_path
):
    write_cloud(source := tmp_path / "scan.ply", Cloud(Pose.with_up("x").undo(chair.partial)))
    user = launch(source, None)
    scan, panel = user.workspace.scan, user.tab.complete_panel
    assert (scan.choices.model, user.explorer.model.source) == ("any-scan", "attention-pyramid")
    assert "any-scan" not in [pane.model for pane in user.workspace.comparison.panes]
    assert "category" in panel.category.text()
    scan.save(tmp_path / "window.ply")
    command.main([str(source), "-o", str(tmp_path / "command.ply"), "--device", "cpu"])
    user.settle()
    window, by_command = (read_cloud(tmp_path / f"{name}.ply") for name in ("window", "command"))
    assert len(window) == len(by_command)
    assert_allclose(window.points, by_command.points, atol=1e-3)  # their threads may differ

    found = scan.answer.completion.pose.rotation
    assert_array_equal(scan.transform.pose.rotation, found)
    user.press("shift+q")
    assert_allclose(scan.pose.rotation, np.diag([1, -1, -1]) @ found, atol=1e-9)
    user.press("u")
    assert_array_equal(scan.pose.rotation, found)

    user.click(user.view)
    everything = scan.answer.accept.count
    panel.confidence.slider.setValue(100)
    scan.choose(category="Table")
    user.settle()
    assert f"of {everything:,} new points remain" in panel.result.text()

    ground = np.random.default_rng(0).uniform(-1, 1, (2000, 3)) * (1, 0, 1)
    write_cloud(tmp_path / "ground.ply", Cloud(ground))
    user.window.files.open(str(tmp_path / "ground.ply"))
    user.settle()
    assert (scan.choices.min_confidence, scan.choices.category) == (None, None)
    assert panel.remark.isVisible()
    assert "no single object" in panel.remark.text()
    assert user.tab.clean_panel.isEnabled()
    assert not user.tab.banner.isVisible()


def test_ambiguous_columns_are_asked_for(launch, chair, tmp_path):
    table = np.column_stack([np.zeros(1536), chair.partial])
    np.savetxt(tmp_path / "table.csv", table, delimiter=",", header="a,b,c,d", comments="")
    user = launch(tmp_path / "table.csv")
    assert "which columns" in user.tab.banner.message.text()
    user.type("b c d")
    user.press("Return")
    assert_array_equal(user.workspace.scan.digest.measured, chair.partial)


def test_accept_waits_for_the_latest_hole_and_a_reopened_result_knows_its_new_points(
    qtbot, chair, tmp_path
):
    write_cloud(source := tmp_path / "scan.ply", Cloud(chair.partial))
    scan = ScanSession("cpu", "attention-pyramid")

    def settle():
        qtbot.waitUntil(lambda: not scan.busy, timeout=120_000)

    try:
        scan.open(ScanFile(str(source)), Setup(rotation=rotation_of(Pose())))
        settle()
        scan.change(hole=(-0.3, 0.8, 0))
        scan.accept()
        settle()
        assert scan.digest.accepted[:, 1].mean() > 0.2  # the located hole is below zero
        added = scan.digest.accepted_count
        scan.save(source)
        settle()
        assert (scan.setup.edits, scan.digest.measured_count, scan.digest.accepted_count) == (
            (),
            1536,
            added,
        )
        scan.save(tmp_path / "new.xyz", "generated")
        settle()
        assert len(read_cloud(tmp_path / "new.xyz")) == added
    finally:
        scan.shut_down()


def test_a_dropped_file_opens_and_is_recent(launch, chair, tmp_path):
    write_cloud(file := tmp_path / "scan.pcd", Cloud(chair.partial))
    user, data = launch(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(file)])
    drag = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window, kind(QPointF(600, 300), *drag))
    user.settle()
    assert (user.tab.showing, user.workspace.scan.digest.measured_count) == ("scan", 1536)
    assert [action.text() for action in user.window.files.opening[1].menu().actions()] == [
        str(file)
    ]

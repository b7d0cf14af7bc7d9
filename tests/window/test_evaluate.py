import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint

from pfnet_core import Cloud, read_cloud, write_cloud
from pfnet_core.evaluation.suite import Suite
from tests import benchmark_copies as copies
from workbench.figures.export import Figure
from workbench.figures.plate import Drawing, write_plate
from workbench.scene import rgb
from workbench.state import palette
from workbench.state.document import Cut
from workbench.state.drawing import Pane
from workbench.state.evaluator import Scoring
from workbench.state.saved import Orbit, read_scene, write_scene


@pytest.fixture
def pcn(tmp_path, samples):
    """The data set, and a method that is always right."""
    folder = copies.pcn(tmp_path / "PCN", samples)
    return str(folder), str(shutil.copytree(folder / "test/complete", tmp_path / "oracle"))


def opened(workspace, path):
    workspace.library.open(str(path))
    workspace.settle()
    return workspace.session


def test_a_benchmark_opens_on_its_own_inputs_or_on_the_complete_shape(workspace, pcn):
    session, library = opened(workspace, pcn[0]), workspace.library
    assert [len(session.layers[name].points) for name in ("input", "truth")] == [512, 1024]
    assert np.linalg.norm(session.layers["truth"].points, axis=1).max() == pytest.approx(1)
    library.choose(library.dataset.indices("train")[0])
    library.choose_variant("07")
    workspace.settle()
    assert (session.document.source.variant, session.model) == ("07", "any-scan")
    library.choose_variant(None)
    assert len(workspace.settle().layers["missing"].points) == 512
    assert session.document.is_crop


def test_kittis_cars_open_without_a_truth_however_few_their_points(workspace, tmp_path, chair):
    session = opened(
        workspace, copies.kitti(tmp_path / "KITTI", [chair.partial, chair.partial[:1]])
    )
    assert ("result" in session.layers, "truth" in session.layers) == (True, False)
    workspace.library.step(1)
    assert "at least 64" in workspace.settle().remark
    assert not workspace.failures


def test_a_folder_of_results_is_a_pane_for_the_scored_crop_alone(workspace, tmp_path):
    session, comparison = opened(workspace, "samples"), workspace.comparison
    suite = Suite(workspace.library.dataset, "click")
    folder, key = str(tmp_path / "theirs"), suite.keys[5]
    write_cloud(f"{folder}/{suite.file_name(key)}", Cloud(suite.question(key).complete))
    workspace.evaluator.start(Scoring((folder, "pfnet"), "test", "click"))
    workspace.settle()
    workspace.evaluator.open_case(0)
    comparison.set_active(True)
    workspace.settle()
    assert comparison.panes[1:3] == (Pane(folder), Pane("pfnet"))
    assert comparison.results[folder].answer.scores["missing"].chamfer < 1e-3
    session.cut(Cut((0, 1, 0)))
    workspace.settle()
    assert "scored inputs" in comparison.results[folder]


def test_the_figure_has_the_scored_clouds_and_is_kept_in_a_scene(workspace, pcn, tmp_path):
    opened(workspace, pcn[0])
    evaluator = workspace.evaluator
    evaluator.start(Scoring(("any-scan", pcn[1]), "test", "stored"))
    workspace.settle()
    for pick in ("worst", "worst", "best"):
        evaluator.add_row(pick)
    rows = evaluator.plate.rows
    for row in rows:
        evaluator.cells_of(row)
    workspace.settle()
    errors = sorted(evaluator.board.figures["any-scan"]["CD-L1"], reverse=True)
    scores = [[cell.score for cell in evaluator.cells_of(row)] for row in rows]
    assert scores == [[None, pytest.approx(error), 0, None] for error in errors]

    inset = tuple(evaluator.cells_of(rows[0])[0].points[0].tolist())
    evaluator.set_plate(evaluator.plate.with_row(0, replace(rows[0], label="$x_1", inset=inset)))
    write_scene(workspace.capture("evaluate", Orbit(0, 0, 5, (0, 0, 0))), tmp_path / "scene.json")
    plate = read_scene(tmp_path / "scene.json")[0].plate
    assert plate == evaluator.plate.with_paths(str)
    write_plate(replace(plate, rows=plate.rows[:1]), Figure(width=500), tmp_path / "a.png", "cpu")
    pixels, drawing = np.array(Image.open(tmp_path / "a.png"))[..., :3], Drawing(plate, 500)
    _, xs = np.nonzero((pixels == np.rint(255 * rgb(palette.SELECTED))).all(axis=2))
    assert {*np.clip((xs - drawing.margin) // drawing.side, 0, 3)} == {0, 1, 2, 3}


def test_a_figure_is_composed_with_the_mouse(launch, pcn, monkeypatch):
    user = launch(pcn[0])
    user.press("F8")
    monkeypatch.setattr("workbench.tabs.evaluate.tab.ask_for_results", lambda _: pcn[1])
    user.press("ctrl+shift+k", "ctrl+Return")
    tab, evaluator = user.tab, user.workspace.evaluator
    assert [row[0] for row in tab.summaries["Methods"].rows.rows] == ["any-scan", "oracle"]
    tab.tables.setCurrentWidget(tab.plate)
    user.click(tab.plate.picks["largest difference"])
    preview, (first,) = tab.plate.preview, evaluator.plate.rows
    drawing, cells = preview.drawing, evaluator.cells_of(first)
    pixel = drawing.camera(first, cells).project(cells[0].points[0])[0] + drawing.margin
    user.click(preview, QPoint(*pixel.astype(int).tolist()))
    user.click(tab.plate.titles[1])
    user.type("!")
    assert "!" in evaluator.plate.titles[1]
    inset = drawing.camera(first, cells).project(evaluator.plate.rows[0].inset)[0]
    assert np.linalg.norm(inset + drawing.margin - pixel) < 5


def test_the_figure_outlives_a_failed_scoring_and_another_method(workspace, pcn, tmp_path):
    opened(workspace, pcn[0])
    evaluator, second = workspace.evaluator, str(shutil.copytree(pcn[1], tmp_path / "second"))
    evaluator.start(Scoring((pcn[1],), None, "stored"))
    workspace.settle()
    evaluator.add_row("worst")
    evaluator.set_plate(replace(evaluator.plate, titles=("Scan", "Ours", "Truth")))
    rows = evaluator.plate.rows
    (tmp_path / "empty").mkdir()
    for other in (str(tmp_path / "empty"), second):
        evaluator.start(Scoring((other, pcn[1]), None, "stored"))
        workspace.settle()
    assert (len(workspace.failures), evaluator.plate.rows) == (1, rows)
    assert evaluator.plate.titles == ("Scan", "Ours", "second", "Truth")


def test_columns_swap_and_the_preview_follows_a_new_row(launch, samples, tmp_path):
    folder = shutil.copytree(copies.pcn(tmp_path / "PCN", samples) / "train", tmp_path / "pairs")
    for half in ("partial", "complete"):
        (folder / half / "03001627").rename(folder / half / "seats")
    user = launch(str(folder))
    user.press("F8")
    tab, evaluator = user.tab, user.workspace.evaluator
    methods = [str(shutil.copytree(folder / "partial", tmp_path / name)) for name in "ab"]
    for file in (tmp_path / "b").rglob("*.pcd"):
        write_cloud(file, Cloud(read_cloud(file).points[:50]), overwrite=True)
    tab.methods.offer(methods, methods)
    user.press("ctrl+Return")
    assert evaluator.board.count() == 3  # all, as the folder has no splits
    tab.tables.setCurrentWidget(tab.plate)
    for _ in range(5):
        user.click(tab.plate.picks["median"])
    assert tab.plate.scrolling.verticalScrollBar().value() > tab.plate.preview.drawing.row_height
    row = evaluator.plate.rows[0]
    assert len(evaluator.cells_of(row)[2].points) == 50
    tab.plate.titles[1].actions()[0].trigger()
    user.settle()
    assert [each.text() for each in tab.plate.titles] == ["Input", "b", "a", "Ground truth"]
    assert len(evaluator.cells_of(row)[1].points) == 50

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pfnet_core import PFNetError
from workbench.figures.curves import Line, write_curves
from workbench.figures.export import Figure, Kind, write_figure
from workbench.state import palette
from workbench.state.document import Cut, Sensor
from workbench.state.drawing import Pane
from workbench.state.look import Style
from workbench.state.saved import read_scene, write_scene

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "compare.json"


@pytest.fixture(scope="module")
def scene():
    return read_scene(EXAMPLE)[0]


def test_a_scene_renders_with_no_display(scene, tmp_path):
    bare = {
        name: value
        for name, value in os.environ.items()
        if "DISPLAY" not in name and "QT_" not in name
    }
    by_rule = replace(scene.work, panes=(Pane("mirror"),) * 3)  # it has no weights
    write_scene(replace(scene, work=by_rule), file := tmp_path / "a.json")
    command = [sys.executable, "-m", "workbench", file, "--render", tmp_path / "a.png"]
    subprocess.run([*command, "--size", "900", "500", "--transparent"], env=bare, check=True)
    pixels = np.array(Image.open(tmp_path / "a.png")).astype(int)
    assert pixels.shape == (500, 900, 4)
    assert pixels[0, 0, 3] == 0
    yellow = (pixels[..., 0] - pixels[..., 2] > 100) & (pixels[..., 3] == 255)
    assert all(pane.sum() > 200 for pane in np.split(yellow, 3, axis=1))


@pytest.mark.parametrize(
    "file", sorted((ROOT / "tests" / "stored-scenes").glob("*/*.json")), ids=str
)
def test_scenes_of_every_released_version_still_draw(file, tmp_path):
    write_figure(read_scene(file)[0], Figure(width=200, height=200), tmp_path / "a.png", "cpu")
    assert np.ptp(np.array(Image.open(tmp_path / "a.png").convert("HSV"))[:150, :, 1]) > 100


def test_a_scan_of_version_1_keeps_its_model_pose_and_colours(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored-scenes" / "version-1", tmp_path / "old")
    fields = json.loads((folder / "scan.json").read_text())
    del fields["scan"]["setup"]["rotation"], fields["scan"]["choices"]["model"]
    (folder / "terse.json").write_text(json.dumps(fields))
    for name in ("scan.json", "terse.json"):
        work = read_scene(folder / name)[0].work
        assert work.choices.model == "attention-pyramid"
        assert work.look.style("result").colour == palette.RESULT
        assert (work.document.pose.rotation == np.eye(3)).all()


def test_an_old_scene_opens_whole_with_its_shape_and_its_scan(workspace):
    session, stored = workspace.session, ROOT / "tests" / "stored-scenes"
    workspace.restore(read_scene(stored / "version-1" / "explore.json")[0])
    result = workspace.settle()
    assert (session.document.source.id, len(result.completion.points)) == ("sample-armchair", 700)
    assert (session.choices.seed, session.look.colouring) == (3, "accuracy")
    assert session.look.style("input") == Style(True, "#2060e0", pytest.approx(20 / 13))

    workspace.restore(read_scene(stored / "version-2" / "scan.json")[0])
    result = workspace.settle()
    assert (len(result.layers["accepted"].points), result.threshold) == (40, 0.05)
    assert result.completion.hole == (0.3, 0, 0.3)
    assert not session.has_unsaved_edits
    session.swap()
    assert len(workspace.settle().layers["missing"].points) == 512
    assert [pane.model for pane in session.panes] == ["attention-pyramid", "pfnet", "grjointnet"]
    assert workspace.failures == []


def test_a_scene_of_version_3_opens_whole(workspace):
    session, file = workspace.session, ROOT / "tests" / "stored-scenes" / "version-3" / "scan.json"
    workspace.restore(read_scene(file)[0])
    layers = workspace.settle().layers
    assert len(layers["accepted"].points) == 40
    assert len(layers["truth"].points) == len(np.loadtxt(file.with_suffix(".xyz")))
    session.swap()
    assert workspace.settle().request.document.sensor == Sensor((1, 0.5, 0), lidar=True)
    assert session.document.cuts == (Cut(share=0.1), Cut((0, 0, 1), share=0.05))
    assert workspace.failures == []


def test_an_old_test_on_a_scan_becomes_its_cut(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored-scenes" / "version-2", tmp_path / "old")
    fields = json.loads((folder / "scan.json").read_text())
    fields["scan"]["setup"]["testing"] = True
    (folder / "scan.json").write_text(json.dumps(fields))
    assert read_scene(folder / "scan.json")[0].work.document.cuts == (
        Cut((0.3, 0, 0.3), True, 0.15),
    )


def test_a_scan_that_has_changed_opens_afresh(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "stored-scenes" / "version-2", tmp_path / "old")
    np.savetxt(folder / "scan.xyz", 1000 * np.random.default_rng(0).random((100, 3)))
    scene, changes = read_scene(folder / "scan.json")
    document = scene.work.document
    assert (document.edits, document.hint, scene.work.frame) == ((), "auto", None)
    assert any("scan.xyz has changed" in each for each in changes)


def test_a_scene_opens_after_its_folder_has_moved_and_notices_other_weights(scene, tmp_path):
    (folder := tmp_path / "paper").mkdir()
    inside, outside = (str(each / "pfnet.safetensors") for each in (folder, tmp_path))
    for file in (inside, outside):
        Path(file).write_text("weights")
    work = replace(scene.work, panes=(Pane(inside), Pane(outside)))
    write_scene(replace(scene, work=work), folder / "scene.json")
    assert str(folder) not in (folder / "scene.json").read_text()
    moved = Path(shutil.move(folder, tmp_path / "far" / "away"))
    found, changes = read_scene(moved / "scene.json")
    assert ([pane.model for pane in found.work.panes], changes) == (
        [str(moved / "pfnet.safetensors"), outside],
        [],
    )
    Path(outside).write_text("others")
    assert outside in read_scene(moved / "scene.json")[1][0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 9}, "version 9"),
        ({"camera": 1}, "camera"),
        ({"scan": {"setup": 1}}, "scan"),
        ({"panes": []}, "2 to 6 panes"),
    ],
)
def test_a_damaged_scene_is_named(tmp_path, change, cause):
    (tmp_path / "a.json").write_text(json.dumps(json.loads(EXAMPLE.read_text()) | change))
    with pytest.raises(PFNetError, match=cause):
        read_scene(tmp_path / "a.json")


@pytest.mark.parametrize("kind", [Kind.TURNTABLE, Kind.GROWTH])
def test_animations_move(scene, tmp_path, kind):
    write_figure(
        replace(scene, showing="explore"), Figure(kind, 128, 128), tmp_path / "a.gif", "cpu"
    )
    assert Image.open(tmp_path / "a.gif").n_frames > 20


def test_a_grid_has_a_line_a_shape(scene, tmp_path):
    own = scene.work.document.source
    shapes = own, replace(own, category="Airplane", id="sample-airliner")
    write_figure(scene, Figure(Kind.GRID, 1000, 420, shapes=shapes), tmp_path / "a.png", "cpu")
    coloured = np.array(Image.open(tmp_path / "a.png").convert("HSV"))[:400, :, 1] > 60
    assert coloured.reshape(2, 200, 5, 200).sum(axis=(1, 3)).min() > 200


def test_curves_keep_names_as_text(tmp_path):
    plots = {"loss": [Line("_run $1$", "#112233", np.array([[1.0, 2], [3, 2]]))]}
    for name in ("a.svg", "a.pdf"):
        write_curves(plots, True, tmp_path / name)
    assert ">_run $1$<" in (tmp_path / "a.svg").read_text()
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")

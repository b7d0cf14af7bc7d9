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
from pfnet_core.models.loading import find_weights
from workbench.figures.curves import Line, write_curves
from workbench.figures.export import Figure, Kind, write_figure
from workbench.state.compare.panes import Pane
from workbench.state.saved import read_scene, write_scene

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "compare.json"


@pytest.fixture(scope="module")
def scene():
    return read_scene(EXAMPLE)[0]


def test_the_example_renders_with_no_display(tmp_path):
    bare = {
        name: value
        for name, value in os.environ.items()
        if "DISPLAY" not in name and "QT_" not in name
    }
    command = [sys.executable, "-m", "workbench", EXAMPLE, "--render", tmp_path / "a.png"]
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
        scan = read_scene(folder / name)[0].scan
        assert (scan.choices.model, scan.choices.shows_confidence) == ("attention-pyramid", False)
        assert (scan.setup.pose.rotation == np.eye(3)).all()


def test_a_scene_opens_after_its_folder_has_moved_and_notices_other_weights(scene, tmp_path):
    (folder := tmp_path / "paper").mkdir()
    inside, outside = (str(shutil.copy(find_weights("pfnet"), each)) for each in (folder, tmp_path))
    write_scene(replace(scene, panes=(Pane(inside), Pane(outside))), folder / "scene.json")
    assert str(folder) not in (folder / "scene.json").read_text()
    moved = Path(shutil.move(folder, tmp_path / "far" / "away"))
    found, changes = read_scene(moved / "scene.json")
    assert ([pane.model for pane in found.panes], changes) == (
        [str(moved / "pfnet.safetensors"), outside],
        [],
    )
    shutil.copy(find_weights("locator"), outside)
    assert outside in read_scene(moved / "scene.json")[1][0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 9}, "version 9"),
        ({"camera": 1}, "camera"),
        ({"scan": {"setup": 1}}, "scan"),
        ({"panes": []}, "2 to 4 panes"),
    ],
)
def test_a_damaged_scene_is_named(tmp_path, change, cause):
    (tmp_path / "a.json").write_text(json.dumps(json.loads(EXAMPLE.read_text()) | change))
    with pytest.raises(PFNetError, match=cause):
        read_scene(tmp_path / "a.json")


@pytest.mark.parametrize("kind", [Kind.TURNTABLE, Kind.GROWTH])
def test_animations_move(scene, tmp_path, kind):
    write_figure(
        replace(scene, showing="explore"), Figure(kind, 160, 160), tmp_path / "a.gif", "cpu"
    )
    assert Image.open(tmp_path / "a.gif").n_frames > 20


def test_a_grid_has_a_line_a_shape(scene, tmp_path):
    write_figure(scene, Figure(Kind.GRID, 1000, 420, shapes=(0, 5)), tmp_path / "a.png", "cpu")
    coloured = np.array(Image.open(tmp_path / "a.png").convert("HSV"))[:400, :, 1] > 60
    assert coloured.reshape(2, 200, 5, 200).sum(axis=(1, 3)).min() > 200


def test_curves_keep_names_as_text(tmp_path):
    plots = {"loss": [Line("_run $1$", "#112233", np.array([[1.0, 2], [3, 2]]))]}
    for name in ("a.svg", "a.pdf"):
        write_curves(plots, True, tmp_path / name)
    assert ">_run $1$<" in (tmp_path / "a.svg").read_text()
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")

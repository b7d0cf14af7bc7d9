import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Frame, PFNetError, Pose, load_model
from pfnet_core.evaluation.metrics import Distances
from tests.strategies import offsets, rotations, seeds, units


@pytest.fixture(scope="module")
def chair(chair):
    """Visible points, removed points and the hole."""
    return chair.partial, chair.missing, chair.missing.mean(axis=0)


@pytest.fixture(scope="module", params=["attention-pyramid", "pfnet"])
def model(request):
    return load_model(request.param, "cpu")


def test_a_completion_has_its_levels_its_frame_and_what_the_network_saw(model, chair):
    partial, _, hole = chair
    result = model.complete(partial, hole)
    assert {name: level.shape for name, level in result.levels.items()} == {
        "coarse": (64, 3),
        "mid": (128, 3),
        "fine": (512, 3),
    }
    assert_array_equal(result.points, result.levels["fine"])
    assert result.frame == Frame.around_hole(partial, hole)
    assert set(map(tuple, result.seen)) <= set(map(tuple, partial))


@given(units, offsets, seeds)
def test_unit_offset_and_order_change_nothing_else(model, chair, unit, offset, seed):
    partial, _, hole = chair
    moved = np.random.default_rng(seed).permutation(partial) * unit + offset
    result = model.complete(moved, hole * unit + offset)
    assert_allclose(
        (result.points - offset) / unit, model.complete(partial, hole).points, atol=1e-3
    )


@given(rotations)
def test_a_posed_cloud_comes_back_in_its_own_axes(model, chair, rotation):
    partial, _, hole = chair
    pose = Pose(rotation)
    result = model.complete(pose.undo(partial), pose.undo(hole), pose=pose)
    assert_allclose(pose.apply(result.points), model.complete(partial, hole).points, atol=1e-3)


def test_a_mirrored_shape_gets_the_mirrored_piece(model, chair):
    partial, _, hole = chair
    mirrored = model.complete(partial * (1, 1, -1), hole * (1, 1, -1))
    assert_allclose(mirrored.points * (1, 1, -1), model.complete(partial, hole).points, atol=1e-5)


@pytest.mark.parametrize("size", [64, 300, 100_000])
def test_any_number_of_points_will_do(model, chair, size):
    partial, _, hole = chair
    points = np.resize(partial, (size, 3))
    before = points.copy()
    result = model.complete(points, hole)
    assert set(map(tuple, result.seen)) <= set(map(tuple, partial))
    assert_array_equal(result.points, model.complete(points, hole).points)
    assert_array_equal(points, before)


@pytest.mark.parametrize("count", [1, 100, 512, 3000])
def test_count_gives_that_many_distinct_points_on_the_same_surface(model, chair, count):
    partial, _, hole = chair
    result = model.complete(partial, hole, count=count)
    assert len(np.unique(result.points, axis=0)) == len(result.points) == count
    assert Distances.between(result.points, result.levels["fine"]).errors.to_truth < 1


def test_children_lie_by_their_parents(model, chair):
    result = model.complete(chair[0], chair[2])
    assert result.family("mid", 5) == {"coarse": [2], "mid": [5], "fine": [20, 21, 22, 23]}
    assert result.family("fine", 511) == {"coarse": [63], "mid": [127], "fine": [511]}
    assert result.family("coarse", 0) == {"coarse": [0], "mid": [0, 1], "fine": list(range(8))}
    parents = result.levels["mid"][result.parents["fine"]]
    near = np.linalg.norm(result.points - parents, axis=1).mean()
    assert near < np.linalg.norm(result.points - parents[::-1], axis=1).mean() / 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"points": np.eye(63, 3)}, "at least 64 points, got 63"),
        ({"points": np.ones((3, 100))}, r"shape \(N, 3\), got \(3, 100\)"),
        ({"points": np.ones((100, 3))}, "All the points are the same"),
        ({"points": np.full((100, 3), np.nan)}, "finite"),
        ({"points": "scan.ply"}, "array of numbers"),
        ({"hole": (1, 2)}, r"hole of shape \(3,\)"),
        ({"category": "Sofa"}, "no category 'Sofa'"),
        ({"pose": np.eye(3)}, "Expected a pfnet_core.Pose"),
        ({"count": 1e3}, "an integer"),
        ({"count": 0}, "count must be"),
        ({"count": 10**9}, "count must be"),
    ],
)
def test_bad_input_is_named(model, chair, change, cause):
    with pytest.raises(PFNetError, match=cause):
        model.complete(**{"points": chair[0], "hole": chair[2]} | change)


def test_the_windows_modules_load_in_the_order_of_its_command():
    code = "import workbench.app, PySide6.QtWidgets, workbench.window"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("module", ["pfnet_core", "pfnet_core.training.config", "workbench.window"])
def test_importing_loads_neither_torch_nor_open3d(module):
    code = f"import sys, {module}; print({{'torch', 'open3d', 'numba'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_window_starts_without_matplotlib():
    code = "import sys, workbench.window; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_completion_does_not_load_torchs_compiler():
    """That takes seconds."""
    code = (
        "import sys, numpy, pfnet_core;"
        "pfnet_core.load_model(device='cpu').complete(numpy.random.rand(900, 3), (0, 0, 0));"
        "sys.exit('torch._dynamo' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("seed", [-1, 0.5])
def test_a_seed_that_cannot_be_used_is_named(model, chair, seed):
    with pytest.raises(PFNetError, match="seed must be an integer of 0 or more"):
        model.complete(chair[0], seed=seed)
    with pytest.raises(PFNetError, match="seed must be an integer of 0 or more"):
        model.locator.locate(chair[0], seed=seed)

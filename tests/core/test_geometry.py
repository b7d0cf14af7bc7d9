import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pfnet_core import Crop, Frame, PFNetError, Pose
from pfnet_core.taxonomy import CATEGORIES, PART_NAMES, find_category
from tests.strategies import clouds, offsets, positions, rotations, units


@given(clouds(), positions, st.data())
def test_a_crop_removes_the_nearest_points_and_loses_none(cloud, position, data):
    count = data.draw(st.integers(1, len(cloud) - 1))
    partial, missing = Crop(position, count).split(cloud)
    assert len(missing) == count
    assert sorted(map(tuple, [*partial, *missing])) == sorted(map(tuple, cloud))
    nearest_kept = np.linalg.norm(partial - position, axis=1).min()
    assert np.linalg.norm(missing - position, axis=1).max() <= nearest_kept


@pytest.mark.parametrize("count", [0, 5, -1])
def test_a_crop_must_leave_something_on_both_sides(count):
    with pytest.raises(PFNetError, match="Cannot crop"):
        Crop((0, 0, 0), count).split(np.zeros((5, 3)))


def test_the_frame_around_a_hole_by_hand():
    partial = np.array([[-1.0, 0, 0], [1, 0, 0]])
    assert Frame.around_hole(partial, (0.4, 0, 0)) == Frame((0.1, 0, 0), 1.1)
    assert Frame.around_hole(partial, (4, 0, 0)) == Frame((1, 0, 0), 4.5)


@given(clouds(), positions, units, offsets)
def test_a_frame_takes_out_unit_and_offset(cloud, hole, unit, offset):
    frame = Frame.around_hole(cloud, hole)
    moved = Frame.around_hole(cloud * unit + offset, np.multiply(hole, unit) + offset)
    assert_allclose(moved.normalise(cloud * unit + offset), frame.normalise(cloud), atol=1e-5)
    assert np.linalg.norm(frame.normalise([*cloud, hole]), axis=1).max() <= 1 + 1e-12
    assert_allclose(frame.restore(frame.normalise(cloud)), cloud, atol=1e-12)


@given(clouds(), rotations)
def test_a_pose_is_undone(cloud, rotation):
    assert_allclose(Pose(rotation).undo(Pose(rotation).apply(cloud)), cloud, atol=1e-12)


@pytest.mark.parametrize(("axis", "up"), [("x", (1, 0, 0)), ("y", (0, 1, 0)), ("Z", (0, 0, 1))])
def test_the_up_axis_turns_to_y_without_mirroring(axis, up):
    assert_allclose(Pose.with_up(axis).apply(up), (0, 1, 0))
    assert np.linalg.det(Pose.with_up(axis).rotation) == pytest.approx(1)


def test_a_pose_does_not_stretch():
    with pytest.raises(PFNetError, match="orthonormal"):
        Pose(2 * np.eye(3))


def test_the_fifty_parts_are_dealt_out_to_sixteen_categories():
    assert len(CATEGORIES) == 16
    assert [part for category in CATEGORIES for part in category.parts] == list(range(50))
    assert find_category("chair").parts == range(12, 16)
    assert PART_NAMES[12:16] == ("back", "seat", "leg", "arm")

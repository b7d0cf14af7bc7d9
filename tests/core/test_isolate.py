import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pfnet_core import NotAnObjectError
from pfnet_core.evaluation.views import make_view
from pfnet_core.pipeline.isolate import check_single_object
from tests.strategies import offsets, rotations, seeds, units


def box(rng, size, corner=(0, 0, 0), faces=range(6), density=300):
    """Points on some faces of a box. Faces 2k and 2k + 1 lie across axis k."""
    areas = np.array([np.prod(np.delete(size, face // 2)) for face in faces])
    chosen = rng.choice(faces, int(density * areas.sum()), p=areas / areas.sum())
    points = rng.random((len(chosen), 3))
    points[np.arange(len(points)), chosen // 2] = chosen % 2
    return points * size + corner + rng.normal(0, 0.003, points.shape)


def table_top(rng):
    top = box(rng, (4, 1, 3), faces=[2])
    hidden = (np.abs(top[:, 0] - 2) < 0.4) & (np.abs(top[:, 2] - 1.7) < 0.6)
    return np.concatenate([top[~hidden], box(rng, (0.8, 0.6, 0.6), (1.6, 0, 1.1), [0, 3, 4])])


NO_OBJECTS = {
    "on a line": lambda rng: np.outer(rng.random(500), (1, 0, 0)) + rng.normal(0, 0.002, (500, 3)),
    "in a plane": lambda rng: box(rng, (3, 1, 2), faces=[2]),
    "fill a volume": lambda rng: rng.random((2000, 3)),
    "in a few spots": lambda rng: np.resize(rng.random((5, 3)), (100, 3)),
    "on a floor or a table": table_top,
    "far apart": lambda rng: np.concatenate([box(rng, (1, 1, 1), (x, x, 0)) for x in (0, 4)]),
}


@pytest.mark.parametrize("reason", NO_OBJECTS)
@settings(max_examples=5)
@given(seeds, rotations, units, offsets)
def test_what_is_no_object_is_named_in_any_pose_and_unit(reason, seed, rotation, unit, offset):
    points = NO_OBJECTS[reason](np.random.default_rng(seed))
    with pytest.raises(NotAnObjectError, match=reason):
        check_single_object(points @ rotation * unit + offset)


@settings(max_examples=8)
@given(seeds, rotations, st.sampled_from([range(6), (0, 1, 2, 4, 5), (0, 2, 4)]), st.booleans())
def test_a_room_is_refused_bare_in_metres_or_furnished_in_millimetres(seed, turn, walls, bare):
    rng = np.random.default_rng(seed)
    room = box(rng, (5, 2.5, 4), faces=walls)
    if not bare:
        furniture = [box(rng, (1, 0.7, 0.7), corner) for corner in ((0.8, 0, 0.8), (2.6, 0, 0.9))]
        room = 1000 * np.concatenate([room, *furniture])
    with pytest.raises(NotAnObjectError, match="a room"):
        check_single_object(room @ turn)


def test_objects_and_views_of_them_pass(samples):
    corner = box(np.random.default_rng(0), (3, 2, 1), faces=(0, 2, 4))
    clouds = [corner * unit for unit in (0.1, 100)] + [corner[:64]]
    for shape in samples.values():
        clouds += [shape.points, make_view(shape, "view-any-pose").partial]
    assert [check_single_object(cloud) for cloud in clouds] == [None] * len(clouds)


@settings(max_examples=5)
@given(seeds, rotations)
def test_a_hammers_side_is_no_floor(seed, rotation):
    rng = np.random.default_rng(seed)
    handle = box(rng, (3, 1, 0.2), (0, 0, -0.1), faces=[2], density=3000)
    head = box(rng, (0.3, 1, 1.2), (3, 0, -0.6), faces=[2], density=3000)
    rivet = box(rng, (0.3, 0.2, 0.15), (2.6, 0, -0.075), faces=[0, 3, 4], density=3000)
    handle = handle[(handle[:, 0] < 2.6) | (handle[:, 0] > 2.9)]
    assert check_single_object(np.concatenate([handle, head, rivet]) @ rotation) is None


def test_a_floor_is_no_object_however_much_of_it_its_things_hide():
    rng = np.random.default_rng(0)
    floor = box(rng, (4, 1, 4), faces=[2])
    corners = [(x, 0, z) for x in (0.5, 2.1) for z in (0.5, 2.1)]
    for corner in corners:
        floor = floor[~(abs(floor - corner - 0.7)[:, ::2] < 0.7).all(axis=1)]
    things = [box(rng, (1.4, 0.3, 1), corner, [3, 4]) for corner in corners]
    with pytest.raises(NotAnObjectError, match="on a floor"):
        check_single_object(np.concatenate([floor, *things]))

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pfnet_core.datasets import SAMPLES, open_dataset
from pfnet_core.datasets.samples import build_samples
from pfnet_core.datasets.samples.sampling import contains, sample_evenly, scatter
from pfnet_core.datasets.samples.solids import box, shell, tube, turned
from pfnet_core.taxonomy import find_category

seeded = settings(derandomize=True, deadline=None, max_examples=25)
positions = st.tuples(*[st.floats(-5, 5)] * 3)
sizes = st.tuples(*[st.floats(0.5, 3)] * 3)


@pytest.fixture(scope="module")
def bundled():
    dataset = open_dataset(SAMPLES)
    return {shape.entry.id: shape for shape in dataset.read(dataset.indices("test"))}


def test_the_bundled_file_is_what_the_generator_makes(bundled):
    built = build_samples()
    assert sorted(shape.entry.id for shape in built) == sorted(bundled)
    for shape in built:
        stored = bundled[shape.entry.id]
        assert stored.entry == shape.entry
        np.testing.assert_allclose(stored.points, shape.points, atol=1e-6)
        np.testing.assert_array_equal(stored.parts, shape.parts)


def test_there_is_a_choice_of_shapes(bundled):
    assert len(bundled) >= 12
    assert {"sample-airliner", "sample-dining-chair"} <= set(bundled)


def test_each_shape_has_several_parts_of_its_own_category(bundled):
    for name, shape in bundled.items():
        parts = set(shape.parts.tolist())
        assert len(parts) >= 2, name
        assert parts <= set(find_category(shape.entry.category).parts), name


def test_points_are_evenly_spaced_and_symmetric_across_z(bundled):
    for name, shape in bundled.items():
        assert shape.points.shape == (4096, 3), name
        tree = KDTree(shape.points)
        gaps = tree.query(shape.points, k=2)[0][:, 1]
        assert gaps.min() > 0.7 * gaps.mean(), name
        assert tree.query(shape.points * (1, 1, -1))[0].max() < 3 * gaps.mean(), name


@seeded
@given(sizes)
def test_a_box_is_sampled_in_proportion_to_the_area_of_its_faces(size):
    points, _ = scatter(box((0, 0, 0), size), 5000, np.random.default_rng(0))
    on_faces = np.isclose(np.abs(points), np.divide(size, 2))
    areas = np.prod(size) / np.array(size)
    assert on_faces.any(axis=1).all()
    np.testing.assert_allclose(on_faces.mean(axis=0), areas / areas.sum(), atol=0.03)


@seeded
@given(positions, sizes)
def test_a_box_contains_its_interior_but_not_its_surface(centre, size):
    rng, solid = np.random.default_rng(0), box(centre, size)
    offsets = rng.uniform(-1, 1, (300, 3))
    inside = (np.abs(offsets) < 0.5).all(axis=1)
    np.testing.assert_array_equal(contains(solid, offsets * size + centre), inside)
    assert not contains(solid, scatter(solid, 300, rng)[0]).any()


@seeded
@given(positions.filter(lambda end: np.linalg.norm(end) > 0.1), st.floats(0.1, 2))
def test_a_tube_keeps_its_radius_in_any_direction(end, radius):
    corners = tube([(0, 0, 0), end], radius).reshape(-1, 3)
    from_axis = np.linalg.norm(np.cross(corners, end), axis=1) / np.linalg.norm(end)
    assert (np.isclose(from_axis, radius) | np.isclose(from_axis, 0)).all()


def test_a_shell_is_hollow():
    hollow_wall_outside = np.array([(0.5, 1, 0), (0.9, 1, 0), (1.1, 1, 0)])
    assert contains(shell([(1, 0), (1, 2)], 0.2), hollow_wall_outside).tolist() == [
        False,
        True,
        False,
    ]


def test_turning_follows_the_right_hand_rule():
    np.testing.assert_allclose(turned(np.eye(3), "z", 90)[0], (0, 1, 0), atol=1e-12)


def test_buried_surfaces_get_no_points():
    cube, bar = box((0, 0, 0), (2, 2, 2)), box((1, 0, 0), (3, 1, 1))
    points, owners = sample_evenly([cube, bar], 500, np.random.default_rng(0))
    assert points[owners == 1, 0].min() >= 1
    assert np.abs(points[owners == 0]).max(axis=1) == pytest.approx(1)

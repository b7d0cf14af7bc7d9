import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from pfnet_core.datasets import cache, open_dataset
from pfnet_core.datasets.organics import _blended, organic
from pfnet_core.datasets.pieces import Piece, outside_of, rounded
from pfnet_core.datasets.prisms import _SQUARE, _extruded, prism
from pfnet_core.datasets.props import prop
from pfnet_core.datasets.solids import solid
from pfnet_core.taxonomy import UNLABELLED, known_category


@pytest.mark.parametrize("make", [solid, prop, organic, prism])
@settings(max_examples=15)
@given(number=st.integers(0, 6299))
@example(number=15)
def test_a_shape_is_fixed_unlabelled_and_in_its_unit_sphere(make, number):
    shape = make(number)
    assert_array_equal(shape.points, make(number).points)
    assert np.linalg.norm(shape.points, axis=1).max() == pytest.approx(1)
    assert np.abs(shape.points.mean(axis=0)).max() < 1e-4
    assert len(np.unique(shape.points, axis=0)) > 4000
    assert set(shape.parts) == {UNLABELLED}
    assert known_category(shape.entry.category) is None


def test_a_union_has_no_surface_inside():
    balls = [Piece(rounded(2), (1, 1, 1), place=(x, 0, 0)) for x in (-0.5, 0.5)]
    points = outside_of(balls, np.random.default_rng(0))
    depths = np.min([np.linalg.norm(points - each.place, axis=1) for each in balls], axis=0)
    assert depths == pytest.approx(1, abs=0.01)


@settings(max_examples=10)
@given(apart=st.floats(0.3, 0.9), fillet=st.floats(0.03, 0.3))
def test_a_blend_of_two_balls_fills_their_crease_and_leaves_their_far_ends(apart, fillet):
    balls = [Piece(rounded(2), (1, 1, 1), place=(x, 0, 0)) for x in (-apart, apart)]
    points = _blended(balls, fillet, np.random.default_rng(0))
    heights = np.array([np.linalg.norm(points - each.place, axis=1) - 1 for each in balls])
    assert np.exp(-heights / fillet).sum(axis=0) == pytest.approx(1, abs=0.05)
    assert heights.min(axis=0).max() == pytest.approx(fillet * np.log(2), rel=0.15)


@settings(max_examples=10)
@given(bore=st.floats(0.2, 0.8), height=st.floats(0.3, 3))
def test_an_extruded_frame_is_covered_evenly_on_its_walls_and_ends(bore, height):
    points = _extruded([_SQUARE, bore * _SQUARE], height, np.random.default_rng(0))
    reach, rise = np.abs(points[:, ::2]).max(axis=1), points[:, 1]
    on = np.isclose([reach, reach, rise, rise], np.c_[[1, bore, 0, height]])
    areas = np.array([8 * height, 8 * bore * height, *2 * [4 - 4 * bore**2]])
    assert on.any(axis=0).all()
    assert reach.min() == pytest.approx(bore)
    assert on.mean(axis=1) == pytest.approx(areas / areas.sum(), abs=0.02)


def test_the_data_set_is_made_once_with_every_kind_held_out(tmp_path, monkeypatch):
    monkeypatch.setenv("PFNET_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "_GENERATED_COUNT", 43)
    dataset = open_dataset("solids")
    for split in ("val", "test"):
        assert len(dataset.indices(split, per_category=1)) == 9
    assert (len(dataset.indices("train")), dataset.source) == (1, "solids")
    monkeypatch.setitem(cache._GENERATORS, "solids", pytest.fail)
    assert open_dataset("solids").fingerprint == dataset.fingerprint

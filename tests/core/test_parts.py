import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pfnet_core import PFNetError, load_model
from pfnet_core.evaluation.metrics import part_ious
from pfnet_core.taxonomy import find_category


@pytest.fixture(scope="module", params=["attention-pyramid", "grjointnet"])
def segmenter(request):
    return load_model(request.param, "cpu")


def test_the_category_is_predicted_and_the_parts_are_mostly_right(segmenter, chair):
    result = segmenter.complete(chair.partial, chair.hole)
    assert result.category == result.predicted_category == "Chair"
    assert np.mean(result.input_parts == chair.partial_parts) > 0.85
    assert set(result.parts) <= set(find_category("Chair").parts)
    assert [len(each) for each in result.level_parts.values()] == list(
        map(len, result.levels.values())
    )


def test_a_given_category_restricts_the_parts_to_its_own(segmenter, chair):
    result = segmenter.complete(chair.partial, chair.hole, category="lamp", count=3000)
    assert (result.category, result.predicted_category) == ("Lamp", "Chair")
    assert len(result.parts) == 3000
    assert {*result.parts, *result.input_parts} <= set(find_category("Lamp").parts)


def test_labels_come_in_the_callers_order_however_many_points(segmenter, samples):
    shape = samples["sample-airliner"]
    rows = np.random.default_rng(0).integers(len(shape.points), size=40_000)
    parts = segmenter.segment(1000 * shape.points[rows] + 4e6)
    assert np.mean(parts == shape.parts[rows]) > 0.75
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    assert_array_equal(parts, parts[first][inverse])


def test_a_model_without_parts_says_so(chair):
    pfnet = load_model("pfnet", "cpu")
    assert pfnet.complete(chair.partial, chair.hole).parts is None
    with pytest.raises(PFNetError, match="does not segment"):
        pfnet.segment(chair.partial)


def test_iou_by_hand():
    ious = part_ious(np.array([12, 12, 13, 13]), np.array([12, 13, 13, 14]), range(12, 16))
    assert ious == pytest.approx({12: 1 / 2, 13: 1 / 3, 14: 0, 15: 1})

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import Completion, Crop, Frame, Pose
from pfnet_core.evaluation import density_aware_chamfer, published
from pfnet_core.evaluation.locating import Located
from pfnet_core.evaluation.metrics import Distances, Errors, lone_share
from pfnet_core.evaluation.protocols import make_cases
from pfnet_core.evaluation.report import PartScore, Report, Score
from pfnet_core.evaluation.scoring import score_case
from pfnet_core.evaluation.table import tabulate
from pfnet_core.taxonomy import CATEGORIES


def copies(shape, count):
    return [replace(shape, entry=replace(shape.entry, id=str(n))) for n in range(count)]


def completion(case, points, **fields):
    return Completion(
        points=points,
        levels={"only": points},
        parents={},
        seen=case.partial,
        scales=(),
        frame=Frame(),
        pose=Pose(),
        hole=case.hole,
        matching_count=len(points),
        **fields,
    )


def stand_in(complete, **traits):
    usual = {"scored_count": None, "wants_complete_frame": False, "segments": False}
    network = SimpleNamespace(regenerates_whole=False)
    return SimpleNamespace(complete=complete, network=network, **usual | traits)


def test_errors_and_f_score_by_hand():
    distances = Distances.between(np.array([[0.0, 0, 0]]), np.array([[0.01, 0, 0], [0.03, 0, 0]]))
    assert (distances.errors.to_truth, distances.errors.from_truth) == pytest.approx((0.1, 0.5))
    assert distances.f_score(0.02) == pytest.approx(2 / 3)
    assert distances.f_score(0.005) == 0


def test_the_papers_viewpoints_take_turns_within_each_category(samples):
    shapes = copies(samples["sample-airliner"], 6) + copies(samples["sample-guitar"], 2)
    viewpoints = [(1, 0, 0), (0, 0, 1), (1, 0, 1), (-1, 0, 0), (-1, 1, 0), (1, 0, 0)]
    viewpoints += viewpoints[:2]
    for shape, viewpoint, case in zip(shapes, viewpoints, make_cases(shapes, "paper"), strict=True):
        assert_array_equal(case.missing, Crop(viewpoint, 512).split(shape.draw())[1])
        assert_allclose(case.hole, -3 * case.partial.mean(axis=0))


def test_click_crops_are_fixed_varied_and_roughly_marked(samples):
    shapes = copies(samples["sample-desk"], 200)
    cases = list(make_cases(shapes, "click"))
    shares = [len(case.missing) / 2048 for case in cases]
    assert 0.1 <= min(shares) < 0.12
    assert 0.48 < max(shares) <= 0.5
    misses = [case.hole - case.missing.mean(axis=0) for case in cases]
    assert np.std(misses) == pytest.approx(0.1, abs=0.01)
    assert_array_equal(next(make_cases(shapes[7:], "click")).hole, cases[7].hole)


@pytest.mark.parametrize(("wants", "given"), [(False, None), (True, Frame())])
def test_only_models_of_the_papers_kind_get_the_complete_frame(samples, wants, given):
    (case,) = make_cases([samples["sample-desk"]], "paper")

    def complete(points, hole, category, pose, count, frame):
        assert (frame, count) == (given, None)
        assert_array_equal(pose.rotation, np.eye(3))
        return completion(case, case.missing)

    score = score_case(stand_in(complete, wants_complete_frame=wants), case)
    assert (score.hole, score.whole, score.f_score_01) == (Errors(0, 0), Errors(0, 0), 1)


def test_points_on_the_visible_surface_are_wrong_but_not_in_the_air(samples):
    (case,) = make_cases([samples["sample-desk"]], "paper")
    points = np.concatenate([case.missing[:5], case.partial[:3], case.missing[:2] + 3])
    model = stand_in(lambda *_, **__: completion(case, points))
    assert score_case(model, case).percent_in_air == 20


def test_an_empty_result_of_no_category_earns_nothing(samples):
    (case,) = make_cases([samples["sample-desk"]], "blind")
    model = stand_in(lambda *_, **__: completion(case, case.missing[:0]), segments=True)
    empty = score_case(model, case)
    assert empty.hole.from_truth == Distances.between(case.partial, case.missing).errors.from_truth
    assert (empty.f_score_03, empty.density_aware, empty.parts) == (0, 1, PartScore(0, 0, 0))
    table = tabulate(Report({"Table": [empty, score(1)]}), beside_published=False)
    assert dict(zip(table.headings, table.rows[-1], strict=True))["% empty"] == "50.0"


def test_a_point_is_lone_unless_generated_or_visible_points_are_near():
    line = np.arange(18.0)[:, None] * (1, 0, 0)
    generated = np.concatenate([line, line, [[5, 30, 0], [5, 60, 0]]])
    assert lone_share(generated, line + 1000) == 2 / 20
    assert lone_share(generated, line + np.array([0, 61, 0])) == 1 / 20


def score(error, miou=None):
    parts = None if miou is None else PartScore(miou, miou / 2, 100)
    return Score(Errors(error, 2 * error), Errors(0, 0), 0, 0, 0, 0, 0, 0, parts=parts)


def test_the_mean_is_unweighted_and_counts_every_category_of_your_own():
    report = Report({"Chair": [score(0), score(2)], "valves": [score(3)], "Knife": [score(8)]})
    assert (report.mean, report.averaged_count) == (score(4), 4)
    assert report.instance_parts is report.located is None


def test_the_mean_of_shapenet_part_is_over_the_papers_categories():
    shapes = {each.name: [score(1 if each.name in published.HOLE else 17)] for each in CATEGORIES}
    assert (Report(shapes).mean, Report(shapes).averaged_count) == (score(1), 13)
    assert Report(shapes | {"Sofa": [score(4)]}).mean == score(4)


def test_part_scores_are_over_all_shapes_and_over_all_categories():
    report = Report({"Chair": [score(0, 90)] * 3, "Knife": [score(0, 50)], "Vase": [score(0)]})
    assert (report.instance_parts, report.class_parts) == (
        PartScore(80, 40, 100),
        PartScore(70, 35, 100),
    )


def test_the_published_categories_add_up_to_the_published_mean():
    mean = Report(
        {name: [Score(e, e, 0, 0, 0, 0, 0, 0)] for name, e in published.HOLE.items()}
    ).mean.hole
    assert mean.total == pytest.approx(published.MEAN_HOLE.total, abs=0.005)


def test_blind_crops_are_a_quarter_from_anywhere_with_no_hint(samples):
    cases = list(make_cases(copies(samples["sample-desk"], 50), "blind"))
    assert {(len(case.missing), case.hole) for case in cases} == {(512, None)}
    assert (np.ptp([case.crop.position for case in cases], axis=0) > 2).all()
    assert Located.of([0.05, 0.1, 0.15, 0.7]) == Located(0.125, 75)


def test_the_density_aware_distance_charges_for_clumps():
    truth = np.array([[0, 0, 0], [0.001, 0, 0], [0.002, 0, 0], [0.003, 0, 0]])
    assert density_aware_chamfer(truth, truth) == 0
    assert density_aware_chamfer(truth[[1, 1, 1, 1]], truth) == pytest.approx(0.75, abs=0.01)
    assert density_aware_chamfer(truth + 1, truth) == 1


def test_rough_has_the_crops_of_blind_and_a_hole_that_is_off_by_a_tenth(samples):
    both = (make_cases(samples.values(), protocol) for protocol in ("rough", "blind"))
    for rough, blind in zip(*both, strict=True):
        assert rough.crop == blind.crop
        assert np.linalg.norm(rough.hole - rough.missing.mean(axis=0)) == pytest.approx(0.1)

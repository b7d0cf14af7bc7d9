import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pfnet_core import Cloud, read_cloud, write_cloud
from pfnet_core.cli.main import main
from pfnet_core.datasets import Benchmark, Entry, open_dataset
from pfnet_core.evaluation import chamfer_l1, chamfer_l2, conventions
from pfnet_core.evaluation.conventions import Convention
from pfnet_core.evaluation.export import board_as_text
from pfnet_core.evaluation.overlap import overlap_note
from pfnet_core.evaluation.results import new_points_in
from pfnet_core.evaluation.robustness import measure_robustness
from pfnet_core.evaluation.scoreboard import Scoreboard
from pfnet_core.evaluation.scoring import score_case
from pfnet_core.evaluation.suite import Key, Setting, Suite
from tests import benchmark_copies as copies

CHAIR = "03001627/sample-dining-chair"


@pytest.fixture
def evaluate(capsys, tmp_path, monkeypatch):
    """Runs `pfnet evaluate`, and returns what it printed, or the JSON of that, and its errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        main(["evaluate", *line.split()])
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out, err

    return run


@pytest.fixture
def pcn(tmp_path, samples):
    return copies.pcn(tmp_path / "PCN", samples)


def board(counts, gaps, views=1, **convention):
    """Two methods, of which the first is worse by `gaps`, on categories of `counts` shapes."""
    names = np.repeat([f"c{number}" for number in range(len(counts))], counts)
    keys = [
        Key(i, Entry(str(i), n, "test"), str(v)) for i, n in enumerate(names) for v in range(views)
    ]
    scores = {
        "=a_b": [{"CD-L1": 5 + gaps[key.index], "F-score": 0.5} for key in keys],
        "other": [{"CD-L1": 5.0, "F-score": 0.25} for _ in keys],
    }
    setting = Setting("PCN", "test", "stored")
    return Scoreboard(setting, keys, scores, Convention("CD-L1", **convention))


def test_a_model_and_results_share_one_table_of_pcns_measures(evaluate, pcn):
    evaluate("--data PCN --save-inputs inputs")
    results = "--results PCN/test/complete --results inputs"
    report, _ = evaluate(f"--data PCN --model any-scan {results} --json")
    chair = {name: each["categories"]["Chair"] for name, each in report["methods"].items()}
    clouds = [
        read_cloud(pcn / "test" / name).points
        for name in (f"partial/{CHAIR}/00.pcd", f"complete/{CHAIR}.pcd")
    ]
    assert chair["inputs"]["CD-L1"] == pytest.approx(1000 * chamfer_l1(*clouds))
    assert chair["complete"] == {"CD-L1": 0, "CD-L2": 0, "F-score": 1, "DCD": 0}
    assert chair["any-scan"]["CD-L2"] < chair["inputs"]["CD-L2"]
    assert (report["shapes"], report["published"]) == ({"Airplane": 1, "Chair": 1}, {})
    assert len(report["differences"]) == 3
    *_, overlap, sizes = report["caveats"]
    assert "any-scan has trained on ShapeNet-Part" in overlap
    assert "Outputs of inputs have another number" in sizes


def test_published_rows_need_the_whole_split_and_missing_results_are_named(
    evaluate, pcn, monkeypatch
):
    small = replace(conventions._OWN[Benchmark.PCN], test_inputs=2)
    monkeypatch.setitem(conventions._OWN, Benchmark.PCN, small)
    line = "--data PCN --format md --results " + str(shutil.copytree(pcn / "test/complete", "mine"))
    out, _ = evaluate(line)
    assert "| AdaPoinTr (published) | - | 6.53 |" in out
    assert "PoinTr and AdaPoinTr from the README of PoinTr's repository" in out
    (pcn.parent / "mine" / f"{CHAIR}.pcd").unlink()
    out, err = evaluate(line)
    assert "published" not in out
    assert "mine has no result for 1 of 2 inputs" in out
    assert err == "Missing from mine: Chair/sample-dining-chair/00\n"


@pytest.mark.parametrize(
    "name",
    [
        "chairs/sample-dining-chair.npz",
        f"test/{CHAIR}/00.ply",
        "03001627-sample-dining-chair.xyz",
        "sample-dining-chair.pcd",
        "sample-dining-chair/fine.xyz",
        "Chair/sample-dining-chair_pred.ply",
    ],
)
def test_a_result_is_found_by_category_and_id_in_any_format(evaluate, pcn, name):
    write_cloud(f"mine/{name}", read_cloud(pcn / f"test/complete/{CHAIR}.pcd"))
    report, _ = evaluate("--data PCN --results mine --json")
    assert report["methods"]["mine"]["categories"]["Chair"]["F-score"] == 1
    write_cloud(f"mine/{CHAIR}.csv", Cloud(np.eye(3)))
    assert "are both results for" in evaluate("--data PCN --results mine")[1]


def test_shapenet_55_reports_three_difficulties_and_their_mean(evaluate, tmp_path, samples):
    copies.shapenet55(tmp_path / "data", samples)
    evaluate("--data data/ShapeNet-34 --save-inputs cut")
    report, _ = evaluate("--data data/ShapeNet-34 --results cut --json")
    simple, moderate, hard, _, mean, *_ = report["methods"]["cut"]["mean"].values()
    assert (report["protocol"], report["inputs"], report["headline"]) == ("corners", 24, "CD-L2")
    assert simple < moderate < hard
    assert mean == pytest.approx((simple + moderate + hard) / 3)


def test_mvp_is_in_ten_thousandths_over_all_views(evaluate, tmp_path, samples):
    dataset = open_dataset(copies.mvp(tmp_path / "MVP", samples))
    evaluate("--data MVP --save-inputs same")
    errors = [
        chamfer_l2(dataset.partial(index, view), dataset[index].points)
        for index in dataset.indices("test")
        for view in dataset.views(index)
    ]
    report, _ = evaluate("--data MVP --results same --json")
    assert report["methods"]["same"]["mean"]["CD-L2"] == pytest.approx(1e4 * np.mean(errors))


def test_kitti_has_fidelity_and_with_pcns_cars_mmd(evaluate, tmp_path, samples):
    car = samples["sample-saloon-car"].in_unit_sphere()[:300] / 2
    copies.kitti(tmp_path / "KITTI", [car[:20], car[:1]])
    for number in range(2):
        write_cloud(f"whole/frame_0_car_{number}.ply", Cloud(car))
    assert "MMD is left out" in evaluate("--data KITTI --results whole")[0]
    for split, points in (("train", car * 2), ("val", car)):
        write_cloud(f"PCN/{split}/complete/02958343/{split}.pcd", Cloud(points))
        write_cloud(f"PCN/{split}/partial/02958343/{split}/00.pcd", Cloud(points))
    report, _ = evaluate("--data KITTI --results whole --model mirror --json")
    assert report["methods"]["whole"]["mean"] == pytest.approx({"fidelity": 0, "MMD": 0}, abs=1e-6)
    assert report["methods"]["mirror"]["mean"]["MMD"] > 1
    assert "mirror added nothing to 2 of the inputs." in report["caveats"]


def test_pairs_are_scored_whole_in_their_unit_sphere(evaluate):
    points = np.random.default_rng(0).random((50, 3))
    for name, scale in (("small/a", 1), ("large/b", 1000)):
        write_cloud(f"pairs/complete/{name}.ply", Cloud(points * scale))
        write_cloud(f"pairs/partial/{name}.ply", Cloud(points[:9] * scale))
    report, _ = evaluate("--data pairs --results pairs/partial --json")
    large, small = report["methods"]["partial"]["categories"].values()
    assert (report["split"], large) == ("all", pytest.approx(small))


@pytest.mark.parametrize("protocol", ["click", "view"])
def test_our_own_protocols_go_out_and_come_back(evaluate, small_shapenet, tmp_path, protocol):
    line = f"--data {small_shapenet} --per-category 1 --protocol {protocol}"
    evaluate(f"{line} --save-inputs inputs")
    suite = Suite(open_dataset(small_shapenet), protocol, per_category=1)
    manifest = json.loads((tmp_path / "inputs/inputs.json").read_text())["inputs"]
    for key in suite.keys:
        question, name = suite.question(key), suite.file_name(key)
        assert_allclose(read_cloud(f"inputs/{name}").points, question.partial, atol=1e-6)
        assert ("hole" in manifest[name]) == (protocol == "click")
        write_cloud(f"right/{name}", Cloud(np.concatenate([question.partial, question.missing])))
    mean = evaluate(f"{line} --results right --json")[0]["mean"]
    assert mean["f_score_01" if protocol == "click" else "f_score"] > 0.99
    assert f"are for {protocol}" in evaluate(f"--data {small_shapenet} --results inputs")[1]
    assert "already in use" in evaluate(f"{line} --save-inputs inputs")[1]


def test_a_results_new_points_are_found_however_it_treats_the_input(chair):
    redrawn = chair.partial + np.random.default_rng(0).normal(0, 0.004, chair.partial.shape)
    assert len(new_points_in(Cloud(chair.missing), chair.partial)) == 512
    assert len(new_points_in(Cloud(chair.complete.round(4)), chair.partial)) == 512
    new = new_points_in(Cloud(np.concatenate([redrawn, chair.missing])), chair.partial)
    assert 480 < len(new) <= 512
    assert chamfer_l1(new, chair.missing) < 1e-3


def test_the_mean_weighs_categories_or_inputs_as_the_benchmark_does():
    assert board([3, 1], [0, 0, 0, 4]).means("=a_b")["CD-L1"] == 7
    assert board([3, 1], [0, 0, 0, 4], weighs_categories=False).means("=a_b")["CD-L1"] == 6


def test_the_interval_is_that_of_the_shapes_however_many_views_they_have():
    gaps = np.random.default_rng(0).normal(1, 2, 100)
    (one,), (many,) = board([100], gaps).differences, board([100], gaps, views=8).differences
    assert_allclose(
        one.interval, gaps.mean() + np.array([-1.96, 1.96]) * gaps.std() / 10, atol=0.02
    )
    assert_allclose(many.interval, one.interval)
    assert board([9], range(9)).differences[0].interval is None


def test_the_best_is_bold_and_names_stay_text():
    scores = board([10], [1] * 10)
    assert r"| =a\_b | 10 | 6.000 | **0.500** |" in board_as_text(scores, ".md")
    assert r"other & 10 & \textbf{5.000} & 0.250" in board_as_text(scores, ".tex")
    first, second = csv.DictReader(board_as_text(scores, ".csv").splitlines())
    assert (first["method"], second["CD-L1 less =a_b, high"]) == ("'=a_b", "-1.000")
    assert "CD-L1 averages" in first["notes"]


@pytest.mark.parametrize(
    ("training", "split", "said"),
    [
        ({"data": "PCN"}, "test", False),
        ({"data": "PCN"}, "train", True),
        ({"data": "ModelNet40 + valves"}, "test", False),
        ({"data": "PCN", "started_from": {"data": "solids + MVP"}}, "test", True),
    ],
)
def test_overlap_is_traced_through_fine_tuning(pcn, training, split, said):
    assert bool(overlap_note("mine", training, open_dataset(pcn), split)) == said


def test_robustness_starts_from_the_rough_score_and_draws_curves(model, samples, tmp_path):
    suite = Suite(open_dataset("samples"), "rough")
    result = measure_robustness({"$ours": model}, [samples[suite.keys[0].entry.id]])
    clean = score_case(model, suite.question(suite.keys[0])).hole.total
    noise, tilt, sparsity, missing = (each["$ours"] for each in result.errors.values())
    assert noise[0] == tilt[0] == sparsity[0] == missing[1] == clean
    assert min(noise[-1], tilt[-1], sparsity[-1], missing[-1]) > clean
    result.draw(tmp_path / "curves.svg")
    assert "$ours" in (tmp_path / "curves.svg").read_text().replace("\\", "")

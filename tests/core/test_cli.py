import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from pfnet_core.cli.main import main
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation import published
from pfnet_core.storage.weights import read_info
from tests import benchmark_copies as copies


@pytest.fixture
def pfnet(capsys, small_shapenet, tmp_path, monkeypatch):
    """Runs a command line in which DATA is a data set, and returns its status and output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        status = main([str(small_shapenet) if word == "DATA" else word for word in line.split()])
        return status, *capsys.readouterr()

    return run


def test_train_export_and_evaluate(pfnet, tmp_path):
    assert pfnet("train --data DATA --out run --steps 2 --batch-size 2")[0] == 0
    assert pfnet("export --model run --out mine.safetensors --data DATA")[0] == 0
    _, out, _ = pfnet("evaluate --model mine.safetensors --data DATA --protocol click --json")
    stored = read_info(tmp_path / "mine.safetensors").scores["click"]
    assert json.loads(out)["mean"]["hole"] == stored
    assert "already exists" in pfnet("export --model run --out mine.safetensors")[2]


def test_the_table_stands_beside_the_published_figures(pfnet, small_shapenet, monkeypatch):
    assert "published" not in pfnet("evaluate --data DATA")[1]
    monkeypatch.setattr(published, "TEST_SHAPES", len(open_dataset(small_shapenet).indices("test")))
    _, out, _ = pfnet("evaluate --data DATA")
    assert "2.074 / 1.824" in next(line for line in out.splitlines() if "Chair" in line)
    assert "2.426 / 2.117" not in out  # that mean is over categories that this copy lacks


def test_a_few_shapes_of_each_category_do_not_stand_beside_them(pfnet):
    _, out, _ = pfnet("evaluate --data DATA --per-category 1")
    assert "published" not in out
    assert "the first 1 of each category" in out
    assert next(line for line in out.splitlines() if "Chair" in line).split()[1] == "1"


def test_evaluate_reports_parts_and_located_holes(pfnet):
    _, out, _ = pfnet("evaluate --data DATA --model grjointnet --protocol blind")
    for words in (
        "regenerated",
        "DCD",
        "with the category given",
        "Category accuracy",
        "within 0.2",
    ):
        assert words in out
    report = json.loads(pfnet("evaluate --data DATA --no-give-category --json")[1])
    assert (report["category_given"], report["located"]) == (False, None)
    assert 50 < report["instance_parts"]["input_miou"] <= 100


def test_raw_scores_the_points_before_settling_and_says_so(pfnet):
    line = "evaluate --data samples --protocol click --json"
    settled, raw = (json.loads(pfnet(line + more)[1]) for more in ("", " --raw"))
    assert (settled["raw"], raw["raw"]) == (False, True)
    assert settled["mean"]["percent_lone"] < raw["mean"]["percent_lone"]
    assert "attention-pyramid, raw, on" in pfnet("evaluate --data DATA --raw")[1]


def test_a_trained_locator_can_stand_in_for_the_bundled_one(pfnet):
    assert pfnet("train --model locator --data DATA --out run --steps 1 --batch-size 2")[0] == 0
    line = "evaluate --data DATA --protocol blind --json"
    ours, bundled = (
        json.loads(pfnet(line + more)[1])["located"] for more in (" --locator run", "")
    )
    assert ours["median_error"] > bundled["median_error"]


def test_a_trained_orienter_can_stand_in_for_the_bundled_one(pfnet):
    assert pfnet("train --model orienter --data DATA --out run --steps 1 --batch-size 2")[0] == 0
    line = "evaluate --data DATA --protocol view-any-pose --per-category 1 --json --orienter run"
    assert json.loads(pfnet(f"{line} --model any-scan")[1])["mean"]["percent_upright"] < 100
    assert "is for any-scan" in pfnet(f"{line} --model pfnet")[2]


def test_one_scoring_of_several_folders_is_written_in_several_formats(pfnet, samples, tmp_path):
    folder = copies.pcn(tmp_path / "PCN", samples)
    for name in "abc":
        shutil.copytree(folder / "test/complete", name)
    line = "evaluate --data PCN --results a b --results c --format tex"
    _, out, _ = pfnet(f"{line} --out table.tex table.json")
    assert (tmp_path / "table.tex").read_text() == out
    assert list(json.loads((tmp_path / "table.json").read_text())["methods"]) == ["a", "b", "c"]
    assert "already exists" in pfnet(f"{line} --out table.tex")[2]


def test_missing_results_are_named_before_any_is_scored(pfnet, samples, tmp_path):
    folder = shutil.copytree(
        copies.pcn(tmp_path / "PCN", samples) / "test/complete", tmp_path / "a"
    )
    plane, chair = sorted(folder.rglob("*.pcd"))
    plane.unlink()
    chair.write_bytes(b"")
    missing, failure = pfnet("evaluate --data PCN --results a")[2].splitlines()
    assert missing == "Missing from a: Airplane/sample-airliner/00"
    assert chair.name in failure


def test_robustness_takes_every_pair_of_a_folder_without_splits(pfnet, samples, tmp_path):
    folder = shutil.copytree(copies.pcn(tmp_path / "PCN", samples) / "test", tmp_path / "pairs")
    for half in ("partial", "complete"):
        (folder / half / "03001627").rename(folder / half / "seats")
    assert json.loads(pfnet("robustness --data pairs --model mirror --json")[1])["shapes"] == 2


def test_models_lists_sizes_and_scores(pfnet):
    compact, paper = (line for line in pfnet("models")[1].splitlines() if "pfnet" in line)
    assert " MB" in compact
    assert compact.count(" / ") == 2
    assert "76,567,576" in paper


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate --data nowhere", "no such file or folder"),
        ("evaluate --data DATA --model [bold]x", "[bold]x is not a file"),
        ("evaluate --data DATA --model pfnet-paper", "comes without weights"),
        ("evaluate --data DATA --device cuda:99", "no device 'cuda:99'"),
        ("evaluate --data DATA --per-category 0", "at least 1"),
        ("evaluate --data DATA --protocol stored", "no partial clouds"),
        ("evaluate --data DATA --results nowhere", "no folder of results"),
        ("evaluate --data DATA --results .", "called like 02691156/"),
        ("evaluate --data DATA --model mirror --model mirror", "mirror is given twice"),
        ("evaluate --data DATA --model DATA", "give it to --results"),
        ("evaluate --data DATA --results any-scan", "give it to --model"),
        ("evaluate --data DATA --results . --raw", "no --model is given"),
        ("evaluate --data DATA --results --json", "--results needs a name"),
        ("evaluate --data DATA --json --format tex", "either --json or --format"),
        ("evaluate --data DATA --out table.xlsx", "should end in .csv"),
        ("evaluate --data DATA --save-inputs run --out a.csv", "--out needs a --model"),
        ("complete a.ply -o b.ply --hole 0 0 0 --hole 1 1 1", "--hole is given 2 times"),
        ("robustness --data DATA --out curves.doc", "should end in .pdf"),
        ("train --data DATA --out run --preset paper --model any-scan", "has no preset paper"),
        ("export --model pfnet --out a.safetensors --per-category 1", "needs --data"),
        ("train --data DATA --out run --model any-scan --warp", "takes no warp"),
        ("train --data DATA --out run --model other", "no model 'other'"),
        ("train --data DATA --out run --model mirror", "nothing to learn"),
        ("train --data DATA --out run --steps 5 --minutes 1", "either steps or minutes"),
        ("train --data DATA --out run --minutes 0", "above 0"),
        ("train --data DATA --out run --seed -1", "seed must be from 0"),
        ("train --data DATA --out run --batch-size 1", "at least 2"),
        ("train --data DATA --out run --model locator --air-weight 20", "generates no points"),
        ("train --data DATA --out DATA", "already in use"),
        ("train --data samples --out run --categories Sofa", "no category 'Sofa'"),
        ("train --data samples DATA --out run --data-shares 1", "each data set, or none: 2, not 1"),
        ("train --data samples DATA --out run --data-shares 1 0", "shares must be above 0"),
        ("train --data DATA DATA --out run", "given twice"),
        ("train --data --out run", "at least one data set"),
        ("train --resume run", "not a run folder"),
    ],
)
def test_mistakes_get_one_sentence(pfnet, tmp_path, line, cause):
    status, out, err = pfnet(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_saves_and_says_how_to_go_on(small_shapenet, tmp_path):
    code = "from pfnet_core.cli.main import main; raise SystemExit(main())"
    options = ["--data", small_shapenet, "--out", "my run", "--batch-size", "2", "--steps", "9999"]
    command = [sys.executable, "-c", code, "train", *options]
    log = tmp_path / "my run" / "metrics.jsonl"
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size):
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert "pfnet train --resume 'my run'" in process.communicate()[0]
    saved = read_info(tmp_path / "my run" / "latest.safetensors").training["step"]
    assert saved == len(log.read_text().splitlines())


def test_render_replaces_no_file_unasked(tmp_path):
    (picture := tmp_path / "a.png").write_text("mine")
    command = [sys.executable, "-m", "workbench", "scene.json", "--render", picture]
    assert "give --overwrite" in subprocess.run(command, capture_output=True, text=True).stderr
    assert picture.read_text() == "mine"

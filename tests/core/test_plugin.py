import json
import os
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"


def test_the_example_installs_trains_and_scores(tmp_path):
    site, run = tmp_path / "site", tmp_path / "run"

    def python(*words):
        command, environment = [sys.executable, *words], os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    python("-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", site, EXAMPLE)
    python(
        "-m",
        "pfnet_core",
        "train",
        "--model",
        "tiny",
        "--data",
        "samples",
        "--out",
        run,
        "--steps",
        "100",
    )
    assert json.loads((run / "run.json").read_text())["recipe"]["batch_size"] == 8
    losses = [json.loads(line)["loss"] for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert sum(losses[-10:]) < 0.8 * sum(losses[:10])
    scores = python("-m", "pfnet_core", "evaluate", "--model", run, "--data", "samples", "--json")
    assert json.loads(scores.stdout)["mean"]["hole"]["to_truth"] > 0

    listing = "from pfnet_core.models.registry import *; import sys; "
    listing += "print(trainable_models()[-1], 'torch' in sys.modules)"
    assert python("-c", listing).stdout.split() == ["tiny", "False"]

import pytest

from pfnet_core import PFNetError
from pfnet_core.cli.main import main
from pfnet_core.storage.assets import bundled_weights
from pfnet_core.storage.run_folder import RunFolder
from pfnet_core.storage.weights import read_info
from pfnet_core.training.run import Run
from pfnet_core.training.stages import read_stages

TWO_STAGES = """
model = "locator"
batch-size = 2
[[stage]]
steps = 2
[[stage]]
steps = 1
learning_rate = 1e-4
"""


def test_stages_follow_each_other_and_go_on_after_a_stop(tmp_path, monkeypatch):
    (file := tmp_path / "recipe.toml").write_text(TWO_STAGES, encoding="utf-8-sig")
    line = ["train", f"--recipe={file}", "--data=samples", f"--out={tmp_path / 'run'}"]
    with monkeypatch.context() as patch:
        train = Run.train
        patch.setattr(Run, "train", lambda run, _: train(run, lambda: True))
        assert main(line) == 0
    assert [each.name for each in (tmp_path / "run").iterdir()] == ["1"]
    assert main(line) == 0
    last = read_info(RunFolder(tmp_path / "run/2").latest_weights).training
    assert (last["recipe"]["learning_rate"], last["recipe"]["batch_size"]) == (1e-4, 2)
    assert (last["step"], last["started_from"]["step"]) == (1, 2)

    file.write_text(TWO_STAGES.replace("batch-size = 2", "batch-size = 3"))
    assert main(line) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("steps = ", "not TOML"),
        ("[stage]", r"\[\[stage\]\]"),
        ("[[stage]]\n[[stage]]\nlearning-rat = 1", "stage 2: .*'learning_rat'"),
        ("steps = 'many'", "'many'"),
        ("batch-size = 1", "at least 2"),
    ],
)
def test_a_mistake_in_any_stage_is_named_before_the_first_trains(tmp_path, text, cause):
    (file := tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(PFNetError, match=cause):
        read_stages(file, ("samples",), tmp_path)


@pytest.mark.parametrize("name", bundled_weights())
def test_every_bundled_model_has_a_recipe(name, tmp_path):
    data = ("samples",) * {"any-scan": 7, "orienter": 6}.get(name, 1)
    stages = read_stages(bundled_weights()[name].with_suffix(".toml"), data, tmp_path)
    assert {each.model for each in stages} == {name}

import pytest
import torch

from benchmarks.completion import complete_plainly
from benchmarks.measuring import Result
from pfnet_core import Frame
from pfnet_core.datasets import open_dataset
from pfnet_core.models.hole_model import HoleModel
from pfnet_core.models.pfnet.config import PAPER
from pfnet_core.models.pfnet.network import PFNet


def test_the_plain_baseline_computes_what_the_fast_path_does():
    torch.manual_seed(0)
    network, visible = PFNet(PAPER), open_dataset("samples")[0].draw()[:1536]
    for _ in range(20):  # so that batch norm has statistics to fold
        network.encoder([torch.randn(2, 8, 3)] * 3)
    result = HoleModel("pfnet-paper", network).complete(visible, frame=Frame())
    assert complete_plainly(network, result.seen).numpy() == pytest.approx(result.points, abs=1e-5)


@pytest.mark.parametrize(
    ("goal", "ratio", "verdict"),
    [
        ({"at_least": 3}, "4.0× faster", "≥ 3×, met"),
        ({"at_least": 5}, "4.0× faster", "≥ 5×, missed"),
        ({"at_most": 0.5}, "0.25×", "≤ 0.5×, met"),
        ({"at_most": 0.2}, "0.25×", "≤ 0.2×, missed"),
    ],
)
def test_a_result_says_whether_its_goal_is_met(goal, ratio, verdict):
    result = Result("work", "peer", ours=2, theirs=8, **goal)
    assert (result.ratio, result.verdict) == (ratio, verdict)

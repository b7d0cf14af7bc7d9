"""The networks against what the authors' code computes, for the same seeded weights."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

from pfnet_core import Crop, Frame, PFNetError, load_model
from pfnet_core.models.network import Truth
from pfnet_core.models.pfnet.authors import read_authors_discriminator
from pfnet_core.ops import chamfer_distance, gather_points

REFERENCE = Path(__file__).parents[1] / "reference"
EXPECTED = {name: torch.tensor(a) for name, a in np.load(REFERENCE / "pfnet_outputs.npz").items()}
HOLES = gather_points(EXPECTED["complete"], EXPECTED["hole_index"].long())


def seeded(name, shape):
    noise = 2 * np.random.default_rng(zlib.crc32(name.encode())).random(shape, np.float32) - 1
    match name.split(".")[-3:], len(shape):
        case [*_, "num_batches_tracked"], _:
            return 1
        case ["latentfeature", "conv1", "weight"], _:
            return np.abs(noise) * np.sqrt(2, dtype=np.float32)
        case [*_, "weight" | "running_var"], 1:
            return 1 + noise / 4
        case _, 1:
            return noise / 10
    return noise * np.float32(np.sqrt(6 / noise[0].size))


def write_checkpoint(folder, network):
    shapes = json.loads((REFERENCE / "pfnet_tensors.json").read_text())[network]
    tensors = {name: torch.as_tensor(seeded(name, shape)) for name, shape in shapes.items()}
    torch.save({"epoch": 1, "state_dict": tensors}, folder / f"{network}.pth")
    return folder / f"{network}.pth"


@pytest.fixture(scope="module")
def paper_model(tmp_path_factory):
    path = write_checkpoint(tmp_path_factory.mktemp("authors"), "generator")
    yield load_model(path, device="cpu")
    path.unlink()  # 300 MB


@pytest.fixture(scope="module")
def zeroed():
    clouds = EXPECTED["complete"].clone()
    for cloud, rows in zip(clouds, EXPECTED["hole_index"].long(), strict=True):
        cloud[rows] = 0
    return clouds


@pytest.fixture(scope="module")
def prediction(paper_model, zeroed):
    with torch.no_grad():
        return paper_model.network(zeroed, torch.zeros(2, 3))


def assert_matches(ours, name):
    assert (ours - EXPECTED[name]).abs().max() <= 1e-4 * EXPECTED[name].abs().max()


def test_the_crop():
    for row, viewpoint in enumerate(EXPECTED["viewpoint"].tolist()):
        missing = Crop(viewpoint, 512).removed_indices(EXPECTED["complete"][row].numpy())
        assert missing.tolist() == EXPECTED["hole_index"][row].tolist()


def test_the_three_scales(prediction, zeroed):
    assert torch.equal(prediction.scales[0], zeroed)
    for scale, name in zip(
        prediction.scales[1:], ("fps_1024_from_0", "fps_512_from_1"), strict=True
    ):
        assert torch.equal(scale, gather_points(zeroed, EXPECTED[name].long()))


def test_the_generator(paper_model, prediction):
    assert paper_model.network.parameter_count == 76_567_576
    assert list(prediction.levels) == ["coarse", "mid", "fine"]
    for name, level in prediction.levels.items():
        assert_matches(level, name)


def test_the_discriminator(tmp_path):
    network = read_authors_discriminator(write_checkpoint(tmp_path, "discriminator")).eval()
    assert sum(parameter.numel() for parameter in network.parameters()) == 197_505
    assert_matches(network(HOLES), "discriminator_logit_of_hole")


@pytest.mark.parametrize(
    ("epoch", "coarse", "mid"), [(29, 0.01, 0.02), (30, 0.05, 0.1), (80, 0.1, 0.2)]
)
def test_the_loss(paper_model, prediction, epoch, coarse, mid):
    to_truth, from_truth = chamfer_distance(prediction.levels["fine"], HOLES)
    assert_matches(to_truth.mean(), "pred_to_gt")
    assert_matches(from_truth.mean(), "gt_to_pred")
    truth = Truth(HOLES, *[None] * 4, centre=0, radius=1)
    terms = paper_model.network.loss(prediction, truth, epoch)
    assert_matches(terms["fine"], "point_loss")
    assert terms["loss"] == pytest.approx(
        terms["fine"] + coarse * terms["coarse"] + mid * terms["mid"]
    )


def test_complete_pads_with_zeros_and_takes_the_given_frame(paper_model):
    partial, _ = Crop((1, 0, 1), 512).split(EXPECTED["complete"][0].numpy())
    result = paper_model.complete(partial, frame=Frame())
    assert [len(scale) for scale in result.scales] == [2048, 1024, 512]
    assert not result.scales[0][1536:].any()
    # Only the farthest-point subsets differ from the authors' input, by starting elsewhere.
    expected = EXPECTED["fine"][0].numpy()
    assert np.abs(result.points - expected).mean() < 0.05 * np.abs(expected).mean()


def test_the_discriminator_is_not_taken_for_a_model(tmp_path):
    with pytest.raises(PFNetError, match="discriminator"):
        load_model(write_checkpoint(tmp_path, "discriminator"))

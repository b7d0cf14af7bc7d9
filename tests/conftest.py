import numpy as np
import pytest
from hypothesis import settings
from scipy.spatial.transform import Rotation

from pfnet_core import load_model
from pfnet_core.datasets import open_dataset
from pfnet_core.evaluation.protocols import make_case
from tests import shapenet_copies
from tests.strategies import TILT

settings.register_profile("quick", max_examples=30, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PFNET_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def samples():
    dataset = open_dataset("samples")
    return {shape.entry.id: shape for shape in dataset.read(range(len(dataset)))}


@pytest.fixture(scope="session")
def small_shapenet(tmp_path_factory, samples):
    """A folder in ShapeNet-Part's first layout, filled with the sample shapes."""
    folder = tmp_path_factory.mktemp("shapenet")
    shapenet_copies.write(folder, "pts", shapenet_copies.deal(samples.values()))
    return folder


@pytest.fixture(scope="session")
def model():
    return load_model(device="cpu")


@pytest.fixture(scope="session")
def chair(samples):
    """A chair without the corner that faces (1, 0, 1)."""
    return make_case(samples["sample-dining-chair"], "paper", 2)


@pytest.fixture(scope="session")
def egg():
    """Tilted, and what a sensor three radii away sees of it."""
    sphere = Rotation.random(6000, np.random.default_rng(0)).apply([0, 0, 1])
    whole = (sphere * (0.75, 1, 0.75)) @ TILT.T
    return whole[sphere @ (0.8, 0.3, 0.52) > 0.33], whole

import runpy
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pfnet_core import PFNetError, ops
from pfnet_core.ops import nearest
from pfnet_core.ops.farthest import farthest_indices_plain
from tests.strategies import clouds, seeds

# float32 on the CPU takes the compiled path; the others take the plain one.
PATHS = [("cpu", torch.float32), ("cpu", torch.float64)]
if (best := ops.choose_device()).type != "cpu":
    PATHS.append((best, torch.float32))
on_every_path = pytest.mark.parametrize(("device", "dtype"), PATHS)


def on_a_line(*xs, device="cpu", dtype=torch.float32):
    return torch.tensor([[[x, 0, 0] for x in xs]], device=device, dtype=dtype)


def lattice(seed, size):
    """Whole coordinates: distances are exact and ties are common."""
    return torch.randint(6, (3, size, 3), generator=torch.manual_seed(seed)).float()


@on_every_path
def test_farthest_points_by_hand(device, dtype):
    line = on_a_line(0, 1, 4, 10, 7, device=device, dtype=dtype)
    assert ops.farthest_indices(line, 5, start=0).tolist() == [[0, 3, 2, 4, 1]]
    assert ops.farthest_indices(line, 2).tolist() == [[3, 0]]
    assert ops.farthest_indices(line, 7, start=0)[0, 5:].tolist() == [0, 0]


@on_every_path
def test_chamfer_distance_and_its_gradient_by_hand(device, dtype):
    predicted = on_a_line(0, 3, device=device, dtype=dtype).requires_grad_()
    truth = on_a_line(1, 5, 9, device=device, dtype=dtype).requires_grad_()
    to_truth, from_truth = ops.chamfer_distance(predicted, truth)
    assert (to_truth.item(), from_truth.item()) == pytest.approx((5 / 2, 41 / 3))
    from_truth.backward()
    assert predicted.grad[0, :, 0].tolist() == pytest.approx([-2 / 3, -16 / 3])
    assert truth.grad[0, :, 0].tolist() == pytest.approx([2 / 3, 4 / 3, 4])


@given(seeds, st.integers(1, 90), st.integers(1, 90))
def test_the_compiled_and_the_plain_paths_agree_even_on_ties(seed, size, count):
    first, second = lattice(seed, size), lattice(seed + 1, count)
    plain = farthest_indices_plain(first, torch.zeros(3, dtype=torch.long), count)
    assert torch.equal(ops.farthest_indices(first, count, start=0), plain)
    plain = nearest.nearest_indices_plain(first, second)
    assert torch.equal(ops.nearest_indices(first, second), plain)


@pytest.mark.parametrize("size", [1500, 9000])
def test_skipping_blocks_of_a_large_cloud_changes_no_answer(size):
    first, second = torch.randint(40, (2, 1, size, 3), generator=torch.manual_seed(0)).float()
    plain = farthest_indices_plain(first, torch.tensor([7]), 600)
    assert torch.equal(ops.farthest_indices(first, 600, start=7), plain)
    plain = nearest.nearest_indices_plain(first, second[:, :700])
    assert torch.equal(ops.nearest_indices(first, second[:, :700]), plain)


@given(clouds(), clouds())
def test_nearest_distances_match_a_kd_tree(queries, targets):
    found = ops.nearest_distances(*(torch.tensor(c).float()[None] for c in (queries, targets)))
    assert found[0].numpy() == pytest.approx(KDTree(targets).query(queries)[0] ** 2, abs=1e-4)


@given(clouds(smallest=10))
def test_a_sample_does_not_depend_on_the_order_of_the_points(cloud):
    batch = torch.tensor(cloud).float()[None]
    assert torch.equal(ops.farthest_points(batch, 8), ops.farthest_points(batch.flip(1), 8))


def test_the_plain_search_joins_its_slices(monkeypatch):
    monkeypatch.setattr(nearest, "_PAIRS_AT_ONCE", 500)
    first, second = lattice(0, 50), lattice(1, 40)
    assert torch.equal(
        nearest.nearest_indices_plain(first, second), ops.nearest_indices(first, second)
    )


@pytest.mark.parametrize("width", [3, 16])
def test_gathering_stays_within_each_cloud(width):
    values = torch.arange(8.0).view(2, 4, 1).expand(-1, -1, width)
    assert ops.gather_points(values, torch.tensor([[3], [1]]))[..., 0].tolist() == [[3], [5]]
    with pytest.raises(RuntimeError, match="out of bounds"):
        ops.gather_points(values, torch.tensor([[4], [0]]))


def test_gradients_match_finite_differences():
    pair = torch.randn(2, 2, 9, 3, dtype=torch.float64, generator=torch.manual_seed(0))
    assert torch.autograd.gradcheck(lambda both: ops.chamfer_distance(*both), pair.requires_grad_())
    assert torch.autograd.gradcheck(lambda both: ops.farthest_points(both[0], 4), pair)


@given(st.tuples(*[st.floats(width=32)] * 4))
def test_points_that_are_not_finite_stay_within_bounds(xs):
    cloud = on_a_line(*xs)
    assert set(ops.farthest_indices(cloud, 6)[0].tolist()) <= {0, 1, 2, 3}
    assert set(ops.nearest_indices(cloud, cloud)[0].tolist()) <= {0, 1, 2, 3}


@pytest.mark.parametrize("shape", [(4, 3), (1, 0, 3), (1, 4, 2), (2, 4, 3)])
def test_wrong_shapes_are_refused(shape):
    with pytest.raises(PFNetError, match="Expected"):
        ops.nearest_indices(torch.zeros(1, 4, 3), torch.zeros(shape))


@pytest.mark.parametrize(
    ("gpus", "apple", "name", "chosen"),
    [(2, False, "auto", "cuda:0"), (0, True, "auto", "mps"), (0, False, "auto", "cpu"),
     (2, False, "cpu", "cpu"), (2, False, "cuda:1", "cuda:1")],
)  # fmt: skip
def test_the_best_device_is_chosen_unless_one_is_named(monkeypatch, gpus, apple, name, chosen):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)
    assert str(ops.choose_device(name)) == chosen


@given(
    clouds(), clouds(smallest=9), st.integers(1, 9), st.sampled_from([torch.float32, torch.float64])
)
def test_neighbours_match_a_kd_tree(queries, targets, count, dtype):
    found = ops.neighbour_indices(
        *(torch.tensor(c).to(dtype)[None] for c in (queries, targets)), count
    )
    assert found[0].tolist() == KDTree(targets).query(queries, range(1, count + 1))[1].tolist()


def test_a_query_that_is_not_finite_spoils_no_other():
    queries, targets = lattice(0, 50), lattice(1, 40)
    expected = ops.neighbour_indices(queries, targets, 6)
    queries[:, ::5] = torch.nan
    finite = queries.isfinite().all(dim=2)
    assert torch.equal(ops.neighbour_indices(queries, targets, 6)[finite], expected[finite])


def test_the_transport_distance_charges_for_a_clump_that_chamfer_distance_misses():
    truth, clumped = on_a_line(0, 0, 0.2, 0.2), on_a_line(0, 0, 0, 0.2)
    assert sum(ops.chamfer_distance(clumped, truth)) == 0
    assert ops.transport_distance(clumped, truth).item() == pytest.approx(0.2**2 / 4, rel=0.05)
    assert ops.transport_distance(truth, truth).item() < 1e-5


def test_the_kernels_load_with_no_folder_to_cache_them_in(tmp_path, monkeypatch):
    # A file in a folder's place stops root too, as permissions would not.
    (blocked := tmp_path / "__pycache__").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setattr("numba.misc.appdirs.user_cache_dir", lambda *_, **__: str(blocked))
    loaded = runpy.run_path(shutil.copy(ops.kernels.__file__, tmp_path))
    assert loaded["farthest"].stats.cache_path is None
    assert ops.kernels.farthest.stats.cache_path

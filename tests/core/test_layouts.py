import shutil
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pfnet_core import Cloud, PFNetError, write_cloud
from pfnet_core.datasets import Benchmark, Dataset, open_dataset
from pfnet_core.training.data import select
from tests import benchmark_copies as copies


def splits(dataset):
    return Counter(entry.split for entry in dataset.entries)


def test_pcn_has_its_categories_splits_views_and_scale(tmp_path, samples):
    dataset = Dataset(open_dataset(copies.pcn(tmp_path / "download", samples)).file)
    assert (dataset.name, dataset.benchmark, dataset.notes) == ("PCN", Benchmark.PCN, [])
    assert {entry.category for entry in dataset.entries} == {"Airplane", "Chair", "Table"}
    assert splits(dataset) == {"train": 3, "val": 1, "test": 2}
    chair = dataset.indices("test")[1]
    _, _, points = next(copies.dealt(samples, ["test"]))
    assert_allclose(dataset[chair].points, points)
    assert_allclose(dataset.partial(chair, "00"), copies.side(points))
    assert len(dataset.views(dataset.indices("train")[0])) == 8


def test_one_split_of_pcn_does_not_pass_for_a_folder_of_pairs(tmp_path, samples):
    with pytest.raises(PFNetError, match="one split of PCN"):
        open_dataset(copies.pcn(tmp_path / "PCN", samples) / "test")


def test_a_benchmark_is_read_only_when_a_shape_is_used(tmp_path, samples):
    folder = copies.pcn(tmp_path / "PCN", samples)
    (folder / "train/complete/04379243/sample-desk.pcd").write_text("damaged")
    dataset = open_dataset(folder)
    jet, _, desk = dataset.read_lazily(dataset.indices("train"))
    assert (jet.drawn().points.shape, desk.entry.category) == ((2048, 3), "Table")
    with pytest.raises(PFNetError, match=r"sample-desk\.pcd"):
        desk.drawn()


def test_the_fingerprint_follows_the_data_and_not_its_place(tmp_path, samples):
    folder = copies.mvp(tmp_path / "one" / "MVP", samples)
    moved = shutil.copytree(folder, tmp_path / "two")
    first = open_dataset(tmp_path / "one").fingerprint
    assert open_dataset(moved / "MVP_Test_CP.h5").fingerprint == first
    (moved / "MVP_Train_CP.h5").unlink()
    assert open_dataset(moved).fingerprint != first
    with pytest.raises(PFNetError, match="several data sets"):
        open_dataset(shutil.copytree(folder, tmp_path / "one" / "other").parent)


def test_shapenet_55_and_34_share_their_clouds_and_validate_on_training_shapes(tmp_path, samples):
    folder = copies.shapenet55(tmp_path, samples)
    with (folder / "ShapeNet-55" / "train.txt").open("a") as file:
        file.write("02691156-sample-airliner.npy\r\n")
    whole, seen = open_dataset(folder), open_dataset(folder / "ShapeNet-34")
    assert (whole.name, splits(whole)) == ("ShapeNet-55", {"train": 2, "val": 1, "test": 2})
    assert (seen.benchmark, len(seen.indices("test"))) == (Benchmark.SHAPENET_34, 1)
    (folder / "shapenet_pc" / "04379243-sample-desk.npy").unlink()
    with pytest.raises(PFNetError, match=r"sample-desk\.npy is missing"):
        open_dataset(folder)


def test_mvp_gives_each_object_its_26_views(tmp_path, samples):
    dataset = open_dataset(copies.mvp(tmp_path, samples))
    plane = dataset.indices("test")[0]
    assert (dataset.entries[plane].id, dataset.entries[plane].category) == ("test-0001", "Airplane")
    assert_allclose(dataset.partial(plane, "25"), copies.side(dataset[plane].points, 25))
    (tmp_path / "MVP_Test_CP.h5").write_bytes((tmp_path / "MVP_Test_CP.h5").read_bytes()[:999])
    with pytest.raises(PFNetError, match="damaged or cut short"):
        open_dataset(tmp_path)


def test_kittis_cars_come_in_the_frame_of_their_boxes_and_teach_nothing(tmp_path):
    cars = np.random.default_rng(0).uniform(-0.5, 0.5, (3, 40, 3))
    dataset = open_dataset(copies.kitti(tmp_path, cars))
    assert_allclose([dataset.partial(index, "") for index in range(3)], cars, atol=1e-5)
    with pytest.raises(PFNetError, match="no complete shapes"):
        select([dataset], ())


@pytest.mark.parametrize("layout", ["off", "txt", "hdf5"])
def test_modelnet_stands_upright_in_every_layout(tmp_path, layout):
    dataset = open_dataset(copies.modelnet(tmp_path / "ModelNet", layout))
    assert {entry.category for entry in dataset.entries} == {"Chair", "Night stand"}
    assert (len(dataset), splits(dataset)["test"], splits(dataset)["val"] > 0) == (6, 2, True)
    assert_allclose(np.ptp(dataset[0].points, axis=0), (1, 3, 1), atol=0.05)


@pytest.mark.parametrize(
    ("partial", "complete", "category", "views"),
    [
        ("partial/{}.ply", "complete/{}.xyz", "All", [""]),
        ("Partial/valves/{}/left.ply", "GT/valves/{}.ply", "valves", ["left"]),
        ("chairs/partial/{}.ply", "chairs/complete/{}.ply", "Chair", [""]),
        ("{}_partial.ply", "{}_complete.ply", "All", [""]),
        ("{}/partial.ply", "{}/gt.ply", "All", [""]),
    ],
)
def test_pairs_are_matched_by_name(tmp_path, partial, complete, category, views):
    clouds = np.random.default_rng(0).random((4, 20, 3))
    for name, points in zip("abcd", clouds, strict=True):
        write_cloud(tmp_path / partial.format(name), Cloud(points[:9]))
        write_cloud(tmp_path / complete.format(name.replace("d", "e")), Cloud(points))
    dataset = open_dataset(tmp_path)
    assert [(entry.category, entry.id) for entry in dataset.entries] == [
        (category, n) for n in "abc"
    ]
    assert (dataset.views(1), dataset.benchmark, dataset.has_own_splits) == (views, None, False)
    assert_allclose(dataset.partial(1, *views), dataset[1].points[:9], atol=1e-6)
    assert [note.split(" has ")[1] for note in dataset.notes] == [
        "no complete cloud.",
        "no partial cloud.",
    ]


def test_a_folder_is_no_benchmark_for_its_name(tmp_path, samples):
    write_cloud(tmp_path / "PCN" / "desk_partial.ply", Cloud(samples["sample-desk"].points))
    write_cloud(tmp_path / "PCN" / "stool.ply", Cloud(samples["sample-office-chair"].points))
    dataset = open_dataset(tmp_path / "PCN")
    assert (dataset.benchmark, len(dataset)) == (None, 2)


def write_pair(folder, name, points):
    write_cloud(folder / "partial" / f"{name}.ply", Cloud(points[:9]))
    write_cloud(folder / "complete" / f"{name}.xyz", Cloud(points))


def test_pairs_of_one_object_share_its_split(tmp_path):
    for number, points in enumerate(np.random.default_rng(0).random((6, 99, 3))):
        for view in range(4):
            write_pair(tmp_path / "PCN", f"{number}-{view}", np.roll(points, 9 * view, axis=0))
    dataset = open_dataset(tmp_path / "PCN")
    assert (dataset.name, len(dataset), len(splits(dataset))) == ("PCN (own shapes)", 24, 3)
    assert len({(entry.id[0], entry.split) for entry in dataset.entries}) == 6


def test_a_training_pair_that_repeats_a_test_object_is_left_out(tmp_path):
    *others, tested = np.random.default_rng(0).random((4, 99, 3))
    for name, points in zip("abc", others, strict=True):
        write_pair(tmp_path / "train", name, points)
    write_pair(tmp_path / "test", "d", tested)
    assert len(open_dataset(tmp_path)) == 4
    write_cloud(tmp_path / "train/complete/a.xyz", Cloud(tested[::-1] * 10), overwrite=True)
    (tmp_path / "train/complete/b.xyz").write_text("damaged")
    dataset = open_dataset(tmp_path)
    assert [(entry.id, entry.split) for entry in dataset.entries] == [("c", "train"), ("d", "test")]
    copy, damaged = dataset.notes
    assert copy.endswith(f"a.xyz is the same object as {tmp_path / 'test/complete/d.xyz'}.")
    assert "b.xyz" in damaged


def test_the_fingerprint_that_runs_have_stored_stays(tmp_path):
    for name in ("partial", "complete"):
        (tmp_path / f"a_{name}.xyz").write_bytes(b"0 0 0\n1 0 0\n0 2 0\n0 0 3\n")
    assert open_dataset(tmp_path).fingerprint == "9d16c86ab0ab3040"

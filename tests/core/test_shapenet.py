import shutil
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pfnet_core import PFNetError
from pfnet_core.datasets import open_dataset
from pfnet_core.datasets.shapenet_layouts import _parse_table
from tests import shapenet_copies
from tests.strategies import clouds

MUG = "03797390/points/sample-coffee-mug.pts"
MUG_LABELS = "03797390/points_label/sample-coffee-mug.seg"


@pytest.fixture
def splits(samples):
    return shapenet_copies.deal(samples.values(), size=80)


@pytest.fixture
def folder(tmp_path, samples):
    (mug,) = shapenet_copies.deal([samples["sample-coffee-mug"]], size=80)["test"]
    shapenet_copies.write(tmp_path, "pts", {"train": [], "val": [], "test": [mug]})
    return tmp_path


@pytest.mark.parametrize("packing", ["folder", "parent", "zip"])
@pytest.mark.parametrize("layout", shapenet_copies.LAYOUTS)
def test_every_layout_gives_the_same_shapes(tmp_path, splits, layout, packing):
    path = tmp_path / "download" / "shapenet part"
    shapenet_copies.write(path, layout, splits)
    if packing == "zip":
        path = shutil.make_archive(tmp_path / "packed", "zip", path.parent)
    dataset = open_dataset(path.parent if packing == "parent" else path)

    def order(shape):
        return round(float(shape.points[0, 0]), 3)

    for split, written in splits.items():
        read = dataset.read(dataset.indices(split))
        for ours, theirs in zip(sorted(read, key=order), sorted(written, key=order), strict=True):
            assert ours.entry.category == theirs.entry.category
            assert_allclose(ours.points, theirs.points, atol=1e-5)
            assert_array_equal(ours.parts, theirs.parts)


@pytest.mark.parametrize("layout", shapenet_copies.LAYOUTS)
def test_held_out_shapes_are_left_out_of_training(tmp_path, splits, layout):
    sizes = {split: len(shapes) for split, shapes in splits.items()}
    splits["train"] += [splits["val"][0], splits["test"][0]]
    splits["val"] += [splits["test"][1]]
    shapenet_copies.write(tmp_path, layout, splits)
    assert Counter(entry.split for entry in open_dataset(tmp_path).entries) == sizes


def test_conversion_happens_once_and_again_after_a_change(folder):
    calls = []
    first = open_dataset(folder, lambda *call: calls.append(call))
    assert open_dataset(folder, lambda *call: calls.append(call)).file == first.file
    assert calls == [(1, 1)]

    np.savetxt(folder / MUG, 2 * np.loadtxt(folder / MUG))
    changed = open_dataset(folder)
    assert changed.fingerprint != first.fingerprint
    assert_allclose(changed[0].points, np.loadtxt(folder / MUG), atol=1e-6)
    assert not first.file.exists()


def test_a_damaged_cache_is_made_again(folder):
    file = open_dataset(folder).file
    file.write_bytes(file.read_bytes()[:500])
    assert len(open_dataset(folder)[0].points) == 80


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (MUG, None, "incomplete: .*coffee-mug.pts is missing"),
        (MUG, b"", "mug.pts is damaged: it is empty"),
        (MUG, b"1 2 3\n4 5", "line 2 should be 3 numbers"),
        (MUG, b"1,5 2,5 3,5\n", "line 1 should be 3 numbers"),
        (MUG, b"1 2 3\nnan 0 0\n", "not finite"),
        (MUG, b"1 2 3\n" * 80, "all its points are the same"),
        (MUG, b"\xff\xfe\x00", "mug.pts is damaged"),
        (MUG_LABELS, b"1\n2\n", "2 labels for 80 points"),
        (MUG_LABELS, b"3\n" * 80, "no part of the category Mug"),
        ("train_test_split/shuffled_val_file_list.json", b'["shape_d', "val_file_list.json is dam"),
        ("train_test_split/shuffled_test_file_list.json", b"[]", "lists no shapes"),
    ],
)
def test_damage_is_named_in_one_sentence(folder, name, content, cause):
    (folder / name).unlink()
    if content is not None:
        (folder / name).write_bytes(content)
    with pytest.raises(PFNetError, match=cause) as caught:
        open_dataset(folder)
    assert "\n" not in str(caught.value)


def test_cut_off_downloads_are_named(tmp_path, splits):
    shapenet_copies.write(tmp_path / "data", "hdf5", splits)
    shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data")
    for file in (tmp_path / "data.zip", tmp_path / "data" / "ply_data_val0.h5"):
        file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(PFNetError, match="whole zip"):
        open_dataset(tmp_path / "data.zip")
    with pytest.raises(PFNetError, match=r"ply_data_val0\.h5 is damaged"):
        open_dataset(tmp_path / "data")


def test_wrong_paths_are_named(tmp_path, splits):
    with pytest.raises(PFNetError, match="no such file or folder"):
        open_dataset(tmp_path / "nowhere")
    with pytest.raises(PFNetError, match="is not ShapeNet-Part"):
        open_dataset(tmp_path)
    for layout in ("pts", "txt"):
        shapenet_copies.write(tmp_path / layout, layout, splits)
    with pytest.raises(PFNetError, match=r"several data sets \(pts, txt\)"):
        open_dataset(tmp_path)


@given(
    clouds(largest=20),
    st.sampled_from([" ", "\t", "   "]),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_table_reads_the_same_however_it_was_saved(cloud, gap, line_end, encoding):
    text = line_end.join(gap.join(map(str, point)) for point in cloud)
    assert_allclose(_parse_table(text.encode(encoding), columns=3), cloud, rtol=1e-6)


@given(st.text("0123456789.-e, \n\x0cx", max_size=30))
def test_any_text_is_a_table_or_a_value_error(text):
    try:
        table = _parse_table(text.encode(), columns=1)
    except ValueError:
        return
    assert table.shape == (len(text.split()), 1)

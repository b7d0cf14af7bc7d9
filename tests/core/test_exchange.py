"""What scanners export is read whole, and what is written suits other programs."""

import json
import struct
from dataclasses import replace

import h5py
import laspy
import lzf
import numpy as np
import open3d as o3d
import pye57
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from pfnet_core import Cloud, Mesh, PFNetError, read_cloud, with_new_points, write_cloud
from pfnet_core.formats import WRITABLE, is_scan
from pfnet_core.formats.ply_elements import Lists, read_binary_element, read_header
from tests.strategies import seeds

RNG = np.random.default_rng(0)
POINTS, NEW = RNG.uniform(-1, 1, (60, 3)).round(4), RNG.uniform(-1, 1, (9, 3))
RGB = RNG.integers(0, 256, (60, 3))
LINES = [" ".join(map(str, point)) for point in POINTS.tolist()]
AXES = "property float x\nproperty float y\nproperty float z\n"
QUARTER = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])


def coloured(rgb):
    return Cloud(POINTS, dict(zip(("blue", "green", "red"), rgb.T[::-1], strict=True)))


def pcd(
    fields="x y z", sizes="4 4 4", types="F F F", counts="1 1 1", more="WIDTH 60", data="binary"
):
    layout = f"FIELDS {fields}\nSIZE {sizes}\nTYPE {types}\nCOUNT {counts}\n"
    return f"{layout}{more}\nDATA {data}\n".encode()


def las(file, version="1.2", point_format=3, change=lambda header: None, points=POINTS):
    header = laspy.LasHeader(version=version, point_format=point_format)
    header.scales = np.full(3, 1e-4)
    change(header)
    data = laspy.LasData(header)
    data.x, data.y, data.z = points.T
    data.write(file)
    return data


def patch(file, place, data):
    content = bytearray(file.read_bytes())
    place = content.index(place) if isinstance(place, bytes) else place
    content[place : place + len(data)] = data
    file.write_bytes(content)


def completed(source, name=None):
    target = source.with_name(name or f"out{source.suffix}")
    assert write_cloud(target, with_new_points(read_cloud(source), NEW)) == []
    return target


def ply_elements(file):
    with file.open("rb") as stream:
        elements, comments, _ = read_header(stream)
        return comments, {each.name: read_binary_element(stream, each) for each in elements}


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".xyz"])
@pytest.mark.parametrize(
    "rgb", [RGB, RGB / 255, RGB * 256, RGB * 257], ids=["8", "1", "256", "257"]
)
def test_open3d_reads_the_points_and_colours_that_are_written(tmp_path, suffix, rgb):
    file = tmp_path / f"a{suffix}"
    assert write_cloud(file, with_new_points(coloured(rgb), NEW)) == []
    theirs = o3d.io.read_point_cloud(str(file), format="xyzrgb" if suffix == ".xyz" else "auto")
    assert_allclose(theirs.points, [*POINTS, *NEW], atol=1e-7)
    assert_allclose(np.asarray(theirs.colors)[:60] * (1 if suffix == ".xyz" else 255), RGB)


@pytest.mark.parametrize(
    ("points", "kind"),
    [
        (POINTS * 1000, "float"),
        (POINTS + 50, "float"),
        ((POINTS * 100 + 4e6).astype(np.float32).astype(float), "float"),
        (POINTS + 5e5, "double"),
        (POINTS * 5001 + 4e6, "double"),
    ],
)
def test_doubles_are_kept_for_surveys_alone(tmp_path, points, kind):
    write_cloud(tmp_path / "a.ply", with_new_points(Cloud(points), points[:5] + 0.01))
    assert f"property {kind} x".encode() in (tmp_path / "a.ply").read_bytes()


def test_a_txt_file_starts_with_bare_names_as_pdal_needs(tmp_path):
    write_cloud(tmp_path / "a.txt", coloured(RGB))
    assert (tmp_path / "a.txt").read_text().startswith("x y z red green blue\n")


def test_a_time_in_nanoseconds_survives_ply(tmp_path):
    times = np.arange(60) + 1700000000123456789
    write_cloud(tmp_path / "a.ply", Cloud(POINTS, {"t": times}))
    fields = read_cloud(tmp_path / "a.ply").fields
    assert_array_equal((fields["t_high"].astype(int) << 32) + fields["t_low"], times)


def test_a_pcd_keeps_its_grid_and_viewpoint(tmp_path):
    grid, view = np.where(np.arange(60)[:, None] % 7, POINTS, np.nan), "VIEWPOINT 5 2 1 0.6 0 0.8 0"
    (file := tmp_path / "a.pcd").write_bytes(
        pcd(more=f"WIDTH 10\nHEIGHT 6\n{view}") + grid.astype("f4").tobytes()
    )
    assert read_cloud(file).sensor == (5, 2, 1)
    out = completed(file)
    assert f"WIDTH 10\nHEIGHT 7\n{view}\n".encode() in out.read_bytes()
    assert_allclose(
        o3d.io.read_point_cloud(str(out)).points, [*grid, *NEW, [np.nan] * 3], atol=1e-6
    )
    left = write_cloud(tmp_path / "a.ply", read_cloud(file))
    assert left == ["the sensor's orientation", "the rows and columns"]
    assert read_cloud(tmp_path / "a.ply").sensor == (5, 2, 1)


@pytest.mark.parametrize(
    ("kind", "packed"), [("U", "4278256131"), ("F", "66051"), ("F", "9.25572e-41")]
)
def test_a_text_pcds_colours(tmp_path, kind, packed):
    header = pcd("x y z rgb", "4 4 4 4", f"F F F {kind}", "1 1 1 1", "WIDTH 1", "ascii")
    (tmp_path / "a.pcd").write_bytes(header + f"0 0 0 {packed}\n".encode())
    assert_allclose(255 * read_cloud(tmp_path / "a.pcd").colours, [[1, 2, 3]])


def test_a_pcds_arrays_and_padding(tmp_path):
    arrays = np.tile(np.array([1, 2, 3], "f4"), (60, 1))
    data = POINTS.T.astype("f4").tobytes() + arrays.tobytes()
    packed = lzf.compress(data, 2 * len(data))
    header = pcd("x y z _ hist", "4 4 4 1 4", "F F F U F", "1 1 1 0 3", data="binary_compressed")
    (file := tmp_path / "a.pcd").write_bytes(
        header + struct.pack("<II", len(packed), len(data)) + packed
    )
    for each in (file, completed(file)):
        cloud = read_cloud(each)
        assert_allclose(cloud.points[:60], POINTS, atol=1e-6)
        assert_array_equal(cloud.fields["hist"][:60], arrays)
        assert cloud.sensor is None
    assert read_cloud(completed(file, "out.ply")).fields["hist_2"][0] == 3


@pytest.mark.parametrize("suffix", [".ply", ".pcd", ".las"])
def test_a_header_that_promises_too_few_points_is_refused(tmp_path, suffix):
    write_cloud(file := tmp_path / f"a{suffix}", Cloud(POINTS))
    place, fewer = {
        ".ply": (b"vertex 60", b"vertex 59"),
        ".pcd": (b"POINTS 60", b"POINTS 59"),
        ".las": (247, b"\x3b"),
    }[suffix]
    patch(file, place, fewer)
    with pytest.raises(PFNetError, match="its header promises"):
        read_cloud(file)


def test_a_ply_keeps_its_comments_lists_and_other_elements(tmp_path):
    header = f"ply\nformat ascii 1.0\ncomment Höhe\nobj_info X\nelement vertex 60\n{AXES}"
    header += "property list uchar uint views\nelement edge 1\nproperty int vertex1\nend_header\n"
    rows = [f"{line} {n % 3}" + f" {n}" * (n % 3) for n, line in enumerate(LINES)]
    (file := tmp_path / "a.ply").write_text(
        header + "\n".join(rows).replace(".", ",") + "\n7\n", "utf-8"
    )
    assert_array_equal(read_cloud(file).points, POINTS)
    comments, elements = ply_elements(completed(file))
    assert comments == ["comment Höhe".encode(), b"obj_info X"]
    assert elements["edge"]["vertex1"].tolist() == [7]
    views = elements["vertex"]["views"]
    assert isinstance(views, Lists)
    assert (views.sizes.tolist(), views.values[:4].tolist()) == (
        [0, 1, 2] * 20 + [0] * 9,
        [1, 2, 2, 4],
    )
    assert len(o3d.io.read_point_cloud(str(tmp_path / "out.ply")).points) == 69
    assert write_cloud(tmp_path / "b.ply", read_cloud(file)[1:]) == [
        "the list views",
        "the element edge",
    ]


def test_new_splats_are_small_opaque_and_coloured(tmp_path):
    names = [
        f"{kind}_{n}"
        for kind, count in (("f_dc", 3), ("scale", 3), ("rot", 4))
        for n in range(count)
    ]
    write_cloud(
        file := tmp_path / "a.ply",
        Cloud(POINTS / 100, dict.fromkeys([*names, "opacity"], -np.ones(60))),
    )
    assert_allclose(read_cloud(file).colours, 0.5 - 0.2821, atol=0.002)
    new = {n: each[-1] for n, each in with_new_points(read_cloud(file), NEW / 100).fields.items()}
    assert 0.001 < np.exp(new["scale_2"]) < 0.01
    assert (new["rot_0"], new["rot_1"], new["f_dc_1"], new["opacity"] > 2) == (1, 0, -1, True)


def test_an_npz_keeps_its_other_arrays(tmp_path):
    others = {"pose": np.eye(4), "faces": np.array([[0, 1, 2]]), "scan_id": np.array("a7")}
    np.savez(file := tmp_path / "a.npz", xyz=POINTS, colors=RGB / 255, **others)
    with np.load(completed(file)) as back:
        assert_array_equal([back["xyz"][:60], back["colors"][:60]], [POINTS, RGB / 255])
        for name, array in others.items():
            assert_array_equal(back[name], array)


def test_a_users_own_part_and_generated_fields_are_kept():
    own = {"part": np.full(60, 201), "generated": np.arange(60) % 2, "source_part": np.ones(60)}
    cloud = Cloud(POINTS, own)
    assert not cloud.generated.any()
    fields = with_new_points(cloud, NEW).fields
    for name, now in zip(
        own, ("source_source_part", "source_generated", "source_part"), strict=True
    ):
        assert_array_equal(fields[now][:60], own[name])


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("oddity", ["accents", "offset", "1.0", "1.4", "confidence"])
def test_an_odd_las_file_is_written_as_a_valid_one(tmp_path, suffix, oddity):
    def change(header):
        header.system_identifier = "Muller"
        header.vlrs.append(laspy.VLR("abc", 1, "Hohe"))
        if oddity == "offset":
            header.add_extra_dim(laspy.ExtraBytesParams("heat", "u2", scales=[0.01], offsets=[200]))
        if oddity == "confidence":
            header.add_extra_dim(laspy.ExtraBytesParams("confidence", "u1"))

    version, kind = {"1.0": ("1.1", 0), "1.4": ("1.4", 6)}.get(oddity, ("1.2", 3))
    before = las(file := tmp_path / "a.las", version, kind, change)
    if oddity == "accents":
        patch(file, b"Muller", b"M\xfcller")
        patch(file, b"Hohe", b"H\xf6he")
    if oddity == "1.0":
        patch(file, 25, b"\0")
    whole = with_new_points(read_cloud(file), NEW, confidence=np.full(9, 0.5))
    write_cloud(tmp_path / f"b{suffix}", whole)
    after = laspy.read(tmp_path / f"b{suffix}")
    for name in before.point_format.dimension_names:
        now = "source_confidence" if name == "confidence" else name
        assert_array_equal(
            np.array(after[now])[:60],
            1 if "return" in name and "point" not in name else before[name],
        )
    assert (after.return_number[-1], after.synthetic[-1], after.confidence[-1]) == (1, 1, 0.5)
    assert after.header.global_encoding.wkt == (kind == 6)
    assert after.header.system_identifier == (b"M\xfcller" if oddity == "accents" else "Muller")


def test_las_files_that_cannot_be_used_or_made_get_a_sentence(tmp_path):
    system = laspy.vlrs.known.WktCoordinateSystemVlr('COMPD_CS["a",GEOGCS["WGS 84"]]')
    las(tmp_path / "a.las", change=lambda header: header.vlrs.append(system), points=POINTS + 50)
    with pytest.raises(PFNetError, match="project it to metres"):
        read_cloud(tmp_path / "a.las")
    las(file := tmp_path / "a.laz")
    patch(file, file.read_bytes().index(b"laszip encoded") + 52, b"\1")
    with pytest.raises(PFNetError, match="oldest compression"):
        read_cloud(file)
    with pytest.raises(PFNetError, match=r"without \.copc"):
        write_cloud(tmp_path / "b.copc.laz", Cloud(POINTS))


def test_an_e57s_scans_are_put_where_their_poses_say(tmp_path):
    names = ("cartesianX", "cartesianY", "cartesianZ", "colorRed", "colorGreen", "colorBlue")
    data = dict(zip(names, (*POINTS.T.copy(), *RGB.T.astype("u1", order="C")), strict=True))
    with pye57.E57(str(tmp_path / "a.e57"), "w") as file:
        file.write_scan_raw(data | {"cartesianInvalidState": (np.arange(60) == 0).astype("i1")})
        file.write_scan_raw(
            data, rotation=np.sqrt([0.5, 0, 0, 0.5]), translation=np.array([5e5, 2, 3])
        )
    cloud = read_cloud(tmp_path / "a.e57")
    assert_allclose(
        cloud.points, [*POINTS[1:], *POINTS @ QUARTER.T + (5e5, 2, 3)], rtol=0, atol=1e-6
    )
    assert_allclose(255 * cloud.colours, [*RGB[1:], *RGB])
    assert (cloud.sensors[cloud.fields["scan"][-1]], cloud.sensor, cloud.up) == (
        (5e5, 2, 3),
        None,
        "z",
    )
    left = write_cloud(tmp_path / "a.ply", cloud)
    assert left == ["the scans' names and metadata", "the sensor's orientation"]


def test_a_laz_header_that_promises_too_few_points_is_not_believed(tmp_path):
    write_cloud(file := tmp_path / "a.laz", Cloud(np.tile(POINTS, (900, 1))))
    assert read_cloud(file).notes == ()
    patch(file, 247, struct.pack("<Q", 53_000))
    assert "both 53,000 points, which were read, and 54,000" in read_cloud(file).notes[0]
    patch(file, 247, struct.pack("<Q", 100))
    with pytest.raises(PFNetError, match="more than its header promises"):
        read_cloud(file)


def test_what_a_glb_rounds_and_a_las_files_own_records_are_named(tmp_path):
    fields = {"id": np.arange(60) + 2**24, "weight": RNG.random(60)}
    mesh = Mesh.of_triangles(POINTS, np.arange(60), fields)
    assert write_cloud(tmp_path / "a.glb", mesh) == ["the last digits of the field id"]
    las(file := tmp_path / "a.las", change=lambda header: header.vlrs.append(laspy.VLR("abc", 1)))
    assert write_cloud(tmp_path / "a.ply", read_cloud(file)) == ["the header's other records"]


def test_a_ptx_is_registered_and_has_no_missed_returns(tmp_path):
    header = "2\n31\n7 8 9\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n7 8 9 1\n"
    scan = header + "".join(f"{line} 0.5 9 8 7\n" for line in ["0 0 0", *LINES, "0 0 0"])
    (tmp_path / "a.ptx").write_text(scan * 2)
    cloud = read_cloud(tmp_path / "a.ptx")
    assert_allclose(cloud.points, [*POINTS @ QUARTER.T + (7, 8, 9)] * 2)
    assert (cloud.sensor, cloud.fields["blue"][0]) == ((7, 8, 9), 7)


def test_hdf5_with_one_cloud(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["scan/data"], file["scan/rgb"], file["pose"] = POINTS[None], RGB, np.eye(4)
        file.attrs["crs"], file["scan/data"].attrs["unit"] = "EPSG:25832", "mm"
    cloud = read_cloud(tmp_path / "a.h5")
    assert_allclose([cloud.points, 255 * cloud.colours], [POINTS, RGB])
    assert write_cloud(tmp_path / "a.npz", cloud) == ["the attribute crs", "the attribute unit"]


def test_lidar_sweeps_are_told_apart_by_their_values(tmp_path):
    table = np.column_stack([POINTS * 20, RNG.random(60), np.arange(60) % 32]).astype("f4")
    for width in (4, 5):
        table[:, :width].tofile(file := tmp_path / "a.bin")
        cloud = read_cloud(file)
        assert_array_equal(cloud.points, table[:, :3])
        assert (len(cloud.fields), cloud.sensor) == (width - 3, (0, 0, 0))
    for other in (table[:, :3], np.abs(table[:, :3]), POINTS):
        other.tofile(file)
        with pytest.raises(PFNetError, match="neither KITTI"):
            read_cloud(file)


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("a.json", json.dumps({"fx": 500, "fy": 400, "ppx": 1, "ppy": 2, "depth_scale": 0.001})),
        ("intrinsics.json", json.dumps({"intrinsic_matrix": [500, 0, 0, 0, 400, 0, 1, 2, 1]})),
        ("camera-intrinsics.txt", "500 0 1\n0 400 2\n0 0 1\n"),
    ],
)
def test_a_depth_image_is_what_open3d_makes_of_it(tmp_path, name, told):
    depth = (RGB.reshape(12, 15) // 20 * 200).astype(np.uint16)
    Image.fromarray(depth).save(file := tmp_path / "a.png")
    Image.new("RGB", (4, 4)).save(tmp_path / "colour.png")
    assert (is_scan(file), is_scan(tmp_path / "colour.png")) == (True, False)
    with pytest.raises(PFNetError, match="needs its camera's intrinsics"):
        read_cloud(file)
    camera = o3d.camera.PinholeCameraIntrinsic(15, 12, 500, 400, 1, 2)
    theirs = o3d.geometry.PointCloud.create_from_depth_image(o3d.geometry.Image(depth), camera)
    assert_allclose(read_cloud(file, intrinsics=(500, 400, 1, 2)).points, theirs.points, atol=1e-6)
    (tmp_path / name).write_text(told)
    assert_allclose(read_cloud(file).points, theirs.points, atol=1e-6)


@pytest.mark.parametrize("suffix", WRITABLE)
@settings(max_examples=8)
@given(seeds, st.integers(1, 4))
def test_a_damaged_file_is_read_or_gets_a_sentence(tmp_path_factory, suffix, seed, changes):
    rng, file = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    cloud = coloured(RGB)
    mesh = Mesh.of_triangles(POINTS, np.arange(9 if suffix != ".stl" else 3), cloud.fields)
    write_cloud(file, replace(cloud, mesh=mesh), overwrite=True)
    for place in rng.integers(0, min(file.stat().st_size, 500), changes):
        patch(file, place, rng.choice([b"9", b"-", b"\n", b"\xff", b" "]))
    try:
        assert np.isfinite(read_cloud(file).points).all()
    except PFNetError as error:
        assert str(error).startswith(f"Cannot read {file}: ")  # noqa: PT017


def test_other_programs_names_reach_the_fields_of_las(tmp_path):
    fields = {"GpsTime": np.full(60, 3e8), "scalar_Return_Number": np.full(60, 2.0)}
    fields |= {"NumberOfReturns": np.full(60, 3), "Synthetic": np.zeros(60)}
    write_cloud(tmp_path / "a.las", with_new_points(Cloud(POINTS, fields), NEW))
    data = laspy.read(tmp_path / "a.las")
    assert (data.gps_time[0], data.return_number[0], data.number_of_returns[0]) == (3e8, 2, 3)
    assert np.sum(data.synthetic) == 9


def test_a_batch_of_one_has_its_labels(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"], file["label"], file["pid"] = POINTS[None], [[4]], RGB[None, :, 0]
    assert_array_equal(read_cloud(tmp_path / "a.h5").fields["pid"], RGB[:, 0])


def test_an_stls_header_is_kept_and_a_glbs_names_are_missed(tmp_path):
    for name in ("a.stl", "a.glb"):
        write_cloud(tmp_path / name, Mesh.of_triangles(POINTS, np.arange(60)))
        assert write_cloud(tmp_path / name, read_cloud(tmp_path / name), overwrite=True) == []
    patch(tmp_path / "a.stl", 0, b"COLOR=")
    write_cloud(tmp_path / "b.stl", read_cloud(tmp_path / "a.stl"))
    assert (tmp_path / "b.stl").read_bytes().startswith(b"COLOR=")
    (tmp_path / "a.glb").write_bytes(
        (tmp_path / "a.glb").read_bytes().replace(b"surface", b"a chair")
    )
    assert write_cloud(tmp_path / "b.glb", read_cloud(tmp_path / "a.glb")) == ["the scene's nodes"]
